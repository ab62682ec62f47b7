"""A task as a message, and back: what any executor on other machines does at both ends."""

from collections.abc import Sequence
from time import perf_counter

from ..errors import CounterchainError
from ..ranges import FileRange, OpenFile, Payload, gather, scatter
from ..storage import share
from ..tasks import TAG_BYTES, Kernel, Outcome, Tagging, Task, execute
from .wire import Malformed, Refusal, Result, Run


def pack(task: Task, id: int) -> tuple[Run, memoryview | None]:
    """The message for a task, and its payload unless the worker reads the data itself."""
    (name, cipher, key, backend), states, data, stride, target, lanes, tagging, _, hold, _ = task
    keep, first = target is not None, lanes.start
    fields = id, name, cipher, backend or "", key, states, stride, first, len(lanes), keep
    run = Run(*fields, float(hold), *(tagging or ()))
    if file := _on_shared_storage(target):
        run = run._replace(target=file.shared_name, target_spans=_spans(target or ()))
    if file := _on_shared_storage(data):
        source = file.shared_name
        return run._replace(
            source=source, source_identity=file.identity, source_spans=_spans(data)
        ), None
    return run, gather(data)


def answer(
    run: Run, payload: memoryview | None, folder: str | None
) -> tuple[Result | Refusal, memoryview | None]:
    """Do what a message asks, with the shared `folder` if any. This may overwrite the payload."""
    try:
        return _perform(run, payload, folder)
    except CounterchainError as error:
        return Refusal(run.id, error.message[:1000], error.hint), None
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A kernel's panic is no `Exception`. Its text might hold a key.
        return Refusal(run.id, f"failed with {type(error).__name__}", ""), None


def _perform(
    run: Run, payload: memoryview | None, folder: str | None
) -> tuple[Result, memoryview | None]:
    begun = perf_counter()
    if run.source:
        payload = share.read(folder, run.source, run.source_identity, run.source_spans)
    states, tags, output, backend, compute, *_ = execute(_unpack(run, payload), may_overwrite=True)
    if run.target and output is not None:
        share.write(folder, run.target, run.target_spans, output)
        output = None
    return Result(run.id, states, tags, backend, compute, perf_counter() - begun, 0.0), output


def _unpack(run: Run, payload: memoryview | None) -> Task:
    return Task(
        Kernel(run.kernel, run.cipher, run.key, run.backend or None),
        run.states,
        () if payload is None else (payload,),
        run.stride,
        () if run.keep_output else None,
        range(run.first_lane, run.first_lane + run.lanes),
        Tagging(run.tag_key, run.tag_segment, run.tag_output) if run.tag_key else None,
    )


def check(task: Task, result: Result, output: memoryview | None) -> None:
    """Raise `Malformed` unless every part of a reply has the size that the task calls for."""
    target = task.target
    returns_output = target is not None and not _on_shared_storage(target)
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


def _on_shared_storage(parts: Sequence[Payload] | None) -> OpenFile | None:
    """The file that holds these parts, if workers open it themselves."""
    if parts and isinstance(first := parts[0], FileRange) and first.file.shared_name:
        return first.file
    return None


def _spans(parts: Sequence[Payload]) -> tuple[int, ...]:
    ranges = (part for part in parts if isinstance(part, FileRange))
    return tuple(number for part in ranges for number in (part.offset, part.length))
