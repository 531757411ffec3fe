"""Reconstruct rooms from exported walls and doors alone, and report their faults."""

import itertools
import json
import math
from collections import Counter

import rustworkx
import shapely

from hullplan.export.splitting import ROLL20_SCALE, split_level
from hullplan.export.tabletop_geometry import clip_to_part
from hullplan.export.uvtt import build_uvtt_geometry, encode_uvtt
from hullplan.pipeline.formats.tabletops import list_playable_levels
from hullplan.pipeline.options import RenderOptions
from hullplan.pipeline.render_context import RenderContext

MAX_SEGMENTS = 5000
MIN_CURVE_SEGMENT_LENGTH = 0.3
_WALL_HALF_WIDTH = 0.004  # in squares; small enough to detect a gap of 0.01


def find_wall_faults(site):
    """Return the faults in the Universal VTT and Roll20 walls of every level and part.

    No image is rendered.
    """
    context = RenderContext(site, RenderOptions())
    faults = []
    for view, level in list_playable_levels(context):
        board = build_uvtt_geometry(view, level, context.get_theme(on_paper=False))
        splits = (split_level(level.frame, px=1), split_level(level.frame))
        splits += (split_level(level.frame, scales=[ROLL20_SCALE]),)
        for part in dict.fromkeys(part for split in splits for part in split.parts):
            document = json.loads(encode_uvtt(clip_to_part(board, part), 100))
            location = f"{view.audience} {level.id} {part.name}".strip()
            faults += [f"{location}: {f}" for f in find_uvtt_faults(document, level, part.box)]
    return faults


def parse_points(line):
    return [(point["x"], point["y"]) for point in line]


def find_uvtt_faults(document, level, box):
    """Return the faults of a Universal VTT `document` that covers `box` of `level`."""
    lines = [parse_points(line) for line in document["line_of_sight"]]
    doors = [
        parse_points(door["bounds"]) for door in document["portals"] if not door["freestanding"]
    ]
    walls = [pair for line in lines for pair in itertools.pairwise(line)]
    faults = [
        f"a segment of a curve is too short at {a}"
        for line in lines
        for a, b in itertools.pairwise(line)
        if len(line) > 2 and math.dist(a, b) < MIN_CURVE_SEGMENT_LENGTH
    ]
    start_counts = Counter(line[0] for line in lines)
    faults += [
        f"a line ends where another starts at {line[-1]}"
        for line in lines
        if start_counts[line[-1]] > (line[0] == line[-1])
    ]
    faults += ["a door is open" for door in document["portals"] if not door["closed"]]
    corners = {point for line in lines for point in line} | {
        endpoint
        for endpoint, count in Counter(endpoint for door in doors for endpoint in door).items()
        if count > 1
    }
    columns, rows = box[2] - box[0], box[3] - box[1]
    faults += [
        f"no wall meets the door's end at {(x, y)}"
        for door in doors
        for x, y in door
        if (x, y) not in corners and 0 < x < columns and 0 < y < rows
    ]
    lights = parse_points(light["position"] for light in document["lights"])
    faults += [
        f"{(x, y)} is off the map"
        for x, y in (*corners, *lights)
        if not (0 <= x <= columns and 0 <= y <= rows)
    ]
    if level.spaces and (columns, rows) == level.frame and not lights:
        faults.append("there is no light")
    return faults + find_segment_faults(walls, doors) + find_room_faults(walls, doors, level, box)


def find_segment_faults(walls, doors):
    segments = [*walls, *doors]
    faults = [f"a segment is empty at {a}" for a, b in segments if a == b]
    if len(segments) >= MAX_SEGMENTS:
        faults.append(f"there are {len(segments)} segments")
    if segments:
        shapes = shapely.linestrings(segments)
        first, second = shapely.STRtree(shapes).query(shapes, "intersects")
        first, second = first[first < second], second[first < second]
        is_overlapping = shapely.length(shapely.intersection(shapes[first], shapes[second])) > 1e-6
        faults += [
            f"a segment is doubled at {segments[index][0]}" for index in first[is_overlapping]
        ]
    return faults


def find_room_faults(walls, doors, level, box):
    """Report rooms that closed doors do not separate, and connections that the export lacks."""
    left, top, right, bottom = box
    extent = shapely.box(-1, -1, right - left + 1, bottom - top + 1)
    barriers = shapely.buffer(
        shapely.MultiLineString([*walls, *doors]), _WALL_HALF_WIDTH, quad_segs=1
    )
    cells = shapely.get_parts(extent.difference(barriers))
    tree = shapely.STRtree(cells)

    def find_cell(x, y):
        return next(iter(tree.query(shapely.Point(x, y), "within").tolist()), None)

    # Furniture never covers a whole wall, so most rim points lie in the room's own cell.
    indoor_spaces = [space for space in level.spaces if space.kind != "outdoor"]
    cell_by_space = {None: find_cell(-0.5, -0.5)}
    for space in indoor_spaces:
        shape = shapely.Polygon([(x - left, y - top) for x, y in space.outline])
        if extent.buffer(-1).covers(shape):
            rim_points = shapely.get_coordinates(shape.buffer(-0.03).boundary.segmentize(2))
            cell_indexes = tree.query(shapely.points(rim_points), "within")[1].tolist()
            cell_by_space[space.id] = Counter(cell_indexes).most_common(1)[0][0]
    cell_by_space |= {
        space.id: cell_by_space[None] for space in level.spaces if space.kind == "outdoor"
    }

    is_full_level = (right - left, bottom - top) == level.frame
    group_by_space = _label_components(
        [None, *(space.id for space in level.spaces)], _list_open_connections(level)
    )
    faults, space_by_cell = [], {}
    for space_id, cell in cell_by_space.items():
        if group_by_space[space_by_cell.setdefault(cell, space_id)] != group_by_space[space_id]:
            faults.append(f"light passes between {space_by_cell[cell] or 'outside'} and {space_id}")
    if not is_full_level:
        return faults

    def find_adjacent_cells(door):
        (ax, ay), (bx, by) = door
        step = 0.02 / math.dist(*door)
        x, y, dx, dy = (ax + bx) / 2, (ay + by) / 2, (by - ay) * step, (ax - bx) * step
        return find_cell(x + dx, y + dy), find_cell(x - dx, y - dy)

    group_by_cell = _label_components([None, *range(len(cells))], map(find_adjacent_cells, doors))
    for opening in level.openings:
        first, second = (cell_by_space[side] for side in opening.spaces)
        if opening.kind == "open" and first != second:
            faults.append(f"a wall crosses the opening at {opening.midpoint}")
        elif opening.is_door and group_by_cell[first] != group_by_cell[second]:
            faults.append(f"no door joins {opening.spaces[0]} and {opening.spaces[1] or 'outside'}")
    return faults


def _list_open_connections(level):
    outdoor = [(None, space.id) for space in level.spaces if space.kind == "outdoor"]
    breaches = [(None, m.space) for m in level.marks if m.breach and not m.breach.dead_end]
    return (
        outdoor
        + breaches
        + [opening.spaces for opening in level.openings if opening.kind == "open"]
    )


def _label_components(nodes, edges):
    """Return the index of the connected component of each of `nodes`."""
    graph = rustworkx.PyGraph()
    node_indexes = {name: graph.add_node(name) for name in nodes}
    graph.add_edges_from_no_data([(node_indexes[a], node_indexes[b]) for a, b in edges])
    components = rustworkx.connected_components(graph)
    return {graph[index]: group for group, members in enumerate(components) for index in members}
