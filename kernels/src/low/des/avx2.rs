//! DES on 32 blocks at once, with `vpshufb` for the S-boxes.
//!
//! A vector holds the same nibble of every block, one to a byte. That nibble is an S-box's column,
//! which `vpshufb` looks up in all four rows. A bit from each neighbouring nibble picks the row.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::nibbles::{KEYED_BOXES, PLACES, TARGETS, origin};
use super::tables::rotation;
use super::{Des, RoundKeys};
use crate::low::words::{align_stack, unrolled};
use crate::low::{Backend, BlockCipher};

pub const BACKEND: Backend<8> = Backend {
    available,
    ..Backend::new("des-avx2", |key| {
        assert!(available(), "only available back ends are handed out");
        Ok(Box::new(Avx2(Des::new(key))))
    })
};

fn available() -> bool {
    is_x86_feature_detected!("avx2")
}

/// Exists only on a CPU with AVX2.
struct Avx2(Des<16>);

const GROUP: usize = 32;

/// With fewer blocks than this, the tables in memory are faster.
const MIN_BLOCKS: usize = 6;

impl Avx2 {
    fn apply(&self, keys: &RoundKeys, blocks: &mut [[u8; 8]]) {
        let (groups, rest) = blocks.as_chunks_mut();
        for group in groups {
            self.crypt(keys, group);
        }
        if rest.len() < MIN_BLOCKS {
            return Des::<16>::apply(keys, rest);
        }
        let mut group = [[0; 8]; GROUP];
        group[..rest.len()].copy_from_slice(rest);
        self.crypt(keys, &mut group);
        rest.copy_from_slice(&group[..rest.len()]);
    }

    fn crypt(&self, keys: &RoundKeys, group: &mut Group) {
        // SAFETY: `self` shows that the CPU has AVX2.
        unsafe { crypt(keys, group) }
    }
}

impl BlockCipher<8> for Avx2 {
    fn encrypt(&mut self, blocks: &mut [[u8; 8]]) {
        self.apply(&self.0.forward, blocks);
    }

    fn decrypt(&mut self, blocks: &mut [[u8; 8]]) {
        self.apply(&self.0.inverse, blocks);
    }

    fn width(&self) -> usize {
        GROUP
    }
}

type Group = [[u8; 8]; GROUP];

/// The eight nibbles of a half of each block, with their bits at [`PLACES`].
type Half = [__m256i; 8];

#[target_feature(enable = "avx2")]
fn crypt(keys: &RoundKeys, group: &mut Group) {
    align_stack::<__m256i>();
    // SAFETY: the sizes match, and any bits make a vector.
    let mut bytes = unsafe { transmute::<Group, [__m256i; 8]>(*group) };
    for _ in 0..4 {
        bytes = perfect_shuffle(bytes);
    }
    let (mut left, mut right) = (split::<0>(&bytes), split::<1>(&bytes));
    for key in keys {
        (left, right) = (right, feistel(left, &right, key));
    }
    bytes = join(&[right, left]);
    for _ in 0..3 {
        bytes = perfect_shuffle(bytes);
    }
    // SAFETY: the sizes match, and any bits make a block.
    *group = unsafe { transmute::<[__m256i; 8], Group>(bytes) };
}

/// `sum ⊕ f(half, key)`.
#[inline]
#[target_feature(enable = "avx2")]
fn feistel(mut sum: Half, half: &Half, key: &[u32; 2]) -> Half {
    unrolled!(sbox in [0, 1, 2, 3, 4, 5, 6, 7] => {
        let (before, after) = ((sbox + 7) % 8, (sbox + 1) % 8);
        let first = move_bit(half[before], PLACES[before][3], 7);
        let last = move_bit(half[after], PLACES[after][0], 7);
        let six_bits = key[sbox % 2].rotate_right(rotation(sbox)) as usize % 64;
        let [upper, lower] = &KEYED_BOXES[sbox][six_bits];
        let (upper, lower) = (look_up(upper, half[sbox]), look_up(lower, half[sbox]));
        let two_rows = _mm256_blendv_epi8(upper, lower, first);
        let output = _mm256_blendv_epi8(two_rows, _mm256_srli_epi16::<4>(two_rows), last);
        for (place, nibble) in TARGETS[sbox].into_iter().enumerate() {
            sum[nibble] = add_bit(sum[nibble], output, place);
        }
    });
    sum
}

#[inline]
#[target_feature(enable = "avx2")]
fn look_up(table: &[u8; 16], nibbles: __m256i) -> __m256i {
    // SAFETY: the sizes match, and any bits make a vector.
    let table = unsafe { transmute::<[u8; 16], __m128i>(*table) };
    _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(table), nibbles)
}

/// Shifts bit `from` of each byte to `to`. The other bits are of no use afterwards.
#[inline]
#[target_feature(enable = "avx2")]
fn move_bit(bytes: __m256i, from: usize, to: usize) -> __m256i {
    let distance = _mm_cvtsi32_si128(from.abs_diff(to) as i32);
    if from < to { _mm256_sll_epi16(bytes, distance) } else { _mm256_srl_epi16(bytes, distance) }
}

/// XORs one bit of each of the `bytes` into `sum`.
#[inline]
#[target_feature(enable = "avx2")]
fn add_bit(sum: __m256i, bytes: __m256i, place: usize) -> __m256i {
    _mm256_xor_si256(sum, _mm256_and_si256(bytes, _mm256_set1_epi8(1 << place)))
}

/// A perfect shuffle of the 128 bytes in each half of the vectors, which rotates their 7-bit
/// addresses by one. Four give each vector the same byte of every block, and three more undo that.
#[inline]
#[target_feature(enable = "avx2")]
fn perfect_shuffle(bytes: [__m256i; 8]) -> [__m256i; 8] {
    let mut mixed = bytes;
    for i in 0..4 {
        mixed[2 * i] = _mm256_unpacklo_epi8(bytes[i], bytes[i + 4]);
        mixed[2 * i + 1] = _mm256_unpackhi_epi8(bytes[i], bytes[i + 4]);
    }
    mixed
}

/// One half of the initial permutation.
#[inline]
#[target_feature(enable = "avx2")]
fn split<const SIDE: usize>(bytes: &[__m256i; 8]) -> Half {
    let mut half = [_mm256_setzero_si256(); 8];
    for nibble in 0..8 {
        for (bit, place) in PLACES[nibble].into_iter().enumerate() {
            let (byte, from) = origin(SIDE, nibble, bit);
            half[nibble] = add_bit(half[nibble], move_bit(bytes[byte], from, place), place);
        }
    }
    half
}

/// The final permutation.
#[inline]
#[target_feature(enable = "avx2")]
fn join(halves: &[Half; 2]) -> [__m256i; 8] {
    let mut bytes = [_mm256_setzero_si256(); 8];
    for (side, half) in halves.iter().enumerate() {
        for nibble in 0..8 {
            for (bit, place) in PLACES[nibble].into_iter().enumerate() {
                let (byte, to) = origin(side, nibble, bit);
                bytes[byte] = add_bit(bytes[byte], move_bit(half[nibble], place, to), to);
            }
        }
    }
    bytes
}
