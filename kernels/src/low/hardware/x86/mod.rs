//! The back ends `vaes512`, `vaes256` and `aesni`: x86's AES instructions, at three widths.

#[cfg(test)]
mod emulated;

use std::arch::asm;
use std::arch::x86_64::*;

use super::backend;
use super::simd::{OneBlock, Simd, features};
use crate::low::{Backend, Block};

/// Fastest first.
pub static BACKENDS: &[Backend<16>] = &[
    backend::<Zmm>("vaes512"),
    backend::<Ymm>("vaes256"),
    backend::<Xmm>("aesni"),
    #[cfg(test)]
    backend::<emulated::Emulated<Zmm>>("emulated512"),
    #[cfg(test)]
    backend::<emulated::Emulated<Ymm>>("emulated256"),
];

/// How many vectors of chains advance together: a round takes up to four cycles, and two can start
/// in each.
pub const CHAIN_DEPTH: usize = 8;

pub type Narrow = Xmm;

/// `round`, from a width's four AES intrinsics.
macro_rules! round {
    ($encrypt:ident, $encrypt_last:ident, $decrypt:ident, $decrypt_last:ident) => {
        #[inline(always)]
        fn round<const DECRYPT: bool, const LAST: bool>(
            self,
            state: Self::Vector,
            key: Self::Vector,
        ) -> Self::Vector {
            // SAFETY: `self` shows that the CPU has AES at this width.
            unsafe {
                match (DECRYPT, LAST) {
                    (false, false) => $encrypt(state, key),
                    (false, true) => $encrypt_last(state, key),
                    (true, false) => $decrypt(state, key),
                    (true, true) => $decrypt_last(state, key),
                }
            }
        }
    };
}

/// AES-NI.
#[derive(Clone, Copy)]
pub struct Xmm(());

impl Simd for Xmm {
    type Vector = __m128i;

    features!(is_x86_feature_detected: "aes");
    round!(_mm_aesenc_si128, _mm_aesenclast_si128, _mm_aesdec_si128, _mm_aesdeclast_si128);

    #[inline(always)]
    fn splat(self, block: &Block) -> __m128i {
        self.load(std::slice::from_ref(block))
    }

    #[inline(always)]
    fn xor(self, a: __m128i, b: __m128i) -> __m128i {
        // SAFETY: every x86-64 has SSE2.
        unsafe { _mm_xor_si128(a, b) }
    }

    #[inline(always)]
    fn gather(self, block: impl Fn(usize) -> Block) -> __m128i {
        self.splat(&block(0))
    }

    #[inline(always)]
    fn pin(self, mut vector: __m128i) -> __m128i {
        // SAFETY: there is no instruction.
        unsafe {
            asm!("/* {} */", inout(xmm_reg) vector, options(nomem, nostack, preserves_flags));
        }
        vector
    }
}

impl OneBlock for Xmm {
    #[inline(always)]
    fn implied_by(_: impl Simd) -> Self {
        Self(())
    }

    #[inline(always)]
    fn sub_word(self, word: u32) -> u32 {
        // SAFETY: `self` shows that the CPU has AES-NI.
        unsafe {
            let columns = _mm_aesenclast_si128(_mm_set1_epi32(word as i32), _mm_setzero_si128());
            _mm_cvtsi128_si32(columns) as u32
        }
    }

    #[inline(always)]
    fn inverse_mix_columns(self, block: &Block) -> Block {
        // SAFETY: `self` shows that the CPU has AES-NI.
        self.block(unsafe { _mm_aesimc_si128(self.splat(block)) })
    }

    #[inline(always)]
    fn double(self, tweak: __m128i) -> __m128i {
        // SAFETY: every x86-64 has SSE2.
        unsafe {
            let top_bits = _mm_srai_epi32::<31>(_mm_shuffle_epi32::<0b00_01_00_11>(tweak));
            let carries = _mm_and_si128(top_bits, _mm_set_epi64x(1, 0x87));
            _mm_xor_si128(_mm_add_epi64(tweak, tweak), carries)
        }
    }
}

/// VAES on 256 bits.
#[derive(Clone, Copy)]
pub struct Ymm(());

impl Simd for Ymm {
    type Vector = __m256i;

    features!(is_x86_feature_detected: "aes", "avx2", "vaes");
    round!(
        _mm256_aesenc_epi128,
        _mm256_aesenclast_epi128,
        _mm256_aesdec_epi128,
        _mm256_aesdeclast_epi128
    );

    #[inline(always)]
    fn splat(self, block: &Block) -> __m256i {
        // SAFETY: `self` shows that the CPU has AVX2.
        unsafe { _mm256_broadcastsi128_si256(self.narrow().splat(block)) }
    }

    #[inline(always)]
    fn xor(self, a: __m256i, b: __m256i) -> __m256i {
        // SAFETY: `self` shows that the CPU has AVX2.
        unsafe { _mm256_xor_si256(a, b) }
    }

    /// A blend, pinned so that it stays one: on Zen 3 an insertion takes a turn from the AES unit.
    #[inline(always)]
    fn gather(self, block: impl Fn(usize) -> Block) -> __m256i {
        let (low, high) = (self.narrow().splat(&block(0)), self.pin(self.splat(&block(1))));
        // SAFETY: `self` shows that the CPU has AVX2.
        unsafe { _mm256_blend_epi32::<0xf0>(_mm256_castsi128_si256(low), high) }
    }

    #[inline(always)]
    fn pin(self, vector: __m256i) -> __m256i {
        #[inline]
        #[target_feature(enable = "avx")]
        fn pin(mut vector: __m256i) -> __m256i {
            // SAFETY: there is no instruction.
            unsafe {
                asm!("/* {} */", inout(ymm_reg) vector, options(nomem, nostack, preserves_flags));
            }
            vector
        }
        // SAFETY: `self` shows that the CPU has AVX2.
        unsafe { pin(vector) }
    }
}

/// VAES on 512 bits.
#[derive(Clone, Copy)]
pub struct Zmm(());

impl Simd for Zmm {
    type Vector = __m512i;

    features!(is_x86_feature_detected: "aes", "avx512f", "vaes");
    round!(
        _mm512_aesenc_epi128,
        _mm512_aesenclast_epi128,
        _mm512_aesdec_epi128,
        _mm512_aesdeclast_epi128
    );

    #[inline(always)]
    fn splat(self, block: &Block) -> __m512i {
        // SAFETY: `self` shows that the CPU has AVX-512F.
        unsafe { _mm512_broadcast_i32x4(self.narrow().splat(block)) }
    }

    #[inline(always)]
    fn xor(self, a: __m512i, b: __m512i) -> __m512i {
        // SAFETY: `self` shows that the CPU has AVX-512F.
        unsafe { _mm512_xor_si512(a, b) }
    }

    #[inline(always)]
    fn gather(self, block: impl Fn(usize) -> Block) -> __m512i {
        let xmm = self.narrow();
        // SAFETY: `self` shows that the CPU has AVX-512F, which implies AVX2.
        unsafe {
            let low = _mm256_set_m128i(xmm.splat(&block(1)), xmm.splat(&block(0)));
            let high = _mm256_set_m128i(xmm.splat(&block(3)), xmm.splat(&block(2)));
            _mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high)
        }
    }
}

/// Ask for the cache line `ahead` bytes past the start of `items`, which may be beyond their end.
#[inline(always)]
pub fn prefetch<T: ?Sized>(items: *const T, ahead: usize) {
    // SAFETY: every x86-64 has SSE, and a prefetch never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(items.cast::<i8>().wrapping_add(ahead)) }
}
