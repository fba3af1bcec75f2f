"""Alternating projections in the plane: the problems of Examples 5 to 7."""

from hypothesis import strategies as st

from emverify.instances.arc import ArcAndChord
from emverify.instances.graphs import QuarticObjective, SquareGraph

# So few numbers are drawn one by one, and shrink one by one.
_QUARTERS = st.integers(-4, 4).map(lambda count: count / 4)


@st.composite
def arcs(draw: st.DrawFn) -> ArcAndChord:
    """Arcs in the unit square that are curved: the entries of p − q differ, and neither is zero."""
    spans = [quarters for size in range(1, 9) for quarters in (size, -size)]
    first = draw(st.sampled_from(spans))
    second = draw(st.sampled_from([span for span in spans if span != first]))
    tops = [draw(st.integers(1, 4)) for _ in range(2)]
    q = [-(top + max(span, 0)) / 4 for top, span in zip(tops, (first, second), strict=True)]
    return ArcAndChord([q[0] + first / 4, q[1] + second / 4], q, draw(st.integers(1, 15)) / 16)


@st.composite
def square_graphs(draw: st.DrawFn) -> SquareGraph:
    """Graphs of quartics that are nowhere negative, many with two valleys."""
    constant, linear, square, lift, x = [draw(_QUARTERS) for _ in range(5)]
    return SquareGraph((constant, linear / 2, square), abs(lift) / 2, x)


@st.composite
def quartic_objectives(draw: st.DrawFn) -> QuarticObjective:
    """Quartics that are nowhere negative, many with two wells, and step sizes on both sides of 1."""
    constant, linear, square, level, slope, x = [draw(_QUARTERS) for _ in range(6)]
    step_size = draw(st.sampled_from([0.5, 0.125, 1, 2, 4]))
    return QuarticObjective((2 * constant, linear, square), (level, slope / 2), step_size, 1.5 * x)
