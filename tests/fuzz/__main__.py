"""`PYTHONPATH=tests python -m fuzz TARGET [libFuzzer's options]`, with atheris installed."""

import random
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import atheris

from . import FINDS, TARGETS

if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
    sys.exit(f"name a target: {', '.join(TARGETS)}")
program, name, *options = sys.argv

with atheris.instrument_imports(include=["counterchain", "tomllib"]):
    target = import_module(f"fuzz.{name}")


def mutate(data, max_size, seed):
    if hasattr(target, "mutate") and seed % 2:
        return target.mutate(data, random.Random(seed))[:max_size]
    return atheris.Mutate(data, max_size)


FINDS.mkdir(exist_ok=True)
with tempfile.TemporaryDirectory() as corpus:
    for number, seed in enumerate(target.seeds()):
        Path(corpus, str(number)).write_bytes(seed)
    finds = f"-artifact_prefix={FINDS / name}-"
    defaults = ["-max_total_time=600", "-print_final_stats=1", "-timeout=60", finds]
    atheris.Setup([program, *defaults, *options, corpus], target.check, custom_mutator=mutate)
    atheris.Fuzz()
