//! Vectors of one, two or four AES blocks.
//!
//! A value of a [`Simd`] type exists only on a CPU that has its instructions, so its methods are
//! safe, and so is the code written on them. They become single instructions only when inlined
//! into [`Simd::enable`]: everything in between must be `#[inline(always)]`.

use std::arch::asm;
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
    /// A vector of blocks that lie apart, each asked for by its place.
    fn gather(self, block: impl Fn(usize) -> Block) -> Self::Vector;

    /// The same vector, which the compiler must have in a register by now, and cannot see into. It
    /// would otherwise regroup or put off the work that makes it. 512-bit vectors, with twice the
    /// registers, are left to the compiler.
    #[inline(always)]
    fn pin(self, vector: Self::Vector) -> Self::Vector {
        vector
    }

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

    /// Hand over each block with its place.
    #[inline(always)]
    fn scatter(self, vector: Self::Vector, put: impl Fn(usize, Block)) {
        let mut blocks = [[0; 16]; 4];
        self.store(vector, &mut blocks);
        for (place, block) in blocks[..Self::BLOCKS].iter().enumerate() {
            put(place, *block);
        }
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

#[cfg(test)]
pub mod emulated;
