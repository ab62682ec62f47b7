//! DES on sixteen blocks at once, with the S-boxes in registers.
//!
//! `vpermt2d` looks up 32 words, half an S-box. An entry of [`SP`] uses only four bits, so a word has
//! room for the other half's entry too, rotated out of the way. The sixth input bit picks between them.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::tables::{SP, rotation};
use super::{RoundKeys, expand, interleaved, join, split};
use crate::low::Backend;

pub const BACKEND: Backend<8> = Backend {
    available,
    ..Backend::new("des-avx512", |key| {
        assert!(available(), "only available back ends are handed out");
        // SAFETY: the CPU was just seen to have these features.
        expand(key, 16, |keys, blocks| unsafe { crypt(keys, blocks) })
    })
};

fn available() -> bool {
    is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw")
}

/// With fewer blocks than this, the tables in memory are faster.
const WORTHWHILE: usize = 4;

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

#[target_feature(enable = "avx512f,avx512bw")]
fn sixteen(keys: &RoundKeys, blocks: &mut [[u8; 8]; 16]) {
    // The compiler turns these two loops over the blocks into vector code.
    let mut halves = [[0; 16]; 2];
    for (i, block) in blocks.iter().enumerate() {
        [halves[0][i], halves[1][i]] = split(*block);
    }
    // SAFETY: the sizes match, and any bits make a vector.
    let [mut left, mut right] = unsafe { transmute::<[[u32; 16]; 2], [__m512i; 2]>(halves) };
    for key in keys {
        (left, right) = (right, feistel(left, right, key));
    }
    // SAFETY: the sizes match, and any bits make a word.
    let [left, right] = unsafe { transmute::<[__m512i; 2], [[u32; 16]; 2]>([left, right]) };
    for (i, block) in blocks.iter_mut().enumerate() {
        *block = join([left[i], right[i]]);
    }
}

#[target_feature(enable = "avx512f,avx512bw")]
fn crypt(keys: &RoundKeys, blocks: &mut [[u8; 8]]) {
    let (groups, rest) = blocks.as_chunks_mut();
    for group in groups {
        sixteen(keys, group);
    }
    if rest.len() < WORTHWHILE {
        return interleaved(keys, rest);
    }
    let mut padded = [[0; 8]; 16];
    padded[..rest.len()].copy_from_slice(rest);
    sixteen(keys, &mut padded);
    rest.copy_from_slice(&padded[..rest.len()]);
}
