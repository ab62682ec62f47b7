//! Python's buffer protocol, in both directions.

use std::ffi::c_int;
use std::ops::Range;
use std::ptr::NonNull;

use pyo3::exceptions::{PyBufferError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;

use super::pool::PooledBuffer;

/// The contiguous bytes of a Python object, which can neither move nor shrink while this lives.
pub struct View<'py> {
    /// Boxed, because an exporter may keep its address.
    raw: Box<ffi::Py_buffer>,
    _attached: Python<'py>,
}

impl<'py> View<'py> {
    pub fn new(object: &Bound<'py, PyAny>) -> PyResult<Self> {
        let (py, mut raw) = (object.py(), Box::new(ffi::Py_buffer::new()));
        // SAFETY: the thread is attached, and both pointers are valid.
        if unsafe { ffi::PyObject_GetBuffer(object.as_ptr(), &mut *raw, ffi::PyBUF_SIMPLE) } == 0 {
            return Ok(Self { raw, _attached: py });
        }
        Err(match PyErr::fetch(py) {
            error if error.is_instance_of::<PyBufferError>(py) => {
                PyValueError::new_err("the buffer is not contiguous: copy it with bytes() first")
            }
            error => error,
        })
    }

    /// An empty buffer may have a null address, which a slice may not.
    fn bytes(&self) -> NonNull<[u8]> {
        let start = NonNull::new(self.raw.buf.cast()).unwrap_or(NonNull::dangling());
        NonNull::slice_from_raw_parts(start, self.raw.len as usize)
    }

    fn addresses(&self) -> Range<usize> {
        self.raw.buf.addr()..self.raw.buf.addr() + self.bytes().len()
    }

    /// As for [`Operands::slices`], other threads must leave these bytes alone meanwhile.
    pub fn readable(&self) -> &[u8] {
        // SAFETY: the view keeps the bytes alive for as long as it is borrowed.
        unsafe { self.bytes().as_ref() }
    }

    /// The same, to change them.
    pub fn writable(&mut self) -> PyResult<&mut [u8]> {
        self.check_writable()?;
        // SAFETY: the view keeps the bytes alive for as long as it is borrowed.
        Ok(unsafe { self.bytes().as_mut() })
    }

    fn check_writable(&self) -> PyResult<()> {
        match self.raw.readonly {
            0 => Ok(()),
            _ => Err(PyValueError::new_err("the output buffer is read-only")),
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let (a, b) = (self.addresses(), other.addresses());
        a.start.max(b.start) < a.end.min(b.end)
    }
}

impl Drop for View<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` filled it, this is its only release, and `'py` keeps the thread attached.
        unsafe { ffi::PyBuffer_Release(&mut *self.raw) }
    }
}

/// An input, and perhaps an output that is writable and apart from it.
pub struct Operands<'py> {
    data: View<'py>,
    out: Option<View<'py>>,
}

impl<'py> Operands<'py> {
    pub fn new(data: &Bound<'py, PyAny>, out: Option<&Bound<'py, PyAny>>) -> PyResult<Self> {
        let (data, out) = (View::new(data)?, out.map(View::new).transpose()?);
        if let Some(out) = &out {
            out.check_writable()?;
            if out.overlaps(&data) {
                return Err(PyValueError::new_err("the output buffer overlaps the input"));
            }
        }
        Ok(Self { data, out })
    }

    /// As with any call that releases the GIL, other threads must leave these bytes alone meanwhile.
    /// No kernel takes a length or an unchecked index from them, so one that does not gets garbage.
    pub fn slices(&mut self) -> (&[u8], Option<&mut [u8]>) {
        // SAFETY: the views keep the bytes alive for as long as `self` is borrowed, and `new` saw
        // that the output is writable and shares no byte with the input.
        unsafe { (self.data.bytes().as_ref(), self.out.as_ref().map(|out| out.bytes().as_mut())) }
    }
}

/// Lends a pooled buffer to Python. Each view holds a reference, so it is recycled after the last.
#[pyclass(module = "counterchain.common._native")]
pub struct Scratch {
    _buffer: PooledBuffer,
    /// Taken once: borrowing the buffer again would invalidate the existing views.
    address: usize,
    size: isize,
}

impl From<PooledBuffer> for Scratch {
    fn from(mut buffer: PooledBuffer) -> Self {
        let bytes = buffer.bytes();
        let (address, size) = (bytes.as_mut_ptr().expose_provenance(), bytes.len() as isize);
        Self { _buffer: buffer, address, size }
    }
}

#[pymethods]
impl Scratch {
    unsafe fn __getbuffer__(
        this: PyRef<'_, Self>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let start = std::ptr::with_exposed_provenance_mut(this.address);
        // SAFETY: Python passes a valid `view`, which takes a reference to the bytes' owner.
        match unsafe { ffi::PyBuffer_FillInfo(view, this.as_ptr(), start, this.size, 0, flags) } {
            0 => Ok(()),
            _ => Err(PyErr::fetch(this.py())),
        }
    }
}
