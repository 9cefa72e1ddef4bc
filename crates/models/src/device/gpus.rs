//! Which GPUs work, and how much memory they have left.

use std::sync::Once;

use kinless_core::Result;
use tch::{Cuda, Device, Kind, Tensor};

use super::libraries::{Driver, Gpu, load_cuda};
use super::native;

const OTHER_BUILDS: &str = "docs/install.md names the builds of PyTorch for older drivers and GPUs";

/// The number of GPUs in sight, or why there is none. No kernel has run on them.
pub fn visible_gpus() -> Result<usize, String> {
    let driver = Driver::open()?;
    let needed = load_cuda()?;
    match (Cuda::device_count(), driver.version(), std::env::var("CUDA_VISIBLE_DEVICES")) {
        (count @ 1.., ..) => Ok(count as usize),
        (_, Some((major, minor)), _) if major < needed.0 => {
            Err(format!("the driver is for CUDA {major}.{minor}, and this LibTorch needs {}; {OTHER_BUILDS}", needed.0))
        }
        (.., Ok(visible)) => Err(format!("no GPU is usable with CUDA_VISIBLE_DEVICES={visible:?}")),
        _ => Err("the NVIDIA driver shows no GPU; see nvidia-smi".into()),
    }
}

/// What the driver says of one of the [`visible_gpus`].
pub fn describe_gpu(gpu: usize) -> Option<Gpu> {
    Driver::open().ok()?.gpu(gpu)
}

/// Runs a kernel on one of the [`visible_gpus`]. LibTorch counts even those that it has no kernels for.
pub fn try_gpu(gpu: usize) -> Result<(), String> {
    let count = || Tensor::f_ones(8, (Kind::Float, Device::Cuda(gpu)))?.f_sum(Kind::Float)?.f_double_value(&[]);
    let why = match count() {
        Ok(8.0) => return Ok(()),
        Ok(other) => format!("eight ones add up to {other}"),
        Err(tch::TchError::Torch(why)) => why.lines().next().unwrap_or_default().into(),
        Err(why) => why.to_string(),
    };
    let advice = if why.contains("no kernel image") { format!("; {OTHER_BUILDS}") } else { String::new() };
    let named = |Gpu { name, capability }| format!(" ({name}, compute capability {}.{})", capability.0, capability.1);
    Err(format!("no kernel runs on cuda:{gpu}{}: {why}{advice}", describe_gpu(gpu).map_or(String::new(), named)))
}

/// The first GPU that runs a kernel, or why none does.
pub(super) fn first_working_gpu() -> Result<usize, String> {
    let mut reasons = Vec::new();
    let found = (0..visible_gpus()?).find(|&gpu| try_gpu(gpu).map_err(|why| reasons.push(why)).is_ok());
    found.ok_or_else(|| reasons.join("; "))
}

/// The number of GPUs in sight if a kernel runs on any, or why none does.
pub fn cuda_devices() -> Result<usize, String> {
    first_working_gpu().and_then(|_| visible_gpus())
}

/// A GPU's memory, in bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct GpuMemory {
    /// What no process holds.
    pub free: u64,
    /// All that it has.
    pub total: u64,
    /// What this process's tensors take.
    pub allocated: u64,
    /// What this process holds: its tensors, and freed memory that it keeps for reuse.
    pub reserved: u64,
    /// The highest that `allocated` has been.
    pub peak: u64,
}

/// The memory of a GPU that [`Devices::resolve`](super::Devices::resolve) has accepted.
pub fn gpu_memory(gpu: usize) -> Result<GpuMemory> {
    let mut figures = [0; 5];
    native::kinless_memory(gpu as i32, &mut figures).result()?;
    let [free, total, allocated, reserved, peak] = figures;
    Ok(GpuMemory { free, total, allocated, reserved, peak })
}

/// Hands the memory that LibTorch keeps for reuse back to the driver, on every GPU.
pub fn release_gpu_memory() -> Result<()> {
    native::kinless_empty_cache().result()
}

/// Whether the message of a failure says that a GPU ran out of memory.
pub fn is_out_of_memory(message: &str) -> bool {
    // LibTorch's allocator, the CUDA runtime, and the statuses of cuBLAS, cuSOLVER and cuDNN.
    let signs = ["CUDA out of memory", "CUDA error: out of memory", "_STATUS_ALLOC_FAILED", "DEVICE_ALLOCATION_FAILED"];
    signs.iter().any(|sign| message.contains(sign))
}

/// Call this before any decomposition. LibTorch loads them for CUDA at first use, in a way that is not thread-safe.
pub(crate) fn load_linear_algebra(device: Device) {
    static LOADED: Once = Once::new();
    if device.is_cuda() {
        // A failure, such as a full GPU, shows again at the caller's own use.
        let decompose = || Tensor::f_eye(2, (Kind::Float, device))?.f_linalg_cholesky_ex(false, false);
        LOADED.call_once(|| drop(decompose()));
    }
}
