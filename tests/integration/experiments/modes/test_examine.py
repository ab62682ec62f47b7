"""`counterchain mode test`: its verdicts, its table, and witnesses that replay."""

import json
import re
import subprocess
import sys
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from random import Random

import pytest
from counterchain import AuthenticationError, BlockMode
from counterchain.common.errors import CounterchainError
from counterchain.common.modes.own.mode_file import load
from counterchain.common.modes.registry import MODES, find
from counterchain.experiments.modes.examine import as_json, as_text
from counterchain.experiments.modes.examine.examination import examine
from support.commands import command as installed
from support.examples import run_examples

ROOT = Path(__file__).parents[4]


def scrambled(cipher, iv, j):
    return cipher.encrypt(iv + j)


def cbc(name="cbc", **options):
    def encrypt(cipher, state, plain):
        block = cipher.encrypt(state ^ plain)
        return block, block

    return BlockMode(name, encrypt, lambda c, state, it: (it, c.decrypt(it) ^ state), **options)


def keystream(name, advance, stream=lambda c, state: c.encrypt(state), **options):
    def step(cipher, state, block):
        return advance(cipher, state), block ^ stream(cipher, state)

    return BlockMode(name, step, step, stream=True, **options)


def ctr(name="ctr", by=1, **options):
    return keystream(name, lambda c, state: state + by, **options)


def ofb(name="ofb", **options):
    return keystream(name, lambda c, state: c.encrypt(state), **options)


def masked_ecb(name, advance):
    return BlockMode(
        name,
        lambda c, state, it: (advance(state, out := c.encrypt(it) ^ state), out),
        lambda c, state, it: (advance(state, it), c.decrypt(it ^ state)),
    )


def summed(name, absorb, finish, **options):
    """A counter that masks the cipher's input and output, and a tag from the plaintext."""

    def encrypt(cipher, state, plain):
        mask = cipher.encrypt(state[0])
        return (state[0] + 1, absorb(cipher, state[1], plain)), plain ^ mask

    def decrypt(cipher, state, block):
        plain = block ^ cipher.encrypt(state[0])
        return (state[0] + 1, absorb(cipher, state[1], plain)), plain

    return BlockMode(name, encrypt, decrypt, state_blocks=2, finish=finish, **options)


def mac(covered=lambda states: states, **options):
    """Its tag is sound, for the chains that are `covered`."""

    def finish(cipher, iv, states):
        tag = iv[1]
        for counter, digest in covered(states):
            tag = cipher.encrypt(cipher.encrypt(tag ^ digest) ^ counter)
        return tag

    return summed("mac", lambda c, s, p: c.encrypt(s ^ p), finish, **options)


def both_scrambled(cipher, iv, j):
    return tuple(scrambled(cipher, it, j) for it in iv)


def doubling_ecb(mask, **options):
    return BlockMode(
        "doubling",
        lambda c, state, it: (out := c.encrypt(it) ^ mask(state), out),
        lambda c, state, it: (it, c.decrypt(it ^ mask(state))),
        **options,
    )


def pcbc(name, **options):
    return BlockMode(
        name,
        lambda c, state, it: (it ^ (out := c.encrypt(state ^ it)), out),
        lambda c, state, it: (it ^ (out := c.decrypt(it) ^ state), out),
        **options,
    )


def repeatedly_encrypted(cipher, iv, j):
    for _ in range(j):
        iv = cipher.encrypt(iv)
    return iv


def last_state(cipher, iv, states):
    return cipher.encrypt(states[-1])


def identity(cipher, state, block):
    return state, block


def forgetful(cipher, state, block):
    return state, state


SOUND = {
    "cbc": cbc(),
    "cbc, named ecb": cbc("ecb"),
    "cbc in chains": cbc(start=scrambled),
    "cbc from counters": cbc(start=lambda c, iv, j: iv + j),
    "ofb": ofb(),
    "ofb from counters": ofb(start=lambda c, iv, j: iv + j),
    "ofb, a step late": keystream("late", lambda c, state: c.encrypt(state), lambda c, it: it),
    "ctr": ctr(),
    "ctr in chains": ctr(start=scrambled),
    "ctr in chains far apart": ctr(start=lambda c, iv, j: iv + (j << 64)),
    "pcbc with a constant tag": pcbc("pcbc", finish=lambda c, iv, states: c.encrypt(iv)),
    "checksum": summed("sum", lambda c, s, p: s ^ p, lambda c, iv, s: c.encrypt(s[0][1])),
    "bare checksum": summed("sum", lambda c, s, p: s ^ p, lambda c, iv, s: s[0][1]),
    "mac": summed(
        "mac",
        lambda c, s, p: c.encrypt(s ^ p),
        lambda c, iv, s: c.encrypt(s[0][1].double() ^ c.decrypt(s[0][0])),
    ),
}
SOUND |= {
    "mac of a stream": mac(stream=True),
    "mac of all chains": mac(start=both_scrambled),
    "mac of two chains": mac(lambda s: s[:2], start=both_scrambled),
    "mac of the outer chains": mac(lambda s: [s[0], s[-1]], start=both_scrambled),
    "mac of 15 chains": mac(lambda s: s[:15], start=both_scrambled),
    "mac of pairs of chains": mac(lambda s: s[: len(s) // 2 * 2 or 1], start=both_scrambled),
    "cbc, doubled": BlockMode(
        "doubled",
        lambda c, state, it: (out := c.encrypt(it ^ state.double()), out),
        lambda c, state, it: (it, c.decrypt(it) ^ state.double()),
    ),
}
SOUND |= {f"built-in {name}": mode for name, mode in MODES.items() if name != "ecb"}
SOUND |= {
    f"{name}.py": load(str(ROOT / f"examples/{name}.py"))
    for name in ("cfb", "pcbc", "ige", "counter_chain")
}

EQUAL, CHAINS, TRIP = "equal blocks", "colliding chains", "round trip"
BROKEN = {
    "built-in ecb": (MODES["ecb"], [EQUAL], "Blocks 1 and 2 are equal, and so"),
    "ecb, named cbc": (
        BlockMode("cbc", lambda c, s, it: (s, c.encrypt(it)), lambda c, s, it: (s, c.decrypt(it))),
        [EQUAL],
        "Blocks 1 and 2 are equal, and so",
    ),
    "chained after the cipher": (
        masked_ecb("after", lambda state, out: out),
        [EQUAL],
        "Blocks 1 and 3 are equal, and so",
    ),
    "ecb under a public counter": (
        masked_ecb("masked", lambda state, out: state + 1),
        [EQUAL],
        "does not depend on the key",
    ),
    "ecb under a doubled mask": (doubling_ecb(lambda s: s.double()), [EQUAL], "it, doubled."),
    "ecb in chains under a mask doubled twice": (
        doubling_ecb(lambda s: s.double().double() ^ s, start=scrambled),
        [EQUAL, CHAINS],
        "both as it is and doubled twice",
    ),
    "a tag, and the wrong plaintext": (
        BlockMode("tag", lambda c, s, it: (c.encrypt(it ^ s),) * 2, identity, finish=last_state),
        [TRIP],
        "The decrypt step gives the wrong plaintext.",
    ),
    "a tag, and the wrong state": (
        BlockMode(
            "tagged",
            lambda c, state, it: (out := c.encrypt(state ^ it), out),
            lambda c, state, it: (out := c.decrypt(it) ^ state, out),
            finish=last_state,
        ),
        [TRIP],
        "The plaintext is right, but the two steps keep different states.",
    ),
    "a tag, and cbc cut to length": (
        cbc(stream=True, finish=last_state),
        [TRIP],
        "wrong plaintext, for a last block that is cut to length",
    ),
    "a counter of 8 bits": (ctr(by=1 << 120), [EQUAL], "Blocks 1 and 257 "),
    "a counter of 16 bits": (ctr(by=1 << 112), [EQUAL], "Blocks 1 and 65,537 "),
    "no key": (
        keystream("keyless", lambda c, state: state + 1, lambda c, state: state),
        [EQUAL],
        "does not depend on the key",
    ),
    "no encryption": (BlockMode("same", identity, identity), [EQUAL], "Blocks 1 and 2 "),
    "chains that start alike": (cbc(start=lambda c, iv, j: iv), [CHAINS], "chains 1 and 2"),
    "a chain that starts like another": (
        cbc(start=lambda c, iv, j: c.encrypt(iv + min(j, 15))),
        [CHAINS],
        "chains 15 and 16",
    ),
    "counters that overlap": (ctr(start=lambda c, iv, j: iv + j), [CHAINS], "blocks 2 and 3,"),
    "counters that overlap late": (
        ctr(start=lambda c, iv, j: iv + 5000 * j),
        [CHAINS],
        "blocks 5,001 and ",
    ),
    "keystreams that overlap": (ofb(start=repeatedly_encrypted), [CHAINS], "chains 1 and 2"),
    "the wrong state": (
        BlockMode(
            "wrong",
            lambda c, state, it: (out := c.encrypt(state ^ it), out),
            lambda c, state, it: (out := c.decrypt(it) ^ state, out),
        ),
        [TRIP],
        "refuses its own ciphertext of 16 bytes",
    ),
    "cbc cut to length": (cbc(stream=True), [TRIP], "of 1 byte in 1 chain"),
    "no plaintext": (BlockMode("none", forgetful, forgetful, stream=True), [TRIP], "of 1 byte"),
    "counters that agree over des alone": (
        BlockMode(
            "wide",
            lambda c, state, it: (state + 1, it ^ c.encrypt(state)),
            lambda c, state, it: (state + (1 + (1 << 64)), it ^ c.encrypt(state)),
            stream=True,
        ),
        [TRIP],
        "over AES comes back different, first in block 2",
    ),
}
EVERY = SOUND | {name: mode for name, (mode, _, _) in BROKEN.items()}


@pytest.fixture(scope="module")
def report():
    @cache
    def run(name):
        return examined(EVERY[name])

    return run


def examined(mode):
    found = json.loads(json.dumps(as_json.document(examine(find(mode)))))
    found["witnesses"] = {it["name"]: it["witness"] for it in found["attacks"] if it["found"]}
    if witness := found["round_trip"]["witness"]:
        found["witnesses"][TRIP] = witness
    found["answers"] = {row["name"]: row["answer"] for row in found["table"]}
    return found


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_mode_passes(report, name):
    assert (report(name)["passed"], report(name)["failures"]) == (True, [])
    assert report(name)["round_trip"]["tried"] > 40


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_mode_fails_for_its_own_reason(report, name):
    _, failures, words = BROKEN[name]
    assert (report(name)["passed"], report(name)["failures"]) == (False, failures)
    assert words in report(name)["witnesses"][failures[0]]["sentence"]


def refusing(direction, when):
    """Counter Chain, but for some messages."""
    plan = getattr(MODES["cc"], direction)

    def picky(job, request):
        if when(job, request):
            raise AuthenticationError("not this one")
        plan(job, request)

    return MODES["cc"]._replace(**{direction: picky, f"{direction}_directly": None})


@pytest.mark.parametrize(
    ("direction", "when", "words"),
    [
        ("decrypt", lambda job, request: True, "0 bytes in 1 chain over AES"),
        ("decrypt", lambda job, request: request.processes == 11, "in 11 chains"),
        ("decrypt", lambda job, request: request.cipher == "des", "over DES"),
        ("decrypt", lambda job, request: job.size > 1 << 16, "67,184 bytes"),
        ("encrypt", lambda job, request: request.processes == 16, "Encryption refuses"),
        ("encrypt", lambda job, request: request.processes == 2, "Encryption refuses"),
        ("encrypt", lambda job, request: job.size > 10_000, "Encryption refuses"),
    ],
)
def test_a_failure_for_only_some_messages_is_found(direction, when, words):
    found = examined(refusing(direction, when))
    assert found["failures"] == [TRIP]
    assert words in found["witnesses"][TRIP]["sentence"]


MOVES = {"swapped blocks", "spliced blocks", "dropped blocks"}


@pytest.mark.parametrize(
    ("name", "attacks"),
    [
        ("built-in ccm", set()),
        ("mac", set()),
        ("mac of all chains", set()),
        ("mac of a stream", {"dropped blocks", "weak tag"}),
        ("built-in ecb", {EQUAL, *MOVES}),
        ("cbc", {"flipped bits", *MOVES}),
        ("ige.py", {"dropped blocks"}),
        ("built-in cc", {"flipped bits", "weak tag", *MOVES}),
        ("counter_chain.py", {"flipped bits", "weak tag", *MOVES}),
        ("cbc from counters", {"similar blocks", "flipped bits", *MOVES}),
        ("ctr in chains far apart", {"repeats over DES", "flipped bits", *MOVES}),
        ("ofb, a step late", {"unkeyed blocks", "flipped bits", *MOVES}),
        ("checksum", {"flipped bits", "swapped blocks", "dropped blocks", "weak tag"}),
    ],
)
def test_the_attacks_that_succeed(report, name, attacks):
    assert set(report(name)["witnesses"]) == attacks | {"reused IV"}


@pytest.mark.parametrize(
    ("name", "attack", "words"),
    [
        ("ctr", "reused IV", "XOR of their plaintexts.$"),
        ("cfb.py", "reused IV", "in the first block that differs"),
        ("cbc", "reused IV", "begin alike"),
        ("built-in sector-cbc", "reused IV", "takes no IV"),
        ("ctr", "flipped bits", "in block 1, and that bit flips in plaintext block 1.$"),
        ("cbc", "flipped bits", "flips in plaintext block 2, at the cost of 1 garbled block"),
        ("checksum", "flipped bits", "in blocks 1 and 2"),
        ("mac of a stream", "dropped blocks", "gives the message without its last byte"),
        ("mac of two chains", "weak tag", "of 3 chains with a bit flipped in block 5"),
        ("mac of the outer chains", "weak tag", "of 3 chains with a bit flipped in block 3"),
        ("mac of pairs of chains", "weak tag", "of 3 chains with a bit flipped in block 5"),
        ("mac of 15 chains", "weak tag", "of 16 chains with a bit flipped in block 31"),
        ("bare checksum", "unkeyed blocks", "^The tag"),
        ("pcbc.py", "swapped blocks", "the damage ends after 2 blocks"),
    ],
)
def test_a_witness_says_what_happened(report, name, attack, words):
    assert re.search(words, report(name)["witnesses"][attack]["sentence"])


@pytest.mark.parametrize(
    ("name", "answers"),
    [
        ("built-in ecb", "no, no, no, no, one, yes, no, any, yes"),
        ("built-in cc", "yes, one block, no, unknown, one, yes, could be, any, yes"),
        ("counter_chain.py", "yes, one block, no, unknown, one, yes, could be, any, yes"),
        ("built-in ccm", "no, no, yes, unknown, two, no, could be, limited, no"),
        ("built-in sector-cbc", "yes, one block, no, unknown, one, yes, no, whole blocks, no"),
        ("built-in ecsc", "no, no, no, unknown, unknown, unknown, could be, any, no"),
        ("cbc", "yes, one block, no, unknown, one, no, could be, any, yes"),
        ("ctr", "no, no, no, unknown, one, yes, could be, any, yes"),
        # Its padding refuses nearly every flipped bit, which is no authentication.
        ("ige.py", "yes, many blocks, no, unknown, one, no, could be, any, yes"),
        # No single flipped bit passes, but two do.
        ("checksum", "no, no, no, unknown, one, yes, could be, any, yes"),
        ("mac of a stream", "no, no, no, unknown, two, no, could be, any, yes"),
        ("mac", "no, no, yes, unknown, two, no, could be, any, yes"),
        ("the wrong state", "yes, unknown, unknown, unknown, one, no, could be, any, unknown"),
    ],
)
def test_table_1(report, name, answers):
    assert ", ".join(report(name)["answers"].values()) == answers


def test_damage_is_measured_behind_a_tag():
    found = examined(pcbc("tagged", start=scrambled, finish=lambda c, iv, s: c.encrypt(s[0])))
    assert found["table"][1]["evidence"] == "399 more damaged"


def test_a_name_changes_nothing(report):
    assert report("cbc, named ecb") == report("cbc") | {"mode": "ecb"}
    assert (report("cbc")["paper_mode"], report("built-in cbc")["paper_mode"]) == ("cc", "cbc")


def replay(api, mode, call):
    """A call's input, and its output or None."""
    data = bytes(islice(cycle(bytes.fromhex(call["input"])), call["size"]))
    options = {name: call[name] for name in ("cipher", "processes", "no_pad")}
    options |= {name: call[name] and bytes.fromhex(call[name]) for name in ("key", "iv")}
    try:
        output = getattr(api, f"{call['direction']}_raw")(data, mode=mode, insecure=True, **options)
    except CounterchainError as error:
        assert error.message == call["refusal"]
        return {"input": data, "output": None}
    assert call["refusal"] is None
    return {"input": data, "output": output}


def xor(a, b):
    return int.from_bytes(a) ^ int.from_bytes(b)


@pytest.mark.parametrize("name", EVERY)
def test_every_witness_replays_and_shows_what_it_claims(report, one_thread, name):
    assert report(name)["witnesses"]
    check_witnesses(one_thread, EVERY[name], report(name))


def random_mode(seed):
    """Odd seeds mask the plaintext, and so decrypt. Even ones rarely do."""
    draw = Random(seed)
    size = draw.randint(1, 3)

    def mixed(cipher, values, purpose):
        choose, values = Random(f"{seed} {purpose}"), list(values)
        for _ in range(choose.randrange(5)):
            a, b = choose.choices(values, k=2)
            values.append(choose.choice([a ^ b, a + 1, a.double(), cipher.encrypt(a)]))
        return choose.choice(values[-2:])

    def blocks(state):
        return list(state) if size > 1 else [state]

    def state_from(cipher, values, purpose):
        state = tuple(mixed(cipher, values, f"{purpose} {k}") for k in range(size))
        return state if size > 1 else state[0]

    def step(direction):
        def run(cipher, state, block):
            if seed % 2:
                out = block ^ mixed(cipher, blocks(state), "mask")
            else:
                out = mixed(cipher, [*blocks(state), block], direction)
            seen = (block, out) if direction == "encrypt" else (out, block)
            return state_from(cipher, [*seen, *blocks(state)], "state"), out

        return run

    def start(cipher, iv, j):
        return state_from(cipher, [it + j for it in blocks(iv)], "start")

    def finish(cipher, iv, states):
        return mixed(cipher, [it for state in (iv, *states) for it in blocks(state)], "finish")

    ends = draw.choice([None, start]), draw.choice([None, finish])
    steps = step("encrypt"), step("decrypt")
    return BlockMode("random", *steps, *ends, state_blocks=size, stream=draw.random() < 0.5)


@pytest.mark.parametrize("seed", range(12))
def test_a_random_mode_gets_a_report_whose_witnesses_replay(one_thread, seed):
    found = examined(mode := random_mode(seed))
    check_witnesses(one_thread, mode, found)
    assert seed % 2 == 0 or TRIP not in found["failures"]


def mask_of(sentence, size):
    def mask(block):
        number = int.from_bytes(block)
        for _ in range(1 + ("twice" in sentence) + 2 * ("three times" in sentence)):
            number <<= 1
            number ^= (number >> 8 * size) * (1 << 8 * size | {16: 0x87, 8: 0x1B}[size])
        return (number ^ int.from_bytes(block) * ("as it is" in sentence)).to_bytes(size)

    return mask


def check_witnesses(api, mode, found):
    for attack, witness in found["witnesses"].items():
        calls = witness["calls"]
        results = [replay(api, mode, call) for call in calls]
        shown = [bytes.fromhex(block["hex"]) for block in witness["blocks"]]
        for block, data in zip(witness["blocks"], shown, strict=True):
            assert data and results[block["call"]][block["side"]].startswith(data, block["offset"])
        assert len(shown) <= 5 and len(json.dumps(witness)) < 5000
        first, last = results[0], results[-1]
        differs = {it for it in ("key", "iv", "processes") if calls[0][it] != calls[-1][it]}

        if attack == TRIP:
            assert not differs
            assert last["input"] == first["output"] and last["output"] != first["input"]
        elif "XORed with the one before" in witness["sentence"]:
            mask = mask_of(witness["sentence"], len(shown[0]))
            assert first["input"] == shown[0] * (len(first["input"]) // len(shown[0]))
            assert xor(mask(shown[1]), shown[2]) == xor(mask(shown[-2]), shown[-1])
        elif attack in (EQUAL, CHAINS, "repeats over DES"):
            i, j = (block["offset"] for block in witness["blocks"][1:3])
            assert i != j and first["input"].startswith(shown[0], j)
            assert xor(*shown[1:3]) == (xor(*shown[3:]) if differs == {"key"} else 0)
        elif attack == "similar blocks":
            assert (xor(*shown[:2]), xor(*shown[2:])) == (1, 0)
        elif attack == "unkeyed blocks":
            assert differs == {"key"} and shown[0] == shown[1]
        elif attack == "reused IV":
            assert not differs and first["input"] != last["input"]
            assert xor(*shown[:2]) == xor(*shown[2:])
        else:
            assert not differs and calls[-1]["direction"] == "decrypt"
            assert last["input"] != first["output"]
            assert last["output"] not in (None, first["input"])
            if attack == "flipped bits":
                assert xor(*shown[:2]) == xor(*shown[2:]) and xor(*shown[2:]).bit_count() == 1
            elif "comes out" in witness["sentence"] or "up to block" in witness["sentence"]:
                assert shown[0] == shown[1]


@pytest.mark.parametrize("name", ["built-in cc", "no key", "the wrong state", "bare checksum"])
def test_the_text_fits_and_warns(name):
    lines = list(as_text.lines(examine(find(EVERY[name]))))
    assert max(map(len, lines)) <= 100
    assert "proves nothing" in lines[-1]


def test_a_pass_claims_only_that_nothing_was_found():
    text = " ".join(as_text.lines(examine(MODES["ctr"])))
    assert "no sign of equal plaintext was found" in text


def test_a_name_cannot_control_the_terminal():
    mode = MODES["ctr"]._replace(name="\x1b[2J\nctr passes" + "x" * 200)
    lines = list(as_text.lines(examine(mode)))
    assert all(line.isprintable() and len(line) <= 100 for line in lines)
    assert "\\x1b[2J\\nctr" in lines[0]


@pytest.mark.parametrize(("mode", "status"), [("cc", 0), ("ecb", 1), (ROOT / "examples/ige.py", 0)])
def test_the_command_prints_only_json_and_repeats(mode, status):
    runs = [
        subprocess.run(installed("mode", "test", mode, "--json"), capture_output=True)
        for _ in range(2)
    ]
    assert [(run.returncode, run.stderr) for run in runs] == [(status, b"")] * 2
    assert runs[0].stdout == runs[1].stdout
    assert json.loads(runs[0].stdout)["passed"] == (status == 0)


def test_the_command_loads_no_laboratory():
    program = (
        "import sys; from counterchain.experiments.modes.examine.command import test;"
        "test(['cc'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "counterchain.experiments.modes.examine.examination" in loaded
    assert not {"numpy", "matplotlib"} & set(loaded)


def test_the_manual_replays_its_witness(tmp_path):
    assert run_examples((ROOT / "docs/mode-test.md").read_text(), tmp_path) == 2
