//! Alhumyani's two ways to spread bytewise masked AES over threads.

use std::hint::spin_loop;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::thread::{self, Thread};

use crate::low::Block;
use crate::low::masked::bytewise::{self, SBOX_MASKS};
use crate::low::masked::probe::{Mask, Off};
use crate::low::masked::shares::{Masking, Shares};
use crate::low::masked::{BYTEWISE, Generator, round_keys};
use crate::low::threads::spawn;
use crate::{Result, refuse};

/// One for each S-box.
const MAX_THREADS: usize = 16;
/// A waiting thread spins if it has a core of its own, then yields, then sleeps. Waking
/// it costs more than a whole round, so each stage lasts for some tens of microseconds.
const SPINS: u32 = 512;
const YIELDS: u32 = 32;
/// The round number that tells the helpers to exit.
const DONE: usize = usize::MAX;

/// Data parallelism: each thread takes a run of whole blocks.
pub fn by_data(key: &[u8], blocks: &mut [Block], threads: usize) -> Result<()> {
    check_threads(threads)?;
    let share = blocks.len().div_ceil(threads).max(1);
    thread::scope(|scope| {
        for blocks in blocks.chunks_mut(share) {
            let mut cipher = BYTEWISE.forward(key)?;
            spawn(scope, move || cipher.encrypt(blocks))?;
        }
        Ok(())
    })
}

/// SubBytes parallelism: one block at a time, with each round's 16 S-boxes shared among the
/// threads. This thread is one of them, and does everything else alone.
pub fn by_sub_bytes(key: &[u8], blocks: &mut [Block], threads: usize) -> Result<()> {
    check_threads(threads)?;
    let (keys, team) = (round_keys(key)?, &Team::new(threads));
    let (rounds, mut generator) = (keys.len() - 1, Generator::from_system()?);
    thread::scope(|scope| {
        let mut leader = Leader { team, helpers: Vec::new(), round: 0 };
        for member in 1..threads {
            leader.helpers.push(spawn(scope, move || team.help(member))?);
        }
        for block in blocks {
            let masks = generator.draw(bytewise::block_masks(rounds));
            *block = Masking::new(masks, &mut Off).encrypt(
                *block,
                rounds,
                |round| keys[round],
                |masking, state| leader.sub_bytes(masking, state),
            );
        }
        Ok(())
    })
}

fn check_threads(threads: usize) -> Result<()> {
    if !(1..=MAX_THREADS).contains(&threads) {
        refuse!("masked AES runs on 1 to {MAX_THREADS} threads, not {threads}");
    }
    Ok(())
}

/// What the threads share. They stay for the whole message, as OpenMP's do.
struct Team {
    size: usize,
    spins: u32,
    leader: Thread,
    /// For each S-box its two shares, then the masks that it needs.
    sboxes: [AtomicU64; 16],
    round: AtomicUsize,
    busy_helpers: AtomicUsize,
}

impl Team {
    fn new(size: usize) -> Self {
        // Without a core each, spinning only delays the thread that is being waited for.
        let has_cores = thread::available_parallelism().is_ok_and(|cores| cores.get() >= size);
        Self {
            size,
            spins: if has_cores { SPINS } else { 0 },
            leader: thread::current(),
            sboxes: Default::default(),
            round: 0.into(),
            busy_helpers: 0.into(),
        }
    }

    fn help(&self, member: usize) {
        for round in 1.. {
            self.wait_until(|| self.round.load(Acquire) >= round);
            if self.round.load(Relaxed) == DONE {
                return;
            }
            self.substitute(member);
            if self.busy_helpers.fetch_sub(1, Release) == 1 {
                self.leader.unpark();
            }
        }
    }

    fn substitute(&self, member: usize) {
        for sbox in &self.sboxes[16 * member / self.size..16 * (member + 1) / self.size] {
            let [a, b, masks @ ..] = sbox.load(Relaxed).to_le_bytes();
            let result = bytewise::sbox(&mut Masking::new(&masks, &mut Off), [a, b]);
            sbox.store(u16::from_le_bytes(result).into(), Relaxed);
        }
    }

    fn wait_until(&self, ready: impl Fn() -> bool) {
        let (mut spins, mut yields) = (0..self.spins, 0..YIELDS);
        while !ready() {
            if spins.next().is_some() {
                spin_loop();
            } else if yields.next().is_some() {
                thread::yield_now();
            } else {
                thread::park();
            }
        }
    }
}

struct Leader<'a> {
    team: &'a Team,
    helpers: Vec<Thread>,
    round: usize,
}

impl Leader<'_> {
    fn sub_bytes(&mut self, masking: &mut Masking<Off>, [a, b]: Shares<Block>) -> Shares<Block> {
        let team = self.team;
        for (place, sbox) in team.sboxes.iter().enumerate() {
            let mut task = [a[place], b[place], 0, 0, 0, 0, 0, 0];
            task[2..].copy_from_slice(&masking.fresh::<[u8; SBOX_MASKS]>(Mask::Renewal));
            sbox.store(u64::from_le_bytes(task), Relaxed);
        }
        team.busy_helpers.store(self.helpers.len(), Relaxed);
        self.announce(self.round + 1);
        team.substitute(0);
        team.wait_until(|| team.busy_helpers.load(Acquire) == 0);
        let results = team.sboxes.each_ref().map(|sbox| sbox.load(Relaxed).to_le_bytes());
        [0, 1].map(|share| results.map(|result| result[share]))
    }

    fn announce(&mut self, round: usize) {
        self.round = round;
        self.team.round.store(round, Release);
        self.helpers.iter().for_each(Thread::unpark);
    }
}

/// Also after an error, which would otherwise wait for the helpers for ever.
impl Drop for Leader<'_> {
    fn drop(&mut self) {
        self.announce(DONE);
    }
}
