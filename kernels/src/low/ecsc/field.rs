//! Arithmetic modulo p = 2^160 − 2^31 − 1, the prime of secp160r1.

use std::ops::{Add, Mul, Sub};

const LIMB_BITS: u32 = 54;
const LIMB: u64 = (1 << LIMB_BITS) - 1;
/// The bits of the third limb that lie below 2^160.
const TOP_BITS: u32 = 160 - 2 * LIMB_BITS;
const TOP: u64 = (1 << TOP_BITS) - 1;
/// 2^160 modulo p.
const WRAP: u64 = (1 << 31) + 1;
/// 32p, with limbs just below 2^57: more than any limb that is subtracted.
const MULTIPLE_OF_P: [u64; 3] = [8 * (LIMB + 1 - 4 * WRAP), 8 * LIMB, 8 * LIMB];

/// Three limbs, 54 bits apart, with spare bits above so that sums need no carries.
///
/// A product's limbs barely pass 2^54. What is subtracted may be a sum of up to seven products.
/// What is multiplied may have limbs up to 2^58: one subtraction and a few additions.
/// [`Self::carried`] makes anything as small as a product again.
#[derive(Clone, Copy)]
pub struct Field([u64; 3]);

impl Field {
    pub const ZERO: Self = Self([0; 3]);
    pub const ONE: Self = Self([1, 0, 0]);

    /// The number `high` · 2^32 + `low`.
    pub const fn new(high: u128, low: u32) -> Self {
        let bottom = (high as u64) << 32 | low as u64;
        Self([bottom & LIMB, (high >> 22) as u64 & LIMB, (high >> 76) as u64])
    }

    /// The least residue, big-endian.
    #[inline]
    pub fn to_bytes(self) -> [u8; 20] {
        let [a, b, c] = self.least_residue();
        let high = u128::from(c) << 76 | u128::from(b) << 22 | u128::from(a >> 32);
        let mut bytes = [0; 20];
        bytes[..16].copy_from_slice(&high.to_be_bytes());
        bytes[16..].copy_from_slice(&(a as u32).to_be_bytes());
        bytes
    }

    pub fn is_zero(self) -> bool {
        self.least_residue() == [0; 3]
    }

    pub fn is_odd(self) -> bool {
        self.least_residue()[0] & 1 == 1
    }

    /// The same residue, below 2p, with its two low limbs below 2^54.
    #[inline]
    pub fn carried(self) -> Self {
        let [a, b, c] = self.0;
        Self(ripple([a + (c >> TOP_BITS) * WRAP, b, c & TOP]))
    }

    #[inline]
    fn least_residue(self) -> [u64; 3] {
        let [a, b, c] = self.carried().0;
        if c < TOP {
            return [a, b, c];
        }
        // Adding 2^160 − p reaches bit 160 exactly when the number is p or more.
        let [less_a, less_b, less_c] = ripple([a + WRAP, b, c]);
        if less_c > TOP { [less_a, less_b, less_c & TOP] } else { [a, b, c] }
    }

    #[inline(always)]
    pub fn square(self) -> Self {
        let [a, b, c] = self.0;
        let middle = wide(2 * a, c) + wide(b, b);
        reduce([wide(a, a), wide(2 * a, b), middle, wide(2 * b, c), wide(c, c)])
    }

    /// The power p − 2, whose bits are 128 ones, a zero, 29 ones, a zero and a one.
    pub fn inverse(self) -> Self {
        (self.ones(128).square_times(30) * self.ones(29)).square_times(2) * self
    }

    /// The power (p + 1) / 4, whose bits are 129 ones and 29 zeros, if that is a root.
    pub fn sqrt(self) -> Option<Self> {
        let root = self.ones(129).square_times(29);
        (root.square() - self.carried()).is_zero().then_some(root)
    }

    /// The power 2^count − 1.
    fn ones(self, count: u32) -> Self {
        if count == 1 {
            return self;
        }
        let half = self.ones(count / 2);
        let even = half.square_times(count / 2) * half;
        if count % 2 == 1 { even.square() * self } else { even }
    }

    fn square_times(self, times: u32) -> Self {
        (0..times).fold(self, |power, _| power.square())
    }
}

/// Inverts every number, none of them zero, with one inversion and three multiplications each
/// (Montgomery's trick).
pub fn invert_all(numbers: &[Field], inverses: &mut Vec<Field>) {
    inverses.clear();
    let mut product = Field::ONE;
    for &number in numbers {
        inverses.push(product);
        product = product * number;
    }
    let mut inverse = product.inverse();
    for (&number, before) in numbers.iter().zip(inverses).rev() {
        *before = *before * inverse;
        inverse = inverse * number;
    }
}

#[inline(always)]
fn wide(a: u64, b: u64) -> u128 {
    u128::from(a) * u128::from(b)
}

#[inline(always)]
fn ripple([a, b, c]: [u64; 3]) -> [u64; 3] {
    let b = b + (a >> LIMB_BITS);
    [a & LIMB, b & LIMB, c + (b >> LIMB_BITS)]
}

/// Folds a product's five columns into three limbs, since 2^162 is 4 · `WRAP` modulo p.
#[inline(always)]
fn reduce([c0, c1, c2, c3, c4]: [u128; 5]) -> Field {
    let split = |column: u128| (column as u64 & LIMB, (column >> LIMB_BITS) as u64);
    let (limb3, carry) = split(c3);
    let (limb4, limb5) = split(c4 + u128::from(carry));
    let (limb2, carry2) = split(c2 + wide(limb5, 4 * WRAP));
    let (limb0, carry) = split(c0 + wide(limb3 + carry2, 4 * WRAP));
    let (limb1, carry) = split(c1 + wide(limb4, 4 * WRAP) + u128::from(carry));
    let top = limb2 + carry;
    Field([limb0 + (top >> LIMB_BITS) * (4 * WRAP), limb1, top & LIMB])
}

impl Add for Field {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self([0, 1, 2].map(|i| self.0[i] + other.0[i]))
    }
}

impl Sub for Field {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self([0, 1, 2].map(|i| self.0[i] + (MULTIPLE_OF_P[i] - other.0[i])))
    }
}

impl Mul for Field {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let ([a0, a1, a2], [b0, b1, b2]) = (self.0, other.0);
        reduce([
            wide(a0, b0),
            wide(a0, b1) + wide(a1, b0),
            wide(a0, b2) + wide(a1, b1) + wide(a2, b0),
            wide(a1, b2) + wide(a2, b1),
            wide(a2, b2),
        ])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const P: Field = Field::new(u128::MAX, 0x7fff_ffff);

    #[test]
    fn numbers_around_p_have_their_least_residues() {
        assert!(P.is_zero() && (P + P).is_zero() && Field(MULTIPLE_OF_P).is_zero());
        assert_eq!((P + Field::ONE).to_bytes(), Field::ONE.to_bytes());
        let last = (Field::ZERO - Field::ONE).to_bytes();
        assert_eq!(last[..16], [0xff; 16]);
        assert_eq!(last[16..], [0x7f, 0xff, 0xff, 0xfe]);
    }

    #[test]
    fn the_largest_limbs_allowed_multiply_correctly() {
        let largest = Field([1 << 58; 3]);
        let small = largest.carried();
        assert_eq!((largest * largest).to_bytes(), (small * small).to_bytes());
        assert_eq!(largest.square().to_bytes(), (small * small).to_bytes());
        assert_eq!((largest * largest.inverse()).to_bytes(), Field::ONE.to_bytes());
    }

    #[test]
    fn only_squares_have_roots() {
        let square = Field::new(7, 7).square();
        assert_eq!(square.sqrt().unwrap().square().to_bytes(), square.to_bytes());
        assert!((Field::ZERO - square).sqrt().is_none());
    }
}
