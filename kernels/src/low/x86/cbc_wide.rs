//! CBC encryption on VAES, where each place in each vector holds another lane's chain.
//!
//! Lanes a power of two apart share a cache set and evict each other. So memory moves in tiles, a
//! cache line of each lane, which are read once, transposed, and written once. While one tile is
//! encrypted, the one before is written and the one after is read, a quarter beside each block, so
//! that the AES unit never waits for a burst of moves.

use super::cbc_narrow::lookahead;
use super::on;
use super::rounds::{DEPTH, Keys, rounds};
use super::simd::{Simd, prefetch};
use crate::low::{Block, Lane, TILE_BYTES};

/// Two tiles. Each row is one block of every chain, in `N` vectors.
type Ring<S, const N: usize> = [[<S as Simd>::Vector; N]; 8];

/// Lanes that fill `N` vectors, the last perhaps partly, and `count` blocks of each: whole tiles.
pub fn encrypt<S: Simd, const N: usize>(cpu: S, keys: &[Block], lanes: &mut [Lane], count: usize) {
    on!(cpu, {
        let (keys, tiles) = (Keys::new(cpu, keys), count / 4);
        let ahead = lookahead(lanes.len(), count);
        let mut ring: Ring<S, N> = [[keys.first; N]; 8];
        for n in 0..N {
            gather(cpu, keys.first, lanes, 0, n, ahead, &mut ring);
        }
        let mut states = [[0; 16]; 4 * DEPTH];
        for (state, lane) in states.iter_mut().zip(&mut *lanes) {
            *state = *lane.state();
        }
        let mut chains = ring[0];
        for (chain, states) in chains.iter_mut().zip(states.chunks(S::BLOCKS)) {
            *chain = cpu.xor(*chain, cpu.load(states));
        }

        for block in 0..count {
            let (tile, mut n) = (block / 4, block % 4);
            while n < N {
                if tile > 0 {
                    scatter(cpu, &ring, tile - 1, n, ahead, lanes);
                }
                if tile + 1 < tiles {
                    gather(cpu, keys.first, lanes, tile + 1, n, ahead, &mut ring);
                }
                n += 4;
            }
            rounds::<S, false, N>(cpu, keys.middle, &mut chains);
            // The next block goes into the last key, as in `cbc_narrow`.
            for (n, chain) in chains.iter_mut().enumerate() {
                let next = ring[(block + 1) % 8][n];
                *chain = cpu.round::<false, true>(*chain, cpu.xor(keys.last, next));
                ring[block % 8][n] = cpu.xor(*chain, next);
            }
        }
        for n in 0..N {
            scatter(cpu, &ring, tiles - 1, n, ahead, lanes);
        }
    });
}

/// Read a tile of vector `n`'s lanes into the ring, with the first round key added.
#[inline(always)]
fn gather<S: Simd, const N: usize>(
    cpu: S,
    key: S::Vector,
    lanes: &[Lane],
    tile: usize,
    n: usize,
    ahead: usize,
    ring: &mut Ring<S, N>,
) {
    let mut vectors = [key; 4];
    for place in 0..S::BLOCKS {
        let Some(lane) = lanes.get(n * S::BLOCKS + place) else { break };
        let line = lane.data.as_chunks::<TILE_BYTES>().0[tile].as_chunks().0;
        prefetch(line, ahead);
        for (part, blocks) in line.chunks(S::BLOCKS).enumerate() {
            vectors[part * S::BLOCKS + place] = cpu.load(blocks);
        }
    }
    for (row, vector) in cpu.transpose(vectors).into_iter().enumerate() {
        ring[tile % 2 * 4 + row][n] = cpu.xor(vector, key);
    }
}

#[inline(always)]
fn scatter<S: Simd, const N: usize>(
    cpu: S,
    ring: &Ring<S, N>,
    tile: usize,
    n: usize,
    ahead: usize,
    lanes: &mut [Lane],
) {
    let rows = &ring[tile % 2 * 4..];
    let vectors = cpu.transpose([rows[0][n], rows[1][n], rows[2][n], rows[3][n]]);
    for place in 0..S::BLOCKS {
        let Some(lane) = lanes.get_mut(n * S::BLOCKS + place) else { break };
        let line = lane.out.as_chunks_mut::<TILE_BYTES>().0[tile].as_chunks_mut().0;
        prefetch(line, ahead);
        for (part, blocks) in line.chunks_mut(S::BLOCKS).enumerate() {
            cpu.store(vectors[part * S::BLOCKS + place], blocks);
        }
    }
}
