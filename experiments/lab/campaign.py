"""One `experiment run` or `sweep`: several experiments, on one cluster, into one folder."""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from ...common.errors import CounterchainError
from ...common.watcher import Watcher
from ...coordinator.hooks import ExecutorConfig
from ...coordinator.hooks.clusters import Cluster
from ..profiles import Profile
from .cautions import cautions
from .conditions import Conditions, Machine, Network, Run, now
from .experiment import Experiment
from .links import measure_links
from .progress import Progress
from .results import prepare
from .runner import Runner
from .store import Store
from .worker_pool import WorkerPool


class _Warnings(Watcher):
    def warn(self, message: str) -> None:
        Progress("warning").say(message)


class Order(NamedTuple):
    """An experiment, and what it is to run with."""

    experiment: Experiment
    profile: Profile
    options: dict[str, str]
    quick: bool = False
    seed: int | None = None
    """By default, a new one."""


def run_experiments(
    experiments: Sequence[Experiment],
    results: Path,
    config: ExecutorConfig,
    profile: Profile,
    quick: bool,
    settings: Mapping[str, str],
) -> bool:
    """As `carry_out`, with the options that the user's `settings` make."""
    options, orders = _options(experiments, settings), []
    for each in experiments:
        chosen = options[each.name]
        used = each.resolve_profile(chosen, profile, config) if each.resolve_profile else profile
        orders.append(Order(each, used, chosen, quick))
    return carry_out(orders, results, config)


def carry_out(orders: Sequence[Order], results: Path, config: ExecutorConfig) -> bool:
    """Measure, or carry on measuring. Returns whether every experiment is finished."""
    if config.dask:
        raise CounterchainError(
            "experiments choose the workers for each job, which --dask does not allow",
            "use --workers N or --cluster FILE",
        )
    network, machine = Network.current(bool(config.cluster), orders[0].profile), Machine.this()
    say = Progress("laboratory").say
    with ExitStack() as stack:
        executor = stack.enter_context(closing(config.open(_Warnings())))
        pool = WorkerPool(Cluster.behind(executor))
        pool.wait_for_all(say)
        hosts = tuple(pool.names) if config.cluster else ()
        links = measure_links(pool.cluster) if pool.cluster and not network.emulated else None
        workers, started = pool.describe(), now()

        def planned(order: Order) -> tuple[Store, Run]:
            experiment, profile, options, quick, seed = order
            asked = Conditions(profile, quick, network, len(pool.names), hosts, machine, options)
            seed = secrets.randbits(32) if seed is None else seed
            run = Run(conditions=asked, seed=seed, started=started, workers=workers, links=links)
            return Store(results, experiment), run

        plan = list(map(planned, orders))
        say(str(plan[0][1].conditions))
        for caution in dict.fromkeys(it for _, run in plan for it in cautions(run)):
            _Warnings().warn(caution)
        prepare(plan, say)
        finished = [Runner(store, config, pool).finish() for store, _ in plan]
    return all(finished)


def _options(
    experiments: Sequence[Experiment], settings: Mapping[str, str]
) -> dict[str, dict[str, str]]:
    """Each experiment's options, as the user set them or by default."""
    known = {option.name: option for each in experiments for option in each.options}
    for name, value in settings.items():
        if name not in known:
            raise CounterchainError(
                f"these experiments have no option {name!r}",
                f"choose from {', '.join(known)}" if known else "leave out --set",
            )
        if value not in known[name].choices:
            raise CounterchainError(
                f"{name} cannot be {value!r}", f"choose from {', '.join(known[name].choices)}"
            )
    return {
        each.name: {name: settings.get(name, choices[0]) for name, _, choices in each.options}
        for each in experiments
    }
