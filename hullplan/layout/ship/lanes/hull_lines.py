"""The breadth of a hull along its length. The bow is to the right."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from hullplan.layout.ship.area import AXIS_Y, STERN_X
from hullplan.layout.ship.families import BreadthCurve


@dataclass(frozen=True)
class HullLines:
    """Half-breadths of the space available to rooms, at integer distances from the stern."""

    xs: tuple[int, ...]
    half_breadths: tuple[int, ...]

    @classmethod
    def from_curve(
        cls, curve: BreadthCurve, length: int, beam: float, min_half_breadth: int
    ) -> "HullLines":
        knots = {
            round(t * length): min(AXIS_Y - 8, max(min_half_breadth, round(w * beam)))
            for t, w in curve
        }
        return cls(tuple(knots), tuple(knots.values()))

    def sample_half_breadths(self, start: int, stop: int) -> list[float]:
        """Return the half-breadth at each grid line from `start` to `stop` inclusive."""
        return list(map(float, np.interp(np.arange(start, stop + 1), self.xs, self.half_breadths)))

    def compute_max_half_breadth(self, start: int, stop: int) -> int:
        return math.ceil(max(self.sample_half_breadths(start, stop)) - 1e-6)

    def to_polygon(self) -> shapely.Polygon:
        """Return the outline in the working frame, extended beyond the stern and the bow."""
        knots = [(-STERN_X, self.half_breadths[0]), *zip(self.xs, self.half_breadths, strict=True)]
        knots.append((self.xs[-1] + 12, self.half_breadths[-1]))
        port = [(STERN_X + x, AXIS_Y - half_breadth) for x, half_breadth in knots]
        return shapely.Polygon(port + [(x, 2 * AXIS_Y - y) for x, y in reversed(port)])
