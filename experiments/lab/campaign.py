"""One `experiment run`: several experiments, on one cluster, into one folder."""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from ...common.errors import CounterchainError
from ...common.watcher import Watcher
from ...coordinator.hooks import ExecutorConfig
from ...coordinator.hooks.clusters import Cluster
from ..links import measure_links
from ..profiles import Profile
from .cautions import cautions
from .conditions import Conditions, Machine, Network, Run, now
from .experiment import Experiment
from .progress import Progress
from .results import prepare
from .runner import Runner
from .store import Store
from .worker_pool import WorkerPool


class _Warnings(Watcher):
    def warn(self, message: str) -> None:
        Progress("warning").say(message)


def run_experiments(
    experiments: Sequence[Experiment],
    results: Path,
    config: ExecutorConfig,
    profile: Profile,
    quick: bool,
    settings: Mapping[str, str],
) -> bool:
    """Measure, or carry on measuring. Returns whether every experiment is finished."""
    if config.dask:
        raise CounterchainError(
            "experiments pin each task to a worker, which --dask does not",
            "use --workers N or --cluster FILE",
        )
    options = _options(experiments, settings)
    profiles = {
        each.name: each.resolve_profile(options[each.name], profile, config)
        if each.resolve_profile
        else profile
        for each in experiments
    }
    network, machine = Network.current(bool(config.cluster), profile), Machine.this()
    say = Progress("laboratory").say
    with ExitStack() as stack:
        executor = stack.enter_context(closing(config.open(_Warnings())))
        pool = WorkerPool(Cluster.behind(executor))
        pool.wait_for_all(say)
        hosts = tuple(pool.names) if config.cluster else ()
        links = measure_links(pool.cluster) if pool.cluster and not network.emulated else None
        workers, started = pool.describe(), now()

        def planned(experiment: Experiment) -> tuple[Store, Run]:
            chosen, used = options[experiment.name], profiles[experiment.name]
            asked = Conditions(used, quick, network, len(pool.names), hosts, machine, chosen)
            seed = secrets.randbits(32)
            run = Run(conditions=asked, seed=seed, started=started, workers=workers, links=links)
            return Store(results, experiment), run

        plan = [planned(experiment) for experiment in experiments]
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
