"""Check a facility's links, and that its section is complete, ordered and free of overlaps."""

import itertools
from collections.abc import Callable, Iterator

import rustworkx
import shapely

from hullplan.audit.site_index import RuleCheck, SiteIndex, Violation
from hullplan.model.facility import CHECKPOINT_SIZE, Facility, Section

HIGH_VALUE_ROWS = (3, 6, 7, 12, 14, 16, 19, 20)  # F14
PUBLIC_FRONT_ROW = 18

SectionCheck = Callable[[Facility, Section], Iterator[Violation]]

MIN_ORDERED_DISTANCE = 40  # sheet distance above which dice keep their order
CONTACT_TOLERANCE = 0.05


def find_unreachable_sectors(facility: Facility) -> Iterator[Violation]:
    """Yield a fault for each sector with no route from or to the surface (F11, F21)."""
    sectors = facility.sectors
    graph: rustworkx.PyDiGraph[object, None] = rustworkx.PyDiGraph()
    graph.add_nodes_from(sectors)
    surface = graph.add_node("surface")
    node_by_exit = {
        exit_spec.id: index for index, sector in enumerate(sectors) for exit_spec in sector.exits
    }
    for index, sector in enumerate(sectors):
        entrances = [exit_spec for exit_spec in sector.exits if exit_spec.is_entrance]
        is_highest = sector is min(sectors, key=lambda other: other.die.y)
        is_public_front = sector.row == PUBLIC_FRONT_ROW and sector.die.y < facility.sheet[1] / 3
        if (is_highest or is_public_front) and not entrances:
            yield Violation(f"{sector.id} has no entrance from the surface", sector.id)
        if entrances:
            graph.add_edges_from_no_data([(surface, index), (index, surface)])
        successors = [
            node_by_exit[other]
            for exit_spec in sector.exits
            for other in exit_spec.destination_ids
            if other in node_by_exit
        ]
        graph.add_edges_from_no_data([(index, other) for other in successors])
    reachable_nodes, escapable_nodes = (
        rustworkx.descendants(graph, surface),
        rustworkx.ancestors(graph, surface),
    )
    for index, sector in enumerate(sectors):
        if index not in reachable_nodes:
            yield Violation(f"{sector.id} cannot be reached from the surface", sector.id)
        elif index not in escapable_nodes:
            yield Violation(f"{sector.id} cannot be left", sector.id)


def find_site_clearance_faults(site_index: SiteIndex) -> Iterator[Violation]:
    for facility, _ in _iter_sections(site_index):
        yield from find_clearance_faults(facility, site_index.site.brief.trams)


def find_clearance_faults(facility: Facility, tram_state: str | None = None) -> Iterator[Violation]:
    """Yield a fault for each link with a wrong checkpoint count or level (F8, F14, F16)."""
    exits_by_id = {
        exit_spec.id: (sector, exit_spec)
        for sector in facility.sectors
        for exit_spec in sector.exits
    }
    for link in facility.links:
        link_exits = [
            exits_by_id[exit_spec] for exit_spec in link.exits if exit_spec in exits_by_id
        ]
        if link.style == "sector-elevator":
            expected_count = len(link_exits)
        elif link.kind == "tramway" and tram_state:
            expected_count = int(tram_state == "locked")
        elif "connection" in facility.user_tables:  # any pair of dice may be locked
            expected_count = int(any(exit_spec.clearance for _, exit_spec in link_exits))
        else:
            is_matching_pair = (
                len(link_exits) == 2 and link_exits[0][0].die.sides == link_exits[1][0].die.sides
            )
            expected_count = 1 if is_matching_pair and link.kind != "anomaly" else 0
        checkpoints = [
            (sector, exit_spec.clearance)
            for sector, exit_spec in link_exits
            if exit_spec.clearance is not None
        ]
        if len(checkpoints) != expected_count:
            yield Violation(
                f"{link.id} has {len(checkpoints)} checkpoints, not {expected_count}", link.id
            )
        for sector, level in checkpoints:
            relevant_sectors = (
                [sector]
                if link.style == "sector-elevator"
                else [link_sector for link_sector, _ in link_exits]
            )
            is_high_value = any(
                s.row in HIGH_VALUE_ROWS or s.die.y > facility.sheet[1] * 2 / 3
                for s in relevant_sectors
            )
            if level not in (range(3, 10) if is_high_value else range(2, 7)):
                yield Violation(
                    f"{link.id} has a checkpoint of level {level}, which its dice cannot give",
                    link.id,
                )


def find_section_omissions(facility: Facility, section: Section) -> Iterator[Violation]:
    """Yield a fault for each sector or link that is not drawn, or that misses its exit's side."""
    boxes = {chamber.sector: chamber.box for chamber in section.chambers}
    routes = {route.link: route for route in section.routes}
    exits_by_id = {
        exit_spec.id: (sector, exit_spec)
        for sector in facility.sectors
        for exit_spec in sector.exits
    }
    yield from (
        Violation(f"{s.id} is not in the section", s.id)
        for s in facility.sectors
        if s.id not in boxes
    )
    for link in facility.links:
        if not (route := routes.get(link.id)) or not route.caption:
            yield Violation(f"{link.id} is not in the section, or has no caption", link.id)
            continue
        endpoints_by_exit = {
            exit_spec: polyline.points[point_index]
            for polyline in route.polylines
            for exit_spec, point_index in zip(polyline.exits, (0, -1), strict=False)
        }
        link_exits = [
            exits_by_id[exit_spec] for exit_spec in link.exits if exit_spec in exits_by_id
        ]
        for sector, exit_spec in link_exits:
            left, top, right, bottom = boxes.get(sector.id, (0, 0, 0, 0))
            wall = {
                "north": [(left, top), (right, top)],
                "east": [(right, top), (right, bottom)],
                "south": [(left, bottom), (right, bottom)],
                "west": [(left, top), (left, bottom)],
            }[exit_spec.side]
            endpoint = endpoints_by_exit.get(exit_spec.id)
            if not (
                endpoint
                and shapely.LineString(wall).dwithin(shapely.Point(endpoint), CONTACT_TOLERANCE)
            ):
                yield Violation(
                    f"{link.id} does not meet {sector.id} on its {exit_spec.side} side",
                    link.id,
                    exit_spec.id,
                )
            if exit_spec.is_entrance and route.polylines[0].points[-1][1] > section.ground:
                yield Violation(f"{link.id} does not reach the surface", link.id)
        main_line, *branches = (shapely.LineString(polyline.points) for polyline in route.polylines)
        if not shapely.dwithin(main_line, branches, CONTACT_TOLERANCE).all():
            yield Violation(f"{link.id} is in pieces", link.id)
        levels = sorted(exit_spec.clearance for _, exit_spec in link_exits if exit_spec.clearance)
        if sorted(checkpoint.level for checkpoint in route.checkpoints) != levels:
            yield Violation(f"{link.id} does not show its checkpoints", link.id)


def find_misordered_chambers(facility: Facility, section: Section) -> Iterator[Violation]:
    """Yield a fault for each pair of chambers whose order differs from their dice (F1, F2)."""
    dice = {sector.id: (sector.die.x, sector.die.y) for sector in facility.sectors}
    chambers = [chamber for chamber in section.chambers if chamber.sector in dice]
    for first, second in itertools.permutations(chambers, 2):
        for axis, relation in enumerate(("left of", "above")):
            distance = dice[second.sector][axis] - dice[first.sector][axis]
            if distance > MIN_ORDERED_DISTANCE and first.position[axis] >= second.position[axis]:
                yield Violation(
                    f"{first.sector} fell {relation} {second.sector}, but is not drawn so",
                    first.sector,
                    second.sector,
                )


def find_section_collisions(_: Facility, section: Section) -> Iterator[Violation]:
    """Yield a fault for each overlap of sectors, captions, checkpoints and links.

    Only a checkpoint may lie on a link.
    """
    half = CHECKPOINT_SIZE / 2
    labelled_boxes = [(chamber.sector, chamber.box) for chamber in section.chambers]
    labelled_boxes += [
        (f"the caption of {c.link}", c.caption.box) for c in section.routes if c.caption
    ]
    solid_count = len(labelled_boxes)
    owner_ids = [
        *(chamber.sector for chamber in section.chambers),
        *(route.link for route in section.routes if route.caption),
        *(route.link for route in section.routes for _ in route.checkpoints),
    ]
    labelled_boxes += [
        (f"a checkpoint of {route.link}", (x - half, y - half, x + half, y + half))
        for route in section.routes
        for x, y in (checkpoint.position for checkpoint in route.checkpoints)
    ]
    boxes = [
        shapely.box(*box).buffer(-CONTACT_TOLERANCE, join_style="mitre")
        for _, box in labelled_boxes
    ]
    tree, rock = shapely.STRtree(boxes), shapely.box(0, section.ground, *section.size)
    for index, ((name, _box), box) in enumerate(zip(labelled_boxes, boxes, strict=True)):
        if not rock.covers(box):
            yield Violation(f"{name} is not within the rock", owner_ids[index])
        yield from (
            Violation(f"{name} overlaps {labelled_boxes[i][0]}", owner_ids[index], owner_ids[i])
            for i in tree.query(box)
            if i > index
        )
    for route in section.routes:
        bands = [
            shapely.LineString(polyline.points).buffer(polyline.width / 2, cap_style="flat")
            for polyline in route.polylines
        ]
        hit_indices = {i for i in tree.query(bands, "intersects")[1].tolist() if i < solid_count}
        if len(route.cavity) > 2:
            hollow = shapely.make_valid(shapely.Polygon(route.cavity)).buffer(-2)
            hit_indices |= {
                i for i in tree.query(hollow, "intersects") if i < len(section.chambers)
            }
        yield from (
            Violation(
                f"{route.link} runs through {labelled_boxes[index][0]}",
                route.link,
                owner_ids[index],
            )
            for index in sorted(hit_indices)
        )


def _iter_sections(site_index: SiteIndex) -> Iterator[tuple[Facility, Section]]:
    facility = site_index.programme.facility
    for figure in site_index.site.figures:
        if facility and isinstance(figure, Section):
            yield facility, figure


def apply_per_section(check: SectionCheck) -> RuleCheck:
    """Convert a check of a facility and its section to a check of the site."""
    return lambda site_index: (
        violation for arguments in _iter_sections(site_index) for violation in check(*arguments)
    )


def apply_to_facility(check: Callable[[Facility], Iterator[Violation]]) -> RuleCheck:
    """Convert a check of a facility's programme to a check of the site."""
    return apply_per_section(lambda facility, _: check(facility))


def find_missing_section(site_index: SiteIndex) -> Iterator[Violation]:
    if not any(_iter_sections(site_index)):
        yield Violation("the facility has no section")
