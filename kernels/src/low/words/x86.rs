//! Words in the registers of AVX2 and AVX-512.

use std::arch::asm;
use std::arch::x86_64::*;

use super::{SHIFT_ROWS, Word, WordOp, align_stack};

/// Defines a word over one register type. Outside `words` the type has no name, so its
/// methods are reached only through `$run`, which needs the CPU feature.
macro_rules! word {
    ($name:ident($register:ty, $class:ident), $run:ident, $feature:literal, $splat:ident, $xor:ident,
     $and:ident, $add:ident, $left:ident, $right:ident, $shuffle:ident) => {
        #[derive(Clone, Copy)]
        pub(super) struct $name($register);

        #[target_feature(enable = $feature)]
        pub(super) fn $run(op: impl WordOp) {
            align_stack::<$register>();
            op.run::<$name>();
        }

        impl Word for $name {
            const BYTES: usize = size_of::<$register>();
            const FREE_BARRIER: bool = true;

            #[inline(always)]
            fn splat(lane: u32) -> Self {
                // SAFETY: the CPU has the feature; see the macro.
                Self(unsafe { $splat(lane.cast_signed()) })
            }

            #[inline(always)]
            fn load(bytes: &[u8]) -> Self {
                let source = bytes[..Self::BYTES].as_ptr().cast::<$register>();
                // SAFETY: the slice is one register long, and any bits make a register.
                Self(unsafe { source.read_unaligned() })
            }

            #[inline(always)]
            fn store(self, bytes: &mut [u8]) {
                let target = bytes[..Self::BYTES].as_mut_ptr().cast::<$register>();
                // SAFETY: the slice is one register long.
                unsafe { target.write_unaligned(self.0) }
            }

            #[inline(always)]
            fn xor(self, other: Self) -> Self {
                // SAFETY: the CPU has the feature; see the macro.
                Self(unsafe { $xor(self.0, other.0) })
            }

            #[inline(always)]
            fn and(self, other: Self) -> Self {
                // SAFETY: the CPU has the feature; see the macro.
                Self(unsafe { $and(self.0, other.0) })
            }

            #[inline(always)]
            fn wrapping_add(self, other: Self) -> Self {
                // SAFETY: the CPU has the feature; see the macro.
                Self(unsafe { $add(self.0, other.0) })
            }

            #[inline(always)]
            fn rotate_left(self, bits: u32) -> Self {
                // With a constant count the compiler makes this one rotate or byte shuffle.
                let (up, down) = (Self::splat(bits).0, Self::splat(32 - bits).0);
                // SAFETY: the CPU has the feature; see the macro.
                Self(unsafe { $xor($left(self.0, up), $right(self.0, down)) })
            }

            #[inline(always)]
            fn shift_rows(self) -> Self {
                let order = Self::load([SHIFT_ROWS; 4].as_flattened());
                // SAFETY: the CPU has the feature; see the macro.
                Self(unsafe { $shuffle(self.0, order.0) })
            }

            /// Unlike `black_box`, this leaves the word in its register.
            #[inline(always)]
            fn opaque(self) -> Self {
                #[inline]
                #[target_feature(enable = $feature)]
                fn hide(mut word: $register) -> $register {
                    // SAFETY: there is no instruction, only a comment.
                    unsafe {
                        asm!("/* {} */", inout($class) word,
                             options(pure, nomem, nostack, preserves_flags));
                    }
                    word
                }
                // SAFETY: the CPU has the feature; see the macro.
                Self(unsafe { hide(self.0) })
            }
        }
    };
}

word! {
    HalfAvx2(__m128i, xmm_reg), run_half_avx2, "avx2", _mm_set1_epi32, _mm_xor_si128,
    _mm_and_si128, _mm_add_epi32, _mm_sllv_epi32, _mm_srlv_epi32,
    _mm_shuffle_epi8
}
word! {
    Avx2(__m256i, ymm_reg), run_avx2, "avx2", _mm256_set1_epi32, _mm256_xor_si256,
    _mm256_and_si256, _mm256_add_epi32, _mm256_sllv_epi32, _mm256_srlv_epi32,
    _mm256_shuffle_epi8
}
word! {
    Avx512(__m512i, zmm_reg), run_avx512, "avx512bw", _mm512_set1_epi32, _mm512_xor_si512,
    _mm512_and_si512, _mm512_add_epi32, _mm512_sllv_epi32, _mm512_srlv_epi32,
    _mm512_shuffle_epi8
}
