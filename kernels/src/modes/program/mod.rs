//! A user's own mode. The kernel's name is its program: the trace of one step, as text.

mod cycles;
mod parallel;
mod serial;
mod trace;

use self::cycles::Cycles;
use self::trace::{Operation, Trace};
use super::call::Call;
use crate::low::{Backend, Keyed, xor};
use crate::{Result, refuse};

pub const PREFIX: &str = "program ";
pub const MAX_STATE_BLOCKS: usize = 16;
pub const MAX_STEP_OPERATIONS: usize = 256;
/// In a trace that runs once for a message, over all its chains.
pub const MAX_OPERATIONS: usize = 16 * MAX_STEP_OPERATIONS;

pub fn run<const B: usize>(program: &str, backend: &Backend<B>, call: Call) -> Result<()> {
    let step = Trace::parse_step(program)?;
    let (mut cipher, cycles) = (keyed(&step, backend, call.key)?, Cycles::of(&step));
    let mut lanes = call.lanes(step.state_blocks() * B, B)?;
    if step.numbered().any(|(value, operation)| operation.calls_cipher() && cycles.has(value)) {
        serial::run(&mut *cipher, &step, &mut lanes);
        return Ok(());
    }
    parallel::run(&mut *cipher, &step, &cycles, lanes)
}

/// The values of a step that depend on their own counterparts in earlier steps.
pub fn cyclic_values(program: &str) -> Result<Vec<usize>> {
    let step = Trace::parse_step(program)?;
    let cycles = Cycles::of(&step);
    Ok((0..step.values()).filter(|&value| cycles.has(value)).collect())
}

/// Run any trace once, a block at a time.
pub fn evaluate<const B: usize>(
    program: &str,
    backend: &Backend<B>,
    key: &[u8],
    inputs: &[u8],
) -> Result<Vec<u8>> {
    let trace = Trace::parse(program, MAX_OPERATIONS)?;
    if inputs.len() != trace.inputs * B {
        refuse!("the program takes {} blocks of {B} bytes", trace.inputs);
    }
    let (mut cipher, mut values) = (keyed(&trace, backend, key)?, inputs.as_chunks().0.to_vec());
    for operation in &trace.operations {
        let mut block = [values[operation.first()]];
        match *operation {
            Operation::Xor(_, other) => block[0] = xor(block[0], &values[other]),
            Operation::Arithmetic(_, it) => block[0] = it.apply(&block[0]),
            Operation::Encrypt(_) => cipher.encrypt(&mut block),
            Operation::Decrypt(_) => cipher.decrypt(&mut block),
        }
        values.push(block[0]);
    }
    Ok(trace.outputs.iter().flat_map(|&value| values[value]).collect())
}

fn keyed<const B: usize>(trace: &Trace, backend: &Backend<B>, key: &[u8]) -> Result<Keyed<B>> {
    if trace.operations.iter().any(|operation| matches!(operation, Operation::Decrypt(_))) {
        return backend.inverse(key);
    }
    backend.forward(key)
}
