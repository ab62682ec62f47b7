//! Ciphers, intrinsics and raw buffers, behind safe interfaces.

pub mod backends;
mod block;
pub mod counting;
mod des;
pub mod ecsc;
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")))]
mod hardware;
#[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little"))))]
mod hardware {
    pub static BACKENDS: &[super::Backend<16>] = &[];
}
pub mod machine;
pub mod masked;
pub mod pool;
mod portable;
#[cfg(feature = "python")]
pub mod python;
mod sector_iv;
pub mod source;
mod textbook;
pub mod threads;
mod tuned;
mod words;

pub use block::{Backend, BlockCipher, Keyed, Lane, wipe, xor, xor_into};
pub use sector_iv::SectorIvs;
pub use tuned::{Block, Tuned};

/// The bytes in a cache line.
pub const CACHE_LINE: usize = 64;

/// The longest sector of sector CBC. CBC prefetches and staggers any lane this short as a sector.
pub const MAX_SECTOR_BYTES: usize = 4096;
