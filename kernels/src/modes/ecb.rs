//! ECB: the block cipher alone. It has no state.

use super::call::{BATCH_BYTES, Call};
use crate::Result;
use crate::low::{Backend, Lane};

pub fn encrypt<const B: usize>(backend: &Backend<B>, call: Call) -> Result<()> {
    let mut cipher = backend.forward(call.key)?;
    for mut lane in call.lanes(0, B)? {
        if let Some(tuned) = cipher.tuned() {
            tuned.ecb_encrypt(&mut lane);
        }
        in_batches(lane, |blocks| cipher.encrypt(blocks));
    }
    Ok(())
}

pub fn decrypt<const B: usize>(backend: &Backend<B>, call: Call) -> Result<()> {
    let mut cipher = backend.inverse(call.key)?;
    for mut lane in call.lanes(0, B)? {
        if let Some(tuned) = cipher.tuned() {
            tuned.ecb_decrypt(&mut lane);
        }
        in_batches(lane, |blocks| cipher.decrypt(blocks));
    }
    Ok(())
}

fn in_batches<const B: usize>(lane: Lane, mut apply: impl FnMut(&mut [[u8; B]])) {
    for (data, out) in lane.data.chunks(BATCH_BYTES).zip(lane.out.chunks_mut(BATCH_BYTES)) {
        out.copy_from_slice(data);
        apply(out.as_chunks_mut().0);
    }
}
