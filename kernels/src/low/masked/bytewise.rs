//! The paper's form: one block, a byte at a time, with the S-box of Rivain and Prouff
//! ("Provably Secure Higher-Order Masking of AES"). No table is indexed by a share.

use std::array::from_fn;

use super::probe::{Off, Probe};
use super::shares::{Element, Masking, Shares, State, Value, masks_needed};
use super::{Block, Generator};
use crate::low::words::SHIFT_ROWS;

/// The random bytes that one S-box takes: four multiplications and two refreshes.
pub const SBOX_MASKS: usize = 6;

pub const fn block_masks(rounds: usize) -> usize {
    masks_needed::<Block>(rounds, 16 * SBOX_MASKS)
}

pub fn encrypt(
    keys: &[Block],
    blocks: &mut [Block],
    generator: &mut Generator,
    probe: &mut impl Probe,
) {
    let rounds = keys.len() - 1;
    for block in blocks {
        let mut masking = Masking::new(generator.draw(block_masks(rounds)), probe);
        *block = masking.encrypt(*block, rounds, |round| keys[round], sub_bytes);
    }
}

fn sub_bytes<P: Probe>(masking: &mut Masking<P>, [mut a, mut b]: Shares<Block>) -> Shares<Block> {
    for place in 0..16 {
        masking.probe.move_to(place);
        [a[place], b[place]] = sbox(masking, [a[place], b[place]]);
    }
    [a, b]
}

/// Raises to the power 254, which inverts, and applies the affine map.
pub fn sbox<P: Probe>(masking: &mut Masking<P>, x: Shares<u8>) -> Shares<u8> {
    // A square has a mask that follows from its root's, so it is refreshed before they multiply.
    let x2 = masking.observe(square::<1>(x));
    let x2 = masking.refresh(x2);
    let x3 = masking.mul(x2, x);
    let x12 = masking.observe(square::<2>(x3));
    let x12 = masking.refresh(x12);
    let x15 = masking.mul(x3, x12);
    let x240 = masking.observe(square::<4>(x15));
    let x252 = masking.mul(x240, x12);
    let x254 = masking.mul(x252, x2);
    let [a, b] = x254.map(|share| (0..5).fold(0, |sum, bits| sum ^ share.rotate_left(bits)));
    masking.observe([a ^ 0x63, b])
}

/// The plain S-box without a table, for the key schedule.
pub fn unmasked_sbox(byte: u8) -> u8 {
    let [a, b] = sbox(&mut Masking::new(&[0; SBOX_MASKS], &mut Off), [byte, 0]);
    a ^ b
}

/// Squares `TIMES` times over. That is linear, so each share is done alone, and bit by bit.
fn square<const TIMES: u32>([a, b]: Shares<u8>) -> Shares<u8> {
    let images = const { powers_of_two(1 << TIMES) };
    let apply = |share: u8| (0..8).fold(0, |sum, bit| sum ^ ((share >> bit & 1) * images[bit]));
    [apply(a), apply(b)]
}

/// 2 to the powers 0, `step`, … 7 · `step`, in GF(2^8).
const fn powers_of_two(step: usize) -> [u8; 8] {
    let (mut powers, mut power, mut exponent) = ([1; 8], 1, 0);
    while exponent < 7 * step {
        (power, exponent) = (double(power), exponent + 1);
        powers[exponent.div_ceil(step)] = power;
    }
    powers
}

const fn double(byte: u8) -> u8 {
    (byte << 1) ^ ((byte >> 7) * 0x1b)
}

impl Value for u8 {
    const BYTES: usize = 1;

    fn from_bytes(bytes: &[u8]) -> Self {
        bytes[0]
    }

    fn xor(self, other: Self) -> Self {
        self ^ other
    }

    fn hamming_weights(self, place: usize, mut report: impl FnMut(usize, usize, u8)) {
        report(0, place, self.count_ones() as u8);
    }
}

impl Element for u8 {
    fn mul(self, other: Self) -> Self {
        (0..8).rev().fold(0, |product, bit| double(product) ^ ((other >> bit & 1) * self))
    }
}

impl<const N: usize> Value for [u8; N] {
    const BYTES: usize = N;

    fn from_bytes(bytes: &[u8]) -> Self {
        from_fn(|i| bytes[i])
    }

    fn xor(self, other: Self) -> Self {
        from_fn(|i| self[i] ^ other[i])
    }

    fn hamming_weights(self, _: usize, mut report: impl FnMut(usize, usize, u8)) {
        for (place, byte) in self.into_iter().enumerate() {
            byte.hamming_weights(place, &mut report);
        }
    }
}

impl State for Block {
    fn shift_rows(self) -> Self {
        SHIFT_ROWS.map(|from| self[usize::from(from)])
    }

    fn rotate_columns(self, rows: u32) -> Self {
        from_fn(|i| self[i / 4 * 4 + (i + rows as usize) % 4])
    }

    fn double(self) -> Self {
        self.map(double)
    }
}
