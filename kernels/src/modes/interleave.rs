//! Which of a call's serial lanes advance together, and how far.

use crate::low::{CACHE_LINE, Lane, MAX_SECTOR_BYTES};

/// At most this many short lanes are staggered: more would make the steps too short to pay for.
const SHORT_LANES: usize = 24;

/// Whether these lanes, in step, would keep evicting each other. A first-level cache holds
/// about eight lines that lie a multiple of 4 KiB apart, and each lane reads one and writes one.
pub fn conflict_in_cache(lanes: &[Lane]) -> bool {
    const PERIOD: usize = 2048;
    let stride = lanes[0].out.len();
    lanes.len() > 4
        && stride >= PERIOD
        && !(CACHE_LINE..=PERIOD - CACHE_LINE).contains(&(stride % PERIOD))
}

/// Call `step` with groups of up to `width` lanes, and a number of bytes that all of them have. As
/// a lane ends the next replaces it, so a `stagger` costs time only once. There must be a lane.
pub fn interleave(
    lanes: &mut [Lane],
    width: usize,
    stagger: bool,
    mut step: impl FnMut(&mut [Lane], usize),
) {
    let length = lanes[0].out.len();
    let short = stagger && length <= MAX_SECTOR_BYTES;
    let width = if short { width.min(SHORT_LANES) } else { width };
    // Even groups: nine lanes go as five and four, since one alone would leave the cipher idle.
    let width = lanes.len().div_ceil(lanes.len().div_ceil(width));
    let together = if short && width > 16 { 4 } else { 2 }; // Staggered lanes that start at once.
    // Short lanes are spread over their whole length, so that they end, and begin, at an even rate.
    let head_start =
        if short { (length * together / width).next_multiple_of(CACHE_LINE) } else { 256 };
    let (mut ended, mut begun) = (0, 0);
    while ended < lanes.len() {
        let full = lanes.len().min(ended + width);
        begun = if stagger { full.min(begun + together) } else { full };
        let group = ended..begun;
        let longest_step = if begun < full { head_start } else { usize::MAX };
        let lengths = lanes[group.clone()].iter().map(|lane| lane.out.len());
        let bytes = lengths.fold(longest_step, usize::min);
        if bytes > 0 {
            step(&mut lanes[group.clone()], bytes);
        }
        for i in group {
            if lanes[i].out.len() > bytes {
                lanes[i].advance(bytes);
            } else {
                lanes[ended..=i].rotate_right(1);
                ended += 1;
            }
        }
    }
}
