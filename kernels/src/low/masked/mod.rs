//! The `masked` back ends: first-order masked AES, forward direction only.

#![forbid(unsafe_code)]

pub(crate) mod bytewise;
mod chacha;
mod generator;
mod planes;
pub(crate) mod probe;
pub(crate) mod shares;
mod sliced;

use zeroize::Zeroizing;

pub(crate) use self::generator::Generator;
pub use self::probe::Masks;
use self::probe::{Off, Recorder};
use self::sliced::{Batch, KeyPlanes, batch_blocks, key_planes};
use super::block::check_key;
use super::textbook::expand_key;
use super::words::Width;
use super::{Backend, Block, BlockCipher, Keyed};
use crate::{Result, refuse};

/// The tuned form.
pub const SLICED: Backend<16> = Backend {
    forward_only: true,
    ..Backend::new("masked", |key| MaskedAes::keyed(Keys::sliced(key)?))
};

/// The paper's form.
pub const BYTEWISE: Backend<16> = Backend {
    forward_only: true,
    ..Backend::new("masked-bytewise", |key| MaskedAes::keyed(Keys::Bytewise(round_keys(key)?)))
};

/// The key schedule is not masked, but takes the same time for every key.
pub(crate) fn round_keys(key: &[u8]) -> Result<Zeroizing<Vec<Block>>> {
    check_key::<16>(key)?;
    let mut keys = Zeroizing::new(vec![[0; 16]; key.len() / 4 + 7]);
    expand_key(key, &mut keys, |word| {
        u32::from_le_bytes(word.to_le_bytes().map(bytewise::unmasked_sbox))
    });
    Ok(keys)
}

enum Keys {
    Bytewise(Zeroizing<Vec<Block>>),
    Sliced(Zeroizing<Vec<KeyPlanes>>),
}

impl Keys {
    fn sliced(key: &[u8]) -> Result<Self> {
        Ok(Self::Sliced(Zeroizing::new(round_keys(key)?.iter().map(key_planes).collect())))
    }
}

/// Encrypts under masks from the system, with the probe off. It cannot be set otherwise.
struct MaskedAes {
    keys: Keys,
    generator: Generator,
}

impl MaskedAes {
    fn keyed(keys: Keys) -> Result<Keyed<16>> {
        Ok(Box::new(Self { keys, generator: Generator::from_system()? }))
    }
}

impl BlockCipher<16> for MaskedAes {
    fn encrypt(&mut self, blocks: &mut [Block]) {
        let (generator, probe) = (&mut self.generator, &mut Off);
        match &self.keys {
            Keys::Bytewise(keys) => bytewise::encrypt(keys, blocks, generator, probe),
            Keys::Sliced(keys) => {
                // A batch costs the same however full it is, and a chained mode fills little of it.
                let width = Width::fitting(size_of_val(blocks) / 8);
                for blocks in blocks.chunks_mut(batch_blocks(width)) {
                    width.run(Batch { keys, blocks, generator, probe });
                }
            }
        }
    }

    fn decrypt(&mut self, _: &mut [Block]) {
        unreachable!("the masked back ends are forward only");
    }

    fn width(&self) -> usize {
        match self.keys {
            Keys::Bytewise(_) => 1,
            Keys::Sliced(_) => batch_blocks(Width::widest()),
        }
    }
}

/// Encrypts `blocks` under the probe, with masks from `seed`, and returns their traces end to end.
///
/// A trace has a row for each of the state's 16 bytes. A row has the Hamming weights of that byte's
/// intermediate values, in order, with the two shares of each side by side.
pub fn trace(
    backend: &str,
    key: &[u8],
    blocks: &mut [Block],
    masks: Masks,
    seed: u64,
) -> Result<Vec<u8>> {
    let (keys, batch) = match backend {
        name if name == BYTEWISE.name => (Keys::Bytewise(round_keys(key)?), 1),
        name if name == SLICED.name => (Keys::sliced(key)?, batch_blocks(Width::PORTABLE)),
        name => refuse!("'{name:.40}' is not a masked back end"),
    };
    let (generator, probe) = (&mut Generator::seeded(seed), &mut Recorder::new(masks, batch));
    let mut traces = Vec::new();
    for blocks in blocks.chunks_mut(batch) {
        match &keys {
            Keys::Bytewise(keys) => bytewise::encrypt(keys, blocks, generator, probe),
            Keys::Sliced(keys) => Width::run_portable(Batch { keys, blocks, generator, probe }),
        }
        probe.drain(blocks.len(), &mut traces);
    }
    Ok(traces)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::low::portable;

    #[test]
    fn every_width_gives_plain_aes() {
        let key: [u8; 32] = std::array::from_fn(|i| (i * 73) as u8);
        let plaintext: Vec<Block> =
            (0..=255).map(|i| std::array::from_fn(|j| i ^ key[j])).collect();
        for key in [&key[..16], &key[..24], &key] {
            let mut expected = plaintext.clone();
            portable::AES.forward(key).unwrap().encrypt(&mut expected);
            let Ok(Keys::Sliced(keys)) = &Keys::sliced(key) else { unreachable!() };
            for width in Width::all() {
                let (mut actual, generator) = (plaintext.clone(), &mut Generator::seeded(1));
                for blocks in actual.chunks_mut(batch_blocks(width)) {
                    width.run(Batch { keys, blocks, generator, probe: &mut Off });
                }
                assert_eq!(actual, expected, "{width:?}");
            }
        }
    }
}
