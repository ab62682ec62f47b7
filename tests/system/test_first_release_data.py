"""What the first release stored opens here, whole, and what is stored here opens there."""

import json
import random
import re
from pathlib import Path

import pytest
from counterchain.coordinator import Coordinator, open_disk
from support.vectors import FIXTURES

pytestmark = pytest.mark.timeout(900)  # Whichever test comes first waits for the build.

SEGMENT = 4 << 20
PASSPHRASE = " cafe\u0301\u00a0au lait "  # Each release must normalise it in the same way.
KEY, BY_PASSPHRASE = ("-k", "my.key"), ("--passphrase-file", "passphrase")
KEYWORDS = {KEY: {"key": "my.key"}, BY_PASSPHRASE: {"passphrase": PASSPHRASE}}
IV = "--iv-hex 000102030405060708090a0b0c0d0e0f"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("passphrase").write_text(f"{PASSPHRASE}\n", encoding="utf-8")


def write_plain(size):
    Path("plain").write_bytes(plain := random.Random(size).randbytes(size))
    return plain


def check_same(found, expected):
    same = found == expected  # Or pytest would try to show how megabytes differ.
    assert same, "wrong bytes"


def name(value):
    return {KEY: "key", BY_PASSPHRASE: "passphrase"}.get(value)


@pytest.mark.parametrize(
    ("secret", "size", "processes"),
    [
        (KEY, 0, None),
        (KEY, 1, 16),
        (KEY, 1000, 1),
        (KEY, 1000, 7),
        (KEY, SEGMENT, 2),
        (KEY, 2 * SEGMENT + 12345, None),
        (KEY, 2 * SEGMENT + 12345, 3),
        (BY_PASSPHRASE, 0, 5),
        (BY_PASSPHRASE, 1000, None),
        (BY_PASSPHRASE, 2 * SEGMENT + 12345, 1),
    ],
    ids=name,
)
def test_files_and_their_keys_open(each_way, secret, size, processes):
    writer, reader = each_way
    plain = write_plain(size)
    writer.run("keygen", "-o", "my.key")
    options = ["--processes", processes] if processes else []
    writer.run("encrypt", *secret, *options, "plain", "-o", "sealed")

    check_same(reader.run("decrypt", *secret, "sealed").stdout, plain)
    facts = json.loads(reader.run("inspect", "--json", "sealed").stdout)
    assert (facts["plaintext_bytes"], facts["processes"]) == (size, processes or 16)


def test_a_key_with_an_id_is_the_same_key_there(old, new):
    plain, key = write_plain(100), FIXTURES / "key-v1-id.key"
    sealed = old.run("encrypt", "-k", key, "plain").stdout
    check_same(new.run("decrypt", "-k", key, input=sealed).stdout, plain)


def test_version_2_asks_for_an_upgrade_there(old):
    with pytest.raises(AssertionError, match=r"format version 2(.|\n)*upgrade"):
        old.run("decrypt", "-k", FIXTURES / "key-v1.key", FIXTURES / "file-v2-keys.cc")


@pytest.mark.parametrize("secret", KEYWORDS, ids=name)
def test_an_old_piped_file_opens_in_every_way(old, new, secret):
    plain = write_plain(SEGMENT + 5)
    old.run("keygen", "-o", "my.key")
    Path("sealed").write_bytes(sealed := old.run("encrypt", *secret, input=plain).stdout)

    check_same(new.run("decrypt", *secret, input=sealed).stdout, plain)
    assert new.run("verify", *secret, "sealed").stderr.startswith(b"OK")
    with Coordinator() as c:
        c.decrypt_file("sealed", "opened", **KEYWORDS[secret])
    check_same(Path("opened").read_bytes(), plain)
    before, after = (json.loads(r.run("inspect", "--json", "sealed").stdout) for r in (old, new))
    assert before.items() <= after.items()


@pytest.mark.parametrize(
    ("secret", "sector_size"), [(KEY, None), (KEY, 2048), (BY_PASSPHRASE, 4096)], ids=name
)
def test_images_open_and_both_releases_can_change_them(each_way, secret, sector_size):
    writer, reader = each_way
    plain = bytearray(write_plain((2 << 20) + 48))  # It ends in part of a sector.
    writer.run("keygen", "-o", "my.key")
    options = ["--sector-size", sector_size] if sector_size else []
    writer.run("disk", "encrypt", *secret, *options, "plain", "-o", "image")
    side_file = Path("image.ccdisk").read_bytes()

    check_same(reader.run("disk", "decrypt", *secret, "image").stdout, plain)
    part = reader.run("disk", "read", *secret, "image", "--offset", 4090, "--length", 5000)
    check_same(part.stdout, plain[4090:9090])

    reader.run("disk", "write", *secret, "image", "--offset", 4093, input=b"across")
    plain[4093:4099] = b"across"
    with open_disk("image", "r+b", **KEYWORDS[secret]) as disk:
        check_same(disk.read(), plain)
        disk.seek(len(plain) - 7)
        disk.write(b"the end")
    plain[-7:] = b"the end"

    assert Path("image.ccdisk").rename("moved").read_bytes() == side_file
    for release in each_way:
        opened = release.run("disk", "decrypt", *secret, "--side-file", "moved", "image")
        check_same(opened.stdout, plain)


@pytest.mark.parametrize(
    "options",
    [
        "cc --key-file my.key",
        f"cc --key-file my.key --processes 5 {IV}",
        "cc --cipher des --insecure --key-hex 0123456789abcdef --iv-hex 0011223344556677",
        f"cbc --key-file my.key {IV}",
        f"cbc --key-file my.key --no-pad {IV}",
        f"ctr --key-file my.key --backend masked {IV}",
        "ecb --key-file my.key --insecure",
        f"ofb --key-file my.key {IV}",
        "ccm --key-file my.key --iv-hex 000102030405060708090a0b",
        f"xex-ofb --key-file my.key {IV}",
        f"xe-ofb --key-file my.key --buffer-size 1024 {IV}",
        "sector-cbc --key-file my.key",
        "sector-cbc --key-file my.key --sector-size 4096 --first-sector 256",
        f"ecsc --key-hex {'5a' * 16} --insecure {IV}",
    ],
    ids=lambda options: options.split()[0],
)
def test_raw_output_opens_both_ways(old, new, options):
    plain, options = write_plain(10_000), ["--mode", *options.split()]
    old.run("keygen", "-o", "my.key")
    for writer, reader in (old, new), (new, old):
        sealed = writer.run("raw", "encrypt", *options, "plain").stdout
        assert plain[:16] not in sealed
        check_same(reader.run("raw", "decrypt", *options, input=sealed).stdout, plain)


def tallies(result):
    said = result.stderr.decode()
    return dict(re.findall(r"^([\w-]+): (\d+ .*(?:reproduced|testable).*)", said, re.MULTILINE))


def counts(tally):
    """A close call of the first release's is inconclusive today."""
    kinds = r"reproduced|not reproduced|inconclusive(?!\))", "not testable"
    return [sum(map(int, re.findall(rf"(\d+) (?:{it})", tally))) for it in kinds]


def test_old_results_are_redrawn_with_the_same_claims(old, new):
    names = ["counter-chain", "tweakable-ofb", "masked-aes", "sector-cbc", "ecsc-threads"]
    run = old.run("experiment", "run", *names, "--quick", "--threads", 1, "--out", "results")
    assert list(tallies(run)) == names
    files = {path for path in Path("results").rglob("*") if path.is_file()}
    drawn = {path for path in files if path.suffix in (".html", ".svg", ".pdf")}
    saved = {path: path.read_bytes() for path in files - drawn}
    assert {path.suffix for path in drawn} == {".html", ".svg", ".pdf"}
    for path in drawn:
        path.unlink()

    then, now = tallies(run), tallies(new.run("experiment", "report", "results"))
    assert [counts(now[name]) for name in names] == [counts(then[name]) for name in names]
    assert now["counter-chain"] == then["counter-chain"]  # Without workers, no claim is timed.
    assert [path for path in drawn if not path.exists()] == []
    assert [path for path, content in saved.items() if path.read_bytes() != content] == []
