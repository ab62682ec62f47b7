//! CBC encryption of up to eight lanes at once, a vector for each.
//!
//! One chain leaves the AES unit idle for three cycles in four. The other lanes fill them.

use super::on;
use super::rounds::{Keys, rounds};
use super::simd::{Simd, Xmm, prefetch};
use crate::low::{Block, Lane, xor};

/// How far ahead in each lane to ask for memory. Short lanes, such as sectors, lie end to end and
/// are over too soon, so there it is the same place in the next group.
pub fn lookahead(lanes: usize, count: usize) -> usize {
    if count <= 256 { lanes * count * size_of::<Block>() } else { 256 }
}

/// `N` lanes, and `count` blocks of each: one or more.
pub fn encrypt<const N: usize>(cpu: Xmm, keys: &[Block], lanes: &mut [Lane], count: usize) {
    on!(cpu, {
        let (keys, ahead) = (Keys::new(cpu, keys), lookahead(N, count));
        let mut chains = [keys.first; N];
        let mut data: [&[Block]; N] = [&[]; N];
        let mut out: [&mut [Block]; N] = std::array::from_fn(|_| Default::default());
        for (n, lane) in lanes[..N].iter_mut().enumerate() {
            data[n] = &lane.data.as_chunks().0[..count];
            chains[n] = cpu.xor(keys.first, cpu.splat(&xor(*lane.state(), &data[n][0])));
            out[n] = &mut lane.out.as_chunks_mut().0[..count];
        }
        for i in 0..count {
            if i % 4 == 0 {
                for n in 0..N {
                    prefetch(data[n], 16 * i + ahead);
                    prefetch(out[n], 16 * i + ahead);
                }
            }
            rounds::<_, false, N>(cpu, keys.middle, &mut chains);
            // The next block is XORed into the last key, off the chain's path, so this round yields
            // the next one's input at once. After the last block any will do, since it cancels.
            let following = (i + 1).min(count - 1);
            for n in 0..N {
                let next = cpu.xor(keys.first, cpu.splat(&data[n][following]));
                chains[n] = cpu.round::<false, true>(chains[n], cpu.xor(keys.last, next));
                out[n][i] = cpu.block(cpu.xor(chains[n], next));
            }
        }
    });
}
