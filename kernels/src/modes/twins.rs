//! A plain, slow twin of every kernel: one block at a time, on RustCrypto's ciphers and HMAC. It
//! shares no code with the kernels.

use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use hmac::{Hmac, Mac};

type Permutation = Box<dyn Fn(&[u8]) -> Vec<u8>>;

fn cipher(key: &[u8], decrypt: bool) -> Permutation {
    fn with<C>(key: &[u8], decrypt: bool) -> Permutation
    where
        C: KeyInit + BlockCipherEncrypt + BlockCipherDecrypt + 'static,
    {
        let cipher = C::new_from_slice(key).unwrap();
        Box::new(move |block| {
            let mut block = block.try_into().unwrap();
            if decrypt {
                cipher.decrypt_block(&mut block)
            } else {
                cipher.encrypt_block(&mut block)
            }
            block.to_vec()
        })
    }
    match key.len() {
        8 => with::<des::Des>(key, decrypt),
        16 => with::<aes::Aes128>(key, decrypt),
        24 => with::<aes::Aes192>(key, decrypt),
        _ => with::<aes::Aes256>(key, decrypt),
    }
}

fn xor(a: &[u8], b: &[u8]) -> Vec<u8> {
    a.iter().zip(b).map(|(a, b)| a ^ b).collect()
}

/// What `kernel` makes of one lane.
pub fn run(kernel: &str, key: &[u8], state: &mut [u8], data: &[u8]) -> Vec<u8> {
    if let Some(base) = kernel.strip_suffix("-threads").or(kernel.strip_suffix("-buffered")) {
        return run(base, key, state.split_last_chunk_mut::<8>().unwrap().0, data);
    }
    if let Some(cbc) = kernel.strip_prefix("sector-") {
        return sectors(cbc, key, state, data);
    }
    if let Some(variant) = kernel.strip_suffix("-ofb") {
        let chain = format!("{variant}-chain");
        let once = run(&chain, &key[..16], &mut state[..32], data);
        return run(&chain, &key[16..], &mut state[32..], &once);
    }
    let cipher = cipher(key, kernel.ends_with("decrypt"));
    let blocks = data.chunks(key.len().min(16));
    blocks.flat_map(|block| step(kernel, &cipher, state, block)).collect()
}

fn step(kernel: &str, cipher: &Permutation, state: &mut [u8], block: &[u8]) -> Vec<u8> {
    match kernel {
        "ecb-encrypt" | "ecb-decrypt" => cipher(block),
        "cbc-encrypt" => {
            state.copy_from_slice(&cipher(&xor(state, block)));
            state.to_vec()
        }
        "cbc-decrypt" => {
            let plaintext = xor(&cipher(block), state);
            state.copy_from_slice(block);
            plaintext
        }
        "ofb" => {
            state.copy_from_slice(&cipher(state));
            xor(state, block)
        }
        "ctr" | "cc-counter" => {
            let (stream, top) = (cipher(state), state[0]);
            for byte in state.iter_mut().rev() {
                *byte = byte.wrapping_add(1);
                if *byte != 0 {
                    break;
                }
            }
            if kernel == "cc-counter" {
                state[0] = (top & 0xf0) | (state[0] & 0x0f);
            }
            xor(&stream, block)
        }
        "xe-chain" | "xex-chain" => {
            let (tweak, feedback) = state.split_at_mut(16);
            let mut carry = (tweak[15] >> 7) * 0x87;
            for byte in &mut *tweak {
                (*byte, carry) = ((*byte << 1) ^ carry, *byte >> 7);
            }
            feedback.copy_from_slice(&cipher(&xor(feedback, tweak)));
            if kernel == "xex-chain" {
                feedback.copy_from_slice(&xor(feedback, tweak));
            }
            xor(feedback, block)
        }
        _ => panic!("{kernel} has no twin"),
    }
}

fn sectors(cbc: &str, key: &[u8], state: &mut [u8], data: &[u8]) -> Vec<u8> {
    let ((key, iv_key), (number, size)) = (key.split_at(key.len() / 2), state.split_at_mut(8));
    let sector = |data| {
        let mac = Hmac::<sha2::Sha256>::new_from_slice(iv_key).unwrap().chain_update(&number);
        let next = u64::from_le_bytes(number.try_into().unwrap()).wrapping_add(1);
        number.copy_from_slice(&next.to_le_bytes());
        run(cbc, key, &mut mac.finalize().into_bytes()[..16], data)
    };
    data.chunks(u32::from_le_bytes(size.try_into().unwrap()) as usize).flat_map(sector).collect()
}
