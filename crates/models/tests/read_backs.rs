//! No training step makes the host wait for the device.
//!
//! tch reads a tensor's values, and makes a tensor of the host's, through four C functions. build.rs has the linker
//! send this test's calls of them through the counters below.

use std::cell::Cell;
use std::ffi::{c_int, c_void};

use kinless_core::Registry;
use kinless_models::check::Case;

thread_local!(static TRANSFERS: Cell<usize> = const { Cell::new(0) });

macro_rules! counted {
    ($wrap:ident, $real:ident, ($($name:ident: $kind:ty),*) $(-> $result:ty)?) => {
        unsafe extern "C" {
            fn $real($($name: $kind),*) $(-> $result)?;
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $wrap($($name: $kind),*) $(-> $result)? {
            TRANSFERS.set(TRANSFERS.get() + 1);
            // SAFETY: the caller's arguments go on unchanged.
            unsafe { $real($($name),*) }
        }
    };
}

type Pointer = *mut c_void;
counted!(__wrap_at_copy_data, __real_at_copy_data, (tensor: Pointer, to: Pointer, count: usize, size: usize));
counted!(__wrap_at_double_value_at_indexes, __real_at_double_value_at_indexes, (tensor: Pointer, at: Pointer, count: c_int) -> f64);
counted!(__wrap_at_int64_value_at_indexes, __real_at_int64_value_at_indexes, (tensor: Pointer, at: Pointer, count: c_int) -> i64);
counted!(__wrap_at_tensor_of_data, __real_at_tensor_of_data, (from: Pointer, shape: Pointer, count: usize, size: usize, kind: c_int) -> Pointer);

#[test]
fn more_steps_read_and_upload_nothing_more() {
    for mut case in Case::all(&kinless_models::register(Registry::default())).unwrap() {
        let [short, long] = [2, 4].map(|steps| {
            TRANSFERS.set(0);
            case.train_as_on_a_gpu(steps).unwrap();
            TRANSFERS.get()
        });
        assert!(short > 0, "the counters are not linked in");
        assert_eq!(long, short, "{} moves values at each step", case.name);
    }
}
