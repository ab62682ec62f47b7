//! A whole Counter Chain message in one call, for when planning it would take longer than the
//! work. `common/modes/cc.py` is the reference, and makes the same bytes out of separate steps.

use super::cbc::{decrypt_lane, encrypt_lanes};
use super::ctr::Counter;
use super::job::Job;
use crate::low::{Backend, BlockCipher, backends, xor};
use crate::{Result, refuse};

const MAX_PROCESSES: usize = 16;

/// A cipher and a back end by name, and a key.
#[derive(Clone, Copy)]
pub struct CounterChain<'a> {
    pub cipher: &'a str,
    pub backend: Option<&'a str>,
    pub key: &'a [u8],
}

impl CounterChain<'_> {
    /// Fill `out` with the encrypted counter, the padded ciphertext and the MAC.
    pub fn encrypt(self, iv: &[u8], processes: usize, data: &[u8], out: &mut [u8]) -> Result<()> {
        match self.cipher {
            "aes" => encrypt(backends::aes(self.backend)?, self.key, iv, processes, data, out),
            "des" => encrypt(backends::des(self.backend)?, self.key, iv, processes, data, out),
            cipher => refuse!("there is no cipher '{cipher:.40}'"),
        }
    }

    /// The plaintext's length if the message is sound, and then the plaintext in `out` if given.
    pub fn decrypt(self, data: &[u8], out: Option<&mut [u8]>) -> Result<Option<usize>> {
        match self.cipher {
            "aes" => decrypt(backends::aes(self.backend)?, self.key, data, out),
            "des" => decrypt(backends::des(self.backend)?, self.key, data, out),
            cipher => refuse!("there is no cipher '{cipher:.40}'"),
        }
    }
}

fn encrypt<const B: usize>(
    backend: &Backend<B>,
    key: &[u8],
    iv: &[u8],
    processes: usize,
    data: &[u8],
    out: &mut [u8],
) -> Result<()> {
    let (whole, rest) = data.as_chunks::<B>();
    let Ok(mut counter) = <[u8; B]>::try_from(iv) else { refuse!("the IV must have {B} bytes") };
    if !(1..=MAX_PROCESSES).contains(&processes) {
        refuse!("a message has 1 to {MAX_PROCESSES} processes");
    }
    if out.len() != (whole.len() + 3) * B {
        refuse!("the output must have three blocks more than the input's whole ones");
    }
    let [head, body @ .., last, mac] = out.as_chunks_mut::<B>().0 else { unreachable!() };
    let cipher = &mut *backend.forward(key)?;

    let (each, processes) = cut(whole.len() + 1, processes);
    counter[0] = ((processes as u8 - 1) << 4) | (counter[0] & 0x0F);
    *head = cipher.encrypt_block(counter);
    let chains = &mut ivs(cipher, &counter)[..processes];
    let (states, data, out) = (chains.as_flattened_mut(), whole.as_flattened(), body);
    let job = Job { key, states, data, out: out.as_flattened_mut(), stride: each * B };
    encrypt_lanes(cipher, &mut job.lanes(B, B)?);

    let mut padded = [(B - rest.len()) as u8; B];
    padded[..rest.len()].copy_from_slice(rest);
    *last = cipher.encrypt_block(xor(chains[processes - 1], &padded));
    chains[processes - 1] = *last;
    *mac = chain(cipher, counter, chains.iter());
    Ok(())
}

fn decrypt<const B: usize>(
    backend: &Backend<B>,
    key: &[u8],
    data: &[u8],
    out: Option<&mut [u8]>,
) -> Result<Option<usize>> {
    let cipher = &mut *backend.inverse(key)?;
    let ([head, body @ .., last, mac], []) = data.as_chunks::<B>() else { return Ok(None) };
    let mut opened = [*head, *last];
    cipher.decrypt(&mut opened);
    let [counter, padded] = opened;
    let claimed = usize::from(counter[0] >> 4) + 1;
    let (each, processes) = cut(body.len() + 1, claimed);
    let chains = &mut ivs(cipher, &counter)[..processes];

    let in_own_process = body.len() % each == 0;
    let before = if in_own_process { &chains[processes - 1] } else { &body[body.len() - 1] };
    let padded = xor(padded, before);
    let tails = body.iter().skip(each - 1).step_by(each).chain([last]);
    let missing = usize::from(padded[B - 1]);
    // One verdict, from every byte: neither the time nor the result says which part was wrong.
    let wrong_mac = xor(chain(cipher, counter, tails), mac).into_iter();
    let wrong_padding = (0..B).map(|i| (padded[i] ^ missing as u8) * u8::from(i + missing >= B));
    let wrong = wrong_mac.chain(wrong_padding).fold(0, |any, bits| any | bits);
    if (wrong != 0) | (missing.wrapping_sub(1) >= B) | (processes != claimed) {
        return Ok(None);
    }

    let size = (body.len() + 1) * B - missing;
    if let Some(out) = out {
        if out.len() != size {
            refuse!("the output has {} bytes but the plaintext has {size}", out.len());
        }
        let (out, rest) = out.split_at_mut(body.len() * B);
        let (states, data) = (chains.as_flattened_mut(), body.as_flattened());
        let lanes = Job { key, states, data, out, stride: each * B }.lanes(B, B)?;
        lanes.into_iter().for_each(|lane| decrypt_lane(cipher, lane));
        rest.copy_from_slice(&padded[..B - missing]);
    }
    Ok(Some(size))
}

/// The paper's `n` and `t`: blocks in each process, and how many processes that leaves.
fn cut(blocks: usize, processes: usize) -> (usize, usize) {
    let each = blocks.div_ceil(processes);
    (each, blocks.div_ceil(each))
}

fn ivs<const B: usize>(
    cipher: &mut dyn BlockCipher<B>,
    counter: &[u8; B],
) -> [[u8; B]; MAX_PROCESSES] {
    let counter = Counter::new(counter, 4);
    let mut ivs = std::array::from_fn(|j| counter.plus(j + 1).block());
    cipher.encrypt(&mut ivs);
    ivs
}

/// The MAC.
fn chain<'a, const B: usize>(
    cipher: &mut dyn BlockCipher<B>,
    counter: [u8; B],
    tails: impl Iterator<Item = &'a [u8; B]>,
) -> [u8; B] {
    tails.fold(counter, |mac, tail| cipher.encrypt_block(xor(mac, tail)))
}
