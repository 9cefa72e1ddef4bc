//! Links this crate's tests to LibTorch.

fn main() {
    kinless_build::link_libtorch();
}
