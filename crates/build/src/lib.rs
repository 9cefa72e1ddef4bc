//! The build-script line that links a program to the LibTorch of kinless.
//!
//! Cargo does not pass link arguments on to dependent crates, so each program that uses kinless
//! calls [`link_libtorch`] from the `main` of its own `build.rs`.

use std::env;
use std::path::PathBuf;

/// The LibTorch that kinless is built for. No other version works.
pub const LIBTORCH_VERSION: &str = env!("LIBTORCH_VERSION");

/// Makes this package's programs start without `LD_LIBRARY_PATH`, and keeps CUDA linked in.
///
/// # Panics
/// Fails the build if the package depends on neither `kinless` nor `torch-sys`.
pub fn link_libtorch() {
    link([libraries().display().to_string()]);
}

/// As [`link_libtorch`], for a program that a wheel installs: it finds the PyTorch of its own Python environment.
pub fn link_pytorch_of_environment() {
    // The Pythons that this PyTorch has wheels for, in the layouts of venv and conda, Fedora, and Debian.
    let pythons = ["3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t"];
    let layouts = [("lib", "site"), ("lib64", "site"), ("lib", "dist")];
    link(pythons.into_iter().flat_map(|python| {
        layouts.map(|(lib, packages)| format!("$ORIGIN/../{lib}/python{python}/{packages}-packages/torch/lib"))
    }));
}

fn libraries() -> PathBuf {
    let lib = ["DEP_KINLESS_LIBTORCH_LIB", "DEP_TCH_LIBTORCH_LIB"].into_iter().find_map(env::var_os);
    let lib = PathBuf::from(lib.expect("link_libtorch needs `kinless` among this package's [dependencies]"));
    // The real folder outlives the checkout's link to it.
    lib.canonicalize().unwrap_or(lib)
}

fn link(search_path: impl IntoIterator<Item = String>) {
    let lib = libraries();
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=libtorch_lib={}", lib.display());
    println!("cargo::rustc-env=KINLESS_LIBTORCH_LIB={}", lib.display());
    println!("cargo::rustc-env=KINLESS_LIBTORCH_VERSION={LIBTORCH_VERSION}");
    search_path.into_iter().for_each(|folder| println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}"));
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // No symbol of libtorch itself is used, yet it is what loads libtorch_cuda.
        println!("cargo::rustc-link-arg=-Wl,--no-as-needed");
        println!("cargo::rustc-link-arg=-ltorch");
    }
}
