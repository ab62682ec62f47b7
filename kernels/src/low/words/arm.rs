//! Words in the registers of Neon, which every 64-bit Arm has.

use std::arch::aarch64::*;
use std::arch::asm;

use super::{SHIFT_ROWS, Word};

#[derive(Clone, Copy)]
pub(super) struct Neon(uint32x4_t);

impl Word for Neon {
    const BYTES: usize = 16;
    const FREE_BARRIER: bool = true;

    #[inline(always)]
    fn splat(lane: u32) -> Self {
        // SAFETY: the CPU has Neon.
        Self(unsafe { vdupq_n_u32(lane) })
    }

    #[inline(always)]
    fn load(bytes: &[u8]) -> Self {
        // SAFETY: the CPU has Neon, and the slice is one register long.
        Self(unsafe { vreinterpretq_u32_u8(vld1q_u8(bytes[..Self::BYTES].as_ptr())) })
    }

    #[inline(always)]
    fn store(self, bytes: &mut [u8]) {
        // SAFETY: the CPU has Neon, and the slice is one register long.
        unsafe { vst1q_u8(bytes[..Self::BYTES].as_mut_ptr(), vreinterpretq_u8_u32(self.0)) }
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        // SAFETY: the CPU has Neon.
        Self(unsafe { veorq_u32(self.0, other.0) })
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        // SAFETY: the CPU has Neon.
        Self(unsafe { vandq_u32(self.0, other.0) })
    }

    #[inline(always)]
    fn wrapping_add(self, other: Self) -> Self {
        // SAFETY: the CPU has Neon.
        Self(unsafe { vaddq_u32(self.0, other.0) })
    }

    /// A negative count shifts right.
    #[inline(always)]
    fn rotate_left(self, bits: u32) -> Self {
        let bits = bits.cast_signed();
        // SAFETY: the CPU has Neon.
        Self(unsafe {
            let up = vshlq_u32(self.0, vdupq_n_s32(bits));
            vorrq_u32(up, vshlq_u32(self.0, vdupq_n_s32(bits - 32)))
        })
    }

    #[inline(always)]
    fn shift_rows(self) -> Self {
        // SAFETY: the CPU has Neon, and the order is one register long.
        Self(unsafe {
            let order = vld1q_u8(SHIFT_ROWS.as_ptr());
            vreinterpretq_u32_u8(vqtbl1q_u8(vreinterpretq_u8_u32(self.0), order))
        })
    }

    /// Unlike `black_box`, this leaves the word in its register.
    #[inline(always)]
    fn opaque(mut self) -> Self {
        // SAFETY: there is no instruction, only a comment.
        unsafe {
            asm!("/* {:v} */", inout(vreg) self.0, options(pure, nomem, nostack, preserves_flags));
        }
        self
    }
}
