//! One call of a kernel on AES-256, for `model_arm.py` to trace.

use _native::modes::Request;

fn main() -> _native::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [kernel, backend, lanes, stride] = &arguments[..] else {
        _native::refuse!("usage: one_call KERNEL BACKEND LANES BYTES_IN_EACH");
    };
    let [lanes, stride] = [lanes, stride].map(|it| it.parse::<usize>().expect("a number"));
    let request = Request { kernel, cipher: "aes", backend: Some(backend), key: &[1; 32], stride };
    let (data, mut out) = (vec![0; lanes * stride], vec![0; lanes * stride]);
    request.run(&mut vec![0; 16 * lanes], &data, Some(&mut out))
}
