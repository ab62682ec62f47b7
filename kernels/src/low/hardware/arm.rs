//! The back end `armv8`: the AES instructions of 64-bit Arm.

use std::arch::aarch64::*;
use std::arch::asm;

use super::backend;
use super::simd::{OneBlock, Simd, features};
use crate::low::{Backend, Block};

pub static BACKENDS: &[Backend<16>] = &[backend::<Neon>("armv8")];

/// How many chains advance together. Neoverse V1 and V2 need eight to fill their AES units, and
/// Apple's cores twelve. Sixteen fit in half of the registers, and are all that a message has.
pub const CHAIN_DEPTH: usize = 16;

pub type Narrow = Neon;

#[derive(Clone, Copy)]
pub struct Neon(());

impl Simd for Neon {
    type Vector = uint8x16_t;
    const KEY_FIRST: bool = true;

    features!(is_aarch64_feature_detected: "aes");

    #[inline(always)]
    fn round<const DECRYPT: bool, const LAST: bool>(
        self,
        state: uint8x16_t,
        key: uint8x16_t,
    ) -> uint8x16_t {
        // SAFETY: `self` shows that the CPU has the AES instructions.
        unsafe { round::<DECRYPT, LAST>(state, key) }
    }

    #[inline(always)]
    fn splat(self, block: &Block) -> uint8x16_t {
        self.load(std::slice::from_ref(block))
    }

    #[inline(always)]
    fn xor(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        // SAFETY: every 64-bit Arm has Neon.
        unsafe { veorq_u8(a, b) }
    }

    #[inline(always)]
    fn gather(self, block: impl Fn(usize) -> Block) -> uint8x16_t {
        self.splat(&block(0))
    }

    #[inline(always)]
    fn pin(self, mut vector: uint8x16_t) -> uint8x16_t {
        // SAFETY: there is no instruction.
        unsafe {
            asm!("/* {:v} */", inout(vreg) vector, options(nomem, nostack, preserves_flags));
        }
        vector
    }
}

/// Cores run a round's two instructions as one, if they are adjacent and write the same register.
/// Given intrinsics, the compiler overwrites the key and then moves the result, on a chain's path.
#[inline]
#[target_feature(enable = "aes")]
fn round<const DECRYPT: bool, const LAST: bool>(
    mut state: uint8x16_t,
    key: uint8x16_t,
) -> uint8x16_t {
    macro_rules! run {
        ($($line:literal),+) => {
            // SAFETY: they touch only these registers, and the function has their feature.
            unsafe {
                asm!($($line),+, inout(vreg) state, in(vreg) key,
                     options(pure, nomem, nostack, preserves_flags))
            }
        };
    }
    match (DECRYPT, LAST) {
        (false, false) => run!("aese {0:v}.16b, {1:v}.16b", "aesmc {0:v}.16b, {0:v}.16b"),
        (false, true) => run!("aese {0:v}.16b, {1:v}.16b"),
        (true, false) => run!("aesd {0:v}.16b, {1:v}.16b", "aesimc {0:v}.16b, {0:v}.16b"),
        (true, true) => run!("aesd {0:v}.16b, {1:v}.16b"),
    }
    state
}

impl OneBlock for Neon {
    #[inline(always)]
    fn implied_by(_: impl Simd) -> Self {
        Self(())
    }

    #[inline(always)]
    fn sub_word(self, word: u32) -> u32 {
        // SAFETY: `self` shows that the CPU has the AES instructions.
        unsafe {
            let columns = vaeseq_u8(vreinterpretq_u8_u32(vdupq_n_u32(word)), vdupq_n_u8(0));
            vgetq_lane_u32::<0>(vreinterpretq_u32_u8(columns))
        }
    }

    #[inline(always)]
    fn inverse_mix_columns(self, block: &Block) -> Block {
        // SAFETY: `self` shows that the CPU has the AES instructions.
        self.block(unsafe { vaesimcq_u8(self.splat(block)) })
    }

    #[inline(always)]
    fn double(self, tweak: uint8x16_t) -> uint8x16_t {
        // SAFETY: every 64-bit Arm has Neon.
        unsafe {
            let halves = vreinterpretq_s64_u8(tweak);
            let top_bits = vshrq_n_s64::<63>(vextq_s64::<1>(halves, halves));
            let carries = vandq_s64(top_bits, vcombine_s64(vcreate_s64(0x87), vcreate_s64(1)));
            vreinterpretq_u8_s64(veorq_s64(vaddq_s64(halves, halves), carries))
        }
    }
}

/// Ask for the cache line `ahead` bytes past the start of `items`, which may be beyond their end.
#[inline(always)]
pub fn prefetch<T: ?Sized>(items: *const T, ahead: usize) {
    let address = items.addr().wrapping_add(ahead);
    // SAFETY: a prefetch never faults.
    unsafe {
        asm!("prfm pldl1keep, [{}]", in(reg) address, options(nomem, nostack, preserves_flags));
    }
}
