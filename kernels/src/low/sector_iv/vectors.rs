//! The compression function of FIPS 180-4, on one block in each word of a vector.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::{CONSTANTS, Compress, Schedules};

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
    ($name:ident, $feature:literal, [u32; $n:literal] as $vector:ty,
     $splat:ident, $add:ident, $and:ident, $or:ident, $xor:ident, $left:ident, $right:ident) => {
        #[target_feature(enable = $feature)]
        fn $name(start: &[u32; 8], schedules: &mut Schedules<$n>) -> [[u32; $n]; 8] {
            let rotate = |x, by| $or($right(x, $splat(by)), $left(x, $splat(32 - by)));
            let big = |x, [a, b, c]: [i32; 3]| $xor($xor(rotate(x, a), rotate(x, b)), rotate(x, c));
            let small = |x, [a, b, c]: [i32; 3]| {
                $xor($xor(rotate(x, a), rotate(x, b)), $right(x, $splat(c)))
            };

            // SAFETY: the sizes match, `Schedules` is aligned, and any bits make a vector or a word.
            let w = unsafe { &mut *std::ptr::from_mut(schedules).cast::<[$vector; 64]>() };
            for t in 16..64 {
                let mixed = $add(small(w[t - 15], [7, 18, 3]), small(w[t - 2], [17, 19, 10]));
                w[t] = $add($add(w[t - 16], w[t - 7]), mixed);
            }
            let mut state = [$splat(0); 8];
            for (word, start) in state.iter_mut().zip(start) {
                *word = $splat(*start as i32);
            }
            for (words, constants) in w.chunks_exact(8).zip(CONSTANTS.chunks_exact(8)) {
                // Eight rounds bring every word back to its register.
                for (word, constant) in words.iter().zip(constants) {
                    let [a, b, c, d, e, f, g, h] = state;
                    let choice = $xor($and($xor(f, g), e), g);
                    let majority = $or($and($or(a, b), c), $and(a, b));
                    let t = $add($add(h, *word), $splat(*constant as i32));
                    let t = $add($add(t, choice), big(e, [6, 11, 25]));
                    let u = $add(big(a, [2, 13, 22]), majority);
                    state = [$add(t, u), a, b, c, $add(t, d), e, f, g];
                }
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
    compress_512, "avx512f", [u32; 16] as __m512i,
    _mm512_set1_epi32, _mm512_add_epi32, _mm512_and_si512, _mm512_or_si512, _mm512_xor_si512,
    _mm512_sllv_epi32, _mm512_srlv_epi32
}
compress! {
    compress_256, "avx2", [u32; 8] as __m256i,
    _mm256_set1_epi32, _mm256_add_epi32, _mm256_and_si256, _mm256_or_si256, _mm256_xor_si256,
    _mm256_sllv_epi32, _mm256_srlv_epi32
}
compress! {
    compress_256_ternary, "avx512vl", [u32; 8] as __m256i,
    _mm256_set1_epi32, _mm256_add_epi32, _mm256_and_si256, _mm256_or_si256, _mm256_xor_si256,
    _mm256_sllv_epi32, _mm256_srlv_epi32
}
