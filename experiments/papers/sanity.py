"""The check that every speed-up measured on threads rests on."""

from collections.abc import Callable, Iterable

from ..lab import Claim, Data, Estimate, Finding, Missing, all_of, within

_MAX_GAIN = 1.1


def sanity_check(gains: Callable[[Data], Iterable[Estimate]], of_what: str, evidence: str) -> Claim:
    """Each of the `gains` is a speed-up divided by the number of threads that gave it."""

    def judge(data: Data) -> Finding:
        if not (shares := list(gains(data))):
            raise Missing("only one thread was timed")
        holds = all_of(within(share, most=_MAX_GAIN) for share in shares)
        ours = f"{max(shares, key=lambda share: share.value):.2f} a thread, at most"
        return Finding.of(holds, ours, data.samples.basis)

    return Claim(
        "No speed-up is more than its threads can give",
        "",
        f"at most {_MAX_GAIN} a thread",
        f"{of_what} More shows that the machine was busy while one thread was timed.",
        judge,
        own=True,
        evidence=evidence,
    )
