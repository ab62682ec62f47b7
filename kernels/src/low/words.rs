//! Vectors of 32-bit lanes, with the few operations that bitsliced AES and ChaCha need.
//!
//! Code is written once, as a [`Job`] over any [`Word`], and [`Width::run`] compiles it for each
//! instruction set. Everything that a job calls must be `#[inline(always)]`, or it is compiled
//! without that instruction set.

/// A vector whose every 16 bytes are laid out like an AES block: a lane is a column.
pub trait Word: Copy {
    const BYTES: usize;
    fn splat(lane: u32) -> Self;
    /// Reads the first `BYTES` of `bytes`, as little-endian lanes.
    fn load(bytes: &[u8]) -> Self;
    /// Writes the first `BYTES` of `bytes`.
    fn store(self, bytes: &mut [u8]);
    fn xor(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn wrapping_add(self, other: Self) -> Self;
    /// Rotates each lane by fewer than 32 bits.
    fn rotate_left(self, bits: u32) -> Self;
    /// AES's ShiftRows on every 16 bytes.
    fn shift_rows(self) -> Self;
}

/// The largest [`Word::BYTES`].
pub const MAX_WORD_BYTES: usize = 64;

/// Where each byte of a block comes from in ShiftRows.
pub const SHIFT_ROWS: [u8; 16] = [0, 5, 10, 15, 4, 9, 14, 3, 8, 13, 2, 7, 12, 1, 6, 11];

/// Work that can be done on words of any width.
pub trait Job {
    fn run<W: Word>(self);
}

/// A kind of word that this CPU has. Holding one is the proof.
#[derive(Clone, Copy, Debug)]
pub struct Width(Kind);

#[derive(Clone, Copy, Debug)]
enum Kind {
    Portable,
    #[cfg(target_arch = "x86_64")]
    HalfAvx2,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Width {
    pub const PORTABLE: Self = Self(Kind::Portable);

    /// Every width of this CPU: the portable one, then its vectors from the narrowest.
    pub fn all() -> impl Iterator<Item = Self> {
        [
            (Kind::Portable, true),
            #[cfg(target_arch = "x86_64")]
            (Kind::HalfAvx2, is_x86_feature_detected!("avx2")),
            #[cfg(target_arch = "x86_64")]
            (Kind::Avx2, is_x86_feature_detected!("avx2")),
            #[cfg(target_arch = "x86_64")]
            (Kind::Avx512, is_x86_feature_detected!("avx512bw")),
        ]
        .into_iter()
        .filter_map(|(kind, present)| present.then_some(Self(kind)))
    }

    /// The quickest way to work on one word of `bytes`, or else the widest.
    pub fn fitting(bytes: usize) -> Self {
        let mut vectors = Self::all().skip(1);
        vectors.find(|width| width.bytes() >= bytes).unwrap_or_else(Self::widest)
    }

    pub fn widest() -> Self {
        Self::all().last().unwrap_or(Self::PORTABLE)
    }

    pub fn bytes(self) -> usize {
        match self.0 {
            Kind::Portable => Portable::BYTES,
            #[cfg(target_arch = "x86_64")]
            Kind::HalfAvx2 => x86::HalfAvx2::BYTES,
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2 => x86::Avx2::BYTES,
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512 => x86::Avx512::BYTES,
        }
    }

    pub fn run(self, job: impl Job) {
        match self.0 {
            Kind::Portable => Self::run_portable(job),
            // SAFETY: `all` makes this width only on a CPU with AVX2.
            #[cfg(target_arch = "x86_64")]
            Kind::HalfAvx2 => unsafe { x86::run_half_avx2(job) },
            // SAFETY: the same.
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2 => unsafe { x86::run_avx2(job) },
            // SAFETY: `all` makes this width only on a CPU with AVX-512BW.
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512 => unsafe { x86::run_avx512(job) },
        }
    }

    /// The same as `PORTABLE.run(job)`, without compiling the job for the other widths.
    pub fn run_portable(job: impl Job) {
        job.run::<Portable>();
    }
}

/// Four plain lanes, which the compiler may keep in one SSE2 or NEON register.
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Portable([u32; 4]);

impl Portable {
    #[inline(always)]
    fn zip(self, other: Self, operation: impl Fn(u32, u32) -> u32) -> Self {
        Self(std::array::from_fn(|i| operation(self.0[i], other.0[i])))
    }
}

impl Word for Portable {
    const BYTES: usize = 16;

    #[inline(always)]
    fn splat(lane: u32) -> Self {
        Self([lane; 4])
    }

    #[inline(always)]
    fn load(bytes: &[u8]) -> Self {
        let (lanes, _) = bytes[..16].as_chunks();
        Self(std::array::from_fn(|i| u32::from_le_bytes(lanes[i])))
    }

    #[inline(always)]
    fn store(self, bytes: &mut [u8]) {
        bytes[..16].copy_from_slice(self.0.map(u32::to_le_bytes).as_flattened());
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        self.zip(other, |a, b| a ^ b)
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        self.zip(other, |a, b| a & b)
    }

    #[inline(always)]
    fn wrapping_add(self, other: Self) -> Self {
        self.zip(other, u32::wrapping_add)
    }

    #[inline(always)]
    fn rotate_left(self, bits: u32) -> Self {
        self.zip(Self::splat(bits), u32::rotate_left)
    }

    #[inline(always)]
    fn shift_rows(self) -> Self {
        let [a, b, c, d] = self.0;
        let select = |mask: u32| move |stay: u32, moved: u32| stay & !mask | moved & mask;
        let half = self.zip(Self([c, d, a, b]), select(0xffff_0000));
        let [a, b, c, d] = half.0;
        half.zip(Self([b, c, d, a]), select(0xff00_ff00))
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{Job, SHIFT_ROWS, Word};

    /// Defines a word over one register type. Outside this file the type has no name, so its
    /// methods are reached only through `$run`, which needs the CPU feature.
    macro_rules! word {
        ($name:ident($register:ty), $run:ident, $feature:literal, $splat:ident, $xor:ident,
         $and:ident, $add:ident, $left:ident, $right:ident, $shuffle:ident) => {
            #[derive(Clone, Copy)]
            pub(super) struct $name($register);

            #[target_feature(enable = $feature)]
            pub(super) fn $run(job: impl Job) {
                job.run::<$name>();
            }

            impl Word for $name {
                const BYTES: usize = size_of::<$register>();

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
            }
        };
    }

    word! {
        HalfAvx2(__m128i), run_half_avx2, "avx2", _mm_set1_epi32, _mm_xor_si128,
        _mm_and_si128, _mm_add_epi32, _mm_sllv_epi32, _mm_srlv_epi32,
        _mm_shuffle_epi8
    }
    word! {
        Avx2(__m256i), run_avx2, "avx2", _mm256_set1_epi32, _mm256_xor_si256,
        _mm256_and_si256, _mm256_add_epi32, _mm256_sllv_epi32, _mm256_srlv_epi32,
        _mm256_shuffle_epi8
    }
    word! {
        Avx512(__m512i), run_avx512, "avx512bw", _mm512_set1_epi32, _mm512_xor_si512,
        _mm512_and_si512, _mm512_add_epi32, _mm512_sllv_epi32, _mm512_srlv_epi32,
        _mm512_shuffle_epi8
    }
}
