//! `kinless doctor`.

use kinless_core::Result;
use kinless_models::device;

use super::Complete;
use super::output::{print, table};

#[derive(clap::Args)]
pub(super) struct Arguments {}

pub(super) fn execute(_: &Arguments, _: &kinless_core::Registry) -> Result<Complete> {
    let cuda = match device::cuda_devices() {
        Ok(count) => format!("available, with {count} GPU(s)"),
        Err(why) => format!("not available: {why}"),
    };
    let precision = if device::cpu_has_bf16() { "bf16" } else { "f32" };
    let rows = [
        ["LibTorch".into(), format!("{} in {}", device::LIBTORCH_VERSION, libtorch_folder())],
        ["CUDA".into(), cuda],
        ["CPU".into(), format!("{} threads; networks train in {precision}", rayon::current_num_threads())],
    ];
    print(table(&["kinless", crate::VERSION], 2, rows.map(Vec::from)))
}

/// Where the loaded LibTorch is. For an installed wheel that is not where the build found it.
fn libtorch_folder() -> String {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let loaded = maps.lines().find_map(|line| line[line.find('/')?..].strip_suffix("/libtorch_cpu.so"));
    loaded.unwrap_or(device::LIBTORCH_FOLDER).into()
}
