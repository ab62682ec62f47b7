//! A worker's direct call for short tasks, which run with cold caches: there Python would take
//! longer than the work.
//!
//! It knows no message's layout. `common/protocol/wire.py` defines those, and hands over a template
//! for the request and one for the reply. Whatever does not fit, or fails, is left to Python.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rmp::{decode, encode};

use crate::low::python::Operands;
use crate::modes::{self, Request};

/// A header, as bytes that never vary and named fields between them.
#[derive(FromPyObject)]
enum Part {
    Field(String),
    Fixed(Vec<u8>),
}

/// What a task and its result share.
struct Values<'a> {
    id: u64,
    request: Request<'a>,
    states: Vec<u8>,
}

#[pyclass(frozen, module = "counterchain.common._native")]
pub struct ShortTasks {
    /// Each part, and for a number its least and greatest value.
    request: Vec<(Part, Option<(u64, u64)>)>,
    reply: Vec<Part>,
}

#[pymethods]
impl ShortTasks {
    #[new]
    #[pyo3(signature = (request, limits, reply, /))]
    fn new(request: Vec<Part>, limits: HashMap<String, (u64, u64)>, reply: Vec<Part>) -> Self {
        let limited = |part| match &part {
            Part::Field(name) => {
                let limit = limits.get(name).copied();
                (part, limit)
            }
            Part::Fixed(_) => (part, None),
        };
        Self { request: request.into_iter().map(limited).collect(), reply }
    }

    #[pyo3(signature = (header, payload, /))]
    fn answer<'py>(
        &self,
        header: &[u8],
        payload: &Bound<'py, PyAny>,
    ) -> PyResult<Option<(Vec<u8>, Bound<'py, PyBytes>)>> {
        let Some(values) = self.read(header) else { return Ok(None) };
        let (py, mut payload) = (payload.py(), Operands::new(payload, None)?);
        let (data, mut reply) = (payload.slices().0, None);
        let output = PyBytes::new_with(py, data.len(), |out| {
            let work = AssertUnwindSafe(|| self.run(values, data, out));
            reply = py.detach(|| catch_unwind(work).unwrap_or(None));
            Ok(())
        })?;
        Ok(reply.map(|reply| (reply, output)))
    }
}

impl ShortTasks {
    fn read<'a>(&self, mut header: &'a [u8]) -> Option<Values<'a>> {
        let mut request = Request { kernel: "", cipher: "", backend: None, key: &[], stride: 0 };
        let (mut id, mut states) = (0, Vec::new());
        for part in &self.request {
            match part {
                (Part::Fixed(bytes), _) => header = header.strip_prefix(bytes.as_slice())?,
                (Part::Field(name), Some((least, most))) => {
                    let number = decode::read_int(&mut header).ok();
                    let number = number.filter(|number| (least..=most).contains(&number))?;
                    match name.as_str() {
                        "id" => id = number,
                        "stride" => request.stride = number as usize,
                        _ => {}
                    }
                }
                (Part::Field(name), None) => match name.as_str() {
                    "kernel" => request.kernel = text(&mut header)?,
                    "cipher" => request.cipher = text(&mut header)?,
                    "backend" => {
                        request.backend = Some(text(&mut header)?).filter(|it| !it.is_empty())
                    }
                    "key" => request.key = bytes(&mut header)?,
                    "states" => states = bytes(&mut header)?.to_vec(),
                    _ => return None,
                },
            }
        }
        header.is_empty().then_some(Values { id, request, states })
    }

    /// Do the task, and return its reply's header.
    fn run(&self, values: Values, data: &[u8], out: &mut [u8]) -> Option<Vec<u8>> {
        let (Values { id, request, mut states }, started) = (values, Instant::now());
        request.run(&mut states, data, Some(out)).ok()?;
        let seconds = started.elapsed().as_secs_f64();
        let backend = modes::resolve(request.cipher, request.backend).ok()?;

        let mut header = Vec::with_capacity(states.len() + 128);
        for part in &self.reply {
            match part {
                Part::Fixed(bytes) => header.extend(bytes),
                Part::Field(name) => match name.as_str() {
                    "id" => _ = encode::write_uint(&mut header, id).ok()?,
                    "states" => encode::write_bin(&mut header, &states).ok()?,
                    "backend" => encode::write_str(&mut header, backend).ok()?,
                    "compute" | "busy" => encode::write_f64(&mut header, seconds).ok()?,
                    _ => return None,
                },
            }
        }
        Some(header)
    }
}

fn bytes<'a>(header: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = decode::read_bin_len(header).ok()?;
    header.split_off(..length as usize)
}

fn text<'a>(header: &mut &'a [u8]) -> Option<&'a str> {
    let length = decode::read_str_len(header).ok()?;
    str::from_utf8(header.split_off(..length as usize)?).ok()
}
