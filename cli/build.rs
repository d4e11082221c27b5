//! Sets how the binaries are linked, and tells the tests whether there is a real toolchain.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |name, value| env::var(name).is_ok_and(|it| it == value);
    if is("CARGO_CFG_TARGET_OS", "linux") {
        // The digest by which builds tell each other apart.
        println!("cargo::rustc-link-arg-bins=-Wl,--build-id=sha1");
        if is("CARGO_CFG_TARGET_ENV", "gnu") {
            // Loading the unwinder as a shared library is a twentieth of a warm query.
            println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
        }
    }
    println!("cargo::rerun-if-env-changed=SFND_TOOLCHAIN");
    println!("cargo::rustc-check-cfg=cfg(real_toolchain)");
    if env::var_os("SFND_TOOLCHAIN").is_some_and(|path| !path.is_empty()) {
        println!("cargo::rustc-cfg=real_toolchain");
    }
}
