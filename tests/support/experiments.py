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


def check_one_rule(section):
    """Each case of the section's run has one sample, so only a claim that pools cases decides."""
    data = section.data
    untimed = Data(data.run, Samples([]), data.observations)
    assert section.headline
    for claim in section.experiment.claims:
        if claim.finding(untimed).verdict is Verdict.NOT_TESTABLE:
            verdict, ours, *_ = claim.finding(data)
            if verdict in (Verdict.REPRODUCED, Verdict.NOT_REPRODUCED):
                assert "\N{EN DASH}" in ours and "one sample" not in ours, claim.statement
            assert claim.own or claim.rests_on or verdict is Verdict.NOT_TESTABLE, claim.statement
        if not section.omissions and claim.evidence:
            assert claim.evidence in [shown.exhibit.name for shown in section.exhibits]


def with_a_busy_baseline(section, busy):
    """The verdicts on speed, if the `busy` cases were timed while the machine ran at a third."""
    seconds = {case: 3.0 if busy(case) else 1.0 for case in section.data.samples.by_case()}
    data = made_up(section, seconds, cores=2)
    found = (claim.finding(data) for claim in section.experiment.claims if claim.rests_on)
    return {each.verdict for each in found} - {Verdict.NOT_TESTABLE}
