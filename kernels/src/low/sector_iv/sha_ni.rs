//! The HMACs on the CPU's SHA instructions, several at a time, since each round waits for the last.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::CONSTANTS;
use crate::low::Block;

const INTERLEAVED: usize = 2;

/// Four words, the first in the lowest place.
type Words = __m128i;

/// Takes the states after the inner and outer keys, and the number of the first IV's sector.
pub(super) type Fill = fn(&[[u32; 8]; 2], u64, &mut [Block]);

pub(super) fn detect() -> Option<Fill> {
    let present = is_x86_feature_detected!("sha") && is_x86_feature_detected!("ssse3");
    // SAFETY: it is kept only if the CPU has both features.
    present.then_some(|keys, first, ivs| unsafe { fill(keys, first, ivs) })
}

#[target_feature(enable = "sha,ssse3")]
fn fill([inner, outer]: &[[u32; 8]; 2], first: u64, ivs: &mut [Block]) {
    let words = |a, b, c, d| _mm_setr_epi32(a, b, c, d);
    let (zero, end_mark) = (words(0, 0, 0, 0), words(i32::MIN, 0, 0, 0));
    let big_endian = _mm_set_epi64x(0x0c0d_0e0f_0809_0a0b, 0x0405_0607_0001_0203);
    for (group, ivs) in ivs.chunks_mut(INTERLEAVED).enumerate() {
        let mut blocks = [[zero, zero, zero, words(0, 0, 0, 512 + 64)]; INTERLEAVED];
        for (i, block) in blocks.iter_mut().enumerate() {
            let number = first.wrapping_add((group * INTERLEAVED + i) as u64);
            block[0] = _mm_shuffle_epi8(_mm_set_epi64x(0x80, number as i64), big_endian);
        }
        let digests = compress(inner, blocks);
        for (block, [front, back]) in blocks.iter_mut().zip(digests) {
            *block = [front, back, end_mark, words(0, 0, 0, 512 + 256)];
        }
        for (iv, [front, _]) in ivs.iter_mut().zip(compress(outer, blocks)) {
            // SAFETY: the sizes match, and any bits make a block.
            *iv = unsafe { transmute::<Words, Block>(_mm_shuffle_epi8(front, big_endian)) };
        }
    }
}

#[inline]
#[target_feature(enable = "sha,ssse3")]
fn compress(start: &[u32; 8], mut blocks: [[Words; 4]; INTERLEAVED]) -> [[Words; 2]; INTERLEAVED] {
    // The instructions keep the state in these halves.
    let [a, b, c, d, e, f, g, h] = start.map(|word| word as i32);
    let start = (_mm_set_epi32(a, b, e, f), _mm_set_epi32(c, d, g, h));
    let mut states = [start; INTERLEAVED];
    for (quarter, constants) in CONSTANTS.as_chunks::<16>().0.iter().enumerate() {
        for ((abef, cdgh), w) in states.iter_mut().zip(&mut blocks) {
            for (i, &[k0, k1, k2, k3]) in constants.as_chunks().0.iter().enumerate() {
                let input = _mm_setr_epi32(k0 as i32, k1 as i32, k2 as i32, k3 as i32);
                let input = _mm_add_epi32(input, w[i]);
                *cdgh = _mm_sha256rnds2_epu32(*cdgh, *abef, input);
                *abef = _mm_sha256rnds2_epu32(*abef, *cdgh, _mm_unpackhi_epi64(input, input));
            }
            for i in 0..if quarter < 3 { 4 } else { 0 } {
                let [w0, w1, w2, w3] = [0, 1, 2, 3].map(|later| w[(i + later) % 4]);
                let sum = _mm_add_epi32(_mm_sha256msg1_epu32(w0, w1), _mm_alignr_epi8::<4>(w3, w2));
                w[i] = _mm_sha256msg2_epu32(sum, w3);
            }
        }
    }
    let mut digests = [[start.0; 2]; INTERLEAVED];
    for (digest, (abef, cdgh)) in digests.iter_mut().zip(states) {
        let (abef, cdgh) = (_mm_add_epi32(abef, start.0), _mm_add_epi32(cdgh, start.1));
        let backwards = [_mm_unpackhi_epi64(cdgh, abef), _mm_unpacklo_epi64(cdgh, abef)];
        *digest =
            [_mm_shuffle_epi32::<0x1b>(backwards[0]), _mm_shuffle_epi32::<0x1b>(backwards[1])];
    }
    digests
}
