"""`mode explain` shows the real mode's bytes, and writes its page safely."""

import base64
import io
import os
import random
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from counterchain import Coordinator
from counterchain.common.modes.base import Request
from counterchain.common.modes.registry import MODES
from counterchain.experiments.modes.explain.page import _typeset
from counterchain.experiments.modes.explain.twins import TWINS
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from matplotlib.image import imread
from support.commands import SCRIPTS, fail, run

EXAMPLES = Path(__file__).parents[4] / "examples"
SKETCHES = {"xex-ofb", "xe-ofb", "sector-cbc", "ecsc"}
SPREAD = "spread over all threads or workers"
UNTRACEABLE = SKETCHES - {"sector-cbc"}

OWN = {
    "ocb.py": """
def step(call, state, block):
    offset = state[0].double()
    return offset, call(block ^ offset) ^ offset
def encrypt(cipher, state, plain):
    offset, block = step(cipher.encrypt, state, plain)
    return (offset, state[1] ^ plain), block
def decrypt(cipher, state, block):
    offset, plain = step(cipher.decrypt, state, block)
    return (offset, state[1] ^ plain), plain
MODE = BlockMode("ocb", encrypt, decrypt, state_blocks=2,
    start=lambda cipher, iv, j: (cipher.encrypt(iv[0] + j), iv[1]),
    finish=lambda cipher, iv, tails: cipher.encrypt(reduce(xor, (a ^ b for a, b in tails))))
""",
    "nested.py": """
def twice(cipher, block):
    return cipher.encrypt(cipher.encrypt(block))
def step(cipher, state, block):
    return state + 1, block ^ twice(cipher, state)
MODE = BlockMode("nested", step, step, start=lambda c, iv, j: twice(c, iv + j),
    finish=lambda c, iv, tails: twice(c, tails[0]))
""",
    "long.py": """
def step(cipher, state, block):
    for _ in range(85):
        state = cipher.encrypt(state.double() + 7)
    return state, block ^ state
MODE = BlockMode("long", step, step, stream=True)
""",
    "wide.py": """
def step(cipher, state, block):
    return (state[1], state[0] + 0x123456789ABCDEF, *state[2:-1], block), block ^ state[0]
MODE = BlockMode("w" * 100, step, step, state_blocks=16, stream=True)
""",
    "one_way.py": """
def step(cipher, state, block):
    return state, cipher.encrypt(block)
MODE = BlockMode("one-way", step, step)
""",
    "nothing.py": """
def step(cipher, state, block):
    return state, block
MODE = BlockMode("nothing", step, step, start=lambda c, iv, j: iv, finish=lambda c, iv, s: iv)
""",
    "constant.py": """
def step(cipher, state, block):
    return state, state
MODE = BlockMode("constant", step, step, stream=True)
""",
}
HEADER = (
    "from functools import reduce\nfrom operator import xor\nfrom counterchain import BlockMode\n"
)
FILES = ["cfb.py", "pcbc.py", "ige.py", "counter_chain.py", *OWN]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for name in FILES:
        source = HEADER + OWN[name] if name in OWN else (EXAMPLES / name).read_text()
        (tmp_path / name).write_text(source)
    monkeypatch.chdir(tmp_path)


def walk(mode):
    return run("mode", "explain", mode).stdout.decode()


def page(mode):
    return run("mode", "explain", mode, "-o", "-").stdout.decode()


def words(text):
    return " ".join(re.sub(r"<(style|svg).*?</\1>|<[^>]*>", "", text, flags=re.DOTALL).split())


def values(text):
    return re.findall(r"^  (\S.*?)  +([0-9a-f]{8,32})(?:  |$)", text, re.MULTILINE)


def picture(html, name):
    png = base64.b64decode(re.search(rf'id="{name}"[^>]*base64,([^"]*)', html)[1])
    pixels = np.rint(imread(io.BytesIO(png))[..., :3] * 255).astype(np.uint8)
    return list(map(bytes, pixels.reshape(-1, 3)))


@pytest.mark.parametrize("mode", MODES)
def test_every_built_in_mode_has_a_twin_whose_steps_undo_each_other(mode):
    traces, draw = TWINS[mode]().traces, random.Random(mode).randbytes
    request = Request("aes", draw(16), b"")
    state, plain = draw(16 * traces.state_blocks), draw(16)
    sent = traces.encrypt.evaluate(request, state + plain)
    assert traces.decrypt.evaluate(request, state + sent[-16:]) == sent[:-16] + plain


@pytest.mark.parametrize("mode", [*MODES, *FILES])
def test_the_walk_arrives_at_the_bytes_of_raw_encrypt(mode):
    text = walk(mode)
    assert max(map(len, text.splitlines())) <= 100
    assert ("only a sketch" in text) == (mode in SKETCHES)

    steps, ending = text.split(". The ciphertext\n")
    command = re.search(r"^printf.*?-tx1$", ending, re.MULTILINE | re.DOTALL)[0]
    environment = os.environ | {"PATH": f"{SCRIPTS}:{os.environ['PATH']}"}
    real = bytes.fromhex(subprocess.check_output(command, shell=True, env=environment, text=True))
    assert len(real) >= 40
    assert "".join(value for _, value in values(ending)) == real.hex()

    if mode not in UNTRACEABLE:  # These values come from the trace alone.
        worked = {re.split("[ ,]", label)[0]: value for label, value in values(steps)}
        assert "".join(worked[label] for label, _ in values(ending)) == real.hex()


def test_the_inner_values_are_those_of_counter_chain():
    found = {label: bytes.fromhex(value) for label, value in values(walk("cc"))}
    encrypt = Cipher(algorithms.AES(found["key"]), modes.ECB()).encryptor().update
    assert found["CT"].hex() == "2" + found["IV"].hex()[1:]
    assert found["CT + 2"] == (int.from_bytes(found["CT"]) + 2).to_bytes(16)
    assert found["S0 = start2"] == encrypt(found["CT + 2"])
    assert found["P6"] == b"Or noon." + bytes([8] * 8)
    assert found["S0 ^ P3"] == bytes(map(int.__xor__, found["S0 = start2"], found["P3"]))
    assert found["tail2"] == found["C4"] == encrypt(found["S1 ^ P4"])


@pytest.mark.parametrize(
    ("mode", "encrypting", "decrypting"),
    [
        ("ctr", SPREAD, SPREAD),
        ("cbc", "There is one chain", SPREAD),
        ("cc", "Its chains, up to 16, run", SPREAD),
        ("ocb.py", SPREAD, SPREAD),
        ("pcbc.py", "a chain is serial", "one core, where its cipher calls overlap. Its chains"),
        ("wide.py", "stays on one core. There is one chain", "stays on one core."),
        ("ige.py", "a chain is serial", "a chain is serial"),
        ("ccm", "2 cipher calls, 1 must wait", "2 cipher calls, 1 must wait"),
        ("nothing.py", "never calls the cipher", "never calls the cipher"),
    ],
)
def test_it_says_what_can_run_in_parallel(mode, encrypting, decrypting):
    first, second = words(walk(mode)).split("Encrypting.")[1].split("Decrypting.")
    assert encrypting in first
    assert decrypting in second


def test_the_start_the_steps_and_the_tag_share_no_name():
    stages = re.split(r"^\d+\. ", walk("nested.py"), flags=re.MULTILINE)
    letters = ["".join(set(re.findall(r"\b([a-z])\d+ = ", it))) for it in stages]
    assert "".join(letters) == "wxxxy"


ACCEPTED, BROKEN = "so decryption accepts it", "This mode is broken"
REMARKS = {
    "cc": ["The MAC misses it", "and 1 bit in P"],
    "counter_chain.py": ["The tag misses it"],
    "cbc": [ACCEPTED, "and 1 bit in P"],
    "ecb": [ACCEPTED, "Equal blocks show", "Nothing passes"],
    "ctr": [ACCEPTED, "It changes 1 bit in P", "No two blocks"],
    "ccm": ["the tag no longer matches"],
    "ocb.py": ["the tag no longer matches", "doubling"],
    "ige.py": ["only because the damage reaches its padding", "blocks change, from P"],
    "long.py": ["too large to draw"],
    "one_way.py": [BROKEN],
    "constant.py": [BROKEN],
}


@pytest.mark.parametrize("mode", [*MODES, *FILES])
def test_the_page_says_what_the_mode_does(mode):
    html = page(mode)
    text = words(html)
    assert [it for it in REMARKS.get(mode, []) if it not in text] == []
    assert ("only a sketch" in text) == (mode in SKETCHES)
    assert ("<svg" in html) == (mode != "long.py")


def test_the_pictures_come_from_the_real_mode():
    found, html = {label: bytes.fromhex(value) for label, value in values(walk("cc"))}, page("cc")
    pixels = picture(html, "plain")
    plain = b"".join(pixel + bytes(13) for pixel in pixels)
    with Coordinator(threads=1) as coordinator:
        real = coordinator.encrypt_raw(
            plain, mode="cc", key=found["key"], iv=found["IV"], processes=3
        )
    assert picture(html, "encrypted") == [real[at : at + 3] for at in range(16, len(plain) + 1, 16)]

    block = int(re.search(r"flipped, in C(\d+)", words(html))[1])
    pairs = enumerate(zip(pixels, picture(html, "damaged"), strict=True), 1)
    assert {at for at, (a, b) in pairs if a != b} == {block, block + 1}


def test_ecb_keeps_the_pictures_outline():
    html = page("ecb")
    assert len(set(zip(picture(html, "plain"), picture(html, "encrypted"), strict=True))) == 4


def test_the_walk_of_a_broken_mode_says_so():
    assert "the mode is broken" in words(walk("one_way.py"))
    assert "equal to C1" in walk("ecb")


def test_a_files_name_cannot_steer_the_terminal():
    name = os.fsdecode(b"\x1b[2J\xff.py")
    Path("cfb.py").rename(name)
    assert r"\x1b[2J" in (text := walk(name))
    assert "\x1b" not in text + page(name)


def test_the_page_replaces_an_old_one_with_the_same_bytes_every_time():
    Path("page.html").write_text("old")
    run("mode", "explain", "cbc", "-o", "page.html")
    assert Path("page.html").read_text("utf-8") == page("cbc")


@pytest.mark.parametrize("output", ["cfb.py", "link.html"])
def test_the_page_never_replaces_the_modes_file(output):
    Path("link.html").symlink_to("cfb.py")
    assert "are the same file" in fail("mode", "explain", "cfb.py", "-o", output, "--force")
    assert Path("cfb.py").read_text() == (EXAMPLES / "cfb.py").read_text()


def test_the_page_replaces_a_key_only_by_force():
    run("keygen", "-o", "my.key")
    key = Path("my.key").read_text()
    assert "--force" in fail("mode", "explain", "ctr", "-o", "my.key")
    assert Path("my.key").read_text() == key
    run("mode", "explain", "ctr", "-o", "my.key", "--force")
    assert Path("my.key").read_text("utf-8").startswith("<!doctype html>")


@pytest.mark.parametrize("output", ["missing/page.html", ".", "cfb.py/page.html", ""])
def test_a_bad_path_gets_a_clear_error(output):
    assert fail("mode", "explain", "ctr", "-o", output).startswith(f"error: cannot write {output}")


def test_the_values_of_start_step_and_tag_all_get_subscripts():
    assert _typeset("w1 x2 y3") == "w<sub>1</sub> x<sub>2</sub> y<sub>3</sub>"
