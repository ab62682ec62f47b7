"""A mistake in a mode's file is named, with its line."""

import sys

import pytest
from counterchain import BlockMode, CounterchainError
from counterchain.common.modes.own.mode_file import load
from counterchain.experiments.modes.classics import cbc_decrypt, cbc_encrypt
from support.block_modes import EXAMPLES
from support.commands import fail, run

RAW = "--key-hex", "00" * 16, "--iv-hex", "11" * 16
FILE = """\
from counterchain import BlockMode

def step(cipher, state, plain):
    block = cipher.encrypt(state)
    {line}
    return block, block ^ plain

MODE = BlockMode("mine", step, step{more})
"""


def complaint(path, line="pass", more=""):
    path.write_text(FILE.format(line=line, more=more))
    with pytest.raises(CounterchainError) as caught:
        load(str(path))
    return str(caught.value)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("if plain: pass", "cannot branch"),
        ("if plain == state: pass", "cannot branch"),
        ("block = block if plain < state else plain", "cannot branch"),
        ("block = block or plain", "cannot branch"),
        ("int(plain)", "cannot branch"),
        ("plain[0]", "cannot branch"),
        ("bytes(plain)", "cannot branch"),
        ("{plain: 1}", "cannot branch"),
        ("block & plain", "no operation `&`"),
        ("2 * block", "no operation `*`"),
        ("block - 1", "block + -1"),
        ("block << 1", "no operation that shifts"),
        ("block + plain", "no operation `+` between"),
        ("block + 1.5", "no operation `+` between"),
        ("block.triple()", "no operation `.triple`"),
        ("cipher.hash(block)", "no operation `cipher.hash`"),
        ("block ^ plain.double", "call it"),
        ("block ^ 1", "not a value of type int"),
        ("bytes(16) ^ block", "not a value of type bytes"),
        ("cipher.encrypt((block, plain))", "not a tuple of 2"),
        ("a, b = state", "state_blocks"),
        ("cipher.encrypt()", "TypeError"),
        ("blok", "NameError"),
        ("import json; json.loads('{')", "JSONDecodeError"),
        ("return block", "two results, not a single block"),
        ("return block, block, block", "two results, not a tuple of 3"),
        ("return", "two results, not None"),
        ("return (block, plain), block", "state of one block"),
        ("return block, 0", "a block is needed"),
        ("while True: block = block.double()", "never ends"),
        ("if (", "valid Python"),
    ],
)
def test_a_mistake_in_a_step(tmp_path, line, words):
    said = complaint(path := tmp_path / "my.py", line)
    assert said.startswith(f"{path}, line 5: ")
    assert words in said


@pytest.mark.parametrize(
    ("more", "line", "words"),
    [
        (", state_blocks=2", 4, "not a tuple of 2"),
        (", state_blocks=17", 8, "1 to 16"),
        (", start=lambda cipher, iv: iv", 8, "def start(cipher, iv, j)"),
        (", start=5", 8, "def start(cipher, iv, j)"),
        (", start=lambda cipher, iv, j: j", 8, "type int"),
        (", start=lambda cipher, iv, j: [iv, iv][j]", 8, "IndexError"),
        (", finish=lambda cipher, iv, states: states", 8, "not a list of 1"),
        (", steam=True", 8, "steam"),
    ],
)
def test_a_mistake_in_the_rest(tmp_path, more, line, words):
    said = complaint(path := tmp_path / "my.py", more=more)
    assert said.startswith(f"{path}, line {line}: ")
    assert words in said


def test_a_mistake_in_a_neighbour_is_blamed_on_it(tmp_path):
    (tmp_path / "helper_that_branches.py").write_text("def pick(a):\n    return a or a\n")
    said = complaint(tmp_path / "my.py", "from helper_that_branches import pick; pick(plain)")
    assert said.startswith(f"{tmp_path}/helper_that_branches.py, line 2: ")


def test_a_file_may_copy_blocks_and_change_the_search_path(tmp_path):
    line = "import copy, sys; block = copy.deepcopy(block); sys.path.pop(0)"
    (path := tmp_path / "my.py").write_text(FILE.format(line=line, more=""))
    before = list(sys.path)
    assert load(str(path)).name == "mine"
    assert sys.path == before


def test_the_limit_on_a_step(tmp_path, one_thread):
    loop = "for _ in range({}): block = block.double()"
    said = complaint(path := tmp_path / "my.py", loop.format(255))
    assert "line 3: encrypt does 257 operations, and the limit is 256" in said
    path.write_text(FILE.format(line=loop.format(254), more=", stream=True"))
    options = {"mode": load(str(path)), "key": bytes(16), "iv": bytes(16)}
    assert one_thread.decrypt_raw(one_thread.encrypt_raw(bytes(99), **options), **options) == bytes(
        99
    )


def test_a_block_cannot_outlive_its_call():
    kept = []

    def step(cipher, state, block):
        kept.append(block)
        return state, block ^ kept[0]

    with pytest.raises(CounterchainError, match="kept from another call"):
        BlockMode("kept", step, step)


def test_the_steps_run_once(one_thread):
    calls = []
    mode = BlockMode("cbc", lambda *it: calls.append(1) or cbc_encrypt(*it), cbc_decrypt)
    one_thread.encrypt_raw(bytes(1000), mode=mode, key=bytes(16), iv=bytes(16))
    assert calls == [1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"x = 1\n", "defines no mode"),
        (b"raise SystemExit(0)\n", "line 1: SystemExit"),
        ("x = 1\n".encode("utf-16"), "saved as UTF-8"),
        (
            FILE.format(line="pass", more="").encode() + b'B = BlockMode("other", step, step)\n',
            "several modes: mine on line 8, other on line 9",
        ),
        (None, "cannot read the mode"),
    ],
)
def test_a_file_without_just_one_mode(tmp_path, text, words):
    path, out = tmp_path / "my.py", tmp_path / "out"
    if text:
        path.write_bytes(text)
    said = fail("raw", "encrypt", "--mode", path, *RAW, "-o", out)
    assert words in said
    assert str(path) in said
    assert not out.exists()


def test_a_file_as_people_save_it(tmp_path):
    """With a mark and CRLF, a print, a neighbour's mode, and a part that is for running it."""
    (tmp_path / "neighbour.py").write_text((EXAMPLES / "pcbc.py").read_text())
    text = (EXAMPLES / "cfb.py").read_text() + "from neighbour import PCBC\nSAME = CFB\nprint(1)\n"
    text += "if __name__ == '__main__': raise SystemExit(3)\n"
    (path := tmp_path / "My mode.PY").write_text(text, "utf-8-sig", newline="\r\n")
    ours, clean = (
        run("raw", "encrypt", "--mode", it, *RAW, input=b"text").stdout
        for it in (path, EXAMPLES / "cfb.py")
    )
    assert ours == clean != b"text"
    assert len(ours) == 4


def test_the_output_cannot_replace_the_mode(tmp_path):
    (path := tmp_path / "my.py").write_text(text := (EXAMPLES / "cfb.py").read_text())
    assert "same file" in fail("raw", "encrypt", "--mode", path, *RAW, "-o", path)
    assert path.read_text() == text


def test_the_api_runs_no_file(one_thread):
    with pytest.raises(CounterchainError, match="import that file"):
        one_thread.encrypt_raw(b"", mode=str(EXAMPLES / "cfb.py"), key=bytes(16), iv=bytes(16))
