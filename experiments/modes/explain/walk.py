"""A short message on its way through a mode, with every value."""

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....common.modes.base import Request
from ....common.modes.own.plans import layout
from ....common.modes.own.trace import Operation, Trace
from ....common.modes.padding import pad
from ....common.modes.registry import prepare
from ....common.platform.console import printable
from ..blocks import split
from . import formulas
from .example import BLOCK, Example
from .formulas import Named

_REPEATED, _ENDING = b"Attack at dawn! ", b"Or noon."
_MAX_LINES = 16
"""Of a longer trace, only the results are shown."""


class Row(NamedTuple):
    label: str
    value: bytes
    remark: str = ""


class Stage(NamedTuple):
    title: str
    text: str
    groups: list[list[Row]]
    command: str = ""


def walk(example: Example) -> list[Stage]:
    message = _REPEATED * (2 * example.chains - 1 if example.chains > 1 else 2)
    message += _ENDING.ljust(BLOCK) if example.twin.whole_blocks else _ENDING
    whole = len(message) - len(message) % BLOCK
    padded = message if example.traces.stream else message[:whole] + pad(message[whole:], BLOCK)
    stages = [_key(example), _message(example, message, padded)]
    if example.twin.keying:
        request = example.twin.keying(prepare(**example.options)[1], len(message))
        stages += _chains(example, request, split(padded, BLOCK))
    return [*stages, _output(example, message, len(padded))]


def _rows(names: Sequence[str], data: bytes) -> list[Row]:
    return [Row(name, block) for name, block in zip(names, split(data, BLOCK), strict=True)]


def _key(example: Example) -> Stage:
    key, iv = example.options["key"], example.options["iv"] or b""
    halves = ["key"] if len(key) == BLOCK else ["key, first half", "key, second half"]
    names = formulas.block_names(example.traces, "IV") if len(iv) > BLOCK else ["IV"] * bool(iv)
    text = "This throwaway key is public: protect nothing with it."
    if example.twin.keying:
        text += " E is AES-128 under the key, and D its inverse."
    return Stage("The key", text, [_rows(halves, key) + _rows(names, iv)])


def _message(example: Example, message: bytes, padded: bytes) -> Stage:
    text = f"Its {len(message)} bytes are cut into blocks of {BLOCK}. "
    if added := len(padded) - len(message):
        text += f"Padding (PKCS#7) fills the last with {added} bytes of value {added}."
    elif example.twin.whole_blocks:
        text += "There is no padding: the mode takes only whole blocks."
    else:
        text += "There is no padding: the last block is short, and its output is cut to match."
    rows = [
        Row(f"P{n}", block, f'"{said.decode()}"')
        for n, (block, said) in enumerate(
            zip(split(padded, BLOCK), split(message, BLOCK), strict=True), 1
        )
    ]
    return Stage("The message", text, [rows])


def _worked(named: Named, request: Request, inputs: bytes) -> tuple[list[Row], bytes]:
    """A trace's equations with their values, and its outputs."""
    trace, equations = named.trace, formulas.equations(named)
    outputs = trace.evaluate(request, inputs)
    if len(equations) > _MAX_LINES:
        return _rows(named.outputs, outputs), outputs
    rows = [Row(str(it), trace.only([it.value]).evaluate(request, inputs)) for it in equations]
    return rows, outputs


def _chains(example: Example, request: Request, blocks: list[bytes]) -> Iterator[Stage]:
    twin, traces, size = example.twin, example.traces, len(request.iv)
    length, chains = layout(len(blocks), example.chains)
    iv_names = formulas.block_names(traces, twin.iv)

    groups = [_rows(iv_names, request.iv)] if twin.setup else []
    if twin.sends_iv:
        head = Named(Trace(1, (Operation("encrypt", (0,)),), (1,)), iv_names, ["C0"])
        groups[0] += _worked(head, request, request.iv)[0]
    firsts, first_names, text = request.iv, iv_names, twin.setup
    if traces.starts:
        start = formulas.start(traces, twin.iv, chains)
        rows, firsts = _worked(start, request, request.iv)
        groups, first_names = [*groups, rows], start.outputs
    if chains > 1:
        text = (
            f"The {len(blocks)} blocks are dealt to {chains} chains, {length} to each in order. "
            f"Each chain has a first state of its own. {text}"
        )
    if groups:
        yield Stage("The first states" if chains > 1 else "The first state", text.strip(), groups)

    tails = b""
    for j in range(chains):
        state, names = firsts[j * size : (j + 1) * size], first_names[j * size // BLOCK :]
        names = list(map(" = ".join, zip(formulas.state_names(traces, 0), names, strict=False)))
        groups = [] if example.stateless else [_rows(names, state)]
        for place, block in enumerate(blocks[j * length : (j + 1) * length], 1):
            rows, state = _step(example, request, state, block, place, j * length + place)
            groups.append(rows)
        tails += state
        title = "The blocks" if example.stateless else "The chain"
        title = f"Chain {j + 1}" if chains > 1 else title
        yield Stage(title, "" if j else _about_steps(example), groups)

    if traces.finishes:
        finish = formulas.finish(traces, twin.iv, chains, twin.tag)
        text = f"A chain's last state is its tail. The {twin.tag} is appended to the ciphertext."
        given = _rows(finish.inputs[traces.state_blocks :], tails)
        rows, _ = _worked(finish, request, request.iv + tails)
        yield Stage(f"The {twin.tag}", text, [given, rows])


def _about_steps(example: Example) -> str:
    text = "Each step takes the state and a block, and gives the next state and a block."
    if example.stateless:
        text = "Each block is encrypted alone: nothing passes from one to the next."
    if len(formulas.equations(formulas.step(example.traces, True, 1, 1))) > _MAX_LINES:
        text += (
            f" It has {len(example.traces.encrypt.operations)} operations: these are its results."
        )
    return f"{text} ^ is XOR."


def _step(
    example: Example, request: Request, state: bytes, block: bytes, place: int, number: int
) -> tuple[list[Row], bytes]:
    """Its rows, and the next state."""
    step = formulas.step(example.traces, True, place, number)
    rows, outputs = _worked(step, request, state + block.ljust(BLOCK, b"\0"))
    rows = [row for row in rows if row.label not in formulas.unchanged(step)]
    if len(block) < BLOCK:
        rows.insert(0, Row(f"P{number}, filled with zeros", block.ljust(BLOCK, b"\0")))
        rows.append(Row(f"C{number}, cut to length", outputs[-BLOCK:][: len(block)]))
    return rows, outputs[:-BLOCK]


def _output(example: Example, message: bytes, size: int) -> Stage:
    ciphertext, head = example.encrypt(message), example.head
    blocks = split(ciphertext[head : head + size], BLOCK)
    rows = _rows(["C0"] * bool(head), ciphertext[:head])
    for at, block in enumerate(blocks):
        first = blocks.index(block)
        rows.append(Row(f"C{at + 1}", block, f"equal to C{first + 1}" if first < at else ""))
    if tag := ciphertext[head + size :]:
        rows.append(Row(example.twin.tag, tag))

    text = f"It has {len(ciphertext)} bytes. "
    if len(set(blocks)) < len(blocks):
        text += "Some blocks are equal, for anyone to see. "
    else:
        text += "The equal plaintext blocks gave different ciphertext. "
    if example.decrypt(ciphertext) == message:
        text += "Decrypting it gives the message back."
    else:
        text += "Decrypting it does NOT give the message back: the mode is broken."
    return Stage("The ciphertext", text, [rows], _command(example, message))


def _command(example: Example, message: bytes) -> str:
    """For a shell to print the same ciphertext."""
    mode, iv = example.mode, example.options["iv"]
    options = f" --chains {example.chains}" * (example.chains > 1) + " --insecure" * bool(
        mode.weakness
    )
    lines = [
        f"printf %s {_word(message.decode())} |",
        f"  counterchain raw encrypt{options} \\",
        f"  --mode {_word(printable(mode.file or mode.name))} \\",
        *([f"  --iv-hex {_word(iv.hex())} \\"] if iv else []),
        f"  --key-hex {example.options['key'].hex()} | od -An -v -tx1",
    ]
    return "\n".join(lines)


def _word(text: str) -> str:
    """One word for a shell, on as many lines as it needs."""
    step = 4 * BLOCK
    return "\\\n".join(shlex.quote(text[at : at + step]) for at in range(0, len(text), step))
