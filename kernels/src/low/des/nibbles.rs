//! The tables for half blocks that are kept as eight nibbles, one for each S-box.
//!
//! The bits inside each nibble are reordered, so that the four outputs of any S-box land on four
//! different places of their four nibbles. P then only masks bits, and never shifts one.

use super::tables::{P, substitute};

/// Where each nibble keeps its bits, from its first in the standard's order to its last.
pub const PLACES: [[usize; 4]; 8] = [
    [3, 2, 1, 0],
    [3, 2, 1, 0],
    [0, 2, 1, 3],
    [3, 2, 1, 0],
    [3, 1, 2, 0],
    [0, 2, 1, 3],
    [3, 1, 2, 0],
    [3, 1, 2, 0],
];

/// P: for each S-box and each place of its output, the nibble that takes that bit.
pub const TARGETS: [[usize; 4]; 8] = {
    const NONE: usize = usize::MAX;
    let (mut targets, mut i) = ([[NONE; 4]; 8], 0);
    while i < 32 {
        let target = &mut targets[(P[i] as usize - 1) / 4][PLACES[i / 4][i % 4]];
        assert!(*target == NONE, "two outputs of an S-box share a place");
        (*target, i) = (i / 4, i + 1);
    }
    targets
};

/// Each S-box under each 6-bit key: a table for each value of the input's first bit, indexed by the
/// middle four. An entry has the output for a last bit of 0 in its low nibble, and for 1 in its high.
pub static KEYED_BOXES: [[[[u8; 16]; 2]; 64]; 8] = {
    let (mut tables, mut i) = ([[[[0; 16]; 2]; 64]; 8], 0);
    while i < 8 * 64 {
        let (sbox, keyed_input) = (i / 64, i % 64);
        let (output, mut key) = (placed_output(sbox, keyed_input), 0);
        while key < 64 {
            let input = keyed_input ^ key;
            let column = placed(input >> 1 & 15, PLACES[sbox]);
            tables[sbox][key][input >> 5][column] |= output << (4 * (input & 1));
            key += 1;
        }
        i += 1;
    }
    tables
};

/// An S-box's output, with each bit at the place that it has after P.
const fn placed_output(sbox: usize, input: usize) -> u8 {
    let (mut places, mut i) = ([0; 4], 0);
    while i < 32 {
        let source = P[i] as usize - 1;
        if source / 4 == sbox {
            places[source % 4] = PLACES[i / 4][i % 4];
        }
        i += 1;
    }
    placed(substitute(sbox, input) as usize, places) as u8
}

const fn placed(nibble: usize, [a, b, c, d]: [usize; 4]) -> usize {
    (nibble >> 3) << a | (nibble >> 2 & 1) << b | (nibble >> 1 & 1) << c | (nibble & 1) << d
}

/// The initial permutation: the byte of the block, and the place in it, that a bit comes from.
/// `side` is 0 for the left half and 1 for the right.
pub const fn origin(side: usize, nibble: usize, bit: usize) -> (usize, usize) {
    (7 - 4 * (nibble % 2) - bit, 6 - 2 * (nibble / 2) + side)
}
