//! Sector CBC. The key is an AES key, then an IV key. A lane's state is its next sector's number
//! (8 bytes), then the sector size (4 bytes), both little-endian.

use super::call::Call;
use super::cbc;
use crate::low::{Backend, BlockCipher, Lane, MAX_SECTOR_BYTES, SectorIvs};
use crate::{Result, refuse};

/// How many sectors get their IVs together: a multiple of every vector and every group of lanes.
/// Staggered lanes leave the cipher half idle at each end of a batch, so it is long.
const BATCH: usize = 1024;

pub fn encrypt(backend: &Backend<16>, call: Call) -> Result<()> {
    let (key, iv_key) = split_key(call.key)?;
    in_batches(&mut *backend.forward(key)?, iv_key, call, cbc::encrypt_lanes)
}

pub fn decrypt(backend: &Backend<16>, call: Call) -> Result<()> {
    let (key, iv_key) = split_key(call.key)?;
    in_batches(&mut *backend.inverse(key)?, iv_key, call, |cipher, sectors| {
        for Lane { state, data, out } in sectors {
            cbc::decrypt_lane(cipher, Lane { state, data, out });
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
fn in_batches(
    cipher: &mut dyn BlockCipher<16>,
    iv_key: &[u8],
    call: Call,
    apply: fn(&mut dyn BlockCipher<16>, &mut [Lane]),
) -> Result<()> {
    let generator = SectorIvs::new(iv_key);
    // A back end that interleaves nothing gets its IVs one at a time too.
    let batch = if cipher.width() == 1 { 1 } else { BATCH };
    let mut ivs = Vec::new();
    for mut lane in call.lanes(12, 16)? {
        let (mut number, size) = advance_sectors(&mut lane)?;
        for (data, out) in lane.data.chunks(batch * size).zip(lane.out.chunks_mut(batch * size)) {
            ivs.resize(data.len().div_ceil(size), [0; 16]);
            generator.fill(number, &mut ivs);
            number = number.wrapping_add(batch as u64);
            let sectors = ivs.iter_mut().zip(data.chunks(size)).zip(out.chunks_mut(size));
            let sectors = sectors.map(|((state, data), out)| Lane { state, data, out });
            apply(cipher, &mut sectors.collect::<Vec<_>>());
        }
    }
    Ok(())
}

/// Read the first sector's number and the sector size, and move the state past the lane's sectors.
/// After sector 2^64 − 1 it wraps to 0, so a caller that goes on must count for itself.
fn advance_sectors(lane: &mut Lane) -> Result<(u64, usize)> {
    let [number @ .., a, b, c, d] = lane.state::<12>();
    let (first, size) = (u64::from_le_bytes(*number), u32::from_le_bytes([*a, *b, *c, *d]));
    if ![512, 1024, 2048, MAX_SECTOR_BYTES].contains(&(size as usize)) {
        refuse!("a sector has 512, 1024, 2048 or {MAX_SECTOR_BYTES} bytes, not {size}");
    }
    let count = lane.data.len().div_ceil(size as usize) as u64;
    if first.checked_add(count.saturating_sub(1)).is_none() {
        refuse!("the sector numbers would pass 2^64 - 1");
    }
    lane.state[..8].copy_from_slice(&first.wrapping_add(count).to_le_bytes());
    Ok((first, size as usize))
}
