//! A step whose cipher calls wait for the step before. As in CBC, the lanes advance together.

use super::trace::{Operation, Trace};
use crate::low::machine::Instruction::{self, Load, Store, Xor};
use crate::low::machine::{Arithmetic, Code, Machine};
use crate::low::{BlockCipher, Lane, wipe, xor};
use crate::modes::interleave::{conflict_in_cache, interleave};

pub fn run<const B: usize>(cipher: &mut dyn BlockCipher<B>, step: &Trace, lanes: &mut [Lane]) {
    let (code, width, stagger) = (compile(step), cipher.width(), conflict_in_cache(lanes));
    interleave(lanes, width, stagger, |lanes, bytes| match cipher.tuned() {
        Some(tuned) => tuned.run_code(&code, lanes, bytes),
        None => AnyCipher { cipher, lanes }.advance(&code, bytes / B),
    });
}

/// Each value has the register of its number. Further ones keep what the next state overwrites.
fn compile(step: &Trace) -> Code {
    let parts = step.state_blocks();
    let first_used = step.operations[0].operands().into_iter().find(|&value| value < parts);
    let carried = first_used.unwrap_or(0);
    let mut writer = Writer { instructions: Vec::new(), held: carried, input: parts };
    let (mut next, output) = (step.outputs[..parts].to_vec(), step.outputs[parts]);
    for value in 0..step.values() {
        if let Some(operation) = step.operation(value) {
            writer.compute(value, operation);
        }
        if value == output {
            writer.put(value, Instruction::StoreOutput);
        }
    }

    let mut registers = step.values();
    for (part, value) in next.iter_mut().enumerate() {
        if *value < parts && *value != part {
            writer.put(*value, Store(registers));
            (*value, registers) = (registers, registers + 1);
        }
    }
    for part in (0..parts).filter(|&part| part != carried && next[part] != part) {
        writer.put(next[part], Store(part));
    }
    writer.put(next[carried], Store(carried));
    Code { instructions: writer.without_idle_stores(), registers, state_blocks: parts, carried }
}

struct Writer {
    instructions: Vec<Instruction>,
    /// The value in the accumulator.
    held: usize,
    /// The one value that has no register.
    input: usize,
}

impl Writer {
    fn compute(&mut self, value: usize, operation: Operation) {
        let xor = |with| if with == self.input { Instruction::XorInput } else { Xor(with) };
        let (operand, instruction) = match operation {
            Operation::Xor(a, b) if b == self.held => (b, xor(a)),
            Operation::Xor(a, b) => (a, xor(b)),
            Operation::Arithmetic(a, it) => (a, Instruction::Arithmetic(it)),
            Operation::Encrypt(a) => (a, Instruction::Encrypt),
            Operation::Decrypt(a) => (a, Instruction::Decrypt),
        };
        self.put(operand, instruction);
        self.instructions.push(Store(value));
        self.held = value;
    }

    /// Add an instruction that needs `value` in the accumulator.
    fn put(&mut self, value: usize, instruction: Instruction) {
        if self.held != value {
            self.instructions.push(if value == self.input {
                Instruction::LoadInput
            } else {
                Load(value)
            });
            self.held = value;
        }
        self.instructions.push(instruction);
    }

    fn without_idle_stores(self) -> Vec<Instruction> {
        let all = self.instructions;
        let is_read = |it| it < self.input || all.contains(&Load(it)) || all.contains(&Xor(it));
        all.iter().copied().filter(|it| !matches!(*it, Store(to) if !is_read(to))).collect()
    }
}

/// The machine for a back end that has none of its own.
struct AnyCipher<'a, 'lanes, const B: usize> {
    cipher: &'a mut dyn BlockCipher<B>,
    lanes: &'a mut [Lane<'lanes>],
}

impl<const B: usize> AnyCipher<'_, '_, B> {
    fn advance(&mut self, code: &Code, count: usize) {
        let mut registers = vec![self.new_row(); code.registers];
        for (part, row) in registers[..code.state_blocks].iter_mut().enumerate() {
            *row = self.lanes.iter().map(|lane| lane.state.as_chunks().0[part]).collect();
        }
        self.run(code, &mut registers, count);
        for (part, row) in registers[..code.state_blocks].iter().enumerate() {
            for (lane, block) in self.lanes.iter_mut().zip(row) {
                lane.state.as_chunks_mut().0[part] = *block;
            }
        }
        registers.iter_mut().for_each(|row| wipe(row.as_flattened_mut()));
    }
}

impl<const B: usize> Machine for AnyCipher<'_, '_, B> {
    type Row = Vec<[u8; B]>;

    fn new_row(&self) -> Self::Row {
        vec![[0; B]; self.lanes.len()]
    }

    fn copy(&self, to: &mut Self::Row, from: &Self::Row) {
        to.copy_from_slice(from);
    }

    fn xor(&self, row: &mut Self::Row, other: &Self::Row) {
        row.iter_mut().zip(other).for_each(|(block, other)| *block = xor(*block, other));
    }

    fn arithmetic(&self, row: &mut Self::Row, operation: Arithmetic) {
        row.iter_mut().for_each(|block| *block = operation.apply(block));
    }

    fn encrypt(&mut self, row: &mut Self::Row) {
        self.cipher.encrypt(row);
    }

    fn decrypt(&mut self, row: &mut Self::Row) {
        self.cipher.decrypt(row);
    }

    fn read<const XOR: bool>(&self, at: usize, row: &mut Self::Row) {
        for (block, lane) in row.iter_mut().zip(&*self.lanes) {
            let input = lane.data.as_chunks().0[at];
            *block = if XOR { xor(input, block) } else { input };
        }
    }

    fn write(&mut self, at: usize, row: &Self::Row) {
        for (block, lane) in row.iter().zip(&mut *self.lanes) {
            lane.out.as_chunks_mut().0[at] = *block;
        }
    }
}
