"""The page: a mode's diagrams, a picture under it, a flipped bit, and the walk."""

import re
from collections.abc import Callable
from typing import NamedTuple

from markupsafe import Markup, escape

from ....common.modes.own.trace import Trace
from ....common.platform.console import printable
from ...report.templates import fill
from ..blocks import split
from . import formulas, picture
from .damage import flip
from .diagram import placement
from .diagram.drawing import Drawing, draw
from .diagram.grid import Layout
from .example import BLOCK, Example
from .formulas import Named
from .parallel import in_parallel
from .walk import walk

_ROW, _COLUMN = 39, 29
"""The flipped bit's pixel: in the padlock's body, and in the middle one of three chains."""
_HALF_PAGE, _PHONE = 550, 500
"""The widest drawings that can still be read there, in their own pixels."""


class Diagram(NamedTuple):
    title: str
    caption: str
    equations: list[str]
    wide: Drawing | None = None
    """None if the trace is too large to draw."""
    narrow: Drawing | None = None
    """For a phone, if that needs another."""


def page(example: Example) -> str:
    plain = picture.padlock()
    ciphertext = example.encrypt(plain)
    encrypted = ciphertext[example.head :][: len(plain)]
    pictures = {"plain": picture.pixels_of(plain), "encrypted": picture.pixels_of(encrypted)}
    damage = None
    if example.decrypt(ciphertext) == plain:
        damage = flip(example, plain, ciphertext, BLOCK * (_ROW * picture.WIDTH + _COLUMN))
        if damage.plain is not None:
            pictures["damaged"] = picture.pixels_of(damage.plain)
            pictures["changes"] = picture.changes(plain, damage.plain)
    return fill(
        "mode.html",
        title=example.name,
        example=example,
        file=printable(example.mode.file),
        steps=_steps(example),
        ends=_ends(example),
        pictures={name: picture.png(pixels) for name, pixels in pictures.items()},
        blocks=len(plain) // BLOCK,
        different={"plain": _different(plain), "encrypted": _different(encrypted)},
        damage=damage,
        flipped=(100 * (_COLUMN + 0.5) / picture.WIDTH, 100 * (_ROW + 0.5) / picture.HEIGHT),
        doubles=any(it.name == "double" for it in example.traces.encrypt.operations),
        stages=walk(example),
        typeset=_typeset,
    )


def _different(data: bytes) -> int:
    return len(set(split(data, BLOCK)))


def _equations(named: Named) -> list[str]:
    return [str(it) for it in formulas.equations(named) if it.names]


def _steps(example: Example) -> list[Diagram]:
    """Both directions, with as many steps in each."""
    titles = {"Encrypting": True, "Decrypting": False}
    steps = [[formulas.step(example.traces, it, n, n) for n in (1, 2, 3)] for it in titles.values()]
    layouts = [placement.of_step(it[0].trace) for it in steps]

    def drawings(counts: tuple[int, ...], room: int) -> list[Drawing | None]:
        for count in counts:
            pairs = zip(layouts, steps, strict=True)
            found = [draw(layout, named[:count]) if layout else None for layout, named in pairs]
            if all(it.width <= room for it in found if it):
                break
        return found

    diagrams = []
    sizes = drawings((3, 2), _HALF_PAGE), drawings((2, 1), _PHONE)
    for title, (first, *_), wide, narrow in zip(titles, steps, *sizes, strict=True):
        equations = [it for it in _equations(first) if it not in formulas.unchanged(first)]
        diagrams.append(Diagram(title, in_parallel(example, first.trace), equations, wide, narrow))
    return diagrams


def _ends(example: Example) -> list[Diagram]:
    """How chains start, and how the tag is made."""
    traces, twin, chains, found = example.traces, example.twin, example.chains, []
    if traces.state_blocks > 1:
        chains = min(chains, 2)
    of = f" This shows {chains} chains." if chains > 1 else ""

    def add(title: str, caption: str, named: Named, lay: Callable[[Trace], Layout | None]) -> None:
        drawing = draw(layout, [named]) if (layout := lay(named.trace)) else None
        found.append(Diagram(title, caption + of, _equations(named), drawing))

    if traces.starts:
        start = formulas.start(traces, twin.iv, chains)
        title = "How chains start" if chains > 1 else "How the chain starts"
        add(title, "A chain's start is its first state.", start, placement.of_start)
    if traces.finishes:
        finish = formulas.finish(traces, twin.iv, chains, twin.tag)
        caption = f"A chain's tail is its last state. The {twin.tag} is appended, and checked."
        add(f"How the {twin.tag} is made", caption, finish, placement.of_finish)
    return found


def _typeset(text: str, svg: bool = False) -> Markup:
    """With XOR's sign, subscripts and powers."""
    low, high = r"<sub>\1</sub>", r"<sup>\1</sup>"
    if svg:
        low, high = (rf'<tspan class="{it}">\1</tspan>' for it in ("sub", "sup"))
    html = str(escape(text)).replace("^", "⊕").replace("- ", "− ")
    html = re.sub(r"(?:(?<=\b[A-Z])|(?<=start)|(?<=tail)|(?<=\b[wxy]))(\d+)", low, html)
    return Markup(re.sub(r"\*\*(\d+)", high, html))
