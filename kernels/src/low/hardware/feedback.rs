//! OFB and its tweaked chains, which wait on the latency of the rounds and on nothing else.
//!
//! Whatever is XORed between one block's last round and the next one's first goes into a round
//! key instead, and the keystream is taken on the side.

use super::arch::{Narrow, prefetch};
use super::rounds::{Keys, enter, rounds};
use super::simd::{OneBlock, Simd};
use super::with_features;
use crate::low::{Block, Lane};

const PREFETCH_DISTANCE: usize = 1024;

pub fn ofb(cpu: Narrow, keys: &[Block], lane: &mut Lane) {
    with_features!(cpu, {
        let keys = Keys::new(cpu, keys);
        let (blocks, mut feedback) = (lane.data.as_chunks().0, cpu.splat(lane.state()));
        let mut state = [enter::<_, false>(cpu, feedback, keys.first)];
        for (block, out) in blocks.iter().zip(lane.out.as_chunks_mut().0) {
            prefetch(block, PREFETCH_DISTANCE);
            rounds::<_, false, 1>(cpu, keys.middle, &mut state);
            (feedback, state[0]) = keys.chain(state[0], keys.last, keys.first);
            *out = cpu.block(cpu.xor(feedback, cpu.splat(block)));
        }
        *lane.state() = cpu.block(feedback);
        lane.advance(size_of_val(blocks));
    });
}

/// `N` chains, which the CPU overlaps by itself. `MASKED` tells XEX from XE.
pub fn tweaked<const MASKED: bool, const N: usize>(
    cpu: Narrow,
    keys: [&[Block]; N],
    lane: &mut Lane,
) {
    with_features!(cpu, {
        let keys = keys.map(|keys| Keys::new(cpu, keys));
        let saved: &mut [[Block; 2]] = lane.state.as_chunks_mut().0.as_chunks_mut().0;
        let mut tweaks: [_; N] = std::array::from_fn(|n| cpu.splat(&saved[n][0]));
        let mut feedback: [_; N] = std::array::from_fn(|n| cpu.splat(&saved[n][1]));
        let mut next = tweaks.map(|tweak| cpu.double(tweak));
        let mut states = feedback;
        for n in 0..N {
            states[n] = enter::<_, false>(cpu, feedback[n], cpu.xor(next[n], keys[n].first));
        }

        let blocks = lane.data.as_chunks().0;
        for (block, out) in blocks.iter().zip(lane.out.as_chunks_mut().0) {
            prefetch(block, PREFETCH_DISTANCE);
            for (state, keys) in states.iter_mut().zip(&keys) {
                rounds::<_, false, 1>(cpu, keys.middle, std::array::from_mut(state));
            }
            let mut result = cpu.splat(block);
            for n in 0..N {
                (tweaks[n], next[n]) = (next[n], cpu.double(next[n]));
                let entry = cpu.xor(next[n], keys[n].first);
                let exit = if MASKED { cpu.xor(keys[n].last, tweaks[n]) } else { keys[n].last };
                (feedback[n], states[n]) = keys[n].chain(states[n], exit, entry);
                result = cpu.xor(result, feedback[n]);
            }
            *out = cpu.block(result);
        }
        for n in 0..N {
            saved[n] = [cpu.block(tweaks[n]), cpu.block(feedback[n])];
        }
        lane.advance(size_of_val(blocks));
    });
}
