//! Every kernel on every back end against its twin, on seeded inputs.

mod programs;

use super::{Request, Slice, cbc, twins};
use crate::low::{Lane, backends};

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let x = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (x ^ (x >> 31)) as usize % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn bytes(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.below(256) as u8).collect()
    }

    /// A counter that is about to carry into some byte, or out of the top.
    fn counter(&mut self, size: usize) -> Vec<u8> {
        let mut counter = self.bytes(size);
        counter[self.pick(&[0, 1, size / 2, size - 5, size - 4, size - 1])..size - 1].fill(0xff);
        counter[size - 2] -= counter[size - 2].min(self.below(3) as u8);
        counter
    }

    fn sectors(&mut self) -> Vec<u8> {
        let first = self.pick(&[0, u64::from(u32::MAX) - 9, u64::MAX - 1000]);
        [&first.to_le_bytes()[..], &self.pick(&[512u32, 512, 1024, 4096]).to_le_bytes()].concat()
    }
}

type MakeState<'a> = &'a dyn Fn(&mut Random, usize) -> Vec<u8>;

/// Check `kernels` with keys of each length, in one lane and in up to `max_lanes`.
fn check(kernels: &[&str], key_sizes: &[usize], max_lanes: usize, state: MakeState) {
    let mut random = Random(key_sizes.len() as u64);
    for (kernel, &key_size) in kernels.iter().flat_map(|k| key_sizes.iter().map(move |s| (k, s))) {
        let (cipher, block) = if key_size == 8 { ("des", 8) } else { ("aes", 16) };
        let unit = if kernel.ends_with("crypt") { block } else { 1 };
        for lanes in [1; 12].into_iter().chain(2..=max_lanes) {
            let longest = random.pick(&[100, 3000, 30_000]) / lanes / unit;
            let stride = unit * (1 + random.below(longest + 1));
            // The last lanes may be short or empty.
            let missing = unit * random.below(lanes.min(3) * stride / unit + 1);
            let (key, data) = (random.bytes(key_size), random.bytes(lanes * stride - missing));
            let states: Vec<_> = (0..lanes).map(|_| state(&mut random, block)).collect();
            compare(Request { kernel, cipher, backend: None, key: &key, stride }, states, &data);
        }
    }
}

fn backend_names(cipher: &str) -> Vec<&'static str> {
    match cipher {
        "des" => vec!["vaes512", "vaes256", "aesni", "armv8", "portable", "textbook"],
        _ => backends::available().collect(),
    }
}

fn compare(request: Request, mut states: Vec<Vec<u8>>, data: &[u8]) {
    let Request { kernel, cipher, key, stride, .. } = request;
    let (before, lanes) = (states.concat(), states.iter_mut().zip(data.chunks(stride)));
    let expected: Vec<_> =
        lanes.flat_map(|(state, data)| twins::run(kernel, key, state, data)).collect();
    for name in backend_names(cipher) {
        // The masked back ends are slow, so they get the short cases.
        if name.starts_with("masked") && (kernel.ends_with("decrypt") || data.len() > 100) {
            continue;
        }
        let (mut after, mut out) = (before.clone(), vec![0xaa; data.len()]);
        let request = Request { backend: Some(name), ..request };
        request.run(&mut after, data, Some(&mut out)).unwrap();
        let case = (kernel, name, key.len(), states.len(), stride, data.len());
        assert!(out == expected, "wrong bytes from {case:?}");
        assert!(after == states.concat(), "wrong states from {case:?}");
        if kernel == "cbc-encrypt" {
            let (mut again, mut buffer) = (before.clone(), data.to_vec());
            request.run_slice(&mut again, None, &mut buffer, Slice::ALL).unwrap();
            assert!((again, buffer) == (after, out), "{case:?} differs in place");
        }
    }
}

const AES_KEYS: &[usize] = &[16, 24, 32];
const ALL_KEYS: &[usize] = &[8, 16, 24, 32];

#[test]
fn ecb() {
    check(&["ecb-encrypt", "ecb-decrypt"], ALL_KEYS, 1, &|_, _| Vec::new());
}

#[test]
fn cbc_and_ofb() {
    check(&["cbc-encrypt"], ALL_KEYS, 70, &Random::bytes);
    check(&["cbc-decrypt", "ofb"], ALL_KEYS, 17, &Random::bytes);
}

#[test]
fn cbc_with_every_count_of_long_lanes() {
    let mut random = Random(1);
    for (lanes, (cipher, block)) in (1..=33).flat_map(|n| [(n, ("aes", 16)), (n, ("des", 8))]) {
        let (key, data) = (random.bytes(block), random.bytes(lanes * 512 - 5 * block));
        let request =
            Request { kernel: "cbc-encrypt", cipher, backend: None, key: &key, stride: 512 };
        compare(request, (0..lanes).map(|_| random.bytes(block)).collect(), &data);
    }
}

#[test]
fn lanes_that_conflict_in_the_cache_are_staggered_to_the_same_bytes() {
    let mut random = Random(3);
    for (lanes, stride) in [(5, 4096), (16, 2048), (16, 4096 + 16), (17, 4096 - 16), (40, 2048)] {
        let (key, data) = (random.bytes(32), random.bytes(lanes * stride - 2000));
        let request =
            Request { kernel: "cbc-encrypt", cipher: "aes", backend: None, key: &key, stride };
        compare(request, (0..lanes).map(|_| random.bytes(16)).collect(), &data);
    }
}

#[test]
fn cbc_lanes_may_lie_in_different_buffers() {
    let mut random = Random(5);
    let (key, ivs, data) = (random.bytes(32), random.bytes(16 * 16), random.bytes(16 * 96));
    let (mut last_blocks, mut expected) = (ivs.clone(), Vec::new());
    for (state, data) in last_blocks.chunks_mut(16).zip(data.chunks(96)) {
        expected.extend(twins::run("cbc-encrypt", &key, &mut state.to_vec(), data));
        state.copy_from_slice(&expected[expected.len() - 16..]);
    }
    for name in backends::available() {
        // Runs of five lanes have an output each, and every other run works in place.
        let mut outs: Vec<_> = data.chunks(5 * 96).map(<[u8]>::to_vec).collect();
        let mut states = ivs.clone();
        let parts = outs.iter_mut().flat_map(|out| out.chunks_mut(96)).zip(data.chunks(96));
        let lanes =
            parts.zip(states.chunks_mut(16)).enumerate().map(|(i, ((out, data), state))| Lane {
                state,
                data: if i / 5 % 2 == 0 { data } else { &[] },
                out,
            });
        let mut cipher = backends::aes(Some(name)).unwrap().forward(&key).unwrap();
        cbc::encrypt_lanes(&mut *cipher, &mut lanes.collect::<Vec<_>>());
        assert!(outs.concat() == expected && states == last_blocks, "{name} differs");
    }
}

#[test]
fn counters() {
    check(&["ctr", "cc-counter"], ALL_KEYS, 5, &Random::counter);
}

#[test]
fn tweaked_chains() {
    check(&["xe-chain", "xex-chain"], AES_KEYS, 3, &|random, _| random.bytes(32));
    check(&["xe-ofb", "xex-ofb"], &[32], 3, &|random, _| random.bytes(64));
}

#[test]
fn buffer_sizes_never_change_the_bytes() {
    let sized = |state: Vec<u8>, random: &mut Random| {
        [state, random.pick(&[1u64, 100, 1000, 8000, 16 << 20]).to_le_bytes().into()].concat()
    };
    check(&["ctr-threads", "ofb-buffered"], &[8, 32], 2, &|r, block| sized(r.counter(block), r));
    check(&["xe-chain-buffered", "xex-chain-buffered"], &[16], 2, &|r, _| sized(r.bytes(32), r));
    check(&["xe-ofb-threads", "xex-ofb-threads"], &[32], 2, &|r, _| sized(r.bytes(64), r));
}

#[test]
fn sectors() {
    check(&["sector-cbc-encrypt", "sector-cbc-decrypt"], &[32, 48, 64], 3, &|r, _| r.sectors());
}

#[test]
fn sectors_past_one_batch() {
    let mut random = Random(4);
    for size in [512u32, 2048] {
        let (key, data) = (random.bytes(64), random.bytes(1100 * size as usize + 48));
        let (kernel, stride) = ("sector-cbc-encrypt", data.len());
        let request = Request { kernel, cipher: "aes", backend: None, key: &key, stride };
        compare(request, vec![[&[7; 8][..], &size.to_le_bytes()].concat()], &data);
    }
}

#[test]
fn arbitrary_arguments_never_panic() {
    let kernels = [
        "cbc-decrypt",
        "cbc-encrypt",
        "cc-counter",
        "ctr",
        "ctr-threads",
        "ecb-encrypt",
        "ofb",
        "ofb-buffered",
        "sector-cbc-encrypt",
        "xe-chain",
        "xex-ofb",
        "xex-ofb-threads",
        "ecsc",
        "é",
    ];
    let sizes = [0, 1, 8, 12, 16, 16, 24, 32, 32, 40, 48, 64, 72, 100, 1024];
    let (mut random, names) = (Random(2), backends::available().collect::<Vec<_>>());
    let mut accepted = 0;
    for _ in 0..30_000 {
        let [key, mut states, data] = [(); 3].map(|()| {
            // Zeros with a few twos make valid sector and buffer sizes now and then.
            (0..random.pick(&sizes)).map(|_| random.pick(&[0, 0, 0, 2])).collect::<Vec<u8>>()
        });
        let request = Request {
            kernel: random.pick(&kernels),
            cipher: random.pick(&["aes", "aes", "des", "ecsc", ""]),
            backend: Some(random.pick(&names)),
            key: &key,
            stride: random.pick(&[0, 0, 1, 8, 16, 24, 512, usize::MAX / 2 + 1, usize::MAX]),
        };
        let mut out = random.pick(&[None, Some(data.len()), Some(16)]).map(|size| vec![0; size]);
        accepted += usize::from(request.run(&mut states, &data, out.as_deref_mut()).is_ok());
    }
    assert!(accepted > 100, "only {accepted} requests got past the checks");
}
