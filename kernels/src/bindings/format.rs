//! Whole segments, tags, and the hashes that a file's header needs.

use aws_lc_rs::{constant_time, digest, hkdf, hmac};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use super::without_gil;
use crate::format::{segment, tags};
use crate::low::python::{Operands, View};
use crate::low::source::Source;

#[pyfunction]
#[pyo3(signature = (kernel, key, state, data, out, /))]
pub fn run_segment<'py>(
    kernel: &str,
    key: &[u8],
    state: &[u8],
    data: &Bound<'py, PyAny>,
    out: Option<&Bound<'py, PyAny>>,
) -> PyResult<Vec<u8>> {
    let (py, mut state) = (data.py(), state.to_vec());
    let mut run = |source: Source, out: Option<&mut [u8]>| {
        without_gil(py, source.size(), || segment::run(kernel, key, &mut state, source, out))
    };
    if data.is_instance_of::<PyTuple>() {
        let ((fd, offset, size), mut out) = (data.extract()?, out.map(View::new).transpose()?);
        let handle = handle_of(py, fd)?;
        run(Source::File { handle, offset, size }, out.as_mut().map(View::writable).transpose()?)?;
    } else {
        let mut operands = Operands::new(data, out)?;
        let (data, out) = operands.slices();
        run(Source::Memory(data), out)?;
    }
    Ok(state)
}

/// On Windows a descriptor belongs to Python's C runtime, which alone knows the handle behind it.
fn handle_of(py: Python<'_>, fd: isize) -> PyResult<isize> {
    if cfg!(windows) {
        return py.import("msvcrt")?.call_method1("get_osfhandle", (fd,))?.extract();
    }
    Ok(fd)
}

#[pyfunction]
#[pyo3(signature = (kernel, state, /))]
pub fn segment_output_bytes(kernel: &str, state: &[u8]) -> PyResult<usize> {
    Ok(segment::output_bytes(kernel, state)?)
}

#[pyfunction]
#[pyo3(signature = (key, place, head, ending, tags, /))]
pub fn segment_hmac(key: &[u8], place: &[u8], head: &[u8], ending: &[u8], tags: &[u8]) -> Vec<u8> {
    tags::segment_hmac(key, place, head, ending, tags).as_ref().to_vec()
}

#[pyfunction]
#[pyo3(signature = (key, segment, ciphertext, stride, first, count, /))]
pub fn lane_tags(
    key: &[u8],
    segment: u64,
    ciphertext: &Bound<'_, PyAny>,
    stride: usize,
    first: u16,
    count: u16,
) -> PyResult<Vec<u8>> {
    let (py, view) = (ciphertext.py(), View::new(ciphertext)?);
    let ciphertext = view.readable();
    without_gil(py, ciphertext.len(), || {
        tags::Tagger::new(key, segment)?.tags(ciphertext, stride, first.into(), count.into())
    })
}

#[pyfunction]
#[pyo3(signature = (data, /))]
pub fn sha256(data: &[u8]) -> Vec<u8> {
    digest::digest(&digest::SHA256, data).as_ref().to_vec()
}

#[pyfunction]
#[pyo3(signature = (key, data, /))]
pub fn hmac_sha256(key: &[u8], data: &[u8]) -> Vec<u8> {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), data).as_ref().to_vec()
}

struct Length(usize);

impl hkdf::KeyType for Length {
    fn len(&self) -> usize {
        self.0
    }
}

#[pyfunction]
#[pyo3(signature = (key, salt, info, size, /))]
pub fn hkdf_sha256<'py>(
    py: Python<'py>,
    key: &[u8],
    salt: &[u8],
    info: &[u8],
    size: u16,
) -> PyResult<Bound<'py, PyBytes>> {
    let extracted = hkdf::Salt::new(hkdf::HKDF_SHA256, salt).extract(key);
    PyBytes::new_with(py, size.into(), |out| {
        let filled = extracted.expand(&[info], Length(out.len())).and_then(|keys| keys.fill(out));
        filled.map_err(|_| PyValueError::new_err("HKDF cannot give so many bytes"))
    })
}

#[pyfunction]
#[pyo3(signature = (a, b, /))]
pub fn same_secret(a: &[u8], b: &[u8]) -> bool {
    constant_time::verify_slices_are_equal(a, b).is_ok()
}
