//! ChaCha as a source of masks.
//!
//! Masks have no order, so it computes one block in each vector lane and skips the transposition
//! that a stream cipher needs.

use crate::low::words::{Word, WordOp};

/// Fills `out` with ChaCha's blocks from number 0 on, each word holding one block in each lane.
pub struct ChaCha<'a, const DOUBLE_ROUNDS: usize> {
    pub key: &'a [u8; 32],
    pub nonce: u64,
    pub out: &'a mut [u8],
}

impl<const DOUBLE_ROUNDS: usize> WordOp for ChaCha<'_, DOUBLE_ROUNDS> {
    #[inline(always)]
    fn run<W: Word>(self) {
        let header = [b"expand 32-byte k", &self.key[..16], &self.key[16..]];
        let nonce = (u128::from(self.nonce) << 64).to_le_bytes();
        let mut input = [W::splat(0); 16];
        for (i, word) in input.iter_mut().enumerate() {
            let row = header.get(i / 4).copied().unwrap_or(&nonce);
            *word = W::splat(u32::from_le_bytes(row.as_chunks().0[i % 4]));
        }
        let lane_numbers: [_; 16] = std::array::from_fn(|lane| (lane as u32).to_le_bytes());
        input[12] = W::load(lane_numbers.as_flattened());

        for out in self.out.chunks_exact_mut(16 * W::BYTES) {
            let mut x = input;
            for _ in 0..DOUBLE_ROUNDS {
                quarter_round(&mut x, [0, 4, 8, 12]);
                quarter_round(&mut x, [1, 5, 9, 13]);
                quarter_round(&mut x, [2, 6, 10, 14]);
                quarter_round(&mut x, [3, 7, 11, 15]);
                quarter_round(&mut x, [0, 5, 10, 15]);
                quarter_round(&mut x, [1, 6, 11, 12]);
                quarter_round(&mut x, [2, 7, 8, 13]);
                quarter_round(&mut x, [3, 4, 9, 14]);
            }
            for i in 0..16 {
                x[i].wrapping_add(input[i]).store(&mut out[i * W::BYTES..]);
            }
            input[12] = input[12].wrapping_add(W::splat(W::BYTES as u32 / 4));
        }
    }
}

#[inline(always)]
fn quarter_round<W: Word>(x: &mut [W; 16], [a, b, c, d]: [usize; 4]) {
    for (first, second) in [(16, 12), (8, 7)] {
        x[a] = x[a].wrapping_add(x[b]);
        x[d] = x[d].xor(x[a]).rotate_left(first);
        x[c] = x[c].wrapping_add(x[d]);
        x[b] = x[b].xor(x[c]).rotate_left(second);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::low::words::{MAX_WORD_BYTES, Width};

    /// The first 16 bytes of block 17 of OpenSSL's ChaCha20, with the key and nonce used below.
    const OPENSSL: u128 = 0x11a966615dc8ebdfacf437dbe2b39135;

    #[test]
    fn with_twenty_rounds_every_width_gives_openssls_chacha20() {
        let key = std::array::from_fn(|i| i as u8);
        for width in Width::all() {
            let mut out = [0; 32 * MAX_WORD_BYTES];
            width.run(ChaCha::<10> { key: &key, nonce: 0x0102_0304_0506_0708, out: &mut out });
            let lanes = width.bytes() / 4;
            let batch = &out.as_chunks::<4>().0[17 / lanes * 16 * lanes..];
            let block = [0, 1, 2, 3].map(|word| batch[word * lanes + 17 % lanes]);
            assert_eq!(block.as_flattened(), OPENSSL.to_be_bytes(), "{width:?}");
        }
    }
}
