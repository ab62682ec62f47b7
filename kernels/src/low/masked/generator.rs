//! Where masks come from: ChaCha8, keyed by the operating system.
//!
//! A block needs over 300 bytes of masks, so the generator sets the pace. The system's own, or
//! AES-CTR without VAES, would take longer than all the rest. Masks have no order, so this ChaCha
//! computes one block in each vector lane and skips the transposition that a stream cipher needs.

use zeroize::Zeroizing;

use crate::low::words::{Job, MAX_WORD_BYTES, Width, Word};
use crate::{Error, Result};

const DOUBLE_ROUNDS: usize = 4;
/// What the widest word yields at a time.
const BATCH: usize = 16 * MAX_WORD_BYTES;

pub struct Generator {
    width: Width,
    key: Zeroizing<[u8; 32]>,
    draws: u64,
    pool: Zeroizing<Vec<u8>>,
}

impl Generator {
    /// Each call into the crate makes its own generator, so a fork has no state to copy.
    pub fn from_system() -> Result<Self> {
        let mut key = [0; 32];
        getrandom::fill(&mut key)
            .map_err(|why| Error::Exhausted(format!("no randomness for masks: {why}")))?;
        Ok(Self::new(Width::widest(), key))
    }

    /// Masks that are the same on every machine, for the leakage tests.
    pub fn seeded(seed: u64) -> Self {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        Self::new(Width::PORTABLE, key)
    }

    fn new(width: Width, key: [u8; 32]) -> Self {
        Self { width, key: key.into(), draws: 0, pool: Vec::new().into() }
    }

    /// At least `len` fresh bytes.
    pub fn draw(&mut self, len: usize) -> &[u8] {
        let len = len.next_multiple_of(BATCH);
        self.pool.resize(len + MAX_WORD_BYTES, 0);
        // A word that straddles two cache lines takes twice as long to store.
        let start = self.pool.as_ptr().addr().wrapping_neg() % MAX_WORD_BYTES;
        let out = &mut self.pool[start..][..len];
        self.draws += 1;
        self.width.run(ChaCha::<DOUBLE_ROUNDS> { key: &self.key, nonce: self.draws, out });
        out
    }
}

/// Fills `out` with ChaCha's blocks from number 0 on, each word holding one block in each lane.
struct ChaCha<'a, const DOUBLE_ROUNDS: usize> {
    key: &'a [u8; 32],
    nonce: u64,
    out: &'a mut [u8],
}

impl<const DOUBLE_ROUNDS: usize> Job for ChaCha<'_, DOUBLE_ROUNDS> {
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

    /// The first 16 bytes of block 17 of OpenSSL's ChaCha20, with the key and nonce used below.
    const OPENSSL: u128 = 0x11a966615dc8ebdfacf437dbe2b39135;

    #[test]
    fn with_twenty_rounds_every_width_gives_openssls_chacha20() {
        let key = std::array::from_fn(|i| i as u8);
        for width in Width::all() {
            let mut out = [0; 2 * BATCH];
            width.run(ChaCha::<10> { key: &key, nonce: 0x0102_0304_0506_0708, out: &mut out });
            let lanes = width.bytes() / 4;
            let batch = &out.as_chunks::<4>().0[17 / lanes * 16 * lanes..];
            let block = [0, 1, 2, 3].map(|word| batch[word * lanes + 17 % lanes]);
            assert_eq!(block.as_flattened(), OPENSSL.to_be_bytes(), "{width:?}");
        }
    }

    #[test]
    fn no_two_draws_or_generators_agree() {
        let draw = |generator: &mut Generator| generator.draw(16).to_vec();
        let (mut one, mut other) =
            (Generator::from_system().unwrap(), Generator::from_system().unwrap());
        let first = draw(&mut one);
        assert_ne!(first, draw(&mut one));
        assert_ne!(first, draw(&mut other));
    }
}
