//! The build-script line that links a program to the LibTorch of kinless.
//!
//! Cargo does not pass link arguments on to dependent crates, so each program that uses kinless
//! calls [`link_libtorch`] from the `main` of its own `build.rs`.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// The LibTorch that tch 0.24 is built for. No other version works.
pub const LIBTORCH_VERSION: &str = "2.11.0";

/// Makes this package's programs start without `LD_LIBRARY_PATH`, and keeps CUDA linked in.
///
/// # Panics
/// Fails the build if the package depends on neither `kinless` nor `torch-sys`, or LibTorch has the wrong version.
pub fn link_libtorch() {
    let lib = ["DEP_KINLESS_LIBTORCH_LIB", "DEP_TCH_LIBTORCH_LIB"].into_iter().find_map(env::var_os);
    let lib = PathBuf::from(lib.expect("link_libtorch needs `kinless` among this package's [dependencies]"));
    // The real folder outlives the checkout's link to it.
    let lib = lib.canonicalize().unwrap_or(lib);
    let found = version(&lib.join("../include"));
    assert!(
        found.as_deref() == Some(LIBTORCH_VERSION),
        "{} holds LibTorch {}, and kinless needs {LIBTORCH_VERSION}. Run `pip install torch=={LIBTORCH_VERSION}` and build \
         with LIBTORCH_USE_PYTORCH=1, or set LIBTORCH to a LibTorch {LIBTORCH_VERSION} folder.",
        lib.display(),
        found.as_deref().unwrap_or("of another version"),
    );
    let lib = lib.display();
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=libtorch_lib={lib}");
    println!("cargo::rustc-env=KINLESS_LIBTORCH_LIB={lib}");
    println!("cargo::rustc-env=KINLESS_LIBTORCH_VERSION={LIBTORCH_VERSION}");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{lib}");
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // No symbol of libtorch itself is used, yet it is what loads libtorch_cuda.
        println!("cargo::rustc-link-arg=-Wl,--no-as-needed");
        println!("cargo::rustc-link-arg=-ltorch");
    }
}

fn version(include: &Path) -> Option<String> {
    let header = fs::read_to_string(include.join("torch/headeronly/version.h")).ok()?;
    let part = |name| header.lines().find_map(|line| line.strip_prefix(&format!("#define TORCH_VERSION_{name} ")));
    Some(format!("{}.{}.{}", part("MAJOR")?, part("MINOR")?, part("PATCH")?))
}
