//! Tweakable OFB. A chain's state is its tweak `T`, then its feedback `F`.

use super::call::Call;
use super::ofb::xor_stream;
use crate::low::{Backend, BlockCipher, Keyed, Lane, xor};
use crate::{Result, refuse};

/// The two variants, as the value of `MASKED`: whether the tweak masks the cipher's output too.
pub const XEX: bool = true;
pub const XE: bool = false;

pub const CHAIN_STATE: usize = 32;

pub fn one_chain<const MASKED: bool>(backend: &Backend<16>, call: Call) -> Result<()> {
    let mut cipher = backend.forward(call.key)?;
    for lane in call.lanes(CHAIN_STATE, 1)? {
        apply::<MASKED>(&mut *cipher, lane);
    }
    Ok(())
}

pub fn both_chains<const MASKED: bool>(backend: &Backend<16>, call: Call) -> Result<()> {
    let [mut first, mut second] = cipher_pair(backend, call.key)?;
    for mut lane in call.lanes(2 * CHAIN_STATE, 1)? {
        if let (Some(first), Some(second)) = (first.tuned(), second.tuned()) {
            first.tweaked_ofb(Some(second), MASKED, &mut lane);
        }
        let (one, two) = lane.state.split_at_mut(CHAIN_STATE);
        xor_stream(lane.data, lane.out, || {
            xor(step::<MASKED>(&mut *first, one), &step::<MASKED>(&mut *second, two))
        });
    }
    Ok(())
}

pub fn cipher_pair(backend: &Backend<16>, key: &[u8]) -> Result<[Keyed<16>; 2]> {
    if key.len() != 32 {
        refuse!("a tweakable OFB key has 32 bytes, not {}", key.len());
    }
    Ok([backend.forward(&key[..16])?, backend.forward(&key[16..])?])
}

pub fn apply<const MASKED: bool>(cipher: &mut dyn BlockCipher<16>, mut lane: Lane) {
    if let Some(tuned) = cipher.tuned() {
        tuned.tweaked_ofb(None, MASKED, &mut lane);
    }
    xor_stream(lane.data, lane.out, || step::<MASKED>(cipher, lane.state));
}

/// Advance a chain by one block of keystream.
fn step<const MASKED: bool>(cipher: &mut dyn BlockCipher<16>, state: &mut [u8]) -> [u8; 16] {
    let [tweak, feedback] = state.as_chunks_mut().0 else { unreachable!("a state is two blocks") };
    *tweak = double(*tweak);
    let encrypted = cipher.encrypt_block(xor(*feedback, tweak));
    *feedback = if MASKED { xor(encrypted, tweak) } else { encrypted };
    *feedback
}

/// Multiply by α, as XTS does.
fn double(tweak: [u8; 16]) -> [u8; 16] {
    let tweak = i128::from_le_bytes(tweak);
    ((tweak << 1) ^ ((tweak >> 127) & 0x87)).to_le_bytes()
}
