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
    significant_speedup,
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
    "significant_speedup",
    "speedup",
    "untestable",
    "wrong_bytes",
]
