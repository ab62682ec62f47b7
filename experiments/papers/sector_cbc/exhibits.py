"""Table 1 beside ours, and the rates of each sector size."""

from ....common.modes.sector_cbc import SECTOR_SIZES
from ...lab import Data, Plot, Samples, Table, speedup
from ...profiles import TEXTBOOK
from ...report import plots
from ...words import counted
from .speed import LARGEST, SMALLEST, gain
from .timing import ONE_SIZE, PAPER, SECTORS, SERIAL, TABLE, WINDOW_BYTES, XTS

_THEIRS = {
    megabytes: times
    for megabytes, *times in zip(PAPER["size_mb"], PAPER["cbc_s"], PAPER["parallel_s"], strict=True)
}
_BASELINES = {SERIAL: "serial CBC", XTS: "OpenSSL XTS"}
_XTS_NOTE = (
    f"XTS runs on one thread and changes its tweak only every {WINDOW_BYTES >> 20} MiB, so it is "
    "faster here than on real sectors."
)


def _by_megabytes(data: Data) -> dict[int, Samples]:
    groups = data.samples.where(series=TABLE).by("size_bytes")
    return {size // 10**6: samples for size, samples in groups.items()}


def _columns(samples: Samples) -> dict[str, Samples]:
    baselines = {label: samples.where(mode=mode) for mode, label in _BASELINES.items()}
    return baselines | {
        f"{size}\N{NBSP}B": samples.where(sector_bytes=size) for size in SECTOR_SIZES
    }


def headline(data: Data) -> str:
    on_textbook = data.samples.where(series=TEXTBOOK)
    threads = max(on_textbook.by("processes"))
    software = speedup(
        on_textbook.where(mode=SERIAL), on_textbook.where(sector_bytes=SMALLEST, processes=threads)
    )
    *_, largest = data.samples.where(series=TABLE).by("size_bytes").values()
    return (
        f"On {counted(threads, 'core')}, sector CBC is {software:.2f} times as fast as "
        f"serial CBC with textbook AES, and {gain(largest):.2f} times with the tuned back end. "
        f"The paper reports {PAPER['speedup']}."
    )


def _sizes(data: Data) -> Plot:
    figure, (times, gains) = plots.panels(2)
    sizes = _by_megabytes(data)
    for label, samples in _columns(data.samples.where(series=TABLE)).items():
        medians = {size / 1e6: median for size, median in samples.medians("size_bytes").items()}
        plots.curve(times, medians, label)
    for size, colour in zip(SECTOR_SIZES, plots.COLOURS[len(_BASELINES) :], strict=False):
        ours = {megabytes: gain(samples, size) for megabytes, samples in sizes.items()}
        plots.curve(gains, ours, f"{size}\N{NBSP}B", color=colour)
    plots.paper(gains, {mb: serial / parallel for mb, (serial, parallel) in _THEIRS.items()})
    times.set(title="Time", xlabel="image, MB", ylabel="seconds", xlim=0, ylim=0)
    gains.set(title="Speed-up", xlabel="image, MB", ylabel="times as fast as serial CBC", ylim=0)
    plots.log_x(gains, [100, 200, 500, 1000, 2000, 5000])
    plots.legend(figure, columns=7)
    caption = (
        f"AES-256 on the tuned back end, sector CBC on {data.cores} cores "
        f"by sector size. {_XTS_NOTE}"
    )
    return Plot("sizes", "Time and speed-up by image size", caption, data.samples.basis, figure)


def _table_1(data: Data) -> Table:
    rows, sizes = [], _by_megabytes(data)
    for megabytes, samples in sizes.items():
        serial, parallel = _THEIRS[megabytes]
        theirs = f"{serial:.1f}", f"{parallel:.1f}", f"{serial / parallel:.2f}"
        ours = (f"{column.median().value:.3f}" for column in _columns(samples).values())
        rows.append([f"{megabytes:,}", *theirs, *ours, f"{gain(samples).value:.2f}"])
    header = ["MB", "paper: CBC", "paper: parallel", "paper: gain"]
    header += [*_columns(sizes[min(sizes)]), "gain"]
    caption = (
        "Seconds. Ours are medians, in memory, on the tuned back end. The gain is that of "
        f"{SMALLEST}-byte sectors over serial CBC."
    )
    return Table("Table 1", caption, data.samples.basis, header, rows)


def _rates(data: Data) -> Plot:
    figure, panels = plots.panels(len(ONE_SIZE))
    for axes, series in zip(panels, ONE_SIZE, strict=True):
        samples = data.samples.where(series=series)
        sectored = samples.where(mode=SECTORS)
        for threads, group in sectored.by("processes").items():
            rates = {size: each.rate() for size, each in group.by("sector_bytes").items()}
            plots.curve(axes, rates, f"sector CBC, {counted(threads, 'thread')}", 1e-6)
        for (mode, label), colour in zip(_BASELINES.items(), plots.COLOURS[2:], strict=False):
            if baseline := samples.by("mode").get(mode):
                level = dict.fromkeys((SMALLEST, LARGEST), baseline.rate())
                plots.curve(axes, level, label, 1e-6, color=colour, marker="")
        plots.log_x(axes, SECTOR_SIZES)
        axes.set(title=" and ".join(sectored.by("backend")), xlabel="sector, bytes", ylim=0)
        axes.set_ylabel("MB/s")
    plots.legend(figure)
    caption = (
        "Each sector costs one HMAC, which larger sectors share among more blocks. Textbook gains "
        f"only from threads, while a tuned back end also interleaves sectors on a core. {_XTS_NOTE}"
    )
    return Plot("sectors", "Rate by sector size", caption, data.samples.basis, figure)


EXHIBITS = (_sizes, _table_1, _rates)
