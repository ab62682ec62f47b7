"""The check that every speed-up measured on threads rests on."""

from collections.abc import Callable, Iterable

from ..lab import Claim, Data, Estimate, Finding, Missing, all_of, within

_MOST = 1.1


def possible(gains: Callable[[Data], Iterable[Estimate]], of_what: str, evidence: str) -> Claim:
    """Each of the `gains` is a speed-up of the same work, over the threads that shared it."""

    def judge(data: Data) -> Finding:
        if not (shares := list(gains(data))):
            raise Missing("only one thread was timed")
        holds = all_of(within(share, most=_MOST) for share in shares)
        ours = f"{max(shares, key=lambda share: share.value):.2f} a thread, at most"
        return Finding.of(holds, ours, data.samples.basis)

    return Claim(
        "No speed-up is more than its threads can give",
        "",
        f"at most {_MOST} a thread",
        f"{of_what} More shows that the machine was busy while one thread was timed.",
        judge,
        own=True,
        evidence=evidence,
    )
