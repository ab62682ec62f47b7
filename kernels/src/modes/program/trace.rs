//! A program's text, which may have come off the network, and the operations that it lists.

use super::{MAX_OPERATIONS, MAX_STATE_BLOCKS, MAX_STEP_OPERATIONS, PREFIX};
use crate::low::machine::Arithmetic;
use crate::{Result, refuse};

/// Its operands are the numbers of earlier values.
#[derive(Clone, Copy)]
pub enum Operation {
    Xor(usize, usize),
    Arithmetic(usize, Arithmetic),
    Encrypt(usize),
    Decrypt(usize),
}

impl Operation {
    fn parse(text: &str) -> Option<Self> {
        let mut words = text.split(' ');
        let (name, first) = (words.next()?, words.next()?.parse().ok()?);
        Some(match (name, words.next(), words.next()) {
            ("xor", Some(other), None) => Self::Xor(first, other.parse().ok()?),
            ("add", Some(n), None) => Self::Arithmetic(first, Arithmetic::Add(n.parse().ok()?)),
            ("double", None, _) => Self::Arithmetic(first, Arithmetic::Double),
            ("encrypt", None, _) => Self::Encrypt(first),
            ("decrypt", None, _) => Self::Decrypt(first),
            _ => return None,
        })
    }

    pub fn first(self) -> usize {
        self.operands()[0]
    }

    /// One that has a single operand gives it twice.
    pub fn operands(self) -> [usize; 2] {
        match self {
            Self::Xor(a, b) => [a, b],
            Self::Arithmetic(a, _) | Self::Encrypt(a) | Self::Decrypt(a) => [a, a],
        }
    }

    pub fn calls_cipher(self) -> bool {
        matches!(self, Self::Encrypt(_) | Self::Decrypt(_))
    }
}

/// Values are numbered: first the inputs, and then each operation's result.
pub struct Trace {
    pub inputs: usize,
    pub operations: Vec<Operation>,
    pub outputs: Vec<usize>,
}

impl Trace {
    pub fn parse(text: &str, most_operations: usize) -> Result<Self> {
        if text.matches(';').count() > most_operations + 1 {
            refuse!("a program has at most {most_operations} operations");
        }
        let Some(trace) = Self::read(text) else { refuse!("the program is malformed") };
        let is_earlier = |(value, operation): (usize, Operation)| {
            operation.operands().iter().all(|&operand| operand < value)
        };
        if !(trace.numbered().all(is_earlier)
            && trace.outputs.iter().all(|&it| it < trace.values()))
        {
            refuse!("the program uses a value that it has not made");
        }
        Ok(trace)
    }

    /// A step takes a state and a block, and gives the next state and a block.
    pub fn parse_step(text: &str) -> Result<Self> {
        let step = Self::parse(text, MAX_STEP_OPERATIONS)?;
        if step.outputs.len() != step.inputs || !(2..=MAX_STATE_BLOCKS + 1).contains(&step.inputs) {
            refuse!("a step takes and gives a block, and a state of 1 to {MAX_STATE_BLOCKS}");
        }
        Ok(step)
    }

    fn read(text: &str) -> Option<Self> {
        let (body, outputs) = text.strip_prefix(PREFIX)?.rsplit_once(";out ")?;
        let mut parts = body.split(';');
        Some(Self {
            inputs: parts.next()?.parse().ok().filter(|&inputs| inputs <= MAX_OPERATIONS)?,
            operations: parts.map(Operation::parse).collect::<Option<_>>()?,
            outputs: outputs.split(' ').map(|value| value.parse().ok()).collect::<Option<_>>()?,
        })
    }

    pub fn values(&self) -> usize {
        self.inputs + self.operations.len()
    }

    /// Each operation with the number of its result.
    pub fn numbered(&self) -> impl Iterator<Item = (usize, Operation)> {
        (self.inputs..).zip(self.operations.iter().copied())
    }

    pub fn operation(&self, value: usize) -> Option<Operation> {
        Some(self.operations[value.checked_sub(self.inputs)?])
    }

    /// Of a step. It is also the number of the input block, and the place of the output block.
    pub fn state_blocks(&self) -> usize {
        self.inputs - 1
    }
}
