"""A placed site: everything needed to draw it again without rolling."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import msgspec
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.points import Point, Ring
from hullplan.model.base import FrozenStruct, SecurityLevel
from hullplan.model.brief import Brief
from hullplan.model.facility import Section
from hullplan.model.floor_features import FloorFeature
from hullplan.model.marks import Hazard, Mark
from hullplan.model.origin import Origin, PropSource, Removal, SpaceField
from hullplan.model.partitions import Compartment, Partition
from hullplan.model.programme import Programme
from hullplan.model.ruin import Damage, IntactPose
from hullplan.model.ship import LinkDiagram, Profile
from hullplan.model.station import Elevation
from hullplan.model.symbol import Symbol, SymbolPart

SITE_FORMAT = 2

AnyFigure = Elevation | Profile | LinkDiagram | Section


class Space(FrozenStruct, frozen=True, kw_only=True):
    """A room, a stretch of corridor or duct, or a patch of made ground. It has no holes."""

    id: str
    kind: Literal["room", "corridor", "duct", "outdoor"]
    purpose: str
    name: str
    outline: Ring  # the centre line of its walls
    zones: tuple[Ring, ...]  # they tile the outline
    security: SecurityLevel = 1
    module: str = ""
    key: int | None = None  # its number on the referee's map, unique in the site
    description: str = ""
    people: int = 0
    dome: bool = False
    hazard: Hazard | None = None
    note: str = ""  # the referee's own, for the key
    damage: Damage | None = None
    user_fields: tuple[SpaceField, ...] = ()  # the text fields that the user wrote
    origin: Origin = "generated"  # of its outline
    features: tuple[FloorFeature, ...] = ()  # pits, daises, railings and columns
    compartments: tuple[Compartment, ...] = ()  # their walls are in `Level.partitions`

    def to_polygon(self) -> shapely.Polygon:
        return shapely.polygons(self.outline)


class Opening(FrozenStruct, frozen=True, kw_only=True):
    """A straight break in a wall. Where it is "open", two spaces meet with no wall at all."""

    id: str
    kind: Literal["door", "bulkhead", "airlock", "bay", "window", "open"]
    endpoints: tuple[Point, Point] = msgspec.field(name="ends")
    spaces: tuple[str, str | None]  # None is the open ground or vacuum outside
    security: SecurityLevel = 1
    secret: bool = False
    locked: bool = False
    origin: Origin = "generated"

    @property
    def is_door(self) -> bool:
        return self.kind not in ("window", "open")

    @property
    def midpoint(self) -> Point:
        (ax, ay), (bx, by) = self.endpoints
        return (ax + bx) / 2, (ay + by) / 2


class Connector(FrozenStruct, frozen=True, kw_only=True):
    """One endpoint of a link between levels. Within an area, its destinations are aligned."""

    id: str
    kind: Literal[
        "vent", "hatch", "ladder", "stair", "lift", "tram", "shuttle", "passage", "portal"
    ]
    space: str
    position: Point = msgspec.field(name="at")  # its centre; it covers whole squares
    destination_ids: tuple[str, ...] = msgspec.field(name="to")  # the connectors that it leads to
    size: tuple[int, int] = (1, 1)
    label: str = ""  # where it leads, in words that players may read
    detail: str = ""  # for the key alone
    clearance: int | None = None  # the level of the checkpoint that guards it
    one_way: bool = False  # it is only arrived at: its partners name it, and it names none
    security: SecurityLevel = 1
    secret: bool = False
    origin: Origin = "generated"

    def to_polygon(self) -> shapely.Polygon:
        (x, y), (width, depth) = self.position, self.size
        return shapely.box(x - width / 2, y - depth / 2, x + width / 2, y + depth / 2)


class Prop(FrozenStruct, frozen=True, kw_only=True):
    """A placed symbol: mirrored left to right, scaled, rotated, then moved to `position`."""

    id: str
    symbol: str
    space: str | None  # None is the ground outside
    position: Point = msgspec.field(name="at")
    # Clockwise; at 0 its back is to the north.
    rotation_degrees: float = msgspec.field(default=0, name="turn")
    mirror: bool = False
    scale: float = 1
    intact_pose: IntactPose | None = msgspec.field(default=None, name="was")  # before its ruin
    source: PropSource = "furnishing"
    origin: Origin = "generated"

    def restore_intact_pose(self) -> "Prop":
        """Return this prop as it was before its ruin."""
        if not (pose := self.intact_pose):
            return self
        return msgspec.structs.replace(
            self,
            symbol=pose.symbol,
            position=pose.position,
            rotation_degrees=pose.rotation_degrees,
            scale=pose.scale,
            intact_pose=None,
        )

    def compute_footprint(self, symbol: Symbol) -> shapely.Polygon:
        half_width, half_depth = (side * self.scale / 2 for side in symbol.size)
        cos, sin = (
            math.cos(math.radians(self.rotation_degrees)),
            math.sin(math.radians(self.rotation_degrees)),
        )
        corners = [
            (u * half_width, v * half_depth)
            for u, v in (_UNIT_CIRCLE if symbol.round else _UNIT_SQUARE)
        ]
        x, y = self.position
        return shapely.polygons(
            [(x + u * cos - v * sin, y + u * sin + v * cos) for u, v in corners]
        )


_UNIT_SQUARE = ((-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0))
_UNIT_CIRCLE = tuple((math.cos(i * math.tau / 16), math.sin(i * math.tau / 16)) for i in range(16))


def compute_footprints(
    props: Sequence[Prop], symbols: Mapping[str, Symbol], inset: float = 0
) -> NDArray[Any]:
    """Return the footprints of `props` as an array, each shrunk by `inset` on all sides."""
    shapes = np.empty(len(props), object)
    if not props:
        return shapes
    prop_symbols = [symbols[prop.symbol] for prop in props]
    rows = [
        (*prop.position, *symbol.size, prop.scale, prop.rotation_degrees % 360)
        for prop, symbol in zip(props, prop_symbols, strict=True)
    ]
    table = np.array(rows, float)
    half_sizes = np.maximum(table[:, 2:4] * table[:, 4:5] / 2 - inset, 1e-6)
    radians = np.radians(table[:, 5:6])
    cos, sin = np.cos(radians), np.sin(radians)
    is_round = np.array([symbol.round for symbol in prop_symbols], bool)
    for unit, mask in ((np.array(_UNIT_SQUARE), ~is_round), (np.array(_UNIT_CIRCLE), is_round)):
        if not mask.any():
            continue
        u, v = half_sizes[mask, :1] * unit[:, 0], half_sizes[mask, 1:] * unit[:, 1]
        rotated_points = np.stack(
            [u * cos[mask] - v * sin[mask], u * sin[mask] + v * cos[mask]], -1
        )
        shapes[mask] = shapely.polygons(rotated_points + table[mask, None, :2])
    return shapes


class CentreLine(FrozenStruct, frozen=True, kw_only=True):
    """A centre line: of a corridor (2 wide), a duct (1 wide), or vehicle tracks on the ground."""

    kind: Literal["corridor", "duct", "track"]
    points: tuple[Point, ...]


class HullShell(FrozenStruct, frozen=True, kw_only=True):
    """The outer face of one building. What no space fills inside it is solid structure."""

    outline: Ring
    holes: tuple[Ring, ...] = ()  # courtyards

    def to_polygon(self) -> shapely.Polygon:
        return shapely.polygons(self.outline, [*map(shapely.linearrings, self.holes)] or None)


LevelEntity = Space | Opening | Connector | Prop | Mark | Partition


class Level(FrozenStruct, frozen=True, kw_only=True):
    """One battle map. The levels of one area share an origin and a frame."""

    id: str  # ends its file names: "main", "basement", "vents"
    name: str  # "Main level"
    kind: Literal["floor", "basement", "vents"]
    height: float  # in storeys; vents lie half a storey above the floor that they serve
    frame: tuple[int, int]  # columns, rows
    hull: tuple[HullShell, ...]
    spaces: tuple[Space, ...]
    openings: tuple[Opening, ...] = ()
    connectors: tuple[Connector, ...] = ()
    partitions: tuple[Partition, ...] = ()
    runs: tuple[CentreLine, ...] = ()
    props: tuple[Prop, ...] = ()
    marks: tuple[Mark, ...] = ()
    hazards: tuple[Hazard, ...] = ()
    outboard: tuple[SymbolPart, ...] = ()  # art outside and under the hull: drives, fins
    inboard: tuple[SymbolPart, ...] = ()  # art on the structure between rooms: tanks, machinery
    area: str = ""  # a part of the site that has its own maps: a sector, an area of a ship
    public_name: str | None = None  # its name for players, where the true one is a secret
    secret: bool = False  # players are given it only when they get there
    user_hazards: bool = False  # the user set or cleared `hazards`
    is_excavated: bool = False  # its hull is natural rock, out of which the spaces were dug

    def list_entities(self) -> list[LevelEntity]:
        """Return everything on the level that has an id."""
        return [
            *self.spaces,
            *self.openings,
            *self.connectors,
            *self.props,
            *self.marks,
            *self.partitions,
        ]

    def compute_hull_shape(self) -> BaseGeometry:
        """Return the union of the hull's shells."""
        return shapely.union_all([shell.to_polygon() for shell in self.hull])


class Site(FrozenStruct, frozen=True, kw_only=True):
    """A complete placed site. Ids are unique across all levels."""

    format: int
    hullplan_version: str = ""  # the version that generated it; edits do not change it
    name: str
    brief: Brief
    programme: Programme
    levels: tuple[Level, ...]
    figures: tuple[AnyFigure, ...] = ()
    # The spaces that are entered from beyond the map other than by a door.
    entry_space_ids: tuple[str, ...] = msgspec.field(default=(), name="ways_in")
    symbols: dict[str, Symbol] = {}  # noqa: RUF012 (msgspec copies it); the user's own only
    waived: tuple[str, ...] = ()  # advisory rules that the user's edits have waived
    texture: str = ""  # kept by edits, so that a new wall does not repaint the ground
    removals: tuple[Removal, ...] = ()

    @property
    def is_ruined(self) -> bool:
        return any(space.damage for level in self.levels for space in level.spaces)
