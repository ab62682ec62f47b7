"""Lists as people type them."""

import random
import subprocess
import sys

import click
import pytest
from counterchain.common.modes.registry import MODES
from counterchain.experiments.options import CIPHER_LIST, MODE_LIST, Counts, Sizes
from counterchain.experiments.words import counted, size_text

SIZES, COUNTS = Sizes(2**40), Counts(4096)


@pytest.mark.parametrize(
    ("kind", "text", "wanted"),
    [
        (SIZES, "1MB,200kB", (200_000, 10**6)),
        (SIZES, " 1.5  mb, 1500KB ,1gib,", (1_500_000, 2**30)),
        (SIZES, "512b,17,4K,0.5MiB,1.1kB", (17, 512, 1100, 4096, 2**19)),
        (COUNTS, "8, 1,8,1024", (1, 8, 1024)),
        (MODE_LIST, "CC, cbc,cc", (MODES["cc"], MODES["cbc"])),
        (CIPHER_LIST, "Des,AES", ("des", "aes")),
    ],
)
def test_lists_are_read(kind, text, wanted):
    assert kind(text) == wanted


@pytest.mark.parametrize(
    ("kind", "text", "complaint"),
    [
        (SIZES, " , ", "empty"),
        (SIZES, "1MB,big", "'big' is not a size"),
        (SIZES, "1.5", "not a size"),
        (SIZES, "1MB 2MB", "not a size"),
        (SIZES, "0", "outside 1 B to 1 TiB"),
        (SIZES, "-1", "outside"),
        (SIZES, "2TB", "outside"),
        (SIZES, "9" * 5000, "not a size"),
        (SIZES, "1,000kB", "no number can hold a comma"),
        (COUNTS, "1,024", "no number can hold a comma"),
        (COUNTS, "0", "outside 1 to 4096"),
        (COUNTS, "1.5", "not a whole number"),
        (COUNTS, ",".join(map(str, range(1, 66))), "the limit is 64"),
        (MODE_LIST, "cc,mine", "'mine' is not a mode; choose from cc, cbc"),
    ],
    ids=lambda value: str(value)[:12] if isinstance(value, str) else "",
)
def test_a_bad_list_is_refused(kind, text, complaint):
    with pytest.raises(click.BadParameter, match=complaint):
        kind(text)


def test_a_count_has_its_plural():
    found = [counted(1, "process"), counted(2, "process"), counted(1024, "worker")]
    assert found == ["1 process", "2 processes", "1,024 workers"]


def test_a_size_is_shown_as_typed_and_never_rounded():
    typed = ["999 B", "1 kB", "1 KiB", "1234 B", "1234 kB", "1.5 MB", "1.5 MiB", "1 GiB"]
    assert [size_text(size) for size in SIZES(",".join(typed))] == typed
    draw = random.Random(0)
    for _ in range(2000):
        size = draw.randrange(1, 10 ** draw.randrange(1, 7)) * draw.choice((1, 1000, 512, 2**20))
        assert SIZES(size_text(size)) == (size,)


def test_the_options_load_no_numpy():
    program = "import sys, counterchain.experiments.options; sys.exit('numpy' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", program]) == 0
