//! The back ends by name, and the choice among them at run time.

use super::{Backend, counting, des, hardware, masked, portable, textbook};
use crate::{Result, refuse};

static SOFTWARE: [Backend<16>; 4] =
    [portable::AES, textbook::AES, masked::SLICED, masked::BYTEWISE];

/// Fastest first, and then the masked ones, which are never a default.
fn every_aes() -> impl Iterator<Item = &'static Backend<16>> {
    hardware::BACKENDS.iter().chain(&SOFTWARE)
}

/// The names of the AES back ends that this CPU can run, fastest first.
pub fn available() -> impl Iterator<Item = &'static str> {
    every_aes().filter(|backend| (backend.available)()).map(|backend| backend.name)
}

/// The AES back end of this name, or the fastest.
pub fn aes(name: Option<&str>) -> Result<&'static Backend<16>> {
    let wanted = |backend: &&Backend<16>| name.is_none_or(|name| name == backend.name);
    match every_aes().filter(wanted).find(|backend| (backend.available)()) {
        Some(backend) => Ok(backend),
        None if name == Some(counting::AES.name) => Ok(&counting::AES),
        None => {
            let (name, choices) = (name.unwrap_or_default(), available().collect::<Vec<_>>());
            refuse!("this CPU has no back end '{name:.40}': it has {}", choices.join(", "))
        }
    }
}

/// The DES that stands for an AES back end: the fastest that a CPU of that class has.
pub fn des(name: Option<&str>) -> Result<&'static Backend<8>> {
    Ok(match name {
        Some("textbook") => &des::TEXTBOOK,
        Some("counting") => &counting::DES,
        Some("portable") => &portable::DES,
        #[cfg(target_arch = "x86_64")]
        None | Some("vaes512" | "des-avx512") if (des::AVX512.available)() => &des::AVX512,
        #[cfg(target_arch = "x86_64")]
        None | Some("vaes512" | "vaes256" | "des-avx2") if (des::AVX2.available)() => &des::AVX2,
        None | Some("vaes512" | "vaes256" | "aesni" | "armv8" | "des-interleaved") => {
            &des::INTERLEAVED
        }
        Some(name) => refuse!("DES has no back end '{name:.40}': try portable or textbook"),
    })
}
