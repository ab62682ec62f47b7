//! Modes fused with the rounds of hardware AES.

use super::Lane;
use super::machine::Code;

pub type Block = [u8; 16];

/// Faster ways through the bulk of a lane. A mode's plain code finishes what they leave, so they
/// need not care for ragged ends.
pub trait Tuned {
    /// Encrypt the first `bytes`, whole blocks, of up to `width()` lanes, and update their states.
    fn cbc_encrypt(&self, lanes: &mut [Lane], bytes: usize);

    /// The same for any mode whose blocks wait for each other.
    fn run_code(&mut self, code: &Code, lanes: &mut [Lane], bytes: usize);

    /// These three take some of the lane, and advance it.
    fn cbc_decrypt(&mut self, lane: &mut Lane);
    fn ecb_encrypt(&self, lane: &mut Lane);
    fn ecb_decrypt(&mut self, lane: &mut Lane);

    /// Apply some of the keystream that starts at `counter`, and return how many blocks that was.
    /// It stops before a carry leaves the counter's low 32 bits.
    fn ctr(&self, counter: u128, data: &[u8], out: &mut [u8]) -> usize;

    /// Apply the keystream to the lane's whole blocks, and advance it.
    fn ofb(&self, lane: &mut Lane);

    /// As `ofb`, for a tweaked chain, or for two at once if there is a `second` key.
    fn tweaked_ofb(&self, second: Option<&dyn Tuned>, masked: bool, lane: &mut Lane);

    fn round_keys(&self) -> &[Block];

    /// Rounds of one block a second on registers alone: with the unit full, and along one chain.
    fn rounds_per_second(&self) -> (f64, f64);
}
