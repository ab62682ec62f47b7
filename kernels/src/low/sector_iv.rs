//! The IVs of many sectors at once: the front of HMAC-SHA-256 over each one's number.
//!
//! The key's two padded blocks are hashed once, which leaves two compressions a sector. Those run
//! side by side, a sector in each word of a vector, unless the CPU's own SHA instructions are faster.

use std::array::from_fn;

use sha2::block_api::compress256;
use zeroize::Zeroizing;

use super::Block;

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
            if is_x86_feature_detected!("avx512f") {
                // SAFETY: the CPU was just seen to have the feature.
                return unsafe { self.with_avx512(first, ivs) };
            }
            if is_x86_feature_detected!("avx2") && !is_x86_feature_detected!("sha") {
                // SAFETY: the CPU was just seen to have the feature.
                return unsafe { self.with_avx2(first, ivs) };
            }
        }
        self.side_by_side(first, ivs, compress_one);
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512f")]
    fn with_avx512(&self, first: u64, ivs: &mut [Block]) {
        self.side_by_side(first, ivs, |state, block| compress::<16>(state, block));
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn with_avx2(&self, first: u64, ivs: &mut [Block]) {
        self.side_by_side(first, ivs, |state, block| compress::<8>(state, block));
    }

    #[inline(always)]
    fn side_by_side<const N: usize>(
        &self,
        first: u64,
        ivs: &mut [Block],
        compress: impl Fn(&[u32; 8], &[[u32; N]; 16]) -> [[u32; N]; 8],
    ) {
        let [inner, outer] = &*self.0;
        for (group, ivs) in ivs.chunks_mut(N).enumerate() {
            let number = |i| first.wrapping_add((group * N + i) as u64).swap_bytes();
            let words = [from_fn(|i| (number(i) >> 32) as u32), from_fn(|i| number(i) as u32)];
            let tags = compress(outer, &padded(&compress(inner, &padded(&words))));
            for (i, iv) in ivs.iter_mut().enumerate() {
                for (bytes, word) in iv.as_chunks_mut().0.iter_mut().zip(&tags) {
                    *bytes = word[i].to_be_bytes();
                }
            }
        }
    }
}

/// The last block of `N` messages that consist of a key block and then `words`.
#[inline(always)]
fn padded<const N: usize>(words: &[[u32; N]]) -> [[u32; N]; 16] {
    let mut block = [[0; N]; 16];
    block[..words.len()].copy_from_slice(words);
    block[words.len()] = [1 << 31; N];
    block[15] = [512 + 32 * words.len() as u32; N];
    block
}

fn compress_one(state: &[u32; 8], block: &[[u32; 1]; 16]) -> [[u32; 1]; 8] {
    let (mut state, bytes) = (*state, block.map(|[word]| word.to_be_bytes()));
    compress256(&mut state, bytes.as_flattened().as_chunks().0);
    state.map(|word| [word])
}

/// The compression function of FIPS 180-4 on `N` blocks. The compiler turns each loop over `i` into
/// vector instructions.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "`i` picks one word of many vectors")]
fn compress<const N: usize>(start: &[u32; 8], block: &[[u32; N]; 16]) -> [[u32; N]; 8] {
    let small = |x: u32, [a, b, c]: [u32; 3]| x.rotate_right(a) ^ x.rotate_right(b) ^ (x >> c);
    let big =
        |x: u32, [a, b, c]: [u32; 3]| x.rotate_right(a) ^ x.rotate_right(b) ^ x.rotate_right(c);
    let sum = |words: [u32; 4]| words.into_iter().fold(0, u32::wrapping_add);

    let mut w = [[0; N]; 64];
    w[..16].copy_from_slice(block);
    for t in 16..64 {
        for i in 0..N {
            let (s0, s1) = (small(w[t - 15][i], [7, 18, 3]), small(w[t - 2][i], [17, 19, 10]));
            w[t][i] = sum([w[t - 16][i], s0, w[t - 7][i], s1]);
        }
    }
    let mut state = start.map(|word| [word; N]);
    for (w, constant) in w.iter().zip(CONSTANTS) {
        let [mut new_a, mut new_e] = [[0; N]; 2];
        let [a, b, c, d, e, f, g, h] = state;
        for i in 0..N {
            let choice = (e[i] & f[i]) ^ (!e[i] & g[i]);
            let majority = (a[i] & b[i]) ^ (a[i] & c[i]) ^ (b[i] & c[i]);
            let t = sum([h[i], w[i].wrapping_add(constant), big(e[i], [6, 11, 25]), choice]);
            new_a[i] = t.wrapping_add(big(a[i], [2, 13, 22]).wrapping_add(majority));
            new_e[i] = t.wrapping_add(d[i]);
        }
        state = [new_a, a, b, c, new_e, e, f, g];
    }
    for (words, start) in state.iter_mut().zip(start) {
        *words = words.map(|word| word.wrapping_add(*start));
    }
    state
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
        check(&|maker, ivs| maker.fill(first, ivs));
        check(&|maker, ivs| maker.side_by_side(first, ivs, compress_one));
        #[cfg(target_arch = "x86_64")]
        check(&|maker, ivs| maker.side_by_side(first, ivs, compress::<8>));
    }
}
