"""Convert each ship deck to a Level, in a frame shared by the decks of its area."""

import itertools
from collections import defaultdict
from typing import Literal, NamedTuple

import shapely
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.points import Point
from hullplan.geometry.polygons import (
    buffer_mitred,
    convert_to_ring,
    extract_polygons,
    find_largest_polygon,
    translate_shape,
)
from hullplan.geometry.rects import GridSegment, Rect
from hullplan.layout.passes.corridors import build_runs
from hullplan.layout.ship.area import AXIS_Y, DeckLayout, PlacedArea, ShaftStop, format_shaft_id
from hullplan.layout.ship.exterior.canvas import (
    ArtLayer,
    convert_layers_to_parts,
)
from hullplan.layout.ship.exterior.silhouette import ShipSilhouette
from hullplan.layout.ship.exterior.top_view import draw_docks
from hullplan.layout.ship.frames import clip_layers, compute_frame
from hullplan.layout.ship.inboard_art import draw_lift_trunks
from hullplan.layout.ship.requirements import format_exit_id
from hullplan.layout.ship.windows import build_windows
from hullplan.model.base import create_rng
from hullplan.model.programme import Programme
from hullplan.model.ship import ProfileLink
from hullplan.model.site import Connector, HullShell, Level
from hullplan.model.symbol import SymbolPart

_CONNECTOR_KINDS: dict[str, Literal["stair", "ladder", "lift", "passage"]] = {
    "stairwell": "stair",
    "hatchway": "ladder",
    "elevator": "lift",
    "doorway": "passage",
    "corridor": "passage",
}


class _PlacedStop(NamedTuple):
    area: PlacedArea
    deck: DeckLayout
    stop: ShaftStop

    @property
    def x(self) -> float:
        return self.stop.footprint.centre[0] + self.area.x_offset


class ShipLevelBuilder:
    """Builds `levels` on construction: one per deck, by area and then from the top deck down."""

    def __init__(
        self,
        programme: Programme,
        placed_areas: list[PlacedArea],
        silhouette: ShipSilhouette,
        layers: list[ArtLayer],
        seed: str,
    ) -> None:
        self.placed_areas, self.silhouette, self.seed = placed_areas, silhouette, seed
        self.suites = {suite.rooms[0].id: suite for suite in programme.suites}
        self.shafts: dict[str, list[_PlacedStop]] = defaultdict(list)
        for placed_area in placed_areas:
            for _, deck in sorted(placed_area.layout.decks.items(), reverse=True):
                for stop in deck.stops:
                    self.shafts[stop.shaft_id].append(_PlacedStop(placed_area, deck, stop))
        assert programme.ship
        labels = {format_exit_id(ship_exit): ship_exit.label for ship_exit in programme.ship.exits}
        self.exit_labels = {
            format_shaft_id(link): labels[link.rooms[1]]
            for _, link, _ in placed_areas[0].requirements.external_links
            if link.rooms[1] in labels
        }
        self.last_key = 0
        self.levels: list[Level] = []
        for placed_area in placed_areas:
            frame = compute_frame(placed_area, layers, silhouette.is_small)
            visible_layers = (
                clip_layers(layers, frame) if placed_area.requirements.external_links else layers
            )
            parts = convert_layers_to_parts(visible_layers, -frame.left, -frame.top)
            art = [(part, shape) for part, (_, shape) in zip(parts, visible_layers, strict=True)]
            for _, deck in sorted(placed_area.layout.decks.items(), reverse=True):
                self.levels.append(self._build_level(placed_area, deck, frame, art))

    @property
    def connections(self) -> tuple[ProfileLink, ...]:
        """The links between decks and areas, as the overview figure draws them."""
        return tuple(
            ProfileLink(kind=a.stop.kind, levels=(a.deck.id, b.deck.id), xs=(a.x, b.x))
            for stops in self.shafts.values()
            for a, b in itertools.pairwise(stops)
        )

    def _build_level(
        self,
        placed_area: PlacedArea,
        deck: DeckLayout,
        frame: Rect,
        art: list[tuple[SymbolPart, BaseGeometry]],
    ) -> Level:
        """Return the level of `deck`. `art` pairs each exterior part with its ship-frame shape."""
        dx, dy = placed_area.x_offset - frame.left, -AXIS_Y - frame.top
        hull, rng = deck.hull, create_rng(self.seed, f"hull/{deck.id}")
        openings = deck.openings.placed + build_windows(deck)
        clearances = [
            clearance for clearance in self.silhouette.clearances if clearance.level_id == deck.id
        ]
        covered = buffer_mitred(placed_area.convert_to_ship_frame(hull), -0.2)
        shapely.prepare(covered)
        is_covered = shapely.contains(covered, [shape for _, shape in art])
        visible_parts = (
            part for (part, _), hidden in zip(art, is_covered, strict=True) if not hidden
        )
        docks = draw_docks(clearances, self.silhouette, rng)

        def translate_point(point: Point) -> Point:
            return round(point[0] + dx, 3), round(point[1] + dy, 3)

        keys = {}
        for builder in sorted(
            deck.rooms.values(), key=lambda d: (-d.polygon.bounds[2], d.polygon.bounds[1])
        ):
            suite = self.suites[builder.id]
            builder.room, builder.module = suite.rooms[0], suite.module
            keys[builder] = self.last_key = self.last_key + 1
        for builder in deck.builders:
            builder.polygon = find_largest_polygon(translate_shape(builder.polygon, dx, dy))
        runs: list[GridSegment] = [
            ((a + dx, b + dy), (c + dx, d + dy)) for (a, b), (c, d) in deck.runs
        ]
        name, is_multi_area = (
            f"Deck {placed_area.format_deck_letter(deck.number)}",
            len(self.placed_areas) > 1,
        )
        return Level(
            id=deck.id,
            name=f"{placed_area.name}, deck {placed_area.format_deck_letter(deck.number)}"
            if is_multi_area
            else name,
            kind="floor",
            height=deck.number,
            frame=(frame.width, frame.height),
            hull=tuple(
                HullShell(outline=convert_to_ring(part))
                for part in extract_polygons(translate_shape(hull, dx, dy))
            ),
            spaces=tuple(builder.build_space(keys.get(builder)) for builder in deck.builders),
            openings=tuple(
                replace(
                    o, endpoints=(translate_point(o.endpoints[0]), translate_point(o.endpoints[1]))
                )
                for o in openings
            ),
            connectors=tuple(
                replace(connector, position=translate_point(connector.position))
                for connector in (self._build_connector(placed_area, stop) for stop in deck.stops)
            ),
            runs=build_runs(runs, "corridor"),
            outboard=(*visible_parts, *convert_layers_to_parts(docks, -frame.left, -frame.top)),
            inboard=convert_layers_to_parts(draw_lift_trunks(deck.lift_shafts), dx, dy),
            area=placed_area.name if is_multi_area else "",
        )

    def _build_connector(self, placed_area: PlacedArea, stop: ShaftStop) -> Connector:
        """Return the connector of `stop`. A lift leads to every stop, and others to the next."""
        stops = self.shafts[stop.shaft_id]
        index = [other.stop for other in stops].index(stop)
        targets = [
            target
            for other_index, target in enumerate(stops)
            if other_index != index and (stop.kind == "elevator" or abs(other_index - index) == 1)
        ]
        letters = ", ".join(t.area.format_deck_letter(t.deck.number) for t in targets)
        if not targets:
            label = self.exit_labels[stop.shaft_id]
        elif targets[0].area is not placed_area:
            label = f"{targets[0].area.name}, deck {letters}"
        else:
            label = f"Decks {letters}" if len(targets) > 1 else f"Deck {letters}"
        return Connector(
            id=stop.id,
            kind=_CONNECTOR_KINDS[stop.kind],
            space=stop.space_id,
            position=stop.footprint.centre,
            size=(stop.footprint.width, stop.footprint.height),
            destination_ids=tuple(target.stop.id for target in targets),
            label=label,
        )
