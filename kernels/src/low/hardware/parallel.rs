//! The modes whose blocks are independent: ECB, CBC decryption and CTR.

use super::arch::prefetch;
use super::rounds::{Keys, enter, rounds, two_rounds};
use super::simd::{OneBlock, Simd};
use crate::low::{Block, CACHE_LINE, Lane, wipe, xor};

/// How many vectors go through the rounds together. The CPU overlaps one group with the next.
const DEPTH: usize = 8;

/// How far ahead to ask for memory. The CPU's own prefetcher stops at the end of each page.
const PREFETCH_DISTANCE: usize = 2048;

#[inline(always)]
fn prefetch_group(data: &[Block], out: &[Block]) {
    for line in 0..data.len() / 4 {
        prefetch(data, PREFETCH_DISTANCE + CACHE_LINE * line);
        prefetch(out, PREFETCH_DISTANCE + CACHE_LINE * line);
    }
}

#[inline(always)]
pub fn in_place<S: Simd, const DECRYPT: bool>(cpu: S, keys: &[Block], blocks: &mut [Block]) {
    let rest = ecb_groups::<S, DECRYPT, DEPTH>(cpu, keys, blocks);
    let rest = ecb_groups::<S, DECRYPT, 1>(cpu, keys, rest);
    ecb_groups::<_, DECRYPT, 1>(cpu.narrow(), keys, rest);
}

/// Take `N` vectors at a time, and return the blocks that are left over.
#[inline(always)]
fn ecb_groups<'a, S: Simd, const DECRYPT: bool, const N: usize>(
    cpu: S,
    keys: &[Block],
    blocks: &'a mut [Block],
) -> &'a mut [Block] {
    let keys = Keys::new(cpu, keys);
    let mut groups = blocks.chunks_exact_mut(N * S::BLOCKS);
    for group in &mut groups {
        let mut states = [keys.first; N];
        for (state, blocks) in states.iter_mut().zip(group.chunks(S::BLOCKS)) {
            *state = enter::<S, DECRYPT>(cpu, cpu.load(blocks), *state);
        }
        rounds::<S, DECRYPT, N>(cpu, keys.middle, &mut states);
        for (state, blocks) in states.iter().zip(group.chunks_mut(S::BLOCKS)) {
            cpu.store(keys.leave::<DECRYPT>(*state, keys.last), blocks);
        }
    }
    groups.into_remainder()
}

/// ECB from the lane's input to its output, or if `CHAINED`, CBC decryption.
#[inline(always)]
pub fn out_of_place<S: Simd, const DECRYPT: bool, const CHAINED: bool>(
    cpu: S,
    keys: &[Block],
    lane: &mut Lane,
) {
    let (keys, size) = (Keys::new(cpu, keys), DEPTH * S::BLOCKS);
    let blocks = lane.data.as_chunks().0;
    let blocks = &blocks[..blocks.len() / size * size];
    let Some(last) = blocks.last() else { return };
    let iv = if CHAINED { std::mem::replace(lane.state(), *last) } else { [0; 16] };
    // The input, one block late, for the first vector of a group.
    let mut previous = &[iv, blocks[0], blocks[1], blocks[2]][..];
    let groups = blocks.chunks_exact(size).zip(lane.out.as_chunks_mut().0.chunks_exact_mut(size));
    for (i, (data, out)) in groups.enumerate() {
        prefetch_group(data, out);
        let mut states = [keys.first; DEPTH];
        for (state, blocks) in states.iter_mut().zip(data.chunks(S::BLOCKS)) {
            *state = enter::<S, DECRYPT>(cpu, cpu.load(blocks), *state);
        }
        rounds::<S, DECRYPT, DEPTH>(cpu, keys.middle, &mut states);
        for (n, state) in states.into_iter().enumerate() {
            let previous = if n == 0 { previous } else { &data[n * S::BLOCKS - 1..] };
            let key = if CHAINED { cpu.xor(keys.last, cpu.load(previous)) } else { keys.last };
            cpu.store(keys.leave::<DECRYPT>(state, key), &mut out[n * S::BLOCKS..]);
        }
        previous = &blocks[(i + 1) * size - 1..];
    }
    lane.advance(size_of_val(blocks));
}

/// CTR with two rounds fewer a block, by the counter-mode caching of Bernstein and Schwabe, "New AES
/// software speed records".
///
/// In the first round the counter's last byte meets only bytes 0, 5 and 10, which stay fixed here.
/// So the state after two rounds is an XOR of two parts: one that depends on the last byte alone,
/// read in order from a table, and one that changes every 256 blocks.
#[inline(always)]
pub fn ctr<S: Simd>(cpu: S, keys: &[Block], counter: u128, data: &[Block], out: &mut [Block]) {
    let (early, late) = (&keys[..3], &keys[2..]);
    let (mut page, mut position) = (counter & !255, (counter & 255) as usize);

    let mut table = Table([page.to_be_bytes(); 256]);
    for (last_byte, block) in table.0.iter_mut().enumerate() {
        block[15] = last_byte as u8;
    }
    for blocks in table.0.chunks_exact_mut(S::BLOCKS) {
        cpu.store(two_rounds(cpu, early, cpu.load(blocks)), blocks);
    }

    let (narrow, mut done) = (cpu.narrow(), 0);
    while done < data.len() {
        let page_start = narrow.block(two_rounds(narrow, early, narrow.splat(&page.to_be_bytes())));
        let shared = xor(page_start, &table.0[0]);
        let end = data.len().min(done + 256 - position);
        let (entries, data, out) = (&table.0[position..], &data[done..end], &mut out[done..end]);
        let n = ctr_groups::<S, DEPTH>(cpu, late, &shared, entries, data, out);
        ctr_groups::<_, 1>(narrow, late, &shared, &entries[n..], &data[n..], &mut out[n..]);
        (done, page, position) = (end, page.wrapping_add(256), 0);
    }
    wipe(&mut table.0);
}

#[repr(align(64))]
struct Table([Block; 256]);

/// Finish the states `shared ⊕ entries[i]`, `N` vectors at a time. Returns how many blocks that was.
/// The first of `keys` is in those states already.
#[inline(always)]
fn ctr_groups<S: Simd, const N: usize>(
    cpu: S,
    keys: &[Block],
    shared: &Block,
    entries: &[Block],
    data: &[Block],
    out: &mut [Block],
) -> usize {
    let (keys, shared, size) = (Keys::new(cpu, keys), cpu.splat(shared), N * S::BLOCKS);
    let groups = entries.chunks_exact(size).zip(data.chunks_exact(size));
    for ((entries, data), out) in groups.zip(out.chunks_exact_mut(size)) {
        prefetch_group(data, out);
        let mut states = [shared; N];
        for (state, entries) in states.iter_mut().zip(entries.chunks(S::BLOCKS)) {
            *state = enter::<S, false>(cpu, cpu.load(entries), *state);
        }
        rounds::<S, false, N>(cpu, keys.middle, &mut states);
        for (n, state) in states.into_iter().enumerate() {
            let key = cpu.xor(keys.last, cpu.load(&data[n * S::BLOCKS..]));
            cpu.store(keys.leave::<false>(state, key), &mut out[n * S::BLOCKS..]);
        }
    }
    data.len() / size * size
}
