"""Shortest routes between spaces, measured in zones, and choke points."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from hullplan.geometry.graph import KeyedGraph
from hullplan.model.brief import MovementRates
from hullplan.model.ground_zones import GroundZone
from hullplan.model.site import Connector, Level, Opening, Space

_FLOOR_STEP_PENALTY = 100_000  # per floor step, so that routes prefer the underbelly
_BARRICADE_RADIX = 1000  # a cost modulo this is the number of barricades on its route
_CONTACT_TOLERANCE = 0.01  # squares; coordinates are rounded in a saved file
_MIN_SHARED_BOUNDARY = 0.5  # squares of boundary that make two zones adjacent


class ZoneDistance(NamedTuple):
    """The number of zones entered on each type of route, or None if there is no such route."""

    on_foot: int | None
    by_vent: int | None
    by_basement: int | None  # through the sub-basement


class RouteCost(NamedTuple):
    """The zones entered and the barricades passed on a route."""

    zone_count: int
    barricade_count: int = 0
    duct_zone_count: int = 0  # of `zone_count`

    def count_turns(self, rates: MovementRates) -> tuple[int, int]:
        """Return the turns for characters, who crawl in ducts, and for a creature.

        Each barricade adds a turn for both.
        """
        walked_count = self.zone_count - self.duct_zone_count
        turns = (
            Fraction(walked_count, rates.walk) + Fraction(self.duct_zone_count, rates.crawl),
            Fraction(self.zone_count, rates.creature),
        )
        character_turns, creature_turns = (math.ceil(n) + self.barricade_count for n in turns)
        return character_turns, creature_turns


class ChokePoint(NamedTuple):
    """A space whose removal disconnects the floors."""

    space: Space
    isolated_spaces: list[Space]  # numbered spaces reachable only through it


class RouteGraph:
    """The zone graph of some levels. It ignores locks and omits secret doors and the outside.

    An opening whose id is in `barricaded_ids` costs a character's turn, so a route may avoid it.
    """

    def __init__(
        self,
        levels: Sequence[Level],
        barricaded_ids: Collection[str] = (),
        walk_speed: int = MovementRates().walk,
    ) -> None:
        self._barricade_cost = walk_speed  # in zones
        self.spaces = {space.id: space for level in levels for space in level.spaces}
        self.level_by_space = {space.id: level for level in levels for space in level.spaces}
        self._zones: dict[str, range] = {}
        self._zone_count = 0
        for space in self.spaces.values():
            self._zones[space.id] = range(self._zone_count, self._zone_count + len(space.zones))
            self._zone_count += len(space.zones)
        self._shapes = np.array(
            [shapely.polygons(zone) for space in self.spaces.values() for zone in space.zones],
            object,
        )
        self._zone_spaces = [space for space in self.spaces.values() for _ in space.zones]
        steps = [
            *((*step, False) for step in self._iter_internal_edges()),
            *self._iter_opening_edges(levels, barricaded_ids),
            *((*step, False) for step in self._iter_connector_edges(levels)),
        ]
        self.neighbours: dict[str, dict[str, None]] = defaultdict(dict)
        edges_by_kind: dict[str, list[tuple[int, int, int]]] = {
            "floor": [],
            "vents": [],
            "basement": [],
        }
        for a, b, zones, is_barricaded in steps:
            source_id, target_id = self._zone_spaces[a].id, self._zone_spaces[b].id
            if source_id != target_id:
                self.neighbours[source_id][target_id] = self.neighbours[target_id][source_id] = None
            kinds = {self.level_by_space[source_id].kind, self.level_by_space[target_id].kind} - {
                "floor"
            }
            barricade_count = 1 if is_barricaded else 0
            cost = zones + self._barricade_cost * barricade_count
            if not kinds:
                cost *= 1 + _FLOOR_STEP_PENALTY
            for kind, edges in edges_by_kind.items():
                if kinds <= {kind}:
                    edges.append((a, b, cost * _BARRICADE_RADIX + barricade_count))
        # A node is a zone's index, or the id of a space from which a search has started.
        self._graphs: dict[str, KeyedGraph[int | str]] = {}
        for kind, edges in edges_by_kind.items():
            self._graphs[kind] = KeyedGraph(range(self._zone_count), directed=True)
            self._graphs[kind].add_weighted_edges(edges)
        self._costs_by_start: dict[str, list[dict[int | str, float]]] = {}

    def _iter_internal_edges(self) -> Iterator[tuple[int, int, int]]:
        for zones in (zones for zones in self._zones.values() if len(zones) > 1):
            for a, b in _find_adjacent_zones(self._shapes[zones]):
                yield zones[a], zones[b], 1

    def _iter_opening_edges(
        self, levels: Sequence[Level], barricaded_ids: Collection[str]
    ) -> Iterator[tuple[int, int, int, bool]]:
        for opening in (opening for level in levels for opening in level.openings):
            source_id, target_id = opening.spaces
            if target_id and opening.kind != "window" and not opening.secret:
                for position in _compute_threshold_points(opening):
                    a, b = (
                        self._find_nearest_zone(source_id, position),
                        self._find_nearest_zone(target_id, position),
                    )
                    is_barricaded = opening.id in barricaded_ids
                    yield from ((a, b, 1, is_barricaded), (b, a, 1, is_barricaded))

    def _iter_connector_edges(self, levels: Sequence[Level]) -> Iterator[tuple[int, int, int]]:
        connectors = {connector.id: connector for level in levels for connector in level.connectors}
        for connector in (
            connector for connector in connectors.values() if connector.kind != "shuttle"
        ):
            for destination in (
                connectors[destination_id]
                for destination_id in connector.destination_ids
                if destination_id in connectors
            ):
                a, b = (
                    self._find_nearest_zone(connector.space, connector.position),
                    self._find_nearest_zone(destination.space, destination.position),
                )
                yield a, b, self._compute_connector_cost(connector, destination)

    def _compute_connector_cost(self, connector: Connector, destination: Connector) -> int:
        """Return the cost in zones: one a storey for stairs and ladders, otherwise one."""
        rise = abs(
            self.level_by_space[connector.space].height
            - self.level_by_space[destination.space].height
        )
        return max(1, round(rise)) if connector.kind in ("stair", "ladder") else 1

    def _find_nearest_zone(self, space: str, position: Sequence[float]) -> int:
        zones = self._zones[space]
        if len(zones) == 1:
            return zones[0]
        return zones[int(shapely.distance(self._shapes[zones], shapely.Point(position)).argmin())]

    def compute_distance(self, start: str, goal: str) -> ZoneDistance:
        """Return the distance between the nearest zones of the spaces `start` and `goal`.

        A route through the underbelly uses as few floor zones as possible.
        """
        return ZoneDistance(
            *(route and route.zone_count for route in self.find_routes(start, goal))
        )

    def find_routes(self, start: str, goal: str) -> list[RouteCost | None]:
        """Return the quickest route of each type, in the order of the fields of `ZoneDistance`."""
        if start not in self._costs_by_start:
            self._costs_by_start[start] = [
                self._compute_costs(graph, start) for graph in self._graphs.values()
            ]
        routes: list[RouteCost | None] = []
        for kind, costs in zip(self._graphs, self._costs_by_start[start], strict=True):
            min_cost = min(
                (costs[zone] for zone in self._zones[goal] if zone in costs), default=None
            )
            cost, barricade_count = divmod(int(min_cost or 0), _BARRICADE_RADIX)
            floor_step_count, zones = divmod(cost, _FLOOR_STEP_PENALTY)
            exists = min_cost is not None and (kind == "floor" or zones > floor_step_count)
            route = RouteCost(
                zones - self._barricade_cost * barricade_count,
                barricade_count,
                zones - floor_step_count if kind == "vents" else 0,
            )
            routes.append(route if exists else None)
        return routes

    def _compute_costs(self, graph: KeyedGraph[int | str], start: str) -> dict[int | str, float]:
        """Return the cost of reaching each zone from the nearest zone of the space `start`."""
        graph.add_weighted_edges((start, zone, 0) for zone in self._zones[start])
        return graph.compute_distances(start)

    def list_floor_neighbours(self, space: str) -> list[str]:
        """Return the ids of the floor spaces adjacent to `space`."""
        return [
            other for other in self.neighbours[space] if self.level_by_space[other].kind == "floor"
        ]

    def find_choke_points(self) -> list[ChokePoint]:
        """Return the articulation points of the floors, those that isolate most spaces first."""
        floor_ids = [key for key, level in self.level_by_space.items() if level.kind == "floor"]
        edges = ((a, b) for a in floor_ids for b in self.list_floor_neighbours(a) if a < b)
        graph = KeyedGraph(floor_ids, edges)
        choke_points = []
        for space_id in graph.find_articulation_points():
            neighbour_ids = set(graph.get_neighbours(space_id))
            numbered_groups = [
                [self.spaces[other] for other in component if self.spaces[other].key is not None]
                for component in graph.find_components(without=[space_id])
                if not neighbour_ids.isdisjoint(component)
            ]
            numbered_groups.remove(max(numbered_groups, key=len))
            isolated_spaces = [space for group in numbered_groups for space in group]
            choke_points.append(ChokePoint(self.spaces[space_id], isolated_spaces))
        return sorted(choke_points, key=lambda choke: -len(choke.isolated_spaces))


def compute_outdoor_distances(
    level: Level, ground_zones: Sequence[GroundZone]
) -> dict[tuple[str, str], int]:
    """Return the zones entered between each two spaces of `level` that have an outer door.

    The route stays on `ground_zones` and made ground. The last zone is the space itself.
    """
    paving = [space for space in level.spaces if space.kind == "outdoor"]
    polygons = np.array(
        [
            *(zone.polygon for zone in ground_zones),
            *(shapely.polygons(zone) for space in paving for zone in space.zones),
        ],
        object,
    )
    doorsteps = [
        (space_id, index)
        for index, zone in enumerate(ground_zones)
        for space_id in zone.door_space_ids
    ]
    paving_ids = {space.id for space in paving}
    for door in (o for o in level.openings if o.is_door and not o.secret):
        if len(indoor_ids := [s for s in door.spaces if s not in paving_ids]) == 1:
            distances = shapely.distance(
                polygons[len(ground_zones) :], shapely.Point(door.midpoint)
            )
            doorsteps += [(s, len(ground_zones) + int(distances.argmin())) for s in indoor_ids if s]
    graph = KeyedGraph(range(len(polygons)), _find_adjacent_zones(polygons))
    zone_counts: dict[tuple[str, str], int] = {}
    for start, first in doorsteps:
        steps = graph.compute_distances(first) | {first: 0}
        for goal, last in doorsteps:
            if goal != start and last in steps:
                count = int(steps[last]) + 2
                zone_counts[start, goal] = min(count, zone_counts.get((start, goal), count))
    return zone_counts


def _find_adjacent_zones(polygons: NDArray[np.object_]) -> list[tuple[int, int]]:
    """Return the ordered pairs of indexes of `polygons` that share a stretch of boundary."""
    first, second = shapely.STRtree(polygons).query(polygons, "dwithin", _CONTACT_TOLERANCE)
    buffered_zones = shapely.buffer(polygons, _CONTACT_TOLERANCE, quad_segs=1)
    shared_lengths = shapely.length(
        shapely.intersection(shapely.boundary(polygons)[first], buffered_zones[second])
    )
    pairs = np.column_stack([first, second])[shared_lengths > _MIN_SHARED_BOUNDARY]
    return [(a, b) for a, b in pairs.tolist()]


def _compute_threshold_points(opening: Opening) -> list[tuple[float, float]]:
    """Return the centres of the first and last squares of `opening`, which may span two zones."""
    (ax, ay), (bx, by) = opening.endpoints
    fraction = 0.5 / max(1, math.dist(*opening.endpoints))
    return [(ax + (bx - ax) * t, ay + (by - ay) * t) for t in sorted({fraction, 1 - fraction})]
