"""Follows the exact EM sequence until it enters a basin: the theorem of docs/proofs.md."""

from collections.abc import Iterator
from contextlib import suppress

from flint import arb_mat

from emverify.proofs.balls import NotProved, norm_bound
from emverify.proofs.limit import Basin, find_basin
from emverify.proofs.model import Model
from emverify.proofs.regions import Region
from emverify.proofs.step import Ellipsoid, enclose_step


def follow(model: Model, region: Region, start: arb_mat) -> Iterator[tuple[Ellipsoid, Basin | None]]:
    """Enclosures of iterates 1, 2, ..., each with None, until one comes with the basin that holds it."""
    iterate = enclose_step(model, region, start)
    basin = None
    steps = 1
    stalled = False
    while True:
        if stalled or steps.bit_count() == 1:  # a search costs several steps, so the gaps between them double
            with suppress(NotProved):
                basin = find_basin(model, region, iterate.centre)
        box = iterate.box()
        if basin is not None and basin.holds(box):
            yield iterate, basin
            return
        yield iterate, None
        if stalled:
            raise NotProved("the steps became smaller than their error bounds")
        previous, iterate, steps = iterate.centre.point, enclose_step(model, region, box), steps + 1
        stalled = not norm_bound(iterate.centre.point - previous, iterate.metric.matrix) > iterate.radius
