//! ECSC-128, as docs/modes.md reconstructs it: block `i` of the keystream is (k0 + i) · P1.
//!
//! The cipher is broken and here for study, so no care is taken to run in constant time.

#![forbid(unsafe_code)]

mod curve;
mod field;

use sha2::{Digest, Sha256};

use self::curve::{Point, Scalar};
use self::field::invert_all;
use crate::{Result, refuse};

pub const BLOCK: usize = 40;
/// How many points on each side of a centre share an inversion, at most. More would leave the cache.
const MAX_RADIUS: usize = 512;

#[derive(Clone, Copy)]
pub enum Form {
    /// The paper's: a full multiplication for each block.
    Textbook,
    /// One addition for each block, with shared inversions.
    Tuned,
}

pub struct Keystream {
    base: Point,
    /// At most 2^159, and the curve's order is above 2^160, so no block is the point at infinity.
    first: Scalar,
}

impl Keystream {
    pub fn new(key: &[u8], iv: &[u8]) -> Result<Self> {
        let Ok(key) = <[u8; 16]>::try_from(key) else {
            refuse!("an ECSC-128 key has 16 bytes, not {}", key.len());
        };
        let digest = Sha256::new().chain_update(key).chain_update(iv).finalize();
        let high = u128::from_be_bytes(digest.as_chunks().0[0]);
        let low = u32::from_be_bytes(digest.as_chunks().0[4]);
        let half = Scalar { high: high >> 1, low: (high as u32) << 31 | low >> 1 };
        Ok(Self { base: Point::embed(u128::from_be_bytes(key)), first: half.plus(1) })
    }

    /// XORs the keystream, from its byte `position` on, into `data`.
    pub fn apply(&self, form: Form, position: u64, data: &mut [u8]) {
        let (number, skip) = (position / BLOCK as u64, (position % BLOCK as u64) as usize);
        let (head, body) = data.split_at_mut(data.len().min((BLOCK - skip) % BLOCK));
        if !head.is_empty() {
            xor(head, &self.block(number)[skip..]);
        }
        let number = number + u64::from(skip > 0);
        match form {
            Form::Textbook => {
                for (chunk, number) in body.chunks_mut(BLOCK).zip(number..) {
                    xor(chunk, &self.block(number));
                }
            }
            Form::Tuned => self.apply_by_adding(number, body),
        }
    }

    fn point(&self, number: u64) -> Point {
        self.base.times(self.first.plus(number))
    }

    /// One block of the keystream, by a full multiplication.
    pub(crate) fn block(&self, number: u64) -> [u8; BLOCK] {
        encode(self.point(number))
    }

    /// Works through windows of points C − m·P1 … C + m·P1 around a centre C.
    ///
    /// C + j·P1 and C − j·P1 divide by the same difference in x, and all the differences of a window
    /// are inverted together. None is zero: C = ±j·P1 would put infinity in the window.
    fn apply_by_adding(&self, number: u64, data: &mut [u8]) {
        // The table costs about 20 multiplications a point, and each window about 400 besides.
        let blocks = data.len().div_ceil(BLOCK);
        let radius = (10 * blocks).isqrt().min(blocks / 2).clamp(1, MAX_RADIUS);
        let table = self.base.multiples(radius);
        let stride = table[radius - 1].plus(table[radius - 1]).plus(self.base);

        let mut centre = self.point(number + radius as u64);
        let (mut runs, mut inverses) = (Vec::new(), Vec::new());
        let mut window = vec![[0; BLOCK]; 2 * radius + 1];
        for chunk in data.chunks_mut(window.len() * BLOCK) {
            runs.clear();
            runs.extend(table.iter().map(|step| step.x - centre.x));
            invert_all(&runs, &mut inverses);
            window[radius] = encode(centre);
            for (j, (&step, &inverse)) in table.iter().zip(&inverses).enumerate() {
                window[radius + 1 + j] = encode(centre.chord(step, inverse));
                window[radius - 1 - j] = encode(centre.chord(step.negated(), inverse));
            }
            xor(chunk, window.as_flattened());
            centre = centre.plus(stride);
        }
    }
}

#[inline(always)]
fn encode(point: Point) -> [u8; BLOCK] {
    let mut block = [0; BLOCK];
    block[..BLOCK / 2].copy_from_slice(&point.x.to_bytes());
    block[BLOCK / 2..].copy_from_slice(&point.y.to_bytes());
    block
}

pub(crate) fn xor(data: &mut [u8], keystream: &[u8]) {
    data.iter_mut().zip(keystream).for_each(|(byte, key)| *byte ^= key);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stream(keystream: &Keystream, form: Form, position: usize, len: usize) -> Vec<u8> {
        let mut data = vec![0; len];
        keystream.apply(form, position as u64, &mut data);
        data
    }

    #[test]
    fn the_tuned_form_matches_the_papers_from_any_position() {
        let keystream = Keystream::new(&[0xff; 16], &[2; 16]).unwrap();
        let whole = stream(&keystream, Form::Textbook, 0, 6000);
        for position in [0, 1, 39, 40, 41, 777] {
            for len in [0, 1, 38, 39, 40, 41, 80, 121, 5000] {
                let part = stream(&keystream, Form::Tuned, position, len);
                assert_eq!(part, whole[position..][..len], "{len} bytes from {position}");
            }
        }
    }

    /// No hash gives these. They put the centre next to the table, and on the stride itself.
    #[test]
    fn the_smallest_multipliers_meet_no_exceptional_addition() {
        for low in 1..=40 {
            let keystream = Keystream { base: Point::embed(0), first: Scalar { high: 0, low } };
            let [slow, fast] =
                [Form::Textbook, Form::Tuned].map(|form| stream(&keystream, form, 0, 60 * BLOCK));
            assert_eq!(fast, slow, "k0 = {low}");
        }
    }
}
