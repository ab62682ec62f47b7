"""Whether the masking hides anything, which the paper does not ask."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
from matplotlib.axes import Axes

from ...lab import Basis, Claim, Data, Finding, Lab, Observation, Plot
from ...report import plots
from .leakage import FALSE_ALARM, Assessment, Masks, Order, assess

_FORMS = {"masked-bytewise": "the paper's form", "masked": "the tuned form"}
_TRACES: dict[Masks, int] = {"zero": 1_000, "stale": 10_000, "on": 100_000}
_QUICK_TRACES: dict[Masks, int] = {"zero": 200, "stale": 1_000, "on": 3_000}
_SIMULATED = (Basis.MODELLED,)
_LIMITS = (
    "Traces are simulated: the Hamming weight of each intermediate value of the real code, without "
    "noise. That checks the algorithm, not a chip or the compiler's output. Masking that is sound "
    f"crosses the dashed line in one test of {1 / FALSE_ALARM:,.0f}."
)


def _observe(lab: Lab) -> list[Assessment]:
    traces, seeds = _QUICK_TRACES if lab.quick else _TRACES, lab.random("leakage")
    return [
        assess(backend, masks, traces[masks], seeds.getrandbits(64))
        for backend, masks in product(_FORMS, traces)
    ]


LEAKAGE = Observation("leakage", list[Assessment], _observe)


def _judge(masks: Masks, second: bool, holds: Callable[[Order], bool], data: Data) -> Finding:
    found = [each for each in data.observed(LEAKAGE) if each.masks == masks]
    orders = [each.second if second else each.first for each in found]
    peaks = " and ".join(f"{max(order.t):.1f}" for order in orders)
    recovered = " and ".join(str(order.bytes_recovered) for order in orders)
    ours = (
        f"|t| up to {peaks} (limit {orders[0].t_limit:.1f}), {recovered} of 16 key bytes, "
        f"in {found[0].traces:,} traces a set"
    )
    return Finding.of(all(map(holds, orders)), ours, _SIMULATED)


def _check(
    statement: str,
    expected: str,
    masks: Masks,
    holds: Callable[[Order], bool],
    second: bool = False,
    evidence: str = "t-test",
) -> Claim:
    judge = partial(_judge, masks, second, holds)
    rule = "It holds in both forms. The figures are for the paper's form, then the tuned one."
    return Claim(statement, "not in the paper", expected, rule, judge, own=True, evidence=evidence)


CLAIMS = [
    _check(
        "With masks at zero, the key is recovered",
        "correlation finds all 16 bytes",
        "zero",
        lambda order: order.bytes_recovered == 16,
        evidence="correlation",
    ),
    _check(
        "Masks that are never renewed leak",
        "a first-order test exceeds its limit",
        "stale",
        lambda order: order.leaks,
    ),
    _check(
        "With masks on, nothing shows at first order",
        "no t and no correlation exceeds its limit",
        "on",
        lambda order: not order.leaks,
    ),
    _check(
        "With masks on, pairs of shares leak",
        "a second-order test exceeds its limit",
        "on",
        lambda order: order.leaks,
        second=True,
    ),
]


def _grid(
    name: str, title: str, caption: str, draw: Callable[[Axes, Assessment, Order], str], data: Data
) -> Plot:
    """A row for each form, and a column for each setting. `draw` names what it plotted."""
    figure, panels = plots.panels(4, len(_FORMS), height=2.5, sharey=True)
    found = {(each.backend, each.masks): each for each in data.observed(LEAKAGE)}
    for row, (backend, form) in enumerate(_FORMS.items()):
        zero, stale, on = (found[backend, masks] for masks in _TRACES)
        columns = [
            ("masks at zero", zero, zero.first),
            ("masks never renewed", stale, stale.first),
            ("masks on", on, on.first),
            ("masks on, second order", on, on.second),
        ]
        for axes, (setting, assessment, order) in zip(panels[4 * row :], columns, strict=False):
            quantity = draw(axes, assessment, order)
            axes.set_title(f"{setting}\n{assessment.traces:,} traces", size=9)
        panels[4 * row].set_ylabel(f"{form}\n{quantity}")
    plots.legend(figure)
    return Plot(name, title, f"{caption} {_LIMITS}", _SIMULATED, figure)


def _draw_t(axes: Axes, _: Assessment, order: Order) -> str:
    rounds = np.linspace(0, 10, len(order.t))
    axes.plot(rounds, np.maximum(order.t, 1), ".", markersize=2, label="one step of the cipher")
    plots.model(axes, dict.fromkeys((0, 10), order.t_limit), "limit", color=plots.COLOURS[3])
    plots.log_scale(axes)
    axes.set_xlabel("rounds")
    return "largest |t|"


def _draw_correlations(axes: Axes, assessment: Assessment, order: Order) -> str:
    right = assessment.first_key_byte
    axes.plot(order.correlations, ".", markersize=2, color=plots.GREY, label="wrong guesses")
    axes.plot(right, order.correlations[right], "o", label="the right guess")
    limit = dict.fromkeys((0, 255), order.correlation_limit)
    plots.model(axes, limit, "limit", color=plots.COLOURS[3])
    plots.log_scale(axes)
    axes.set(xlabel="guess at the first key byte", xticks=(0, 128, 255))
    return "largest |correlation|"


EXHIBITS = (
    partial(
        _grid,
        "t-test",
        "Fixed against random plaintexts",
        "Welch's t between two sets of that many traces each; values below 1 are drawn at 1.",
        _draw_t,
    ),
    partial(
        _grid,
        "correlation",
        "Correlation analysis on our own key",
        "Each guess predicts the weight of the first round's S-box output.",
        _draw_correlations,
    ),
)
