//! The compression function of FIPS 180-4, on one block in each word of a vector.

use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::transmute;

use super::{CONSTANTS, Compress, Schedules};
use crate::low::words::unrolled;

#[derive(Clone, Copy)]
pub(super) enum Vectors {
    Sixteen(Compress<16>),
    Eight(Compress<8>),
}

/// The forms that this CPU can run, fastest first, each with whether it is worth using here.
pub(super) fn available() -> impl Iterator<Item = (Vectors, bool)> {
    let (avx512, avx2) = (is_x86_feature_detected!("avx512vl"), is_x86_feature_detected!("avx2"));
    // SAFETY: each is kept only if the CPU has its feature, and AVX-512VL implies AVX-512F.
    let [wide, ternary, plain] = unsafe {
        [
            Vectors::Sixteen(|state, block| compress_512(state, block)),
            Vectors::Eight(|state, block| compress_256_ternary(state, block)),
            Vectors::Eight(|state, block| compress_256(state, block)),
        ]
    };
    let forms = [
        // On CPUs older than VAES, 512-bit work lowers the clock for the AES that follows it.
        avx512.then(|| (wide, is_x86_feature_detected!("vaes"))),
        avx512.then_some((ternary, true)),
        avx2.then(|| (plain, !is_x86_feature_detected!("sha"))),
    ];
    forms.into_iter().flatten()
}

pub(super) fn fastest() -> Option<Vectors> {
    available().find_map(|(vectors, worthwhile)| worthwhile.then_some(vectors))
}

/// The compiler fuses the shifts into rotations and the logic into three-way instructions, where the
/// feature has them.
macro_rules! compress {
    ($name:ident, $feature:literal, [u32; $n:literal] as $vector:ty, $register:ident,
     $splat:ident, $add:ident, $and:ident, $or:ident, $xor:ident, $left:ident, $right:ident) => {
        #[target_feature(enable = $feature)]
        fn $name(start: &[u32; 8], schedules: &mut Schedules<$n>) -> [[u32; $n]; 8] {
            let rotate = |x, by| $or($right(x, $splat(by)), $left(x, $splat(32 - by)));
            let big = |x, [a, b, c]: [i32; 3]| $xor($xor(rotate(x, a), rotate(x, b)), rotate(x, c));
            let small = |x, [a, b, c]: [i32; 3]| {
                $xor($xor(rotate(x, a), rotate(x, b)), $right(x, $splat(c)))
            };
            // The compiler would regroup the sums, and start with the terms that are ready last.
            let sum = |a, b| {
                let mut sum: $vector = $add(a, b);
                // SAFETY: there is no instruction.
                unsafe { asm!("/* {} */", inout($register) sum, options(pure, nomem, nostack)) };
                sum
            };

            // SAFETY: the sizes match, `Schedules` is aligned, and any bits make a vector or a word.
            let w = unsafe { &mut *std::ptr::from_mut(schedules).cast::<[$vector; 64]>() };
            let mut state = [$splat(0); 8];
            for (word, start) in state.iter_mut().zip(start) {
                *word = $splat(*start as i32);
            }
            for eighth in 0..8 {
                // Eight rounds bring every word back to its register.
                unrolled!(i in [0, 1, 2, 3, 4, 5, 6, 7] => {
                    let (t, [a, b, c, d, e, f, g, h]) = (8 * eighth + i, state);
                    let choice = $xor($and($xor(f, g), e), g);
                    let majority = $or($and($or(a, b), c), $and(a, b));
                    let early = sum(h, sum(w[t], $splat(CONSTANTS[t] as i32)));
                    let late = sum(sum(early, choice), big(e, [6, 11, 25]));
                    let own = sum(big(a, [2, 13, 22]), majority);
                    state = [$add(late, own), a, b, c, $add(late, d), e, f, g];
                    // The schedule fills the time in which a round waits for the last.
                    if eighth < 6 {
                        let older = $add($add(w[t], w[t + 9]), small(w[t + 1], [7, 18, 3]));
                        w[t + 16] = $add(older, small(w[t + 14], [17, 19, 10]));
                    }
                });
            }
            for (word, start) in state.iter_mut().zip(start) {
                *word = $add(*word, $splat(*start as i32));
            }
            // SAFETY: the sizes match, and any bits make a word.
            unsafe { transmute::<[$vector; 8], [[u32; $n]; 8]>(state) }
        }
    };
}

compress! {
    compress_512, "avx512f", [u32; 16] as __m512i, zmm_reg,
    _mm512_set1_epi32, _mm512_add_epi32, _mm512_and_si512, _mm512_or_si512, _mm512_xor_si512,
    _mm512_sllv_epi32, _mm512_srlv_epi32
}
compress! {
    compress_256, "avx2", [u32; 8] as __m256i, ymm_reg,
    _mm256_set1_epi32, _mm256_add_epi32, _mm256_and_si256, _mm256_or_si256, _mm256_xor_si256,
    _mm256_sllv_epi32, _mm256_srlv_epi32
}
compress! {
    compress_256_ternary, "avx512vl", [u32; 8] as __m256i, ymm_reg,
    _mm256_set1_epi32, _mm256_add_epi32, _mm256_and_si256, _mm256_or_si256, _mm256_xor_si256,
    _mm256_sllv_epi32, _mm256_srlv_epi32
}
