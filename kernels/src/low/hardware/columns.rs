//! Lanes as the columns of a table, whose rows are read and written a vector at a time.

use std::arch::asm;
use std::marker::PhantomData;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut, without_provenance};

use super::arch::prefetch;
use super::simd::Simd;
use crate::low::{Block, CACHE_LINE, Lane, MAX_SECTOR_BYTES};

/// Long lanes take turns to prefetch: each once in this many rows, and so many bytes ahead.
const PREFETCH_PERIOD: usize = 16;
const PREFETCH_DISTANCE: usize = 384;

/// The runs of lanes that can be columns of one table. Lanes cut from one input and one output, or
/// that work in place, make a single run.
pub fn tables<'a, 'b>(lanes: &'a mut [Lane<'b>]) -> impl Iterator<Item = &'a mut [Lane<'b>]> {
    lanes.chunk_by_mut(|a, b| distance(a) == distance(b))
}

/// From a lane's input to its output.
fn distance(lane: &Lane) -> usize {
    lane.out.as_ptr().addr().wrapping_sub(lane.input().as_ptr().addr())
}

/// `N` vectors of lanes. The spare places of the last repeat the last lane, to the same effect.
///
/// It holds one length, since checking each lane's own would take as long as the rounds, and one
/// address for each lane, since few fit in registers and the rest are loaded in every row.
pub struct Columns<'a, S, const N: usize> {
    cpu: S,
    inputs: [[usize; 4]; N],
    /// From each input to its output.
    distance: usize,
    rows: usize,
    /// Where the next lanes' input begins, if these are sectors or as short: too short to prefetch
    /// within.
    next_lanes: Option<usize>,
    lanes: PhantomData<&'a mut [u8]>,
}

impl<'a, S: Simd, const N: usize> Columns<'a, S, N> {
    /// The first `rows` blocks of each lane of one of the [`tables`].
    #[inline(always)]
    pub fn new(cpu: S, lanes: &'a mut [Lane], rows: usize) -> Self {
        let last = lanes.last().expect("a group has a lane");
        let (distance, end) = (distance(last), last.input().as_ptr_range().end.addr());
        let next_lanes = Some(end).filter(|_| last.out.len() <= MAX_SECTOR_BYTES);
        let (mut inputs, mut input, mut lanes) = ([[0; 4]; N], 0, lanes.iter_mut());
        for vector in &mut inputs {
            for place in &mut vector[..S::BLOCKS] {
                if let Some(lane) = lanes.next() {
                    let in_place = lane.in_place();
                    let out = lane.out.as_chunks_mut::<16>().0[..rows].as_mut_ptr();
                    let data =
                        if in_place { out } else { lane.data.as_chunks().0[..rows].as_ptr() };
                    input = data.expose_provenance();
                    assert!(input.wrapping_add(distance) == out.expose_provenance());
                }
                *place = input;
            }
        }
        Self { cpu, inputs, distance, rows, next_lanes, lanes: PhantomData }
    }

    #[inline(always)]
    pub fn read(&self, n: usize, row: usize) -> S::Vector {
        assert!(row < self.rows);
        let block = |place: usize| self.inputs[n][place] + row * size_of::<Block>();
        // SAFETY: each of a vector's places has the address of `rows` blocks, which are borrowed.
        self.cpu.gather(|place| unsafe { *with_exposed_provenance(block(place)) })
    }

    #[inline(always)]
    pub fn write(&mut self, n: usize, row: usize, vector: S::Vector) {
        assert!(row < self.rows);
        // Opaque, or the compiler would add the distance to every address before the first row.
        let offset = opaque(self.distance.wrapping_add(row * size_of::<Block>()));
        self.cpu.scatter(vector, |place, block| {
            let address = self.inputs[n][place].wrapping_add(offset);
            // SAFETY: `new` saw that `rows` blocks lie at this distance, and borrows them exclusively.
            unsafe { *with_exposed_provenance_mut(address) = block }
        });
    }

    /// Ask for as much memory as a row uses. It comes faster in runs than a line here and there.
    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        let run = |input: usize, at: usize, lines: usize| {
            let input = without_provenance::<u8>(input);
            for line in 0..lines {
                prefetch(input, at + CACHE_LINE * line);
                prefetch(input.wrapping_add(self.distance), at + CACHE_LINE * line);
            }
        };
        let width = N * S::BLOCKS;
        if let Some(input) = self.next_lanes {
            return run(input, row * width * size_of::<Block>(), width.div_ceil(4));
        }
        for lane in [row % PREFETCH_PERIOD, row % PREFETCH_PERIOD + PREFETCH_PERIOD] {
            if lane < width {
                let at = row / PREFETCH_PERIOD * PREFETCH_PERIOD * size_of::<Block>()
                    + PREFETCH_DISTANCE;
                run(self.inputs[lane / S::BLOCKS][lane % S::BLOCKS], at, PREFETCH_PERIOD / 4);
            }
        }
    }
}

/// The same number, which the compiler cannot take apart.
#[inline(always)]
fn opaque(mut number: usize) -> usize {
    // SAFETY: there is no instruction.
    unsafe { asm!("/* {} */", inout(reg) number, options(pure, nomem, nostack, preserves_flags)) };
    number
}
