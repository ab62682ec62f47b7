//! What authenticates a segment: a GMAC over each chain, and an HMAC over those.

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use aws_lc_rs::hmac;

use crate::{Result, refuse};

pub const TAG_BYTES: usize = 16;
pub const HMAC_BYTES: usize = 32;

/// Makes the tags of one segment's chains.
pub struct Tagger {
    key: LessSafeKey,
    segment: u64,
}

impl Tagger {
    pub fn new(key: &[u8], segment: u64) -> Result<Self> {
        let Ok(key) = UnboundKey::new(&AES_256_GCM, key) else { refuse!("a tag key has 32 bytes") };
        Ok(Self { key: LessSafeKey::new(key), segment })
    }

    /// `chain` counts from 0.
    pub fn tag(&self, chain: usize, ciphertext: &[u8]) -> Result<[u8; TAG_BYTES]> {
        let mut nonce = [0; 12];
        nonce[..8].copy_from_slice(&self.segment.to_be_bytes());
        nonce[8..].copy_from_slice(&(chain as u32 + 1).to_be_bytes());
        let nonce = Nonce::assume_unique_for_key(nonce);
        match self.key.seal_in_place_separate_tag(nonce, Aad::from(ciphertext), &mut []) {
            Ok(tag) => Ok(tag.as_ref().try_into().expect("GCM's tag is one block")),
            Err(_) => refuse!("a chain is too long to tag"),
        }
    }

    /// The tags of `count` chains from the `first`, which start `stride` apart. Some may be empty.
    pub fn tags(
        &self,
        ciphertext: &[u8],
        stride: usize,
        first: usize,
        count: usize,
    ) -> Result<Vec<u8>> {
        let (mut tags, mut rest) = (Vec::with_capacity(count * TAG_BYTES), ciphertext);
        for chain in first..first + count {
            let own;
            (own, rest) = rest.split_at(stride.min(rest.len()));
            tags.extend(self.tag(chain, own)?);
        }
        Ok(tags)
    }
}

/// Bind a segment's place, the blocks that no tag covers, and every chain's tag.
pub fn segment_hmac(
    key: &[u8],
    place: &[u8],
    head: &[u8],
    ending: &[u8],
    tags: &[u8],
) -> hmac::Tag {
    let mut mac = hmac::Context::with_key(&hmac::Key::new(hmac::HMAC_SHA256, key));
    [place, head, ending, tags].into_iter().for_each(|part| mac.update(part));
    mac.sign()
}
