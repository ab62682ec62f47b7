//! Seeded programs, on every back end, against a plain reading of the same operations.

use super::Random;
use crate::low::backends;
use crate::modes::{Request, Slice, twins};

struct Program {
    state_blocks: usize,
    /// A name, an operand, and another operand or an amount.
    operations: Vec<(&'static str, usize, usize)>,
    outputs: Vec<usize>,
}

impl Program {
    fn draw(random: &mut Random) -> Self {
        let state_blocks = random.pick(&[1, 1, 2, 3, 16]);
        let values = state_blocks + 1 + random.pick(&[0, 1, 2, 3, 5, 12]);
        let names = ["xor", "xor", "xor", "add", "add", "double", "encrypt", "decrypt"];
        let operations = (state_blocks + 1..values)
            .map(|made| (random.pick(&names), random.below(made), random.below(made)))
            .collect();
        let outputs = (0..=state_blocks).map(|_| random.below(values)).collect();
        Self { state_blocks, operations, outputs }
    }

    fn text(&self) -> String {
        let mut text = format!("program {}", self.state_blocks + 1);
        for (name, a, b) in &self.operations {
            text += &match *name {
                "xor" | "add" => format!(";{name} {a} {b}"),
                _ => format!(";{name} {a}"),
            };
        }
        self.outputs.iter().fold(text + ";out", |text, value| format!("{text} {value}"))
    }

    fn step(&self, key: &[u8], state: &mut Vec<u8>, block: &[u8]) -> Vec<u8> {
        let size = block.len();
        let mut values: Vec<_> = state.chunks(size).chain([block]).map(Vec::from).collect();
        for &(name, a, b) in &self.operations {
            let mut value = values[a].clone();
            match name {
                "xor" => value.iter_mut().zip(&values[b]).for_each(|(a, b)| *a ^= b),
                "add" => _ = multiply_and_add(&mut value, 1, b),
                "double" => {
                    let carry = multiply_and_add(&mut value, 2, 0) as u8;
                    value[size - 1] ^= carry * if size == 16 { 0x87 } else { 0x1b };
                }
                _ => value = twins::run(&format!("ecb-{name}"), key, &mut [], &value),
            }
            values.push(value);
        }
        *state = self.outputs.iter().flat_map(|&value| values[value].clone()).collect();
        state.split_off(self.state_blocks * size)
    }
}

/// Returns what is carried out of the top.
fn multiply_and_add(number: &mut [u8], factor: usize, amount: usize) -> usize {
    number.iter_mut().rev().fold(amount, |carry, byte| {
        let sum = usize::from(*byte) * factor + carry;
        *byte = sum as u8;
        sum >> 8
    })
}

#[test]
fn random_programs_match_their_twin() {
    let mut random = Random(5);
    for _ in 0..400 {
        let (program, key_size) = (Program::draw(&mut random), random.pick(&[8, 16, 24, 32]));
        let (cipher, block) = if key_size == 8 { ("des", 8) } else { ("aes", 16) };
        let (lanes, blocks) =
            random.pick(&[(1, 600), (2, 9), (3, 1), (7, 5), (16, 4), (37, 3), (6, 128)]);
        let (stride, missing) = (blocks * block, random.below(blocks + 1) * block);
        let (key, data) = (random.bytes(key_size), random.bytes(lanes * stride - missing));
        let mut states: Vec<Vec<u8>> = (0..lanes)
            .map(|_| (0..program.state_blocks).flat_map(|_| random.counter(block)).collect())
            .collect();
        let (before, mut expected) = (states.concat(), Vec::new());
        for (state, lane) in states.iter_mut().zip(data.chunks(stride)) {
            expected.extend(lane.chunks(block).flat_map(|block| program.step(&key, state, block)));
        }

        let (kernel, cut) = (&program.text(), random.below(blocks + 1) * block);
        for name in super::backend_names(cipher).into_iter().filter(|it| !it.starts_with("masked"))
        {
            let (mut after, mut out) = (before.clone(), vec![0xaa; data.len()]);
            let request = Request { kernel, cipher, backend: Some(name), key: &key, stride };
            for slice in [Slice { start: 0, width: cut }, Slice { start: cut, ..Slice::ALL }] {
                request.run_slice(&mut after, Some(&data), &mut out, slice).unwrap();
            }
            assert!(out == expected, "wrong bytes from {kernel} on {name}");
            assert!(after == states.concat(), "wrong states from {kernel} on {name}");
        }
    }
}

#[test]
fn damaged_programs_never_panic() {
    let (mut random, mut accepted) = (Random(6), 0);
    let words = ["", " ", ";", "0", "1", "17", "-1", "out", "xor", "é", "18446744073709551615"];
    let names: Vec<_> = backends::available().filter(|it| !it.starts_with("masked")).collect();
    for _ in 0..30_000 {
        let program = Program::draw(&mut random);
        let mut text = program.text();
        let at = random.below(text.len());
        text.replace_range(at..text.len().min(at + random.below(3)), random.pick(&words));
        let mut states = vec![1; 16 * program.state_blocks * random.pick(&[0, 1, 1, 1, 3])];
        let data = vec![2; random.pick(&[0, 15, 16, 48, 48])];
        let (backend, stride) = (Some(random.pick(&names)), random.pick(&[0, 0, 16, 24]));
        let request = Request { kernel: &text, cipher: "aes", backend, key: &[0; 16], stride };
        accepted += usize::from(request.run(&mut states, &data, None).is_ok());
    }
    assert!(accepted > 500, "only {accepted} programs got past the checks");
}

#[test]
fn a_step_has_limits() {
    let run = |parts: usize, operations: usize| {
        let (body, outputs) = (";double 0".repeat(operations), " 0".repeat(parts + 1));
        let kernel = &format!("program {}{body};out{outputs}", parts + 1);
        let request = Request { kernel, cipher: "aes", backend: None, key: &[0; 16], stride: 0 };
        request.run(&mut vec![0; 16 * parts], &[0; 16], None).is_ok()
    };
    assert_eq!([run(16, 256), run(17, 1), run(1, 257), run(0, 1)], [true, false, false, false]);
}
