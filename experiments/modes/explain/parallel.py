"""What can run in parallel, as the traces show."""

from ....common.modes.base import MAX_PROCESSES, Request
from ....common.modes.own.seeking import kernel_for
from ....common.modes.own.trace import Trace
from .example import BLOCK, Example


def in_parallel(example: Example, step: Trace) -> str:
    if kernel_for(step, Request("aes", bytes(BLOCK), b"")).seek:
        spread = "A chain can start at any block, so it is spread over all threads or workers."
        return f"{_calls(step)}. {spread}"
    chains = "" if example.twin.sketch else " There is one chain."
    if example.chains > 1:
        chains = f" Its chains, up to {MAX_PROCESSES}, run in parallel."
    if step.waiting_calls:
        return f"{_calls(step)}, so a chain is serial.{chains}"
    overlap = ", where its cipher calls overlap" * bool(step.calls)
    stays = f"But each state needs the one before, so a chain stays on one core{overlap}."
    return f"{_calls(step)}. {stays}{chains}"


def _calls(step: Trace) -> str:
    if not step.calls:
        return "The step never calls the cipher"
    if not step.waiting_calls:
        return "No cipher call waits for an earlier block's"
    which = "Each block's cipher call waits"
    if step.calls > 1:
        which = f"Of each block's {step.calls} cipher calls, {step.waiting_calls} must wait"
    return f"{which} for the same call of an earlier block"
