//! What a mode may ask of a block cipher.

use std::mem::take;

use super::Tuned;
use crate::{Result, refuse};

/// A keyed cipher with blocks of `B` bytes. It wipes its key schedule when dropped.
///
/// Modes hand over as many independent blocks as they can, so a back end is free to pipeline or
/// bitslice them.
pub trait BlockCipher<const B: usize>: Send {
    fn encrypt(&mut self, blocks: &mut [[u8; B]]);

    /// Never called on a back end that is `forward_only`.
    fn decrypt(&mut self, blocks: &mut [[u8; B]]);

    /// How many chains are worth advancing together. With 1, modes never interleave them.
    fn width(&self) -> usize;

    /// CBC down the columns of a table: XOR each of its `rows` with the one above, and encrypt it.
    fn cbc_encrypt_rows<'a>(&mut self, mut above: &'a [[u8; B]], rows: &'a mut [[u8; B]]) {
        for row in rows.chunks_exact_mut(above.len()) {
            row.iter_mut().zip(above).for_each(|(block, above)| *block = xor(*block, above));
            self.encrypt(row);
            above = row;
        }
    }

    /// The fused modes, which only hardware AES has.
    fn tuned(&mut self) -> Option<&mut dyn Tuned> {
        None
    }

    fn encrypt_block(&mut self, mut block: [u8; B]) -> [u8; B] {
        self.encrypt(std::slice::from_mut(&mut block));
        block
    }
}

pub type Keyed<const B: usize> = Box<dyn BlockCipher<B>>;

/// One way to compute a block cipher.
pub struct Backend<const B: usize> {
    pub name: &'static str,
    /// Whether this CPU can run it.
    pub available: fn() -> bool,
    pub forward_only: bool,
    /// Expands a key, whose length has been checked.
    pub expand: fn(&[u8]) -> Result<Keyed<B>>,
}

impl<const B: usize> Backend<B> {
    /// A back end that has both directions and runs on every CPU.
    pub const fn new(name: &'static str, expand: fn(&[u8]) -> Result<Keyed<B>>) -> Self {
        Self { name, available: || true, forward_only: false, expand }
    }

    /// The cipher under `key`, for a mode that only encrypts blocks.
    pub fn forward(&self, key: &[u8]) -> Result<Keyed<B>> {
        check_key::<B>(key)?;
        (self.expand)(key)
    }

    /// The cipher under `key`, for a mode that decrypts blocks.
    pub fn inverse(&self, key: &[u8]) -> Result<Keyed<B>> {
        if self.forward_only {
            refuse!("the {} back end has no inverse cipher, which this mode needs", self.name);
        }
        self.forward(key)
    }
}

pub fn check_key<const B: usize>(key: &[u8]) -> Result<()> {
    match (B, key.len()) {
        (16, 16 | 24 | 32) | (8, 8) => Ok(()),
        (16, length) => refuse!("an AES key has 16, 24 or 32 bytes, not {length}"),
        (_, length) => refuse!("a DES key has 8 bytes, not {length}"),
    }
}

/// One independent chain of work: its state, its input, and an output of the same length.
///
/// CBC encryption can also work in place. Then `data` is empty, and the input lies in `out`.
pub struct Lane<'a> {
    pub state: &'a mut [u8],
    pub data: &'a [u8],
    pub out: &'a mut [u8],
}

impl Lane<'_> {
    /// The state of a kernel that keeps `N` bytes.
    pub fn state<const N: usize>(&mut self) -> &mut [u8; N] {
        self.state.try_into().expect("lanes are cut to the kernel's state size")
    }

    pub fn in_place(&self) -> bool {
        self.data.len() < self.out.len()
    }

    pub fn input(&self) -> &[u8] {
        if self.in_place() { self.out } else { self.data }
    }

    /// Skip the first `bytes`, which are done.
    pub fn advance(&mut self, bytes: usize) {
        self.data = self.data.get(bytes..).unwrap_or_default();
        self.out = &mut take(&mut self.out)[bytes..];
    }

    /// Leave out all but the first `bytes`.
    pub fn truncate(&mut self, bytes: usize) {
        let bytes = bytes.min(self.out.len());
        self.data = self.data.get(..bytes).unwrap_or_default();
        self.out = &mut take(&mut self.out)[..bytes];
    }
}

/// Erase secrets. `Zeroize` does the same a byte at a time, which a short call would notice.
pub fn wipe<T: Copy + Default>(secrets: &mut [T]) {
    secrets.fill(T::default());
    zeroize::optimization_barrier(secrets);
}

#[inline(always)]
pub fn xor<const B: usize>(mut a: [u8; B], b: &[u8; B]) -> [u8; B] {
    // The compiler keeps a DES block in one register, and would take it apart to XOR its bytes.
    if let (([a], []), ([b], [])) = (a.as_chunks_mut(), b.as_chunks()) {
        *a = (u64::from_ne_bytes(*a) ^ u64::from_ne_bytes(*b)).to_ne_bytes();
    } else {
        a.iter_mut().zip(b).for_each(|(a, b)| *a ^= b);
    }
    a
}

/// `out = a ⊕ b`, as far as the shortest of them goes.
#[inline(always)]
pub fn xor_into(out: &mut [u8], a: &[u8], b: &[u8]) {
    for ((out, a), b) in out.iter_mut().zip(a).zip(b) {
        *out = a ^ b;
    }
}
