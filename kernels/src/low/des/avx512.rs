//! DES on sixteen blocks at once, with the S-boxes in registers.
//!
//! `vpermt2d` looks up 32 words, half an S-box. An entry of [`SP`] uses only four bits, so a word has
//! space for the other half's entry too, rotated out of the way. The sixth input bit picks between
//! them.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::tables::{HALF_ROTATION, SP, rotation};
use super::{Des, EXCHANGES, RoundKeys};
use crate::low::{Backend, BlockCipher};

pub const BACKEND: Backend<8> = Backend {
    available,
    ..Backend::new("des-avx512", |key| {
        assert!(available(), "only available back ends are handed out");
        Ok(Box::new(Avx512(Des::new(key))))
    })
};

fn available() -> bool {
    is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw")
}

/// Exists only on a CPU with AVX-512F and BW.
struct Avx512(Des<16>);

/// With fewer blocks than this, the tables in memory are faster.
const MIN_BLOCKS: usize = 5;

impl Avx512 {
    fn apply(&self, keys: &RoundKeys, blocks: &mut [[u8; 8]]) {
        for group in blocks.chunks_mut(16) {
            if group.len() < MIN_BLOCKS {
                Des::<16>::apply(keys, group);
            } else {
                // SAFETY: `self` shows that the CPU has the features.
                unsafe { crypt(keys, group) }
            }
        }
    }
}

impl BlockCipher<8> for Avx512 {
    fn encrypt(&mut self, blocks: &mut [[u8; 8]]) {
        self.apply(&self.0.forward, blocks);
    }

    fn decrypt(&mut self, blocks: &mut [[u8; 8]]) {
        self.apply(&self.0.inverse, blocks);
    }

    fn width(&self) -> usize {
        16
    }

    fn cbc_encrypt_rows<'a>(&mut self, above: &'a [[u8; 8]], rows: &'a mut [[u8; 8]]) {
        if !(MIN_BLOCKS..=16).contains(&above.len()) {
            return self.0.cbc_encrypt_rows(above, rows);
        }
        // SAFETY: `self` shows that the CPU has the features.
        unsafe { cbc_encrypt_rows(&self.0.forward, above, rows) }
    }
}

/// The left and the right halves of sixteen blocks.
type Halves = [__m512i; 2];

#[derive(Clone, Copy)]
struct Packed {
    entries: [__m512i; 2],
    /// The four bits that this box sets.
    mask: u32,
    /// How far left the entries of its lower half are rotated.
    shift: u32,
}

const fn pack(sbox: usize) -> Packed {
    let (mut mask, mut x) = (0, 0);
    while x < 64 {
        (mask, x) = (mask | SP[sbox][x], x + 1);
    }
    let mut shift = 1;
    while mask & u32::rotate_left(mask, shift) != 0 {
        shift += 1;
    }
    let (mut entries, mut x) = ([0; 32], 0);
    while x < 32 {
        entries[x] = SP[sbox][x].rotate_left(shift) | SP[sbox][x + 32];
        x += 1;
    }
    // SAFETY: the sizes match, and any bits make a vector.
    Packed { entries: unsafe { transmute::<[u32; 32], [__m512i; 2]>(entries) }, mask, shift }
}

const BOXES: [Packed; 8] = [pack(0), pack(1), pack(2), pack(3), pack(4), pack(5), pack(6), pack(7)];

#[inline]
#[target_feature(enable = "avx512f")]
fn splat(word: u32) -> __m512i {
    _mm512_set1_epi32(word as i32)
}

/// `sum ⊕ f(half, key)`.
#[inline]
#[target_feature(enable = "avx512f")]
fn feistel(mut sum: __m512i, half: __m512i, key: &[u32; 2]) -> __m512i {
    /// The truth table of `a ⊕ (b ∧ c)`.
    const XOR_AND: i32 = 0x78;
    let keyed = [_mm512_xor_si512(half, splat(key[0])), _mm512_xor_si512(half, splat(key[1]))];
    for (sbox, &Packed { entries: [low, high], mask, shift }) in BOXES.iter().enumerate() {
        let (input, by) = (keyed[sbox % 2], rotation(sbox));
        let both = _mm512_permutex2var_epi32(low, _mm512_rorv_epi32(input, splat(by)), high);
        let lower = _mm512_testn_epi32_mask(input, splat(32u32.rotate_left(by)));
        let entry = _mm512_mask_rorv_epi32(both, lower, both, splat(shift));
        sum = _mm512_ternarylogic_epi32::<XOR_AND>(sum, entry, splat(mask));
    }
    sum
}

/// The sixteen rounds, and the swap that ends them.
#[inline]
#[target_feature(enable = "avx512f")]
fn rounds(keys: &RoundKeys, [mut left, mut right]: Halves) -> Halves {
    for key in keys {
        (left, right) = (right, feistel(left, right, key));
    }
    [right, left]
}

#[target_feature(enable = "avx512f,avx512bw")]
fn crypt(keys: &RoundKeys, blocks: &mut [[u8; 8]]) {
    join(rounds(keys, split(blocks)), blocks);
}

/// The final permutation and the next block's initial one cancel, so the chains never leave their
/// halves, and the permutations run beside the rounds instead of between them.
#[target_feature(enable = "avx512f,avx512bw")]
fn cbc_encrypt_rows(keys: &RoundKeys, above: &[[u8; 8]], rows: &mut [[u8; 8]]) {
    let mut chains = split(above);
    for row in rows.chunks_exact_mut(above.len()) {
        let [left, right] = split(row);
        chains =
            rounds(keys, [_mm512_xor_si512(chains[0], left), _mm512_xor_si512(chains[1], right)]);
        join(chains, row);
    }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn exchange(halves: &mut Halves, (shifted, by, mask): (usize, u32, u32)) {
    let both = _mm512_xor_si512(_mm512_srlv_epi32(halves[shifted], splat(by)), halves[1 - shifted]);
    let difference = _mm512_and_si512(both, splat(mask));
    halves[1 - shifted] = _mm512_xor_si512(halves[1 - shifted], difference);
    halves[shifted] = _mm512_xor_si512(halves[shifted], _mm512_sllv_epi32(difference, splat(by)));
}

/// Turn the words big-endian and swap the middle two of each four, which is its own inverse. With
/// the unpacking below, it takes two vectors of blocks to their halves and back.
#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn pair_up(words: __m512i) -> __m512i {
    _mm512_shuffle_epi8(
        words,
        _mm512_set4_epi32(0x0c0d_0e0f, 0x0405_0607, 0x0809_0a0b, 0x0001_0203),
    )
}

/// Which of the first sixteen blocks exist, eight to a mask.
fn present(blocks: &[[u8; 8]]) -> [u8; 2] {
    (((1u32 << blocks.len().min(16)) - 1) as u16).to_le_bytes()
}

/// The initial permutation of up to sixteen blocks.
#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn split(blocks: &[[u8; 8]]) -> Halves {
    let (start, [front, back]) = (blocks.as_ptr().cast::<i64>(), present(blocks));
    // SAFETY: the masks cover only blocks of the slice, and a masked load touches nothing else.
    let (a, b) = unsafe {
        (
            _mm512_maskz_loadu_epi64(front, start),
            _mm512_maskz_loadu_epi64(back, start.wrapping_add(8)),
        )
    };
    let (a, b) = (pair_up(a), pair_up(b));
    let mut halves = [_mm512_unpacklo_epi64(a, b), _mm512_unpackhi_epi64(a, b)];
    for step in EXCHANGES {
        exchange(&mut halves, step);
    }
    [
        _mm512_rolv_epi32(halves[0], splat(HALF_ROTATION)),
        _mm512_rolv_epi32(halves[1], splat(HALF_ROTATION)),
    ]
}

/// The final permutation, into up to sixteen blocks.
#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn join([left, right]: Halves, blocks: &mut [[u8; 8]]) {
    let mut halves = [
        _mm512_rorv_epi32(left, splat(HALF_ROTATION)),
        _mm512_rorv_epi32(right, splat(HALF_ROTATION)),
    ];
    for step in EXCHANGES.into_iter().rev() {
        exchange(&mut halves, step);
    }
    let a = pair_up(_mm512_unpacklo_epi64(halves[0], halves[1]));
    let b = pair_up(_mm512_unpackhi_epi64(halves[0], halves[1]));
    let ([front, back], start) = (present(blocks), blocks.as_mut_ptr().cast::<i64>());
    // SAFETY: the masks cover only blocks of the slice, and a masked store touches nothing else.
    unsafe {
        _mm512_mask_storeu_epi64(start, front, a);
        _mm512_mask_storeu_epi64(start.wrapping_add(8), back, b);
    }
}
