//! A whole segment in one call: it is read, its chains run, and its tags and HMAC are made.

use aws_lc_rs::constant_time::verify_slices_are_equal;

use super::tags::{HMAC_BYTES, Tagger, segment_hmac};
use crate::low::pool::PooledBuffer;
use crate::low::source::Source;
use crate::low::{Backend, backends, wipe};
use crate::modes::counter_chain::Framing;
use crate::{Result, refuse};

pub const SEAL: &str = "segment-seal";
pub const OPEN: &str = "segment-open";

const BLOCK: usize = 16;
const LABEL_BYTES: usize = 16;
const ENDING_BYTES: usize = 2 * BLOCK;
const MAX_SEGMENT_BYTES: usize = 4 << 20;

/// One segment's keys and parameters, any of which may have come off the network.
pub struct Segment<'a> {
    backend: &'static Backend<BLOCK>,
    cipher_key: &'a [u8],
    hmac_key: &'a [u8],
    tagger: Tagger,
    state: State<'a>,
}

/// The kernels' state: a place, which is the label and the byte `last`; the processes; an IV.
struct State<'a> {
    place: &'a [u8],
    processes: usize,
    iv: &'a [u8],
    number: u64,
    size: usize,
}

impl<'a> State<'a> {
    /// Its last byte is the verdict, which only comes back.
    const BYTES: usize = LABEL_BYTES + 2 + BLOCK + 1;

    fn parse(state: &'a [u8]) -> Result<Self> {
        if state.len() != Self::BYTES {
            refuse!("a segment's state has {} bytes, not {}", Self::BYTES, state.len());
        }
        let (place, rest) = state.split_at(LABEL_BYTES + 1);
        let number = u64::from_be_bytes(place[..8].try_into().expect("8 bytes"));
        let size = u32::from_be_bytes(place[8..12].try_into().expect("4 bytes")) as usize;
        if size > MAX_SEGMENT_BYTES {
            refuse!("a segment holds at most {MAX_SEGMENT_BYTES} bytes");
        }
        Ok(Self { place, processes: rest[0].into(), iv: &rest[1..=BLOCK], number, size })
    }

    fn body_bytes(&self) -> usize {
        self.size / BLOCK * BLOCK
    }

    /// The lengths of a kernel's input and output. Only sealing has the label among them.
    fn lengths(&self, kernel: &str) -> Result<(usize, usize)> {
        let stored = BLOCK + self.body_bytes() + ENDING_BYTES + HMAC_BYTES;
        match kernel {
            SEAL => Ok((self.size, LABEL_BYTES + stored)),
            OPEN => Ok((stored, self.size)),
            _ => refuse!("there is no kernel '{kernel:.40}' for segments"),
        }
    }
}

/// How long the output of `kernel` is.
pub fn output_bytes(kernel: &str, state: &[u8]) -> Result<usize> {
    Ok(State::parse(state)?.lengths(kernel)?.1)
}

/// Run `kernel`, and set the last byte of `state` to whether the segment is authentic.
pub fn run(
    kernel: &str,
    key: &[u8],
    state: &mut [u8],
    source: Source,
    out: Option<&mut [u8]>,
) -> Result<()> {
    let segment = Segment::new(key, state)?;
    let (input, output) = segment.state.lengths(kernel)?;
    if source.size() != input || out.as_ref().is_some_and(|out| out.len() != output) {
        refuse!("this segment takes {input} bytes and gives {output}");
    }
    let authentic = match (kernel, out) {
        (SEAL, Some(out)) => segment.seal(source, out).map(|()| true)?,
        (SEAL, None) => segment.seal(source, PooledBuffer::new(output)?.bytes()).map(|()| true)?,
        (_, mut out) => {
            let verdict = segment.open(source, out.as_deref_mut());
            if let (Some(out), false) = (out, matches!(verdict, Ok(true))) {
                wipe(out);
            }
            verdict?
        }
    };
    state[State::BYTES - 1] = authentic.into();
    Ok(())
}

impl<'a> Segment<'a> {
    fn new(key: &'a [u8], state: &'a [u8]) -> Result<Self> {
        let ([cipher_key, tag_key, hmac_key], []) = key.as_chunks::<32>() else {
            refuse!("a segment takes three keys of 32 bytes");
        };
        let state = State::parse(state)?;
        let tagger = Tagger::new(tag_key, state.number)?;
        Ok(Self { backend: backends::aes(None)?, cipher_key, hmac_key, tagger, state })
    }

    /// A file's bytes are read into their place in `out`, and encrypted there.
    fn seal(&self, source: Source, out: &mut [u8]) -> Result<()> {
        let State { place, processes, iv, size, .. } = self.state;
        let mut framing = Framing::to_encrypt(self.backend, self.cipher_key, iv, processes, size)?;
        let (opening, out) = out.split_at_mut(LABEL_BYTES + BLOCK);
        let (body, trailer) = out.split_at_mut(self.state.body_bytes());

        let mut rest = [0; BLOCK];
        let rest = source.read(body.len(), &mut rest[..size % BLOCK])?;
        let data = match source {
            Source::Memory(data) => Some(&data[..body.len()]),
            Source::File { .. } => source.read(0, body).map(|_| None)?,
        };
        let ending = framing.encrypt_chains(data, body, rest)?;
        let tags = self.tagger.tags(body, framing.stride(), 0, framing.chains())?;
        let mac = segment_hmac(self.hmac_key, place, framing.head(), ending.as_flattened(), &tags);

        opening[..LABEL_BYTES].copy_from_slice(&place[..LABEL_BYTES]);
        opening[LABEL_BYTES..].copy_from_slice(framing.head());
        trailer[..ENDING_BYTES].copy_from_slice(ending.as_flattened());
        trailer[ENDING_BYTES..].copy_from_slice(mac.as_ref());
        Ok(())
    }

    /// Each chain is read once, and is tagged and decrypted while it is still in the cache.
    fn open(&self, source: Source, mut out: Option<&mut [u8]>) -> Result<bool> {
        let (State { place, processes, size, .. }, body) = (&self.state, self.state.body_bytes());
        let (mut head, mut trailer) = ([0; BLOCK], [0; ENDING_BYTES + HMAC_BYTES]);
        let head = source.read(0, &mut head)?;
        let (ending, stored) = source.read(BLOCK + body, &mut trailer)?.split_at(ENDING_BYTES);
        let mut framing =
            Framing::to_decrypt(self.backend, self.cipher_key, head, Some(*processes), body)?;

        let stride = framing.stride();
        let (mut buffer, mut tails) = (PooledBuffer::new(stride)?, framing.ivs().to_vec());
        let mut tags = Vec::with_capacity(tails.len());
        for (chain, tail) in tails.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
            let span = chain * stride..body.min((chain + 1) * stride);
            let ciphertext = source.read(BLOCK + span.start, &mut buffer.bytes()[..span.len()])?;
            tags.extend(self.tagger.tag(chain, ciphertext)?);
            if let Some(out) = &mut out {
                framing.decrypt_chain(chain, ciphertext, &mut out[span]);
            }
            *tail = *ciphertext.last_chunk().unwrap_or(tail);
        }

        let mac = segment_hmac(self.hmac_key, place, head, ending, &tags);
        if verify_slices_are_equal(mac.as_ref(), stored).is_err() {
            return Ok(false);
        }
        let Some(rest) = framing.open(&tails, ending)?.filter(|rest| rest.len() == size % BLOCK)
        else {
            return Ok(false);
        };
        if let Some(out) = out {
            out[body..].copy_from_slice(&rest);
        }
        Ok(true)
    }
}
