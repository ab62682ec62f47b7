//! The key schedule.

use super::arch::Narrow;
use super::simd::{OneBlock, Simd};
use super::with_features;
use crate::low::textbook::expand_key;
use crate::low::{Block, wipe};

#[repr(align(16))]
pub struct Schedule {
    keys: [Block; 15],
    count: usize,
}

impl Schedule {
    pub fn new(cpu: Narrow, key: &[u8]) -> Self {
        let mut schedule = Self { keys: [[0; 16]; 15], count: key.len() / 4 + 7 };
        let keys = &mut schedule.keys[..schedule.count];
        with_features!(
            cpu,
            expand_key(
                key,
                keys,
                #[inline(always)]
                |word| cpu.sub_word(word)
            )
        );
        schedule
    }

    /// The keys of the equivalent inverse cipher.
    pub fn inverse(&self, cpu: Narrow) -> Self {
        let mut inverse = Self { ..*self };
        inverse.keys[..self.count].reverse();
        with_features!(cpu, {
            for key in &mut inverse.keys[1..self.count - 1] {
                *key = cpu.inverse_mix_columns(key);
            }
        });
        inverse
    }

    pub fn keys(&self) -> &[Block] {
        &self.keys[..self.count]
    }
}

impl Drop for Schedule {
    fn drop(&mut self) {
        wipe(&mut self.keys);
    }
}
