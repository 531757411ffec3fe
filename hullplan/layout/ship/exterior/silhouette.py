"""The outline and measurements of a whole ship, for exterior art. The stern is near x = 0."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry


class DockClearance(NamedTuple):
    """A span of the hull's side that must stay clear for an outer door, pods or weapons."""

    purpose: str
    level_id: str
    left: float
    right: float
    y: float  # y of the room's wall; the sign gives the side


@dataclass
class ShipSilhouette:
    """A ship's top-view outline, and the attachments that the side view must repeat."""

    outline: BaseGeometry  # of all decks together
    nose_start_x: float  # where the decks end, and the nose begins
    clearances: list[DockClearance]
    is_armed: bool
    has_drives: bool
    is_small: bool  # a craft that is little more than its cockpit
    # Recorded while the top view is drawn, and read by the side view.
    nacelles: list[tuple[float, float, float]] = field(default_factory=list)  # left, right, radius
    cargo_bays: list[tuple[float, float]] = field(default_factory=list)  # x ranges ahead of the bow
    turret_xs: list[float] = field(default_factory=list)

    @property
    def stern(self) -> float:
        return float(self.outline.bounds[0])

    @property
    def bow(self) -> float:
        return float(self.outline.bounds[2])

    @property
    def length(self) -> float:
        return self.bow - self.stern

    @property
    def beam(self) -> float:
        """The greatest half-breadth."""
        return float(self.outline.bounds[3])

    @property
    def detail_scale(self) -> float:
        """The scale of exterior details: 1 on a ship 36 squares long."""
        return float(np.clip((self.length / 36) ** 0.5, 0.55, 1.6))

    def compute_x(self, fraction: float) -> float:
        """Return the x at `fraction` of the length from the stern."""
        return self.stern + fraction * self.length

    @cached_property
    def _half_breadth_samples(self) -> tuple[np.ndarray, np.ndarray]:
        xs = np.linspace(self.stern + 0.02, self.bow - 0.02, int(self.length * 2) + 2)
        section_lines = shapely.linestrings([[(x, 0), (x, 99)] for x in xs])
        return xs, np.nan_to_num(
            shapely.bounds(shapely.intersection(section_lines, self.outline))[:, 3]
        )

    def measure_half_breadth(self, left: float, right: float | None = None) -> float:
        """Return the half-breadth at `left`, or its maximum between `left` and `right`."""
        return float(
            np.interp(np.linspace(left, right or left, 24), *self._half_breadth_samples).max()
        )

    def is_clear(self, left: float, right: float) -> bool:
        """Return whether no dock clearance overlaps the x range from `left` to `right`."""
        return not any(b.left - 0.3 < right and left < b.right + 0.3 for b in self.clearances)

    def compute_standoff(self, left: float, right: float) -> float:
        """Return the minimum y of an attachment over this x range that leaves docks accessible."""
        return self.measure_half_breadth(left, right) + (
            0 if self.is_clear(left, right) else 1 if self.is_small else 1.8
        )

    def find_clear_spans(self, left: float, right: float) -> list[tuple[float, float]]:
        """Return the parts of the x range from `left` to `right` that no dock needs."""
        spans = []
        for clearance in sorted(self.clearances, key=lambda clearance: clearance.left):
            if left < (stop := min(right, clearance.left - 0.5)):
                spans.append((left, stop))
            left = max(left, clearance.right + 0.5)
        return [*spans, (left, right)] if left < right else spans
