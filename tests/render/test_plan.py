"""Plan layers, themes, doors, lighting and legends."""

from functools import cache

import numpy as np
import pytest
import shapely
from msgspec.structs import replace

from hullplan.fonts import load_font_set
from hullplan.furnish.symbols import load_symbols
from hullplan.geometry.edges import Edge, create_warning_stripes
from hullplan.model.site import Connector
from hullplan.model.view import create_view
from hullplan.publish.sheets.level_sheet import draw_level_sheet
from hullplan.render.backends.svg import render_svg
from hullplan.render.drawing import Picture, Shape
from hullplan.render.plan import PlanOptions, build_legend_entries, compute_level_lights
from hullplan.render.plan.canvas import RasterCanvas
from hullplan.themes import BUILT_IN_THEMES, load_theme
from tests.support.plan_rendering import (
    build_two_room_view,
    create_door,
    create_drawing,
    draw_layers,
    get_frame_bounds,
    iter_leaf_items,
    render_pixels,
)
from tests.support.sites import COLONY_SHAPES, generate_cached_site

GM_LAYER_NAMES = ("hazard", "basement", "vents", "secrets")


@cache
def create_colony_view(audience="gm", shape="plus"):
    site = generate_cached_site("plan", size="small", shape=shape, underbelly="both")
    return create_view(site, audience, load_symbols())


def test_layers_are_ordered_and_player_plan_has_no_gm_layers():
    common = ["ground", "outdoors", "hull", "floors", "grid", "zones", "furniture", "light"]
    common += ["walls", "doors", "marks"]

    assert list(draw_layers(create_colony_view())) == [*common, *GM_LAYER_NAMES]
    assert all(draw_layers(create_colony_view())[name].items for name in GM_LAYER_NAMES[1:])
    assert list(draw_layers(create_colony_view("player"))) == common


@pytest.mark.parametrize("option", ["grid", "zones", "vents", "ghost", "ground"])
def test_disabling_an_option_changes_only_its_layer(option):
    full, reduced = (
        draw_layers(create_colony_view()),
        draw_layers(create_colony_view(), **{option: False}),
    )

    changed = [name for name in full if full[name] != reduced[name]]
    # The "zones" layer includes the zones of open ground, which are omitted with the ground.
    assert changed == {"ghost": ["basement"], "ground": ["ground", "zones"]}.get(option, [option])


@pytest.mark.parametrize("theme", BUILT_IN_THEMES)
@pytest.mark.parametrize("level", ["main", "basement", "vents"])
def test_every_level_draws_in_every_theme(theme, level):
    image = render_pixels(
        draw_layers(create_colony_view(), theme, level).values(),
        get_frame_bounds(create_colony_view()),
        theme,
        4,
    )

    assert image.std(axis=(0, 1)).max() > 8


@pytest.mark.parametrize(
    "shape", [pytest.param(s, marks=() if s == "plus" else pytest.mark.slow) for s in COLONY_SHAPES]
)
def test_ink_theme_has_low_coverage_small_svg_and_no_raster_images(shape):
    view, ink = create_colony_view(shape=shape), load_theme("ink")
    plan = draw_layers(view).values()

    sheet = draw_level_sheet(view, view.levels[0], ink, PlanOptions())
    assert 0.02 < 1 - render_pixels(sheet.items, sheet.box, px=30).mean() / 255 < 0.1

    assert (
        len(
            render_svg(
                create_drawing(plan, get_frame_bounds(view)), ink.palette, load_font_set(ink.fonts)
            )
        )
        < 550_000
    )
    assert not any(isinstance(item, Picture) for item in iter_leaf_items(plan))


@pytest.mark.parametrize("level", ["main", "basement", "vents"])
def test_photocopy_uses_no_tint(level):
    items = list(iter_leaf_items(draw_layers(create_colony_view(), "photocopy", level).values()))

    assert not any(isinstance(item, Picture) for item in items)
    assert {(item.paint if isinstance(item, Shape) else item).opacity for item in items} == {1}


@pytest.mark.parametrize("security", [1, 2, 3])
def test_security_pips_are_distinct_in_black_and_white(security):
    plan = draw_layers(build_two_room_view(create_door(security=security)), "photocopy").values()

    dark = render_pixels(plan, (7.99, 5.15, 8.01, 5.85), "photocopy", 200)[:, 1, 0] < 128
    assert np.count_nonzero(np.diff(dark, prepend=False, append=False)) == 2 * security


@pytest.mark.parametrize("theme", ["ink", "deck"])
def test_secrets_are_drawn_only_in_gm_layers(theme):
    hatch = Connector(
        id="h", kind="hatch", space="a", position=(4.5, 4.5), destination_ids=(), secret=True
    )
    marked = draw_layers(
        build_two_room_view(create_door(secret=True, locked=True, security=3), connectors=(hatch,)),
        theme,
    )
    plain = draw_layers(build_two_room_view(), theme)

    assert len(marked.pop("secrets").items) == 4
    bounds = get_frame_bounds(build_two_room_view())
    assert (
        render_pixels(marked.values(), bounds, theme)
        == render_pixels(plain.values(), bounds, theme)
    ).all()


def test_player_plan_equals_gm_plan_without_gm_layers():
    gm, player = create_colony_view(), create_colony_view("player")
    base = [layer for name, layer in draw_layers(gm, "deck").items() if name not in GM_LAYER_NAMES]
    visible_outlines = {space.outline for space in player.get_level("main").spaces}

    differs = render_pixels(base, get_frame_bounds(gm), "deck") - render_pixels(
        draw_layers(player, "deck").values(), get_frame_bounds(gm), "deck"
    )
    differs = np.abs(differs).max(axis=2) > 8
    for space in gm.get_level("main").spaces:
        if space.outline not in visible_outlines:
            left, top, right, bottom = (round(n * 10) for n in space.to_polygon().buffer(2).bounds)
            differs[top:bottom, left:right] = False
    assert not differs.any()


def test_entity_ids_do_not_affect_pixels():
    view = build_two_room_view(create_door())
    level = view.levels[0]
    spaces = tuple(replace(space, id=space.id * 2) for space in level.spaces)
    renamed = replace(level, spaces=spaces, openings=(create_door(id="e", spaces=("aa", "bb")),))

    first, second = (
        render_pixels(draw_layers(v, "deck").values(), get_frame_bounds(view), "deck")
        for v in (view, replace(view, levels=(renamed,)))
    )
    assert (first == second).all()


@pytest.mark.parametrize("endpoints", [((4, 3), (6, 3)), ((6, 8), (4, 8)), ((3, 4), (3, 6))])
def test_an_outer_door_is_cut_through_the_hull(endpoints):
    outer_door = create_door(kind="airlock", endpoints=endpoints, spaces=("a", None))
    x, y = outer_door.midpoint
    x, y = (x - 0.46, y) if x == 3 else (x, y + (0.46 if y == 8 else -0.46))
    sample_bounds = (x - 0.02, y - 0.02, x + 0.02, y + 0.02)

    assert (
        render_pixels(draw_layers(build_two_room_view()).values(), sample_bounds, px=100).max() < 60
    )
    assert (
        render_pixels(
            draw_layers(build_two_room_view(outer_door)).values(), sample_bounds, px=100
        ).min()
        > 200
    )


def test_light_stops_at_walls():
    plain, red = (
        render_pixels(
            draw_layers(build_two_room_view(purposes=(first, "store")), "deck").values(),
            get_frame_bounds(build_two_room_view()),
            "deck",
        )
        for first in ("store", "airlock")
    )

    assert (plain[:, :80] != red[:, :80]).any()
    assert (plain[:, 82:] == red[:, 82:]).all()


def test_world_changes_the_ground_but_not_the_rooms():
    views = [
        replace(build_two_room_view(), world=world) for world in ("rock", "ice", "desert", "jungle")
    ]
    images = [
        render_pixels(draw_layers(view, "deck").values(), get_frame_bounds(view), "deck")
        for view in views
    ]

    assert len({tuple(image[:20].mean(axis=(0, 1)) // 16) for image in images}) == 4
    assert all((p[35:75, 35:125] == images[0][35:75, 35:125]).all() for p in images)


def test_every_room_has_a_light_inside_it():
    view = create_colony_view()
    level = view.get_level("main")
    lights = shapely.multipoints(
        [light.at for light in compute_level_lights(level, load_theme("deck"))]
    )

    rooms = [space for space in level.spaces if space.kind in ("room", "corridor")]
    assert rooms
    assert all(room.to_polygon().intersects(lights) for room in rooms)


def test_the_legend_lists_only_what_is_on_the_plan():
    def list_legend_names(view, **options):
        entries = build_legend_entries(
            view, view.get_level("main"), load_theme("ink"), PlanOptions(**options)
        )
        return [name for name, _ in entries]

    assert list_legend_names(build_two_room_view()) == []
    assert list_legend_names(build_two_room_view(create_door(security=0))) == ["Door"]
    assert list_legend_names(build_two_room_view(create_door(security=3, secret=True))) == [
        "High security",
        "Secret door",
    ]
    assert {"Air duct", "Tunnel below"} <= set(list_legend_names(create_colony_view()))
    assert not {"Air duct", "Tunnel below"} & set(
        list_legend_names(create_colony_view(), vents=False, ghost=False)
    )
    assert not {"Air duct", "Vent entry", "General access"} & set(
        list_legend_names(create_colony_view("player"))
    )


@pytest.mark.parametrize("theme", BUILT_IN_THEMES)
def test_legend_samples_fit_their_box(theme):
    view = create_colony_view()
    for name, items in build_legend_entries(
        view, view.get_level("main"), load_theme(theme), PlanOptions()
    ):
        image = render_pixels(items, (-1, -1, 3, 2), theme, 20)
        marked = (image != image[0, 0]).any(axis=2)
        assert 0 < marked.sum() == marked[20:40, 20:60].sum(), name


@pytest.mark.parametrize("kind", ["hatch", "ladder", "lift"])
def test_a_connector_is_drawn_within_its_squares(kind):
    connector = Connector(
        id="c", kind=kind, space="a", position=(5, 5), destination_ids=(), size=(2, 2)
    )

    image = render_pixels(
        [draw_layers(build_two_room_view(connectors=(connector,)))["furniture"]],
        get_frame_bounds(build_two_room_view()),
    )
    marked = image.min(axis=2) < 255
    assert 0 < marked.sum() == marked[40:60, 40:60].sum()


@pytest.mark.parametrize("endpoint", [(4, 0), (3, 3), (0, 4), (-3, 3)])
def test_stripes_cross_their_band_at_every_angle(endpoint):
    edge = Edge((0, 0), endpoint)
    corners = [step for step in create_warning_stripes(edge, 0, 0.4) if step]
    band = shapely.Polygon(edge.compute_band(0, edge.length, 0, 0.4))

    assert len(corners) >= 24
    assert band.exterior.buffer(1e-6).contains(shapely.MultiPoint(corners))


def test_canvas_fill_matches_shapely_containment():
    canvas = RasterCanvas((12, 9))
    shape = shapely.Point(5.03, 4.01).buffer(5.1) - shapely.box(3.01, 3.01, 6.01, 5.01)

    assert (
        canvas.rasterize([shape], 3) == 3 * shapely.contains_xy(shape, canvas.x, canvas.y)
    ).all()
