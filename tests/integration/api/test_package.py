"""The package's own names, and the types that its calls take."""

import inspect
import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import counterchain
import numpy as np
import pytest
from counterchain import Coordinator, CounterchainError, coordinator
from counterchain.common.modes.registry import SETTINGS, prepare
from support import reference
from support.commands import command, run
from support.reference import sector_cbc

KEY, IV, DATA = bytes(range(32)), bytes(range(16)), bytes(range(256)) * 32


def test_the_public_names():
    assert counterchain.__version__ == version("counterchain")
    assert counterchain.__all__ == coordinator.__all__
    assert set(counterchain.__all__) <= set(dir(counterchain))
    for name in counterchain.__all__:
        assert getattr(counterchain, name) is getattr(coordinator, name)
    assert not hasattr(counterchain, "Runner")


@pytest.mark.parametrize("arguments", [["--version"], ["encrypt", "--help"], ["encrypt"]])
def test_the_module_is_the_command(arguments):
    def ending(*program):
        done = subprocess.run([*program, *arguments], input=b"", capture_output=True)
        return done.returncode, done.stdout, done.stderr

    assert ending(sys.executable, "-m", "counterchain") == ending(*command())


def test_chains_is_another_name_for_processes(key_file):
    sealed = run("encrypt", "-k", key_file, "--chains", 3, input=DATA).stdout
    assert json.loads(run("inspect", "--json", input=sealed).stdout)["processes"] == 3
    flags = "--mode", "cc", "--key-hex", KEY.hex(), "--iv-hex", IV.hex(), "--chains", 3
    assert run("raw", "encrypt", *flags, input=DATA).stdout == reference.cc_encrypt(
        KEY, IV, DATA, 3
    )


@pytest.mark.parametrize("call", [Coordinator.encrypt_raw, Coordinator.decrypt_raw])
def test_every_option_of_raw_is_a_typed_keyword(call):
    options = {*inspect.signature(prepare).parameters, *SETTINGS} - {"settings"}
    assert options <= call.__annotations__.keys()


@pytest.mark.parametrize("integer", [np.int64, np.uint16, np.int16])
def test_any_integer_type_will_do(integer, tmp_path):
    with Coordinator(threads=integer(2)) as c:
        ciphertext = c.encrypt_raw(DATA, mode="cc", key=KEY, iv=IV, processes=integer(4))
        assert ciphertext == reference.cc_encrypt(KEY, IV, DATA, 4)
        sectors = {"sector_size": integer(1024), "first_sector": integer(32767)}
        ciphertext = c.encrypt_raw(DATA, mode="sector-cbc", key=KEY, **sectors)
        assert ciphertext == sector_cbc(KEY, DATA, 1024, 32767)

        (tmp_path / "plain").write_bytes(DATA)
        c.encrypt_file(tmp_path / "plain", tmp_path / "sealed", key=KEY, processes=integer(4))
        assert reference.read_file((tmp_path / "sealed").read_bytes(), KEY) == DATA
        c.encrypt_disk(tmp_path / "plain", tmp_path / "image", key=KEY, sector_size=integer(1024))
        assert "sector_size = 1024\n" in (tmp_path / "image.ccdisk").read_text()


@pytest.mark.parametrize("number", [4.0, np.float64(4), "4"])
def test_what_only_looks_like_an_integer_is_refused(one_thread, number):
    with pytest.raises(CounterchainError, match="1 to 16"):
        one_thread.encrypt_raw(DATA, mode="cc", key=KEY, processes=number)


@pytest.mark.parametrize(
    "code", ["import counterchain", "import runpy; runpy.run_path('setup.py')"]
)
def test_free_threaded_python_is_refused_at_import_and_at_install(code):
    disguise = "import sys; sys.version += ' free-threading build'; "
    root = Path(__file__).parents[3]
    done = subprocess.run([sys.executable, "-c", disguise + code], capture_output=True, cwd=root)
    assert done.returncode == 1
    assert done.stderr.endswith(b"free-threaded Python; use a standard build\n")
