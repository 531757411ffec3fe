"""The result of laying out one area of a ship, and the checks that every layout must pass."""

import contextlib
import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.polygons import buffer_mitred, translate_shape
from hullplan.geometry.rects import GridSegment, Rect
from hullplan.layout.passes.space_builder import SpaceBuilder, is_within_size_tolerance
from hullplan.layout.passes.zones import compute_zone_count, split_zones
from hullplan.layout.ship.doors import ShipDoorPlacer
from hullplan.layout.ship.requirements import AreaRequirements
from hullplan.model.errors import NoFitError
from hullplan.model.ship import LinkKind, ShipLink

STERN_X = 4  # where an area starts in the working frame, in which it is laid out
AXIS_Y = 28  # the centre line in that frame
HULL_THICKNESS = 0.7  # outside the centre line of a wall
_MAX_UNUSED_FRACTION = 0.32  # of the main deck


class ShaftStop(NamedTuple):
    """A connector on one deck. Stops with the same `shaft_id` lead to each other."""

    id: str
    shaft_id: str
    kind: LinkKind
    space_id: str
    footprint: Rect


@dataclass
class DeckLayout:
    """One deck in the working frame."""

    id: str
    number: int  # from 0 at the bottom
    rooms: dict[int, SpaceBuilder]  # by index in the area's requirements
    builders: list[SpaceBuilder]  # rooms and corridors
    runs: list[GridSegment]
    openings: ShipDoorPlacer
    hull: BaseGeometry
    stops: list[ShaftStop]
    lift_shafts: list[Rect] = field(default_factory=list)  # where lifts pass without stopping

    @property
    def floor_area(self) -> float:
        return sum(builder.polygon.area for builder in self.builders)


def format_shaft_id(link: ShipLink) -> str:
    """Return the id of a shaft that serves `link` alone."""
    return "-to-".join(link.rooms)


class AreaLayout(NamedTuple):
    """The decks of one area."""

    decks: dict[int, DeckLayout]  # by number
    zone_counts: dict[str, int]  # by room id


def create_area_layout(decks: Iterable[DeckLayout]) -> AreaLayout:
    """Return the layout of `decks`, or raise NoFitError if it breaks a rule or a constraint."""
    decks_by_number = {deck.number: deck for deck in decks}
    max_floor_area = max(deck.floor_area for deck in decks_by_number.values())
    for deck in decks_by_number.values():
        if deck.floor_area >= max_floor_area - 0.5:
            interior = buffer_mitred(deck.hull, -HULL_THICKNESS)
            if deck.floor_area < (1 - _MAX_UNUSED_FRACTION) * interior.area:
                raise NoFitError("too much of the main deck is unused")
    builders = [builder for deck in decks_by_number.values() for builder in deck.rooms.values()]
    _validate_room_constraints(builders)
    zone_counts = {
        builder.id: _find_zone_count(builder.polygon, builder.room.zones)
        for builder in builders
        if builder.room
    }
    return AreaLayout(decks_by_number, zone_counts)


def _validate_room_constraints(builders: list[SpaceBuilder]) -> None:
    """Raise NoFitError if a room lacks its required size or a required neighbour."""
    floors = {builder.id: builder.polygon for builder in builders}
    for room in (builder.room for builder in builders if builder.room):
        floor = floors[room.id]
        if room.has_fixed_size and not is_within_size_tolerance(room, floor.area):
            raise NoFitError(f"room {room.id} does not have its required size")
        if any(floor.intersection(floors[other]).length < 2 for other in room.adjacent_ids):
            raise NoFitError(f"room {room.id} lacks a required neighbour")


def _find_zone_count(polygon: shapely.Polygon, requested: int) -> int:
    """Return a zone count that `polygon` can be split into, preferring `requested`.

    A stretched room may need more zones than requested (C17).
    """
    preferred_count = max(requested, compute_zone_count(polygon))
    larger_counts = range(preferred_count, preferred_count + 3)
    for count in itertools.chain(larger_counts, range(preferred_count - 1, 0, -1)):
        with contextlib.suppress(NoFitError):
            split_zones(polygon, count)
            return count
    raise NoFitError("a room cannot be split into zones")


@dataclass
class PlacedArea:
    """A built area and its position: ship x = working-frame x + `x_offset`."""

    name: str
    requirements: AreaRequirements
    layout: AreaLayout
    x_offset: int = 0

    def convert_to_ship_frame(self, shape: BaseGeometry) -> BaseGeometry:
        return translate_shape(shape, self.x_offset, -AXIS_Y)

    @property
    def outline(self) -> BaseGeometry:
        """The top-view outline in the ship frame, with gaps between decks bridged."""
        hulls = shapely.union_all([deck.hull for deck in self.layout.decks.values()])
        left, _, right, _ = hulls.bounds
        return self.convert_to_ship_frame(
            hulls | shapely.box(left + 1, AXIS_Y - 2, right - 4, AXIS_Y + 2)
        )

    def format_deck_letter(self, deck_number: int) -> str:
        return format_deck_letter(self.requirements, deck_number)


def format_deck_letter(area: AreaRequirements, deck_number: int) -> str:
    """Return the deck's letter: A for the top deck, and AA after Z."""
    repeat_count, letter_index = divmod(area.deck_count - 1 - deck_number, 26)
    return chr(ord("A") + letter_index) * (repeat_count + 1)
