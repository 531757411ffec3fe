"""Find dead-end corridors and count a level's loops."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
import shapely

from hullplan.audit import graphs, shapes
from hullplan.audit.site_index import LevelGeometry, Violation, apply_per_level
from hullplan.model import labels
from hullplan.model.site import Opening, Space

MAX_STUB_LENGTH = 3  # squares from a corridor's end to a door or connector


@apply_per_level
def find_dead_ends(plan: LevelGeometry) -> Iterator[Violation]:
    corridors = [space for space in plan.level.spaces if space.kind == "corridor"]
    neighbours: defaultdict[str | None, set[str | None]] = defaultdict(set)
    for a, b in (opening.spaces for opening in plan.passages):
        neighbours[a].add(b)
        neighbours[b].add(a)
    for connector in plan.level.connectors:
        neighbours[connector.space].add(connector.id)
    for corridor in corridors:
        if len(neighbours[corridor.id]) < 2:
            yield Violation(f"{labels.format_entity(corridor)} leads nowhere", corridor.id)

    # A bulkhead between two corridor spaces is not a destination.
    ids = {corridor.id for corridor in corridors}
    doors = [o.endpoints for o in plan.passages if (o.spaces[0] in ids) != (o.spaces[1] in ids)]
    connectors = [connector for connector in plan.level.connectors if connector.space in ids]
    destinations = shapely.STRtree(
        np.concatenate([shapes.build_lines(doors), shapes.build_connector_boxes(connectors)])
    )
    degrees = Counter(point for edge in plan.compute_run_edges("corridor") for point in edge)
    for endpoint in sorted(point for point, degree in degrees.items() if degree == 1):
        if not len(
            destinations.query(
                shapely.Point(endpoint), "dwithin", MAX_STUB_LENGTH + shapes.TOLERANCE
            )
        ):
            yield Violation(
                f"the corridor that ends at {labels.format_point(endpoint)} "
                f"has no door or connector within {MAX_STUB_LENGTH} squares"
            )


def count_loops(plan: LevelGeometry) -> int:
    """Count corridor rings around a room and cycles through rooms, ignoring secret doors."""
    corridors = [space for space in plan.level.spaces if space.kind == "corridor"]
    ids = {corridor.id for corridor in corridors}
    public_openings = [opening for opening in plan.passages if not opening.secret]
    corridor_openings = [opening for opening in public_openings if ids.issuperset(opening.spaces)]
    network_ids = graphs.label_components(
        (c.id for c in corridors), (joint.spaces for joint in corridor_openings)
    )

    node_ids = network_ids | {room.id: len(corridors) + n for n, room in enumerate(plan.rooms)}
    pairs = [
        (node_ids[a], node_ids[b])
        for a, b in (o.spaces for o in public_openings)
        if a in node_ids and b in node_ids
    ]
    edges = {(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]}
    return _count_corridor_rings(plan, corridors, corridor_openings) + graphs.compute_cycle_rank(
        sorted(edges)
    )


def _count_corridor_rings(
    plan: LevelGeometry, corridors: list[Space], corridor_openings: list[Opening]
) -> int:
    # Inset the corridors and bridge their openings, so that a wall keeps two of them separate.
    floors = shapely.buffer(plan.get_outlines(corridors), -0.05, join_style="mitre")
    bridges = shapely.buffer(
        shapes.build_lines([joint.endpoints for joint in corridor_openings]), 0.1, cap_style="flat"
    )
    networks = shapely.get_parts(shapely.union_all(np.concatenate([floors, bridges])))
    holes = [shapely.Polygon(ring) for network in networks for ring in network.interiors]
    rooms = shapely.STRtree(shapely.point_on_surface(plan.get_outlines(plan.rooms)))
    return len(set(rooms.query(np.array(holes, object), "contains")[0].tolist()))
