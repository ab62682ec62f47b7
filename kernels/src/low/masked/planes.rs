//! Bit planes: word `i` holds bit `i` of many values, so one instruction is one gate for them all.
//!
//! The layout is that of Käsper and Schwabe ("Faster and Timing-Attack Resistant AES-GCM"). Each
//! byte of a word is one byte of the state, in eight blocks. So ShiftRows is a byte shuffle.

use super::shares::{Element, State, Value};
use crate::low::words::{MAX_WORD_BYTES, Word, unrolled};

#[derive(Clone, Copy)]
pub struct Planes<W, const N: usize>(pub [W; N]);

/// `$count` planes from an expression in the plane's number. `array::from_fn` would do, but its
/// closure is compiled without the word's instruction set. So would a loop, but the compiler takes a
/// minute over the hundreds that end up in one function.
macro_rules! planes {
    ($count:expr, $i:ident => $plane:expr) => {
        planes!($count, $i in 0 1 2 3 4 5 6 7 => $plane)
    };
    ($count:expr, $i:ident in $($number:literal)* => $plane:expr) => {{
        let mut planes = Planes([W::splat(0); $count]);
        $(if const { $number < $count } {
            let $i: usize = $number;
            planes.0[$i] = $plane;
        })*
        planes
    }};
}

impl<W: Word, const N: usize> Planes<W, N> {
    /// The same block everywhere.
    #[inline(always)]
    pub fn broadcast(bits: &[[u8; MAX_WORD_BYTES]; N]) -> Self {
        planes!(N, i => W::load(&bits[i]))
    }

    /// A map that is linear over GF(2), given by what it makes of each single bit.
    #[inline(always)]
    pub fn linear(self, images: [u8; N]) -> Self {
        let mut sum = Self([W::splat(0); N]);
        unrolled!(j in [0, 1, 2, 3, 4, 5, 6, 7] => if let Some(plane) = self.0.get(j) {
            sum = sum.xor(planes!(N, i => plane.and(all_or_none(images[j % N], i))));
        });
        sum
    }

    /// The same value everywhere.
    #[inline(always)]
    pub fn constant(value: u8) -> Self {
        planes!(N, i => all_or_none(value, i))
    }

    /// The two coefficients over the subfield, whose `HALF` is `N / 2`.
    #[inline(always)]
    pub fn halves<const HALF: usize>(self) -> [Planes<W, HALF>; 2] {
        [planes!(HALF, i => self.0[i]), planes!(HALF, i => self.0[HALF + i])]
    }

    #[inline(always)]
    pub fn join<const HALF: usize>(low: Planes<W, HALF>, high: Planes<W, HALF>) -> Self {
        planes!(N, i => if i < HALF { low.0[i] } else { high.0[i - HALF] })
    }
}

#[inline(always)]
fn all_or_none<W: Word>(value: u8, bit: usize) -> W {
    W::splat(u32::from(value >> bit & 1).wrapping_neg())
}

impl<W: Word> Planes<W, 8> {
    /// Turns eight words of blocks into planes, and back.
    #[inline(always)]
    pub fn transpose(mut self) -> Self {
        unrolled!((distance, low_bits) in [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f)] => {
            for i in 0..8 {
                if i & distance == 0 {
                    let (a, b, bits) = (self.0[i], self.0[i + distance], distance as u32);
                    let difference = a.rotate_left(32 - bits).xor(b).and(W::splat(low_bits));
                    self.0[i] = a.xor(difference.rotate_left(bits));
                    self.0[i + distance] = b.xor(difference);
                }
            }
        });
        self
    }
}

impl<W: Word, const N: usize> Value for Planes<W, N> {
    const BYTES: usize = N * W::BYTES;
    const FREE_BARRIER: bool = W::FREE_BARRIER;

    #[inline(always)]
    fn from_bytes(bytes: &[u8]) -> Self {
        planes!(N, i => W::load(&bytes[i * W::BYTES..]))
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        planes!(N, i => self.0[i].xor(other.0[i]))
    }

    #[inline(always)]
    fn opaque(self) -> Self {
        planes!(N, i => self.0[i].opaque())
    }

    /// Reports each block apart from the others, which in a real register would be noise.
    fn hamming_weights(self, _: usize, mut report: impl FnMut(usize, usize, u8)) {
        let mut bytes = [0; MAX_WORD_BYTES];
        for bit in 0..8 {
            let bits =
                self.0.map(|plane| plane.rotate_left((32 - bit) % 32).and(W::splat(0x0101_0101)));
            bits.into_iter().fold(W::splat(0), W::wrapping_add).store(&mut bytes);
            for (i, &weight) in bytes[..W::BYTES].iter().enumerate() {
                report((bit as usize * W::BYTES + i) / 16, i % 16, weight);
            }
        }
    }
}

impl<W: Word> State for Planes<W, 8> {
    #[inline(always)]
    fn shift_rows(self) -> Self {
        planes!(8, i => self.0[i].shift_rows())
    }

    #[inline(always)]
    fn rotate_columns(self, rows: u32) -> Self {
        planes!(8, i => self.0[i].rotate_left(32 - 8 * rows))
    }

    #[inline(always)]
    fn double(self) -> Self {
        self.linear([0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80, 0x1b])
    }
}

/// GF(4) in the basis (w, w²), where w² + w = 1.
impl<W: Word> Element for Planes<W, 2> {
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let ([a0, a1], [b0, b1]) = (self.0, other.0);
        let common = a0.xor(a1).and(b0.xor(b1));
        Self([a0.and(b0).xor(common), a1.and(b1).xor(common)])
    }
}

/// GF(16) over GF(4) in the basis (z, z⁴), where z² + z = w.
impl<W: Word> Element for Planes<W, 4> {
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        const TIMES_W: [u8; 2] = [0b10, 0b11];
        let ([a0, a1], [b0, b1]) = (self.halves::<2>(), other.halves());
        let common = a0.xor(a1).mul(b0.xor(b1)).linear(TIMES_W);
        Self::join(a0.mul(b0).xor(common), a1.mul(b1).xor(common))
    }
}
