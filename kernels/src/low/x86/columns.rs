//! Lanes as the columns of a table, whose rows are read and written a vector at a time.

use std::marker::PhantomData;
use std::ptr::{null, null_mut};

use super::simd::{Simd, prefetch};
use crate::low::{Block, CACHE_LINE, Lane, MAX_SECTOR_BYTES};

/// Long lanes take turns to prefetch: each once in this many rows, and so many bytes ahead.
const PREFETCH_PERIOD: usize = 16;
const PREFETCH_DISTANCE: usize = 384;

/// `N` vectors of lanes. The spare places of the last repeat the last lane, to the same effect.
///
/// It holds pointers and one length: checking each lane's own would take as long as the rounds.
pub struct Columns<'a, S, const N: usize> {
    cpu: S,
    data: [[*const Block; 4]; N],
    out: [[*mut Block; 4]; N],
    rows: usize,
    /// Where the next lanes begin, if these are sectors or as short: too short to prefetch within.
    next_lanes: Option<(*const u8, *const u8)>,
    lanes: PhantomData<&'a mut [u8]>,
}

impl<'a, S: Simd, const N: usize> Columns<'a, S, N> {
    /// The first `rows` blocks of each lane.
    #[inline(always)]
    pub fn new(cpu: S, lanes: &'a mut [Lane], rows: usize) -> Self {
        let last = lanes.last().expect("a group has a lane");
        let ends = (last.input().as_ptr_range().end, last.out.as_ptr_range().end);
        let next_lanes = Some(ends).filter(|_| last.out.len() <= MAX_SECTOR_BYTES);
        let (mut data, mut out) = ([[null(); 4]; N], [[null_mut(); 4]; N]);
        let mut lanes = lanes.iter_mut();
        let (mut source, mut target) = (null(), null_mut());
        for n in 0..N {
            for place in 0..S::BLOCKS {
                if let Some(lane) = lanes.next() {
                    let in_place = lane.in_place();
                    target = lane.out.as_chunks_mut().0[..rows].as_mut_ptr();
                    source =
                        if in_place { target } else { lane.data.as_chunks().0[..rows].as_ptr() };
                }
                (data[n][place], out[n][place]) = (source, target);
            }
        }
        Self { cpu, data, out, rows, next_lanes, lanes: PhantomData }
    }

    #[inline(always)]
    pub fn read(&self, n: usize, row: usize) -> S::Vector {
        assert!(row < self.rows);
        // SAFETY: each of a vector's places points to `rows` blocks, which are borrowed.
        self.cpu.gather(|place| unsafe { *self.data[n][place].add(row) })
    }

    #[inline(always)]
    pub fn write(&mut self, n: usize, row: usize, vector: S::Vector) {
        assert!(row < self.rows);
        // SAFETY: as in `read`, and the borrow is exclusive.
        self.cpu.scatter(vector, |place, block| unsafe { *self.out[n][place].add(row) = block });
    }

    /// Ask for as much memory as a row uses. It comes faster in runs than a line here and there.
    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        let run = |data: *const u8, out: *const u8, at: usize, lines: usize| {
            for line in 0..lines {
                prefetch(data, at + CACHE_LINE * line);
                prefetch(out, at + CACHE_LINE * line);
            }
        };
        let width = N * S::BLOCKS;
        if let Some((data, out)) = self.next_lanes {
            return run(data, out, row * width * size_of::<Block>(), width.div_ceil(4));
        }
        for lane in [row % PREFETCH_PERIOD, row % PREFETCH_PERIOD + PREFETCH_PERIOD] {
            if lane < width {
                let (n, place) = (lane / S::BLOCKS, lane % S::BLOCKS);
                let at = row / PREFETCH_PERIOD * PREFETCH_PERIOD * size_of::<Block>()
                    + PREFETCH_DISTANCE;
                run(self.data[n][place].cast(), self.out[n][place].cast(), at, PREFETCH_PERIOD / 4);
            }
        }
    }
}
