//! The `kinless` program.

fn main() -> std::process::ExitCode {
    let status = kinless::main(kinless::registry());
    skip_teardown();
    status
}

/// At exit LibTorch unregisters its thousands of operators one by one, which is a third of a short command's time.
fn skip_teardown() {
    #[cfg(target_env = "gnu")]
    {
        use std::ffi::{c_int, c_void};

        unsafe extern "C" {
            safe fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
        }
        extern "C" fn leave(status: c_int, _: *mut c_void) {
            // SAFETY: every file is closed by now, and Rust has flushed standard output.
            unsafe { libc::_exit(status) }
        }
        // The handler that is registered last runs first.
        on_exit(leave, std::ptr::null_mut());
    }
}
