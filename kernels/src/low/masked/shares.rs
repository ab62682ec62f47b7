//! Computing on two shares: the gadgets and the rounds that both forms have in common.

use std::hint::black_box;

use super::probe::{Mask, Probe};
use crate::low::words::unrolled;

/// A value whose XOR is the secret. Either half alone is uniformly random.
pub type Shares<T> = [T; 2];

/// Something that can be split into shares.
pub trait Value: Copy {
    /// How many random bytes make one.
    const BYTES: usize;
    /// Whether [`Value::opaque`] costs no instruction.
    const FREE_BARRIER: bool = false;
    fn from_bytes(bytes: &[u8]) -> Self;
    fn xor(self, other: Self) -> Self;
    /// The same value, of which the optimiser knows nothing.
    #[inline(always)]
    fn opaque(self) -> Self {
        black_box(self)
    }
    /// Reports the Hamming weight of each part, with the block and state byte that it belongs to.
    /// For a single byte, `place` gives its index in the state.
    fn hamming_weights(self, place: usize, report: impl FnMut(usize, usize, u8));
}

/// A member of GF(2^n), or many side by side.
pub trait Element: Value {
    fn mul(self, other: Self) -> Self;
}

/// The 16 bytes of one AES state, or of many side by side.
pub trait State: Value {
    fn shift_rows(self) -> Self;
    /// Gives each byte the value of the one `rows` below it in its column.
    fn rotate_columns(self, rows: u32) -> Self;
    /// Multiplies each byte by 2 in GF(2^8).
    fn double(self) -> Self;
}

/// The masks drawn for one computation, and the probe that watches it.
pub struct Masking<'a, P> {
    masks: &'a [u8],
    pub probe: &'a mut P,
}

impl<'a, P: Probe> Masking<'a, P> {
    #[inline(always)]
    pub fn new(masks: &'a [u8], probe: &'a mut P) -> Self {
        Self { masks, probe }
    }

    #[inline(always)]
    pub fn fresh<T: Value>(&mut self, purpose: Mask) -> T {
        let (bytes, rest) = self.masks.split_at(T::BYTES);
        self.masks = rest;
        let mask = T::from_bytes(bytes);
        if self.probe.cancels(purpose) { mask.xor(mask) } else { mask }
    }

    /// Shows two intermediate values to the probe, and passes them on.
    #[inline(always)]
    pub fn observe<T: Value>(&mut self, pair: Shares<T>) -> Shares<T> {
        self.probe.observe(pair);
        [barrier_if_free(pair[0]), barrier_if_free(pair[1])]
    }

    #[inline(always)]
    pub fn add<T: Value>(&mut self, a: Shares<T>, b: Shares<T>) -> Shares<T> {
        self.observe([a[0].xor(b[0]), a[1].xor(b[1])])
    }

    /// The same secret under a new mask.
    #[inline(always)]
    pub fn refresh<T: Value>(&mut self, shares: Shares<T>) -> Shares<T> {
        let mask = self.fresh(Mask::Renewal);
        // Opaque, or the optimiser would notice that the mask cancels in the end.
        self.add(shares, [mask, mask.opaque()])
    }

    /// The secure multiplication of Ishai, Sahai and Wagner. The masks of `a` and `b` must be
    /// independent: otherwise `a[0] * b[1]` depends on the secret.
    #[inline(always)]
    pub fn mul<T: Element>(&mut self, a: Shares<T>, b: Shares<T>) -> Shares<T> {
        let mask = self.fresh(Mask::Renewal);
        // One share is finished before the other is begun, so that it has all the registers.
        let first = product_steps(a[0], b[0], b[1], mask);
        let second = product_steps(a[1], b[1], b[0], mask);
        unrolled!(step in [0, 1, 2, 3] => self.probe.observe([first[step], second[step]]));
        [first[3], second[3]]
    }

    /// AES, with the state in shares from before the first key is added until after the last.
    #[inline(always)]
    pub fn encrypt<S: State>(
        &mut self,
        plaintext: S,
        rounds: usize,
        round_key: impl Fn(usize) -> S,
        mut sub_bytes: impl FnMut(&mut Self, Shares<S>) -> Shares<S>,
    ) -> S {
        let mask = self.fresh(Mask::Initial);
        let mut state = self.observe([plaintext.xor(mask).opaque(), mask]);
        for round in 1..=rounds {
            state = self.observe([state[0].xor(round_key(round - 1)), state[1]]);
            state = sub_bytes(self, state);
            state = self.observe([state[0].shift_rows(), state[1].shift_rows()]);
            if round < rounds {
                state = self.mix_columns(state);
                state = self.refresh(state);
            }
        }
        state = self.observe([state[0].xor(round_key(rounds)), state[1]]);
        state[0].opaque().xor(state[1].opaque())
    }

    #[inline(always)]
    fn mix_columns<S: State>(&mut self, state: Shares<S>) -> Shares<S> {
        let next = [state[0].rotate_columns(1), state[1].rotate_columns(1)];
        let sums = self.add(state, next);
        let doubled = self.observe([sums[0].double(), sums[1].double()]);
        let others = self.add(next, [sums[0].rotate_columns(2), sums[1].rotate_columns(2)]);
        self.add(doubled, others)
    }
}

/// The steps to one share of a product, the last of which is that share.
#[inline(always)]
fn product_steps<T: Element>(a: T, own_b: T, other_b: T, mask: T) -> [T; 4] {
    let crossed = a.mul(other_b);
    // Opaque, or the optimiser could factor out `a` and so compute `own_b ^ other_b`.
    let blinded = crossed.xor(mask).opaque();
    let straight = a.mul(own_b);
    [crossed, blinded, straight, barrier_if_free(straight.xor(blinded))]
}

/// Ends a step with a barrier, if that is free. The optimiser then cannot regroup the XORs of
/// different steps, which would keep more values alive than there are registers.
#[inline(always)]
fn barrier_if_free<T: Value>(value: T) -> T {
    if T::FREE_BARRIER { value.opaque() } else { value }
}

/// How many random bytes [`Masking::encrypt`] takes, if each SubBytes takes `sub_bytes`.
pub const fn masks_needed<S: State>(rounds: usize, sub_bytes: usize) -> usize {
    rounds * (S::BYTES + sub_bytes)
}
