//! Counter Chain's framing: all that a message has besides its CBC chains.
//!
//! A message is three steps. Before the chains, a [`Framing`] has the counter and the IVs. The
//! chains run anywhere. After them, it makes or checks the final block and the MAC.

use super::call::{Call, Slice};
use super::cbc::{decrypt_lane, encrypt_lanes};
use super::ctr::{CC_FIXED_BITS, Counter};
use crate::low::{Backend, Keyed, Lane, xor};
use crate::{Result, refuse};

const MAX_PROCESSES: usize = 16;

pub struct Framing<const B: usize> {
    cipher: Keyed<B>,
    counter: [u8; B],
    /// The encrypted counter, which heads the message, and then each chain's IV.
    head_and_ivs: [[u8; B]; 1 + MAX_PROCESSES],
    /// The paper's `n` and `t`: blocks in each chain, and how many chains that leaves.
    chain_blocks: usize,
    chains: usize,
}

impl<const B: usize> Framing<B> {
    /// Before encrypting `size` bytes.
    pub fn to_encrypt(
        backend: &Backend<B>,
        key: &[u8],
        iv: &[u8],
        processes: usize,
        size: usize,
    ) -> Result<Self> {
        let mut counter = block("IV", iv)?;
        let (chain_blocks, chains) = chain_layout(size / B + 1, processes)?;
        counter[0] = ((chains as u8 - 1) << CC_FIXED_BITS) | (counter[0] & 0x0F);
        Ok(Self::new(backend.forward(key)?, counter, chain_blocks, chains))
    }

    /// Before decrypting the `size` bytes that lie between a message's head and its final block.
    /// The head tells how many `processes` there are, unless the caller knows.
    pub fn to_decrypt(
        backend: &Backend<B>,
        key: &[u8],
        head: &[u8],
        processes: Option<usize>,
        size: usize,
    ) -> Result<Self> {
        let (mut cipher, mut counter) = (backend.inverse(key)?, [block("head", head)?]);
        cipher.decrypt(&mut counter);
        let (chain_blocks, chains) =
            chain_layout(size / B + 1, processes.unwrap_or(chain_count(&counter[0])))?;
        Ok(Self::new(cipher, counter[0], chain_blocks, chains))
    }

    fn new(mut cipher: Keyed<B>, counter: [u8; B], chain_blocks: usize, chains: usize) -> Self {
        let start = Counter::new(&counter, CC_FIXED_BITS);
        let mut head_and_ivs = std::array::from_fn(|j| start.plus(j).block());
        cipher.encrypt(&mut head_and_ivs[..=chains]);
        Self { cipher, counter, head_and_ivs, chain_blocks, chains }
    }

    pub fn head(&self) -> &[u8] {
        &self.head_and_ivs[0]
    }

    pub fn ivs(&self) -> &[u8] {
        self.head_and_ivs[1..=self.chains].as_flattened()
    }

    /// How far apart the chains start.
    pub fn stride(&self) -> usize {
        self.chain_blocks * B
    }

    pub fn chains(&self) -> usize {
        self.chains
    }

    /// Run the chains here, over `data` or else in place in `out`, and then [`Self::seal`].
    pub fn encrypt_chains(
        &mut self,
        data: Option<&[u8]>,
        out: &mut [u8],
        rest: &[u8],
    ) -> Result<[[u8; B]; 2]> {
        let (mut head_and_ivs, stride) = (self.head_and_ivs, self.stride());
        let (states, data) =
            (head_and_ivs[1..=self.chains].as_flattened_mut(), data.unwrap_or(&[]));
        let call = Call { key: &[], states, data, out, stride, slice: Slice::ALL };
        encrypt_lanes(&mut *self.cipher, &mut call.lanes(B, B)?);
        self.seal(states, rest)
    }

    /// Decrypt one chain here. They count from 0.
    pub fn decrypt_chain(&mut self, chain: usize, data: &[u8], out: &mut [u8]) {
        let state = &mut { self.head_and_ivs[1 + chain] };
        decrypt_lane(&mut *self.cipher, Lane { state, data, out });
    }

    /// After encrypting: the final block and the MAC, given the chains' last `states` and the
    /// plaintext past their whole blocks.
    pub fn seal(&mut self, states: &[u8], rest: &[u8]) -> Result<[[u8; B]; 2]> {
        let (last, tails) = self.split(states)?;
        if rest.len() >= B {
            refuse!("the final block holds fewer than {B} bytes");
        }
        let mut padded = [(B - rest.len()) as u8; B];
        padded[..rest.len()].copy_from_slice(rest);
        let final_block = self.cipher.encrypt_block(xor(padded, last));
        Ok([final_block, self.mac(tails, &final_block)])
    }

    /// After decrypting: the plaintext in the final block, if the `ending` of that block and the
    /// MAC is valid.
    pub fn open(&mut self, states: &[u8], ending: &[u8]) -> Result<Option<Vec<u8>>> {
        let (last, tails) = self.split(states)?;
        let ([final_block, mac], []) = ending.as_chunks::<B>() else {
            refuse!("a message ends in two blocks");
        };
        let mut decrypted = [*final_block];
        self.cipher.decrypt(&mut decrypted);
        let padded = xor(decrypted[0], last);
        let missing = usize::from(padded[B - 1]);
        // One result, from every byte: neither it nor the time says which part was wrong.
        let wrong_mac = xor(self.mac(tails, final_block), mac).into_iter();
        let padding = (0..B).map(|i| (padded[i] ^ missing as u8) * u8::from(i + missing >= B));
        let wrong = (wrong_mac.chain(padding).fold(0, |any, bits| any | bits) != 0)
            | (missing.wrapping_sub(1) >= B)
            | (chain_count(&self.counter) != self.chains);
        Ok((!wrong).then(|| padded[..B - missing].to_vec()))
    }

    /// The last chain's state, which has the final block still to come, and the others' tails.
    fn split<'a>(&self, states: &'a [u8]) -> Result<(&'a [u8; B], &'a [[u8; B]])> {
        match states.as_chunks().0.split_last() {
            Some(parts) if states.len() == self.chains * B => Ok(parts),
            _ => refuse!("the message has {} chains, each with a block of state", self.chains),
        }
    }

    fn mac(&mut self, tails: &[[u8; B]], final_block: &[u8; B]) -> [u8; B] {
        let tails = tails.iter().chain([final_block]);
        tails.fold(self.counter, |mac, tail| self.cipher.encrypt_block(xor(mac, tail)))
    }
}

/// All three steps here: fill `out` with the head, the chains, the final block and the MAC.
pub fn encrypt<const B: usize>(
    backend: &Backend<B>,
    key: &[u8],
    iv: &[u8],
    processes: usize,
    data: &[u8],
    out: &mut [u8],
) -> Result<()> {
    let mut framing = Framing::to_encrypt(backend, key, iv, processes, data.len())?;
    let (data, rest) = data.split_at(data.len() / B * B);
    if out.len() != data.len() + 3 * B {
        refuse!("the output must have three blocks more than the input's whole ones");
    }
    let (head, out) = out.split_at_mut(B);
    let (out, ending) = out.split_at_mut(data.len());
    head.copy_from_slice(framing.head());
    ending.copy_from_slice(framing.encrypt_chains(Some(data), out, rest)?.as_flattened());
    Ok(())
}

/// All three steps here: the plaintext's length if the message is valid, and then the plaintext in
/// `out`, if given. The tails are ciphertext, so the MAC is checked before the chains run.
pub fn decrypt<const B: usize>(
    backend: &Backend<B>,
    key: &[u8],
    data: &[u8],
    out: Option<&mut [u8]>,
) -> Result<Option<usize>> {
    let ([head, body @ .., _, _], []) = data.as_chunks::<B>() else { return Ok(None) };
    let (data, ending) = data[B..].split_at(body.len() * B);
    let mut framing = Framing::to_decrypt(backend, key, head, None, data.len())?;

    let mut head_and_ivs = framing.head_and_ivs;
    let states = &mut head_and_ivs[1..=framing.chains];
    for (state, chain) in states.iter_mut().zip(body.chunks(framing.chain_blocks)) {
        *state = chain[chain.len() - 1];
    }
    let Some(rest) = framing.open(states.as_flattened(), ending)? else { return Ok(None) };

    let size = data.len() + rest.len();
    if let Some(out) = out {
        if out.len() != size {
            refuse!("the output has {} bytes but the plaintext has {size}", out.len());
        }
        let (out, last) = out.split_at_mut(data.len());
        let stride = framing.stride();
        for (chain, (data, out)) in data.chunks(stride).zip(out.chunks_mut(stride)).enumerate() {
            framing.decrypt_chain(chain, data, out);
        }
        last.copy_from_slice(&rest);
    }
    Ok(Some(size))
}

fn block<const B: usize>(name: &str, bytes: &[u8]) -> Result<[u8; B]> {
    let Ok(block) = bytes.try_into() else { refuse!("the {name} must have {B} bytes") };
    Ok(block)
}

/// The number of chains that a counter holds.
fn chain_count<const B: usize>(counter: &[u8; B]) -> usize {
    usize::from(counter[0] >> CC_FIXED_BITS) + 1
}

fn chain_layout(blocks: usize, processes: usize) -> Result<(usize, usize)> {
    if !(1..=MAX_PROCESSES).contains(&processes) {
        refuse!("a message has 1 to {MAX_PROCESSES} processes");
    }
    let chain_blocks = blocks.div_ceil(processes);
    Ok((chain_blocks, blocks.div_ceil(chain_blocks)))
}
