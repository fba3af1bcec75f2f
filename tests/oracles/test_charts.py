"""The oracle finds every point of a chart, rules out others, and says so when it can do neither."""

import numpy as np
import pytest

from emverify.constraints import Surface
from emverify.instances.describe import set_for
from emverify.instances.paths import Folded, Polar, Saddle, Sinusoid
from emverify.oracles.errors import InconclusiveError
from emverify.oracles.slices import slice_members

SHEET = Saddle(np.vstack([np.zeros(3), np.eye(3)]))


def ripples(frequency):
    return Sinusoid(np.array([[0, 0, 1], [0.1, 0, 0], [0.1, 2, 0]]), frequency)


@pytest.mark.parametrize("frequency", [24, 127 * np.pi, 1100])
def test_every_point_of_a_rippled_curve_is_found(frequency):
    path = ripples(frequency)
    curve = set_for(path.curve(-1, 1))
    for u in np.random.default_rng(0).uniform(-1, 1, 20):
        assert curve.contains(path(u)[0])
        assert not curve.contains(path(u)[0] + [0, 0, 1e-6])


def test_a_point_between_two_ripples_is_ruled_out():
    path = ripples(24)
    assert not set_for(path.curve(-1, 1)).contains(path(0.3)[0] + [1e-6, 0, 0])


@pytest.mark.parametrize("chart", [SHEET, Folded(SHEET), Polar(SHEET)])
def test_a_surface_holds_its_points_and_no_others(chart):
    surface = set_for(Surface(chart, [-1, -3], [1, 3]))
    for u in [0.4, 0.7], [1e-3, 2], [-1, 3]:
        assert surface.contains(chart(np.array(u))[0])
    assert not surface.contains(chart(np.array([0.4, 0.7]))[0] + [0, 0, 1e-6])


def test_a_search_that_runs_out_is_no_verdict():
    """Every angle gives the pole, so a point just above it keeps too many cells open."""
    with pytest.raises(InconclusiveError, match="could not tell"):
        set_for(Surface(Polar(SHEET), [0, -3], [1, 3])).contains(np.array([0, 0, 1e-7]))


def test_a_slice_meets_every_ripple():
    """sin(400u) has 255 zeros between −1 and 1."""
    origin, height = np.array([0.0, 0, 1]), np.eye(3)[:, [1]]
    (curve,) = set_for(ripples(400).curve(-1, 1)).pieces
    assert len(slice_members(curve, origin, height)) == 255
    (curve,) = set_for(ripples(1100).curve(-1, 1)).pieces
    with pytest.raises(InconclusiveError, match="ripples"):
        slice_members(curve, origin, height)
