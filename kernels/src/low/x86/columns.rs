//! Lanes as the columns of a table, whose rows are read and written a vector at a time.

use std::marker::PhantomData;
use std::ptr::{null, null_mut};

use super::simd::{Simd, prefetch};
use crate::low::{Block, Lane};

/// Each lane prefetches once in this many rows.
const TURN: usize = 16;

/// `N` vectors of lanes. The spare places of the last repeat the last lane, to the same effect.
///
/// It holds pointers and one length: checking each lane's own would take as long as the rounds.
pub struct Columns<'a, S, const N: usize> {
    cpu: S,
    data: [[*const Block; 4]; N],
    out: [[*mut Block; 4]; N],
    rows: usize,
    ahead: usize,
    lanes: PhantomData<&'a mut [u8]>,
}

impl<'a, S: Simd, const N: usize> Columns<'a, S, N> {
    /// The first `rows` blocks of each lane.
    #[inline(always)]
    pub fn new(cpu: S, lanes: &'a mut [Lane], rows: usize) -> Self {
        let ahead = lookahead(lanes);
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
        Self { cpu, data, out, rows, ahead, lanes: PhantomData }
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

    /// The lanes take turns to ask for their next few cache lines: memory serves a run of lines
    /// faster than one here and one there.
    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        let ahead = row / TURN * TURN * size_of::<Block>() + self.ahead;
        for lane in [row % TURN, row % TURN + TURN] {
            if lane < N * S::BLOCKS {
                let (n, place) = (lane / S::BLOCKS, lane % S::BLOCKS);
                for line in 0..TURN / 4 {
                    prefetch(self.data[n][place], ahead + 64 * line);
                    prefetch(self.out[n][place], ahead + 64 * line);
                }
            }
        }
    }
}

/// How far ahead in each lane to ask for memory. Short lanes, such as sectors, lie end to end and
/// are over too soon, so there it is the same place in the next group.
fn lookahead(lanes: &[Lane]) -> usize {
    let length = lanes.last().expect("a group has a lane").out.len();
    if length <= 1024 { lanes.len() * length } else { 384 }
}
