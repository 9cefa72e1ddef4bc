//! Links this crate's tests to LibTorch, and rebuilds it when a preset that it embeds changes.

fn main() {
    kinless_build::link_libtorch();
    println!("cargo::rerun-if-changed=../../configs/data");
}
