//! The `counting` back end: the portable ciphers, with a count of the blocks that they are given.

use std::cell::Cell;

use super::{Backend, BlockCipher, Keyed, portable};
use crate::Result;

pub const AES: Backend<16> = Backend::new("counting", |key| counted(&portable::AES, key));
pub const DES: Backend<8> = Backend::new("counting", |key| counted(&portable::DES, key));

thread_local!(static BLOCKS: Cell<usize> = const { Cell::new(0) });

/// How many blocks this thread has encrypted or decrypted on this back end since it last asked.
pub fn take_count() -> usize {
    BLOCKS.take()
}

struct Counted<const B: usize>(Keyed<B>);

fn counted<const B: usize>(backend: &Backend<B>, key: &[u8]) -> Result<Keyed<B>> {
    Ok(Box::new(Counted(backend.inverse(key)?)))
}

impl<const B: usize> BlockCipher<B> for Counted<B> {
    fn encrypt(&mut self, blocks: &mut [[u8; B]]) {
        BLOCKS.set(BLOCKS.get() + blocks.len());
        self.0.encrypt(blocks);
    }

    fn decrypt(&mut self, blocks: &mut [[u8; B]]) {
        BLOCKS.set(BLOCKS.get() + blocks.len());
        self.0.decrypt(blocks);
    }

    fn width(&self) -> usize {
        self.0.width()
    }
}
