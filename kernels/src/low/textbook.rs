//! The `textbook` AES: four tables a round and one block at a time, as in the papers' day.
//!
//! Its memory addresses depend on the key, so it leaks through the cache. A column is a
//! little-endian word.

use std::array::from_fn;

use zeroize::Zeroizing;

use super::{Backend, Block, BlockCipher};

pub const AES: Backend<16> = Backend::new("textbook", |key| Ok(Box::new(Textbook::new(key))));

/// The product in GF(2^8).
const fn multiply(mut a: u8, mut b: u8) -> u8 {
    let mut product = 0;
    while b != 0 {
        product ^= a * (b & 1);
        a = (a << 1) ^ ((a >> 7) * 0x1b);
        b >>= 1;
    }
    product
}

/// The S-box and its inverse. 3 generates the field's units and 0xf6 is its inverse, so their
/// powers walk through every pair of inverses.
const SBOXES: ([u8; 256], [u8; 256]) = {
    let (mut forward, mut inverse) = ([0x63; 256], [0; 256]);
    let (mut x, mut y, mut power) = (1, 1u8, 0);
    while power < 255 {
        let s =
            y ^ y.rotate_left(1) ^ y.rotate_left(2) ^ y.rotate_left(3) ^ y.rotate_left(4) ^ 0x63;
        (forward[x as usize], inverse[s as usize]) = (s, x);
        (x, y, power) = (multiply(x, 3), multiply(y, 0xf6), power + 1);
    }
    (forward, inverse)
};

/// The tables of one direction.
struct Tables {
    sbox: [u8; 256],
    /// For each row, SubBytes and then that byte's share of MixColumns.
    mixed: [[u32; 256]; 4],
}

static FORWARD: Tables = Tables::new(SBOXES.0, [2, 1, 1, 3]);
static INVERSE: Tables = Tables::new(SBOXES.1, [14, 9, 13, 11]);

impl Tables {
    const fn new(sbox: [u8; 256], [a, b, c, d]: [u8; 4]) -> Self {
        let mut mixed = [[0; 256]; 4];
        let mut i = 0;
        while i < 4 * 256 {
            let (row, s) = (i / 256, sbox[i % 256]);
            let column = [multiply(s, a), multiply(s, b), multiply(s, c), multiply(s, d)];
            mixed[row][i % 256] = u32::from_le_bytes(column).rotate_left(8 * row as u32);
            i += 1;
        }
        Self { sbox, mixed }
    }

    fn substitute(&self, column: [u8; 4]) -> u32 {
        u32::from_le_bytes(column.map(|byte| self.sbox[byte as usize]))
    }

    fn substitute_and_mix(&self, column: [u8; 4]) -> u32 {
        (0..4).fold(0, |sum, row| sum ^ self.mixed[row][column[row] as usize])
    }

    /// ShiftRows takes row `r` from `r × SHIFT` columns to the right.
    fn apply<const SHIFT: usize>(&self, keys: &[Block], block: &mut [u8; 16]) {
        let shifted = |state: [u32; 4], column: usize| {
            from_fn(|row| (state[(column + row * SHIFT) % 4] >> (8 * row)) as u8)
        };
        let [first, middle @ .., last] = keys else { unreachable!("AES has 11 keys or more") };
        let word = |key: &Block, c: usize| u32::from_le_bytes(key.as_chunks().0[c]);
        let columns = block.as_chunks_mut().0;
        let mut state = from_fn(|c| u32::from_le_bytes(columns[c]) ^ word(first, c));
        for key in middle {
            state = from_fn(|c| self.substitute_and_mix(shifted(state, c)) ^ word(key, c));
        }
        for (c, column) in columns.iter_mut().enumerate() {
            *column = (self.substitute(shifted(state, c)) ^ word(last, c)).to_le_bytes();
        }
    }
}

/// The key expansion of FIPS 197, section 5.2. `sub_word` applies the S-box to four bytes.
#[inline(always)]
pub fn expand_key(key: &[u8], round_keys: &mut [Block], sub_word: impl Fn(u32) -> u32) {
    let (key, words) = (key.as_chunks().0, round_keys.as_flattened_mut().as_chunks_mut().0);
    words[..key.len()].copy_from_slice(key);
    let (mut word, mut constant) = (u32::from_le_bytes(key[key.len() - 1]), 1);
    for (i, place) in (key.len()..words.len()).zip((0..key.len()).cycle()) {
        if place == 0 {
            word = sub_word(word).rotate_right(8) ^ u32::from(constant);
            constant = multiply(constant, 2);
        } else if place == 4 && key.len() == 8 {
            word = sub_word(word);
        }
        word ^= u32::from_le_bytes(words[i - key.len()]);
        words[i] = word.to_le_bytes();
    }
}

struct Textbook {
    forward: Zeroizing<Vec<Block>>,
    /// The keys of the equivalent inverse cipher, made on first use.
    inverse: Option<Zeroizing<Vec<Block>>>,
}

impl Textbook {
    fn new(key: &[u8]) -> Self {
        let mut forward = Zeroizing::new(vec![[0; 16]; key.len() / 4 + 7]);
        expand_key(key, &mut forward, |word| FORWARD.substitute(word.to_le_bytes()));
        Self { forward, inverse: None }
    }
}

impl BlockCipher<16> for Textbook {
    fn encrypt(&mut self, blocks: &mut [[u8; 16]]) {
        for block in blocks {
            FORWARD.apply::<1>(&self.forward, block);
        }
    }

    fn decrypt(&mut self, blocks: &mut [[u8; 16]]) {
        let keys = self.inverse.get_or_insert_with(|| {
            let mut keys = self.forward.clone();
            keys.reverse();
            for word in keys[1..self.forward.len() - 1].as_flattened_mut().as_chunks_mut().0 {
                // The two substitutions cancel, which leaves InvMixColumns.
                let substituted = FORWARD.substitute(*word);
                *word = INVERSE.substitute_and_mix(substituted.to_le_bytes()).to_le_bytes();
            }
            keys
        });
        for block in blocks {
            INVERSE.apply::<3>(keys, block);
        }
    }

    fn width(&self) -> usize {
        1
    }
}
