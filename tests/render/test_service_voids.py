"""A secret room is drawn as a service void, and voids do not show which sites have one."""

from functools import cache

import pytest
import shapely
from msgspec.structs import replace

import hullplan
from hullplan.kinds import SITE_KINDS
from hullplan.layout.colony.main_level import lay_out_colony
from hullplan.model.brief import Brief
from hullplan.model.view import create_view, find_hidden_spaces
from hullplan.pipeline.generation.generator import collect_site_symbols
from hullplan.render.painter import ThemePainter
from hullplan.render.plan.hull import draw_hull
from hullplan.render.plan.scene import PlanScene
from hullplan.render.plan.silhouettes import extract_closed_polygons
from hullplan.rules.settlement.colony import roll_colony
from hullplan.rules.settlement.options import normalize_settlement_brief
from hullplan.themes import load_theme
from tests.support.sites import generate_cached_site

INK = load_theme("ink")


def find_voids(level, hidden_ids=()):
    floor = shapely.union_all([s.to_polygon() for s in level.spaces if s.id not in hidden_ids])
    solid = level.compute_hull_shape().buffer(-0.5, join_style="mitre") - floor
    opened = solid.buffer(-1.2, join_style="mitre").buffer(1.2, join_style="mitre")
    return [part for part in shapely.get_parts(opened) if part.area > 8]


def flatten_items(items):
    for item in items:
        yield from flatten_items(item.items) if hasattr(item, "items") else [item]


@cache
def measure_voids(seed, has_secret, construction):
    """Return the areas of the players' voids in a colony whose armoury has a vault or a range."""
    use = "black ops" if has_secret else "ore"
    brief = normalize_settlement_brief(
        Brief(kind="colony", seed=seed, size="small", use=use, with_=("armoury:5",))
    )
    programme = replace(roll_colony(brief), construction=construction)
    secret_ids = {room.id for suite in programme.suites for room in suite.rooms if room.secret}
    assert bool(secret_ids) == has_secret
    return [void.area for void in find_voids(lay_out_colony(programme, seed), secret_ids)]


@pytest.mark.slow
@pytest.mark.parametrize("construction", ["block", "modules", "domes"])
@pytest.mark.parametrize("feature", [len, sum, min, max])
def test_void_count_and_area_do_not_separate_sites_with_a_secret_room(feature, construction):
    with_secret, without_secret = (
        [
            feature(measure_voids(f"{has_secret}{index}", has_secret, construction) or [0])
            for index in range(16)
        ]
        for has_secret in (True, False)
    )
    wins = [(a > b) + (a == b) / 2 for a in with_secret for b in without_secret]
    # The area under the ROC curve. For two samples of 16, chance is 0.5 with a deviation of 0.1.
    assert 0.25 < sum(wins) / len(wins) < 0.75


@pytest.mark.parametrize("kind", SITE_KINDS)
def test_secret_room_is_drawn_as_the_void_that_its_removal_leaves(kind):
    site = hullplan.edit(
        generate_cached_site("v", kind=kind), "add-room", purpose="store", secret=True
    )
    room = max((s for lv in site.levels for s in lv.spaces), key=lambda s: "own" in s.id)
    assert room.id in find_hidden_spaces(site)
    level = next(level for level in site.levels if room in level.spaces)
    view = create_view(site, "reveal" if level.secret else "player", collect_site_symbols(site))
    actual = draw_hull(PlanScene(view, view.get_level(level.id), INK))

    solid_level = replace(
        level,
        spaces=tuple(space for space in level.spaces if space != room),
        openings=tuple(o for o in level.openings if room.id not in o.spaces),
    )
    assert actual == draw_hull(PlanScene(view, solid_level, INK))

    [plant_floor] = ThemePainter(INK)("bilge", ((0, 0),))
    paths = [
        i.path for i in flatten_items(actual) if getattr(i, "paint", None) == plant_floor.paint
    ]
    figures = [figure for path in paths for figure in extract_closed_polygons(path)]
    assert any(figure.contains(room.to_polygon().centroid) for figure in figures)
