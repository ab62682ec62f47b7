//! The rounds that all the tuned modes share.
//!
//! A block goes through [`enter`], [`rounds`] and [`Keys::leave`]. The first and the last take a key
//! from the mode, which merges its own XORs into it. They also hide that Arm XORs a key before its
//! round and x86 after, so a state between them means something to this file alone.

use std::hint::black_box;
use std::time::{Duration, Instant};

use super::simd::Simd;
use super::with_features;
use crate::low::Block;

/// Round keys by their role.
pub struct Keys<'a, S: Simd> {
    cpu: S,
    pub first: S::Vector,
    pub middle: &'a [Block],
    /// The last round's own, if keys come first. It is then not among the `middle` ones.
    next_to_last: &'a Block,
    pub last: S::Vector,
}

impl<'a, S: Simd> Keys<'a, S> {
    #[inline(always)]
    pub fn new(cpu: S, keys: &'a [Block]) -> Self {
        let [first, middle @ .., last] = keys else { unreachable!("AES has 11 keys or more") };
        let (next_to_last, middle) = match middle.split_last() {
            Some(split) if S::KEY_FIRST => split,
            _ => (last, middle),
        };
        Self { cpu, first: cpu.splat(first), middle, next_to_last, last: cpu.splat(last) }
    }

    /// The output block, with `exit` as the last key.
    #[inline(always)]
    pub fn leave<const DECRYPT: bool>(&self, state: S::Vector, exit: S::Vector) -> S::Vector {
        let cpu = self.cpu;
        if S::KEY_FIRST {
            cpu.xor(cpu.round::<DECRYPT, true>(state, cpu.splat(self.next_to_last)), exit)
        } else {
            cpu.round::<DECRYPT, true>(state, exit)
        }
    }

    /// [`leave`](Self::leave), and [`enter`] again with that output, which is returned beside the new
    /// state. One round takes both keys, so no XOR is on a chain's path.
    #[inline(always)]
    pub fn chain(
        &self,
        state: S::Vector,
        exit: S::Vector,
        entry: S::Vector,
    ) -> (S::Vector, S::Vector) {
        let (cpu, both) = (self.cpu, self.cpu.xor(exit, entry));
        if S::KEY_FIRST {
            let unkeyed = cpu.round::<false, true>(state, cpu.splat(self.next_to_last));
            // Pinned, so that the round can then overwrite its input, and nothing is copied.
            (cpu.pin(cpu.xor(unkeyed, exit)), enter::<S, false>(cpu, unkeyed, both))
        } else {
            let state = cpu.round::<false, true>(state, both);
            (cpu.xor(state, entry), state)
        }
    }
}

/// The state of an input block, with `entry` as the first key.
#[inline(always)]
pub fn enter<S: Simd, const DECRYPT: bool>(
    cpu: S,
    block: S::Vector,
    entry: S::Vector,
) -> S::Vector {
    if S::KEY_FIRST { cpu.round::<DECRYPT, false>(block, entry) } else { cpu.xor(block, entry) }
}

/// AES's own state after two rounds and three keys. It can [`enter`] the remaining rounds.
#[inline(always)]
pub fn two_rounds<S: Simd>(cpu: S, keys: &[Block], block: S::Vector) -> S::Vector {
    let state = enter::<S, false>(cpu, block, cpu.splat(&keys[0]));
    let (state, key) = (cpu.round::<false, false>(state, cpu.splat(&keys[1])), cpu.splat(&keys[2]));
    if S::KEY_FIRST { cpu.xor(state, key) } else { cpu.round::<false, false>(state, key) }
}

/// Put each of `states` through a full round for each of `keys`, which are [`Keys::middle`].
#[inline(always)]
pub fn rounds<S: Simd, const DECRYPT: bool, const N: usize>(
    cpu: S,
    keys: &[Block],
    states: &mut [S::Vector; N],
) {
    each_round::<S, DECRYPT, false, N>(cpu, keys, states);
}

/// Encrypting [`rounds`] that the compiler may not reorder. Chains need that: with nothing else to
/// overlap, one that runs ahead of the others waits on its own latency.
#[inline(always)]
pub fn rounds_in_step<S: Simd, const N: usize>(
    cpu: S,
    keys: &[Block],
    states: &mut [S::Vector; N],
) {
    each_round::<S, false, true, N>(cpu, keys, states);
}

#[inline(always)]
fn each_round<S: Simd, const DECRYPT: bool, const PIN: bool, const N: usize>(
    cpu: S,
    keys: &[Block],
    states: &mut [S::Vector; N],
) {
    // Unrolled, with one copy of the code for every key size: a loop would add a third to the work.
    // The fewest keys are AES-128's after `two_rounds`.
    let (always, rest) = keys.split_at(7 - usize::from(S::KEY_FIRST));
    for key in always {
        round::<S, DECRYPT, PIN, N>(cpu, key, states);
    }
    for pair in 0..3 {
        let Some([first, second]) = rest.as_chunks().0.get(pair) else { break };
        round::<S, DECRYPT, PIN, N>(cpu, first, states);
        round::<S, DECRYPT, PIN, N>(cpu, second, states);
    }
}

#[inline(always)]
fn round<S: Simd, const DECRYPT: bool, const PIN: bool, const N: usize>(
    cpu: S,
    key: &Block,
    states: &mut [S::Vector; N],
) {
    let key = cpu.splat(key);
    for state in states {
        let next = cpu.round::<DECRYPT, false>(*state, key);
        *state = if PIN { cpu.pin(next) } else { next };
    }
}

/// Rounds of one block a second, with `N` independent vectors and no memory traffic. It is the best
/// of many short trials, since anything else that runs can only slow one down.
pub fn measure<S: Simd, const N: usize>(cpu: S) -> f64 {
    const ROUNDS: usize = 1 << 14;
    let (start, mut best) = (Instant::now(), Duration::MAX);
    while start.elapsed() < Duration::from_millis(10) {
        let trial = Instant::now();
        with_features!(cpu, {
            let key = black_box(cpu.splat(&[1; 16]));
            let mut states = black_box([key; N]);
            for _ in 0..ROUNDS {
                for state in &mut states {
                    *state = cpu.round::<false, false>(*state, key);
                }
            }
            black_box(states);
        });
        best = best.min(trial.elapsed());
    }
    (ROUNDS * N * S::BLOCKS) as f64 / best.as_secs_f64()
}
