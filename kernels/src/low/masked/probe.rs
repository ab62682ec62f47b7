//! A simulated power probe on the real masked code.

use super::shares::{Shares, Value};

/// What a random value is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Mask {
    /// Splitting the plaintext into shares.
    Initial,
    /// A refresh or a secure multiplication.
    Renewal,
}

/// Watches a computation. The defaults do nothing, and compile to nothing.
pub trait Probe {
    #[inline(always)]
    fn observe<T: Value>(&mut self, _pair: Shares<T>) {}

    /// Says which byte of the state the next single bytes belong to.
    #[inline(always)]
    fn move_to(&mut self, _place: usize) {}

    /// Whether masks for this purpose are forced to zero.
    #[inline(always)]
    fn cancels(&self, _purpose: Mask) -> bool {
        false
    }
}

/// The only probe that encryption for users ever has.
pub struct Off;

impl Probe for Off {}

/// How the masking is set while it is recorded.
#[derive(Clone, Copy)]
pub enum Masks {
    On,
    /// The plaintext is masked, but no mask is ever renewed: a classic mistake.
    Stale,
    Zero,
}

/// Records the Hamming weight of every intermediate value, for one batch of blocks.
pub struct Recorder {
    masks: Masks,
    place: usize,
    /// For each block and each byte of its state, the weights in the order of their computation.
    weights: Vec<[Vec<u8>; 16]>,
}

impl Recorder {
    pub fn new(masks: Masks, blocks: usize) -> Self {
        Self { masks, place: 0, weights: vec![Default::default(); blocks] }
    }

    /// Moves the traces of the batch's first `blocks` blocks to `traces`, and starts afresh.
    pub fn drain(&mut self, blocks: usize, traces: &mut Vec<u8>) {
        for weights in self.weights[..blocks].as_flattened() {
            traces.extend(weights);
        }
        self.weights.as_flattened_mut().iter_mut().for_each(Vec::clear);
    }
}

impl Probe for Recorder {
    #[inline(never)]
    fn observe<T: Value>(&mut self, pair: Shares<T>) {
        for value in pair {
            value.hamming_weights(self.place, |block, place, weight| {
                self.weights[block][place].push(weight)
            });
        }
    }

    fn move_to(&mut self, place: usize) {
        self.place = place;
    }

    fn cancels(&self, purpose: Mask) -> bool {
        match self.masks {
            Masks::On => false,
            Masks::Stale => purpose == Mask::Renewal,
            Masks::Zero => true,
        }
    }
}
