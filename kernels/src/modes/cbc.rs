//! CBC. A lane's state is its last ciphertext block, and at first the IV.

use super::job::{BATCH_BYTES, Job};
use crate::Result;
use crate::low::{Backend, BlockCipher, Lane, TILE_BYTES, xor};

pub fn encrypt<const B: usize>(backend: &Backend<B>, job: Job) -> Result<()> {
    let mut cipher = backend.forward(job.key)?;
    encrypt_lanes(&mut *cipher, &mut job.lanes(B, B)?);
    Ok(())
}

pub fn decrypt<const B: usize>(backend: &Backend<B>, job: Job) -> Result<()> {
    let mut cipher = backend.inverse(job.key)?;
    for lane in job.lanes(B, B)? {
        decrypt_lane(&mut *cipher, lane);
    }
    Ok(())
}

/// Each block waits for the one before, so the only parallel work is in the other lanes.
pub fn encrypt_lanes<const B: usize>(cipher: &mut dyn BlockCipher<B>, lanes: &mut [Lane]) {
    let width = cipher.width();
    if let Some(tuned) = cipher.tuned() {
        side_by_side(lanes, width, TILE_BYTES, |group, bytes| tuned.cbc_encrypt(group, bytes));
    }
    side_by_side(lanes, width, B, |group, bytes| encrypt_group(cipher, group, bytes / B));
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
            for (row, block) in lane.data.as_chunks().0[span.clone()].iter().enumerate() {
                table[(1 + row) * columns + column] = *block;
            }
        }
        let (states, rows) = table.split_at_mut(columns);
        cipher.encrypt_down(states, &mut rows[..span.len() * columns]);
        for (column, lane) in lanes.iter_mut().enumerate() {
            for (row, block) in lane.out.as_chunks_mut().0[span.clone()].iter_mut().enumerate() {
                *block = table[(1 + row) * columns + column];
            }
            *lane.state() = table[span.len() * columns + column];
        }
    }
}

/// Feed `step` groups of up to `width` lanes, and a number of bytes that all of them have, until
/// each lane has less than `unit` bytes left.
fn side_by_side(
    lanes: &mut [Lane],
    width: usize,
    unit: usize,
    mut step: impl FnMut(&mut [Lane], usize),
) {
    let mut waiting = busy(lanes, unit);
    // Even groups: nine lanes go as five and four, since one alone would leave the cipher idle.
    for groups in (1..=waiting.len().div_ceil(width)).rev() {
        let mut group;
        (group, waiting) = waiting.split_at_mut(waiting.len().div_ceil(groups));
        while let Some(shortest) = group.iter().map(|lane| lane.data.len()).min() {
            let bytes = shortest / unit * unit;
            step(group, bytes);
            group.iter_mut().for_each(|lane| lane.advance(bytes));
            group = busy(group, unit);
        }
    }
}

/// The lanes that have `unit` bytes left, which are moved to the front.
fn busy<'a, 'b>(lanes: &'a mut [Lane<'b>], unit: usize) -> &'a mut [Lane<'b>] {
    let mut count = 0;
    for i in 0..lanes.len() {
        if lanes[i].data.len() >= unit {
            lanes.swap(count, i);
            count += 1;
        }
    }
    &mut lanes[..count]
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
