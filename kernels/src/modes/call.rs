//! One call's bytes, and the checks that split them into lanes.

use std::mem::take;

use crate::low::Lane;
use crate::{Result, refuse};

const MAX_LANES: usize = 4096;

/// How many bytes a kernel prepares at once: enough for a bitsliced cipher, and well inside L1.
pub const BATCH_BYTES: usize = 8192;

/// A kernel's arguments. `out` is as long as `data`, unless it is worked on in place, as a
/// [`Lane`] can be. Nothing else has been checked.
pub struct Call<'a> {
    pub key: &'a [u8],
    pub states: &'a mut [u8],
    pub data: &'a [u8],
    pub out: &'a mut [u8],
    pub stride: usize,
    pub slice: Slice,
}

/// The part of each lane that is to be done now: so many bytes, from a start.
#[derive(Clone, Copy)]
pub struct Slice {
    pub start: usize,
    pub width: usize,
}

impl Slice {
    pub const ALL: Self = Self { start: 0, width: usize::MAX };
}

impl<'a> Call<'a> {
    /// The lanes of a kernel that keeps `state_size` bytes for each, and takes its input in whole
    /// units of `unit` bytes (1 for a stream).
    pub fn lanes(self, state_size: usize, unit: usize) -> Result<Vec<Lane<'a>>> {
        let count = self.count_lanes(state_size)?;
        let Self { mut states, mut data, mut out, stride, slice, .. } = self;
        let stride = if stride == 0 { out.len() } else { stride };
        if stride.saturating_mul(count) < out.len() {
            refuse!("{count} lanes of {stride} bytes do not cover the input's {}", out.len());
        }
        let mut lanes = Vec::with_capacity(count);
        for _ in 0..count {
            let length = stride.min(out.len());
            let start = slice.start.min(length);
            let width = slice.width.min(length - start);
            if start % unit != 0 || width % unit != 0 {
                refuse!("the input must be whole blocks of {unit} bytes");
            }
            let lane;
            (lane, data) = data.split_at(length.min(data.len()));
            let (state, lane_out) =
                (take_front(&mut states, state_size), take_front(&mut out, length));
            let mut lane = Lane { state, data: lane, out: lane_out };
            lane.advance(start);
            lane.truncate(width);
            lanes.push(lane);
        }
        Ok(lanes)
    }

    fn count_lanes(&self, state_size: usize) -> Result<usize> {
        let given = self.states.len();
        let count = given.checked_div(state_size).unwrap_or(1);
        if count == 0 || count * state_size != given {
            refuse!("this kernel keeps {state_size} bytes of state a lane, but got {given}");
        }
        if count > MAX_LANES {
            refuse!("one call takes at most {MAX_LANES} lanes, not {count}");
        }
        if count > 1 && self.stride == 0 && !self.out.is_empty() {
            refuse!("{count} lanes need a stride");
        }
        Ok(count)
    }
}

fn take_front<'a>(bytes: &mut &'a mut [u8], length: usize) -> &'a mut [u8] {
    let front;
    (front, *bytes) = take(bytes).split_at_mut(length);
    front
}
