//! Recycled buffers. Touching fresh pages costs more than encrypting them, so a stream reuses a few.

use std::alloc::{Layout, alloc_zeroed};
use std::collections::VecDeque;
use std::mem::take;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{CACHE_LINE, wipe};
use crate::{Error, Result};

const HUGE_PAGE: usize = 2 << 20;
const SMALLEST: usize = 4096;
/// The most that waits to be reused.
const IDLE_BYTES: usize = 64 << 20;

struct Idle {
    /// Oldest first.
    buffers: VecDeque<Vec<u8>>,
    bytes: usize,
}

fn idle() -> MutexGuard<'static, Idle> {
    static IDLE: Mutex<Idle> = Mutex::new(Idle { buffers: VecDeque::new(), bytes: 0 });
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn alignment(size: usize) -> usize {
    if size < HUGE_PAGE { CACHE_LINE } else { HUGE_PAGE }
}

/// Eight sizes to each doubling, so that near sizes share buffers, plus padding to align.
fn size_class(size: usize) -> Option<usize> {
    let least = size.max(SMALLEST);
    least.checked_next_multiple_of(1 << (least.ilog2() - 3))?.checked_add(alignment(size))
}

/// The memory that a buffer takes. The padding that aligns it on a huge page is never touched.
fn resident_bytes(buffer: &[u8]) -> usize {
    if buffer.len() < 2 * HUGE_PAGE { buffer.len() } else { buffer.len() - HUGE_PAGE }
}

fn reuse(size: usize) -> Option<Vec<u8>> {
    let mut idle = idle();
    // The newest is the likeliest to be in a cache still.
    let newest = idle.buffers.iter().rposition(|buffer| buffer.len() == size)?;
    idle.bytes -= resident_bytes(&idle.buffers[newest]);
    idle.buffers.remove(newest)
}

/// `vec![0; size]`, except that it can fail.
fn allocate(size: usize) -> Option<Vec<u8>> {
    let layout = Layout::array::<u8>(size).ok()?;
    // SAFETY: no size class is zero.
    let start = unsafe { alloc_zeroed(layout) };
    // SAFETY: the global allocator gave `size` initialised bytes, with the layout that Vec uses.
    (!start.is_null()).then(|| unsafe { Vec::from_raw_parts(start, size, size) })
}

/// Sixteen lanes in and out would otherwise wait on the page tables. It is only a hint.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(bytes: &mut [u8]) {
    let whole = bytes.len() / HUGE_PAGE * HUGE_PAGE;
    if whole > 0 {
        // SAFETY: the range lies within `bytes`, and this advice never changes what they hold.
        unsafe { libc::madvise(bytes.as_mut_ptr().cast(), whole, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages(_: &mut [u8]) {}

/// Aligned bytes with arbitrary contents, which go back to the pool when dropped.
pub struct PooledBuffer {
    buffer: Vec<u8>,
    size: usize,
}

impl PooledBuffer {
    pub fn new(size: usize) -> Result<Self> {
        let exhausted = || Error::Exhausted(format!("no memory for a buffer of {size} bytes"));
        let class = size_class(size).ok_or_else(exhausted)?;
        if let Some(buffer) = reuse(class) {
            return Ok(Self { buffer, size });
        }
        let mut pooled = Self { buffer: allocate(class).ok_or_else(exhausted)?, size };
        ask_for_huge_pages(pooled.bytes());
        Ok(pooled)
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        let start = self.buffer.as_ptr().addr().wrapping_neg() % alignment(self.size);
        &mut self.buffer[start..][..self.size]
    }
}

impl Drop for PooledBuffer {
    fn drop(&mut self) {
        if resident_bytes(&self.buffer) > IDLE_BYTES {
            return;
        }
        let mut idle = idle();
        idle.bytes += resident_bytes(&self.buffer);
        idle.buffers.push_back(take(&mut self.buffer));
        while idle.bytes > IDLE_BYTES {
            idle.bytes -= idle.buffers.pop_front().map_or(0, |oldest| resident_bytes(&oldest));
        }
    }
}

/// Wipe and free the buffers that wait to be reused.
pub fn release() {
    let mut idle = idle();
    idle.bytes = 0;
    idle.buffers.drain(..).for_each(|mut buffer| wipe(&mut buffer));
}
