"""Check the vent and sub-basement levels (C21, C22, C23, C26)."""

from collections import defaultdict
from collections.abc import Iterator

from hullplan.audit import graphs, shapes
from hullplan.audit.footprint.modules import GREEN, HOUSING, format_security_fault
from hullplan.audit.shapes import TOLERANCE
from hullplan.audit.site_index import LevelGeometry, SiteIndex, Violation
from hullplan.model import labels

PURPOSES_OVER_BASEMENT = ("power", "garage", "cargo")


def find_level_count_faults(site_index: SiteIndex) -> Iterator[Violation]:
    programme = site_index.programme
    for kind, expected in (
        ("floor", 1),
        ("vents", programme.vents),
        ("basement", programme.basement + programme.upper_basement),
    ):
        if (level_count := len(site_index.filter_levels(kind))) != expected:
            yield Violation(
                f'the levels of kind "{kind}" number {level_count}, '
                f"but the programme has {expected:d}",
                kind,
            )


def _list_space_edges(plan: LevelGeometry) -> list[tuple[str, str]]:
    return [(a, b) for a, b in (opening.spaces for opening in plan.passages) if b is not None]


def _label_space_components(plan: LevelGeometry) -> dict[str, int]:
    """Return the connected component of each space id, using only this level's openings."""
    return graphs.label_components(plan.space_indices, _list_space_edges(plan))


def find_basement_faults(site_index: SiteIndex) -> Iterator[Violation]:
    basements = sorted(site_index.filter_levels("basement"), key=lambda plan: plan.level.height)
    for plan in basements:
        yield from map(plan.prefix_level_id, _find_basement_layout_faults(plan))
    for floor in site_index.floors if basements else ():
        yield from _find_floor_alignment_faults(site_index, basements[0], floor)
        for plan in basements[1:]:
            yield from _find_upper_basement_faults(site_index, plan, floor, basements[0])
    for plan in site_index.levels:
        for connector in plan.level.connectors:
            if connector.kind == "hatch" and connector.security != GREEN:
                yield plan.create_violation(
                    format_security_fault(
                        plan.describe_entity(connector),
                        connector.security,
                        GREEN,
                        "all floor hatches",
                    ),
                    connector.id,
                )


def _find_upper_basement_faults(
    site_index: SiteIndex, plan: LevelGeometry, floor: LevelGeometry, sub_basement: LevelGeometry
) -> Iterator[Violation]:
    """Check that `plan` lies between the other two levels, joins both, and avoids their shafts."""
    if not sub_basement.level.height < plan.level.height < floor.level.height:
        yield plan.create_violation("it is not between the floor and the sub-basement")
    for other in (floor, sub_basement):
        if not site_index.list_connector_pairs([plan, other]):
            yield plan.create_violation(f"it has no hatch or ladder to {other.level.id}")
    for hatch, _ in site_index.list_connector_pairs([floor, sub_basement]):
        if hatch in floor.level.connectors:
            for space, outline in zip(plan.level.spaces, plan.outlines, strict=True):
                if outline.intersection(hatch.to_polygon()).area > TOLERANCE:
                    yield plan.create_violation(
                        f"the shaft of {labels.format_entity(hatch)} cuts through "
                        f"{labels.format_space_title(space)}",
                        hatch.id,
                        space.id,
                    )


def _find_basement_layout_faults(plan: LevelGeometry) -> Iterator[Violation]:
    spaces = list(plan.level.spaces)
    if not any(space.kind == "corridor" for space in spaces):
        yield Violation("it has no corridor")
    if not any(opening.is_door for opening in plan.passages):
        yield Violation("it has no door")
    component_ids = _label_space_components(plan)
    for space in graphs.find_disconnected_nodes(
        spaces, [component_ids[space.id] for space in spaces]
    ):
        yield Violation(
            f"{labels.format_entity(space)} is cut off from the rest of this level", space.id
        )


def _find_floor_alignment_faults(
    site_index: SiteIndex, plan: LevelGeometry, floor: LevelGeometry
) -> Iterator[Violation]:
    overlaps_by_room: defaultdict[str, list[tuple[float, int]]] = defaultdict(list)
    undercut_ids = set()
    for space_index, room_index, area in shapes.compute_overlap_areas(
        plan.outlines, floor.get_outlines(floor.rooms)
    ):
        space, room = plan.level.spaces[space_index], floor.rooms[room_index]
        if room.module == HOUSING:
            yield plan.create_violation(
                f"{labels.format_entity(space)} lies under "
                f"housing, {labels.format_space_title(room)}",
                space.id,
                room.id,
            )
        if space.kind == "room":
            overlaps_by_room[space.id].append((area, room.security))
            undercut_ids.add(room.id)

    hatch_room_ids = {
        hatch.space for hatch in site_index.find_connectors_to(floor, "hatch", "basement")
    }
    for room in floor.rooms:
        if room.purpose in PURPOSES_OVER_BASEMENT:
            if room.id not in undercut_ids:
                yield floor.create_violation(
                    f"{labels.format_entity(room)} has no basement room under it", room.id
                )
            if room.id not in hatch_room_ids:
                yield floor.create_violation(
                    f"{labels.format_entity(room)} has no hatch to the basement", room.id
                )

    for room in plan.rooms:
        overlaps = overlaps_by_room[room.id] or [(0, GREEN)]
        max_area, expected = max(overlaps)
        if not any(
            area > max_area - TOLERANCE and level == room.security for area, level in overlaps
        ):
            yield plan.create_violation(
                format_security_fault(
                    labels.format_entity(room), room.security, expected, "what is above it"
                ),
                room.id,
            )
