//! `kinless doctor`.

use kinless_core::{Registry, Result};
use kinless_models::check::{LIMITS, Outcome, check};
use kinless_models::device::{self, Devices};

use super::Complete;
use super::output::{print, table};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Train and score every network and objective on the device, and compare with the CPU
    #[arg(long)]
    check: bool,
    /// What to check: auto, cpu, cuda, cuda:N or cuda:N,M
    #[arg(long, default_value = "auto", requires = "check")]
    device: Devices,
}

pub(super) fn execute(arguments: &Arguments, registry: &Registry) -> Result<Complete> {
    print(machine())?;
    if !arguments.check {
        return Ok(true);
    }
    let gpus = match arguments.device.resolve()? {
        Devices::Cuda(gpus) => gpus.into_iter().map(Some).collect(),
        _ => vec![None],
    };
    let mut passed = true;
    for gpu in gpus {
        let outcomes = check(registry, gpu)?;
        passed &= outcomes.iter().all(Outcome::passed);
        print(format!("\n{}", differences(&gpu.map_or("cpu".into(), |gpu| format!("cuda:{gpu}")), &outcomes)))?;
    }
    Ok(passed)
}

fn machine() -> String {
    let build = device::load_cuda().map_or_else(|why| why, |(major, minor)| format!("built for CUDA {major}.{minor}"));
    let cuda = match device::cuda_devices() {
        Ok(count) => format!("available, with {count} GPU(s)"),
        Err(why) => format!("not available: {why}"),
    };
    let precision = if device::cpu_has_bf16() { "bf16" } else { "f32" };
    let rows = [
        [
            "LibTorch".into(),
            format!("{} in {}; {build}", device::LIBTORCH_VERSION, device::libtorch_folder().display()),
        ],
        ["CPU".into(), format!("{} threads; networks train in {precision}", rayon::current_num_threads())],
        ["CUDA".into(), cuda],
    ];
    let gpus = (0..device::visible_gpus().unwrap_or(0))
        .map(|gpu| [format!("cuda:{gpu}"), describe(gpu).unwrap_or_else(|why| why)]);
    table(&["kinless", crate::VERSION], 2, rows.into_iter().chain(gpus).map(Vec::from))
}

fn describe(gpu: usize) -> Result<String, String> {
    device::try_gpu(gpu)?;
    let device::Gpu { name, capability: (major, minor) } =
        device::describe_gpu(gpu).ok_or("the driver does not name it")?;
    let memory = device::gpu_memory(gpu).map_err(|why| why.to_string())?;
    let [free, total] = [memory.free, memory.total].map(|bytes| bytes as f64 / 1e9);
    Ok(format!("{name}, compute capability {major}.{minor}; {free:.1} of {total:.1} GB free"))
}

fn differences(device: &str, outcomes: &[Outcome]) -> String {
    let line = |name: &str, result: &str, figures: [Option<f64>; 5]| {
        let figures = figures.map(|figure| figure.map_or("-".into(), |figure| format!("{figure:.1e}")));
        [name.to_owned(), result.to_owned()].into_iter().chain(figures).collect()
    };
    let rows = outcomes.iter().map(|it| {
        line(&it.name, if it.passed() { "ok" } else { "FAILED" }, it.differences.as_ref().copied().unwrap_or_default())
    });
    let header = Vec::from_iter([device, "result"].into_iter().chain(LIMITS.map(|(name, _)| name)));
    let mut text = table(&header, 2, rows.chain([line("limit", "", LIMITS.map(|(_, limit)| Some(limit)))]));
    text += "\nThe figures are relative differences from the CPU in f32.";
    for Outcome { name, differences } in outcomes {
        text.extend(differences.as_ref().err().map(|why| format!("\n{name}: {why}")));
    }
    text
}
