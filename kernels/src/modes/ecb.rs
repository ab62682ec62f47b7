//! ECB: the block cipher alone. It has no state.

use super::call::{BATCH_BYTES, Call};
use crate::Result;
use crate::low::{Backend, BlockCipher, Lane};

pub fn encrypt<const B: usize>(backend: &Backend<B>, call: Call) -> Result<()> {
    let mut cipher = backend.forward(call.key)?;
    call.lanes(0, B)?.into_iter().for_each(|lane| apply::<B, false>(&mut *cipher, lane));
    Ok(())
}

pub fn decrypt<const B: usize>(backend: &Backend<B>, call: Call) -> Result<()> {
    let mut cipher = backend.inverse(call.key)?;
    call.lanes(0, B)?.into_iter().for_each(|lane| apply::<B, true>(&mut *cipher, lane));
    Ok(())
}

pub fn apply<const B: usize, const DECRYPT: bool>(cipher: &mut dyn BlockCipher<B>, mut lane: Lane) {
    if let Some(tuned) = cipher.tuned() {
        if DECRYPT { tuned.ecb_decrypt(&mut lane) } else { tuned.ecb_encrypt(&mut lane) }
    }
    for (data, out) in lane.data.chunks(BATCH_BYTES).zip(lane.out.chunks_mut(BATCH_BYTES)) {
        out.copy_from_slice(data);
        let blocks = out.as_chunks_mut().0;
        if DECRYPT { cipher.decrypt(blocks) } else { cipher.encrypt(blocks) }
    }
}
