//! The functions of native.cpp, and those of OpenMP and MKL that LibTorch brings.

use std::ffi::{CStr, c_char, c_int, c_void};

use kinless_core::{Error, Result};

/// An object that the C++ side owns.
pub(super) type Handle = *mut c_void;

/// Null, or the message of an exception.
#[must_use]
#[repr(transparent)]
pub(super) struct Status(*const c_char);

impl Status {
    pub(super) fn result(self) -> Result<()> {
        if self.0.is_null() {
            return Ok(());
        }
        // SAFETY: the message lasts until this thread's next failed call.
        let message = unsafe { CStr::from_ptr(self.0) }.to_string_lossy();
        Err(Error::failed(message.lines().next().unwrap_or_default()))
    }
}

unsafe extern "C" {
    pub(super) safe fn kinless_enter(gpu: c_int, scope: &mut Handle) -> Status;
    pub(super) fn kinless_leave(scope: Handle);
    pub(super) safe fn kinless_memory(gpu: c_int, figures: &mut [u64; 5]) -> Status;
    pub(super) safe fn kinless_empty_cache() -> Status;

    pub(super) safe fn omp_set_num_threads(threads: c_int);
    #[cfg(target_arch = "x86_64")]
    pub(super) safe fn MKL_Set_Num_Threads_Local(threads: c_int) -> c_int;
}
