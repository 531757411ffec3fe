import itertools
import math
import random

import rustworkx
import shapely

from hullplan.furnish.kits import load_kits
from hullplan.furnish.level import furnish_level
from hullplan.furnish.symbols import load_symbols
from hullplan.model.site import Connector, HullShell, Level, Opening, Space

SYMBOLS = load_symbols()
KITS = load_kits(SYMBOLS)
NON_ROOM_PURPOSES = ("corridor", "hub", "tunnel", "walkway", "pad", "outside")
ROOM_PURPOSES = sorted(set(KITS.kits) - set(NON_ROOM_PURPOSES))
MAIN_USES = ("ore", "atmosphere", "cargo", "repairs", "medical", "science", "prison", "black ops")
BEDS_AND_AREA_PER_ZONE = {"barracks": (6, 24), "dormitory": (4, 20), "cabin": (2, 16)}
BAY_DOOR_WIDTHS = {"garage": 3, "hangar": 6}
MIN_SIDE_LENGTHS = {"garage": 6, "hangar": 8}


def build_room_level(
    purpose: str, size: tuple[int, int], seed: int, corner_style: str = "", hatch: bool = False
) -> Level:
    """Build a level with one room at (2, 2), a south door, and a random second door and window."""
    rng = random.Random(seed)
    width, depth = (max(side, MIN_SIDE_LENGTHS.get(purpose, 0)) for side in size)
    right, bottom = 2 + width, 2 + depth
    shape = shapely.box(2, 2, right, bottom)
    if corner_style == "notch":
        shape -= shapely.box(2, 2, 2 + width // 3, 2 + depth // 2)
    elif corner_style:
        radius = min(width, depth) // 4
        segment_count = {"chamfer": 1, "round": 4}[corner_style]
        shape = shape.buffer(-radius, join_style="mitre").buffer(radius, quad_segs=segment_count)
    shape = shapely.set_precision(shape, 0.001)
    door_width = 2 if width > 6 else 1
    left = rng.randint(2 + width // 4, right - width // 4 - door_width)
    opening_specs = [("door", (left, bottom), (left + door_width, bottom))]
    middle_y, north_opening_x = (
        2 + depth // 2,
        2 + (width - BAY_DOOR_WIDTHS.get(purpose, 2) + 1) // 2,
    )
    if purpose in BAY_DOOR_WIDTHS:
        opening_specs.append(
            ("bay", (north_opening_x, 2), (north_opening_x + BAY_DOOR_WIDTHS[purpose], 2))
        )
    elif purpose == "airlock":
        opening_specs.append(("airlock", (north_opening_x, 2), (north_opening_x + 2, 2)))
    elif rng.random() < 0.4:
        opening_specs.append(("window", (north_opening_x, 2), (north_opening_x + 2, 2)))
    if rng.random() < 0.4:
        opening_specs.append(("door", (right, middle_y), (right, middle_y - 1)))
    columns, rows = math.ceil(width / 7), math.ceil(depth / 7)
    xs = [2 + width * index // columns for index in range(columns + 1)]
    ys = [2 + depth * index // rows for index in range(rows + 1)]
    zones = [
        shape & shapely.box(x0, y0, x1, y1)
        for x0, x1 in itertools.pairwise(xs)
        for y0, y1 in itertools.pairwise(ys)
    ]
    beds, squares = BEDS_AND_AREA_PER_ZONE.get(purpose, (0, 1))
    space = Space(
        id=f"r{seed}",
        kind="room",
        purpose=purpose,
        name=purpose,
        outline=tuple(shape.exterior.coords[:-1]),
        zones=tuple(tuple(z.exterior.coords[:-1]) for z in shapely.get_parts(zones) if z.area > 4),
        people=int(shape.area / 3)
        if purpose == "mess"
        else beds * max(1, int(shape.area / squares)),
    )
    hatch_position = (right - 1.5, middle_y + 0.5)
    return Level(
        id="basement",
        name="Test",
        kind="basement",
        height=-1,
        frame=(right + 2, bottom + 2),
        hull=(
            HullShell(outline=tuple(shape.buffer(0.5, join_style="mitre").exterior.coords[:-1])),
        ),
        spaces=(space,),
        openings=tuple(
            Opening(id=f"o{index}", kind=kind, endpoints=(a, b), spaces=(space.id, None))
            for index, (kind, a, b) in enumerate(opening_specs)
            if shape.exterior.covers(shapely.LineString((a, b)))
        ),
        connectors=(
            Connector(
                id="c", kind="hatch", space=space.id, position=hatch_position, destination_ids=()
            ),
        )
        * hatch,
    )


def furnish_test_level(level: Level, seed: int = 0, use: str = "") -> Level:
    use = use or MAIN_USES[seed % len(MAIN_USES)]
    return furnish_level(level, KITS, seed=str(seed), use=use, world="rock")


def list_footprints(level: Level, *bulks: str) -> list[shapely.Polygon]:
    return [
        p.compute_footprint(SYMBOLS[p.symbol])
        for p in level.props
        if SYMBOLS[p.symbol].bulk in bulks
    ]


def assert_valid_furnishing(level: Level) -> None:
    """Assert that props fit the room without overlap and block no door, zone or window."""
    space = level.spaces[0]
    floor, solids = space.to_polygon(), list_footprints(level, "solid", "tall")
    assert level.props
    assert floor.buffer(-0.11).covers(list_footprints(level, "flat", "low", "solid", "tall")).all()
    tree = shapely.STRtree(solids)
    for first, second in tree.query(solids or [shapely.Point()], "intersects").T:
        assert first == second or (solids[first] & solids[second]).area < 1e-4
    for low in list_footprints(level, "low"):
        assert all((low & solids[i]).area < 0.26 * low.area for i in tree.query(low))
    cells = list(itertools.product(*map(range, level.frame)))
    squares = {(x, y): shapely.box(x, y, x + 1, y + 1) for x, y in cells}
    floor_cells = [
        cell
        for cell, is_covered in zip(cells, floor.covers(list(squares.values())), strict=True)
        if is_covered
    ]
    cores = [shapely.box(x + 0.05, y + 0.05, x + 0.95, y + 0.95) for x, y in floor_cells]
    blocked = set(tree.query(cores, "intersects")[0])
    graph = rustworkx.PyGraph()
    node_by_cell = {
        cell: graph.add_node(cell) for index, cell in enumerate(floor_cells) if index not in blocked
    }
    for (x, y), node_index in node_by_cell.items():
        graph.add_edges_from_no_data(
            [(node_index, node_by_cell[n]) for n in ((x + 1, y), (x, y + 1)) if n in node_by_cell]
        )
    door_clearances = [
        shapely.LineString(o.endpoints).buffer(0.4, cap_style="flat")
        for o in level.openings
        if o.is_door
    ]
    access_area = shapely.union_all(
        [*door_clearances, *(c.to_polygon() for c in level.connectors)]
    ).buffer(-0.1)
    access_cells = {cell for cell in floor_cells if squares[cell].intersects(access_area)}
    assert access_cells <= node_by_cell.keys()
    reachable_cells = {
        graph[i] for i in rustworkx.node_connected_component(graph, node_by_cell[min(access_cells)])
    }
    assert access_cells <= reachable_cells
    assert len(reachable_cells) >= 3
    assert len(reachable_cells - access_cells) >= 2
    for zone in space.zones:
        assert shapely.Polygon(zone).covers([squares[cell] for cell in reachable_cells]).any()
    for window in (o for o in level.openings if o.kind == "window"):
        window_clearance = shapely.LineString(window.endpoints).buffer(0.99, cap_style="flat")
        assert not any(
            window_clearance.intersection(tall).area > 1e-3
            for tall in list_footprints(level, "tall")
        )
