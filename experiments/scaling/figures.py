"""The plots of a scaling run."""

from ...common.platform.status_line import in_bytes
from ..lab import Basis, Data, Plot, Samples
from ..report import plots
from .analysis import (
    SHARED,
    STREAMING,
    against_one_machine,
    break_even_text,
    by_route,
    efficiencies_of,
    speed_alone,
    speedups,
    trusted_models,
)
from .checks import all_slowed
from .model import ClusterModel
from .timing import ALONE, STRONG, WEAK

_COLOURS = {STREAMING: plots.COLOURS[0], SHARED: plots.COLOURS[2]}


def scaling(data: Data) -> Plot:
    figure, (strong, weak, efficiency) = plots.panels(3)
    fixed, growing = (data.samples.where(series=series) for series in (STRONG, WEAK))
    counts, size = list(fixed.by("hosts")), fixed.size
    plots.model(strong, {n: n for n in counts}, "ideal", ls=":")
    efficiency.axhline(100, color=plots.GREY, ls=":", lw=1.2)
    for route, samples in by_route(data).items():
        gains = speedups(samples)
        plots.curve(strong, gains, route, color=_COLOURS[route])
        plots.curve(efficiency, efficiencies_of(gains), route, 100, color=_COLOURS[route])
    for route, model in (models := trusted_models(data)).items():
        one = by_route(data)[route].where(hosts=1).median().value
        line = {n: one / model.predict(size, n).seconds for n in counts}
        plots.model(strong, line, f"{route}, modelled", color=_COLOURS[route])
    style = {"label": f"weak, {STREAMING}", "color": plots.COLOURS[1]}
    plots.curve(weak, growing.medians("hosts"), scale=1e3, **style)
    plots.curve(efficiency, speedups(growing), scale=100, **style)

    each = in_bytes(growing.where(hosts=1).size)
    strong.set(title=f"Strong: {in_bytes(size)} in all", ylabel="speed-up over one worker")
    weak.set(title=f"Weak: {each} for each worker", ylabel="milliseconds")
    efficiency.set(title="Efficiency", ylabel="per cent of ideal")
    for axes in strong, weak, efficiency:
        axes.set(xlabel="workers", xticks=counts, ylim=(0, None))
    plots.legend(figure, 3)
    caption = f"{_workload_text(fixed)}, {_machines(data)}."
    return Plot("scaling", "From one worker to all", caption, _basis(fixed, models), figure)


def break_even(data: Data) -> Plot:
    figure, (axes,) = plots.panels(1)
    fixed, models = data.samples.where(series=STRONG), trusted_models(data)
    hosts, local = max(fixed.by("hosts")), data.samples.where(series=ALONE).medians("size_bytes")
    plots.curve(axes, against_one_machine(data), STREAMING, ls="none", markersize=6, zorder=4)
    axes.axhline(1, color=plots.INK, lw=1)
    for route, model in models.items():
        line = {size: it.value / model.predict(size, hosts).seconds for size, it in local.items()}
        plots.model(axes, line, f"{route}, modelled", color=_COLOURS[route])
    plots.log_x(axes, list(local), [in_bytes(size) for size in local])
    plots.log_scale(axes)
    axes.set(title=f"{hosts} workers against one machine", xlabel="message", ylabel="times as fast")
    plots.legend(figure, 4)
    caption = f"One machine does {in_bytes(speed_alone(data))}/s. {break_even_text(data)}"
    title = "When a cluster beats one machine"
    return Plot("break-even", title, caption, _basis(fixed, models), figure)


def _workload_text(samples: Samples) -> str:
    case, backends = samples.case, ", ".join(samples.by("backend"))
    return f"Mode {case.mode} over {case.cipher.upper()}, back end {backends}"


def _machines(data: Data) -> str:
    workers, machines = data.run.workers, data.run.machines
    if all_slowed(data):
        return f"on {len(workers)} workers that are slowed to stand for separate machines"
    if machines == len(workers):
        return "at real speed, with a machine for each worker"
    return (
        f"at real speed. The {len(workers)} workers share the cores "
        f"of {'one machine' if machines == 1 else f'{machines} machines'}, so these curves "
        "understate what separate machines would do"
    )


def _basis(samples: Samples, models: dict[str, ClusterModel]) -> tuple[Basis, ...]:
    return (*samples.basis, Basis.MODELLED) if models else samples.basis
