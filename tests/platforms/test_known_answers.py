"""The wheels' back ends on the processors that choose them: known answers, and files both ways."""

import os
import shutil
from pathlib import PureWindowsPath
from typing import NamedTuple

import counterchain
import pytest
from counterchain.common import _native
from platforms import machines, questions
from platforms.questions import FILE_SIZES, KEY, noise
from support import reference, vectors

pytestmark = pytest.mark.timeout(1500)


class Leg(NamedTuple):
    machine: list
    aes: str
    des: str
    """The back ends that it must choose."""
    topics: tuple = ()
    """Functions that make its questions."""
    others: tuple = ()
    """Back ends that it runs by name too, since the host may lack them."""


HOSTS_CHOICES = _native.resolve("aes", None), _native.resolve("des", None)
ALL = *questions.OUR_CODE, questions.files_with_other_secrets
# A Skylake has its own way to make sectors' IVs. The rest must not assume VAES.
SKYLAKES = questions.sectors, questions.counter_chain, questions.masked
LEGS = {
    "arm": Leg(machines.ARM, "armv8", "des-interleaved", ALL, ("portable",)),
    "windows": Leg(machines.WINDOWS, *HOSTS_CHOICES, ALL, ("aesni", "portable")),
    "no-aesni": Leg(machines.NO_AESNI, "portable", "des-interleaved", ALL, ("textbook",)),
    "avx512": Leg(machines.AVX512, "vaes512", "des-avx512", questions.OUR_CODE, ("vaes256",)),
    "skylake": Leg(machines.SKYLAKE, "aesni", "des-avx512", SKYLAKES),
}


def check(leg, asked, folder):
    calls = [("machine", (), {})]
    calls += [("encrypt", (noise(size),), {"key": KEY}) for size in FILE_SIZES]
    calls += [(question.function, question.arguments, question.options) for question in asked]
    machine, *answers = machines.ask(leg.machine, calls, folder)
    files, answers = answers[: len(FILE_SIZES)], answers[len(FILE_SIZES) :]

    assert "/build/platforms/" in PureWindowsPath(machine["extension"]).as_posix()
    assert (machine["aes"], machine["des"]) == (leg.aes, leg.des), "it chose other back ends"
    pairs = zip(asked, answers, strict=True)
    wrong = [
        f"{question.about}: {answer}" for question, answer in pairs if answer != question.answer
    ]
    assert not wrong, "\n".join([f"{len(wrong)} of {len(asked)} answers are wrong:", *wrong[:40]])
    for size, file in zip(FILE_SIZES, map(bytes.fromhex, files), strict=True):
        assert reference.read_file(file, KEY) == counterchain.decrypt(file, key=KEY) == noise(size)


@pytest.mark.parametrize("leg", LEGS.values(), ids=LEGS)
def test_known_answers_and_files(leg, tmp_path):
    asked = [question for topic in leg.topics for question in topic()]
    asked += [question.on(name) for name in leg.others for question in questions.kernels()]
    check(leg, asked, tmp_path)


def test_a_wrong_answer_fails_a_leg(tmp_path):
    right = questions.lanes("cbc-encrypt", 16, 3, 2)
    asked = [right, right._replace(answer=right.answer ^ 1)]
    with pytest.raises(AssertionError, match="1 of 2 answers are wrong"):
        check(Leg(machines.NATIVE, *HOSTS_CHOICES), asked, tmp_path)


def test_another_back_end_fails_a_leg(tmp_path):
    with pytest.raises(AssertionError, match="it chose other back ends"):
        check(LEGS["arm"]._replace(machine=machines.NATIVE), [], tmp_path)


@pytest.mark.parametrize("name", ["arm", "no-aesni", "skylake"])
def test_a_missing_emulator_fails_a_leg(name, tmp_path, monkeypatch):
    for program in "basename", "dirname", "env", "realpath":
        os.symlink(shutil.which(program), tmp_path / program)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(AssertionError, match=r"error: (qemu|bochs)\S+ is missing\s+hint: install"):
        check(LEGS[name], [], tmp_path)


def test_nists_cases_are_asked():
    if not vectors.NIST.is_dir():
        pytest.skip(vectors.NO_NIST)
    assert sum(".rsp" in question.about for question in questions.kernels()) > 500
