//! A step whose cipher calls do not wait for each other, as in CTR or in CBC's decryption.
//!
//! A lane goes in batches. Each value has a column, with a row for each block of the batch, and an
//! operation fills its whole column at once. Only the values on a cycle go row by row.

use std::mem::take;

use super::cycles::Cycles;
use super::trace::{Operation, Trace};
use crate::low::machine::{Arithmetic, to_block, to_number};
use crate::low::{BlockCipher, Lane, wipe, xor, xor_into};

/// Enough for a bitsliced cipher, while a few columns fit in the first-level cache.
const COLUMN_BYTES: usize = 2048;

pub fn run<const B: usize>(
    cipher: &mut dyn BlockCipher<B>,
    step: &Trace,
    cycles: &Cycles,
    lanes: Vec<Lane>,
) {
    let mut planner = Planner { step, cycles, planned: vec![false; step.values()], stages: vec![] };
    (0..step.state_blocks()).for_each(|part| planner.plan(part));
    planner.plan(step.outputs[step.state_blocks()]);

    let rows = (lanes[0].data.len() / B).min(COLUMN_BYTES / B);
    let mut table = Table { step, columns: vec![vec![[0; B]; rows]; step.values()] };
    for mut lane in lanes {
        while !lane.data.is_empty() {
            let bytes = lane.data.len().min(rows * B);
            table.fill(cipher, &planner.stages, &mut lane, bytes / B);
            lane.advance(bytes);
        }
    }
    table.columns.iter_mut().for_each(|column| wipe(column.as_flattened_mut()));
}

/// Fills the columns of some values, and advances any parts of the state among them.
enum Stage {
    Operation(usize, Operation),
    /// A part of the state that is on no cycle: another column, one row late.
    Delay(usize),
    /// One that grows by this much.
    Counter(usize, u128),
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
        if self.planned[value] || value == self.step.state_blocks() {
            return;
        }
        let stage = match self.step.operation(value) {
            _ if self.cycles.has(value) && !self.adds_to_counter(value) => self.cycle(value),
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

    fn cycle(&mut self, value: usize) -> Stage {
        if let Some(amount) = self.counts_by(value) {
            return Stage::Counter(value, amount);
        }
        let (mut parts, mut operations) = (Vec::new(), Vec::new());
        for member in self.cycles.around(value) {
            self.planned[member] = true;
            match self.step.operation(member) {
                Some(operation) => operations.push((member, operation)),
                None => parts.push(member),
            }
        }
        operations.iter().flat_map(|(_, it)| it.operands()).for_each(|operand| self.plan(operand));
        Stage::Cycle(parts, operations)
    }

    fn counts_by(&self, part: usize) -> Option<u128> {
        let next = *self.step.outputs[..self.step.state_blocks()].get(part)?;
        match self.step.operation(next) {
            Some(Operation::Arithmetic(of, Arithmetic::Add(amount))) if of == part => Some(amount),
            _ => (next == part).then_some(0),
        }
    }

    /// Then its column is seldom needed, and can follow from the counter's.
    fn adds_to_counter(&self, value: usize) -> bool {
        self.step.operation(value).is_some_and(|it| self.counts_by(it.first()).is_some())
            && matches!(self.step.operation(value), Some(Operation::Arithmetic(..)))
    }
}

struct Table<'a, const B: usize> {
    step: &'a Trace,
    columns: Vec<Vec<[u8; B]>>,
}

impl<const B: usize> Table<'_, B> {
    fn fill(
        &mut self,
        cipher: &mut dyn BlockCipher<B>,
        stages: &[Stage],
        lane: &mut Lane,
        rows: usize,
    ) {
        let (state, input) = (lane.state.as_chunks_mut().0, self.step.state_blocks());
        self.columns[input][..rows].copy_from_slice(&lane.data.as_chunks().0[..rows]);
        for stage in stages {
            match *stage {
                Stage::Operation(value, operation) => {
                    let mut column = take(&mut self.columns[value]);
                    self.apply(cipher, operation, &mut column[..rows]);
                    self.columns[value] = column;
                }
                Stage::Delay(part) => {
                    let both = self.columns.get_disjoint_mut([part, self.step.outputs[part]]);
                    let [column, next] = both.expect("a part that is its own next is a counter");
                    column[1..rows].copy_from_slice(&next[..rows - 1]);
                    (column[0], state[part]) = (state[part], next[rows - 1]);
                }
                Stage::Counter(part, amount) => {
                    let mut counter = to_number(&state[part]);
                    for block in &mut self.columns[part][..rows] {
                        (*block, counter) = (to_block(counter), counter.wrapping_add(amount));
                    }
                    state[part] = to_block(counter);
                }
                Stage::Cycle(ref parts, ref operations) => {
                    (0..rows).for_each(|row| self.turn(parts, operations, state, row));
                }
            }
        }
        let output = &self.columns[self.step.outputs[input]][..rows];
        lane.out[..rows * B].copy_from_slice(output.as_flattened());
    }

    fn apply(&self, cipher: &mut dyn BlockCipher<B>, operation: Operation, out: &mut [[u8; B]]) {
        let [a, b] = operation.operands().map(|operand| &self.columns[operand][..out.len()]);
        if operation.calls_cipher() {
            out.copy_from_slice(a);
        }
        match operation {
            Operation::Xor(..) => {
                xor_into(out.as_flattened_mut(), a.as_flattened(), b.as_flattened())
            }
            Operation::Arithmetic(_, it) => {
                out.iter_mut().zip(a).for_each(|(to, a)| *to = it.apply(a))
            }
            Operation::Encrypt(_) => cipher.encrypt(out),
            Operation::Decrypt(_) => cipher.decrypt(out),
        }
    }

    /// One row of a cycle.
    #[inline(always)]
    fn turn(
        &mut self,
        parts: &[usize],
        operations: &[(usize, Operation)],
        state: &mut [[u8; B]],
        row: usize,
    ) {
        let columns = &mut self.columns;
        parts.iter().for_each(|&part| columns[part][row] = state[part]);
        for &(value, operation) in operations {
            columns[value][row] = match operation {
                Operation::Xor(a, b) => xor(columns[a][row], &columns[b][row]),
                Operation::Arithmetic(a, it) => it.apply(&columns[a][row]),
                _ => unreachable!("no cipher call is on a cycle"),
            };
        }
        parts.iter().for_each(|&part| state[part] = columns[self.step.outputs[part]][row]);
    }
}
