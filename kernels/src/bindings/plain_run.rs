//! A worker's shortcut for the plainest `run` message of docs/wire-format.md: no hold, no tags and
//! no shared storage. A short task meets cold caches, where Python would take longer than the work.
//!
//! `common/shipping.py` is the reference. It gets whatever is left alone here, and words all errors.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rmp::{decode, encode};

use crate::low::python::Operands;
use crate::modes::{self, Request};

/// An array of 21, then `1, "run"`.
const RUN_BEGINS: &[u8] = b"\xdc\x00\x15\x01\xa3run";
/// The fields from `keep_output` on: `true, 0.0, b"", 0, false, "", "", [], "", []`.
const RUN_ENDS: &[u8] = b"\xc3\xcb\0\0\0\0\0\0\0\0\xc4\0\0\xc2\xa0\xa0\x90\xa0\x90";
/// An array of 9, then `1, "result"`.
const RESULT_BEGINS: &[u8] = b"\x99\x01\xa6result";

const LONGEST_HEADER: usize = 4096;
const LONGEST_STRIDE: usize = 4 << 20;
const MAX_LANES: usize = 256;

struct Run<'a> {
    id: u64,
    request: Request<'a>,
    states: &'a [u8],
}

impl<'a> Run<'a> {
    fn parse(header: &'a [u8]) -> Option<Self> {
        let mut fields = Fields(header.strip_prefix(RUN_BEGINS)?);
        let id = fields.number()? as u64;
        let (kernel, cipher, backend) = (fields.text()?, fields.text()?, fields.text()?);
        let (key, states) = (fields.bytes()?, fields.bytes()?);
        let (stride, first_lane, lanes) = (fields.number()?, fields.number()?, fields.number()?);

        let backend = Some(backend).filter(|name| !name.is_empty());
        let modest = header.len() <= LONGEST_HEADER
            && stride <= LONGEST_STRIDE
            && (1..=MAX_LANES.saturating_sub(first_lane)).contains(&lanes);
        let request = Request { kernel, cipher, backend, key, stride };
        (modest && fields.0 == RUN_ENDS).then_some(Self { id, request, states })
    }

    /// Do the task, and return the header of its `result`.
    fn answer(self, data: &[u8], out: &mut [u8]) -> Option<Vec<u8>> {
        let (started, mut states) = (Instant::now(), self.states.to_vec());
        self.request.run(&mut states, data, Some(out)).ok()?;
        let seconds = started.elapsed().as_secs_f64();
        let backend = modes::resolve(self.request.cipher, self.request.backend).ok()?;

        let mut header = RESULT_BEGINS.to_vec();
        encode::write_uint(&mut header, self.id).ok()?;
        encode::write_bin(&mut header, &states).ok()?;
        encode::write_bin(&mut header, &[]).ok()?;
        encode::write_str(&mut header, backend).ok()?;
        for time in [seconds, seconds, 0.0] {
            encode::write_f64(&mut header, time).ok()?;
        }
        Some(header)
    }
}

/// What is left of a header.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn number(&mut self) -> Option<usize> {
        decode::read_int(&mut self.0).ok()
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = decode::read_bin_len(&mut self.0).ok()?;
        self.0.split_off(..length as usize)
    }

    fn text(&mut self) -> Option<&'a str> {
        let length = decode::read_str_len(&mut self.0).ok()?;
        str::from_utf8(self.0.split_off(..length as usize)?).ok()
    }
}

#[pyfunction]
#[pyo3(signature = (header, payload, /))]
pub fn answer_plain_run<'py>(
    header: &[u8],
    payload: &Bound<'py, PyAny>,
) -> PyResult<Option<(Vec<u8>, Bound<'py, PyBytes>)>> {
    let Some(run) = Run::parse(header) else { return Ok(None) };
    let (py, mut payload) = (payload.py(), Operands::new(payload, None)?);
    let (data, mut result) = (payload.slices().0, None);
    let output = PyBytes::new_with(py, data.len(), |out| {
        let work = AssertUnwindSafe(|| run.answer(data, out));
        result = py.detach(|| catch_unwind(work).unwrap_or(None));
        Ok(())
    })?;
    Ok(result.map(|result| (result, output)))
}
