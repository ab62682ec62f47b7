//! What the coordinator asks about a user's own mode, besides running its steps.

use pyo3::prelude::*;

use super::with_backend;
use crate::modes::program;

#[pyfunction]
#[pyo3(signature = (text, cipher, backend, key, inputs, /))]
pub fn evaluate(
    text: &str,
    cipher: &str,
    backend: Option<&str>,
    key: &[u8],
    inputs: &[u8],
) -> PyResult<Vec<u8>> {
    Ok(with_backend!(cipher, backend, |backend| program::evaluate(text, backend, key, inputs))?)
}

#[pyfunction]
#[pyo3(signature = (text, /))]
pub fn cyclic_values(text: &str) -> PyResult<Vec<usize>> {
    Ok(program::cyclic_values(text)?)
}
