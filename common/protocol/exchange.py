"""A task as a message and back: what both ends do, whichever transport lies between them."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from time import perf_counter

from ..errors import CounterchainError
from ..kernels import SPAN_KERNELS, TAG_BYTES, Kernel, Tagging
from ..ranges import Data, Range, SharedName, gather
from ..storage import shared
from ..streaming import execute_span
from ..tasks import Result, Task, digest_of, execute
from . import wire

_Runner = Callable[[Task], Result]


def encode_task(task: Task, id: int, digest_key: bytes = b"") -> tuple[wire.Run, memoryview | None]:
    """The message for a task, and its payload: the data, unless the worker reads that itself."""
    name, cipher, key, backend, tagging = task.kernel[:5]
    lanes = task.states, task.stride, task.lanes.start, len(task.lanes)
    fields = id, name, cipher, backend or "", key, *lanes, task.keep_output, 0.0
    run = wire.Run(*fields, *(tagging or ()))
    if digest_key:
        run = run._replace(digest_key=digest_key)
    lead = None
    if file := shared_name(task.target):
        spans, lead = _spans(task.target), memoryview(file.lead) or None
        run = run._replace(target=file.path, target_spans=spans, upload=file.upload, part=file.part)
    if file := shared_name(task.data):
        spans = _spans(task.data)
        run = run._replace(source=file.path, source_identity=file.identity, source_spans=spans)
        return run, lead
    return run, gather(task.data)


def needs_spans(run: wire.Run) -> bool:
    """Whether only a worker with the feature `spans` may be sent this."""
    return run.kernel in SPAN_KERNELS or shared.on_s3(run.source)


def _run_once(task: Task) -> Result:
    return execute(task, may_overwrite=True)


def answer(
    run: wire.Run, payload: memoryview | None, folder: str | None, runner: _Runner = _run_once
) -> tuple[wire.Result | wire.Refusal, memoryview | None]:
    """Do what a message asks, with the shared `folder` if any. This may overwrite the payload."""
    try:
        perform = _perform_span if run.kernel in SPAN_KERNELS else _perform
        return perform(run, payload, folder, runner)
    except CounterchainError as error:
        return wire.Refusal(run.id, error.message[:1000], error.hint), None
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A kernel's panic is no `Exception`. Its text might hold a key.
        return wire.Refusal(run.id, f"failed with {type(error).__name__}", ""), None


def _perform(
    run: wire.Run, payload: memoryview | None, folder: str | None, runner: _Runner
) -> tuple[wire.Result, memoryview | None]:
    begun = perf_counter()
    if run.source:
        with shared.reading(folder, run.source, run.source_identity, run.source_spans) as parts:
            result = runner(_decode_task(run, parts))
    else:
        result = runner(_decode_task(run, () if payload is None else (payload,)))
    output = result.output
    if run.target and run.keep_output and output is not None:
        shared.write(folder, run.target, run.target_spans, output)
    if run.digest_key and output is not None:  # Last, to cover the bytes until they were stored.
        result.digest = digest_of(output, run.digest_key)
    return _reply(run.id, result, begun), output if run.keep_output and not run.target else None


def _perform_span(
    run: wire.Run, lead: memoryview | None, folder: str | None, runner: _Runner
) -> tuple[wire.Result, None]:
    begun = perf_counter()
    with ExitStack() as stack:
        source = shared.reading(folder, run.source, run.source_identity, run.source_spans)
        task = _decode_task(run, stack.enter_context(source))
        if run.keep_output:
            name = SharedName(run.target, "", run.upload, run.part, bytes(lead or b""))
            task.target = stack.enter_context(shared.writing(folder, name, run.target_spans))
        result = execute_span(task, run.digest_key, runner)
    return _reply(run.id, result, begun), None


def answer_here(task: Task, id: int, digest_key: bytes) -> wire.Result:
    """In a worker's place, for a span whose input workers can no longer read."""
    begun = perf_counter()
    return _reply(id, execute_span(task, digest_key), begun)


def _reply(id: int, result: Result, begun: float) -> wire.Result:
    times = result.compute, perf_counter() - begun, 0.0
    facts = result.states, result.tags, result.backend, *times, result.digest, result.receipt
    return wire.Result(id, *facts)


def _decode_task(run: wire.Run, data: tuple[Data, ...]) -> Task:
    tagging = Tagging(run.tag_key, run.tag_segment, run.tag_output) if run.tag_key else None
    return Task(
        Kernel(run.kernel, run.cipher, run.key, run.backend or None, tagging),
        run.states,
        data,
        run.stride,
        range(run.first_lane, run.first_lane + run.lanes),
        keep_output=run.keep_output or bool(run.digest_key),
    )


def check_reply(task: Task, reply: wire.Result, output: memoryview | None) -> None:
    """Raise `Malformed` unless every part of a reply has the size that the task calls for."""
    target = shared_name(task.target)
    output_bytes = task.output_bytes if task.keep_output and not target else None
    if (
        bool(reply.receipt) != bool(target and target.upload)
        or len(reply.states) != len(task.states)
        or len(reply.tags) != (TAG_BYTES * len(task.lanes) if task.kernel.tagging else 0)
        or (None if output is None else len(output)) != output_bytes
    ):
        raise wire.Malformed("sent a reply of the wrong size")


def decode_result(
    reply: wire.Result,
    output: memoryview | None,
    worker: str,
    sent: float,
    received: float,
    attempts: int,
) -> Result:
    _, states, tags, backend, compute, busy, queued, digest, receipt = reply
    result = Result(
        states, tags, output, backend, compute, worker, busy, queued, sent, received, attempts
    )
    result.digest, result.receipt = digest, receipt
    return result


def shared_name(parts: Sequence[Data]) -> SharedName | None:
    """The file that holds these parts, if workers open it themselves."""
    return parts[0].store.shared if parts and isinstance(parts[0], Range) else None


def _spans(parts: Sequence[Data]) -> tuple[int, ...]:
    ranges = (part for part in parts if isinstance(part, Range))
    return tuple(number for part in ranges for number in (part.offset, part.length))
