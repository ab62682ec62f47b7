//! ECSC-128. A lane's state is the IV, then its byte position in the keystream (8 bytes, big-endian).

use super::call::Call;
use crate::low::ecsc::{Form, Keystream};
use crate::{Result, refuse};

const STATE: usize = 16 + 8;

/// The code that stands for an AES back end, and its name.
pub fn form(backend: Option<&str>) -> Result<(Form, &'static str)> {
    Ok(match backend {
        None | Some("portable") => (Form::Tuned, "portable"),
        Some("textbook") => (Form::Textbook, "textbook"),
        Some(name) => refuse!("ECSC-128 has no back end '{name:.40}': try portable or textbook"),
    })
}

pub fn run(kernel: &str, backend: Option<&str>, call: Call) -> Result<()> {
    if kernel != "ecsc" {
        refuse!("this cipher has no kernel '{kernel:.40}'");
    }
    let ((form, _), key) = (form(backend)?, call.key);
    for lane in call.lanes(STATE, 1)? {
        let length = lane.data.len() as u64;
        lane.out.copy_from_slice(lane.data);
        let (iv, position) =
            lane.state.split_last_chunk_mut().expect("the position ends the state");
        let start = u64::from_be_bytes(*position);
        let Some(end) = start.checked_add(length) else {
            refuse!("the keystream ends after 2^64 bytes");
        };
        Keystream::new(key, iv)?.apply(form, start, lane.out);
        *position = end.to_be_bytes();
    }
    Ok(())
}
