//! The `portable` back end: RustCrypto's ciphers, bitsliced unless the CPU has AES instructions.

use aes::cipher::array::{Array, ArraySize};
use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};

use super::{Backend, BlockCipher, Keyed};
use crate::Result;

pub const AES: Backend<16> = Backend::new("portable", |key| match key.len() {
    16 => expand::<aes::Aes128, 16>(key),
    24 => expand::<aes::Aes192, 16>(key),
    _ => expand::<aes::Aes256, 16>(key),
});

pub const DES: Backend<8> = Backend::new("portable", expand::<des::Des, 8>);

struct Portable<C>(C);

fn expand<C: KeyInit + 'static, const B: usize>(key: &[u8]) -> Result<Keyed<B>>
where
    Portable<C>: BlockCipher<B>,
{
    Ok(Box::new(Portable(C::new_from_slice(key).expect("the key's length was checked"))))
}

impl<C, Size, const B: usize> BlockCipher<B> for Portable<C>
where
    C: BlockCipherEncrypt<BlockSize = Size> + BlockCipherDecrypt + Send,
    Size: ArraySize<ArrayType<u8> = [u8; B]>,
{
    fn encrypt(&mut self, blocks: &mut [[u8; B]]) {
        self.0.encrypt_blocks(Array::cast_slice_from_core_mut(blocks));
    }

    fn decrypt(&mut self, blocks: &mut [[u8; B]]) {
        self.0.decrypt_blocks(Array::cast_slice_from_core_mut(blocks));
    }

    fn width(&self) -> usize {
        16
    }
}
