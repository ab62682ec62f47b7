"""The laboratory that every experiment shares. `experiment.py` shows how to write one."""

from .experiment import Experiment, Observation, Option, Trial, published
from .findings import (
    Claim,
    Data,
    Exhibits,
    Finding,
    Plot,
    Table,
    Verdict,
    near,
    surely_gains,
    untestable,
)
from .harness import Lab, wrong_bytes
from .samples import Basis, Case, Missing, Sample, Samples, Span, Timing, speedup
from .statistics import Estimate

__all__ = [
    "Basis",
    "Case",
    "Claim",
    "Data",
    "Estimate",
    "Exhibits",
    "Experiment",
    "Finding",
    "Lab",
    "Missing",
    "Observation",
    "Option",
    "Plot",
    "Sample",
    "Samples",
    "Span",
    "Table",
    "Timing",
    "Trial",
    "Verdict",
    "near",
    "published",
    "speedup",
    "surely_gains",
    "untestable",
    "wrong_bytes",
]
