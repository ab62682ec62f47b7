//! The tuned form: 8 to 32 blocks at a time, in bit planes.
//!
//! It reaches x^254 as x^16 / x^17. The divisor lies in GF(16), and is inverted the same way through
//! GF(4) (Canright, "A Very Compact S-Box for AES"). Every multiplication then has operands with
//! independent masks, so none needs a refresh, and a block takes under a third of the randomness.

use super::planes::Planes;
use super::probe::Probe;
use super::shares::{Element, Masking, Shares, Value, masks_needed};
use super::{Block, Generator};
use crate::low::words::{MAX_WORD_BYTES, Width, Word, WordOp};

/// The random bits for the S-box's last two multiplications, which renew the state's masks.
const OUTPUT_MASK_BITS: usize = 2 * 4;
/// The random bits for its other four: one in GF(16), three in GF(4). They are drawn once for each
/// byte of a block, and serve in every round. At first order that is as good as new ones, because
/// the refresh after MixColumns makes each round's input shares independent of them.
const INNER_MASK_BITS: usize = 4 + 3 * 2;

// The tower: w = 0xbc and z = 0x5c as in `planes`, and GF(256) over GF(16) in the basis (y, y^16),
// where y = 0xfe and y² + y = ν = 0xec. Of all such towers, this has the fewest ones in its maps.
const INTO_TOWER: [u8; 8] = [0xff, 0x65, 0x24, 0x60, 0x48, 0x1f, 0x3f, 0x46];
const OUT_OF_TOWER_THEN_AFFINE: [u8; 8] = [0x9e, 0x0b, 0x58, 0x2d, 0x03, 0x24, 0xdc, 0x04];
const SQUARE_TIMES_NU: [u8; 4] = [0b1001, 0b0111, 0b1000, 0b0100];
const SQUARE_TIMES_W: [u8; 2] = [0b11, 0b10];
const INVERT_IN_GF4: [u8; 2] = [0b10, 0b01];

/// A round key, ready to load as planes of any width.
pub type KeyPlanes = [[u8; MAX_WORD_BYTES]; 8];

pub fn key_planes(key: &Block) -> KeyPlanes {
    std::array::from_fn(|bit| std::array::from_fn(|i| (key[i % 16] >> bit & 1).wrapping_neg()))
}

/// How many blocks make a batch: one for each bit of every 16 bytes in a word.
pub fn batch_blocks(width: Width) -> usize {
    8 * width.bytes() / 16
}

/// Encrypts up to [`batch_blocks`] blocks in place.
pub struct Batch<'a, P> {
    pub keys: &'a [KeyPlanes],
    pub blocks: &'a mut [Block],
    pub generator: &'a mut Generator,
    pub probe: &'a mut P,
}

impl<P: Probe> WordOp for Batch<'_, P> {
    #[inline(always)]
    fn run<W: Word>(self) {
        let rounds = self.keys.len() - 1;
        let needed = masks_needed::<Planes<W, 8>>(rounds, OUTPUT_MASK_BITS * W::BYTES);
        let inner = INNER_MASK_BITS * W::BYTES;
        let (inner_masks, masks) = self.generator.draw(inner + needed).split_at(inner);

        let bytes = self.blocks.as_flattened_mut();
        let mut padded = [0; 8 * MAX_WORD_BYTES];
        padded[..bytes.len()].copy_from_slice(bytes);
        let ciphertext = Masking::new(masks, self.probe).encrypt(
            Planes::<W, 8>::from_bytes(&padded).transpose(),
            rounds,
            #[inline(always)]
            |round| Planes::broadcast(&self.keys[round]),
            #[inline(always)]
            |masking, state| sub_bytes(masking, inner_masks, state),
        );
        for (i, word) in ciphertext.transpose().0.into_iter().enumerate() {
            word.store(&mut padded[i * W::BYTES..]);
        }
        bytes.copy_from_slice(&padded[..bytes.len()]);
    }
}

#[inline(always)]
fn sub_bytes<W: Word, P: Probe>(
    masking: &mut Masking<P>,
    inner_masks: &[u8],
    x: Shares<Planes<W, 8>>,
) -> Shares<Planes<W, 8>> {
    let x = linear(masking, x, INTO_TOWER);
    let inner = &mut Masking::new(inner_masks, masking.probe);
    let norm16 = norm(inner, x, SQUARE_TIMES_NU);
    let norm4 = norm(inner, norm16, SQUARE_TIMES_W);
    let inverse4 = linear(inner, norm4, INVERT_IN_GF4);
    let inverse16 = conjugate_times(inner, norm16, inverse4);
    let inverse = conjugate_times(masking, x, inverse16);
    let [a, b] = linear(masking, inverse, OUT_OF_TOWER_THEN_AFFINE);
    masking.observe([a.xor(Planes::constant(0x63)), b])
}

#[inline(always)]
fn linear<W: Word, P: Probe, const N: usize>(
    masking: &mut Masking<P>,
    [a, b]: Shares<Planes<W, N>>,
    images: [u8; N],
) -> Shares<Planes<W, N>> {
    masking.observe([a.linear(images), b.linear(images)])
}

/// `x` times its conjugate, which lies in the subfield.
#[inline(always)]
fn norm<W: Word, P: Probe, const N: usize, const HALF: usize>(
    masking: &mut Masking<P>,
    x: Shares<Planes<W, N>>,
    square_and_scale: [u8; HALF],
) -> Shares<Planes<W, HALF>>
where
    Planes<W, HALF>: Element,
{
    let [low, high] = halves(x);
    let product = masking.mul(low, high);
    let sum = masking.add(low, high);
    let square = linear(masking, sum, square_and_scale);
    masking.add(product, square)
}

/// The conjugate of `x`, which swaps its halves, times a member of the subfield.
#[inline(always)]
fn conjugate_times<W: Word, P: Probe, const N: usize, const HALF: usize>(
    masking: &mut Masking<P>,
    x: Shares<Planes<W, N>>,
    factor: Shares<Planes<W, HALF>>,
) -> Shares<Planes<W, N>>
where
    Planes<W, HALF>: Element,
{
    let [low, high] = halves(x);
    let (low, high) = (masking.mul(factor, high), masking.mul(factor, low));
    masking.observe([Planes::join(low[0], high[0]), Planes::join(low[1], high[1])])
}

#[inline(always)]
fn halves<W: Word, const N: usize, const HALF: usize>(
    [a, b]: Shares<Planes<W, N>>,
) -> [Shares<Planes<W, HALF>>; 2] {
    let (a, b) = (a.halves(), b.halves());
    [[a[0], b[0]], [a[1], b[1]]]
}
