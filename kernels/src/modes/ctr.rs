//! CTR. A lane's state is its next counter block, big-endian.

use super::call::{BATCH_BYTES, Call};
use crate::Result;
use crate::low::machine::{to_block, to_number};
use crate::low::{Backend, BlockCipher, Lane, Tuned, xor_into};

/// The top bits of Counter Chain's counter hold the number of processes, and never change.
pub const CC_FIXED_BITS: usize = 4;

pub fn run<const B: usize>(backend: &Backend<B>, call: Call) -> Result<()> {
    each_lane(backend, call, 0)
}

pub fn cc_counter<const B: usize>(backend: &Backend<B>, call: Call) -> Result<()> {
    each_lane(backend, call, CC_FIXED_BITS)
}

fn each_lane<const B: usize>(backend: &Backend<B>, call: Call, fixed_bits: usize) -> Result<()> {
    let mut cipher = backend.forward(call.key)?;
    for mut lane in call.lanes(B, 1)? {
        let counter = Counter::new(lane.state(), fixed_bits);
        *lane.state() = counter.plus(lane.data.len().div_ceil(B)).block();
        apply(&mut *cipher, counter, lane);
    }
    Ok(())
}

/// A block read as a number, which wraps inside the bits of `mask`.
#[derive(Clone, Copy)]
pub struct Counter<const B: usize> {
    value: u128,
    mask: u128,
}

impl<const B: usize> Counter<B> {
    pub fn new(block: &[u8; B], fixed_bits: usize) -> Self {
        Self { value: to_number(block), mask: u128::MAX >> (128 - 8 * B + fixed_bits) }
    }

    pub fn plus(self, blocks: usize) -> Self {
        let sum = self.value.wrapping_add(blocks as u128) & self.mask;
        Self { value: (self.value & !self.mask) | sum, ..self }
    }

    pub fn block(self) -> [u8; B] {
        to_block(self.value)
    }
}

/// XOR the keystream that starts at `counter` onto the lane, whose state is not used.
pub fn apply<const B: usize>(
    cipher: &mut dyn BlockCipher<B>,
    mut counter: Counter<B>,
    mut lane: Lane,
) {
    let mut stream = Vec::new();
    while !lane.data.is_empty() {
        let fused = |tuned: &mut dyn Tuned| tuned.ctr(counter.value, lane.data, lane.out);
        let mut blocks = cipher.tuned().map_or(0, fused);
        if blocks == 0 {
            blocks = lane.data.len().min(BATCH_BYTES).div_ceil(B);
            stream.clear();
            stream.extend((0..blocks).map(|i| counter.plus(i).block()));
            cipher.encrypt(&mut stream);
            xor_into(lane.out, lane.data, stream.as_flattened());
        }
        counter = counter.plus(blocks);
        lane.advance(lane.data.len().min(blocks * B));
    }
}
