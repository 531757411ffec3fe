"""The division of a hall into floor levels, before it is furnished."""

import math
import random
from collections.abc import Sequence
from typing import NamedTuple

from hullplan.furnish.placement.floor import FloorOccupancy
from hullplan.geometry.points import Ring
from hullplan.geometry.rects import Rect, WallFace
from hullplan.model.floor_features import FloorFeature
from hullplan.model.site import Connector, Opening, Space


class Annex(NamedTuple):
    """A part of a hall that is furnished apart from its main floor."""

    outline: Ring
    entrances: Sequence[WallFace]
    aisles: Sequence[Rect]  # stay clear and reachable
    furniture: Sequence[str]  # kit steps


class HallPlan:
    """The features of a hall so far, and what remains as its main floor. Masks belong to `grid`."""

    def __init__(
        self,
        space: Space,
        openings: Sequence[Opening],
        connectors: Sequence[Connector],
        rng: random.Random,
    ) -> None:
        floor = FloorOccupancy(space, openings, connectors, rng)
        self.space, self.rng, self.grid = space, rng, floor.grid
        self.floor_outline = space.outline
        self.floor_mask = floor.reachable_mask
        self.reserved_mask = floor.reserved_mask  # doorways, connectors and `aisles`
        self.zone_masks = floor.access_masks
        doors = [o for o in openings if o.kind != "window" and not o.secret]
        door = max(doors, key=lambda o: math.dist(*o.endpoints), default=None)
        self.door_normal = floor.compute_inward_normal(door) if door else (0, -1)
        self.features: list[FloorFeature] = []
        self.floor_features: list[FloorFeature] = []  # those that the main floor's kit must avoid
        self.aisles: list[Rect] = []  # of the main floor
        self.annexes: list[Annex] = []
        self.floor_furniture: Sequence[str] = ()  # kit steps that replace the room's kit

    def is_floor(self, rect: Rect) -> bool:
        """Return whether all of `rect` is main floor."""
        return (self.grid.rasterize_box(*rect) & self.floor_mask).bit_count() == rect.area

    def can_remove(self, removed_mask: int, aisles: Sequence[Rect]) -> bool:
        """Return whether doorways and `aisles` stay connected without `removed_mask`."""
        if removed_mask & self.reserved_mask or not all(map(self.is_floor, aisles)):
            return False
        required_mask = self.reserved_mask | self._rasterize_rects(aisles)
        reached_mask = self.grid.flood_fill(
            required_mask & -required_mask, self.floor_mask & ~removed_mask
        )
        return not required_mask & ~reached_mask

    def keeps_zones(self, blocked_mask: int) -> bool:
        """Return whether every zone has floor outside `blocked_mask`."""
        return all(zone & ~blocked_mask for zone in self.zone_masks)

    def remove_floor(self, removed_mask: int, aisles: Sequence[Rect]) -> None:
        """Remove `removed_mask` from the main floor, and reserve `aisles`."""
        self.floor_mask &= ~removed_mask
        self.reserved_mask |= self._rasterize_rects(aisles)
        self.aisles += aisles

    def _rasterize_rects(self, rects: Sequence[Rect]) -> int:
        mask = 0
        for rect in rects:
            mask |= self.grid.rasterize_box(*rect)
        return mask
