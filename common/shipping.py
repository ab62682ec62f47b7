"""A task as a message, and back: what any executor on other machines does at both ends."""

from collections.abc import Sequence

from . import share
from .errors import CounterchainError
from .payloads import FileRange, OpenFile, Payload, gather, scatter
from .tasks import TAG_BYTES, Kernel, Outcome, Tagging, Task, execute
from .wire import Malformed, Refusal, Result, Run


def pack(task: Task, id: int) -> tuple[Run, memoryview | None]:
    """The message for a task, and its payload unless the worker reads the data itself."""
    name, cipher, key, backend = task.kernel
    source, source_spans = _on_shared_storage(task.data)
    target, target_spans = _on_shared_storage(task.target or ())
    run = Run(
        id,
        name,
        cipher,
        backend or "",
        key,
        task.states,
        task.stride,
        task.lanes.start,
        len(task.lanes),
        task.target is not None,
        float(task.hold),
        *(task.tagging or (b"", 0, False)),
        source.shared_name if source else "",
        source.stamp if source else "",
        source_spans,
        target.shared_name if target else "",
        target_spans,
    )
    return run, None if source else gather(task.data)


def perform(run: Run, payload: memoryview | None, folder: str | None) -> Outcome:
    """Do what a message asks, in a process that may use the shared `folder`."""
    if run.source:
        payload = share.read(folder, run.source, run.source_stamp, run.source_spans)
    data = () if payload is None else (payload,)
    if not run.target:
        return execute(_unpack(run, data, ()))
    with share.writing(folder, run.target, run.target_spans) as target:
        if not target or sum(map(len, target)) != sum(map(len, data)):
            raise CounterchainError("was sent a target of the wrong size")
        return execute(_unpack(run, data, target))


def result(run: Run, outcome: Outcome, busy: float, queued: float = 0.0) -> Result:
    states, tags, _, backend, compute, *_ = outcome
    return Result(run.id, states, tags, backend, compute, busy, queued)


def refusal(run: Run, error: BaseException) -> Refusal:
    """Of an unforeseen error only the type is told: its text might hold a key."""
    if isinstance(error, CounterchainError):
        return Refusal(run.id, error.message[:1000], error.hint)
    return Refusal(run.id, f"failed with {type(error).__name__}", "")


def check(task: Task, result: Result, output: memoryview | None) -> None:
    """Raise `Malformed` unless every part of a reply has the size that the task calls for."""
    returns_output = task.target is not None and not _on_shared_storage(task.target)[0]
    if (
        len(result.states) != len(task.states)
        or len(result.tags) != (TAG_BYTES * len(task.lanes) if task.tagging else 0)
        or (None if output is None else len(output)) != (task.size if returns_output else None)
    ):
        raise Malformed("sent a reply of the wrong size")


def land(
    task: Task,
    result: Result,
    output: memoryview | None,
    worker: str,
    times: tuple[float, float],
    attempts: int = 1,
) -> Outcome:
    """Put a checked reply's output where the task wants it. `times` are sent and received."""
    if task.target and output is not None:
        scatter(output, task.target)
        output = None
    _, states, tags, backend, compute, busy, queued = result
    return Outcome(states, tags, output, backend, compute, worker, busy, queued, *times, attempts)


def _on_shared_storage(parts: Sequence[Payload]) -> tuple[OpenFile | None, tuple[int, ...]]:
    ranges = [part for part in parts if isinstance(part, FileRange) and part.file.shared_name]
    if not ranges:
        return None, ()
    return ranges[0].file, tuple(n for part in ranges for n in (part.offset, part.length))


def _unpack(run: Run, data: tuple[Payload, ...], target: tuple[Payload, ...]) -> Task:
    return Task(
        Kernel(run.kernel, run.cipher, run.key, run.backend or None),
        run.states,
        data,
        run.stride,
        target if run.keep_output else None,
        range(run.first_lane, run.first_lane + run.lanes),
        Tagging(run.tag_key, run.tag_segment, run.tag_output) if run.tag_key else None,
    )
