//! Which of a step's values wait for themselves, through the state, from one block to the next.

use super::trace::Trace;

/// For each value, the parts of the state that lie on a cycle with it, as a set of bits.
pub struct Cycles(Vec<u32>);

impl Cycles {
    pub fn of(step: &Trace) -> Self {
        let parts = step.state_blocks();
        let within_step = step.numbered().flat_map(|(to, it)| it.operands().map(|from| (from, to)));
        let edges: Vec<_> = within_step.chain(step.outputs.iter().copied().zip(0..parts)).collect();
        let bit = |value: usize| if value < parts { 1 << value } else { 0 };

        // The parts that lead to each value, and those to which it leads. A round follows a path
        // through one more step, and no path needs more steps than there are parts.
        let (mut before, mut after) = (vec![0; step.values()], vec![0; step.values()]);
        for _ in 0..=parts {
            edges.iter().for_each(|&(from, to)| before[to] |= before[from] | bit(from));
            edges.iter().rev().for_each(|&(from, to)| after[from] |= after[to] | bit(to));
        }
        Self(before.iter().zip(after).map(|(before, after)| before & after).collect())
    }

    pub fn has(&self, value: usize) -> bool {
        self.0[value] != 0
    }

    /// The values that lie on a cycle with this one, in order.
    pub fn around(&self, value: usize) -> Vec<usize> {
        (0..self.0.len()).filter(|&other| self.0[other] & self.0[value] != 0).collect()
    }
}
