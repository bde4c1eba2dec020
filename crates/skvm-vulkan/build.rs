//! Keeps the library in memory once it is loaded, and sets `cfg(x11)` on the systems that have X11.
//!
//! skvm has thread-local scratch memory, whose destructors run when a thread ends. That can be after the loader
//! has closed the driver.

fn main() {
    let is = |key: &str, value: &str| std::env::var(key).is_ok_and(|found| found == value);
    // Apple's systems never unload a library that has thread-local variables.
    if is("CARGO_CFG_TARGET_FAMILY", "unix") && !is("CARGO_CFG_TARGET_VENDOR", "apple") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
        println!("cargo::rustc-cfg=x11");
    }
    println!("cargo::rustc-check-cfg=cfg(x11)");
    println!("cargo::rerun-if-changed=build.rs");
}
