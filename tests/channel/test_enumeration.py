import numpy as np
import pytest

from emverify import solve
from emverify.channel import QPSK, Channel, Detection, better_neighbours, landscape, wrong_ranges, zangwill
from emverify.oracles.sequences import DenseChannel


def test_local_minima_are_the_sequences_with_no_better_neighbour():
    problem = Detection([1, -2j, 0.5], Channel([0.2, 1], 0.5, 0.1, 0.9), QPSK)
    land = landscape(problem)
    assert land.local_minima == {s for s in land.cost if not better_neighbours(problem, s)}
    assert land.global_minima == {tuple(DenseChannel(problem).best())}
    assert land.global_minima < land.local_minima


def test_mirror_images_are_both_minima():
    land = landscape(Detection([1, 0.3, -2], Channel([0, 0], 1, 0.1, 0.9)))
    first, second = land.global_minima
    assert np.array_equal(first, np.negative(second))


def test_strays_are_the_cycles_outside_the_solutions():
    successors = {"in": ["a"], "a": ["b"], "b": ["a", "end"], "end": ["end"]}
    found = zangwill(successors, {"in": 3, "a": 2, "b": 1, "end": 0}, ["end"])
    assert (found.stalls, found.rises, found.strays, found.hold) == ({"b"}, set(), {"a", "b"}, False)


@pytest.mark.parametrize("alphabet", [(-1, 1), (0, 1), (-3, -1, 1, 3)])
def test_ranges_agree_with_a_scan(alphabet):
    link = Channel([1, -0.4], [[0.3, 0.1], [0.1, 0.2]], 0.2)
    ranges = wrong_ranges(link, 1, alphabet, [1])
    ends = np.array([end for pair in ranges for end in pair if np.isfinite(end)])
    assert len(ends) > 1
    for r in np.r_[np.linspace(-30, 30, 121) + 0.01, ends - 1e-7, ends + 1e-7]:
        problem = Detection([r], link, alphabet, [1])
        wrong = solve(problem, [1]).params != DenseChannel(problem).best()
        assert wrong == any(low < r < high for low, high in ranges)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: landscape(Detection([1], Channel([1], 1, 1), None)), "must have an alphabet"),
        (lambda: zangwill({0: [1]}, {0: 0}, []), "some of its keys"),
        (lambda: zangwill({0: [0]}, {}, []), "cost must have a value"),
        (lambda: zangwill({0: [0]}, {0: 0}, [1]), "solutions must be among them"),
        (lambda: wrong_ranges(Channel([1], 1, 1), 1, QPSK), "real, finite alphabet"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
