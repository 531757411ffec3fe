"""Geometry and look-ups that rules share, computed once for a structurally valid site."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import wraps

import numpy as np
import shapely

from hullplan.audit import shapes
from hullplan.audit.shapes import GeometryArray
from hullplan.geometry.points import Point
from hullplan.model import labels
from hullplan.model.site import Connector, Level, Opening, Prop, Site, Space, compute_footprints
from hullplan.model.symbol import Symbol

SpaceEdge = tuple[str | None, str | None]  # the ids of two joined spaces; None is the outside


class Violation:
    """What a rule's check yields: a message, and the ids of what it concerns."""

    def __init__(self, message: str, *entity_ids: str) -> None:
        self.message = message
        self.entity_ids = entity_ids

    def __repr__(self) -> str:
        return f"Violation({self.message!r}, *{self.entity_ids!r})"


class LevelGeometry:
    """One level as shapely geometry. Each array is in the order of the level's tuple."""

    def __init__(self, level: Level, symbols: Mapping[str, Symbol]) -> None:
        self.level = level
        self.symbols = symbols
        self.space_indices = {space.id: number for number, space in enumerate(level.spaces)}
        self.rooms = [space for space in level.spaces if space.kind == "room"]
        self.indoor_spaces = [space for space in level.spaces if space.kind != "outdoor"]
        self.passages = [opening for opening in level.openings if opening.kind != "window"]
        self.outlines = shapes.build_polygons([space.outline for space in level.spaces])
        self.zones = shapes.build_polygons([zone for space in level.spaces for zone in space.zones])
        self.zone_spaces = [space for space in level.spaces for _ in space.zones]
        self.hull = shapely.union_all([shell.to_polygon() for shell in level.hull])
        self.footprints = compute_footprints(level.props, symbols)
        self.is_solid = np.array(
            [symbols[prop.symbol].bulk in ("solid", "tall") for prop in level.props], bool
        )
        shapely.prepare(self.outlines)
        shapely.prepare(self.hull)

    def get_space(self, space_id: str) -> Space:
        return self.level.spaces[self.space_indices[space_id]]

    def get_outlines(self, spaces: Iterable[Space]) -> GeometryArray:
        return self.outlines[[self.space_indices[space.id] for space in spaces]]

    def get_adjacent_spaces(self, opening: Opening) -> list[Space]:
        """Return the one or two spaces that `opening` belongs to."""
        return [self.get_space(side) for side in opening.spaces if side is not None]

    def is_exterior_opening(self, opening: Opening) -> bool:
        return sum(side.kind != "outdoor" for side in self.get_adjacent_spaces(opening)) == 1

    def build_run_lines(self, kind: str) -> GeometryArray:
        return shapes.build_lines([run.points for run in self.level.runs if run.kind == kind])

    def compute_run_edges(self, kind: str) -> list[tuple[Point, Point]]:
        """Return the runs of `kind` as graph edges, split at intersections and deduplicated."""
        segments = shapes.extract_segments(
            shapely.union_all(self.build_run_lines(kind), grid_size=shapes.TOLERANCE)
        )
        return [((ax, ay), (bx, by)) for ax, ay, bx, by in segments.tolist()]

    def describe_entity(self, entity: Opening | Connector | Prop) -> str:
        """Return a label for `entity` with its position and spaces."""
        if isinstance(entity, Opening):
            sides = [
                labels.format_space_title(side) for side in self.get_adjacent_spaces(entity)
            ] + ["the outside"]
            return f"{labels.format_entity(entity)} between {sides[0]} and {sides[1]}"
        location = (
            "outside"
            if entity.space is None
            else f"in {labels.format_space_title(self.get_space(entity.space))}"
        )
        return f"{labels.format_entity(entity)} {location}"

    def create_violation(self, message: str, *entity_ids: str) -> Violation:
        """Return a violation whose message and ids start with this level's id."""
        return Violation(f"{self.level.id}: {message}", self.level.id, *entity_ids)

    def prefix_level_id(self, violation: Violation) -> Violation:
        return self.create_violation(violation.message, *violation.entity_ids)


class SiteIndex:
    """A structurally valid site, with the geometry of each level and look-ups by id."""

    def __init__(self, site: Site, symbols: Mapping[str, Symbol]) -> None:
        self.site = site
        self.programme = site.programme
        self.symbols = symbols
        self.levels = [LevelGeometry(level, symbols) for level in site.levels]
        self.floors = self.filter_levels("floor")
        self.floor_spaces = {s.id: s for plan in self.floors for s in plan.level.spaces}
        self.connectors = {
            connector.id: connector for level in site.levels for connector in level.connectors
        }
        self.level_by_entity = {
            entity.id: plan
            for plan in self.levels
            for entities in (plan.level.spaces, plan.level.connectors)
            for entity in entities
        }

    def filter_levels(self, kind: str) -> list[LevelGeometry]:
        return [plan for plan in self.levels if plan.level.kind == kind]

    def list_connector_pairs(
        self, levels: list[LevelGeometry]
    ) -> list[tuple[Connector, Connector]]:
        """Return each connector on `levels` paired with each of its destinations on them."""
        return [
            (connector, self.connectors[partner])
            for plan in levels
            for connector in plan.level.connectors
            for partner in connector.destination_ids
            if self.level_by_entity[partner] in levels
        ]

    def find_connectors_to(
        self, plan: LevelGeometry, kind: str, level_kind: str
    ) -> list[Connector]:
        """Return the level's connectors of `kind` that lead to a level of `level_kind`."""
        return [
            connector
            for connector in plan.level.connectors
            if connector.kind == kind
            and any(
                self.level_by_entity[destination_id].level.kind == level_kind
                for destination_id in connector.destination_ids
            )
        ]


RuleCheck = Callable[[SiteIndex], Iterator[Violation]]


def apply_per_level(rule: Callable[[LevelGeometry], Iterator[Violation]]) -> RuleCheck:
    """Convert a check of one level to a check of every level."""

    @wraps(rule)
    def check_site(site_index: SiteIndex) -> Iterator[Violation]:
        return (
            plan.prefix_level_id(violation)
            for plan in site_index.levels
            for violation in rule(plan)
        )

    return check_site


def is_airlock(room: Space) -> bool:
    return room.module == "EA" or room.purpose == "airlock"
