//! The kernels by name. Each is a pure step: `(key, state, bytes) → (bytes, state)`.

mod barrier;
mod buffered;
mod call;
mod cbc;
pub mod counter_chain;
mod ctr;
mod ecb;
mod ecsc;
mod interleave;
mod ofb;
pub mod program;
mod sector;
#[cfg(test)]
mod tests;
mod tweaked;
#[cfg(test)]
mod twins;

use self::call::Call;
pub use self::call::Slice;
use self::tweaked::{XE, XEX};
use crate::low::pool::PooledBuffer;
use crate::low::{Backend, MAX_SECTOR_BYTES, backends};
use crate::{Result, refuse};

type Kernel<const B: usize> = fn(&Backend<B>, Call) -> Result<()>;

/// The kernels that can put their output in their input's place.
pub const IN_PLACE: [&str; 1] = ["cbc-encrypt"];

/// The kernels that work with any block cipher.
fn block_kernel<const B: usize>(name: &str) -> Result<Kernel<B>> {
    Ok(match name {
        "cbc-decrypt" => cbc::decrypt,
        "cbc-encrypt" => cbc::encrypt,
        "cc-counter" => ctr::cc_counter,
        "ctr" => ctr::run,
        "ctr-threads" => buffered::ctr_threads,
        "ecb-decrypt" => ecb::decrypt,
        "ecb-encrypt" => ecb::encrypt,
        "ofb" => ofb::run,
        "ofb-buffered" => buffered::ofb,
        _ => refuse!("this cipher has no kernel '{name:.40}'"),
    })
}

fn aes_kernel(name: &str) -> Result<Kernel<16>> {
    Ok(match name {
        "sector-cbc-decrypt" => sector::decrypt,
        "sector-cbc-encrypt" => sector::encrypt,
        "xe-chain" => tweaked::one_chain::<XE>,
        "xe-chain-buffered" => buffered::one_chain::<XE>,
        "xe-ofb" => tweaked::both_chains::<XE>,
        "xe-ofb-threads" => buffered::chain_threads::<XE>,
        "xex-chain" => tweaked::one_chain::<XEX>,
        "xex-chain-buffered" => buffered::one_chain::<XEX>,
        "xex-ofb" => tweaked::both_chains::<XEX>,
        "xex-ofb-threads" => buffered::chain_threads::<XEX>,
        _ => block_kernel(name)?,
    })
}

/// The name of the code that runs for this request.
pub fn resolve(cipher: &str, backend: Option<&str>) -> Result<&'static str> {
    match cipher {
        "aes" => Ok(backends::aes(backend)?.name),
        "des" => Ok(backends::des(backend)?.name),
        "ecsc" => Ok(ecsc::form(backend)?.1),
        _ => refuse!("there is no cipher '{cipher:.40}'"),
    }
}

/// What to run. Every field may have come off the network.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub kernel: &'a str,
    pub cipher: &'a str,
    pub backend: Option<&'a str>,
    pub key: &'a [u8],
    /// How far apart the lanes start. 0 gives all the data to one lane.
    pub stride: usize,
}

/// Unwanted output passes through this much memory: whole sectors, and whole blocks of any cipher.
const DISCARD_BYTES: usize = 80 * MAX_SECTOR_BYTES;

impl Request<'_> {
    /// Advance the lanes whose `states` lie end to end over `data`.
    pub fn run(self, states: &mut [u8], data: &[u8], out: Option<&mut [u8]>) -> Result<()> {
        let Some(out) = out else { return self.discard(states, data) };
        self.run_slice(states, Some(data), out, Slice::ALL)
    }

    /// As `run`, over one slice of each lane. Without `data`, the output takes the input's place in
    /// `out`, which halves the traffic to memory.
    pub fn run_slice(
        self,
        states: &mut [u8],
        data: Option<&[u8]>,
        out: &mut [u8],
        slice: Slice,
    ) -> Result<()> {
        let data = match data {
            Some(data) if data.len() == out.len() => data,
            Some(data) => {
                refuse!("the output has {} bytes but the input has {}", out.len(), data.len())
            }
            None if IN_PLACE.contains(&self.kernel) => &[],
            None => refuse!("the output buffer overlaps the input"),
        };
        let call = Call { key: self.key, states, data, out, stride: self.stride, slice };
        let traced = self.kernel.starts_with(program::PREFIX);
        match self.cipher {
            "aes" if traced => program::run(self.kernel, backends::aes(self.backend)?, call),
            "des" if traced => program::run(self.kernel, backends::des(self.backend)?, call),
            "aes" => aes_kernel(self.kernel)?(backends::aes(self.backend)?, call),
            "des" => block_kernel(self.kernel)?(backends::des(self.backend)?, call),
            "ecsc" => ecsc::run(self.kernel, self.backend, call),
            cipher => refuse!("there is no cipher '{cipher:.40}'"),
        }
    }

    /// Run for the states alone. A single lane goes in chunks, so a MAC takes little memory.
    fn discard(self, states: &mut [u8], data: &[u8]) -> Result<()> {
        let single = self.stride == 0 || self.stride >= data.len();
        if !single || data.len() <= DISCARD_BYTES {
            return self.run(states, data, Some(PooledBuffer::new(data.len())?.bytes()));
        }
        data.chunks(DISCARD_BYTES).try_for_each(|chunk| self.discard(states, chunk))
    }
}
