//! The key schedule, and the rounds that all the tuned modes share.

use std::hint::black_box;
use std::time::{Duration, Instant};

use super::simd::{Simd, Xmm};
use super::with_features;
use crate::low::textbook::expand_key;
use crate::low::{Block, wipe};

/// How many vectors are in flight: a round takes up to four cycles, and two can start in each.
pub const DEPTH: usize = 8;

#[repr(align(16))]
pub struct Schedule {
    keys: [Block; 15],
    count: usize,
}

impl Schedule {
    pub fn new(cpu: Xmm, key: &[u8]) -> Self {
        let mut schedule = Self { keys: [[0; 16]; 15], count: key.len() / 4 + 7 };
        let keys = &mut schedule.keys[..schedule.count];
        with_features!(
            cpu,
            expand_key(
                key,
                keys,
                #[inline(always)]
                |word| cpu.sub_word(word)
            )
        );
        schedule
    }

    /// The keys of the equivalent inverse cipher.
    pub fn inverse(&self, cpu: Xmm) -> Self {
        let mut inverse = Self { ..*self };
        inverse.keys[..self.count].reverse();
        with_features!(cpu, {
            for key in &mut inverse.keys[1..self.count - 1] {
                *key = cpu.inverse_mix_columns(key);
            }
        });
        inverse
    }

    pub fn keys(&self) -> &[Block] {
        &self.keys[..self.count]
    }
}

impl Drop for Schedule {
    fn drop(&mut self) {
        wipe(&mut self.keys);
    }
}

/// Round keys by their role. Modes merge the first and the last with their own XORs.
pub struct Keys<'a, S: Simd> {
    pub first: S::Vector,
    pub middle: &'a [Block],
    pub last: S::Vector,
}

impl<'a, S: Simd> Keys<'a, S> {
    #[inline(always)]
    pub fn new(cpu: S, keys: &'a [Block]) -> Self {
        let [first, middle @ .., last] = keys else { unreachable!("AES has 11 keys or more") };
        Self { first: cpu.splat(first), middle, last: cpu.splat(last) }
    }
}

/// Put each of `states` through a full round for each of `keys`, of which there are 7, 9, 11 or 13.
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
    let (always, rest) = keys.split_first_chunk::<7>().expect("AES has more rounds");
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
