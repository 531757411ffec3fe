"""The exported walls, without pictures."""

import itertools
import json

import pytest
import shapely
from msgspec.structs import replace

from hullplan.export.splitting import MAX_IMAGE_PIXELS, PART_OVERLAP, ScenePart, split_level
from hullplan.export.tabletop_geometry import clip_to_part, merge_polylines
from hullplan.export.uvtt import build_uvtt_geometry, encode_uvtt
from hullplan.furnish.symbols import load_symbols
from hullplan.model.site import Prop
from hullplan.pipeline.options import RenderOptions
from hullplan.pipeline.render_context import RenderContext
from hullplan.themes import load_theme
from tests.support.sites import COLONY_SHAPES, COLONY_SIZES, generate_cached_site
from tests.support.vtt_sites import build_tower_site, build_wide_site, generate_site_with_vault
from tests.support.vtt_walls import find_uvtt_faults, find_wall_faults, parse_points


def build_player_board(site):
    context = RenderContext(site, RenderOptions())
    view = context.get_view("player")
    return (
        view,
        view.levels[0],
        build_uvtt_geometry(view, view.levels[0], context.get_theme(on_paper=False)),
    )


@pytest.mark.parametrize(
    "seed", [0, 3, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2, 4))]
)
def test_rooms_are_sealed_and_connected(seed):
    assert (
        find_wall_faults(
            generate_cached_site(seed, size=COLONY_SIZES[seed % 3], shape=COLONY_SHAPES[seed])
        )
        == []
    )


@pytest.mark.parametrize(
    "build_site", [generate_site_with_vault, build_tower_site, build_wide_site]
)
def test_unusual_sites_are_sealed_and_connected(build_site):
    assert find_wall_faults(build_site()) == []


@pytest.mark.slow
def test_no_hull_face_duplicates_a_wall():
    assert (
        find_wall_faults(
            generate_cached_site("plover-1919", size="large", shape="l", underbelly="both")
        )
        == []
    )


def test_walls_are_valid_for_any_clip_box():
    _, level, full_board = build_player_board(generate_site_with_vault())
    columns, rows = level.frame
    for box in ((n, n - 3, columns - n // 3, rows - n // 4) for n in range(3, 26)):
        document = json.loads(encode_uvtt(clip_to_part(full_board, ScenePart("a1", box)), 100))
        assert find_uvtt_faults(document, level, box) == [], box


def test_obstacles_add_no_duplicate_segments():
    view, level, _ = build_player_board(build_wide_site())
    poses = [((25.92, 19.0), 180), ((23.98, 18.5), 0)]  # their inset outlines only just touch
    racks = [
        Prop(
            id=f"r{n}",
            symbol="storage_rack",
            space=level.spaces[0].id,
            position=position,
            rotation_degrees=rotation_degrees,
        )
        for n, (position, rotation_degrees) in enumerate(poses)
    ]
    level = replace(level, props=tuple(racks))
    view = replace(view, symbols={**view.symbols, **load_symbols()})
    full_board = build_uvtt_geometry(view, level, load_theme("deck"))
    corner = ((19.5, 3.7), (20.1, 4.3), (19.5, 5.9))  # a cut at 20 leaves too little to keep
    full_board = full_board._replace(obstacles=[*full_board.obstacles, ((19, 4), *corner, (19, 4))])
    for box in ((0, 0, *level.frame), (20, 0, *level.frame)):
        document = json.loads(encode_uvtt(clip_to_part(full_board, ScenePart("a1", box)), 100))
        assert not [fault for fault in find_uvtt_faults(document, level, box) if "doubled" in fault]


def _shorten_door(document):
    first, second = document["portals"][0]["bounds"]
    first.update({axis: first[axis] * 0.97 + second[axis] * 0.03 for axis in "xy"})


def _create_wall_adder(*line):
    return lambda document: document["line_of_sight"].append([{"x": x, "y": y} for x, y in line])


def _replace_doors_with_walls(document):
    document["line_of_sight"] += [door["bounds"] for door in document["portals"]]
    document["portals"] = []


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (_shorten_door, "light passes"),
        (_shorten_door, "no wall meets"),
        (_replace_doors_with_walls, "no door joins"),
        (lambda d: d["line_of_sight"].append(d["line_of_sight"][0][:2]), "doubled"),
        (_create_wall_adder((1, 1), (1, 1)), "empty"),
        (_create_wall_adder((0, 1), (0.1, 1), (1, 0)), "too short"),
        (_create_wall_adder((-1, 0), (0, 0)), "off the map"),
        (lambda d: d["portals"][0].update(closed=False), "open"),
    ],
)
def test_the_check_finds_damage(damage, message):
    _, level, full_board = build_player_board(generate_site_with_vault())
    document = json.loads(encode_uvtt(full_board, 100))
    damage(document)
    assert any(
        message in fault for fault in find_uvtt_faults(document, level, (0, 0, *level.frame))
    )


def test_large_machinery_blocks_sight_and_holds_no_lamp():
    view, level, full_board = build_player_board(generate_site_with_vault())
    document = json.loads(encode_uvtt(full_board, 100))
    lines = [shapely.LineString(parse_points(line)) for line in document["line_of_sight"]]
    symbols = view.symbols
    large_props = [p for p in level.props if symbols[p.symbol].bulk == "tall"]
    large_props = [p for p in large_props if min(symbols[p.symbol].size) * p.scale > 1]
    assert large_props
    lamps = shapely.MultiPoint(parse_points(lamp["position"] for lamp in document["lights"]))
    for prop in large_props:
        ring = next(
            r
            for r in full_board.obstacles
            if shapely.contains_xy(shapely.Polygon(r), *prop.position)
        )
        assert shapely.MultiLineString(lines).buffer(1e-6).covers(shapely.LineString(ring))
        assert not shapely.Polygon(ring).intersects(lamps)


def test_lines_are_chained_without_loss():
    def list_segments(lines):
        return sorted(pair for line in lines for pair in itertools.pairwise(line))

    lines = [((0, 0), (1, 0)), ((1, 0), (2, 0)), ((1, 0), (1, 1), (1, 0)), ((3, 3), (0, 0))]
    for order in itertools.permutations(lines):
        joined = merge_polylines(order)
        assert list_segments(joined) == list_segments(lines)
        assert all(a[-1] != b[0] for a, b in itertools.permutations(joined, 2))


@pytest.mark.parametrize(
    ("frame", "px", "count"),
    [
        ((81, 40), 100, 1),
        ((40, 82), 70, 1),
        ((117, 40), 70, 1),
        ((163, 163), 50, 1),
        ((164, 60), 70, 2),
        ((190, 170), 70, 4),
        ((321, 150), 50, 3),
    ],
)
def test_parts_fit_and_overlap(frame, px, count):
    cut = split_level(frame)
    assert (cut.px, len({part.name for part in cut.parts})) == (px, count)
    assert all(max(part.size) * px <= MAX_IMAGE_PIXELS for part in cut.parts)
    cores = [shapely.box(*part.box).buffer(-PART_OVERLAP / 2) for part in cut.parts]
    assert shapely.union_all(cores).equals(shapely.box(0, 0, *frame).buffer(-PART_OVERLAP / 2))
