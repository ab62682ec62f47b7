//! CBC encryption of many lanes at once.
//!
//! One chain leaves the AES unit idle for three cycles in four, and a wide one mostly empty. Here
//! each place in each vector holds another lane's chain.
//!
//! Lanes a power of two apart share a cache set and evict each other. So memory moves in tiles: a
//! cache line's worth of each lane is read once, transposed, encrypted, transposed and written once.

use super::on;
use super::rounds::{DEPTH, Keys, rounds};
use super::simd::{Simd, prefetch};
use crate::low::{Block, Lane, TILE_BYTES};

/// How far ahead in each lane to ask for memory.
const AHEAD: usize = 256;

/// Four successive blocks of each chain in `N` vectors.
type Tile<S, const N: usize> = [[<S as Simd>::Vector; 4]; N];

pub fn cbc_encrypt<S: Simd>(cpu: S, keys: &[Block], lanes: &mut [Lane], bytes: usize) {
    const { assert!(DEPTH == 8) };
    let with_vectors = [
        run::<S, 1>,
        run::<S, 2>,
        run::<S, 3>,
        run::<S, 4>,
        run::<S, 5>,
        run::<S, 6>,
        run::<S, 7>,
        run::<S, 8>,
    ];
    with_vectors[lanes.len().div_ceil(S::BLOCKS) - 1](cpu, keys, lanes, bytes);
}

fn run<S: Simd, const N: usize>(cpu: S, keys: &[Block], lanes: &mut [Lane], bytes: usize) {
    on!(cpu, {
        assert_eq!(lanes.len().div_ceil(S::BLOCKS), N);
        let keys = Keys::new(cpu, keys);
        let mut states = [[0; 16]; 4 * DEPTH];
        for (state, lane) in states.iter_mut().zip(&mut *lanes) {
            *state = *lane.state();
        }
        let mut chains = [keys.first; N];
        for (chain, states) in chains.iter_mut().zip(states.chunks(S::BLOCKS)) {
            *chain = cpu.load(states);
        }
        for offset in (0..bytes).step_by(TILE_BYTES) {
            let mut tile = gather::<S, N>(cpu, lanes, offset);
            encrypt(cpu, &keys, &mut chains, &mut tile);
            scatter::<S, N>(cpu, &tile, lanes, offset);
        }
        for lane in lanes {
            lane.state.copy_from_slice(&lane.out[bytes - 16..bytes]);
        }
    });
}

/// Which lane the `k`th of vector `n`'s four loads or stores belongs to, and where in its line.
#[inline(always)]
fn place<S: Simd>(n: usize, k: usize) -> (usize, usize) {
    (n * S::BLOCKS + k % S::BLOCKS, k / S::BLOCKS * S::BLOCKS)
}

#[inline(always)]
fn gather<S: Simd, const N: usize>(cpu: S, lanes: &[Lane], offset: usize) -> Tile<S, N> {
    let mut tile = [[cpu.splat(&[0; 16]); 4]; N];
    for (n, vectors) in tile.iter_mut().enumerate() {
        for (k, vector) in vectors.iter_mut().enumerate() {
            let (lane, block) = place::<S>(n, k);
            if let Some(lane) = lanes.get(lane) {
                let line = lane.data[offset..offset + TILE_BYTES].as_chunks().0;
                if block == 0 {
                    prefetch(line, AHEAD);
                    prefetch(lane.out, offset + AHEAD);
                }
                *vector = cpu.load(&line[block..]);
            }
        }
        *vectors = cpu.transpose(*vectors);
    }
    tile
}

#[inline(always)]
fn scatter<S: Simd, const N: usize>(cpu: S, tile: &Tile<S, N>, lanes: &mut [Lane], offset: usize) {
    for (n, vectors) in tile.iter().enumerate() {
        for (k, vector) in cpu.transpose(*vectors).into_iter().enumerate() {
            let (lane, block) = place::<S>(n, k);
            if let Some(lane) = lanes.get_mut(lane) {
                let line = lane.out[offset..offset + TILE_BYTES].as_chunks_mut().0;
                cpu.store(vector, &mut line[block..]);
            }
        }
    }
}

/// The next plaintext and the first key are XORed into the last key, off the chain's path, so that
/// one block's last round yields the next one's input at once.
#[inline(always)]
fn encrypt<S: Simd, const N: usize>(
    cpu: S,
    keys: &Keys<S>,
    chains: &mut [S::Vector; N],
    tile: &mut Tile<S, N>,
) {
    for (chain, blocks) in chains.iter_mut().zip(&*tile) {
        *chain = cpu.xor(*chain, cpu.xor(keys.first, blocks[0]));
    }
    for i in 0..3 {
        rounds::<S, false, N>(cpu, keys.middle, chains);
        for (chain, blocks) in chains.iter_mut().zip(&mut *tile) {
            let next = cpu.xor(keys.first, blocks[i + 1]);
            *chain = cpu.round::<false, true>(*chain, cpu.xor(keys.last, next));
            blocks[i] = cpu.xor(*chain, next);
        }
    }
    rounds::<S, false, N>(cpu, keys.middle, chains);
    for (chain, blocks) in chains.iter_mut().zip(tile) {
        *chain = cpu.round::<false, true>(*chain, keys.last);
        blocks[3] = *chain;
    }
}
