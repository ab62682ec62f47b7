//! A reusable barrier for two threads, which spins before it sleeps.

use std::hint::spin_loop;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// About what it costs to sleep and be woken. Spinning longer would starve a partner that shares
/// this core.
const SPIN: Duration = Duration::from_micros(30);

/// Counts arrivals. Phase `n` (from 0) is over once there have been `2n + 2`.
#[derive(Default)]
pub struct Barrier(AtomicUsize);

impl Barrier {
    /// Return once `partner` has come here as often as this thread.
    pub fn wait(&self, partner: &Thread) {
        let earlier = self.0.fetch_add(1, Ordering::AcqRel);
        if earlier % 2 == 1 {
            return partner.unpark();
        }
        let arrived = Instant::now();
        while self.0.load(Ordering::Acquire) < earlier + 2 {
            if arrived.elapsed() < SPIN { spin_loop() } else { thread::park() }
        }
    }
}
