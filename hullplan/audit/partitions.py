"""Check that partitions stand on grid lines inside their spaces, and cross nothing."""

from collections.abc import Iterator

import numpy as np
import shapely

from hullplan.audit import shapes
from hullplan.audit.site_index import LevelGeometry, Violation
from hullplan.model import labels
from hullplan.model.partitions import Partition
from hullplan.model.site import compute_footprints

_MAX_INTRUSION = 0.05  # how far a prop or a connector may reach across a partition


def describe_partition(plan: LevelGeometry, partition: Partition) -> str:
    position = labels.format_point(partition.endpoints[0])
    title = labels.format_space_title(plan.get_space(partition.space))
    return f'the partition ({partition.kind}) "{partition.id}" at {position} in {title}'


def find_partition_faults(plan: LevelGeometry) -> Iterator[Violation]:
    level, partitions = plan.level, plan.level.partitions
    if not partitions:
        return
    endpoints = np.array([partition.endpoints for partition in partitions], float)
    lines = np.asarray(shapely.linestrings(endpoints))
    is_on_grid = ((endpoints[:, 0] == endpoints[:, 1]) & (endpoints[:, 0] % 1 == 0)).any(axis=1)
    outlines = plan.outlines[[plan.space_indices[partition.space] for partition in partitions]]
    for problem, indices in (
        ("is not on a grid line", np.flatnonzero(~is_on_grid).tolist()),
        ("reaches out of that space", shapes.find_uncovered(lines, outlines)),
    ):
        for index in indices:
            partition = partitions[index]
            yield Violation(f"{describe_partition(plan, partition)} {problem}", partition.id)

    space_ids = {partition.space for partition in partitions}
    props = [prop for prop in level.props if prop.space in space_ids]
    doors = [o for o in level.openings if o.is_door and not space_ids.isdisjoint(o.spaces)]
    door_lines = shapes.build_lines([door.endpoints for door in doors])
    obstacles = np.concatenate(
        [
            compute_footprints(props, plan.symbols, _MAX_INTRUSION),
            shapely.buffer(shapes.build_connector_boxes(level.connectors), -_MAX_INTRUSION),
            shapely.buffer(door_lines, 0.2, cap_style="flat"),
        ]
    )
    # A partition may end at a jamb, which is on the edge of the band round its door.
    first_door = len(props) + len(level.connectors)
    obstacles[first_door:] = shapely.buffer(obstacles[first_door:], -_MAX_INTRUSION)
    entities = (*props, *level.connectors, *doors)
    for index, other in shapely.STRtree(obstacles).query(lines, "intersects").T.tolist():
        partition, entity = partitions[index], entities[other]
        yield Violation(
            f"{describe_partition(plan, partition)} crosses {labels.format_entity(entity)}",
            partition.id,
            entity.id,
        )
