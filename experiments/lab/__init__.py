"""The laboratory that every experiment shares. `experiment.py` shows how to write one."""

from .answers import Answer, above, all_of, any_of, below, near, within
from .exhibits import Exhibits, Plot, Table
from .experiment import Experiment, Observation, Option, Trial
from .findings import Claim, Data, Finding, Verdict, resting_on, untestable
from .harness import Lab, wrong_bytes
from .samples import Basis, Case, Missing, Sample, Samples, Span, Timing, estimate, speedup
from .statistics import Estimate

__all__ = [
    "Answer",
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
    "above",
    "all_of",
    "any_of",
    "below",
    "estimate",
    "near",
    "resting_on",
    "speedup",
    "untestable",
    "within",
    "wrong_bytes",
]
