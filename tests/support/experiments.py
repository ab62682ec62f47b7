"""Short runs of experiments, and data made up to try their rules on."""

from dataclasses import replace
from unittest import mock

from click.testing import CliRunner
from counterchain.coordinator.runtime.config import ExecutorConfig
from counterchain.experiments import cli
from counterchain.experiments.lab import Data, Sample, Samples, Timing, Verdict, campaign
from counterchain.experiments.lab.campaign import run_experiments
from counterchain.experiments.profiles import load_profile
from counterchain.experiments.report.page import write_report


def invoke(*arguments):
    result = CliRunner().invoke(cli.experiment, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def fixed_seed():
    """Or a statistical check would fail by chance, as often as its stated false alarms."""
    return mock.patch.object(campaign, "secrets", mock.Mock(randbits=lambda _: 1))


def run_once(folder, *experiments):
    """Time each case of a quick run once, with no workers. Returns the sections by name."""
    short = list(map(_once, experiments))
    with fixed_seed():
        assert run_experiments(
            short, folder, ExecutorConfig(threads=1), load_profile("today"), True, {}
        )
    return {section.experiment.name: section for section in write_report(folder, short)[1]}


def _once(experiment):
    def trials(lab):
        return (trial._replace(repeats=1, warm_up=False) for trial in experiment.trials(lab))

    return replace(experiment, trials=trials)


def reproduced(experiment, data):
    return {
        claim.statement
        for claim in experiment.claims
        if claim.finding(data).verdict is Verdict.REPRODUCED
    }


def made_up(section, seconds, cores):
    """A run on a machine of `cores`, in which each case took exactly the given time."""
    run = section.data.run
    conditions = replace(run.conditions, machine=replace(run.conditions.machine, cores=cores))
    samples = (
        Sample(case, repeat, Timing(seconds=s, backend="any"))
        for case, s in seconds.items()
        for repeat in range(2)
    )
    return Data(replace(run, conditions=conditions), Samples(samples), {})
