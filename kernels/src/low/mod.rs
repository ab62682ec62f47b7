//! Ciphers, intrinsics and raw buffers, behind safe interfaces.

pub mod backends;
mod block;
mod des;
pub mod pool;
mod portable;
#[cfg(feature = "python")]
pub mod python;
mod textbook;

pub use block::{Backend, BlockCipher, Keyed, Lane, xor, xor_into};
