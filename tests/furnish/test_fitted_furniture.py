"""Fitted runs, machines and links, measured with shapely."""

import pytest
import shapely
from msgspec.structs import replace

from hullplan.furnish.kits import Kit, KitFile, load_kits
from hullplan.furnish.level import furnish_level
from hullplan.furnish.symbols.fitted import load_fitted_styles, parse_fitted_id
from hullplan.model.errors import InputError
from hullplan.render.plan.silhouettes import compute_silhouette, transform_to_plan
from tests.support.furnished_rooms import SYMBOLS, assert_valid_furnishing, build_room_level


def furnish_with_steps(level, *steps):
    kits = load_kits(SYMBOLS)
    kits.merge_file(KitFile(kits={"test": Kit(arrangements={"only": steps})}))
    level = replace(level, spaces=(replace(level.spaces[0], purpose="test"),))
    return furnish_level(level, kits, seed="1", use="ore", world="space", is_playable=False)


def build_south_door_level(size, corner_style=""):
    level = build_room_level("store", size, 1, corner_style)
    return replace(level, openings=level.openings[:1])


def compute_art_shape(prop):
    silhouette = compute_silhouette(SYMBOLS[prop.symbol])
    return shapely.transform(silhouette, lambda points: transform_to_plan(points, prop))


@pytest.mark.parametrize("style", load_fitted_styles())
def test_art_spans_the_length_of_any_symbol(style):
    depth = load_fitted_styles()[style].depth
    for length in (0.3, 2.35, 7):
        symbol = SYMBOLS[f"{style}__{round(length * 100)}x{round(depth * 100)}"]
        left, top, right, bottom = compute_silhouette(symbol).bounds
        assert symbol.size == (length, depth)
        assert (left, right) == pytest.approx((-length / 2, length / 2), abs=0.05)
        assert top >= -depth / 2 - 0.16
        assert bottom <= depth / 2 + 0.04


@pytest.mark.parametrize(
    "symbol_id", ["sofa__300x60", "lab_run__0x60", "lab_run__300", "lab_run__99999x60", "__"]
)
def test_malformed_id_is_not_a_symbol(symbol_id):
    assert symbol_id not in SYMBOLS
    assert SYMBOLS.get(symbol_id) is None


@pytest.mark.parametrize("corner_style", ["", "chamfer", "round"])
@pytest.mark.parametrize("style", ["lab_run", "rack_run"])
def test_run_is_unbroken_round_square_slanted_and_curved_corners(style, corner_style):
    level = furnish_with_steps(build_south_door_level((9, 8), corner_style), f"fit {style} at=all")
    assert_valid_furnishing(level)
    art = shapely.union_all([compute_art_shape(prop) for prop in level.props])
    northern_wall = level.spaces[0].to_polygon().exterior & shapely.box(0, 0, 20, 7)
    assert (northern_wall - art.buffer(0.05)).length < 0.05
    assert level.spaces[0].to_polygon().buffer(0.07).covers(art)


def test_bow_consoles_follow_the_slanted_walls_and_have_seats():
    level = build_south_door_level((9, 8), "chamfer")
    props = furnish_with_steps(level, "fit helm_run+pilot_seat at=fore").props
    assert {p.rotation_degrees for p in props if parse_fitted_id(p.symbol)} == {45, 90, 135}
    assert {p.rotation_degrees for p in props if p.symbol == "pilot_seat"} == {225, 270, 315}


@pytest.mark.parametrize("size", [(7, 5), (9, 7), (11, 9)])
def test_drives_span_the_aft_wall_and_grow_with_the_room(size):
    level = build_south_door_level(size)
    level = furnish_with_steps(level, "fit drive_bank at=aft span=.3 grow=2")
    art = shapely.union_all([compute_art_shape(prop) for prop in level.props])
    left, top, right, bottom = art.bounds
    assert left <= 2.02
    assert right - left > 0.25 * size[0]
    assert bottom - top > size[1] - 1.2  # a door's clearance may take one square


@pytest.mark.parametrize("side", [5, 7, 10])
def test_reactor_fills_its_room_and_links_reach_the_walls(side):
    level = build_south_door_level((side, side))
    level = furnish_with_steps(level, "machine reactor", "link trunk_link n=1", "link pipe_link")
    assert_valid_furnishing(level)
    reactor, *links = map(compute_art_shape, level.props)
    assert reactor.bounds[2] - reactor.bounds[0] > 0.55 * side
    assert len(links) >= 2
    for link in links:
        assert link.intersects(reactor)
        assert link.distance(level.spaces[0].to_polygon().exterior) < 0.03


@pytest.mark.parametrize("size", [(5, 5), (8, 6), (10, 10)])
def test_islands_leave_no_bare_patch_of_3_by_3_squares_away_from_the_door(size):
    level = furnish_with_steps(
        build_south_door_level(size), "island crate_stack>crate grow=4 upto=.9"
    )
    assert_valid_furnishing(level)
    occupied = shapely.union_all([p.compute_footprint(SYMBOLS[p.symbol]) for p in level.props])
    for x in range(2, size[0]):
        for y in range(2, size[1] - 1):
            assert occupied.intersects(shapely.box(x, y, x + 3, y + 3))


@pytest.mark.parametrize(
    ("step", "message"),
    [("fit lab_rn", "lab_run"), ("link lab_run", "style of link"), ("fit lab_run+stol", "stool")],
)
def test_unknown_style_or_seat_in_a_kit_file_is_rejected(tmp_path, step, message):
    path = tmp_path / "kits.toml"
    path.write_text(f'[kits.lounge.arrangements]\nmine = ["{step}"]\n')
    with pytest.raises(InputError, match=message):
        load_kits(SYMBOLS, [path])


@pytest.mark.parametrize("is_secret", [False, True])
def test_run_omits_a_wall_only_if_its_door_is_secret(is_secret):
    level = build_south_door_level((9, 8))
    (door,) = level.openings
    level = replace(level, openings=(replace(door, secret=is_secret),))
    level = furnish_with_steps(level, "fit lab_run at=all")
    assert_valid_furnishing(level)
    assert len({prop.rotation_degrees for prop in level.props}) == (3 if is_secret else 4)
