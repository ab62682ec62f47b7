//! OFB. A lane's state is its last keystream block, and at first the IV.

use super::call::Call;
use crate::Result;
use crate::low::{Backend, BlockCipher, Lane, xor, xor_into};

pub fn run<const B: usize>(backend: &Backend<B>, call: Call) -> Result<()> {
    let mut cipher = backend.forward(call.key)?;
    for lane in call.lanes(B, 1)? {
        apply(&mut *cipher, lane);
    }
    Ok(())
}

pub fn apply<const B: usize>(cipher: &mut dyn BlockCipher<B>, mut lane: Lane) {
    if let Some(tuned) = cipher.tuned() {
        tuned.ofb(&mut lane);
    }
    let mut feedback = *lane.state();
    xor_stream(lane.data, lane.out, || {
        feedback = cipher.encrypt_block(feedback);
        feedback
    });
    *lane.state() = feedback;
}

/// XOR a keystream that comes a block at a time onto `data`, whose last block may be short.
pub fn xor_stream<const B: usize>(data: &[u8], out: &mut [u8], mut next: impl FnMut() -> [u8; B]) {
    let ((blocks, rest), (out_blocks, out_rest)) = (data.as_chunks(), out.as_chunks_mut());
    for (block, out) in blocks.iter().zip(out_blocks) {
        *out = xor(next(), block);
    }
    if !rest.is_empty() {
        xor_into(out_rest, rest, &next());
    }
}
