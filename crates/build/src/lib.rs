//! The build-script line that links a program to the LibTorch of kinless.
//!
//! Cargo does not pass link arguments on to dependent crates, so each program that uses kinless
//! calls [`link_libtorch`] from the `main` of its own `build.rs`.

use std::env;
use std::path::PathBuf;

/// The LibTorch that kinless is built for. No other version works.
pub const LIBTORCH_VERSION: &str = env!("LIBTORCH_VERSION");
/// The folder of its C++ headers.
pub const LIBTORCH_HEADERS: &str = env!("LIBTORCH_HEADERS");

/// Makes this package's programs start without `LD_LIBRARY_PATH`. LibTorch's CUDA library is not linked: kinless
/// loads it when a GPU is wanted.
///
/// # Panics
/// Fails the build if the package depends on neither `kinless` nor `torch-sys`.
pub fn link_libtorch() {
    let lib = ["DEP_KINLESS_LIBTORCH_LIB", "DEP_TCH_LIBTORCH_LIB"].into_iter().find_map(env::var_os);
    let lib = PathBuf::from(lib.expect("link_libtorch needs `kinless` among this package's [dependencies]"));
    // The real folder outlives the checkout's link to it.
    let lib = lib.canonicalize().unwrap_or(lib);
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=libtorch_lib={}", lib.display());
    println!("cargo::rustc-env=KINLESS_LIBTORCH_VERSION={LIBTORCH_VERSION}");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{}", lib.display());
}
