//! Vectors of one, two or four AES blocks.
//!
//! A value of a [`Simd`] type exists only on a CPU that has its instructions, so its methods are
//! safe, and so is the code written on them. They become single instructions only when inlined
//! into [`Simd::enable`]: everything in between must be `#[inline(always)]`.

use super::arch::Narrow;
use crate::low::Block;

pub trait Simd: Copy + Send + 'static {
    /// `BLOCKS` blocks, in which any bits are valid.
    type Vector: Copy;
    const BLOCKS: usize = size_of::<Self::Vector>() / size_of::<Block>();
    /// Whether a [`round`](Self::round) starts by XORing its key, as on Arm. On x86 it ends so.
    const KEY_FIRST: bool = false;

    fn detect() -> Option<Self>;
    /// Run `work`, compiled with these instructions.
    fn enable<R>(self, work: impl FnOnce() -> R) -> R;
    fn splat(self, block: &Block) -> Self::Vector;
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The `LAST` round has no MixColumns.
    fn round<const DECRYPT: bool, const LAST: bool>(
        self,
        state: Self::Vector,
        key: Self::Vector,
    ) -> Self::Vector;
    /// A vector of blocks that lie apart, each asked for by its place.
    fn gather(self, block: impl Fn(usize) -> Block) -> Self::Vector;

    /// The same vector, which the compiler must have in a register by now, and cannot see into. It
    /// would otherwise regroup or put off the work that makes it. 512-bit vectors, with twice the
    /// registers, are left to the compiler.
    #[inline(always)]
    fn pin(self, vector: Self::Vector) -> Self::Vector {
        vector
    }

    /// Every CPU with wide AES has the narrow kind.
    #[inline(always)]
    fn narrow(self) -> Narrow {
        Narrow::implied_by(self)
    }

    #[inline(always)]
    fn load(self, blocks: &[Block]) -> Self::Vector {
        // SAFETY: the slice is as long as a vector, and any bits make one.
        unsafe { blocks[..Self::BLOCKS].as_ptr().cast::<Self::Vector>().read_unaligned() }
    }

    #[inline(always)]
    fn store(self, vector: Self::Vector, blocks: &mut [Block]) {
        let blocks = &mut blocks[..Self::BLOCKS];
        // SAFETY: the slice is as long as a vector.
        unsafe { blocks.as_mut_ptr().cast::<Self::Vector>().write_unaligned(vector) }
    }

    /// Hand over each block with its place.
    #[inline(always)]
    fn scatter(self, vector: Self::Vector, put: impl Fn(usize, Block)) {
        let mut blocks = [[0; 16]; 4];
        self.store(vector, &mut blocks);
        for (place, block) in blocks[..Self::BLOCKS].iter().enumerate() {
            put(place, *block);
        }
    }
}

/// What the key schedule and the single chains need of vectors of one block.
pub trait OneBlock: Simd {
    fn implied_by(cpu: impl Simd) -> Self;
    /// The S-box on four bytes. Where all columns are equal, ShiftRows changes nothing.
    fn sub_word(self, word: u32) -> u32;
    fn inverse_mix_columns(self, block: &Block) -> Block;
    /// Multiply by α, as XTS does: double each half, and pass on the bits that fell out.
    fn double(self, tweak: Self::Vector) -> Self::Vector;

    #[inline(always)]
    fn block(self, vector: Self::Vector) -> Block {
        let mut block = [[0; 16]];
        self.store(vector, &mut block);
        block[0]
    }
}

/// `detect` and `enable`, from one list of features so that they cannot disagree.
macro_rules! features {
    ($detected:ident: $($feature:tt),+) => {
        fn detect() -> Option<Self> {
            ($(std::arch::$detected!($feature))&&+).then_some(Self(()))
        }

        #[inline(always)]
        fn enable<R>(self, work: impl FnOnce() -> R) -> R {
            $(#[target_feature(enable = $feature)])+
            fn enabled<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            // SAFETY: `self` comes from `detect`, which saw each of these features.
            unsafe { enabled(work) }
        }
    };
}
pub(super) use features;
