"""Check the positions of doors, windows, breaches and connectors."""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from hullplan.audit import shapes
from hullplan.audit.shapes import TOLERANCE
from hullplan.audit.site_index import LevelGeometry, SiteIndex, Violation, apply_per_level
from hullplan.model import labels
from hullplan.model.site import Connector, Opening

MAX_HULL_THICKNESS = 2  # in front of an outer door or window

_MAX_GAP_AREA = 10  # squares


@apply_per_level
def find_misplaced_openings(plan: LevelGeometry) -> Iterator[Violation]:
    openings = plan.level.openings
    lines = shapes.build_lines([opening.endpoints for opening in openings])

    sides = [
        (index, side) for index, o in enumerate(openings) for side in plan.get_adjacent_spaces(o)
    ]
    walls = shapely.get_exterior_ring(plan.outlines)[
        [plan.space_indices[side.id] for _, side in sides]
    ]
    for side_index in shapes.find_uncovered(lines[[index for index, _ in sides]], walls):
        index, side = sides[side_index]
        yield Violation(
            f"{plan.describe_entity(openings[index])} is not "
            f"in a wall of {labels.format_space_title(side)}",
            openings[index].id,
            side.id,
        )

    for opening in openings:
        (ax, ay), (bx, by) = opening.endpoints
        is_axis_aligned = min(abs(ax - bx), abs(ay - by)) <= TOLERANCE
        if opening.is_door and not (is_axis_aligned and _are_integers([ax, ay, bx, by])):
            yield Violation(
                f"{plan.describe_entity(opening)} does not fill whole square edges on a grid line",
                opening.id,
            )

    first, second = shapes.find_intersecting_pairs(lines)
    is_overlapping = shapely.length(shapely.intersection(lines[first], lines[second])) > TOLERANCE
    for a, b in zip(first[is_overlapping], second[is_overlapping], strict=True):
        yield Violation(
            f"{plan.describe_entity(openings[a])} overlaps {labels.format_entity(openings[b])}",
            openings[a].id,
            openings[b].id,
        )

    yield from _find_blocked_outer_openings(
        plan, [o for o in openings if o.spaces[1] is None and plan.is_exterior_opening(o)]
    )


def _are_integers(numbers: Sequence[float]) -> bool:
    return all(abs(number - round(number)) <= TOLERANCE for number in numbers)


def _find_blocked_outer_openings(
    plan: LevelGeometry, openings: list[Opening]
) -> Iterator[Violation]:
    """Yield a fault for each outer opening that faces a room or solid structure."""
    endpoints = np.array([opening.endpoints for opening in openings], float).reshape(-1, 2, 2)
    midpoints, tangents = endpoints.mean(axis=1), endpoints[:, 1] - endpoints[:, 0]
    tangents /= np.hypot(*tangents.T)[:, None]
    normals = tangents[:, ::-1] * (1, -1)
    space_outlines = plan.outlines[[plan.space_indices[opening.spaces[0]] for opening in openings]]
    normals[shapely.contains_xy(space_outlines, *(midpoints + normals * 0.1).T)] *= -1

    probe_lines = (
        endpoints + (normals * 0.1)[:, None] + np.stack([tangents, -tangents], axis=1) * 0.05
    )
    indoors = shapely.STRtree(plan.get_outlines(plan.indoor_spaces))
    hits = indoors.query(np.asarray(shapely.linestrings(probe_lines)), "intersects")
    blocking_spaces = {index: plan.indoor_spaces[space] for index, space in sorted(hits.T.tolist())}
    rays = shapely.linestrings(
        np.stack([midpoints, midpoints + normals * MAX_HULL_THICKNESS], axis=1)
    )
    is_buried = np.asarray(shapely.contains_properly(plan.hull, rays))
    for index, opening in enumerate(openings):
        if index in blocking_spaces:
            yield Violation(
                f"{plan.describe_entity(opening)} has "
                f"{labels.format_space_title(blocking_spaces[index])} beyond it",
                opening.id,
                blocking_spaces[index].id,
            )
        elif is_buried[index]:
            yield Violation(
                f"{plan.describe_entity(opening)} has solid structure beyond it", opening.id
            )


def find_misplaced_connectors(site_index: SiteIndex) -> Iterator[Violation]:
    for plan in site_index.levels:
        connectors = plan.level.connectors
        space_outlines = plan.outlines[
            [plan.space_indices[connector.space] for connector in connectors]
        ]
        for index in shapes.find_uncovered(
            shapes.build_connector_boxes(connectors), space_outlines
        ):
            yield plan.create_violation(
                f"{plan.describe_entity(connectors[index])} reaches out of that space",
                connectors[index].id,
            )
        for connector in connectors:
            for problem in _find_pairing_faults(site_index, connector):
                yield plan.create_violation(
                    f"{plan.describe_entity(connector)} {problem}", connector.id
                )


def _find_pairing_faults(site_index: SiteIndex, connector: Connector) -> Iterator[str]:
    """Yield the faults in the alignment of `connector` and in its links to its destinations."""
    (x, y), (width, depth) = connector.position, connector.size
    if not _are_integers([x - width / 2, y - depth / 2]):
        yield "does not cover whole squares"
    if not (connector.destination_ids or connector.label or connector.one_way):
        yield "leads nowhere"
    for partner in (site_index.connectors[name] for name in connector.destination_ids):
        offset = max(abs(partner.position[0] - x), abs(partner.position[1] - y))
        if site_index.level_by_entity[partner.id] is site_index.level_by_entity[connector.id]:
            yield f"leads to {labels.format_entity(partner)} on its own level"
        elif connector.id not in partner.destination_ids and not partner.one_way:
            yield f"leads to {labels.format_entity(partner)}, which does not lead back"
        elif (
            site_index.level_by_entity[partner.id].level.area
            != site_index.level_by_entity[connector.id].level.area
        ):
            continue
        elif offset > TOLERANCE or partner.size != connector.size:
            yield f"does not line up with {labels.format_entity(partner)}"
        elif partner.kind != connector.kind:
            yield f"leads to {labels.format_entity(partner)}, which is of another kind"


@apply_per_level
def find_misplaced_breaches(plan: LevelGeometry) -> Iterator[Violation]:
    """Check that each breach joins its space to the hull's outer face and cuts nothing else."""
    for mark in plan.level.marks:
        if not mark.breach or mark.space is None:
            continue
        space, (left, right) = plan.get_space(mark.space), mark.breach.sides
        position = labels.format_point(mark.position)
        label = f"the breach at {position} in {labels.format_space_title(space)}"
        wall = space.to_polygon().exterior
        if not all(wall.dwithin(shapely.Point(jamb), TOLERANCE) for jamb, _ in (left, right)):
            yield Violation(f"{label} is not in a wall of that space", mark.id)
        gap = shapely.MultiPoint([*left, *right]).convex_hull
        mouth = shapely.Point(mark.breach.mouth)
        is_on_hull = mouth.dwithin(shapely.boundary(plan.hull), TOLERANCE)
        if not (is_on_hull and gap.dwithin(mouth, TOLERANCE) and gap.area <= _MAX_GAP_AREA):
            yield Violation(f"{label} does not end at the hull's outer face", mark.id)
        for other, outline in zip(
            plan.indoor_spaces, plan.get_outlines(plan.indoor_spaces), strict=True
        ):
            if other is not space and gap.intersection(outline).area > TOLERANCE:
                yield Violation(
                    f"{label} cuts through {labels.format_space_title(other)}", mark.id, other.id
                )
        for opening in plan.passages:
            line = shapely.LineString(opening.endpoints)
            if gap.buffer(TOLERANCE).intersection(line).length > 10 * TOLERANCE:
                yield Violation(
                    f"{label} cuts through {labels.format_entity(opening)}", mark.id, opening.id
                )
