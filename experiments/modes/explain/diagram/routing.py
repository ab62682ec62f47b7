"""Finds each wire's way across the grid, by A*. Wires avoid nodes, and cross only squarely."""

import heapq
from collections.abc import Iterator

from .grid import Graph, Kind, Layout, Places, Point, Wire

Direction = tuple[int, int]
Heading = tuple[Point, Direction]
"""A point, and the way that a wire came to it."""

DOWN, RIGHT, LEFT, UP = (0, 1), (1, 0), (-1, 0), (0, -1)

# Costs, in steps along the grid.
_BEND, _CROSSING, _BLOCKING = 3, 6, 2
_LEAVING: dict[Kind, dict[Direction, int]] = {
    "top": {DOWN: 0},
    "left": {RIGHT: 0},
    "cipher": {DOWN: 0},
    "arithmetic": {DOWN: 0, RIGHT: 0},
    "xor": {DOWN: 0, RIGHT: 0, LEFT: 6},
}
_ARRIVING: dict[Kind, dict[Direction, int]] = {
    "bottom": {DOWN: 0},
    "right": {RIGHT: 0},
    "cipher": {DOWN: 0},
    "arithmetic": {DOWN: 0, RIGHT: 0},
    "xor": {DOWN: 0, RIGHT: 0, LEFT: 1, UP: 2},
}


def route(graph: Graph, places: Places, corners: tuple[Point, Point]) -> Layout | None:
    """Wires stay strictly between two `corners`. There is no layout if one finds no way."""
    board, wires, cost = _Board(graph, places, corners), [], 0

    def straight_and_short_first(link: tuple[int, int]) -> tuple[bool, int]:
        a, b = places[link[0]], places[link[1]]
        return a[0] != b[0], _apart(a, b)

    for source, target in sorted(graph.links, key=straight_and_short_first):
        if not (found := board.search(source, target)):
            return None
        wires.append(Wire(source, target, found[1]))
        board.lay(wires[-1])
        cost += found[0]
    return Layout(graph, places, wires, cost)


def _apart(a: Point, b: Point) -> int:
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


def _moved(point: Point, direction: Direction) -> Point:
    return point[0] + direction[0], point[1] + direction[1]


class _Board:
    def __init__(self, graph: Graph, places: Places, corners: tuple[Point, Point]) -> None:
        self._kinds, self._places, self._corners = graph.kinds, places, corners
        self._nodes = set(places.values())
        self._beside = {
            _moved(place, way): node
            for node, place in places.items()
            for way in (DOWN, RIGHT, LEFT, UP)
        }
        self._taken: set[tuple[Point, Point]] = set()
        self._sources: dict[Point, set[int]] = {}
        """Whose wires pass each point."""

    def lay(self, wire: Wire) -> None:
        for a, b in zip(wire.points, wire.points[1:], strict=False):
            self._taken |= {(a, b), (b, a)}
        for point in wire.points[1:-1]:
            self._sources.setdefault(point, set()).add(wire.source)

    def search(self, source: int, target: int) -> tuple[int, list[Point]] | None:
        goal = self._places[target]
        queue: list[tuple[int, int, Heading, tuple[Point, ...]]] = []
        seen: set[Heading] = set()

        def go(path: tuple[Point, ...], way: Direction, cost: int) -> None:
            point = _moved(path[-1], way)
            if (point, way) in seen or (path[-1], point) in self._taken or point in path:
                return
            if point == goal:
                toll = _ARRIVING[self._kinds[target]].get(way)
            else:
                toll = self._toll(point, source)
            if toll is not None:
                cost += 1 + toll
                estimate = cost + _apart(point, goal)
                heapq.heappush(queue, (estimate, -cost, (point, way), (*path, point)))

        for point, way, cost in self._beginnings(source):
            go((point,), way, cost)
        while queue:
            _, gain, (point, way), path = heapq.heappop(queue)
            if point == goal:
                return -gain, list(path)
            if (point, way) not in seen:
                seen.add((point, way))
                go(path, way, -gain)
                if point not in self._sources:
                    blocks = self._beside.get(point, source) not in (source, target)
                    for turn in (way[1], way[0]), (-way[1], -way[0]):
                        go(path, turn, _BEND + _BLOCKING * blocks - gain)
        return None

    def _beginnings(self, source: int) -> Iterator[tuple[Point, Direction, int]]:
        laid = [point for point, sources in self._sources.items() if source in sources]
        for way, cost in _LEAVING[self._kinds[source]].items():
            yield self._places[source], way, cost + _BEND * bool(laid)
        for point in laid:
            if len(self._sources[point]) == 1:
                yield from ((point, way, _BEND) for way in (DOWN, RIGHT, LEFT, UP))

    def _toll(self, point: Point, source: int) -> int | None:
        """What it costs to pass a point, if that is allowed."""
        (left, top), (right, bottom) = self._corners
        if point in self._nodes or not (left < point[0] < right and top < point[1] < bottom):
            return None
        if sources := self._sources.get(point):
            return None if source in sources else _CROSSING
        return 0
