"""The rolled sectors and links of an underground facility, and its section figure."""

import itertools
from typing import Annotated, Any, Literal, Self, get_args

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from hullplan.geometry.points import Box, Point
from hullplan.model.base import FrozenStruct
from hullplan.model.constraints import Die
from hullplan.model.figure import Audience, Figure
from hullplan.model.marks import Hazard

ExitKind = Literal[
    "tramway", "roadway", "hall", "elevator", "stairwell", "access", "bridge", "cavern", "anomaly"
]
CompassSide = Literal["north", "east", "south", "west"]
SIDE_NORMALS: dict[CompassSide, Point] = {
    "north": (0, -1),
    "east": (1, 0),
    "south": (0, 1),
    "west": (-1, 0),
}
OrdinaryLinkStyle = Literal[
    "tramway",
    "roadway",
    "hall",
    "cargo-hall",
    "elevator",
    "cargo-elevator",
    "cage",
    "stairwell",
    "access",
    "bridge",
    "cavern",
    "sector-elevator",
    "entrance",
]
AnomalyLinkStyle = Literal[
    "transporter",
    "portal",
    "infested",
    "stub",
    "peristaltic",
    "gravity",
    "labyrinth",
    "submarine",
    "antimemetic",
    "ravine",
    "ritual",
    "zipline",
]
LinkStyle = Literal[OrdinaryLinkStyle, AnomalyLinkStyle]
Blockage = Literal["", "obstruction", "broken tram"]
BLOCKAGE_SYMBOLS: dict[Blockage, str] = {"broken tram": "tram_wreck", "obstruction": "rock_fall"}


class SectorExit(FrozenStruct, frozen=True, kw_only=True):
    """One exit of a sector. Its id becomes the id of a Connector on that sector's plan."""

    id: str
    kind: ExitKind
    side: CompassSide  # north is up the section
    destination_ids: tuple[str, ...] = msgspec.field(
        name="to"
    )  # the exits that it leads to; none for the surface, a stub or a landing
    label: str  # for players too: "Tram to Sector 04"
    detail: str = ""  # for the referee: its state, or the anomaly that it really is
    clearance: int | None = None  # a checkpoint guards it
    is_entrance: bool = msgspec.field(default=False, name="way_in")  # from the surface (F21)


class Sector(FrozenStruct, frozen=True, kw_only=True):
    """One rolled sector, which has its own battle map."""

    id: str  # the id of its Level: "sector-03"
    number: int
    row: int  # of the sector table, 1 to 20
    name: str
    public_name: str  # as the staff directory has it
    hazards: tuple[Hazard, ...]
    exits: tuple[SectorExit, ...]
    die: Die  # where it lies on the Facility's sheet, and the face that it showed
    secret: bool = False  # the staff directory disguises it
    text: str = ""  # for the key, if a user's table replaces that of `row`
    room_hazards: dict[str, Hazard] = {}  # noqa: RUF012 (msgspec copies it); rolled, by room id


class SectorLink(FrozenStruct, frozen=True, kw_only=True):
    """A connection between sectors, or from one to the surface."""

    id: str
    name: str
    kind: ExitKind
    style: LinkStyle
    exits: tuple[str, ...]  # highest first, but a ravine's third comes last
    cavern: bool = False
    blocked_by: Blockage = ""
    shaft: float | None = None  # how far across the sheet a Sector Elevator runs
    level_id: str = ""  # of its own battle map, if it has one

    @property
    def blocked_exit_id(self) -> str | None:
        """The exit whose room shows the blockage, unless the link's own map shows it."""
        return self.exits[0] if self.blocked_by and not self.level_id else None


class TramLine(FrozenStruct, frozen=True, kw_only=True):
    """A chain of tramways that one tram rides (F17)."""

    letter: str
    sector_ids: tuple[str, ...]  # its stations, in order


class Facility(FrozenStruct, frozen=True, kw_only=True):
    """The sectors and links of a facility."""

    sectors: tuple[Sector, ...]
    links: tuple[SectorLink, ...]
    sheet: Point  # the width and height of what the dice fell on (F3)
    tram_lines: tuple[TramLine, ...] | None = None  # None in a programme from site format 1
    user_tables: dict[str, Any] = {}  # noqa: RUF012 (msgspec copies it); by table name


def format_link_connector_id(exit_id: str) -> str:
    """Return the id of the connector on a link's own map that leads to the exit `exit_id`."""
    return f"{exit_id}-end"


# A section's lengths are points on paper, at the smallest scale at which it is printed.
STOREY_HEIGHT = 14
CHAMBER_WALL_THICKNESS = 3
PLINTH_HEIGHT = 20  # under a chamber, for its name
CAPTION_FONT_SIZE = 6.2
CAPTION_LINE_HEIGHT = 7.2
CHECKPOINT_SIZE = 11
STATION_SIGN_RADIUS = 4.4
CAVITY_STYLES: tuple[AnomalyLinkStyle, ...] = ("ravine", "submarine", "labyrinth", "portal")
SectionCoordinate = Annotated[float, Meta(ge=0, le=200_000)]
SectionExtent = Annotated[float, Meta(ge=300, le=200_000)]
SectionPoint = tuple[SectionCoordinate, SectionCoordinate]
Interior = Literal[
    "cover",
    "cover_stores",
    "offices",
    "laboratories",
    "artefact_storage",
    "warehousing",
    "security",
    "object_containment",
    "entity_containment",
    "maintenance",
    "residence",
    "hospital",
    "transport_hub",
    "reactors",
    "archives",
    "large_containment",
    "processing",
    "executive",
    "abandoned",
    "public_front",
    "bunker",
    "artefact",
]
Roof = Literal["flat", "gable", "vault", "dome", "cave"]
ROOF_HEIGHTS: dict[Roof, int] = {"flat": 4, "gable": 9, "vault": 11, "dome": 16, "cave": 16}


class ChamberShape(FrozenStruct, frozen=True, kw_only=True):
    """The appearance of one kind of sector in side view."""

    interior: Interior
    width: Annotated[float, Meta(ge=91, le=126)]  # between its walls
    storeys: Annotated[int, Meta(ge=1, le=6)]
    roof: Roof


# What the staff directory shows in place of a secret sector. No sector is smaller.
DISGUISE_SHAPES = tuple(
    ChamberShape(interior=interior, width=91, storeys=2, roof="flat")
    for interior in ("cover", "offices", "cover_stores")
)


class Chamber(FrozenStruct, frozen=True, kw_only=True):
    """A sector in the section."""

    sector: str  # its id
    number: int
    name: str
    public_name: str
    position: SectionPoint = msgspec.field(name="at")  # the middle of its lowest floor
    shape: ChamberShape = msgspec.field(name="build")
    secret: bool = False
    die: int | None = None  # its sides
    hazards: tuple[Hazard, ...] = ()

    @property
    def box(self) -> Box:
        (x, y), build = self.position, self.shape
        top = y - build.storeys * STOREY_HEIGHT - ROOF_HEIGHTS[build.roof] - CHAMBER_WALL_THICKNESS
        return (
            x - build.width / 2 - CHAMBER_WALL_THICKNESS,
            top,
            x + build.width / 2 + CHAMBER_WALL_THICKNESS,
            y + PLINTH_HEIGHT,
        )


class LinkPolyline(FrozenStruct, frozen=True, kw_only=True):
    """A centre line. It starts at the first of its exits, and ends at the second if it has one."""

    points: Annotated[tuple[SectionPoint, ...], Meta(min_length=2, max_length=20)]
    width: Annotated[float, Meta(ge=4, le=20)]
    exits: tuple[str, ...] = ()  # the ids of the Exits
    sectors: tuple[str, ...] = ()  # and of their sectors

    def __post_init__(self) -> None:
        if any(start == end for start, end in itertools.pairwise(self.points)):
            raise ValueError("a stretch repeats a point")


class Checkpoint(FrozenStruct, frozen=True, kw_only=True):
    """A checkpoint symbol in the section, with its clearance level."""

    position: SectionPoint = msgspec.field(name="at")
    level: int


class LinkCaption(FrozenStruct, frozen=True, kw_only=True):
    """The label of a link in the section."""

    lines: Annotated[tuple[Annotated[str, Meta(pattern=r"\w")], ...], Meta(min_length=1)]
    box: tuple[SectionCoordinate, SectionCoordinate, SectionCoordinate, SectionCoordinate]
    target: SectionPoint = msgspec.field(name="points_at")


class LinkRoute(FrozenStruct, frozen=True, kw_only=True):
    """The geometry of a SectorLink in the section."""

    link: str  # its id
    style: LinkStyle
    public_style: OrdinaryLinkStyle | None  # None keeps it out of the staff directory
    public_name: str
    polylines: tuple[LinkPolyline, ...] = msgspec.field(
        name="stretches"
    )  # the main one, then landings or a ravine's branch
    blocked_by: Blockage = ""
    cavity: tuple[SectionPoint, ...] = msgspec.field(
        default=(), name="hollow"
    )  # the cavern, or whatever else it crosses
    checkpoints: tuple[Checkpoint, ...] = ()
    caption: LinkCaption | None = None
    line: str = ""  # the letter of a tramway's line
    level_id: str = ""  # of its own battle map

    def __post_init__(self) -> None:
        if len(self.polylines) < (3 if "sector-elevator" in (self.style, self.public_style) else 1):
            raise ValueError("a course has too few stretches")
        if (self.cavity or self.style in CAVITY_STYLES) and len(set(self.cavity)) < 3:
            raise ValueError("a hollow needs three points or more")

    @property
    def is_anomalous(self) -> bool:
        return self.style in get_args(AnomalyLinkStyle)


class Section(Figure, frozen=True, kw_only=True, tag="section"):
    """A cutaway through the rock, with sectors positioned as their dice fell."""

    size: tuple[SectionExtent, SectionExtent]
    ground: Annotated[float, Meta(ge=0, le=200)]  # how far down the surface lies
    texture: int  # seeds the rock and the skyline
    chambers: tuple[Chamber, ...]
    routes: tuple[LinkRoute, ...] = msgspec.field(name="courses")

    def __post_init__(self) -> None:
        known = {chamber.sector for chamber in self.chambers}
        for course in self.routes:
            if not all(known.issuperset(stretch.sectors) for stretch in course.polylines):
                raise ValueError(f"{course.link} names a sector that is not in the section")

    def filter_for_audience(self, audience: Audience) -> Self:
        if audience == "gm":
            return self
        chambers = tuple(replace(chamber, die=None, hazards=()) for chamber in self.chambers)
        courses = tuple(replace(course, checkpoints=()) for course in self.routes)
        if audience == "reveal":
            return replace(self, chambers=chambers, routes=courses)
        chambers = tuple(
            replace(
                c,
                name=c.public_name,
                shape=DISGUISE_SHAPES[c.number % len(DISGUISE_SHAPES)],
                secret=False,
            )
            if c.secret
            else c
            for c in chambers
        )
        boxes = {chamber.sector: chamber.box for chamber in chambers}
        public_routes = tuple(
            _build_public_route(c, c.public_style, boxes) for c in courses if c.public_style
        )
        return replace(self, chambers=chambers, routes=public_routes)


def _build_public_route(
    route: LinkRoute, style: OrdinaryLinkStyle, boxes: dict[str, Box]
) -> LinkRoute:
    """Return `route` as the staff directory shows it, extended to disguised sectors' walls."""
    polylines = []
    for polyline in route.polylines[:1] if route.is_anomalous else route.polylines:
        points = list(polyline.points)
        for index, sector in zip((0, -1), polyline.sectors, strict=False):
            (x, y), (left, top, right, bottom) = points[index], boxes[sector]
            points[index] = min(max(x, left), right), min(max(y, top), bottom)
        polylines.append(replace(polyline, points=tuple(points)))
    return replace(
        route,
        style=style,
        polylines=tuple(polylines),
        blocked_by="",
        level_id="",
        cavity=() if route.is_anomalous else route.cavity,
        caption=route.caption and replace(route.caption, lines=(route.public_name,)),
    )
