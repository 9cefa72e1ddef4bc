//! Compiles the C++ that reaches what tch does not, and links this crate's tests to LibTorch.

fn main() {
    kinless_build::link_libtorch();
    println!("cargo::rerun-if-changed=src/device/native.cpp");
    let mut native = cc::Build::new();
    native.cpp(true).std("c++17").warnings(false).include(kinless_build::LIBTORCH_HEADERS);
    native.file("src/device/native.cpp").compile("kinless_native");
    // tests/read_backs.rs counts the calls through which tch moves values to and from the host.
    for function in ["at_copy_data", "at_double_value_at_indexes", "at_int64_value_at_indexes", "at_tensor_of_data"] {
        println!("cargo::rustc-link-arg-tests=-Wl,--wrap={function}");
    }
}
