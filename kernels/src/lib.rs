//! The block work of counterchain, in layers whose calls go downward:
//!
//! - `bindings`: the Python module `_native`;
//! - `format`: an encrypted file's segments and tags;
//! - [`study`]: the papers' thread models, which only experiments run;
//! - [`modes`]: the kernels, written against one block-cipher trait;
//! - [`low`]: ciphers, intrinsics and raw buffers. Only this layer may use `unsafe`.

#[cfg(feature = "python")]
#[forbid(unsafe_code)]
mod bindings;
mod error;
#[cfg(feature = "python")]
#[forbid(unsafe_code)]
mod format;
#[allow(unsafe_code)]
pub mod low;
#[forbid(unsafe_code)]
pub mod modes;
#[forbid(unsafe_code)]
pub mod study;

pub use error::{Error, Result};
