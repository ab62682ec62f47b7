"""Where the nodes go: first where a textbook would put them, then wherever wires get simpler."""

from collections.abc import Iterator, Sequence
from itertools import cycle

from .....common.modes.own.trace import Trace
from ..formulas import idle_states
from .grid import PITCH, Graph, Kind, Layout, Places
from .routing import route

MAX_NODES = 26
"""A diagram with more is harder to read than its equations."""
_EFFORT = 20_000
"""Layouts tried, times the square of their wires, which is roughly what each one costs."""

_KINDS: dict[str, Kind] = {"xor": "xor", "encrypt": "cipher", "decrypt": "cipher"}


def of_step(trace: Trace) -> Layout | None:
    """The block goes down the middle. The state comes in at the left, and leaves at the right."""
    block = trace.inputs - 1
    inputs: list[Kind] = ["left"] * block
    outputs: list[Kind] = ["right"] * block
    graph = _graph(trace, [*inputs, "top"], [*outputs, "bottom"])
    for k in idle_states(trace):
        graph.links.remove((k, _output(trace, k)))
        del graph.kinds[k], graph.kinds[_output(trace, k)]
    if len(graph.kinds) > MAX_NODES:
        return None

    needed = trace.sources(trace.outputs[-1:])
    # A sum such as a counter's lies on its state's own line, above all else.
    sums = {it for k, it in graph.links if k < block and graph.kinds[it] == "arithmetic"}
    groups, rows = {block: 1}, {block: 0}
    for value, operation in enumerate(trace.operations, trace.inputs):
        groups[value] = int(block in trace.sources([value])) if value in needed else 2
        below = (rows.get(it, 0) + 1 for it in operation.operands)
        rows[value] = 1 if value in sums else max(*below, 1 + bool(sums))
    groups[last := _output(trace, block)] = 1
    rows[last] = max(rows.values()) + 1
    places = _in_columns(graph, groups, rows)

    lines = set(range(1, PITCH * rows[last] + block))
    for k in (k for k in range(block) if k in graph.kinds):
        users = [user for source, user in graph.links if source == k and user in places]
        wanted = (places[it][1] - 2 * (graph.kinds[it] in ("cipher", "bottom")) for it in users)
        first = min(wanted, default=PITCH)
        lines.remove(line := min(lines, key=lambda it: (abs(it - first), it)))
        places[k] = places[_output(trace, k)] = 0, line
    spine = {node for node, group in groups.items() if group == 1}
    return _improved(graph, places, spine, {k: _output(trace, k) for k in range(block)})


def of_start(trace: Trace) -> Layout | None:
    """An operation lies above the one output that needs it, or else below the IV."""
    needs = [trace.sources([value]) for value in trace.outputs]
    groups = {value: value for value in range(trace.inputs)}
    for value in range(trace.inputs, _output(trace, 0)):
        users = [at for at, needed in enumerate(needs) if value in needed]
        groups[value] = users[0] if len(users) == 1 else 0
    groups |= {_output(trace, at): at for at in range(len(needs))}
    return _downward(trace, groups, side_by_side=False)


def of_finish(trace: Trace) -> Layout | None:
    """An operation lies below the last input that it needs, so that a chain runs sideways."""
    groups = {value: value for value in range(trace.inputs)}
    for value, operation in enumerate(trace.operations, trace.inputs):
        groups[value] = max(groups[it] for it in operation.operands)
    groups[_output(trace, 0)] = groups[trace.outputs[0]]
    return _downward(trace, groups, side_by_side=trace.calls > 1)


def _output(trace: Trace, at: int) -> int:
    return trace.inputs + len(trace.operations) + at


def _graph(trace: Trace, inputs: Sequence[Kind], outputs: Sequence[Kind]) -> Graph:
    operations = (_KINDS.get(it.name, "arithmetic") for it in trace.operations)
    links = [
        (operand, value)
        for value, operation in enumerate(trace.operations, trace.inputs)
        for operand in operation.operands
    ]
    links += [(value, _output(trace, at)) for at, value in enumerate(trace.outputs)]
    return Graph(dict(enumerate([*inputs, *operations, *outputs])), links)


def _downward(trace: Trace, groups: dict[int, int], side_by_side: bool) -> Layout | None:
    """With `side_by_side`, each group starts again at the top. Unused inputs are left out."""
    graph = _graph(trace, ["top"] * trace.inputs, ["bottom"] * len(trace.outputs))
    for unused in set(range(trace.inputs)) - {source for source, _ in graph.links}:
        del graph.kinds[unused], groups[unused]
    if len(graph.kinds) > MAX_NODES:
        return None
    rows = dict.fromkeys(range(trace.inputs), 0)
    for value, operation in enumerate(trace.operations, trace.inputs):
        above = (it for it in operation.operands if not side_by_side or groups[it] == groups[value])
        rows[value] = max((rows[it] for it in above), default=0) + 1
    outputs = (_output(trace, at) for at in range(len(trace.outputs)))
    rows |= dict.fromkeys(outputs, max(rows.values()) + 1)
    places = _in_columns(graph, groups, rows)  # Moves would spoil its symmetry.
    return _routed(graph, places) or _routed(graph, places, spread=3)


def _in_columns(graph: Graph, groups: dict[int, int], rows: dict[int, int]) -> Places:
    """Groups lie from left to right. Within one, a node goes under its source if there is room."""
    columns: list[list[int]] = []
    for node in sorted(groups, key=lambda it: (groups[it], rows[it], it)):
        free = [
            it for it in columns if groups[it[-1]] == groups[node] and rows[it[-1]] < rows[node]
        ]
        fed = [it for it in free if (it[-1], node) in graph.links]
        if free:
            (fed or free)[0].append(node)
        else:
            columns.append([node])
    return {node: (PITCH * x, PITCH * rows[node]) for x, it in enumerate(columns) for node in it}


def _improved(
    graph: Graph, places: Places, spine: set[int], partners: dict[int, int]
) -> Layout | None:
    """Make each move that helps, until none does. The `spine` stays, and has its columns alone."""
    best, tries = _routed(graph, places), _EFFORT // len(graph.links) ** 2
    movable, reserved = sorted(places.keys() - spine), {places[it][0] for it in spine}
    nodes, unchanged = cycle(movable), 0
    places = best.places if best else places
    while tries > 0 and unchanged < len(movable):
        node, unchanged = next(nodes), unchanged + 1
        for moved in _moves(graph, places, node):
            if best and any(x in reserved for x, _ in moved.values()):
                continue
            moved |= {partners[it]: place for it, place in moved.items() if it in partners}
            layout, tries = _routed(graph, places | moved), tries - 1
            if layout and (not best or layout.cost < best.cost):
                best, places, unchanged = layout, layout.places, 0
                break
    return best


def _moves(graph: Graph, places: Places, node: int) -> Iterator[Places]:
    """New places for a node, and for any that go with it."""
    (x, y), kind = places[node], graph.kinds[node]
    if kind not in ("left", "right"):
        column = [it for it, place in places.items() if place[0] == x and place[1] >= y]
        for dx in -PITCH, PITCH:
            yield {node: (x + dx, y)}
            if len(column) > 1:
                yield {it: (x + dx, places[it][1]) for it in column}
    if kind not in ("top", "bottom", "right"):
        states = [it for it, user in graph.links if user == node and graph.kinds[it] == "left"]
        if states and kind == "arithmetic":
            return  # It stays above whatever uses it.
        for dy in (PITCH // 2 * halves for halves in (-2, 2, -1, 1, -4, 4)):
            yield {node: (x, y + dy)}
            if states:
                yield {it: (places[it][0], y + dy) for it in (node, states[0])}


def _routed(graph: Graph, places: Places, spread: int = 1) -> Layout | None:
    """With the inputs and the outputs on edges that enclose the rest. A `spread` adds room."""
    kinds = graph.kinds
    xs = [x for node, (x, _) in places.items() if kinds[node] not in ("left", "right")]
    ys = [y for node, (_, y) in places.items() if kinds[node] not in ("top", "bottom")]
    left, right = min(xs) - PITCH, max(xs) + PITCH
    top, bottom = min(ys, default=PITCH) - PITCH, max(ys, default=0) + PITCH
    across, down = {"left": left, "right": right}, {"top": top, "bottom": bottom}
    places = {
        node: (spread * across.get(kinds[node], x), spread * down.get(kinds[node], y))
        for node, (x, y) in places.items()
    }
    if len(set(places.values())) < len(places):
        return None
    return route(graph, places, ((spread * left, spread * top), (spread * right, spread * bottom)))
