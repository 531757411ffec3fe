"""Breaches and barricades: exported walls, exits, distances and `check` agree with the picture."""

import json
import math
import re
from functools import cache
from pathlib import Path

import pytest
import shapely
from msgspec.structs import replace

import hullplan
from hullplan.export.uvtt import build_uvtt_geometry, encode_uvtt
from hullplan.key.entries import build_key_entries
from hullplan.key.markdown import format_key_markdown
from hullplan.key.routes import analyze_routes
from hullplan.kinds import SITE_KINDS
from hullplan.model.marks import Mark
from hullplan.model.view import create_view, find_hidden_spaces
from hullplan.pipeline.generation.generator import collect_site_symbols
from hullplan.pipeline.generation.postprocess import refresh_after_edit, remove_damage
from hullplan.themes import load_theme
from tests.support.foundry_reader import FoundryModuleReader
from tests.support.ruined_sites import roll_ruined_site
from tests.support.vtt_sites import generate_site_with_vault
from tests.support.vtt_walls import find_wall_faults, parse_points

SAVED_DIRECTORY = Path(__file__).parents[1] / "saved" / "ruined"


@cache
def load_format_1(kind):
    return hullplan.load(SAVED_DIRECTORY / f"{kind}-1.json")


def create_site_view(site, audience="gm"):
    return create_view(site, audience, collect_site_symbols(site))


def export_uvtt(view, level):
    return json.loads(encode_uvtt(build_uvtt_geometry(view, level, load_theme("ink")), 100))


def read_uvtt_walls(view, level):
    return shapely.MultiLineString([*map(parse_points, export_uvtt(view, level)["line_of_sight"])])


def read_foundry_walls(site, output_directory):
    """Return each wall of the first level as a line in squares, with its document."""
    level = site.levels[0]
    scene = FoundryModuleReader(site, output_directory, px=10, level=level.id).scenes[level.name]
    coordinates = ([value / scene["grid"]["size"] for value in w["c"]] for w in scene["walls"])
    lines = (shapely.LineString([values[:2], values[2:]]) for values in coordinates)
    return list(zip(lines, scene["walls"], strict=True))


def find_breaches(level):
    return [mark for mark in level.marks if mark.kind == "breach"]


def find_barricade(level):
    """Return the first barricade of `level` and the door nearest to it."""
    prop = next(prop for prop in level.props if prop.symbol.startswith("barricade_"))
    return prop, min(level.openings, key=lambda door: math.dist(door.midpoint, prop.position))


def build_crawl_line(level, mark, outward_distance=0.2):
    """Return the line from just inside `mark` to `outward_distance` beyond the hull."""
    axis = shapely.shortest_line(shapely.Point(mark.position), level.compute_hull_shape().boundary)
    (x, y), (hull_x, hull_y) = axis.coords
    dx, dy = (hull_x - x) / axis.length, (hull_y - y) / axis.length
    endpoint = hull_x + dx * outward_distance, hull_y + dy * outward_distance
    return shapely.LineString([(x - dx * 0.3, y - dy * 0.3), endpoint])


def replace_first_level(site, **fields):
    return replace(site, levels=(replace(site.levels[0], **fields), *site.levels[1:]))


def add_breach(site, space, position, secret=False):
    mark = Mark(
        id="hole", kind="breach", text="A hole", position=position, space=space.id, secret=secret
    )
    return refresh_after_edit(replace_first_level(site, marks=(*site.levels[0].marks, mark)))


def find_outer_wall_point(level, space):
    wall, hull = space.to_polygon().exterior, level.compute_hull_shape().boundary
    door_endpoints = [
        endpoint for opening in level.openings if opening.is_door for endpoint in opening.endpoints
    ]
    candidates = (wall.interpolate(index / 2) for index in range(int(wall.length * 2)))
    clear_points = (p for p in candidates if not p.dwithin(shapely.MultiPoint(door_endpoints), 1))
    centre = space.to_polygon().centroid
    return min(clear_points, key=lambda p: (round(hull.distance(p), 1), centre.distance(p))).coords[
        0
    ]


def get_key_room(site, space_id):
    rooms = (room for entry in build_key_entries(create_site_view(site)) for room in entry.rooms)
    return next(room for room in rooms if room.space == space_id)


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        *(("format 1", kind) for kind in ("colony", "ship")),
        *(("rolled", kind) for kind in SITE_KINDS),
    ],
)
def test_breach_is_gap_in_walls_and_exit_in_key(source, kind):
    site = load_format_1(kind) if source == "format 1" else roll_ruined_site(kind, "breached")
    view = create_site_view(site, "reveal")
    breaches = [(lv, mark) for lv in view.levels for mark in find_breaches(lv)][:3]
    assert breaches
    for level, mark in breaches:
        walls = read_uvtt_walls(view, level)
        assert not walls.dwithin(build_crawl_line(level, mark, -0.3), 0.25)
        assert walls.intersects(build_crawl_line(level, mark)) == (kind == "facility")
        assert "breach" in [room_exit.kind for room_exit in get_key_room(site, mark.space).exits]
    if kind != "facility":  # the sweeps cover its many levels
        assert find_wall_faults(site) == []


def test_foundry_has_gap_at_breach_and_locked_see_through_door_at_barricade(tmp_path):
    site = load_format_1("colony")
    level, walls = site.levels[0], read_foundry_walls(site, tmp_path)
    crawl_line = build_crawl_line(level, find_breaches(level)[0])
    assert not any(line.intersects(crawl_line) for line, _ in walls)
    prop, _ = find_barricade(level)
    (barrier,) = (wall for line, wall in walls if line.dwithin(shapely.Point(prop.position), 0.3))
    assert [barrier[key] for key in ("move", "sight", "door", "ds")] == [20, 0, 1, 2]


def test_uvtt_barricade_separates_door_from_first_square():
    view = create_site_view(load_format_1("colony"), "player")
    prop, door = find_barricade(view.levels[0])
    (portal,) = (p for p in export_uvtt(view, view.levels[0])["portals"] if p["freestanding"])
    barrier = shapely.LineString(parse_points(portal["bounds"]))
    assert portal["closed"] and barrier.dwithin(shapely.Point(prop.position), 0.3)
    assert all(barrier.dwithin(shapely.Point(endpoint), 0.49) for endpoint in door.endpoints)


def test_barricade_is_in_exits_and_adds_one_turn():
    site = load_format_1("colony")
    level = site.levels[0]
    prop, door = find_barricade(level)
    cleared_site = replace_first_level(site, props=tuple(p for p in level.props if p is not prop))
    assert any(
        "barricaded" in room_exit.remarks for room_exit in get_key_room(site, prop.space).exits
    )
    assert not any(
        "barricaded" in room_exit.remarks
        for room_exit in get_key_room(cleared_site, prop.space).exits
    )
    start, goal = (space for space in level.spaces if space.id in door.spaces)
    for version, expected in (
        (cleared_site, "1 zone (1/1)"),
        (site, "1 zone and 1 barricade (2/2)"),
    ):
        analysis = analyze_routes(create_site_view(version))[""]
        analysis.landmarks = [start, goal]
        assert f": {expected}" in next(analysis.describe_distances())[1]


def test_key_names_breach_that_bypasses_lock():
    site = load_format_1("colony")
    (mark,) = find_breaches(site.levels[0])
    doors = [o for o in site.levels[0].openings if o.is_door and mark.space in o.spaces]
    assert all(door.locked for door in doors)
    notice = f"breach in #{get_key_room(site, mark.space).number} .* without the card"
    assert re.search(notice, format_key_markdown(create_site_view(site), ()))
    unlocked = hullplan.edit(
        site, [{"op": "set-door", "door": d.id, "locked": False} for d in doors]
    )
    assert "without the card" not in format_key_markdown(create_site_view(unlocked), ())


def test_breach_does_not_cut_secret_room():
    site = generate_site_with_vault()
    level, hidden_ids = site.levels[0], find_hidden_spaces(site)
    vault = next(space for space in level.spaces if space.id in hidden_ids)
    corner = shapely.Point(find_outer_wall_point(level, vault))
    neighbours = [s for s in level.spaces if s.id not in hidden_ids and s.kind != "outdoor"]
    wall = vault.to_polygon().exterior
    adjacent = [space for space in neighbours if space.to_polygon().dwithin(wall, 1)]
    assert adjacent
    for space in adjacent:
        position = shapely.shortest_line(space.to_polygon().exterior, corner).coords[0]
        view = create_site_view(breached := add_breach(site, space, position))
        board = build_uvtt_geometry(view, view.levels[0], load_theme("ink"))
        barriers = shapely.MultiLineString([*board.walls, *(o.endpoints for o in board.openings)])
        assert barriers.buffer(0.1).covers(wall)
        assert find_hidden_spaces(breached) == hidden_ids and hullplan.check(breached) == []


@pytest.mark.parametrize("in_secret_room", [True, False])
def test_breach_hidden_from_players_is_secret_door(in_secret_room):
    site = generate_site_with_vault(shape="plus")  # its vault has an outer wall
    level, hidden_ids = site.levels[0], find_hidden_spaces(site)
    rooms = [s for s in level.spaces if s.kind == "room" and (s.id in hidden_ids) == in_secret_room]
    room = min(
        rooms, key=lambda space: space.to_polygon().distance(level.compute_hull_shape().boundary)
    )
    position = find_outer_wall_point(level, room)
    breached = add_breach(site, room, position, secret=not in_secret_room)
    assert create_site_view(breached, "player") == create_site_view(site, "player")
    view = create_site_view(breached)
    board = build_uvtt_geometry(view, view.levels[0], load_theme("ink"))
    (door,) = (o for o in board.openings if math.dist(o.midpoint, position) < 0.5)
    assert door.secret


def test_handout_has_no_breach_or_barricade():
    site = load_format_1("colony")
    prop, _ = find_barricade(site.levels[0])
    site = hullplan.edit(site, "add-furniture", symbol="barricade_heap", room=prop.space)
    level = remove_damage(site).levels[0]
    assert not find_breaches(level)
    assert not [prop for prop in level.props if prop.symbol.startswith("barricade_")]


def test_secret_door_loses_its_barricade():
    site = load_format_1("colony")
    prop, door = find_barricade(site.levels[0])
    site = hullplan.edit(site, "add-door", room=prop.space, to="outside")
    site = hullplan.edit(site, "set-door", door=door.id, secret=True)
    assert prop.position not in [other.position for other in site.levels[0].props]


@pytest.mark.parametrize("operation", ["add-door", "reroll"])
def test_edit_keeps_breach_open(operation):
    site = roll_ruined_site("colony", "breached")
    mark = next(  # a door needs an axis-aligned wall
        mark
        for mark in find_breaches(site.levels[0])
        if mark.breach and any(map(math.isclose, mark.position, mark.breach.mouth))
    )
    options = {"at": mark.position} if operation == "add-door" else {"stage": "layout"}
    edited = hullplan.edit(site, operation, **options)
    view = create_site_view(edited, "player")
    level = view.levels[0]
    assert find_breaches(level) and mark.position not in [
        other.position for other in find_breaches(level)
    ]
    for other in find_breaches(level):
        assert not read_uvtt_walls(view, level).intersects(build_crawl_line(level, other))
    assert hullplan.check(edited) == find_wall_faults(edited) == []


@pytest.mark.slow
def test_breach_avoids_corner_of_curved_room():
    site = hullplan.roll("station", seed="13", size="small", condition="breached")
    assert all(mark.breach for level in site.levels for mark in find_breaches(level))
    assert [fault for fault in find_wall_faults(site) if "no light" not in fault] == []


def test_check_reports_breach_away_from_its_wall():
    site = load_format_1("colony")
    level = site.levels[0]
    (mark,) = find_breaches(level)
    moved_mark = replace(mark, space=find_barricade(level)[0].space)
    marks = tuple(moved_mark if other is mark else other for other in level.marks)
    faults = hullplan.check(replace_first_level(site, marks=marks))
    assert {fault.rule for fault in faults} == {"breaches"}
