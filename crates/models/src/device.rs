//! Which device runs the networks, and in what precision. No other file asks what hardware there is.

use std::cell::Cell;
use std::fmt::{self, Display};
use std::path::Path;
use std::str::FromStr;

use kinless_core::{Context, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tch::{Cuda, Device, Kind};

/// The LibTorch version that this program was built against.
pub const LIBTORCH_VERSION: &str = env!("KINLESS_LIBTORCH_VERSION");
/// The folder that it was built against.
pub const LIBTORCH_FOLDER: &str = env!("KINLESS_LIBTORCH_LIB");

/// What the user asks for: `auto`, `cpu`, `cuda`, `cuda:N` or `cuda:N,M,...`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub enum Devices {
    /// The first GPU if there is one, else the CPU.
    #[default]
    Auto,
    /// The CPU.
    Cpu,
    /// These GPUs; trials are spread over them.
    Cuda(Vec<usize>),
}

impl Devices {
    /// Settles `auto`, and refuses GPUs that are not there.
    pub fn resolve(&self) -> Result<Self> {
        match self {
            Self::Cpu => Ok(Self::Cpu),
            Self::Auto => Ok(cuda_devices().map_or(Self::Cpu, |_| Self::Cuda(vec![0]))),
            Self::Cuda(wanted) => {
                let count = cuda_devices().map_err(|why| Error::failed(format!("CUDA was asked for, but {why}")))?;
                match wanted.iter().find(|&&index| index >= count) {
                    Some(index) => {
                        Err(Error::failed(format!("there is no cuda:{index}; the last GPU is cuda:{}", count - 1)))
                    }
                    None => Ok(self.clone()),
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

/// The number of usable GPUs, or why there is none.
pub fn cuda_devices() -> Result<usize, String> {
    match Cuda::device_count() {
        count @ 1.. => Ok(count as usize),
        _ if !tch::utils::has_cudart() => {
            Err("this LibTorch has no CUDA support; install a CUDA build and rebuild".into())
        }
        _ if !Path::new("/proc/driver/nvidia").exists() && !Path::new("/dev/dxg").exists() => {
            Err("this machine has no NVIDIA driver loaded".into())
        }
        _ => Err(match std::env::var("CUDA_VISIBLE_DEVICES") {
            Ok(visible) => format!("no GPU is usable with CUDA_VISIBLE_DEVICES={visible:?}"),
            Err(_) => "the NVIDIA driver shows no GPU, or is older than this LibTorch's CUDA; see nvidia-smi".into(),
        }),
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
    /// bf16 on a CPU that has it in hardware, else f32.
    Auto,
    F32,
    Bf16,
}

impl Precision {
    pub(crate) fn on(self, device: Device) -> Kind {
        let auto = self == Self::Auto && device == Device::Cpu && cpu_has_bf16();
        if auto || self == Self::Bf16 { Kind::BFloat16 } else { Kind::Float }
    }
}

pub(crate) fn of(context: &dyn Context) -> Device {
    prepare_thread();
    context.cuda().map_or(Device::Cpu, Device::Cuda)
}

/// Keeps LibTorch to the calling thread. Trials and blocks run side by side instead, which is faster
/// for small networks and makes results independent of the number of threads.
pub(crate) fn prepare_thread() {
    thread_local!(static PREPARED: Cell<bool> = const { Cell::new(false) });
    if !PREPARED.replace(true) {
        tch::set_num_threads(1);
    }
}
