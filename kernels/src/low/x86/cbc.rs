//! CBC encryption of many lanes at once: each place in each vector holds another lane's chain.
//!
//! One chain leaves the AES unit idle for most of each round. The other lanes fill it.

use super::columns::Columns;
use super::rounds::{DEPTH, Keys, rounds_in_step};
use super::simd::Simd;
use super::with_features;
use crate::low::words::unrolled;
use crate::low::{Block, Lane};

/// Up to this many vectors wait on the rounds' latency, and more on the AES unit.
const LATENCY_BOUND: usize = 4;

type Kernel<S> = fn(S, &[Block], &mut [Lane], usize);

/// Encrypt `count` blocks, one or more, of each of the lanes, which fit in `DEPTH` vectors.
pub fn encrypt<S: Simd>(cpu: S, keys: &[Block], lanes: &mut [Lane], count: usize) {
    use in_vectors as f;
    let by_depth: [Kernel<S>; DEPTH] =
        [f::<S, 1>, f::<S, 2>, f::<S, 3>, f::<S, 4>, f::<S, 5>, f::<S, 6>, f::<S, 7>, f::<S, 8>];
    by_depth[(lanes.len() - 1) / S::BLOCKS](cpu, keys, lanes, count);
    for lane in lanes {
        *lane.state() = lane.out.as_chunks::<16>().0[count - 1];
    }
}

/// The same for lanes that fill `N` vectors, the last perhaps partly. The loops over them are
/// unrolled, or the chains would live in memory.
fn in_vectors<S: Simd, const N: usize>(cpu: S, keys: &[Block], lanes: &mut [Lane], count: usize) {
    with_features!(cpu, {
        let keys = Keys::new(cpu, keys);
        let mut chains = [keys.first; N];
        unrolled!(n in [0, 1, 2, 3, 4, 5, 6, 7] => if n < N {
            let lane = |place: usize| &lanes[(n * S::BLOCKS + place).min(lanes.len() - 1)];
            let states = cpu.gather(|place| lane(place).state.as_chunks().0[0]);
            let blocks = cpu.gather(|place| lane(place).input().as_chunks().0[0]);
            chains[n] = cpu.xor(keys.first, cpu.xor(states, blocks));
        });
        let mut columns = Columns::<S, N>::new(cpu, lanes, count);
        for row in 0..count {
            columns.prefetch(row);
            rounds_in_step(cpu, keys.middle, &mut chains);
            let following = (row + 1).min(count - 1); // After the last block any will do.
            unrolled!(n in [0, 1, 2, 3, 4, 5, 6, 7] => if n < N {
                let next = cpu.pin(cpu.xor(keys.first, columns.read(n, following)));
                if N <= LATENCY_BOUND {
                    // One XOR more, but none on the chain's path: the last key brings the block in.
                    chains[n] = cpu.round::<false, true>(chains[n], cpu.xor(keys.last, next));
                    columns.write(n, row, cpu.xor(chains[n], next));
                } else {
                    let ciphertext = cpu.round::<false, true>(chains[n], keys.last);
                    chains[n] = cpu.pin(cpu.xor(ciphertext, next));
                    columns.write(n, row, ciphertext);
                }
            });
        }
    });
}
