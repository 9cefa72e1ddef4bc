//! Links the program to LibTorch, and rebuilds it when a preset that it embeds changes.

fn main() {
    if cfg!(feature = "wheel") {
        kinless_build::link_pytorch_of_environment();
    } else {
        kinless_build::link_libtorch();
    }
    println!("cargo::rerun-if-changed=../../configs");
}
