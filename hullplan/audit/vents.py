"""Check that ducts serve every room, are connected and have a redundant route (C22)."""

from collections.abc import Iterator

import shapely

from hullplan.audit import graphs, shapes
from hullplan.audit.site_index import LevelGeometry, SiteIndex, Violation, is_airlock
from hullplan.model import labels
from hullplan.model.labels import SECURITY_COLOURS

MIN_ENTRIES_FOR_LOOP = 3  # entries


def find_vent_faults(site_index: SiteIndex) -> Iterator[Violation]:
    vents = site_index.filter_levels("vents")
    for floor in site_index.floors if vents or site_index.programme.vents else ():
        yield from map(floor.prefix_level_id, _find_entry_faults(site_index, floor))
    for area in dict.fromkeys(plan.level.area for plan in vents):
        yield from _find_network_faults(
            site_index, [plan for plan in vents if plan.level.area == area]
        )


def _find_entry_faults(site_index: SiteIndex, floor: LevelGeometry) -> Iterator[Violation]:
    entries = site_index.find_connectors_to(floor, "vent", "vents")
    served_ids = {entry.space for entry in entries}
    for room in floor.rooms:
        if room.id not in served_ids and not (is_airlock(room) or room.module == "annex"):
            yield Violation(f"{labels.format_entity(room)} has no vent entry", room.id)
    for entry in entries:
        room = floor.get_space(entry.space)
        if is_airlock(room):
            yield Violation(f"{floor.describe_entity(entry)} opens in an airlock", entry.id)
        elif room.kind == "room" and entry.security != room.security:
            colours = (
                f"{SECURITY_COLOURS[entry.security]}, "
                f"but should be {SECURITY_COLOURS[room.security]}"
            )
            yield Violation(f"{floor.describe_entity(entry)} is {colours} like that room", entry.id)


def _find_network_faults(site_index: SiteIndex, levels: list[LevelGeometry]) -> Iterator[Violation]:
    """Check the duct network in both of its stored forms: spaces and runs."""
    entries = [
        entry for plan in levels for entry in site_index.find_connectors_to(plan, "vent", "floor")
    ]
    risers = [(a, b) for a, b in site_index.list_connector_pairs(levels) if a.id < b.id]
    space_edges: list[tuple[object, object]] = [o.spaces for plan in levels for o in plan.passages]
    space_edges += [(a.space, b.space) for a, b in risers]
    run_edges: list[tuple[object, object]] = [(a.id, b.id) for a, b in risers]
    for plan in levels:
        edges = plan.compute_run_edges("duct")
        segments, connectors = shapes.build_lines(edges), plan.level.connectors
        run_edges += [((plan.level.id, a), (plan.level.id, b)) for a, b in edges]
        hits = (
            shapely.STRtree(segments)
            .query(shapes.build_connector_boxes(connectors), "intersects")
            .T.tolist()
        )
        run_edges += {
            connectors[connector_index].id: (plan.level.id, edges[edge][0])
            for connector_index, edge in sorted(hits)
        }.items()
        ducts = shapely.union_all(
            plan.get_outlines(s for s in plan.indoor_spaces if s.kind == "duct")
        )
        for index in shapes.find_uncovered(segments, ducts):
            start, stop = map(labels.format_point, edges[index])
            yield plan.create_violation(f"the run from {start} to {stop} leaves the ducts")

    for links, names, noun in (
        (space_edges, [entry.space for entry in entries], "duct"),
        (run_edges, [entry.id for entry in entries], "duct run"),
    ):
        component_ids = graphs.label_components(
            [*names, *(node for link in links for node in link)], links
        )
        for entry in graphs.find_disconnected_nodes(
            entries, [component_ids[name] for name in names]
        ):
            problem = f"no {noun} joins {labels.format_entity(entry)} to the other entries"
            yield site_index.level_by_entity[entry.id].create_violation(problem, entry.id)
    if len(entries) >= MIN_ENTRIES_FOR_LOOP and not (
        graphs.compute_cycle_rank(run_edges) and graphs.compute_cycle_rank(space_edges)
    ):
        yield levels[0].create_violation("the ducts have no redundant route")
