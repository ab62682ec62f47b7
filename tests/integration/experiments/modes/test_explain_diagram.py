"""Whatever the trace, its drawing is that trace, and no wire runs through a box or another wire."""

import random
from itertools import combinations, pairwise

import pytest
from counterchain.common.modes.own.trace import Operation, Trace
from counterchain.experiments.modes.explain import formulas
from counterchain.experiments.modes.explain.diagram import placement
from counterchain.experiments.modes.explain.diagram.drawing import draw


def random_trace(draw, inputs, outputs):
    operations = []
    for value in range(inputs, inputs + draw.randrange(10)):
        name = draw.choice(["xor", "xor", "xor", "add", "double", "encrypt", "decrypt"])
        operands = tuple(draw.randrange(value) for _ in range(1 + (name == "xor")))
        operations.append(Operation(name, operands, draw.getrandbits(draw.choice([2, 128]))))
    values = range(inputs + len(operations))
    chosen = [*draw.choices(values, k=outputs - 1), values[-1]]
    return Trace(inputs, tuple(operations), ()).only(chosen)


def named(trace):
    inputs = [f"S{n}" for n in range(trace.inputs)]
    return formulas.Named(trace, inputs, [f"T{n}" for n in range(len(trace.outputs))])


def box(shape):
    x, y, across, down = shape.x, shape.y, shape.width // 2, shape.height // 2
    return x - across, y - down, x + across, y + down


def segments(arrows):
    for (a, b), (c, d) in (pair for arrow in arrows for pair in pairwise(arrow.points)):
        assert (a == c) != (b == d)
        yield min(a, c), min(b, d), max(a, c), max(b, d)


def meet(a, b, by=0):
    return all(a[n] + by <= b[n + 2] and b[n] + by <= a[n + 2] for n in (0, 1))


def check_is_tidy(drawing):
    boxes = list(map(box, drawing.shapes))
    wires = [list(segments(arrows)) for arrows in drawing.values]
    for left, top, right, bottom in boxes + [it for wire in wires for it in wire]:
        assert 0 < left <= right < drawing.width and 0 < top <= bottom < drawing.height
    assert not any(meet(a, b) for a, b in combinations(boxes, 2))
    assert not any(meet(a, b, by=1) for a in boxes for wire in wires for b in wire)
    for ours, theirs in combinations(wires, 2):
        assert all(meet(a, b, by=1) for a in ours for b in theirs if meet(a, b))  # They cross.


def links_seen(drawing):
    """Which shapes a reader finds joined."""

    def touching(point):
        return [at for at, it in enumerate(drawing.shapes) if meet(box(it), point * 2)]

    for arrows in drawing.values:
        [source] = touching(arrows[0].points[0])
        for at, arrow in enumerate(arrows):
            start = arrow.points[0]
            assert touching(start) == [source] or any(
                meet(it, start * 2) for it in segments(arrows[:at])
            )
            [target] = touching(arrow.points[-1])
            yield source, target


@pytest.mark.parametrize("seed", range(60))
def test_a_random_trace_is_drawn_truly_and_tidily(seed):
    size = 1 + seed // 3 % 3
    lay_out, inputs, outputs = [
        (placement.of_step, size + 1, size + 1),
        (placement.of_start, size, 3 * size),
        (placement.of_finish, 4 * size, 1),
    ][seed % 3]
    trace = random_trace(random.Random(seed), inputs, outputs)
    layout = lay_out(trace)
    check_is_tidy(draw(layout, [named(trace)] * (3 if lay_out is placement.of_step else 1)))

    nodes = list(layout.places)
    seen = [(nodes[a], nodes[b]) for a, b in links_seen(draw(layout, [named(trace)]))]
    operands = [it.operands for it in trace.operations] + [(it,) for it in trace.outputs]
    links = [(it, user) for user, used in enumerate(operands, inputs) for it in used]
    idle = formulas.idle_states(trace) if lay_out is placement.of_step else []
    assert sorted(seen) == sorted(link for link in links if link[0] not in idle)


def test_cbc_is_drawn_as_in_a_textbook():
    cbc = Trace(2, (Operation("xor", (0, 1)), Operation("encrypt", (2,))), (3, 3))
    drawing = draw(placement.of_step(cbc), [formulas.Named(cbc, ["S0", "P1"], ["S1", "C1"])])
    at = {shape.label or "xor": shape for shape in drawing.shapes}
    assert at["P1"].x == at["xor"].x == at["E"].x == at["C1"].x
    assert at["P1"].y < at["xor"].y < at["E"].y < at["C1"].y
    assert at["S0"].x < at["xor"].x < at["S1"].x
    assert at["S0"].y == at["xor"].y == at["S1"].y


@pytest.mark.parametrize(
    ("amount", "text"),
    [(1, "+ 1"), (2**128 - 3, "- 3"), (2**64, "+ 2**64"), (0x12345, "+ 0x12345")],
)
def test_a_sum_is_written_briefly(amount, text):
    assert formulas.addition(amount) == text


def test_equations_bracket_sums_and_name_what_is_used_twice():
    operations = [("xor", (0, 1)), ("add", (2,), 1), ("encrypt", (3,)), ("xor", (4, 1))]
    trace = Trace(2, (*(Operation(*it) for it in operations), Operation("double", (4,))), (6, 5))
    found = formulas.equations(formulas.Named(trace, ["S0", "P1"], ["S1", "C1"]))
    assert [str(it) for it in found if it.names] == [
        "x1 = E((S0 ^ P1) + 1)",
        "C1 = x1 ^ P1",
        "S1 = double(x1)",
    ]
