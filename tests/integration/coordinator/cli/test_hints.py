"""An error about a ciphertext points at what can have caused it, and at nothing else."""

import random
import re
from pathlib import Path

import pytest
from counterchain.common.formats import foreign
from counterchain.coordinator import AuthenticationError
from support.commands import fail, run
from support.vectors import FIXTURES

KEY, OTHER = bytes(range(32)), bytes(range(1, 33))
IVS = {"cc": 16, "cbc": 16, "ecb": 0, "ccm": 12, "sector-cbc": 0}
SEALED = FIXTURES / "file-v1-key.cc"


@pytest.mark.parametrize("path", sorted((FIXTURES / "foreign").iterdir()), ids=lambda it: it.name)
def test_another_programs_file_is_named(one_thread, path):
    program = path.name.partition("-")[0]
    with pytest.raises(AuthenticationError, match=f"looks like .*{program}") as caught:
        one_thread.verify_file(path, key=KEY)
    assert f"`{program} " in caught.value.hint
    assert f"`{program} " in fail("inspect", input=path.read_bytes())


def test_random_bytes_are_nobodys_file():
    draw = random.Random(0).randbytes
    assert not any(foreign.named(draw(100), "it") for _ in range(20_000))


def hint(coordinator, mode, size=64, cut=0, made=(), **changes):
    options = {"mode": mode, "key": KEY, "iv": bytes(IVS[mode]), "insecure": True}
    ciphertext = coordinator.encrypt_raw(bytes(size), **options, **dict(made))
    with pytest.raises(AuthenticationError) as caught:
        coordinator.decrypt_raw(ciphertext[: len(ciphertext) - cut], **options | changes)
    return caught.value.hint


@pytest.mark.parametrize("mode", ["cc", "cbc", "ecb", "ccm"])
def test_a_wrong_key_and_a_cut_are_suggested_and_the_iv_only_if_it_matters(one_thread, mode):
    said = hint(one_thread, mode, key=OTHER)
    assert "key" in said and "--mode" in said
    assert ("IV" in said) == (mode == "ccm")
    assert "cut short" in hint(one_thread, mode, cut=16)


def test_the_iv_can_spoil_the_padding_of_a_single_block(one_thread):
    assert "IV" in hint(one_thread, "cbc", size=5, iv=b"\xff" * 16)


@pytest.mark.parametrize("mode", ["cbc", "ecb"])
def test_a_missing_no_pad_is_suggested(one_thread, mode):
    assert "give --no-pad" in hint(one_thread, mode, made={"no_pad": True})


@pytest.mark.parametrize(
    ("mode", "cut"), [("cc", 1), ("cbc", 1), ("ecb", 1), ("sector-cbc", 1), ("ccm", 70)]
)
def test_an_impossible_length_does_not_blame_the_key(one_thread, mode, cut):
    said = hint(one_thread, mode, cut=cut)
    assert "cut short" in said and "key" not in said


@pytest.mark.parametrize("mode", IVS)
def test_raw_decrypt_names_a_file_from_encrypt(key_file, mode):
    options = ["--mode", mode, "--insecure", "--key-file", key_file, "--iv-hex", "00" * IVS[mode]]
    assert "was made by `encrypt`" in fail("raw", "decrypt", *options, SEALED)


def test_a_mode_that_decrypts_anything_only_warns(key_file):
    options = ["--mode", "ctr", "--key-file", key_file, "--iv-hex", "00" * 16]
    result = run("raw", "decrypt", *options, SEALED)
    assert len(result.stdout) == SEALED.stat().st_size
    assert re.match(b"warning: .* was made by `encrypt`", result.stderr)


@pytest.mark.parametrize("where", [[], ["--workers", 1]], ids=["threads", "workers"])
def test_verbose_numbers_segments_from_zero(key_file, tmp_path, where):
    plain, sealed = Path(tmp_path, "plain"), Path(tmp_path, "sealed")
    plain.write_bytes(bytes(4 << 20))
    for arguments in ["encrypt", plain, "-o", sealed], ["verify", sealed]:
        said = run(*arguments, "-v", "-k", key_file, *where).stderr
        assert re.findall(rb"(?m)^segment (\d+)$", said) == [b"0", b"1"]


@pytest.mark.parametrize("where", [[], ["--workers", 2]], ids=["threads", "workers"])
@pytest.mark.parametrize(
    ("mode", "key_bytes", "iv_bytes"), [("cc", 16, 16), ("ccm", 16, 11), ("xex-ofb", 32, 16)]
)
def test_verbose_shares_add_up_to_the_size(where, mode, key_bytes, iv_bytes):
    options = ["--mode", mode, "--key-hex", bytes(range(key_bytes)).hex(), "-v", *where]
    options += ["--iv-hex", "00" * iv_bytes]
    sealed = run("raw", "encrypt", *options, input=bytes(6 * 10**6))
    opened = run("raw", "decrypt", *options, input=sealed.stdout)
    for said in sealed.stderr, opened.stderr:
        shares = re.findall(rb" did ([\d.]+) ([kM]?)B", said)
        total = sum(float(n) * {b"": 1e-6, b"k": 1e-3, b"M": 1}[unit] for n, unit in shares)
        assert total == pytest.approx(6, abs=0.02)
