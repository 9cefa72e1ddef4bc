//! Which device runs the networks, and in what precision. No other module asks what hardware there is.

mod gpus;
mod libraries;
mod native;
mod scope;

use std::cell::Cell;
use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::Once;

pub(crate) use gpus::load_linear_algebra;
pub use gpus::{
    GpuMemory, cuda_devices, describe_gpu, gpu_memory, is_out_of_memory, release_gpu_memory, try_gpu, visible_gpus,
};
use kinless_core::{Context, Error, Result};
pub use libraries::{Gpu, libtorch_folder, load_cuda};
use schemars::JsonSchema;
pub(crate) use scope::enter;
use serde::{Deserialize, Serialize};
use tch::{Device, Kind};

/// The LibTorch version that this program was built against.
pub const LIBTORCH_VERSION: &str = env!("KINLESS_LIBTORCH_VERSION");

/// What the user asks for: `auto`, `cpu`, `cuda`, `cuda:N` or `cuda:N,M,...`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub enum Devices {
    /// The first GPU that runs a kernel, else the CPU.
    #[default]
    Auto,
    /// The CPU.
    Cpu,
    /// These GPUs; trials are spread over them.
    Cuda(Vec<usize>),
}

impl Devices {
    /// Settles `auto`, and refuses GPUs that are not there or do not work.
    pub fn resolve(&self) -> Result<Self> {
        match self {
            Self::Cpu => Ok(Self::Cpu),
            Self::Auto => Ok(gpus::first_working_gpu().map_or(Self::Cpu, |gpu| Self::Cuda(vec![gpu]))),
            Self::Cuda(wanted) => {
                let refusal = |why| Error::failed(format!("CUDA was asked for, but {why}"));
                let count = visible_gpus().map_err(refusal)?;
                match wanted.iter().find(|&&index| index >= count) {
                    Some(index) => {
                        Err(Error::failed(format!("there is no cuda:{index}; the last GPU is cuda:{}", count - 1)))
                    }
                    None => wanted.iter().try_for_each(|&gpu| try_gpu(gpu)).map(|()| self.clone()).map_err(refusal),
                }
            }
        }
    }

    /// The GPU of the `worker`th trial that runs at once; `None` on the CPU.
    pub fn for_worker(&self, worker: usize) -> Option<usize> {
        match self {
            Self::Cuda(gpus) => Some(gpus[worker % gpus.len()]),
            _ => None,
        }
    }
}

impl FromStr for Devices {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let gpus =
            |list: &str| list.split(',').map(|gpu| gpu.trim().trim_start_matches("cuda:").parse().ok()).collect();
        match text.to_lowercase().as_str() {
            "auto" => Some(Self::Auto),
            "cpu" => Some(Self::Cpu),
            "cuda" => Some(Self::Cuda(vec![0])),
            other => other.strip_prefix("cuda:").and_then(gpus).map(Self::Cuda),
        }
        .ok_or_else(|| format!("`{text}` is no device; use auto, cpu, cuda, cuda:N or cuda:N,M"))
    }
}

impl Display for Devices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Cpu => f.write_str("cpu"),
            Self::Cuda(gpus) => write!(f, "cuda:{}", gpus.iter().map(usize::to_string).collect::<Vec<_>>().join(",")),
        }
    }
}

impl TryFrom<String> for Devices {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Devices> for String {
    fn from(devices: Devices) -> Self {
        devices.to_string()
    }
}

/// Whether this CPU multiplies bf16 matrices in hardware.
pub fn cpu_has_bf16() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512bf16");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// The number format of a training's matrix products. Weights, the optimiser and all scoring are always f32.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Precision {
    /// bf16 on a CPU or GPU that has it in hardware, else f32.
    Auto,
    F32,
    Bf16,
}

impl Precision {
    pub(crate) fn on(self, device: Device) -> Placement {
        let has_bf16 = || match device {
            Device::Cuda(gpu) => describe_gpu(gpu).is_some_and(|gpu| gpu.capability.0 >= 8),
            _ => cpu_has_bf16(),
        };
        let bf16 = self == Self::Bf16 || self == Self::Auto && has_bf16();
        Placement { device, kind: if bf16 { Kind::BFloat16 } else { Kind::Float }, queued: device.is_cuda() }
    }
}

/// Where a network runs, and how.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Placement {
    pub(crate) device: Device,
    /// The number format of matrix products.
    pub(crate) kind: Kind,
    /// Whether to work as a GPU needs it: no step reads a value, and no shape depends on one. Checks set it on the CPU too.
    pub(crate) queued: bool,
}

impl Placement {
    pub(crate) const CPU: Self = Self { device: Device::Cpu, kind: Kind::Float, queued: false };
}

pub(crate) fn of(context: &dyn Context) -> Device {
    context.cuda().map_or(Device::Cpu, Device::Cuda)
}

/// Whether to load LibTorch's CUDA library unasked has been settled.
static SETTLED: Once = Once::new();

/// Promises that this process will ask for a GPU before it runs any network, or never. Work on the CPU then does
/// without LibTorch's CUDA library. Otherwise the first network loads it wherever there is a driver, as it cannot be added later.
pub fn load_cuda_only_when_asked() {
    SETTLED.call_once(|| {});
}

/// Keeps LibTorch to the calling thread. Trials and blocks run side by side instead, which is faster
/// for small networks and makes results independent of the number of threads.
fn prepare_thread() {
    thread_local!(static PREPARED: Cell<bool> = const { Cell::new(false) });
    if !PREPARED.replace(true) {
        // Asking for a GPU gives the reason of a failure.
        SETTLED.call_once(|| drop(libraries::Driver::open().and_then(|_| load_cuda())));
        // The first call applies LibTorch's default to this thread. Setting that default would reach other threads too.
        tch::get_num_threads();
        native::omp_set_num_threads(1);
        #[cfg(target_arch = "x86_64")]
        native::MKL_Set_Num_Threads_Local(1);
    }
}
