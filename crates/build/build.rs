//! Checks the LibTorch that torch-sys is about to use. This crate has no dependencies, so a wrong version is
//! named at the start of the build, and not by a C++ error some minutes in.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The LibTorch that tch 0.24 is built for. No other version works.
const LIBTORCH_VERSION: &str = "2.11.0";

fn main() {
    let variable = |name| {
        println!("cargo::rerun-if-env-changed={name}");
        env::var_os(name).map(PathBuf::from)
    };
    let folder = match variable("LIBTORCH_USE_PYTORCH") {
        Some(_) => pytorch(),
        None => variable("LIBTORCH_INCLUDE").or(variable("LIBTORCH")).or_else(system),
    };
    require(folder.as_deref());
    println!("cargo::rustc-env=LIBTORCH_HEADERS={}", folder.unwrap_or_default().join("include").display());
    println!("cargo::rustc-env=LIBTORCH_VERSION={LIBTORCH_VERSION}");
}

fn pytorch() -> Option<PathBuf> {
    let python = if env::var_os("VIRTUAL_ENV").is_some() { "python" } else { "python3" };
    let script = "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])";
    let output = Command::new(python).args(["-c", script]).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim_end().into())
}

fn system() -> Option<PathBuf> {
    fs::exists("/usr/lib/libtorch.so").ok()?.then(|| "/usr".into())
}

/// Fails the build with what to install, unless `folder` holds [`LIBTORCH_VERSION`].
fn require(folder: Option<&Path>) {
    let problem = match folder.map(|folder| (folder.display(), version(folder))) {
        Some((_, Some(found))) if found == LIBTORCH_VERSION => return,
        Some((folder, Some(found))) => format!("{folder} holds {found}"),
        Some((folder, None)) => format!("{folder} holds none"),
        None => "none was found".into(),
    };
    println!(
        "cargo::error=kinless needs LibTorch {LIBTORCH_VERSION}, and {problem}. Run `pip install \
         torch=={LIBTORCH_VERSION}` and build with LIBTORCH_USE_PYTORCH=1, or set LIBTORCH to a LibTorch \
         {LIBTORCH_VERSION} folder. In a checkout, `make setup` does this for you."
    );
}

/// LibTorch and PyTorch both ship their version in a C++ header, which has moved over time.
fn version(folder: &Path) -> Option<String> {
    ["torch/headeronly/version.h", "torch/csrc/api/include/torch/version.h"].into_iter().find_map(|header| {
        let header = fs::read_to_string(folder.join("include").join(header)).ok()?;
        let part = |name| header.lines().find_map(|line| line.strip_prefix(&format!("#define TORCH_VERSION_{name} ")));
        Some(format!("{}.{}.{}", part("MAJOR")?, part("MINOR")?, part("PATCH")?))
    })
}
