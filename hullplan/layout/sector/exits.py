"""The room of each sector exit: its template by style, outline, connector and fittings."""

import random
from typing import Literal, NamedTuple

import shapely

from hullplan.geometry.points import Point
from hullplan.geometry.rects import DIRECTIONS, Cell, Rect, reverse_direction
from hullplan.layout.passes.hull import create_octagon
from hullplan.layout.passes.placement import SuitePlacement
from hullplan.layout.passes.space_builder import SpaceBuilder, create_room_builder
from hullplan.model.facility import Blockage, LinkStyle, SectorExit, SectorLink
from hullplan.model.site import Connector, Prop

TunnelKind = Literal[
    "", "passage", "tramway", "roadway", "cave", "bridge", "canal", "maze", "chasm", "zipline"
]

_CHECKPOINT_SIZE = 6, 4  # width and depth, in squares


class ExitFitting(NamedTuple):
    """A fixed symbol in an exit room. It is not solid, so it cannot block a route."""

    symbol: str
    u: float
    v: float
    scale: float = 1


class ExitTemplate(NamedTuple):
    """The layout of an exit room. Coordinates are squares along the back wall, then inwards."""

    size: Cell  # width and depth
    kind: Literal["ladder", "stair", "lift", "tram", "passage", "portal"]
    connector_rect: Rect
    reserved_rect: Rect  # kept free of furniture, for the fittings
    fittings: tuple[ExitFitting, ...] = ()
    tunnel: TunnelKind = ""  # leaves the back wall in line with the connector
    outline: Literal["box", "octagon", "rock"] = "box"


def _replace_fittings(template: ExitTemplate, *fittings: ExitFitting) -> ExitTemplate:
    return template._replace(fittings=fittings)


_PLATFORM_FITTINGS = ExitFitting("tunnel_gate", 2, 0.4), ExitFitting("platform_edge", 3.6, 4.5)
_TRAM = ExitTemplate((8, 10), "tram", Rect(1, 1, 3, 7), Rect(0, 0, 4, 9), tunnel="tramway")
_TRAMWAY = _replace_fittings(_TRAM, ExitFitting("tram_track", 2, 4.5), *_PLATFORM_FITTINGS)
_ROAD = ExitTemplate((8, 9), "passage", Rect(2, 1, 6, 2), Rect(2, 0, 6, 8), tunnel="roadway")
_HALL = ExitTemplate(
    (6, 5),
    "passage",
    Rect(2, 1, 4, 3),
    Rect(1, 0, 5, 3),
    (ExitFitting("tunnel_gate", 3, 0.4),),
    "passage",
)
_LIFT = ExitTemplate(
    (6, 6), "lift", Rect(2, 1, 4, 3), Rect(1, 0, 5, 4), (ExitFitting("lift_cage", 3, 2),)
)
_CARGO_LIFT = ExitTemplate(
    (8, 8), "lift", Rect(2, 1, 6, 5), Rect(1, 0, 7, 7), (ExitFitting("lift_cage", 4, 3.2, 1.7),)
)
_BRIDGE = ExitTemplate((8, 6), "passage", Rect(3, 1, 5, 2), Rect(2, 0, 6, 3), tunnel="bridge")
_CAVE = ExitTemplate((8, 8), "passage", Rect(3, 0, 5, 1), Rect(3, 0, 5, 3), (), "cave", "rock")
_PORTAL = ExitTemplate((8, 8), "portal", Rect(3, 3, 5, 5), Rect(2, 2, 6, 6), outline="octagon")

EXIT_TEMPLATES: dict[LinkStyle, ExitTemplate] = {
    "tramway": _TRAMWAY,
    "roadway": _replace_fittings(
        _ROAD,
        ExitFitting("road_gate", 4, 0.5),
        ExitFitting("road_lane", 4, 5),
        ExitFitting("boom_gate", 4, 2.6),
    ),
    "hall": _HALL,
    "cargo-hall": ExitTemplate(
        (8, 6),
        "passage",
        Rect(2, 1, 6, 2),
        Rect(2, 0, 6, 4),
        (ExitFitting("road_gate", 4, 0.5),),
        "passage",
    ),
    "elevator": _LIFT,
    "sector-elevator": _LIFT,
    "entrance": _CARGO_LIFT,
    "cargo-elevator": _CARGO_LIFT,
    "cage": _replace_fittings(_LIFT, ExitFitting("access_grating", 3, 2, 1.4)),
    "stairwell": ExitTemplate(
        (6, 7), "stair", Rect(2, 1, 4, 4), Rect(1, 0, 5, 5), (ExitFitting("stair_rails", 3, 2.4),)
    ),
    "access": ExitTemplate(
        (4, 5),
        "ladder",
        Rect(1, 1, 2, 2),
        Rect(0, 0, 3, 3),
        (ExitFitting("access_grating", 1.5, 1.5),),
        "passage",
    ),
    "bridge": _replace_fittings(_BRIDGE, ExitFitting("bridge_anchor", 4, 1.4)),
    "cavern": _CAVE,
    "transporter": _replace_fittings(_PORTAL, ExitFitting("transporter_rig", 4, 4)),
    "portal": _replace_fittings(_PORTAL, ExitFitting("warped_floor", 4, 4)),
    "gravity": _replace_fittings(_PORTAL, ExitFitting("gravity_well", 4, 4)),
    "ritual": _replace_fittings(_PORTAL, ExitFitting("rite_circle", 4, 4)),
    "peristaltic": _replace_fittings(
        _PORTAL._replace(kind="lift"), ExitFitting("living_shaft", 4, 4)
    ),
    "infested": _replace_fittings(
        _TRAMWAY,
        *_TRAMWAY.fittings,
        ExitFitting("creeping_growth", 2.1, 1.9),
        ExitFitting("creeping_growth", 2, 7.4, 0.85),
    ),
    "submarine": _replace_fittings(
        _TRAM._replace(tunnel="canal"), ExitFitting("flooded_track", 2, 4.5), *_PLATFORM_FITTINGS
    ),
    "labyrinth": _HALL._replace(tunnel="maze"),
    "antimemetic": _HALL,
    "stub": _replace_fittings(_CAVE._replace(tunnel=""), ExitFitting("boom_gate", 4, 2.4, 0.8)),
    "ravine": _CAVE._replace(tunnel="chasm"),
    "zipline": _replace_fittings(
        _BRIDGE._replace(tunnel="zipline"), ExitFitting("bridge_anchor", 4, 1.4)
    ),
}


_BLOCKAGE_FITTINGS: dict[Blockage, tuple[ExitFitting, ...]] = {
    "broken tram": (ExitFitting("tram_wreck", 2, 4.1), ExitFitting("glass_shards", 3.2, 8)),
    "obstruction": (ExitFitting("rock_fall", 2.05, 2),),
}


def _select_template(sector_exit: SectorExit, link: SectorLink) -> ExitTemplate:
    """Return the template for `link`, with fittings for a locked or blocked tramway (F17)."""
    template = EXIT_TEMPLATES[link.style]
    fittings = list(template.fittings)
    if link.kind == "tramway" and sector_exit.clearance is not None:
        fittings.append(ExitFitting("platform_shutter", 3.6, 4.5))
    if link.blocked_by:
        fittings.append(ExitFitting("stop_signal", 0.4, 8.4))
    if link.blocked_exit_id == sector_exit.id:
        fittings += _BLOCKAGE_FITTINGS[link.blocked_by]
    return _replace_fittings(template, *fittings)


def compute_exit_size(sector_exit: SectorExit, style: LinkStyle) -> Cell:
    """Return the width and depth of an exit's room, including its checkpoint if it has one."""
    width, depth = EXIT_TEMPLATES[style].size
    return (
        (width, depth)
        if sector_exit.clearance is None
        else (max(width, _CHECKPOINT_SIZE[0]), depth + _CHECKPOINT_SIZE[1])
    )


class ExitRoom:
    """The placed room of a sector exit, with its optional checkpoint."""

    def __init__(
        self,
        sector_exit: SectorExit,
        link: SectorLink,
        placement: SuitePlacement,
        rng: random.Random,
    ) -> None:
        self.sector_exit, self.template, self.exit_direction = (
            sector_exit,
            _select_template(sector_exit, link),
            placement.back_direction,
        )
        width, depth = self.template.size
        face = placement.rect.get_face(placement.back_direction)._replace(
            normal=reverse_direction(placement.back_direction)
        )
        face = face.reverse() if rng.random() < 0.5 else face
        self.back_face = face._replace(
            start=face.compute_point((face.length - width) // 2), length=width
        )
        is_off_centre = self.template.kind == "tram"  # the doors are on the platform's side
        *checkpoints, exit_room = placement.request.suite.rooms
        module = placement.request.suite.module
        self.room = create_room_builder(exit_room, self._build_outline(rng), module)
        self.room.door_target = self.back_face.compute_point(
            6 if is_off_centre else width // 2, depth
        )
        self.builders: list[SpaceBuilder] = [self.room]
        for room in checkpoints:
            start = (
                width - _CHECKPOINT_SIZE[0] if is_off_centre else (width - _CHECKPOINT_SIZE[0]) // 2
            )
            rect = self.back_face.compute_rect(
                start, start + _CHECKPOINT_SIZE[0], depth, depth + _CHECKPOINT_SIZE[1]
            )
            checkpoint = self.room.parent_room = create_room_builder(
                room, rect.to_polygon(), module
            )
            checkpoint.door_target = self.back_face.compute_point(
                start + _CHECKPOINT_SIZE[0] // 2, depth + _CHECKPOINT_SIZE[1]
            )
            self.builders.insert(0, checkpoint)
        for builder in self.builders:
            builder.exit_direction = placement.back_direction  # keeps hubs and alcoves out of it
            # Room numbering starts at the lowest district.
            builder.district = -2 if sector_exit.is_entrance else -1

    def _build_outline(self, rng: random.Random) -> shapely.Polygon:
        width, depth = self.template.size
        rect = self.back_face.compute_rect(0, width, 0, depth)
        if self.template.outline == "octagon":
            return create_octagon(rect)
        if self.template.outline == "box":
            return rect.to_polygon()
        # Irregular rock, except for the door's wall and the tunnel mouth. Concave corners lie on
        # grid lines, so that none intrudes into a square undetected.
        flank = ((0, 7), (0.3, 6), (0, 4.4), (0.3, 3), (0.4, 1.9), (1.4, 1), (2.1, 0.1))
        left, right = ([(u + rng.uniform(0, 0.35), v) for u, v in flank] for _ in range(2))
        ring = [(1, depth), *left, (3, 0), (5, 0), *((width - u, v) for u, v in right[::-1])]
        return shapely.Polygon([self.compute_point(u, v) for u, v in (*ring, (width - 1, depth))])

    def compute_point(self, u: float, v: float) -> Point:
        """Return the map point `u` squares along the back wall and `v` into the room."""
        (x, y), tangent, normal = (
            self.back_face.start,
            self.back_face.tangent,
            self.back_face.normal,
        )
        return round(x + u * tangent[0] + v * normal[0], 3), round(
            y + u * tangent[1] + v * normal[1], 3
        )

    def _create_connector_at(self, rect: Rect, connector_id: str) -> Connector:
        """Return a connector that covers `rect`, which is in the back wall's coordinates."""
        rect = self.back_face.compute_rect(rect.left, rect.right, rect.top, rect.bottom)
        return Connector(
            id=connector_id,
            kind=self.template.kind,
            space=self.room.id,
            position=rect.centre,
            destination_ids=self.sector_exit.destination_ids,
            size=(rect.width, rect.height),
            label=self.sector_exit.label,
            detail=self.sector_exit.detail,
            clearance=self.sector_exit.clearance,
        )

    def create_connector(self) -> Connector:
        return self._create_connector_at(self.template.connector_rect, self.sector_exit.id)

    def create_placeholder_connector(self) -> Connector:
        """Return a larger connector that keeps furniture off the fittings during furnishing."""
        return self._create_connector_at(self.template.reserved_rect, self.sector_exit.id)

    def create_fitting_props(self) -> list[Prop]:
        rotation_degrees = 90.0 * DIRECTIONS.index(self.exit_direction)
        mirror = (
            self.back_face.tangent != DIRECTIONS[(DIRECTIONS.index(self.exit_direction) + 1) % 4]
        )
        return [
            Prop(
                id=f"{self.room.id}-fitting{number}",
                symbol=symbol,
                space=self.room.id,
                position=self.compute_point(u, v),
                rotation_degrees=rotation_degrees,
                mirror=mirror,
                scale=scale,
                source="layout",
            )
            for number, (symbol, u, v, scale) in enumerate(self.template.fittings, 1)
        ]
