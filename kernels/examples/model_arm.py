"""Prints the table of modelled Arm cycles in docs/kernels.md, which gives the method and limits."""

import argparse
import itertools
import os
import re
import subprocess
import tempfile
from pathlib import Path

TARGET = "aarch64-unknown-linux-gnu"
CRATE = Path(__file__).resolve().parents[1]
CORES = ["neoverse-n1", "neoverse-n2", "neoverse-v1", "neoverse-v2", "cortex-a72"]
ROWS = {
    "CBC encryption, 1 chain": ("cbc-encrypt", "armv8", 1),
    "CBC encryption, 4 chains": ("cbc-encrypt", "armv8", 4),
    "CBC encryption, 8 chains": ("cbc-encrypt", "armv8", 8),
    "CBC encryption, 16 chains": ("cbc-encrypt", "armv8", 16),
    "the same, as a traced mode": ("program 2;xor 0 1;encrypt 2;out 3 3", "armv8", 16),
    "the same, on `portable`": ("cbc-encrypt", "portable", 16),
    "CBC decryption": ("cbc-decrypt", "armv8", 1),
    "CTR": ("ctr", "armv8", 1),
    "OFB": ("ofb", "armv8", 1),
}
PERIOD = 4096
"""Every kernel repeats its instructions after this many bytes, of all its lanes together."""
LANE_BYTES = 3 * PERIOD + 1024
"""Longer than a sector, and not so near a power of two that lanes are staggered."""
REPEATS = 4


def output(*command: object, text: str | None = None, **variables: str) -> str:
    return subprocess.check_output(
        list(map(str, command)), input=text, text=True, env=os.environ | variables
    )


def build(folder: Path) -> Path:
    """Static, so that the addresses in a trace are those in the file."""
    output(
        *("cargo", "rustc", "--quiet", "--locked", "--release", "--example=one_call"),
        *(f"--manifest-path={CRATE}/Cargo.toml", f"--target={TARGET}", f"--target-dir={folder}"),
        *("--", "-Ctarget-feature=+crt-static", "-Crelocation-model=static"),
        CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER="aarch64-linux-gnu-gcc",
    )
    return folder / TARGET / "release/examples/one_call"


def disassemble(program: Path) -> dict[int, str]:
    """Calls and returns become plain jumps. llvm-mca would charge 100 cycles for a call."""
    text = output("aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", program)
    text = re.sub(r"\t(blr?|ret)\b.*", "\tb .", re.sub(r"\b[0-9a-f]+ <.*", ".", text))
    lines = re.findall(r"^ +([0-9a-f]+):\t(.*)", text, re.MULTILINE)
    return {int(address, 16): instruction for address, instruction in lines}


def trace(program: Path, code: dict[int, str], *arguments: object) -> list[str]:
    """The instructions that run, from the first AES instruction to the last."""
    with tempfile.NamedTemporaryFile("r") as log:
        output(
            *("qemu-aarch64", "-cpu", "neoverse-n1", "-d", "exec,nochain", "-D", log.name),
            *(program, *arguments),
            QEMU_SINGLESTEP="1",  # Its name before qemu 8.1.
            QEMU_ONE_INSN_PER_TB="1",
        )
        ran = [code[int(line.split("/")[1], 16)] for line in log]
    aes = [at for at, instruction in enumerate(ran) if instruction.startswith("aes")]
    return ran[aes[0] : aes[-1] + 1]


def one_period(
    program: Path, code: dict[int, str], kernel: str, backend: str, lanes: int
) -> list[str]:
    """What `PERIOD` more bytes add to a call, taken from its middle."""
    short, long = (
        trace(program, code, kernel, backend, lanes, size)
        for size in (LANE_BYTES, LANE_BYTES + PERIOD // lanes)
    )
    return long[len(short) // 2 :][: len(long) - len(short)]


def fuse(loop: list[str]) -> list[str]:
    """Drop each MixColumns that a core would run as one with the instruction before it."""

    def fused(first: str, second: str) -> bool:
        pair = r"aes(?:e\t(\S+),.*;aesmc\t\1, \1|d\t(\S+),.*;aesimc\t\2, \2)"
        return bool(re.fullmatch(pair, f"{first};{second}"))

    return [it for before, it in itertools.pairwise(loop[-1:] + loop) if not fused(before, it)]


def cycles_per_byte(mca: str, core: str, loop: list[str]) -> float:
    report = output(
        *(mca, "-mtriple=aarch64", f"-mcpu={core}", "-mattr=+aes", f"-iterations={REPEATS}"),
        *("-instruction-info=false", "-resource-pressure=false"),
        text="\n".join(loop),
    )
    [cycles] = re.findall(r"Total Cycles: +(\d+)", report)
    return int(cycles) / REPEATS / PERIOD


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mca", default="llvm-mca-19", help="one that has models of these cores")
    parser.add_argument("--target-dir", type=Path, default=CRATE / "target")
    parser.add_argument("cores", nargs="*", default=CORES, help="as for llvm-mca's -mcpu")
    options = parser.parse_args()
    code = disassemble(program := build(options.target_dir))

    print("| kernel | instructions a block | unfused rounds |", " | ".join(options.cores), "|")
    print("|---" * (3 + len(options.cores)) + "|")
    for title, call in ROWS.items():
        loop = fuse(unfused := one_period(program, code, *call))
        apart = sum(it.startswith(("aesmc", "aesimc")) for it in loop)
        cells = [f"{cycles_per_byte(options.mca, core, loop):.2f}" for core in options.cores]
        print(f"| {title} | {16 * len(unfused) / PERIOD:.0f} | {apart} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
