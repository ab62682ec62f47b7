//! A whole Counter Chain message in one call, for when planning it would take longer than the
//! work. `common/modes/cc.py` is the reference, and makes the same bytes out of separate steps.

use super::cbc::encrypt_lanes;
use super::ctr::Counter;
use super::job::Job;
use crate::low::{Backend, backends, xor};
use crate::{Result, refuse};

const MAX_PROCESSES: usize = 16;

/// Everything but the bytes.
#[derive(Clone, Copy)]
pub struct Message<'a> {
    pub cipher: &'a str,
    pub backend: Option<&'a str>,
    pub key: &'a [u8],
    pub iv: &'a [u8],
    pub processes: usize,
}

impl Message<'_> {
    /// Fill `out` with the encrypted counter, the padded ciphertext and the MAC.
    pub fn encrypt(self, data: &[u8], out: &mut [u8]) -> Result<()> {
        match self.cipher {
            "aes" => self.encrypt_on(backends::aes(self.backend)?, data, out),
            "des" => self.encrypt_on(backends::des(self.backend)?, data, out),
            cipher => refuse!("there is no cipher '{cipher:.40}'"),
        }
    }

    fn encrypt_on<const B: usize>(
        self,
        backend: &Backend<B>,
        data: &[u8],
        out: &mut [u8],
    ) -> Result<()> {
        let (whole, rest) = data.as_chunks::<B>();
        let Ok(mut counter) = <[u8; B]>::try_from(self.iv) else {
            refuse!("the IV must have {B} bytes");
        };
        if !(1..=MAX_PROCESSES).contains(&self.processes) {
            refuse!("a message has 1 to {MAX_PROCESSES} processes");
        }
        if out.len() != (whole.len() + 3) * B {
            refuse!("the output must have three blocks more than the input's whole ones");
        }
        let [head, body @ .., last, mac] = out.as_chunks_mut::<B>().0 else { unreachable!() };
        let mut cipher = backend.forward(self.key)?;

        let blocks = whole.len() + 1;
        let each = blocks.div_ceil(self.processes);
        let processes = blocks.div_ceil(each);
        counter[0] = (processes as u8 - 1) << 4 | counter[0] & 0x0F;
        let mut stream: [_; 1 + MAX_PROCESSES] =
            std::array::from_fn(|j| Counter::new(&counter, 4).plus(j).block());
        cipher.encrypt(&mut stream[..=processes]);
        *head = stream[0];

        // These start as the IVs, and end as the tails.
        let chains = &mut stream[1..=processes];
        let job = Job {
            key: self.key,
            states: chains.as_flattened_mut(),
            data: whole.as_flattened(),
            out: body.as_flattened_mut(),
            stride: each * B,
        };
        encrypt_lanes(&mut *cipher, &mut job.lanes(B, B)?);
        let mut padded = [(B - rest.len()) as u8; B];
        padded[..rest.len()].copy_from_slice(rest);
        *last = cipher.encrypt_block(xor(chains[processes - 1], &padded));
        chains[processes - 1] = *last;

        *mac = chains.iter().fold(counter, |mac, tail| cipher.encrypt_block(xor(mac, tail)));
        Ok(())
    }
}
