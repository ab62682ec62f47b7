//! CBC encryption of many lanes at once: each place in each vector holds another lane's chain.
//!
//! One chain leaves the AES unit idle for most of each round. The other lanes fill it.

use super::arch::CHAIN_DEPTH;
use super::columns::Columns;
use super::rounds::{Keys, enter, rounds_in_step};
use super::simd::Simd;
use super::{each_vector, with_features};
use crate::low::{Block, Lane};

/// Up to this many vectors wait on the rounds' latency, and more on the AES unit.
const LATENCY_BOUND: usize = 4;

/// Encrypt `count` blocks, one or more, of each of the lanes, which fit in `CHAIN_DEPTH` vectors.
pub fn encrypt<S: Simd>(cpu: S, keys: &[Block], lanes: &mut [Lane], count: usize) {
    macro_rules! by_depth {
        ($($n:literal)+) => {
            match lanes.len().div_ceil(S::BLOCKS) {
                $($n if const { $n <= CHAIN_DEPTH } => in_vectors::<S, $n>(cpu, keys, lanes, count),)+
                _ => unreachable!("a group has from one to `width()` lanes"),
            }
        };
    }
    by_depth!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);
    for lane in lanes {
        *lane.state() = lane.out.as_chunks::<16>().0[count - 1];
    }
}

/// The same for lanes that fill `N` vectors, the last perhaps partly.
fn in_vectors<S: Simd, const N: usize>(cpu: S, keys: &[Block], lanes: &mut [Lane], count: usize) {
    with_features!(cpu, {
        let keys = Keys::new(cpu, keys);
        let mut chains = [keys.first; N];
        each_vector!(n < N => {
            let lane = |place: usize| &lanes[(n * S::BLOCKS + place).min(lanes.len() - 1)];
            let states = cpu.gather(|place| lane(place).state.as_chunks().0[0]);
            let blocks = cpu.gather(|place| lane(place).input().as_chunks().0[0]);
            chains[n] = enter::<S, false>(cpu, cpu.xor(states, blocks), keys.first);
        });
        let mut columns = Columns::<S, N>::new(cpu, lanes, count);
        for row in 0..count {
            columns.prefetch(row);
            rounds_in_step(cpu, keys.middle, &mut chains);
            let following = (row + 1).min(count - 1); // After the last block any will do.
            each_vector!(n < N => {
                let next = cpu.xor(keys.first, columns.read(n, following));
                let ciphertext;
                if S::KEY_FIRST {
                    (ciphertext, chains[n]) = keys.chain(chains[n], keys.last, next);
                } else if N <= LATENCY_BOUND {
                    // Here that takes one XOR more, which pays only while the unit has time to spare.
                    (ciphertext, chains[n]) = keys.chain(chains[n], keys.last, cpu.pin(next));
                } else {
                    let next = cpu.pin(next);
                    ciphertext = keys.leave::<false>(chains[n], keys.last);
                    chains[n] = cpu.pin(enter::<S, false>(cpu, ciphertext, next));
                }
                columns.write(n, row, ciphertext);
            });
        }
    });
}
