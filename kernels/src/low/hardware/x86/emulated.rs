//! The wide vectors with AES-NI in place of VAES, so that tests reach their code on older CPUs.

use super::{OneBlock, Simd, Xmm, Ymm, Zmm};
use crate::low::Block;

/// Everything but the AES round is `S`'s own. `S::round` and `S::enable`, the only methods that
/// need VAES, are never called.
#[derive(Clone, Copy)]
pub struct Emulated<S>(S);

pub trait Wide: Simd {
    fn detect_without_vaes() -> Option<Self>;
}

impl Wide for Ymm {
    fn detect_without_vaes() -> Option<Self> {
        is_x86_feature_detected!("avx2").then_some(Self(()))
    }
}

impl Wide for Zmm {
    fn detect_without_vaes() -> Option<Self> {
        is_x86_feature_detected!("avx512f").then_some(Self(()))
    }
}

impl<S: Wide> Simd for Emulated<S> {
    type Vector = S::Vector;

    fn detect() -> Option<Self> {
        Xmm::detect().and(S::detect_without_vaes()).map(Self)
    }

    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    fn splat(self, block: &Block) -> S::Vector {
        self.0.splat(block)
    }

    fn xor(self, a: S::Vector, b: S::Vector) -> S::Vector {
        self.0.xor(a, b)
    }

    fn gather(self, block: impl Fn(usize) -> Block) -> S::Vector {
        self.0.gather(block)
    }

    #[inline(never)]
    fn round<const DECRYPT: bool, const LAST: bool>(
        self,
        state: S::Vector,
        key: S::Vector,
    ) -> S::Vector {
        let (xmm, mut blocks, mut keys) = (self.narrow(), [[0; 16]; 4], [[0; 16]; 4]);
        self.store(state, &mut blocks);
        self.store(key, &mut keys);
        for (block, key) in blocks.iter_mut().zip(&keys) {
            *block = xmm.block(xmm.round::<DECRYPT, LAST>(xmm.splat(block), xmm.splat(key)));
        }
        self.load(&blocks)
    }
}
