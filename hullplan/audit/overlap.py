"""Check that a level's entities neither overlap nor leave their containers."""

from collections.abc import Iterator
from itertools import compress

import shapely

from hullplan.audit import shapes
from hullplan.audit.partitions import find_partition_faults
from hullplan.audit.site_index import LevelGeometry, Violation, apply_per_level
from hullplan.model import labels
from hullplan.model.site import compute_footprints

PROP_TOLERANCE = 0.05  # how far a prop may reach into a wall or another prop


@apply_per_level
def find_overlaps(plan: LevelGeometry) -> Iterator[Violation]:
    yield from _find_space_overlaps(plan)
    yield from _find_prop_overlaps(plan)
    yield from find_partition_faults(plan)
    connectors, boxes = plan.level.connectors, shapes.build_connector_boxes(plan.level.connectors)
    for a, b, _ in shapes.compute_self_overlap_areas(boxes):
        yield Violation(
            f"{plan.describe_entity(connectors[a])} overlaps {labels.format_entity(connectors[b])}",
            connectors[a].id,
            connectors[b].id,
        )


def _find_space_overlaps(plan: LevelGeometry) -> Iterator[Violation]:
    spaces = plan.level.spaces
    for a, b, area in shapes.compute_self_overlap_areas(plan.outlines):
        location = labels.format_interior_point(plan.outlines[a].intersection(plan.outlines[b]))
        pair = f"{labels.format_space_title(spaces[a])} and {labels.format_space_title(spaces[b])}"
        yield Violation(
            f"{pair} share {area:.3g} squares at {location}", spaces[a].id, spaces[b].id
        )
    for index in shapes.find_uncovered(plan.get_outlines(plan.indoor_spaces), plan.hull):
        yield Violation(
            f"{labels.format_entity(plan.indoor_spaces[index])} reaches outside the hull",
            plan.indoor_spaces[index].id,
        )


def _find_prop_overlaps(plan: LevelGeometry) -> Iterator[Violation]:
    props = plan.level.props
    indoor_indices = [index for index, prop in enumerate(props) if prop.space is not None]
    space_outlines = plan.outlines[
        [plan.space_indices[prop.space] for prop in props if prop.space is not None]
    ]
    for index in shapes.find_uncovered(
        plan.footprints[indoor_indices], space_outlines, PROP_TOLERANCE
    ):
        yield Violation(
            f"{plan.describe_entity(props[indoor_indices[index]])} reaches out of that space",
            props[indoor_indices[index]].id,
        )

    outside_props = [prop for prop in props if prop.space is None]
    inset_footprints = compute_footprints(outside_props, plan.symbols, PROP_TOLERANCE)
    for prop in compress(outside_props, shapely.intersects(plan.hull, inset_footprints)):
        yield Violation(f"{plan.describe_entity(prop)} is not clear of the hull", prop.id)

    solid_props = list(compress(props, plan.is_solid))
    inset_footprints = compute_footprints(solid_props, plan.symbols, PROP_TOLERANCE / 2 + 1e-6)
    first, second = shapes.find_intersecting_pairs(inset_footprints)
    for a, b in zip(first, second, strict=True):
        yield Violation(
            f"{plan.describe_entity(solid_props[a])} "
            f"overlaps {labels.format_entity(solid_props[b])}",
            solid_props[a].id,
            solid_props[b].id,
        )
