//! DES from tables: one block at a time (`textbook`), or several at once (`des-interleaved`).
//!
//! The vector back ends share its key schedule, and leave it the blocks too few to fill a vector.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "x86_64")]
mod nibbles;
mod tables;

use zeroize::Zeroizing;

#[cfg(target_arch = "x86_64")]
pub use self::avx2::BACKEND as AVX2;
#[cfg(target_arch = "x86_64")]
pub use self::avx512::BACKEND as AVX512;
use self::tables::{HALF_ROTATION, KEY_SHIFTS, PC1, ROUND_KEY, SP, permute};
use super::{Backend, BlockCipher};

pub const TEXTBOOK: Backend<8> = Backend::new("textbook", |key| Ok(Box::new(Des::<1>::new(key))));
pub const INTERLEAVED: Backend<8> =
    Backend::new("des-interleaved", |key| Ok(Box::new(Des::<16>::new(key))));

/// For each round, the key of the even S-boxes and that of the odd ones.
type RoundKeys = [[u32; 2]; 16];

#[derive(Default)]
struct Des<const WIDTH: usize> {
    forward: Zeroizing<RoundKeys>,
    inverse: Zeroizing<RoundKeys>,
}

impl<const WIDTH: usize> Des<WIDTH> {
    fn new(key: &[u8]) -> Self {
        let key = u64::from_be_bytes(key.try_into().expect("the key's length was checked"));
        let (key, mut des) = (permute(key, 64, &PC1), Self::default());
        let mut halves = [key >> 28, key & 0xfff_ffff];
        for (round, shift) in KEY_SHIFTS.into_iter().enumerate() {
            halves = halves.map(|half| (half << shift | half >> (28 - shift)) & 0xfff_ffff);
            let key = (halves[0] << 28) | halves[1];
            let words =
                (0..8).fold(0, |sum, i| sum | ROUND_KEY[i][(key >> (7 * i) & 127) as usize]);
            des.forward[round] = [words as u32, (words >> 32) as u32];
            des.inverse[15 - round] = des.forward[round];
        }
        des
    }

    fn apply(keys: &RoundKeys, blocks: &mut [[u8; 8]]) {
        if WIDTH == 1 {
            return crypt::<1>(keys, blocks);
        }
        let (fours, rest) = blocks.split_at_mut(blocks.len() / 4 * 4);
        crypt::<4>(keys, fours);
        match rest.len() {
            3 => crypt::<3>(keys, rest),
            2 => crypt::<2>(keys, rest),
            _ => crypt::<1>(keys, rest),
        }
    }
}

impl<const WIDTH: usize> BlockCipher<8> for Des<WIDTH> {
    fn encrypt(&mut self, blocks: &mut [[u8; 8]]) {
        Self::apply(&self.forward, blocks);
    }

    fn decrypt(&mut self, blocks: &mut [[u8; 8]]) {
        Self::apply(&self.inverse, blocks);
    }

    fn width(&self) -> usize {
        WIDTH
    }
}

/// The initial permutation as five exchanges of bits between the halves: which half is shifted,
/// how far, and the mask. In reverse order they are the final permutation.
const EXCHANGES: [(usize, u32, u32); 5] = [
    (0, 4, 0x0f0f_0f0f),
    (0, 16, 0x0000_ffff),
    (1, 2, 0x3333_3333),
    (1, 8, 0x00ff_00ff),
    (0, 1, 0x5555_5555),
];

#[inline(always)]
fn exchange(halves: &mut [u32; 2], (shifted, by, mask): (usize, u32, u32)) {
    let difference = ((halves[shifted] >> by) ^ halves[1 - shifted]) & mask;
    halves[1 - shifted] ^= difference;
    halves[shifted] ^= difference << by;
}

/// The halves that enter the first round.
#[inline(always)]
fn split(block: [u8; 8]) -> [u32; 2] {
    let block = u64::from_be_bytes(block);
    let mut halves = [(block >> 32) as u32, block as u32];
    for step in EXCHANGES {
        exchange(&mut halves, step);
    }
    [halves[0].rotate_left(HALF_ROTATION), halves[1].rotate_left(HALF_ROTATION)]
}

/// The block that the last round's halves make.
#[inline(always)]
fn join([left, right]: [u32; 2]) -> [u8; 8] {
    let mut halves = [right.rotate_right(HALF_ROTATION), left.rotate_right(HALF_ROTATION)];
    for step in EXCHANGES.into_iter().rev() {
        exchange(&mut halves, step);
    }
    ((u64::from(halves[0]) << 32) | u64::from(halves[1])).to_be_bytes()
}

#[inline(always)]
fn feistel(half: u32, [even, odd]: [u32; 2]) -> u32 {
    let even = (half ^ even).rotate_right(4).to_le_bytes();
    let odd = (half ^ odd).to_le_bytes();
    (0..4).fold(0, |sum, i| sum ^ SP[6 - 2 * i][even[i] as usize] ^ SP[7 - 2 * i][odd[i] as usize])
}

/// Take the blocks `N` at a time, so that one's table look-ups hide the wait for another's.
fn crypt<const N: usize>(keys: &RoundKeys, blocks: &mut [[u8; 8]]) {
    for group in blocks.as_chunks_mut::<N>().0 {
        let mut states = [[0; 2]; N];
        states.iter_mut().zip(&*group).for_each(|(halves, block)| *halves = split(*block));
        for [first, second] in keys.as_chunks().0 {
            states.iter_mut().for_each(|[left, right]| *left ^= feistel(*right, *first));
            states.iter_mut().for_each(|[left, right]| *right ^= feistel(*left, *second));
        }
        group.iter_mut().zip(states).for_each(|(block, halves)| *block = join(halves));
    }
}
