//! Links the binary so that a worker takes less memory and CPU.

use std::env;
use std::error::Error;
use std::path::Path;
use std::process::Command;

const FIRST_GLIBC: [u32; 2] = [2, 36];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=seldom.ld");
    // For src/librdkafka.
    if env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        println!("cargo::rustc-link-arg-bins=-Wl,--wrap=rd_kafka_set_log_queue");
        println!("cargo::rustc-link-arg-bins=-Wl,--wrap=rd_kafka_msgq_allow_wakeup_at");
    }
    // Only then does this machine's glibc say anything about the target's.
    let is_native = env::var("HOST") == env::var("TARGET");
    // Packed relocations are 1.4 MiB smaller.
    if is_native && glibc().is_some_and(|version| version >= FIRST_GLIBC) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    if env::var("PROFILE").is_ok_and(|profile| profile == "release") && has_usual_linker() {
        // The target folder can outlive this clone.
        let script = Path::new(&env::var("OUT_DIR")?).join("seldom.ld");
        std::fs::write(&script, include_str!("seldom.ld"))?;
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    }
    Ok(())
}

/// This target brings its own lld. Neither gold nor mold could read the script.
fn has_usual_linker() -> bool {
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    env::var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu")
        && ["RUSTC_LINKER", "MOLD_PATH"].iter().all(|name| env::var_os(name).is_none())
        && !flags.contains("link")
}

fn glibc() -> Option<[u32; 2]> {
    if env::var("CARGO_CFG_TARGET_ENV").ok()? != "gnu" {
        return None;
    }
    let answer = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout;
    let mut numbers = str::from_utf8(&answer).ok()?.trim().strip_prefix("glibc ")?.split('.');
    Some([numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?])
}
