//! Makes sure that the linker stamps the binary with the digest by which builds tell each other apart,
//! and tells the tests whether there is a real toolchain to run against.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg-bins=-Wl,--build-id=sha1");
    }
    println!("cargo::rerun-if-env-changed=SFND_TOOLCHAIN");
    println!("cargo::rustc-check-cfg=cfg(real_toolchain)");
    if std::env::var_os("SFND_TOOLCHAIN").is_some_and(|path| !path.is_empty()) {
        println!("cargo::rustc-cfg=real_toolchain");
    }
}
