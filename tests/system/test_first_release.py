"""A program written against the first release keeps working: its commands, calls and examples.

test_first_release_data.py covers what it stored, and test_first_release_clusters.py its hosts.
"""

import hashlib
import random
import re
from math import inf
from pathlib import Path

import pytest
from support import examples
from support.first_release import COMMIT, ROOT, VENV, git, released_text
from support.installations import PROGRAMS

pytestmark = pytest.mark.timeout(900)  # Whichever test comes first waits for the build.


def test_the_old_build_is_the_old_code(old, tmp_path, monkeypatch):
    """Even with a decoy in the working folder and on PYTHONPATH."""
    (tmp_path / "counterchain").mkdir()
    (tmp_path / "counterchain" / "__init__.py").write_text("raise SystemExit('the decoy ran')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert old.run("--version").stdout == b"counterchain, version 0.1.0\n"

    program = "import counterchain, json; print(json.dumps([*counterchain.__path__]))"
    [package] = map(Path, old.ask("-c", program))
    assert package.is_relative_to(VENV)
    installed = {str(path.relative_to(package)): blob_id(path) for path in package.rglob("*.py")}
    tree = git("ls-tree", "-r", COMMIT, "common", "coordinator", "experiments", "worker").decode()
    assert installed == {path: blob for blob, path in re.findall(r"(\w+)\t(.*\.py)\n", tree)}


def blob_id(path):
    content = path.read_bytes()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def test_the_new_build_is_the_checkout(new):
    program = "import counterchain.coordinator as c, json; print(json.dumps(c.__file__))"
    assert Path(new.ask("-c", program)).resolve() == ROOT / "coordinator" / "__init__.py"


@pytest.fixture(scope="module")
def surfaces(old, new):
    return old.ask(PROGRAMS / "surface.py"), new.ask(PROGRAMS / "surface.py")


def breaches(before, after, changes, required):
    """How calls that suited `before` could fail now. Both map names to their parameters."""
    for name, parameters in before.items():
        if name not in after:
            yield f"{name} is gone"
            continue
        for key in parameters.keys() - after[name].keys():
            yield f"{name}: {key} is gone"
        for key, now in after[name].items():
            was = parameters.get(key)
            if required(now) and not (was and required(was)):
                yield f"{name}: {key} is now required"
            if was:
                yield from (f"{name}: {key} changed its {what}" for what in changes(was, now))


def flag_changes(was, now):
    facts = "default", "is_flag", "nargs", "multiple", "count", "envvar"
    yield from (fact for fact in facts if was.get(fact) != now.get(fact))
    was, now = was["type"], now["type"]
    if was["param_type"] != now["param_type"]:
        yield "type"
    if not set(was.get("choices", ())) <= set(now.get("choices", ())):
        yield "choices"
    if now.get("case_sensitive") and not was.get("case_sensitive"):
        yield "case sensitivity"
    if limit(now, "min", -inf) > limit(was, "min", -inf):
        yield "minimum"
    if limit(now, "max", inf) < limit(was, "max", inf):
        yield "maximum"


def limit(kind, end, otherwise):
    return otherwise if kind.get(end) is None else kind[end]


def test_every_command_flag_and_default_remains(surfaces):
    before, after = (surface["commands"] for surface in surfaces)
    assert before["counterchain experiment run"]["--profile"]["default"] == "paper"
    assert "--listen" in before["counterchain-worker"]
    found = breaches(before, after, flag_changes, lambda flag: flag["required"])
    # These collect every value in order to refuse a second secret, which was silently dropped.
    counted = re.compile(r".*: (-k|--key(-hex|-file)?|--passphrase-file) changed its multiple")
    assert [breach for breach in found if not counted.fullmatch(breach)] == []


def parameter_changes(was, now):
    for fact in "place", "default":
        if was[fact] is not None and was[fact] != now[fact]:
            yield fact
    if was["by_name"] and not now["by_name"]:
        yield "name"


def test_every_name_method_and_keyword_remains(surfaces):
    """The raw calls hid their keywords in **options, so raw_calls.py tries those."""
    before, after = (surface["functions"] for surface in surfaces)
    assert before["Coordinator.encrypt_disk"]["sector_size"]["default"] == "512"
    found = breaches(before, after, parameter_changes, lambda each: each["default"] is None)
    always_needed = re.compile(r"Coordinator\.\w+_raw: (mode|key) is now required")
    assert [breach for breach in found if not always_needed.fullmatch(breach)] == []


def test_every_error_is_caught_by_the_same_clauses(surfaces):
    before, after = (surface["ancestors"] for surface in surfaces)
    assert "CounterchainError" in before["ClusterError"]
    for name, ancestors in before.items():
        assert set(ancestors) <= set(after[name]), name


def test_every_experiment_and_setting_remains(old, new):
    def offered(release):
        listing = release.run("experiment", "list").stdout.decode()
        names = set(re.findall(r"^(\S+|  --set \w+)", listing, re.MULTILINE))
        choices = re.findall(r"\[(.*?)\]", "".join(listing.split()))
        return names | {choice for each in choices for choice in each.split("|")}

    assert {"counter-chain", "  --set mode", "ctr"} <= offered(old) <= offered(new)


def test_raw_calls_take_the_same_keywords_and_give_the_same_bytes(old, new, surfaces):
    digests = old.ask(PROGRAMS / "raw_calls.py", "{}")
    modes = surfaces[0]["commands"]["counterchain raw encrypt"]["--mode"]["type"]["choices"]
    assert {re.match(r"[\w-]+", name)[0] for name in digests} == set(modes)
    assert new.ask(PROGRAMS / "raw_calls.py", "{}") == digests


def test_file_calls_take_the_same_keywords_and_raise_the_same_errors(old, new, tmp_path_factory):
    refusals = old.ask(PROGRAMS / "file_calls.py", tmp_path_factory.mktemp("old"))
    assert refusals["wrong key"] == "AuthenticationError"
    assert new.ask(PROGRAMS / "file_calls.py", tmp_path_factory.mktemp("new")) == refusals


def test_its_readme_examples_run(tmp_path):
    examples.check_readme_examples(released_text("README.md"), tmp_path)


def test_its_api_example_runs(tmp_path):
    examples.check_api_example(released_text("docs/python.md"), tmp_path)


def test_its_disk_examples_run(new, tmp_path):
    """Both make secret.img, and a side file is never replaced, so each has a folder."""
    plain = random.Random(0).randbytes(8192)
    found = examples.blocks(released_text("docs/disk.md"))
    assert [language for language, _ in found] == ["sh", "python"]
    for language, code in found:
        (folder := tmp_path / language).mkdir()
        (folder / "plain.img").write_bytes(plain)
        if language == "python":
            new.run("keygen", "-o", folder / "my.key")
        examples.run_block(language, code, folder)
        assert (folder / "again.img").read_bytes() == plain[:1144] + b"backup" + plain[1150:]


def test_its_raw_example_runs(old, tmp_path, capfd):
    (tmp_path / "notes.txt").write_text("some notes")
    old.run("keygen", "-o", tmp_path / "my.key")
    assert examples.run_examples(released_text("docs/commands.md"), tmp_path) == 1
    assert capfd.readouterr().out == "some notes"


def test_its_commands_that_need_a_lab_or_minutes_parse():
    pages = git("ls-tree", "--name-only", COMMIT, "README.md", "docs/").decode().split()
    texts = [released_text(page) for page in pages if page.endswith(".md")]
    lines = [line for text in texts for line in examples.indented_commands(text)]
    assert len(lines) == 23
    for line in lines:
        examples.check_parses(line)
