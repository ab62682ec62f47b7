//! What only experiments call: the papers' threads, the probe, and the count of blocks.

use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::low::counting;
use crate::low::ecsc::Keystream;
use crate::low::masked::{self, Masks};
use crate::study::{ecsc_threads, masked_threads};
use crate::{Result, refuse};

/// A copy of `data` after `work`, which runs without the GIL.
fn transformed<'py>(
    py: Python<'py>,
    data: &[u8],
    work: impl FnOnce(&mut [u8]) -> Result<()> + Send,
) -> PyResult<Bound<'py, PyBytes>> {
    PyBytes::new_with(py, data.len(), |copy| {
        copy.copy_from_slice(data);
        Ok(py.detach(|| work(copy))?)
    })
}

fn whole_blocks(data: &mut [u8]) -> Result<&mut [[u8; 16]]> {
    match data.as_chunks_mut() {
        (blocks, []) => Ok(blocks),
        _ => refuse!("the input must be whole blocks of 16 bytes"),
    }
}

#[pyfunction]
#[pyo3(signature = (scheme, key, data, threads, /))]
pub fn masked_on_threads<'py>(
    py: Python<'py>,
    scheme: &str,
    key: &[u8],
    data: &[u8],
    threads: usize,
) -> PyResult<Bound<'py, PyBytes>> {
    transformed(py, data, |data| match scheme {
        "data" => masked_threads::by_data(key, whole_blocks(data)?, threads),
        "subbytes" => masked_threads::by_sub_bytes(key, whole_blocks(data)?, threads),
        _ => refuse!("there is no parallel scheme '{scheme:.40}'"),
    })
}

#[pyfunction]
#[pyo3(signature = (backend, key, data, masks, seed, /))]
pub fn masked_traces(
    py: Python<'_>,
    backend: &str,
    key: &[u8],
    data: &[u8],
    masks: &str,
    seed: u64,
) -> PyResult<(Vec<u8>, Vec<u8>)> {
    Ok(py.detach(|| {
        let masks = match masks {
            "on" => Masks::On,
            "stale" => Masks::Stale,
            "zero" => Masks::Zero,
            _ => refuse!("masks are on, stale or zero, not '{masks:.40}'"),
        };
        let mut data = data.to_vec();
        let traces = masked::trace(backend, key, whole_blocks(&mut data)?, masks, seed)?;
        Ok((data, traces))
    })?)
}

#[pyfunction]
#[pyo3(signature = (key, iv, data, /))]
pub fn ecsc_on_four_threads<'py>(
    py: Python<'py>,
    key: &[u8],
    iv: &[u8],
    data: &[u8],
) -> PyResult<Bound<'py, PyBytes>> {
    transformed(py, data, |data| {
        ecsc_threads::apply_on_four_threads(&Keystream::new(key, iv)?, data)
    })
}

#[pyfunction]
#[pyo3(signature = (stage, key, iv, rounds, /))]
pub fn ecsc_time_stage(
    py: Python<'_>,
    stage: &str,
    key: &[u8],
    iv: &[u8],
    rounds: u64,
) -> PyResult<f64> {
    Ok(py.detach(|| {
        let stage = match stage {
            "keystream" => ecsc_threads::Stage::Keystream,
            "xor" => ecsc_threads::Stage::Xor,
            "switch" => ecsc_threads::Stage::Switch,
            _ => refuse!("there is no stage '{stage:.40}'"),
        };
        Ok(ecsc_threads::time_stage(&Keystream::new(key, iv)?, stage, rounds)?.as_secs_f64())
    })?)
}

#[pyfunction]
pub fn counted_blocks() -> usize {
    counting::take_count()
}
