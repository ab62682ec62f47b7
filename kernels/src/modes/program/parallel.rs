//! A step whose cipher calls do not wait for each other, as in CTR or in CBC's decryption.
//!
//! A lane goes in batches. Each value has a column, with a row for each block of the batch, and an
//! operation fills its whole column at once. Only the values on a cycle go row by row.

use super::cycles::Cycles;
use super::trace::{Operation, Trace};
use crate::Result;
use crate::low::machine::{Arithmetic, to_block, to_number};
use crate::low::pool::PooledBuffer;
use crate::low::{BlockCipher, Lane, wipe, xor_into};
use crate::modes::ecb;

/// Enough for a bitsliced cipher, while a few columns fit in the first-level cache.
const COLUMN_BYTES: usize = 2048;

pub fn run<const B: usize>(
    cipher: &mut dyn BlockCipher<B>,
    step: &Trace,
    cycles: &Cycles,
    lanes: Vec<Lane>,
) -> Result<()> {
    let mut planner = Planner { step, cycles, planned: vec![false; step.values()], stages: vec![] };
    (0..step.state_blocks()).for_each(|part| planner.plan(part));
    planner.plan(step.outputs[step.state_blocks()]);

    let rows = (lanes[0].data.len() / B).min(COLUMN_BYTES / B);
    let mut buffer = PooledBuffer::new(rows * step.values() * B)?;
    let columns = buffer.bytes().as_chunks_mut().0;
    for mut lane in lanes {
        while !lane.data.is_empty() {
            let bytes = lane.data.len().min(rows * B);
            let (input, out) = (&lane.data[..bytes], &mut lane.out[..bytes]);
            let mut batch = Batch { step, input: input.as_chunks().0, columns };
            batch.fill(
                cipher,
                &planner.stages,
                lane.state.as_chunks_mut().0,
                out.as_chunks_mut().0,
            );
            lane.advance(bytes);
        }
    }
    wipe(columns.as_flattened_mut());
    Ok(())
}

/// Fills the columns of some values, and advances any parts of the state among them.
enum Stage {
    Operation(usize, Operation),
    /// A part of the state that is on no cycle: another column, one row late.
    Delay(usize),
    /// One whose next value is a single operation on itself, as in a counter or a doubled offset.
    Sequence(usize, Arithmetic),
    /// One onto which each step XORs these other values, as in a checksum.
    Sum(usize, Vec<usize>),
    /// Any other cycle: its parts of the state, and its operations.
    Cycle(Vec<usize>, Vec<(usize, Operation)>),
}

struct Planner<'a> {
    step: &'a Trace,
    cycles: &'a Cycles,
    planned: Vec<bool>,
    stages: Vec<Stage>,
}

impl Planner<'_> {
    /// Add the stages for a value, after those for all that it needs.
    fn plan(&mut self, value: usize) {
        if self.cycles.has(value) && !self.planned[value] {
            self.plan_cycle(value);
        }
        if self.planned[value] || value == self.step.state_blocks() {
            return;
        }
        let stage = match self.step.operation(value) {
            Some(operation) => {
                operation.operands().into_iter().for_each(|operand| self.plan(operand));
                Stage::Operation(value, operation)
            }
            None => {
                self.plan(self.step.outputs[value]);
                Stage::Delay(value)
            }
        };
        self.planned[value] = true;
        self.stages.push(stage);
    }

    /// Fill at least the columns of the cycle's parts of the state. The rest can follow from them.
    fn plan_cycle(&mut self, value: usize) {
        let members = self.cycles.around(value);
        if self.planned[members[0]] {
            return;
        }
        let parts: Vec<_> = members.iter().copied().filter(|&it| it < self.step.inputs).collect();
        let operations: Vec<_> =
            self.step.numbered().filter(|it| members.contains(&it.0)).collect();
        let operands = operations.iter().flat_map(|(_, operation)| operation.operands());
        let outside: Vec<_> = operands.filter(|it| !members.contains(it)).collect();
        outside.iter().for_each(|&operand| self.plan(operand));

        let only_xors = operations.iter().all(|(_, it)| matches!(it, Operation::Xor(..)));
        let (stage, filled) = match (&parts[..], &operations[..]) {
            (&[part], &[(_, Operation::Arithmetic(_, it))]) => (Stage::Sequence(part, it), parts),
            (&[part], _) if only_xors && outside.len() == operations.len() => {
                (Stage::Sum(part, outside), parts)
            }
            _ => (Stage::Cycle(parts, operations), members),
        };
        filled.into_iter().for_each(|value| self.planned[value] = true);
        self.stages.push(stage);
    }
}

struct Batch<'a, const B: usize> {
    step: &'a Trace,
    input: &'a [[u8; B]],
    /// End to end, each as long as the input.
    columns: &'a mut [[u8; B]],
}

impl<const B: usize> Batch<'_, B> {
    fn fill(
        &mut self,
        cipher: &mut dyn BlockCipher<B>,
        stages: &[Stage],
        state: &mut [[u8; B]],
        out: &mut [[u8; B]],
    ) {
        let (rows, output) = (out.len(), self.step.outputs[state.len()]);
        for (done, stage) in stages.iter().enumerate() {
            match *stage {
                Stage::Operation(value, operation)
                    if value == output && done + 1 == stages.len() =>
                {
                    return apply(cipher, operation, self.columns(operation.operands()), out);
                }
                Stage::Operation(value, operation) => {
                    let (earlier, column) = self.columns.split_at_mut(value * rows);
                    let earlier = Batch { columns: earlier, ..*self };
                    apply(
                        cipher,
                        operation,
                        earlier.columns(operation.operands()),
                        &mut column[..rows],
                    );
                }
                Stage::Delay(part) => {
                    let (next, at) = (self.step.outputs[part], part * rows);
                    if next == state.len() {
                        self.columns[at + 1..at + rows].copy_from_slice(&self.input[..rows - 1]);
                    } else {
                        self.columns.copy_within(next * rows..(next + 1) * rows - 1, at + 1);
                    }
                    (self.columns[at], state[part]) = (state[part], self.block(next, rows - 1));
                }
                Stage::Sequence(part, operation) => {
                    let mut number = to_number(&state[part]);
                    for block in &mut self.columns[part * rows..][..rows] {
                        (*block, number) = (to_block(number), operation.of::<B>(number));
                    }
                    state[part] = to_block(number);
                }
                Stage::Sum(part, ref terms) => {
                    let mut sum = to_number(&state[part]);
                    for row in 0..rows {
                        self.columns[part * rows + row] = to_block(sum);
                        terms.iter().for_each(|&term| sum ^= to_number(&self.block(term, row)));
                    }
                    state[part] = to_block(sum);
                }
                Stage::Cycle(ref parts, ref operations) => self.turn(parts, operations, state),
            }
        }
        out.copy_from_slice(self.columns([output])[0]);
    }

    fn turn(&mut self, parts: &[usize], operations: &[(usize, Operation)], state: &mut [[u8; B]]) {
        let rows = self.input.len();
        for row in 0..rows {
            parts.iter().for_each(|&part| self.columns[part * rows + row] = state[part]);
            for &(value, operation) in operations {
                let at = value * rows + row;
                match operation {
                    Operation::Xor(a, b) => {
                        self.columns[at] = to_block(
                            to_number(&self.block(a, row)) ^ to_number(&self.block(b, row)),
                        )
                    }
                    Operation::Arithmetic(a, it) => {
                        self.columns[at] = it.apply(&self.block(a, row))
                    }
                    _ => unreachable!("no cipher call is on a cycle"),
                }
            }
            parts.iter().for_each(|&part| state[part] = self.block(self.step.outputs[part], row));
        }
    }

    #[inline(always)]
    fn block(&self, value: usize, row: usize) -> [u8; B] {
        self.columns([value])[0][row]
    }

    #[inline(always)]
    fn columns<const N: usize>(&self, values: [usize; N]) -> [&[[u8; B]]; N] {
        let (rows, input) = (self.input.len(), self.step.state_blocks());
        values.map(|it| if it == input { self.input } else { &self.columns[it * rows..][..rows] })
    }
}

fn apply<const B: usize>(
    cipher: &mut dyn BlockCipher<B>,
    operation: Operation,
    [a, b]: [&[[u8; B]]; 2],
    out: &mut [[u8; B]],
) {
    match operation {
        Operation::Xor(..) => xor_into(out.as_flattened_mut(), a.as_flattened(), b.as_flattened()),
        Operation::Arithmetic(_, it) => out.iter_mut().zip(a).for_each(|(to, a)| *to = it.apply(a)),
        Operation::Encrypt(_) => ecb::apply::<B, false>(cipher, lane(a, out)),
        Operation::Decrypt(_) => ecb::apply::<B, true>(cipher, lane(a, out)),
    }
}

fn lane<'a, const B: usize>(data: &'a [[u8; B]], out: &'a mut [[u8; B]]) -> Lane<'a> {
    Lane { state: &mut [], data: data.as_flattened(), out: out.as_flattened_mut() }
}
