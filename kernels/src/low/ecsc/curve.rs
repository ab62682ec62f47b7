//! The points of secp160r1: y² = x³ − 3x + B. Its order is prime, so no point has y = 0.

use super::field::{Field, invert_all};

const B: Field = Field::new(0x1c97_befc_54bd_7a8b_65ac_f89f_81d4_d4ad, 0xc565_fa45);

/// A multiplier of up to 160 bits: `high` · 2^32 + `low`.
#[derive(Clone, Copy)]
pub struct Scalar {
    pub high: u128,
    pub low: u32,
}

impl Scalar {
    pub fn plus(self, amount: u64) -> Self {
        let sum = u128::from(self.low) + u128::from(amount);
        Self { high: self.high + (sum >> 32), low: sum as u32 }
    }

    fn bits_from_the_top(self) -> impl Iterator<Item = bool> {
        let high = (0..128).rev().map(move |i| self.high >> i & 1 == 1);
        high.chain((0..32).rev().map(move |i| self.low >> i & 1 == 1))
    }
}

/// Any point but the one at infinity.
#[derive(Clone, Copy)]
pub struct Point {
    pub x: Field,
    pub y: Field,
}

impl Point {
    /// The point with the smallest x from `key` · 2^32 on, and even y.
    pub fn embed(key: u128) -> Self {
        let mut x = Field::new(key, 0);
        // Every second x is on the curve.
        loop {
            if let Some(y) = (x.square() * x - (x + x + x) + B).sqrt() {
                let point = Self { x, y };
                return if y.is_odd() { point.negated() } else { point };
            }
            x = x + Field::ONE;
        }
    }

    /// Double and add. The curve's order must not divide `k`, and is above every `Scalar`.
    pub fn times(self, k: Scalar) -> Self {
        let step = |sum: Jacobian, bit| if bit { sum.double().plus(self) } else { sum.double() };
        k.bits_from_the_top().fold(Jacobian::INFINITY, step).to_point()
    }

    /// The sum, for any `other` but this point's negative.
    pub fn plus(self, other: Self) -> Self {
        Jacobian::from(self).plus(other).to_point()
    }

    /// The sum of two points that differ in x, given the inverse of `other.x - self.x`.
    #[inline(always)]
    pub fn chord(self, other: Self, inverse: Field) -> Self {
        let slope = (other.y - self.y) * inverse;
        let x = (slope.square() - (self.x + other.x)).carried();
        Self { x, y: (slope * (self.x - x) - self.y).carried() }
    }

    #[inline(always)]
    pub fn negated(self) -> Self {
        Self { x: self.x, y: (Field::ZERO - self.y).carried() }
    }

    /// This point times 1, 2, … `count`.
    pub fn multiples(self, count: usize) -> Vec<Self> {
        let sums = std::iter::successors(Some(Jacobian::from(self)), |sum| Some(sum.plus(self)));
        let sums: Vec<_> = sums.take(count).collect();
        let mut inverses = Vec::new();
        invert_all(&sums.iter().map(|sum| sum.z).collect::<Vec<_>>(), &mut inverses);
        sums.into_iter().zip(inverses).map(|(sum, inverse)| sum.scaled(inverse)).collect()
    }
}

/// The point (x / z², y / z³), in which adding needs no inversion. Infinity has z = 0.
#[derive(Clone, Copy)]
struct Jacobian {
    x: Field,
    y: Field,
    z: Field,
}

impl From<Point> for Jacobian {
    fn from(Point { x, y }: Point) -> Self {
        Self { x, y, z: Field::ONE }
    }
}

impl Jacobian {
    const INFINITY: Self = Self { x: Field::ONE, y: Field::ONE, z: Field::ZERO };

    fn double(self) -> Self {
        let Self { x, y, z } = self;
        let (zz, yy2) = (z.square(), (y + y) * y);
        let third = (x - zz) * (x + zz);
        let slope = third + third + third;
        let xyy4 = (x + x) * yy2;
        let new_x = (slope.square() - (xyy4 + xyy4)).carried();
        let new_y = (slope * (xyy4 - new_x) - (yy2 + yy2) * yy2).carried();
        Self { x: new_x, y: new_y, z: (y + y) * z }
    }

    /// The sum in every case. A point plus its negative has `run` = 0, and so z = 0.
    fn plus(self, other: Point) -> Self {
        let Self { x, y, z } = self;
        if z.is_zero() {
            return other.into();
        }
        let zz = z.square();
        let (run, rise) = (other.x * zz - x, other.y * zz * z - y);
        if run.is_zero() && rise.is_zero() {
            return self.double();
        }
        let run2 = run.square();
        let (run3, x_run2) = (run2 * run, x * run2);
        let new_x = (rise.square() - (run3 + x_run2 + x_run2)).carried();
        let new_y = (rise * (x_run2 - new_x) - y * run3).carried();
        Self { x: new_x, y: new_y, z: z * run }
    }

    fn to_point(self) -> Point {
        self.scaled(self.z.inverse())
    }

    fn scaled(self, z_inverse: Field) -> Point {
        let square = z_inverse.square();
        Point { x: self.x * square, y: self.y * square * z_inverse }
    }
}
