//! Suwais and Samsudin's four-thread model of ECSC-128, and the stages that their Eq. 1 adds up.

use std::hint::black_box;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use crate::Result;
use crate::low::ecsc::{BLOCK, Keystream, xor};
use crate::low::threads::spawn;

/// The producer's end and the consumer's. One block can wait while the next is being made.
fn channel() -> (SyncSender<[u8; BLOCK]>, Receiver<[u8; BLOCK]>) {
    sync_channel(1)
}

/// Sends `blocks` for as long as someone receives them.
fn send_all(sender: SyncSender<[u8; BLOCK]>, mut blocks: impl Iterator<Item = [u8; BLOCK]>) {
    let _ = blocks.try_for_each(|block| sender.send(block));
}

/// Two threads make the even and the odd keystream blocks. Each feeds its own consumer, which XORs.
pub fn apply_on_four_threads(keystream: &Keystream, data: &mut [u8]) -> Result<()> {
    let mut halves = [Vec::new(), Vec::new()];
    for (number, chunk) in data.chunks_mut(BLOCK).enumerate() {
        halves[number % 2].push(chunk);
    }
    thread::scope(|scope| {
        for (parity, chunks) in (0..).zip(halves) {
            let (sender, receiver) = channel();
            let numbers = (parity..).step_by(2).take(chunks.len());
            spawn(scope, || send_all(sender, numbers.map(|number| keystream.block(number))))?;
            spawn(scope, || {
                chunks.into_iter().zip(receiver).for_each(|(chunk, block)| xor(chunk, &block));
            })?;
        }
        Ok(())
    })
}

pub enum Stage {
    Keystream,
    Xor,
    /// Handing a block to a thread that waits for it.
    Switch,
}

/// How long one stage takes for `rounds` blocks, with nothing else running.
pub fn time_stage(keystream: &Keystream, stage: Stage, rounds: u64) -> Result<Duration> {
    let time = |work: &mut dyn FnMut(u64)| {
        let start = Instant::now();
        (0..rounds).for_each(work);
        start.elapsed()
    };
    let mut block = [0; BLOCK];
    match stage {
        Stage::Keystream => Ok(time(&mut |number| block = black_box(keystream.block(number)))),
        Stage::Xor => Ok(time(&mut |_| xor(black_box(&mut block), black_box(&[1; BLOCK])))),
        Stage::Switch => thread::scope(|scope| {
            let ((to_echo, echo_input), (echo_output, from_echo)) = (channel(), channel());
            spawn(scope, || send_all(echo_output, echo_input.into_iter()))?;
            let round_trips = time(&mut |_| {
                to_echo.send(block).expect("the echo is running");
                block = from_echo.recv().expect("the echo is running");
            });
            Ok(round_trips / 2)
        }),
    }
}
