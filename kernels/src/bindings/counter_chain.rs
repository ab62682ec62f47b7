//! Counter Chain's framing, step by step or all at once, over either cipher.

use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;

use super::{with_backend, without_gil};
use crate::Result;
use crate::low::python::Operands;
use crate::modes::counter_chain as cc;

/// The step after the chains, whatever the block size.
trait Finish: Send {
    fn seal(&mut self, states: &[u8], rest: &[u8]) -> Result<Vec<u8>>;
    fn open(&mut self, states: &[u8], ending: &[u8]) -> Result<Option<Vec<u8>>>;
}

impl<const B: usize> Finish for cc::Framing<B> {
    fn seal(&mut self, states: &[u8], rest: &[u8]) -> Result<Vec<u8>> {
        Ok(self.seal(states, rest)?.concat())
    }

    fn open(&mut self, states: &[u8], ending: &[u8]) -> Result<Option<Vec<u8>>> {
        self.open(states, ending)
    }
}

#[pyclass(frozen, module = "counterchain.common._native")]
pub struct Framing {
    #[pyo3(get)]
    head: Vec<u8>,
    #[pyo3(get)]
    ivs: Vec<u8>,
    #[pyo3(get)]
    chains: usize,
    #[pyo3(get)]
    stride: usize,
    finish: Mutex<Box<dyn Finish>>,
}

impl<const B: usize> From<cc::Framing<B>> for Framing {
    fn from(framing: cc::Framing<B>) -> Self {
        let (head, ivs) = (framing.head().to_vec(), framing.ivs().to_vec());
        let (chains, stride) = (framing.chains(), framing.stride());
        Self { head, ivs, chains, stride, finish: Mutex::new(Box::new(framing)) }
    }
}

#[pymethods]
impl Framing {
    #[staticmethod]
    #[pyo3(signature = (cipher, backend, key, iv, processes, size, /))]
    fn to_encrypt(
        cipher: &str,
        backend: Option<&str>,
        key: &[u8],
        iv: &[u8],
        processes: usize,
        size: usize,
    ) -> PyResult<Self> {
        Ok(with_backend!(cipher, backend, |backend| {
            cc::Framing::to_encrypt(backend, key, iv, processes, size).map(Self::from)
        })?)
    }

    #[staticmethod]
    #[pyo3(signature = (cipher, backend, key, head, processes, size, /))]
    fn to_decrypt(
        cipher: &str,
        backend: Option<&str>,
        key: &[u8],
        head: &[u8],
        processes: Option<usize>,
        size: usize,
    ) -> PyResult<Self> {
        Ok(with_backend!(cipher, backend, |backend| {
            cc::Framing::to_decrypt(backend, key, head, processes, size).map(Self::from)
        })?)
    }

    #[pyo3(signature = (states, rest, /))]
    fn seal(&self, states: &[u8], rest: &[u8]) -> PyResult<Vec<u8>> {
        Ok(self.finish.lock().unwrap_or_else(PoisonError::into_inner).seal(states, rest)?)
    }

    #[pyo3(signature = (states, ending, /))]
    fn open(&self, states: &[u8], ending: &[u8]) -> PyResult<Option<Vec<u8>>> {
        Ok(self.finish.lock().unwrap_or_else(PoisonError::into_inner).open(states, ending)?)
    }
}

#[pyfunction]
#[pyo3(signature = (cipher, backend, key, iv, processes, data, out, /))]
pub fn encrypt_cc<'py>(
    cipher: &str,
    backend: Option<&str>,
    key: &[u8],
    iv: &[u8],
    processes: usize,
    data: &Bound<'py, PyAny>,
    out: &Bound<'py, PyAny>,
) -> PyResult<()> {
    let (py, mut operands) = (data.py(), Operands::new(data, Some(out))?);
    let (data, out) = operands.slices();
    let out = out.unwrap_or_default();
    without_gil(py, data.len(), || {
        with_backend!(cipher, backend, |backend| cc::encrypt(
            backend, key, iv, processes, data, out
        ))
    })
}

#[pyfunction]
#[pyo3(signature = (cipher, backend, key, data, out, /))]
pub fn decrypt_cc<'py>(
    cipher: &str,
    backend: Option<&str>,
    key: &[u8],
    data: &Bound<'py, PyAny>,
    out: Option<&Bound<'py, PyAny>>,
) -> PyResult<Option<usize>> {
    let (py, mut operands) = (data.py(), Operands::new(data, out)?);
    let (data, out) = operands.slices();
    without_gil(py, out.as_ref().map_or(0, |out| out.len()), || {
        with_backend!(cipher, backend, |backend| cc::decrypt(backend, key, data, out))
    })
}
