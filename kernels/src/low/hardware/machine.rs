//! The accumulator machine on vectors: its accumulator stays in the CPU's registers.

use super::arch::CHAIN_DEPTH;
use super::columns::Columns;
use super::rounds::{Keys, enter, rounds};
use super::simd::Simd;
use super::{each_vector, with_features};
use crate::low::machine::{Arithmetic, Code, Machine};
use crate::low::{Block, Lane};

/// The round keys of both directions.
pub type Schedules<'a> = [&'a [Block]; 2];

/// Take `count` steps, one or more, in each of the lanes, which fit in `CHAIN_DEPTH` vectors.
pub fn run<S: Simd>(cpu: S, keys: Schedules, code: &Code, lanes: &mut [Lane], count: usize) {
    match lanes.len().div_ceil(S::BLOCKS) {
        1 => in_vectors::<S, 1>(cpu, keys, code, lanes, count),
        2 => in_vectors::<S, 2>(cpu, keys, code, lanes, count),
        3 | 4 => in_vectors::<S, 4>(cpu, keys, code, lanes, count),
        5..=8 => in_vectors::<S, 8>(cpu, keys, code, lanes, count),
        _ => in_vectors::<S, CHAIN_DEPTH>(cpu, keys, code, lanes, count),
    }
}

fn in_vectors<S: Simd, const N: usize>(
    cpu: S,
    keys: Schedules,
    code: &Code,
    lanes: &mut [Lane],
    count: usize,
) {
    with_features!(cpu, {
        let blank = [cpu.splat(&[0; 16]); N];
        let mut registers = vec![blank; code.registers];
        for (part, row) in registers[..code.state_blocks].iter_mut().enumerate() {
            for (n, vector) in row.iter_mut().enumerate() {
                let lane = |place: usize| &lanes[(n * S::BLOCKS + place).min(lanes.len() - 1)];
                *vector = cpu.gather(|place| lane(place).state.as_chunks().0[part]);
            }
        }
        let columns = Columns::<S, N>::new(cpu, lanes, count);
        Vectors { cpu, keys, columns }.run(code, &mut registers, count);
        for (part, row) in registers[..code.state_blocks].iter().enumerate() {
            for (vector, lanes) in row.iter().zip(lanes.chunks_mut(S::BLOCKS)) {
                let mut blocks = [[0; 16]; 4];
                cpu.store(*vector, &mut blocks);
                for (lane, block) in lanes.iter_mut().zip(blocks) {
                    lane.state.as_chunks_mut().0[part] = block;
                }
            }
        }
        registers.fill(blank);
        zeroize::optimization_barrier(registers.as_slice());
    });
}

struct Vectors<'a, S, const N: usize> {
    cpu: S,
    keys: Schedules<'a>,
    columns: Columns<'a, S, N>,
}

impl<S: Simd, const N: usize> Vectors<'_, S, N> {
    #[inline(always)]
    fn cipher<const DECRYPT: bool>(&self, row: &mut [S::Vector; N]) {
        let (cpu, keys) = (self.cpu, Keys::new(self.cpu, self.keys[usize::from(DECRYPT)]));
        each_vector!(n < N => row[n] = enter::<S, DECRYPT>(cpu, row[n], keys.first));
        rounds::<S, DECRYPT, N>(cpu, keys.middle, row);
        each_vector!(n < N => row[n] = keys.leave::<DECRYPT>(row[n], keys.last));
    }
}

impl<S: Simd, const N: usize> Machine for Vectors<'_, S, N> {
    type Row = [S::Vector; N];

    #[inline(always)]
    fn new_row(&self) -> Self::Row {
        [self.cpu.splat(&[0; 16]); N]
    }

    #[inline(always)]
    fn copy(&self, to: &mut Self::Row, from: &Self::Row) {
        each_vector!(n < N => to[n] = from[n]);
    }

    #[inline(always)]
    fn xor(&self, row: &mut Self::Row, other: &Self::Row) {
        each_vector!(n < N => row[n] = self.cpu.xor(row[n], other[n]));
    }

    #[inline(always)]
    fn arithmetic(&self, row: &mut Self::Row, operation: Arithmetic) {
        let mut blocks = [[0; 16]; 4 * CHAIN_DEPTH];
        each_vector!(n < N => self.cpu.store(row[n], &mut blocks[n * S::BLOCKS..]));
        for block in &mut blocks[..N * S::BLOCKS] {
            *block = operation.apply(block);
        }
        each_vector!(n < N => row[n] = self.cpu.load(&blocks[n * S::BLOCKS..]));
    }

    #[inline(always)]
    fn encrypt(&mut self, row: &mut Self::Row) {
        self.cipher::<false>(row);
    }

    #[inline(always)]
    fn decrypt(&mut self, row: &mut Self::Row) {
        self.cipher::<true>(row);
    }

    #[inline(always)]
    fn read<const XOR: bool>(&self, at: usize, row: &mut Self::Row) {
        each_vector!(n < N => {
            let blocks = self.columns.read(n, at);
            row[n] = if XOR { self.cpu.xor(row[n], blocks) } else { blocks };
        });
    }

    #[inline(always)]
    fn prefetch(&self, at: usize) {
        self.columns.prefetch(at);
    }

    #[inline(always)]
    fn write(&mut self, at: usize, row: &Self::Row) {
        each_vector!(n < N => self.columns.write(n, at, row[n]));
    }
}
