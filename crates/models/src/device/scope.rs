//! The settings under which a thread works on a device.

use std::ptr::null_mut;

use kinless_core::{Error, Result};
use tch::Device;

use super::native::{self, Handle};

/// While it lives, this thread's f32 products on a GPU are never rounded to TF32.
#[must_use]
pub(crate) struct Entered(Handle);

/// Prepares this thread for work on `device`.
pub(crate) fn enter(device: Device) -> Result<Entered> {
    super::prepare_thread();
    let mut scope = null_mut();
    if let Device::Cuda(gpu) = device {
        super::load_cuda().map_err(Error::failed)?;
        native::kinless_enter(gpu as i32, &mut scope).result()?;
    }
    Ok(Entered(scope))
}

impl Drop for Entered {
    fn drop(&mut self) {
        // SAFETY: the scope is null or this thread's, and is left once.
        unsafe { native::kinless_leave(self.0) }
    }
}
