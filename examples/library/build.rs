fn main() {
    kinless_build::link_libtorch();
}
