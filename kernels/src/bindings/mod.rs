//! The Python module. `common/_native.pyi` documents it.

mod counter_chain;
mod format;
mod program;
mod short_tasks;
mod study;

use pyo3::exceptions::{PyEOFError, PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;

use crate::Error;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(message) => PyValueError::new_err(message),
            Error::Exhausted(message) => PyMemoryError::new_err(message),
            Error::Unreadable(None) => PyEOFError::new_err(()),
            Error::Unreadable(Some(number)) => {
                let text = std::io::Error::from_raw_os_error(number).to_string();
                let reason = text.split(" (os error").next().unwrap_or_default();
                if cfg!(windows) {
                    // Python works out `errno` from the fourth argument, Windows's own number.
                    return PyOSError::new_err((0, reason.to_owned(), None::<&str>, number));
                }
                PyOSError::new_err((number, reason.to_owned()))
            }
        }
    }
}

/// Do `work` on some bytes without the GIL, unless getting that back would take longer.
fn without_gil<T: Send>(
    py: Python<'_>,
    bytes: usize,
    work: impl FnOnce() -> crate::Result<T> + Send,
) -> PyResult<T> {
    Ok(if bytes < 1024 { work() } else { py.detach(work) }?)
}

/// Evaluate `$body`, which is generic in the block size, with the back end that the names choose.
macro_rules! with_backend {
    ($cipher:expr, $name:expr, |$backend:ident| $body:expr) => {
        (|| match $cipher {
            "aes" => $crate::low::backends::aes($name).and_then(|$backend| $body),
            "des" => $crate::low::backends::des($name).and_then(|$backend| $body),
            cipher => $crate::refuse!("there is no cipher '{cipher:.40}'"),
        })()
    };
}
use with_backend;

#[pymodule]
mod _native {
    use pyo3::exceptions::PyValueError;
    use pyo3::prelude::*;
    use pyo3::types::{PyBytes, PyInt, PyMemoryView};

    #[pymodule_export]
    use super::counter_chain::{Framing, decrypt_cc, encrypt_cc};
    #[pymodule_export]
    use super::format::{
        hkdf_sha256, hmac_sha256, lane_tags, run_segment, same_secret, segment_hmac,
        segment_output_bytes, sha256,
    };
    #[pymodule_export]
    use super::program::{cyclic_values, evaluate};
    #[pymodule_export]
    use super::short_tasks::ShortTasks;
    #[pymodule_export]
    use super::study::{
        counted_blocks, ecsc_on_four_threads, ecsc_time_stage, masked_on_threads, masked_traces,
    };
    use super::without_gil;
    use crate::format::segment;
    use crate::low::python::{Operands, Scratch, View};
    use crate::low::{backends as registry, pool};
    use crate::modes::{self, Request, Slice, program};

    #[pymodule_export]
    const IN_PLACE: [&str; modes::IN_PLACE.len()] = modes::IN_PLACE;
    #[pymodule_export]
    const SEAL_SEGMENT: &str = segment::SEAL;
    #[pymodule_export]
    const OPEN_SEGMENT: &str = segment::OPEN;
    #[pymodule_export]
    const MAX_STATE_BLOCKS: usize = program::MAX_STATE_BLOCKS;
    #[pymodule_export]
    const MAX_STEP_OPERATIONS: usize = program::MAX_STEP_OPERATIONS;
    #[pymodule_export]
    const MAX_OPERATIONS: usize = program::MAX_OPERATIONS;

    fn byte_count(name: &str, value: &Bound<'_, PyInt>) -> PyResult<usize> {
        let refuse = |_| PyValueError::new_err(format!("the {name} is negative or too large"));
        value.extract().map_err(refuse)
    }

    #[pyfunction]
    #[pyo3(signature = (kernel, cipher, backend, key, states, data, out, stride, slice=None, /))]
    #[expect(clippy::too_many_arguments, reason = "a record would slow every call")]
    fn run<'py>(
        kernel: &str,
        cipher: &str,
        backend: Option<&str>,
        key: &[u8],
        states: &[u8],
        data: &Bound<'py, PyAny>,
        out: Option<&Bound<'py, PyAny>>,
        stride: &Bound<'py, PyInt>,
        slice: Option<(usize, usize)>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let py = data.py();
        let stride = byte_count("stride", stride)?;
        let request = Request { kernel, cipher, backend, key, stride };
        let slice = slice.map_or(Slice::ALL, |(start, width)| Slice { start, width });
        PyBytes::new_with(py, states.len(), |new_states| {
            new_states.copy_from_slice(states);
            if out.is_some_and(|out| out.is(data)) {
                let mut view = View::new(data)?;
                let buffer = view.writable()?;
                return without_gil(py, buffer.len(), || {
                    request.run_slice(new_states, None, buffer, slice)
                });
            }
            let mut operands = Operands::new(data, out)?;
            let (data, out) = operands.slices();
            without_gil(py, data.len(), || match out {
                Some(out) => request.run_slice(new_states, Some(data), out, slice),
                None => request.run(new_states, data, None),
            })
        })
    }

    #[pyfunction]
    fn backends() -> Vec<&'static str> {
        registry::available().collect()
    }

    #[pyfunction]
    #[pyo3(signature = (cipher, backend, /))]
    fn resolve(cipher: &str, backend: Option<&str>) -> PyResult<&'static str> {
        Ok(modes::resolve(cipher, backend)?)
    }

    #[pyfunction]
    #[pyo3(signature = (size, /))]
    fn scratch<'py>(size: &Bound<'py, PyInt>) -> PyResult<Bound<'py, PyMemoryView>> {
        let buffer = pool::PooledBuffer::new(byte_count("size", size)?)?;
        PyMemoryView::from(Bound::new(size.py(), Scratch::from(buffer))?.as_any())
    }

    #[pyfunction]
    #[pyo3(signature = (backend, /))]
    fn aes_rounds_per_second(py: Python<'_>, backend: Option<&str>) -> PyResult<(f64, f64)> {
        let backend = registry::aes(backend)?;
        let rates =
            py.detach(|| Some(backend.forward(&[0; 16]).ok()?.tuned()?.rounds_per_second()));
        let refusal = || format!("the {} back end has no AES instruction to time", backend.name);
        rates.ok_or_else(|| PyValueError::new_err(refusal()))
    }

    #[pyfunction]
    fn release_scratch() {
        pool::release();
    }

    #[pyfunction]
    #[pyo3(signature = (a, b, /))]
    fn overlaps(a: &Bound<'_, PyAny>, b: &Bound<'_, PyAny>) -> PyResult<bool> {
        Ok(View::new(a)?.overlaps(&View::new(b)?))
    }

    #[pyfunction]
    #[pyo3(signature = (a, b, /))]
    fn first_difference(a: &Bound<'_, PyAny>, b: &Bound<'_, PyAny>) -> PyResult<Option<usize>> {
        let (py, views) = (a.py(), (View::new(a)?, View::new(b)?));
        let (a, b) = (views.0.readable(), views.1.readable());
        let common = || a.iter().zip(b).take_while(|(x, y)| x == y).count();
        without_gil(py, a.len(), || Ok((a != b).then(common)))
    }
}
