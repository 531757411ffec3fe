"""The elevation labels every level legibly and hides secrets from players."""

import itertools

import msgspec
import pytest
from msgspec.structs import replace

from hullplan.fonts import load_font_set
from hullplan.furnish.symbols import load_symbols
from hullplan.model.station import Elevation, ElevationBridge, ElevationSpire, SpireTier
from hullplan.model.view import create_view
from hullplan.render.backends.svg import render_svg
from hullplan.render.drawing import Group, Shape, Text
from hullplan.render.figures.elevation import draw_illustration, draw_locator, draw_sheet
from hullplan.render.figures.elevation.scene import ElevationScene
from hullplan.themes import BUILT_IN_THEMES, load_theme
from tests.support.sites import generate_cached_site


def build_view(audience="gm"):
    site = generate_cached_site(
        "annex", kind="station", size="small", way="bridge", underbelly="basement"
    )
    return create_view(site, audience, load_symbols())


def build_elevation(count):
    tiers = tuple(
        SpireTier(radius=8 - deck // 4, modules=("HO",), windows=True) for deck in range(10)
    )
    columns = round(count**0.5 + 0.4)
    towers = tuple(
        ElevationSpire(
            position=(22 * (n % columns), 22 * (n // columns)), family="octagon", tiers=tiers
        )
        for n in range(count)
    )
    return Elevation(id="elevation", name="Elevation", towers=towers, names={"HO": "Housing"})


def iter_texts(items, x=0.0, y=0.0, scale=1.0):
    """Yield each text of `items` with its position and size in sheet coordinates."""
    for item in items:
        if isinstance(item, Group):
            u, v = x + item.position[0] * scale, y + item.position[1] * scale
            yield from iter_texts(item.items, u, v, scale * item.scale)
        elif isinstance(item, Text):
            position = x + item.position[0] * scale, y + item.position[1] * scale
            yield replace(item, position=position, size=item.size * scale)


@pytest.mark.parametrize("count", [1, 2, 6, 12, 36])
def test_every_level_is_labelled_and_no_labels_overlap(count):
    theme = load_theme("ink")
    sheet, fonts = (
        draw_sheet(build_view(), build_elevation(count), theme),
        load_font_set(theme.fonts),
    )
    text_items = list(iter_texts(sheet.items))
    assert sum(text.text in ("HO", "Housing") for text in text_items) >= 10 * count
    boxes = []
    for text in text_items:
        width = fonts.measure_width(text.text, text.font, text.size, text.tracking)
        left = text.position[0] - width * {"start": 0, "middle": 0.5, "end": 1}[text.anchor]
        boxes.append((left, text.position[1] - 0.7 * text.size, left + width, text.position[1]))
        assert text.size >= 6
        assert 0 < left < left + width < sheet.box[2]
        assert 0 < text.position[1] < sheet.box[3]
    for a, b in itertools.combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


@pytest.mark.parametrize("name", BUILT_IN_THEMES)
def test_each_theme_draws_the_sheet_and_a_cover_without_text(name):
    site_view, theme = build_view(), load_theme(name)
    sheet = draw_sheet(site_view, site_view.figures[0], theme)
    assert b"<path" in render_svg(sheet, theme.palette, load_font_set(theme.fonts))
    assert not list(iter_texts(draw_illustration(site_view, site_view.figures[0], theme).items))


def test_players_see_no_modules_and_no_service_deck():
    def extract_text(audience):
        site_view = build_view(audience)
        return " ".join(
            t.text
            for t in iter_texts(
                draw_sheet(site_view, site_view.figures[0], load_theme("ink")).items
            )
        )

    for secret in ("Housing", "Service deck"):
        assert secret in extract_text("gm")
        assert secret not in extract_text("player")


def test_locator_highlights_each_deck_at_its_height():
    site_view, theme, heights = build_view(), load_theme("ink"), []
    for level in sorted(site_view.levels, key=lambda level: level.height):
        shapes = [
            i
            for i in draw_locator(site_view, site_view.figures[0], level, theme).items
            if isinstance(i, Shape)
        ]
        heights.append(min(shape.path[0][1] for shape in shapes if shape.paint.fill == "accent"))
    assert all(a > b for a, b in itertools.pairwise(heights))


def test_bridge_to_a_missing_tower_is_rejected():
    document = msgspec.to_builtins(build_elevation(2)) | {
        "bridges": [msgspec.to_builtins(ElevationBridge((0, 2), 0))]
    }
    with pytest.raises(msgspec.ValidationError, match="not there"):
        msgspec.convert(document, Elevation)


@pytest.mark.parametrize("apart", [False, True])
def test_a_bridge_between_rows_ends_inside_both_spires(apart):
    bridge = ElevationBridge(towers=(0, 2), deck=3)
    scene = ElevationScene(replace(build_elevation(4), bridges=(bridge,)), (0, 0, 500, 700), apart)
    axes = [scene.placements[tower_index].position[0] for tower_index in bridge.towers]
    assert scene.placements[0].row != scene.placements[2].row
    assert [x for x, _ in scene._compute_bridge_endpoints(bridge)] == pytest.approx(axes)
