//! Sector CBC. The key is an AES key, then an IV key. A lane's state is its next sector's number
//! (8 bytes), then the sector size (4 bytes), both little-endian.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::cbc;
use super::job::Job;
use crate::low::{Backend, Lane};
use crate::{Result, refuse};

/// How many sectors get their IVs together.
const BATCH: usize = 64;

pub fn encrypt(backend: &Backend<16>, job: Job) -> Result<()> {
    let (key, iv_key) = split_key(job.key)?;
    let mut cipher = backend.forward(key)?;
    in_batches(job, iv_key, |sectors| cbc::encrypt_lanes(&mut *cipher, sectors))
}

pub fn decrypt(backend: &Backend<16>, job: Job) -> Result<()> {
    let (key, iv_key) = split_key(job.key)?;
    let mut cipher = backend.inverse(key)?;
    in_batches(job, iv_key, |sectors| {
        for Lane { state, data, out } in sectors {
            cbc::decrypt_lane(&mut *cipher, Lane { state, data, out });
        }
    })
}

fn split_key(key: &[u8]) -> Result<(&[u8], &[u8])> {
    match key.len() {
        32 | 48 | 64 => Ok(key.split_at(key.len() / 2)),
        length => refuse!("a sector-cbc key has 32, 48 or 64 bytes, not {length}"),
    }
}

/// Give `apply` the sectors as CBC lanes, each with its IV.
fn in_batches(job: Job, iv_key: &[u8], mut apply: impl FnMut(&mut [Lane])) -> Result<()> {
    let mac = Hmac::<Sha256>::new_from_slice(iv_key).expect("HMAC takes any key");
    for mut lane in job.lanes(12, 16)? {
        let (mut number, size) = claim_sectors(&mut lane)?;
        for (data, out) in lane.data.chunks(BATCH * size).zip(lane.out.chunks_mut(BATCH * size)) {
            let mut ivs = [[0; 16]; BATCH];
            for iv in &mut ivs[..data.len().div_ceil(size)] {
                let tag = mac.clone().chain_update(number.to_le_bytes()).finalize();
                iv.copy_from_slice(&tag.as_bytes()[..16]);
                number = number.wrapping_add(1);
            }
            let sectors = ivs.iter_mut().zip(data.chunks(size)).zip(out.chunks_mut(size));
            let sectors = sectors.map(|((state, data), out)| Lane { state, data, out });
            apply(&mut sectors.collect::<Vec<_>>());
        }
    }
    Ok(())
}

/// Read the first sector's number and the sector size, and move the state past the lane's sectors.
/// After sector 2^64 − 1 it wraps to 0, so a caller that goes on must count for itself.
fn claim_sectors(lane: &mut Lane) -> Result<(u64, usize)> {
    let [number @ .., a, b, c, d] = lane.state::<12>();
    let (first, size) = (u64::from_le_bytes(*number), u32::from_le_bytes([*a, *b, *c, *d]));
    if ![512, 1024, 2048, 4096].contains(&size) {
        refuse!("a sector has 512, 1024, 2048 or 4096 bytes, not {size}");
    }
    let count = lane.data.len().div_ceil(size as usize) as u64;
    if first.checked_add(count.saturating_sub(1)).is_none() {
        refuse!("the sector numbers would pass 2^64 - 1");
    }
    lane.state[..8].copy_from_slice(&first.wrapping_add(count).to_le_bytes());
    Ok((first, size as usize))
}
