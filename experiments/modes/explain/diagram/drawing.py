"""Gives a layout its sizes, in pixels. Lines of the grid that nothing uses take no room."""

from collections.abc import Sequence
from typing import NamedTuple

from .....common.modes.own.trace import Operation
from ..formulas import Named, addition
from .grid import Kind, Layout, Point, Wire

_GAP, _MARGIN, _LETTER = 15, 3, 8
_LONGEST_SUM = 8
_SIZES: dict[Kind, Point] = {
    "top": (44, 26),
    "bottom": (44, 26),
    "left": (28, 22),
    "right": (28, 22),
    "xor": (20, 20),
    "arithmetic": (34, 24),
    "cipher": (44, 36),
}


class Shape(NamedTuple):
    kind: Kind
    label: str
    x: int
    y: int
    """Of its centre."""
    width: int
    height: int


class Arrow(NamedTuple):
    points: list[Point]
    branches: bool
    """Whether it starts on another arrow."""
    carries_state: bool


class Drawing(NamedTuple):
    width: int
    height: int
    shapes: list[Shape]
    values: list[list[Arrow]]
    """The arrows that carry each value. Those of different values never join."""


def draw(layout: Layout, steps: Sequence[Named]) -> Drawing:
    """The layout once for each of `steps`, side by side, each taking the state of the last."""
    kinds, places = layout.graph.kinds, layout.places
    labels = [[*it.inputs, *map(_label, it.trace.operations), *it.outputs] for it in steps]
    sizes = {node: _size(kind, labels[-1][node]) for node, kind in kinds.items()}
    (xs, width), (ys, height) = (_axis(layout, sizes, axis) for axis in (0, 1))
    sides = [xs[places[node][0]] for node, kind in kinds.items() if kind in ("left", "right")]
    stride = max(sides) - min(sides) if sides else width + 3 * _GAP

    shapes: list[Shape] = []
    values: dict[tuple[int, int], list[Arrow]] = {}
    for at, names in enumerate(labels):
        for node, (x, y) in places.items():
            if not (at and kinds[node] == "left"):
                centre = xs[x] + at * stride, ys[y]
                shapes.append(Shape(kinds[node], names[node], *centre, *sizes[node]))
        for wire in layout.wires:
            points = [(xs[x] + at * stride, ys[y]) for x, y in _corners(wire)]
            if not (branches := wire.points[0] != places[wire.source]):
                points[0] = _on_edge(points[0], points[1], sizes[wire.source])
            points[-1] = _on_edge(points[-1], points[-2], sizes[wire.target])
            state = kinds[wire.source] == "left" or kinds[wire.target] == "right"
            values.setdefault((at, wire.source), []).append(Arrow(points, branches, state))
    return Drawing(width + stride * (len(steps) - 1), height, shapes, list(values.values()))


def _label(operation: Operation) -> str:
    if operation.name == "add":
        text = addition(operation.amount)
        return text if len(text) <= _LONGEST_SUM else f"{text[:_LONGEST_SUM]}…"
    return {"xor": "", "double": "× 2", "encrypt": "E", "decrypt": "D"}[operation.name]


def _size(kind: Kind, label: str) -> Point:
    width, height = _SIZES[kind]
    return max(width, _LETTER * len(label) + 10), height


def _axis(layout: Layout, sizes: dict[int, Point], axis: int) -> tuple[dict[int, int], int]:
    """Where each line of the grid lies, and the length of them all."""
    reach = {point[axis]: 0 for wire in layout.wires for point in _corners(wire)}
    for node, place in layout.places.items():
        reach[place[axis]] = max(reach.get(place[axis], 0), sizes[node][axis] // 2)
    positions, edge = {}, _MARGIN
    for line in sorted(reach):
        positions[line] = edge + reach[line]
        edge += 2 * reach[line] + _GAP
    return positions, edge - _GAP + _MARGIN


def _corners(wire: Wire) -> list[Point]:
    """With its two ends."""
    points = wire.points
    triples = zip(points, points[1:], points[2:], strict=False)
    return [points[0], *(b for a, b, c in triples if a[0] != c[0] and a[1] != c[1]), points[-1]]


def _on_edge(centre: Point, toward: Point, size: Point) -> Point:
    x, y = (c + ((t > c) - (t < c)) * s // 2 for c, t, s in zip(centre, toward, size, strict=True))
    return x, y
