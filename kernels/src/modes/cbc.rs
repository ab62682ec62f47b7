//! CBC. A lane's state is its last ciphertext block, and at first the IV.

use super::call::{BATCH_BYTES, Call};
use super::interleave::{conflict_in_cache, interleave};
use crate::Result;
use crate::low::{Backend, BlockCipher, Lane, xor};

pub fn encrypt<const B: usize>(backend: &Backend<B>, call: Call) -> Result<()> {
    let mut cipher = backend.forward(call.key)?;
    encrypt_lanes(&mut *cipher, &mut call.lanes(B, B)?);
    Ok(())
}

pub fn decrypt<const B: usize>(backend: &Backend<B>, call: Call) -> Result<()> {
    let mut cipher = backend.inverse(call.key)?;
    for lane in call.lanes(B, B)? {
        decrypt_lane(&mut *cipher, lane);
    }
    Ok(())
}

/// Each block waits for the one before, so the only parallel work is in the other lanes.
pub fn encrypt_lanes<const B: usize>(cipher: &mut dyn BlockCipher<B>, lanes: &mut [Lane]) {
    let width = cipher.width();
    match cipher.tuned() {
        Some(tuned) => {
            let stagger = conflict_in_cache(lanes);
            interleave(lanes, width, stagger, |group, bytes| tuned.cbc_encrypt(group, bytes));
        }
        None => interleave(lanes, width, false, |group, bytes| {
            encrypt_group(cipher, group, bytes / B);
        }),
    }
}

/// Take `blocks` of each lane through a table with a column for each, whose rows are independent
/// blocks. It is filled several rows at a time, since lanes may evict each other from the cache.
fn encrypt_group<const B: usize>(
    cipher: &mut dyn BlockCipher<B>,
    lanes: &mut [Lane],
    blocks: usize,
) {
    const ROWS: usize = 16;
    let columns = lanes.len();
    let mut table = vec![[0; B]; (1 + blocks.min(ROWS)) * columns];
    for start in (0..blocks).step_by(ROWS) {
        let span = start..blocks.min(start + ROWS);
        for (column, lane) in lanes.iter_mut().enumerate() {
            table[column] = *lane.state();
            for (row, block) in lane.input().as_chunks().0[span.clone()].iter().enumerate() {
                table[(1 + row) * columns + column] = *block;
            }
        }
        let (states, rows) = table.split_at_mut(columns);
        cipher.cbc_encrypt_rows(states, &mut rows[..span.len() * columns]);
        for (column, lane) in lanes.iter_mut().enumerate() {
            for (row, block) in lane.out.as_chunks_mut().0[span.clone()].iter_mut().enumerate() {
                *block = table[(1 + row) * columns + column];
            }
            *lane.state() = table[span.len() * columns + column];
        }
    }
}

pub fn decrypt_lane<const B: usize>(cipher: &mut dyn BlockCipher<B>, mut lane: Lane) {
    if let Some(tuned) = cipher.tuned() {
        tuned.cbc_decrypt(&mut lane);
    }
    let mut previous = *lane.state::<B>();
    for (data, out) in lane.data.chunks(BATCH_BYTES).zip(lane.out.chunks_mut(BATCH_BYTES)) {
        out.copy_from_slice(data);
        let blocks = out.as_chunks_mut().0;
        cipher.decrypt(blocks);
        for (block, ciphertext) in blocks.iter_mut().zip(data.as_chunks().0) {
            *block = xor(*block, &previous);
            previous = *ciphertext;
        }
    }
    *lane.state() = previous;
}
