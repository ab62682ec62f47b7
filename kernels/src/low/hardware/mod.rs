//! AES on the CPU's own instructions, written once for every architecture and vector width.
//!
//! Only `arch` has intrinsics.

#[cfg_attr(target_arch = "aarch64", path = "arm.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86/mod.rs")]
mod arch;
mod cbc;
mod columns;
mod feedback;
mod machine;
mod parallel;
mod rounds;
mod schedule;
mod simd;

pub use self::arch::BACKENDS;
use self::arch::CHAIN_DEPTH;
use self::schedule::Schedule;
use self::simd::Simd;
use super::machine::Code;
use super::{Backend, Block, BlockCipher, Lane, Tuned};

/// So few chains wait on latency at any width, and narrow vectors need no gathering.
const FEW_CHAINS: usize = 2;

const fn backend<S: Simd>(name: &'static str) -> Backend<16> {
    Backend {
        available: || S::detect().is_some(),
        ..Backend::new(name, |key| {
            let cpu = S::detect().expect("only available back ends are handed out");
            Ok(Box::new(Aes { cpu, forward: Schedule::new(cpu.narrow(), key), inverse: None }))
        })
    }
}

/// Evaluate `$work` with the instructions of `$cpu`.
macro_rules! with_features {
    ($cpu:expr, $work:expr) => {
        $cpu.enable(
            #[inline(always)]
            || $work,
        )
    };
}
use with_features;

/// Do `$work` for each `$n` below `$count`. It is unrolled, or the vectors would live in memory.
macro_rules! each_vector {
    ($n:ident < $count:ident => $work:expr) => {
        crate::low::words::unrolled!(
            $n in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] => if $n < $count { $work; }
        )
    };
}
use each_vector;

struct Aes<S> {
    cpu: S,
    forward: Schedule,
    /// Made on first use.
    inverse: Option<Schedule>,
}

impl<S: Simd> Aes<S> {
    fn inverse_keys(&mut self) -> &[Block] {
        self.inverse.get_or_insert_with(|| self.forward.inverse(self.cpu.narrow())).keys()
    }
}

impl<S: Simd> BlockCipher<16> for Aes<S> {
    fn encrypt(&mut self, blocks: &mut [Block]) {
        with_features!(
            self.cpu,
            parallel::in_place::<S, false>(self.cpu, self.forward.keys(), blocks)
        );
    }

    fn decrypt(&mut self, blocks: &mut [Block]) {
        let (cpu, keys) = (self.cpu, self.inverse_keys());
        with_features!(cpu, parallel::in_place::<S, true>(cpu, keys, blocks));
    }

    fn width(&self) -> usize {
        CHAIN_DEPTH * S::BLOCKS
    }

    fn tuned(&mut self) -> Option<&mut dyn Tuned> {
        Some(self)
    }
}

impl<S: Simd> Tuned for Aes<S> {
    fn ecb_encrypt(&self, lane: &mut Lane) {
        with_features!(
            self.cpu,
            parallel::out_of_place::<S, false, false>(self.cpu, self.round_keys(), lane)
        );
    }

    fn ecb_decrypt(&mut self, lane: &mut Lane) {
        let (cpu, keys) = (self.cpu, self.inverse_keys());
        with_features!(cpu, parallel::out_of_place::<S, true, false>(cpu, keys, lane));
    }

    fn cbc_encrypt(&self, lanes: &mut [Lane], bytes: usize) {
        for lanes in columns::tables(lanes) {
            if lanes.len() <= FEW_CHAINS {
                cbc::encrypt(self.cpu.narrow(), self.round_keys(), lanes, bytes / 16);
            } else {
                cbc::encrypt(self.cpu, self.round_keys(), lanes, bytes / 16);
            }
        }
    }

    fn run_code(&mut self, code: &Code, lanes: &mut [Lane], bytes: usize) {
        let inverse = self.inverse.get_or_insert_with(|| self.forward.inverse(self.cpu.narrow()));
        let keys = [self.forward.keys(), inverse.keys()];
        for lanes in columns::tables(lanes) {
            if lanes.len() <= FEW_CHAINS {
                machine::run(self.cpu.narrow(), keys, code, lanes, bytes / 16);
            } else {
                machine::run(self.cpu, keys, code, lanes, bytes / 16);
            }
        }
    }

    fn cbc_decrypt(&mut self, lane: &mut Lane) {
        let (cpu, keys) = (self.cpu, self.inverse_keys());
        with_features!(cpu, parallel::out_of_place::<S, true, true>(cpu, keys, lane));
    }

    fn ctr(&self, counter: u128, data: &[u8], out: &mut [u8]) -> usize {
        /// Fewer blocks than this are faster without the table.
        const MIN_BLOCKS: usize = 128;
        let before_carry = (1 << 32) - counter as u32 as usize;
        let count = before_carry.min(data.len() / 16);
        if count < MIN_BLOCKS {
            return 0;
        }
        let (data, out) = (&data.as_chunks().0[..count], out.as_chunks_mut().0);
        with_features!(self.cpu, parallel::ctr(self.cpu, self.round_keys(), counter, data, out));
        count
    }

    fn ofb(&self, lane: &mut Lane) {
        feedback::ofb(self.cpu.narrow(), self.round_keys(), lane);
    }

    fn tweaked_ofb(&self, second: Option<&dyn Tuned>, masked: bool, lane: &mut Lane) {
        let (cpu, keys) = (self.cpu.narrow(), self.round_keys());
        match (second.map(Tuned::round_keys), masked) {
            (None, false) => feedback::tweaked::<false, 1>(cpu, [keys], lane),
            (None, true) => feedback::tweaked::<true, 1>(cpu, [keys], lane),
            (Some(second), false) => feedback::tweaked::<false, 2>(cpu, [keys, second], lane),
            (Some(second), true) => feedback::tweaked::<true, 2>(cpu, [keys, second], lane),
        }
    }

    fn round_keys(&self) -> &[Block] {
        self.forward.keys()
    }

    fn rounds_per_second(&self) -> (f64, f64) {
        (rounds::measure::<S, 12>(self.cpu), rounds::measure::<_, 1>(self.cpu.narrow()))
    }
}
