//! Recycled buffers. Touching fresh pages costs more than encrypting them, so a stream reuses a few.

use std::alloc::{Layout, alloc_zeroed};
use std::collections::VecDeque;
use std::mem::take;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::wipe;
use crate::{Error, Result};

const ALIGNMENT: usize = 64;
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

/// Eight sizes to each doubling, so that near sizes share buffers, and room to align.
fn size_class(size: usize) -> Option<usize> {
    let size = size.max(SMALLEST);
    size.checked_next_multiple_of(1 << (size.ilog2() - 3))?.checked_add(ALIGNMENT)
}

fn reuse(size: usize) -> Option<Vec<u8>> {
    let mut idle = idle();
    // The newest is the likeliest to be in a cache still.
    let newest = idle.buffers.iter().rposition(|buffer| buffer.len() == size)?;
    idle.bytes -= size;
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

/// Cache-line-aligned bytes with arbitrary contents, which go back to the pool when dropped.
pub struct Lease {
    buffer: Vec<u8>,
    size: usize,
}

impl Lease {
    pub fn new(size: usize) -> Result<Self> {
        match size_class(size).and_then(|class| reuse(class).or_else(|| allocate(class))) {
            Some(buffer) => Ok(Self { buffer, size }),
            None => Err(Error::Exhausted(format!("no memory for a buffer of {size} bytes"))),
        }
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        let start = self.buffer.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        &mut self.buffer[start..][..self.size]
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.buffer.len() > IDLE_BYTES {
            return;
        }
        let mut idle = idle();
        idle.bytes += self.buffer.len();
        idle.buffers.push_back(take(&mut self.buffer));
        while idle.bytes > IDLE_BYTES {
            idle.bytes -= idle.buffers.pop_front().map_or(0, |oldest| oldest.len());
        }
    }
}

/// Wipe and free the buffers that wait to be reused.
pub fn release() {
    let mut idle = idle();
    idle.bytes = 0;
    idle.buffers.drain(..).for_each(|mut buffer| wipe(&mut buffer));
}
