//! Finds the loaded LibTorch, and loads its CUDA half and NVIDIA's driver when they are wanted.
//!
//! LibTorch looks for its CUDA half once, at the first operation that asks, and keeps the answer. So the choice must
//! be made before any tensor exists.

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

fn open(library: impl AsRef<OsStr>, flags: c_int) -> Result<*mut c_void, String> {
    let name = CString::new(library.as_ref().as_bytes()).map_err(|why| why.to_string())?;
    // SAFETY: only LibTorch's and NVIDIA's libraries are opened, and none is ever closed. dlerror is per thread.
    unsafe {
        let handle = libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | flags);
        if !handle.is_null() {
            return Ok(handle);
        }
        let why = libc::dlerror();
        Err(if why.is_null() { "not loaded".into() } else { CStr::from_ptr(why).to_string_lossy().into() })
    }
}

/// The folder of the LibTorch in this process. In a Python environment that is not where the build found it.
pub fn libtorch_folder() -> PathBuf {
    let handle = open("libtorch_cpu.so", libc::RTLD_NOLOAD).expect("the program is linked to LibTorch");
    let mut folder = [0u8; libc::PATH_MAX as usize];
    // SAFETY: the handle is open, and the buffer holds any path.
    unsafe { libc::dlinfo(handle, libc::RTLD_DI_ORIGIN, folder.as_mut_ptr().cast()) };
    OsStr::from_bytes(CStr::from_bytes_until_nul(&folder).unwrap_or_default().to_bytes()).into()
}

/// Loads LibTorch's CUDA half. Returns its CUDA version, such as `(13, 0)`, or why it cannot be used.
pub fn load_cuda() -> Result<(i64, i64), String> {
    static LOADED: OnceLock<Result<(i64, i64), String>> = OnceLock::new();
    let load = || {
        let folder = libtorch_folder();
        if !folder.join("libtorch_cuda.so").exists() {
            return Err("this LibTorch is the build without CUDA".into());
        }
        let libraries = compilers(&folder).into_iter().chain([folder.join("libtorch_cuda.so")]);
        for library in libraries {
            open(library, libc::RTLD_LOCAL).map_err(|why| format!("LibTorch's CUDA library does not load: {why}"))?;
        }
        if !tch::utils::has_cudart() {
            return Err("this process used LibTorch before its CUDA library was loaded; choose the device first".into());
        }
        let version = tch::utils::version_cudart();
        Ok((version / 1000, version % 1000 / 10))
    };
    LOADED.get_or_init(load).clone()
}

/// NVRTC in pip's layouts for CUDA 13 and 12. cuDNN opens it by name, but has no search path that leads to it.
fn compilers(libtorch: &Path) -> Vec<PathBuf> {
    let files = |package: &str| libtorch.join("../../nvidia").join(package).join("lib").read_dir().ok();
    let is_wanted = |name: &str| name.starts_with("libnvrtc.so.") || name.starts_with("libnvrtc-builtins.so.");
    let files = ["cu13", "cuda_nvrtc"].into_iter().filter_map(files).flatten().flatten();
    files.filter(|file| is_wanted(&file.file_name().to_string_lossy())).map(|file| file.path()).collect()
}

/// NVIDIA's driver library.
pub(super) struct Driver(*mut c_void);

/// What the driver says of a GPU.
#[derive(Debug, Clone)]
pub struct Gpu {
    /// Such as "NVIDIA H100 80GB HBM3".
    pub name: String,
    /// Its compute capability, such as `(9, 0)`.
    pub capability: (i32, i32),
}

impl Driver {
    pub(super) fn open() -> Result<Self, String> {
        open("libcuda.so.1", libc::RTLD_LOCAL).map(Self).map_err(|_| "this machine has no NVIDIA driver".into())
    }

    /// # Safety
    /// `F` is the type of the function `name`.
    unsafe fn function<F>(&self, name: &CStr) -> Option<F> {
        // SAFETY: the handle is open, and the caller vouches for the type.
        unsafe { std::mem::transmute_copy(&libc::dlsym(self.0, name.as_ptr())) }
    }

    /// The newest CUDA that it supports.
    pub(super) fn version(&self) -> Option<(i64, i64)> {
        let mut version = 0;
        // SAFETY: the signature is cuda.h's.
        let get: extern "C" fn(&mut c_int) -> c_int = unsafe { self.function(c"cuDriverGetVersion") }?;
        (get(&mut version) == 0).then(|| (i64::from(version / 1000), i64::from(version % 1000 / 10)))
    }

    /// LibTorch must have counted the GPUs, which starts the driver.
    pub(super) fn gpu(&self, index: usize) -> Option<Gpu> {
        const CAPABILITY_MAJOR: c_int = 75;
        const CAPABILITY_MINOR: c_int = 76;
        type Find = extern "C" fn(&mut c_int, c_int) -> c_int;
        type Name = unsafe extern "C" fn(*mut c_char, c_int, c_int) -> c_int;
        type Attribute = extern "C" fn(&mut c_int, c_int, c_int) -> c_int;
        let (mut device, mut name, mut capability) = (0, [0u8; 256], (0, 0));
        // SAFETY: the signatures are cuda.h's, and the name's buffer is longer than is said.
        let statuses = unsafe {
            let attribute = self.function::<Attribute>(c"cuDeviceGetAttribute")?;
            [
                self.function::<Find>(c"cuDeviceGet")?(&mut device, index as c_int),
                self.function::<Name>(c"cuDeviceGetName")?(name.as_mut_ptr().cast(), 255, device),
                attribute(&mut capability.0, CAPABILITY_MAJOR, device),
                attribute(&mut capability.1, CAPABILITY_MINOR, device),
            ]
        };
        let name = CStr::from_bytes_until_nul(&name).ok()?.to_string_lossy().into();
        (statuses == [0; 4]).then_some(Gpu { name, capability })
    }
}
