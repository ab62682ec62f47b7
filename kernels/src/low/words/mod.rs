//! Vectors of 32-bit lanes, with the few operations that bitsliced AES and ChaCha need.
//!
//! Code is written once, as a [`WordOp`] over any [`Word`], and [`Width::run`] compiles it for each
//! instruction set. Everything that it calls must be `#[inline(always)]`, or it is compiled
//! without that instruction set.

#[cfg(target_arch = "aarch64")]
mod arm;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::hint::black_box;

/// A vector whose every 16 bytes are laid out like an AES block: a lane is a column.
pub trait Word: Copy {
    const BYTES: usize;
    /// Whether [`Word::opaque`] costs no instruction.
    const FREE_BARRIER: bool = false;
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
    /// The same word, of which the optimiser knows nothing.
    fn opaque(self) -> Self;
}

/// The largest [`Word::BYTES`].
pub const MAX_WORD_BYTES: usize = 64;

/// Where each byte of a block comes from in ShiftRows.
pub const SHIFT_ROWS: [u8; 16] = [0, 5, 10, 15, 4, 9, 14, 3, 8, 13, 2, 7, 12, 1, 6, 11];

/// A `for` loop that is sure to be unrolled, so that its constants fold away.
macro_rules! unrolled {
    ($item:pat in [$($value:expr),*] => $body:expr) => {
        $({
            let $item = $value;
            $body
        })*
    };
}
pub(super) use unrolled;

/// Aligns the caller's stack frame as for a `T`. The compiler does not do so for spilled registers
/// alone, and one that straddles two cache lines takes twice as long to store and to load.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn align_stack<T>() {
    black_box(&mut std::mem::MaybeUninit::<T>::uninit());
}

/// Work that can be done on words of any width.
pub trait WordOp {
    fn run<W: Word>(self);
}

/// A kind of word that this CPU has. Holding one is the proof.
#[derive(Clone, Copy, Debug)]
pub struct Width(Kind);

#[derive(Clone, Copy, Debug)]
enum Kind {
    Portable,
    #[cfg(target_arch = "aarch64")]
    Neon,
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
            #[cfg(target_arch = "aarch64")]
            (Kind::Neon, cfg!(target_endian = "little")),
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
            #[cfg(target_arch = "aarch64")]
            Kind::Neon => arm::Neon::BYTES,
            #[cfg(target_arch = "x86_64")]
            Kind::HalfAvx2 => x86::HalfAvx2::BYTES,
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2 => x86::Avx2::BYTES,
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512 => x86::Avx512::BYTES,
        }
    }

    pub fn run(self, op: impl WordOp) {
        match self.0 {
            Kind::Portable => Self::run_portable(op),
            #[cfg(target_arch = "aarch64")]
            Kind::Neon => op.run::<arm::Neon>(),
            // SAFETY: `all` makes this width only on a CPU with AVX2.
            #[cfg(target_arch = "x86_64")]
            Kind::HalfAvx2 => unsafe { x86::run_half_avx2(op) },
            // SAFETY: the same.
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2 => unsafe { x86::run_avx2(op) },
            // SAFETY: `all` makes this width only on a CPU with AVX-512BW.
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512 => unsafe { x86::run_avx512(op) },
        }
    }

    /// The same as `PORTABLE.run(op)`, without compiling `op` for the other widths.
    pub fn run_portable(op: impl WordOp) {
        op.run::<Portable>();
    }
}

/// Four lanes in one integer. As an array they would take the compiler several times as long.
#[derive(Clone, Copy)]
struct Portable(u128);

impl Portable {
    /// Takes the bits of `mask` in each lane from `other`.
    #[inline(always)]
    fn blend(self, other: u128, mask: u32) -> Self {
        let mask = Self::splat(mask).0;
        Self(self.0 & !mask | other & mask)
    }
}

impl Word for Portable {
    const BYTES: usize = 16;

    #[inline(always)]
    fn splat(lane: u32) -> Self {
        Self(u128::from(lane) * 0x1_0000_0001_0000_0001_0000_0001)
    }

    #[inline(always)]
    fn load(bytes: &[u8]) -> Self {
        Self(u128::from_le_bytes(bytes.as_chunks().0[0]))
    }

    #[inline(always)]
    fn store(self, bytes: &mut [u8]) {
        bytes.as_chunks_mut().0[0] = self.0.to_le_bytes();
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self(self.0 ^ other.0)
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline(always)]
    fn wrapping_add(self, other: Self) -> Self {
        // The top bits are added apart, so that no carry leaves its lane.
        let top = Self::splat(1 << 31).0;
        Self(((self.0 & !top) + (other.0 & !top)) ^ ((self.0 ^ other.0) & top))
    }

    #[inline(always)]
    fn rotate_left(self, bits: u32) -> Self {
        Self(self.0 << bits).blend(self.0 >> (32 - bits), (1 << bits) - 1)
    }

    #[inline(always)]
    fn shift_rows(self) -> Self {
        let half = self.blend(self.0.rotate_right(64), 0xffff_0000);
        half.blend(half.0.rotate_right(32), 0xff00_ff00)
    }

    #[inline(always)]
    fn opaque(self) -> Self {
        black_box(self)
    }
}
