"""Detect spires from deck geometry, and check their count, taper, cores and bridges (C14, C15)."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import shapely

from hullplan.audit import graphs
from hullplan.audit.footprint.modules import ANNEX
from hullplan.audit.site_index import LevelGeometry, SiteIndex, Violation
from hullplan.model import labels
from hullplan.model.site import Space
from hullplan.model.station import MAX_SPIRE_LEVELS, MIN_TWO_ROW_SPIRES, Elevation

BRIDGE_PURPOSE = "spire_bridge"
_BRIDGE_HALF_WIDTH = 1.6  # half the width of a bridge with its hull

TAPER_TOLERANCE = 0.3  # squares; curves of different sizes have different facets


class DetectedStorey(NamedTuple):
    """One level of one spire."""

    geometry: LevelGeometry
    shape: shapely.Polygon
    spaces: list[Space]

    @property
    def rooms(self) -> list[Space]:
        return [space for space in self.spaces if space.kind == "room"]

    @property
    def zone_count(self) -> int:
        """The number of rolled zones, which excludes service and annex rooms."""
        return sum(len(r.zones) for r in self.rooms if r.module not in ("service", ANNEX))


DetectedSpire = list[DetectedStorey]  # from the lowest


def list_main_decks(site_index: SiteIndex) -> list[LevelGeometry]:
    return sorted((p for p in site_index.floors if not p.level.area), key=lambda p: p.level.height)


def detect_spires(site_index: SiteIndex) -> list[DetectedSpire]:
    """Group overlapping storeys into spires. A storey is a hull part wider than a bridge."""
    storeys = [storey for plan in list_main_decks(site_index) for storey in _detect_storeys(plan)]
    shapes = [storey.shape for storey in storeys]
    pairs = shapely.STRtree(shapes).query(shapes, "intersects").T.tolist() if shapes else []
    spires: defaultdict[int, DetectedSpire] = defaultdict(list)
    for index, component_id in sorted(graphs.label_components(range(len(storeys)), pairs).items()):
        spires[component_id].append(storeys[index])
    return list(spires.values())


def _detect_storeys(plan: LevelGeometry) -> list[DetectedStorey]:
    cores = shapely.get_parts(plan.hull.buffer(-_BRIDGE_HALF_WIDTH, join_style="mitre"))
    shapes = shapely.buffer(cores[~shapely.is_empty(cores)], _BRIDGE_HALF_WIDTH, join_style="mitre")
    spaces = [space for space in plan.level.spaces if space.purpose != BRIDGE_PURPOSE]
    space_tree = shapely.STRtree(shapely.point_on_surface(plan.get_outlines(spaces)))
    return [
        DetectedStorey(
            plan, shape, [spaces[index] for index in sorted(space_tree.query(shape, "contains"))]
        )
        for shape in shapes
    ]


def get_spire_id(spire: DetectedSpire) -> str:
    """Return the id of the first space of the lowest storey, or else of that storey's level."""
    return next((space.id for space in spire[0].spaces), spire[0].geometry.level.id)


def format_spire_title(spire: DetectedSpire) -> str:
    centre = spire[0].shape.centroid
    return f"the spire at ({centre.x:.0f}, {centre.y:.0f})"


def find_spire_faults(site_index: SiteIndex) -> Iterator[Violation]:
    if site_index.programme.spires is None:
        yield Violation("the programme does not say how many zones a level has")
        return
    spires = detect_spires(site_index)
    rolled_spires = [spire for spire in spires if any(storey.zone_count for storey in spire)]
    zone_count, zones_per_level = (
        sum(site_index.programme.zones.values()),
        site_index.programme.spires.zones_per_level,
    )
    levels = max(1, zone_count // zones_per_level)
    heights = [len(spire) for spire in rolled_spires]
    min_count = 1 if site_index.site.brief.arrangement in (None, "row") else MIN_TWO_ROW_SPIRES
    expected_count = max(min_count, math.ceil(levels / MAX_SPIRE_LEVELS))
    is_rolled = not site_index.programme.constraints  # otherwise constraints assign the levels
    if is_rolled and (sum(heights), len(heights)) != (levels, expected_count):
        yield Violation(
            f"there are {sum(heights)} levels in {len(heights)} spires, "
            f"but {zone_count} zones at {zones_per_level} a level give {levels} in {expected_count}"
        )
    elif is_rolled and max(heights) - min(heights) > 1:
        yield Violation(
            f"the spires have from {min(heights)} to {max(heights)} levels; share them evenly"
        )
    for spire in spires:
        if [storey.geometry.level.height for storey in spire] != list(range(len(spire))):
            yield Violation(
                f"{format_spire_title(spire)} does not have "
                "one level on each deck from the lowest up",
                get_spire_id(spire),
            )
        for below, above in itertools.pairwise(spire):
            if not below.shape.buffer(TAPER_TOLERANCE).covers(above.shape):
                yield above.geometry.create_violation(
                    f"{format_spire_title(spire)} overhangs the level below", get_spire_id(spire)
                )
            if is_rolled and above.zone_count > below.zone_count:
                yield above.geometry.create_violation(
                    f"{format_spire_title(spire)} has more zones than on the level below",
                    get_spire_id(spire),
                )


def find_core_faults(site_index: SiteIndex) -> Iterator[Violation]:
    """Yield a fault for each spire without a lift and a ladder through all its levels.

    The general rules check their alignment.
    """
    links = site_index.list_connector_pairs(list_main_decks(site_index))
    for kind in ("lift", "ladder"):
        connectors = [
            connector for connector in site_index.connectors.values() if connector.kind == kind
        ]
        component_ids = graphs.label_components(
            (connector.id for connector in connectors),
            ((a.id, b.id) for a, b in links if a.kind == b.kind == kind),
        )
        shafts: dict[str, set[int]] = {}
        for connector in connectors:
            shafts.setdefault(connector.space, set()).add(component_ids[connector.id])
        for spire in detect_spires(site_index):
            shafts_by_storey = [
                {n for s in storey.spaces if s.kind == "corridor" for n in shafts.get(s.id, ())}
                for storey in spire
            ]
            if len(spire) > 1 and not set.intersection(*shafts_by_storey):
                yield Violation(
                    f"{format_spire_title(spire)} has no {kind} "
                    "that joins the corridors of all its levels",
                    get_spire_id(spire),
                )


class DetectedBridge(NamedTuple):
    """One bridge on one deck."""

    geometry: LevelGeometry
    space: Space
    spire_pair: tuple[int, int] | None  # None unless it joins the corridors of two spires


def detect_bridges(site_index: SiteIndex, spires: list[DetectedSpire]) -> Iterator[DetectedBridge]:
    spire_by_space = {
        s.id: n for n, spire in enumerate(spires) for storey in spire for s in storey.spaces
    }
    for plan in list_main_decks(site_index):
        corridors = [space for space in plan.level.spaces if space.kind == "corridor"]
        ids = {space.id for space in corridors}
        corridor_edges = [o.spaces for o in plan.passages if ids.issuperset(o.spaces)]
        component_ids = graphs.label_components([space.id for space in corridors], corridor_edges)
        cores = {
            component_ids[e.space]
            for e in plan.level.connectors
            if e.kind == "lift" and e.space in ids
        }
        for bridge in (space for space in corridors if space.purpose == BRIDGE_PURPOSE):
            spire_indices = {
                spire_by_space[s]
                for edge in corridor_edges
                if bridge.id in edge
                for s in edge
                if s in spire_by_space
            }
            is_joined = len(spire_indices) == 2 and component_ids[bridge.id] in cores
            pair = (min(spire_indices), max(spire_indices)) if is_joined else None
            yield DetectedBridge(plan, bridge, pair)


def find_bridge_faults(site_index: SiteIndex) -> Iterator[Violation]:
    spires = detect_spires(site_index)
    bridge_counts: Counter[tuple[int, int]] = Counter()
    for plan, bridge, pair in detect_bridges(site_index, spires):
        if pair:
            bridge_counts[pair] += 1
        else:
            yield plan.create_violation(
                f"{labels.format_entity(bridge)} does not join two spires' corridors", bridge.id
            )
    for (a, b), count in bridge_counts.items():
        if count < min(2, len(spires[a]), len(spires[b])):
            yield Violation(
                f"{format_spire_title(spires[a])} and "
                f"{format_spire_title(spires[b])} are joined at only one height",
                get_spire_id(spires[a]),
                get_spire_id(spires[b]),
            )
    spire_components = graphs.label_components(range(len(spires)), bridge_counts)
    for index in graphs.find_disconnected_nodes(
        list(spire_components), list(spire_components.values())
    ):
        yield Violation(
            f"no bridge joins {format_spire_title(spires[index])} to the rest",
            get_spire_id(spires[index]),
        )


def find_elevation_faults(site_index: SiteIndex) -> Iterator[Violation]:
    """Yield a fault where the stored elevation disagrees with the decks."""
    spires = detect_spires(site_index)
    for figure in (figure for figure in site_index.site.figures if isinstance(figure, Elevation)):
        if len(figure.towers) != len(spires):
            yield Violation(f"it shows {len(figure.towers)} spires of {len(spires)}")
        for spire in spires:
            actual_modules = [{room.module for room in s.rooms} - {"service"} for s in spire]
            drawn_modules = [
                [set(tier.modules) for tier in tower.tiers]
                for tower in figure.towers
                if shapely.contains_xy(spire[0].shape, *tower.position)
            ]
            if drawn_modules != [actual_modules]:
                yield Violation(
                    f"it does not show the modules that are in {format_spire_title(spire)}",
                    get_spire_id(spire),
                )
