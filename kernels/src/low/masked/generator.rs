//! Where masks come from: ChaCha8 or AES-256, under a key from the operating system.
//!
//! A block needs over 300 bytes of masks. The system's own generator, or AES-NI, would take
//! longer than all the rest.

use zeroize::Zeroizing;

use super::chacha::ChaCha;
use crate::low::words::{MAX_WORD_BYTES, Width};
use crate::low::{Backend, Keyed, backends, wipe};
use crate::{Error, Result};

pub struct Generator {
    source: Source,
    /// The last draw, after enough spare bytes to align it.
    pool: Vec<u8>,
    /// How many numbers have been used up, as ChaCha's nonces or as OFB's IVs.
    used: u64,
}

enum Source {
    ChaCha8 {
        key: Zeroizing<[u8; 32]>,
        width: Width,
    },
    /// Each block of the pool is a chain of its own, so a draw encrypts the last one in place.
    AesOfb(Keyed<16>),
}

impl Generator {
    /// Each call into the crate makes its own generator, so a fork has no state to copy.
    pub fn from_system() -> Result<Self> {
        let mut key = Zeroizing::new([0; 32]);
        getrandom::fill(&mut *key)
            .map_err(|why| Error::Exhausted(format!("no randomness for masks: {why}")))?;
        match backends::aes(None)? {
            // VAES beats ChaCha8 only where there is no AVX-512, which rotates in one step. Neon
            // takes two, and its vectors are narrow.
            aes if matches!(aes.name, "vaes256" | "armv8") => Self::aes(aes, &key),
            _ => Ok(Self::new(Source::ChaCha8 { key, width: Width::widest() })),
        }
    }

    /// Masks that are the same on every machine, for the leakage tests.
    pub fn seeded(seed: u64) -> Self {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        Self::new(Source::ChaCha8 { key: key.into(), width: Width::PORTABLE })
    }

    fn aes(backend: &Backend<16>, key: &[u8; 32]) -> Result<Self> {
        Ok(Self::new(Source::AesOfb(backend.forward(key)?)))
    }

    fn new(source: Source) -> Self {
        Self { source, pool: Vec::new(), used: 0 }
    }

    /// At least `len` fresh bytes.
    pub fn draw(&mut self, len: usize) -> &[u8] {
        let len = len.next_multiple_of(match self.source {
            Source::ChaCha8 { width, .. } => 16 * width.bytes(),
            Source::AesOfb(_) => MAX_WORD_BYTES,
        });
        if self.pool.len() < len + MAX_WORD_BYTES {
            self.grow(len);
        }
        let out = &mut aligned(&mut self.pool)[..len];
        match &mut self.source {
            Source::ChaCha8 { key, width } => {
                self.used += 1;
                width.run(ChaCha::<4> { key, nonce: self.used, out });
            }
            Source::AesOfb(cipher) => cipher.encrypt(out.as_chunks_mut().0),
        }
        out
    }

    /// Replaces the pool with one of `len` bytes.
    fn grow(&mut self, len: usize) {
        wipe(&mut self.pool);
        self.pool = vec![0; len + MAX_WORD_BYTES];
        if let Source::AesOfb(_) = self.source {
            for iv in aligned(&mut self.pool).as_chunks_mut().0 {
                self.used += 1;
                *iv = u128::from(self.used).to_le_bytes();
            }
        }
    }
}

impl Drop for Generator {
    fn drop(&mut self) {
        wipe(&mut self.pool);
    }
}

/// A word that straddles two cache lines takes twice as long to store.
fn aligned(pool: &mut [u8]) -> &mut [u8] {
    let start = pool.as_ptr().addr().wrapping_neg() % MAX_WORD_BYTES;
    &mut pool[start..]
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::low::{portable, textbook};

    #[test]
    fn aes_masks_are_ofb_from_numbered_ivs() {
        let mut generator = Generator::aes(backends::aes(None).unwrap(), &[7; 32]).unwrap();
        let mut twin = textbook::AES.forward(&[7; 32]).unwrap();
        let mut chains: Vec<_> = (1..=340).map(u128::to_le_bytes).collect();
        for _ in 0..3 {
            twin.encrypt(&mut chains);
            assert_eq!(generator.draw(340 * 16), chains.as_flattened());
        }
    }

    #[test]
    fn no_block_of_masks_comes_twice() {
        let generators = [
            Generator::from_system().unwrap(),
            Generator::from_system().unwrap(),
            Generator::seeded(1),
            Generator::aes(&portable::AES, &[7; 32]).unwrap(),
        ];
        let mut seen = HashSet::new();
        for mut generator in generators {
            for len in [16, 16, 1120, 100, 5440, 2720, 5440, 5441] {
                let masks = generator.draw(len);
                assert!(masks.len() >= len);
                assert!(masks.as_chunks::<16>().0.iter().all(|block| seen.insert(*block)));
            }
        }
    }
}
