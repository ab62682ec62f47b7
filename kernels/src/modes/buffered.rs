//! The harness of Damjanović and Simić: one thread or two, working a buffer at a time.
//!
//! Each kernel here gives the bytes of its base kernel, as `ofb-buffered` does of `ofb`. Its state
//! is the base kernel's, then the buffer size (8 bytes, little-endian), rounded up to whole blocks.

use std::sync::Mutex;
use std::thread;

use super::barrier::Barrier;
use super::call::Call;
use super::ctr::{self, Counter};
use super::ofb;
use super::tweaked::{self, CHAIN_STATE};
use crate::low::pool::PooledBuffer;
use crate::low::{Backend, Keyed, Lane, threads};
use crate::{Result, refuse};

const MAX_BUFFER: u64 = 16 << 20;

pub fn ofb<const B: usize>(backend: &Backend<B>, call: Call) -> Result<()> {
    let mut cipher = backend.forward(call.key)?;
    one_thread(call, B, |buffer| ofb::apply(&mut *cipher, buffer))
}

pub fn one_chain<const MASKED: bool>(backend: &Backend<16>, call: Call) -> Result<()> {
    let mut cipher = backend.forward(call.key)?;
    one_thread(call, CHAIN_STATE, |buffer| tweaked::apply::<MASKED>(&mut *cipher, buffer))
}

/// Each thread takes half of every buffer.
pub fn ctr_threads<const B: usize>(backend: &Backend<B>, call: Call) -> Result<()> {
    let (mut first, mut second) = (backend.forward(call.key)?, backend.forward(call.key)?);
    each_lane(call, B, |mut lane, size| {
        let start = Counter::<B>::new(lane.state(), 0);
        *lane.state() = start.plus(lane.data.len().div_ceil(B)).block();
        let middle = size / B / 2 * B;
        let (mut fronts, mut backs): (Vec<_>, Vec<_>) =
            lane.out.chunks_mut(size).map(|out| out.split_at_mut(middle.min(out.len()))).unzip();
        let half = |cipher: &mut Keyed<B>, offset: usize, out: &mut [u8]| {
            let data = &lane.data[offset.min(lane.data.len())..][..out.len()];
            ctr::apply(&mut **cipher, start.plus(offset / B), Lane { state: &mut [], data, out });
        };
        two_threads(
            fronts.len(),
            &mut |i| half(&mut second, i * size + middle, backs[i]),
            &mut |i, wait| {
                half(&mut first, i * size, fronts[i]);
                wait();
            },
        )
    })
}

/// Each thread runs one chain over the buffer. After the barrier, the first XORs the two together.
pub fn chain_threads<const MASKED: bool>(backend: &Backend<16>, call: Call) -> Result<()> {
    let [mut first, mut second] = tweaked::cipher_pair(backend, call.key)?;
    each_lane(call, 2 * CHAIN_STATE, |lane, size| {
        let (one, two) = lane.state.split_at_mut(CHAIN_STATE);
        // The second thread gets its own copy, to avoid false sharing.
        let mut second_state =
            CachePadded(<[u8; CHAIN_STATE]>::try_from(&*two).expect("two states"));
        let size = size.min(lane.data.len()).max(1);
        let buffer = |i: usize| i * size..lane.data.len().min((i + 1) * size);
        // Two, so that the second thread can start a buffer while the first merges the last.
        let outputs = [Mutex::new(PooledBuffer::new(size)?), Mutex::new(PooledBuffer::new(size)?)];
        let second_out = |i: usize| outputs[i % 2].lock().expect("no thread panics");
        two_threads(
            lane.data.len().div_ceil(size),
            &mut |i| {
                let (data, mut second_out) = (&lane.data[buffer(i)], second_out(i));
                let out = &mut second_out.bytes()[..data.len()];
                tweaked::apply::<MASKED>(
                    &mut *second,
                    Lane { state: &mut second_state.0, data, out },
                );
            },
            &mut |i, wait| {
                let (data, out) = (&lane.data[buffer(i)], &mut lane.out[buffer(i)]);
                tweaked::apply::<MASKED>(&mut *first, Lane { state: one, data, out });
                wait();
                // Both hold the data, which would cancel.
                for ((out, other), data) in out.iter_mut().zip(second_out(i).bytes()).zip(data) {
                    *out ^= *other ^ data;
                }
            },
        )?;
        two.copy_from_slice(&second_state.0);
        Ok(())
    })
}

#[repr(align(128))]
struct CachePadded<T>(T);

/// Give `work` each lane with the base kernel's state, and its buffer size.
fn each_lane(
    call: Call,
    state_size: usize,
    mut work: impl FnMut(Lane, usize) -> Result<()>,
) -> Result<()> {
    call.lanes(state_size + 8, 1)?.into_iter().try_for_each(|lane| {
        let (state, size) = lane.state.split_last_chunk_mut().expect("the size ends the state");
        let size = u64::from_le_bytes(*size);
        if !(1..=MAX_BUFFER).contains(&size) {
            refuse!("the buffer size must be from 1 to {MAX_BUFFER} bytes, not {size}");
        }
        work(Lane { state, ..lane }, (size as usize).next_multiple_of(16))
    })
}

fn one_thread(call: Call, state_size: usize, mut apply: impl FnMut(Lane)) -> Result<()> {
    each_lane(call, state_size, |lane, size| {
        for (data, out) in lane.data.chunks(size).zip(lane.out.chunks_mut(size)) {
            apply(Lane { state: lane.state, data, out });
        }
        Ok(())
    })
}

/// Call both closures for each buffer, `second` on a new thread. That thread waits at a barrier
/// after every call. `first` waits there by calling its second argument, once.
fn two_threads(
    buffers: usize,
    second: &mut (dyn FnMut(usize) + Send),
    first: &mut dyn FnMut(usize, &dyn Fn()),
) -> Result<()> {
    let (barrier, caller) = (CachePadded(Barrier::default()), thread::current());
    thread::scope(|scope| {
        let partner = threads::spawn(scope, || {
            for i in 0..buffers {
                second(i);
                barrier.0.wait(&caller);
            }
        })?;
        for i in 0..buffers {
            first(i, &|| barrier.0.wait(&partner));
        }
        Ok(())
    })
}
