//! Vectors of one, two or four AES blocks.
//!
//! A value of a [`Simd`] type exists only on a CPU that has its instructions, so its methods are
//! safe, and so is the code written on them. They become single instructions only when inlined
//! into [`Simd::enable`]: everything in between must be `#[inline(always)]`.

use std::arch::x86_64::*;

use crate::low::Block;

pub trait Simd: Copy + Send + 'static {
    /// `BLOCKS` blocks, in which any bits are valid.
    type Vector: Copy;
    const BLOCKS: usize = size_of::<Self::Vector>() / size_of::<Block>();

    fn detect() -> Option<Self>;
    /// Run `work`, compiled with these instructions.
    fn enable<R>(self, work: impl FnOnce() -> R) -> R;
    fn splat(self, block: &Block) -> Self::Vector;
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn round<const DECRYPT: bool, const LAST: bool>(
        self,
        state: Self::Vector,
        key: Self::Vector,
    ) -> Self::Vector;
    /// Transpose each run of `BLOCKS` vectors, as a square of blocks.
    fn transpose(self, vectors: [Self::Vector; 4]) -> [Self::Vector; 4];

    /// Every CPU with wide AES has the narrow kind.
    #[inline(always)]
    fn narrow(self) -> Xmm {
        Xmm(())
    }

    #[inline(always)]
    fn load(self, blocks: &[Block]) -> Self::Vector {
        // SAFETY: the slice is as long as a vector, and any bits make one.
        unsafe { blocks[..Self::BLOCKS].as_ptr().cast::<Self::Vector>().read_unaligned() }
    }

    #[inline(always)]
    fn store(self, vector: Self::Vector, blocks: &mut [Block]) {
        let blocks = &mut blocks[..Self::BLOCKS];
        // SAFETY: the slice is as long as a vector.
        unsafe { blocks.as_mut_ptr().cast::<Self::Vector>().write_unaligned(vector) }
    }
}

/// `detect` and `enable`, from one list of features so that they cannot disagree.
macro_rules! features {
    ($($feature:tt),+) => {
        fn detect() -> Option<Self> {
            ($(is_x86_feature_detected!($feature))&&+).then_some(Self(()))
        }

        #[inline(always)]
        fn enable<R>(self, work: impl FnOnce() -> R) -> R {
            $(#[target_feature(enable = $feature)])+
            fn enabled<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            // SAFETY: `self` comes from `detect`, which saw each of these features.
            unsafe { enabled(work) }
        }
    };
}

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

    features!("aes");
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
    fn transpose(self, vectors: [__m128i; 4]) -> [__m128i; 4] {
        vectors
    }
}

impl Xmm {
    #[inline(always)]
    pub fn block(self, vector: __m128i) -> Block {
        let mut block = [[0; 16]];
        self.store(vector, &mut block);
        block[0]
    }

    /// The S-box on four bytes. Where all columns are equal, ShiftRows changes nothing.
    #[inline(always)]
    pub fn sub_word(self, word: u32) -> u32 {
        // SAFETY: `self` shows that the CPU has AES-NI.
        unsafe {
            let columns = _mm_aesenclast_si128(_mm_set1_epi32(word as i32), _mm_setzero_si128());
            _mm_cvtsi128_si32(columns) as u32
        }
    }

    #[inline(always)]
    pub fn inverse_mix_columns(self, block: &Block) -> Block {
        // SAFETY: `self` shows that the CPU has AES-NI.
        self.block(unsafe { _mm_aesimc_si128(self.splat(block)) })
    }

    /// Multiply by α, as XTS does: double each half, and pass on the bits that fell out.
    #[inline(always)]
    pub fn double(self, tweak: __m128i) -> __m128i {
        // SAFETY: every x86-64 has SSE2.
        unsafe {
            let fallen = _mm_srai_epi32::<31>(_mm_shuffle_epi32::<0b00_01_00_11>(tweak));
            let carries = _mm_and_si128(fallen, _mm_set_epi64x(1, 0x87));
            _mm_xor_si128(_mm_add_epi64(tweak, tweak), carries)
        }
    }
}

/// VAES on 256 bits.
#[derive(Clone, Copy)]
pub struct Ymm(());

impl Simd for Ymm {
    type Vector = __m256i;

    features!("aes", "avx2", "vaes");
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

    #[inline(always)]
    fn transpose(self, [a, b, c, d]: [__m256i; 4]) -> [__m256i; 4] {
        // SAFETY: `self` shows that the CPU has AVX2.
        unsafe {
            [
                _mm256_permute2x128_si256::<0x20>(a, b),
                _mm256_permute2x128_si256::<0x31>(a, b),
                _mm256_permute2x128_si256::<0x20>(c, d),
                _mm256_permute2x128_si256::<0x31>(c, d),
            ]
        }
    }
}

/// VAES on 512 bits.
#[derive(Clone, Copy)]
pub struct Zmm(());

impl Simd for Zmm {
    type Vector = __m512i;

    features!("aes", "avx512f", "vaes");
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
    fn transpose(self, [a, b, c, d]: [__m512i; 4]) -> [__m512i; 4] {
        const FRONTS: i32 = 0b01_00_01_00;
        const BACKS: i32 = 0b11_10_11_10;
        const EVENS: i32 = 0b10_00_10_00;
        const ODDS: i32 = 0b11_01_11_01;
        // SAFETY: `self` shows that the CPU has AVX-512F.
        unsafe {
            let fronts =
                (_mm512_shuffle_i64x2::<FRONTS>(a, b), _mm512_shuffle_i64x2::<FRONTS>(c, d));
            let backs = (_mm512_shuffle_i64x2::<BACKS>(a, b), _mm512_shuffle_i64x2::<BACKS>(c, d));
            [
                _mm512_shuffle_i64x2::<EVENS>(fronts.0, fronts.1),
                _mm512_shuffle_i64x2::<ODDS>(fronts.0, fronts.1),
                _mm512_shuffle_i64x2::<EVENS>(backs.0, backs.1),
                _mm512_shuffle_i64x2::<ODDS>(backs.0, backs.1),
            ]
        }
    }
}

/// Ask for the cache line `ahead` bytes past the start of `items`, which may be beyond their end.
#[inline(always)]
pub fn prefetch<T>(items: &[T], ahead: usize) {
    // SAFETY: every x86-64 has SSE, and a prefetch never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().cast::<i8>().wrapping_add(ahead)) }
}

#[cfg(test)]
pub mod emulated;
