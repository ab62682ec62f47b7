"""What `make wheels` leaves in dist/. The last test needs Docker, and root to make its image."""

import os
import re
import tarfile
import zipfile

import pytest
from counterchain import __version__
from packaging.utils import parse_wheel_filename
from platforms import macho
from platforms.machines import ROOT, run

pytestmark = pytest.mark.timeout(1500)

DIST = ROOT / "dist"
EXTENSIONS = {
    "manylinux2014_x86_64": "_native.abi3.so",
    "manylinux2014_aarch64": "_native.abi3.so",
    "macosx_11_0_arm64": "_native.abi3.so",
    "win_amd64": "_native.pyd",
}
PACKAGES = "api", "common", "coordinator", "experiments", "worker"


def wheel_for(platform):
    found = list(DIST.glob(f"counterchain-{__version__}-*{platform}*.whl"))
    assert len(found) == 1, f"dist/ does not hold exactly one wheel for {platform}: make wheels"
    return found[0]


def tracked(*paths):
    return set(run(["git"], "ls-files", *paths, cwd=ROOT).decode().splitlines())


@pytest.mark.parametrize("platform", EXTENSIONS)
def test_a_wheel_has_its_tags_the_source_and_one_extension(platform):
    tags = set(map(str, parse_wheel_filename(wheel_for(platform).name)[3]))
    assert f"cp311-abi3-{platform}" in tags
    with zipfile.ZipFile(wheel_for(platform)) as wheel:
        about = wheel.read(f"counterchain-{__version__}.dist-info/WHEEL").decode()
        licences = wheel.read(f"counterchain-{__version__}.dist-info/licenses/LICENSE-CRATES")
        names = [name for name in wheel.namelist() if not re.search(r"\.dist-info/|/$", name)]
        files = {name: wheel.read(name) for name in names}
    assert set(re.findall(r"Tag: (\S+)", about)) == tags
    assert {b"aws-lc-sys", b"aes", b"pyo3"} < set(re.findall(rb"==> ([\w-]+)/", licences))
    source = {f"counterchain/{path.removeprefix('api/')}": path for path in tracked(*PACKAGES)}
    assert files.keys() == {*source, f"counterchain/common/{EXTENSIONS[platform]}"}
    stale = [path for name, path in source.items() if files[name] != (ROOT / path).read_bytes()]
    assert stale == [], "the wheel is older than the source: make wheels"


@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
def test_auditwheel_agrees_with_manylinux2014(processor):
    auditwheel = ROOT / "build/tools/venv/bin/auditwheel"
    said = run([auditwheel], "show", wheel_for(f"manylinux2014_{processor}")).decode()
    assert f'following platform tag: "manylinux_2_17_{processor}"' in " ".join(said.split())


def test_macos_could_load_its_extension():
    with zipfile.ZipFile(wheel_for("macosx_11_0_arm64")) as wheel:
        extension = macho.MachO(wheel.read("counterchain/common/_native.abi3.so"))
    assert (extension.magic, extension.cpu) == (macho.MAGIC, macho.ARM64)
    assert extension.kind in (macho.BUNDLE, macho.DYLIB)
    assert extension.commands(macho.CODE_SIGNATURE), "on Arm, macOS loads only signed code"
    assert extension.oldest_system() <= (11, 0)
    assert "_PyInit__native" in extension.exports()
    assert {library.rpartition("/")[0] for library in extension.libraries()} == {"/usr/lib"}
    symbols = extension.left_to_look_up()
    assert "_PyErr_SetString" in symbols
    assert {symbol for symbol in symbols if not re.match("__?Py", symbol)} == set()


def test_the_sdist_holds_what_a_build_needs():
    with tarfile.open(DIST / f"counterchain-{__version__}.tar.gz") as sdist:
        files = {member.name.partition("/")[2] for member in sdist if member.isfile()}
    loose = "LICENSE", "README.md", "constraints.txt", "pyproject.toml", "setup.py"
    assert tracked(*PACKAGES, "kernels", *loose) - files == set()
    assert [name for name in files if re.search(r"\.(so|pyd|pyc)$|/target/", name)] == []


IN_THE_CONTAINER = """
if compgen -c | grep -Ex '(.*-)?(cc|gcc|clang|rustc|cargo|as|ld)(-[0-9]+)?'; then
    echo "this image has a compiler" >&2
    exit 1
fi
pip install --quiet --no-compile --constraint /project/constraints.txt "/project/dist/$1"
PYTHONPATH=/project/tests python -c '
from pathlib import Path
from support.examples import check_readme_examples
check_readme_examples(Path("/project/README.md").read_text(), Path.cwd())
'
"""


def python_image():
    if "PYTHON_IMAGE" in os.environ:
        return os.environ["PYTHON_IMAGE"]
    return re.search(r"PYTHON_IMAGE=(\S+)", run([ROOT / "docker/stand-in-bases.sh"]).decode())[1]


def test_the_readmes_examples_run_from_the_wheel_without_a_compiler():
    wheel = wheel_for("manylinux2014_x86_64")
    shown = "README.md", "constraints.txt", "dist", "tests/support"
    mounts = [f"--volume={ROOT / path}:/project/{path}:ro" for path in shown]
    docker = ["docker", "run", "--rm", "--workdir=/examples", *mounts, python_image()]
    said = run(docker, "bash", "-ec", IN_THE_CONTAINER, "bash", wheel.name)
    assert b"some notes" in said
