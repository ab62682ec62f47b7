"""What can run in parallel, as the traces show."""

from ....common.modes.base import MAX_PROCESSES
from ....common.modes.own.trace import Trace
from .trial import Trial


def in_parallel(trial: Trial, step: Trace) -> str:
    if not step.calls:
        return "The step never calls the cipher, so no block waits for it."
    if not step.waits:
        return "No cipher call waits for an earlier block's, so all blocks can run in parallel."
    waiting = sum(bool((it := step.operation(value)) and it.calls_cipher) for value in step.cyclic)
    which = "Each block's cipher call waits"
    if step.calls > 1:
        which = f"Of each block's {step.calls} cipher calls, {waiting} must wait"
    chains = "" if trial.twin.sketch else " There is one chain."
    if trial.chains > 1:
        chains = f" Its chains, up to {MAX_PROCESSES}, run in parallel."
    return f"{which} for the same call of an earlier block, so a chain is serial.{chains}"
