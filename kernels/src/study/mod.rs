//! The papers' thread models, which only experiments run.

pub mod ecsc_threads;
pub mod masked_threads;
