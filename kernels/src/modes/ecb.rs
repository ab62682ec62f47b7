//! ECB: the block cipher alone. It has no state.

use super::job::{BATCH_BYTES, Job};
use crate::Result;
use crate::low::Backend;

pub fn encrypt<const B: usize>(backend: &Backend<B>, job: Job) -> Result<()> {
    let mut cipher = backend.forward(job.key)?;
    in_batches(job, |blocks| cipher.encrypt(blocks))
}

pub fn decrypt<const B: usize>(backend: &Backend<B>, job: Job) -> Result<()> {
    let mut cipher = backend.inverse(job.key)?;
    in_batches(job, |blocks| cipher.decrypt(blocks))
}

fn in_batches<const B: usize>(job: Job, mut apply: impl FnMut(&mut [[u8; B]])) -> Result<()> {
    for lane in job.lanes(0, B)? {
        for (data, out) in lane.data.chunks(BATCH_BYTES).zip(lane.out.chunks_mut(BATCH_BYTES)) {
            out.copy_from_slice(data);
            apply(out.as_chunks_mut().0);
        }
    }
    Ok(())
}
