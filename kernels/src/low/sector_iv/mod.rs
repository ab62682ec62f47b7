//! The IVs of many sectors at once: the front of HMAC-SHA-256 over each one's number.
//!
//! The key's two padded blocks are hashed once, which leaves two compressions a sector. Those run
//! side by side, a sector in each word of a vector, unless the CPU's own SHA instructions are faster.

#[cfg(target_arch = "x86_64")]
mod sha_ni;
#[cfg(target_arch = "x86_64")]
mod vectors;

use std::array::from_fn;

use sha2::block_api::compress256;
use zeroize::Zeroizing;

#[cfg(target_arch = "x86_64")]
use self::vectors::Vectors;
use super::Block;

/// The message schedules of `N` hashes, whose blocks are the first 16 rows. Each column is one's.
#[repr(C, align(64))]
struct Schedules<const N: usize>([[u32; N]; 64]);

/// SHA-256's compression of `N` blocks, all from one state.
type Compress<const N: usize> = fn(&[u32; 8], &mut Schedules<N>) -> [[u32; N]; 8];

/// The first 32 bits of the fraction of the `degree`th root of each of the first primes.
const fn root_fractions<const N: usize>(degree: u32) -> [u32; N] {
    let (mut fractions, mut found, mut number) = ([0; N], 0, 2u128);
    while found < N {
        let mut divisor = 2;
        while number % divisor != 0 {
            divisor += 1;
        }
        if divisor == number {
            let (mut root, mut bit) = (0u128, 1 << 36);
            while bit != 0 {
                if (root | bit).pow(degree) <= number << (32 * degree) {
                    root |= bit;
                }
                bit >>= 1;
            }
            (fractions[found], found) = (root as u32, found + 1);
        }
        number += 1;
    }
    fractions
}

const INITIAL: [u32; 8] = root_fractions(2);
#[cfg(target_arch = "x86_64")]
const CONSTANTS: [u32; 64] = root_fractions(3);

/// The hash states after the inner and the outer padded key.
pub struct SectorIvs(Zeroizing<[[u32; 8]; 2]>);

impl SectorIvs {
    /// `key` has at most 64 bytes.
    pub fn new(key: &[u8]) -> Self {
        Self(Zeroizing::new([0x36, 0x5c].map(|pad| {
            let block = Zeroizing::new([from_fn(|i| key.get(i).unwrap_or(&0) ^ pad)]);
            let mut state = INITIAL;
            compress256(&mut state, &*block);
            state
        })))
    }

    /// Write the IVs of the sectors from `first` on.
    pub fn fill(&self, first: u64, ivs: &mut [Block]) {
        #[cfg(target_arch = "x86_64")]
        if ivs.len() > 2 {
            match vectors::fastest() {
                Some(Vectors::Sixteen(compress)) => return self.fill_with(first, ivs, compress),
                Some(Vectors::Eight(compress)) => return self.fill_with(first, ivs, compress),
                None => {}
            }
            if let Some(fill) = sha_ni::detect() {
                return fill(&self.0, first, ivs);
            }
        }
        self.fill_with(first, ivs, compress_one);
    }

    fn fill_with<const N: usize>(&self, first: u64, ivs: &mut [Block], compress: Compress<N>) {
        let ([inner, outer], mut schedules) = (&*self.0, Schedules([[0; N]; 64]));
        for (group, ivs) in ivs.chunks_mut(N).enumerate() {
            let number = |i| first.wrapping_add((group * N + i) as u64).swap_bytes();
            let words = [from_fn(|i| (number(i) >> 32) as u32), from_fn(|i| number(i) as u32)];
            let digests = compress(inner, schedules.padded(&words));
            let tags = compress(outer, schedules.padded(&digests));
            for (i, iv) in ivs.iter_mut().enumerate() {
                for (bytes, word) in iv.as_chunks_mut().0.iter_mut().zip(&tags) {
                    *bytes = word[i].to_be_bytes();
                }
            }
        }
    }
}

impl<const N: usize> Schedules<N> {
    /// Start on the last block of messages that consist of a key block and then `words`.
    #[inline(always)]
    fn padded(&mut self, words: &[[u32; N]]) -> &mut Self {
        self.0[..words.len()].copy_from_slice(words);
        self.0[words.len()] = [1 << 31; N];
        self.0[words.len() + 1..15].fill([0; N]);
        self.0[15] = [512 + 32 * words.len() as u32; N];
        self
    }
}

fn compress_one(state: &[u32; 8], schedule: &mut Schedules<1>) -> [[u32; 1]; 8] {
    let (mut state, bytes) = (*state, from_fn::<_, 16, _>(|t| schedule.0[t][0].to_be_bytes()));
    compress256(&mut state, bytes.as_flattened().as_chunks().0);
    state.map(|word| [word])
}

#[cfg(test)]
mod tests {
    use hmac::{Hmac, KeyInit, Mac};

    use super::*;

    #[test]
    fn every_width_matches_hmac() {
        let (key, first) = ([7; 24], u64::from(u32::MAX) - 20);
        let expected: [Block; 37] = from_fn(|i| {
            let mac = Hmac::<sha2::Sha256>::new_from_slice(&key).unwrap();
            let tag = mac.chain_update((first + i as u64).to_le_bytes()).finalize();
            tag.as_bytes()[..16].try_into().unwrap()
        });
        let check = |fill: &dyn Fn(&SectorIvs, &mut [Block])| {
            let mut ivs = [[0; 16]; 37];
            fill(&SectorIvs::new(&key), &mut ivs);
            assert_eq!(ivs, expected);
        };
        check(&|generator, ivs| generator.fill(first, ivs));
        check(&|generator, ivs| generator.fill_with(first, ivs, compress_one));
        #[cfg(target_arch = "x86_64")]
        if let Some(fill) = sha_ni::detect() {
            check(&|generator, ivs| fill(&generator.0, first, ivs));
        }
        #[cfg(target_arch = "x86_64")]
        for (vectors, _) in vectors::available() {
            check(&|generator, ivs| match vectors {
                Vectors::Sixteen(compress) => generator.fill_with(first, ivs, compress),
                Vectors::Eight(compress) => generator.fill_with(first, ivs, compress),
            });
        }
    }
}
