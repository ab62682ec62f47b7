"""Takes one experiment's samples: warm-up, shuffled order, lost workers, resumption."""

import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any, TypeVar

from ...common.errors import ClusterError
from ...common.platform.status_line import in_time
from ...common.platform.suspension import suspensions
from ...coordinator.hooks import ExecutorConfig
from .conditions import Run, now
from .experiment import Observation, Trial
from .harness import Lab
from .progress import Progress
from .samples import Case, Sample
from .store import RUN, Store
from .worker_pool import WorkerPool

T = TypeVar("T")
Repetition = tuple[Trial, int]
"""A trial and the number of its repeat."""

_ATTEMPTS = 5


def shuffled(trials: Sequence[Trial], seed: int) -> list[Repetition]:
    """Each trial's repeats are spread over the whole run, so that drift hits all alike."""
    draw = random.Random(seed).random
    repetitions = [(trial, repeat) for trial in trials for repeat in range(trial.repeats)]
    return sorted(repetitions, key=lambda each: (each[1] + draw()) / each[0].repeats)


class Runner:
    def __init__(self, store: Store, config: ExecutorConfig, pool: WorkerPool) -> None:
        self._store = store
        self._config = config
        self._pool = pool
        self._run = store.load(RUN, Run)
        self._progress = Progress(store.experiment.name)
        self._suspensions: Callable[[], int] = lambda: 0
        self._durations: dict[Case, float] = {}

    def finish(self) -> bool:
        """Do all that is left and that the workers allow. Returns whether that was everything."""
        if self._run.finished:
            self._progress.say("finished already")
            return True
        with ExitStack() as cleanup:
            cleanup.callback(self._progress.clear)
            lab = Lab(self._run, self._config, self._pool, cleanup)
            cleanup.callback(self._pool.hang_up)
            self._suspensions = cleanup.enter_context(suspensions())
            started = time.monotonic()
            self._pool.refresh(self._log_event)
            trials, repetitions = self._plan(lab)
            cleanup.callback(self._store.sync)
            self._warm_up(trials)
            # A worker that comes back late still has its samples taken.
            while len(left := self._sample(repetitions)) not in (0, len(repetitions)):
                repetitions = left
            missing = [o for o in self._store.experiment.observations if not self._observe(lab, o)]
        if left or missing:
            self._log_event(
                f"{len(left)} samples and {len(missing)} observations await more workers"
            )
            return False
        self._store.finish(self._run)
        self._progress.say(f"finished in {in_time(time.monotonic() - started)}")
        return True

    def _plan(self, lab: Lab) -> tuple[list[Trial], list[Repetition]]:
        """The trials that this cluster is large enough for, and their repetitions not yet run."""
        planned = list(self._store.experiment.trials(lab))
        assert len({trial.case for trial in planned}) == len(planned), "a case is listed twice"
        trials = [trial for trial in planned if trial.workers <= lab.workers]
        taken = {(sample.case, sample.repeat) for sample in self._store.resume()}
        repetitions = shuffled(trials, self._run.seed)
        if taken:
            self._log_event(f"resumed with {len(taken)} of {len(repetitions)} samples saved")
        elif len(trials) < len(planned):
            count = len(planned) - len(trials)
            self._log_event(f"left out {count} cases that need more than {lab.workers} workers")
        return trials, [each for each in repetitions if (each[0].case, each[1]) not in taken]

    def _warm_up(self, trials: list[Trial]) -> None:
        for trial in trials:
            self._progress.show(lambda: "warming up")
            if trial.warm_up:
                self._attempt(trial.measure, trial.workers)

    def _sample(self, repetitions: list[Repetition]) -> list[Repetition]:
        """Take each sample that there are workers for, and return the others."""
        self._pool.refresh(self._log_event)
        remaining = Counter(trial.case for trial, _ in repetitions)
        left = []
        for done, (trial, repeat) in enumerate(repetitions):
            started = time.monotonic()
            timing = self._attempt(trial.measure, trial.workers)
            remaining[trial.case] -= 1
            if timing is None:
                left.append((trial, repeat))
                continue
            self._store.add(Sample(trial.case, repeat, timing))
            duration = time.monotonic() - started
            self._durations[trial.case] = min(duration, self._durations.get(trial.case, duration))
            self._progress.show(partial(self._status, done + 1, len(repetitions), remaining))
        return left

    def _status(self, done: int, total: int, remaining: Counter[Case]) -> str:
        usual = fmean(self._durations.values())
        seconds = sum(count * self._durations.get(case, usual) for case, count in remaining.items())
        return f"{done} of {total} samples, about {in_time(seconds)} left"

    def _observe(self, lab: Lab, observation: Observation[Any]) -> bool:
        """Returns whether nothing more can ever be done about it."""
        if self._store.has(observation.name) or observation.workers > lab.workers:
            return True
        self._progress.show(lambda: f"observing {observation.name}")
        found = self._attempt(partial(observation.observe, lab), observation.workers)
        if found is not None:
            self._store.save(observation.name, found)
        return found is not None

    def _attempt(self, job: Callable[[], T], workers: int) -> T | None:
        """Run a job from its start until nothing interrupts it, or too few workers are left."""
        failures = 0
        while workers <= len(self._pool.up):
            before = self._suspensions()
            try:
                found = job()
            except ClusterError as error:
                if (failures := failures + 1) == _ATTEMPTS or not self._pool.cluster:
                    raise
                self._pool.recover(error, self._log_event)
                continue
            if self._suspensions() == before:
                return found
            self._log_event("the run was suspended during a sample, which is taken again")
        return None

    def _log_event(self, event: str) -> None:
        """Tell the user now, and the report's reader later."""
        self._progress.say(event)
        self._run = replace(self._run, events=(*self._run.events, f"{now()}: {event}"))
        self._store.save(RUN, self._run)
