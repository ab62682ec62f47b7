"""A diagram before it has sizes: each node is a point on a grid, with free lines between them."""

from typing import Literal, NamedTuple

PITCH = 4
"""From one row or column of nodes to the next."""

Point = tuple[int, int]
Kind = Literal["top", "bottom", "left", "right", "xor", "arithmetic", "cipher"]
"""The first four are inputs and outputs, by the edge that they lie on."""


class Graph(NamedTuple):
    """Its nodes are numbered like a trace's values, and then come the outputs."""

    kinds: dict[int, Kind]
    links: list[tuple[int, int]]
    """From a node to one that uses its value."""


Places = dict[int, Point]


class Wire(NamedTuple):
    source: int
    target: int
    points: list[Point]
    """It starts at its source, or branches from another wire of that source."""


class Layout(NamedTuple):
    graph: Graph
    places: Places
    wires: list[Wire]
    cost: float
    """The lower, the easier it is to follow."""
