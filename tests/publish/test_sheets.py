"""Labels, sheets and books of real sites, read back from the finished files."""

import ctypes
import io
import math
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium
import pytest
import shapely
from lxml import etree
from msgspec.structs import replace
from PIL import Image

from hullplan.fonts import load_font_set
from hullplan.furnish.symbols import load_symbols
from hullplan.model.view import create_view
from hullplan.publish.sheets.book import build_book_pages
from hullplan.publish.sheets.contact_sheets import draw_symbol_sheet, render_contact_sheet
from hullplan.publish.sheets.extent import LevelExtent
from hullplan.publish.sheets.level_sheet import draw_level_sheet
from hullplan.publish.sheets.regions import partition_into_regions
from hullplan.render.backends.pdf import render_pdf
from hullplan.render.backends.raster import render_pixels
from hullplan.render.backends.svg import render_svg
from hullplan.render.bare_map import draw_bare_map
from hullplan.render.drawing import Group, Text
from hullplan.render.labels import place_labels
from hullplan.render.page import PAPER_SIZES
from hullplan.render.plan import PlanOptions
from hullplan.themes import BUILT_IN_THEMES, load_theme
from tests.support.images import compute_mismatch_fraction, render_with_cairo
from tests.support.sites import COLONY_SHAPES, generate_cached_site

INK = load_theme("ink")
FONTS = load_font_set(INK.fonts)
OPTIONS = PlanOptions()
SYMBOLS = load_symbols()


@cache
def build_view(size="small", shape="l", audience="gm"):
    site = generate_cached_site("sheets", size=size, shape=shape, underbelly="both")
    return create_view(site, audience, SYMBOLS)


def build_pdf(view, theme=INK, paper="a4", names=False):
    pages = build_book_pages(view, view.levels, theme, OPTIONS, paper, names)
    return pypdfium2.PdfDocument(render_pdf(pages, theme.palette, load_font_set(theme.fonts)))


def iter_text_objects(page):
    """Yield the string, size in points and box of each text object on the PDF `page`."""
    text, lines = page.get_textpage(), {}
    for index in range(text.count_chars()):
        letter = chr(pdfium.FPDFText_GetUnicode(text, index))
        if not letter.isspace():
            owner = ctypes.addressof(pdfium.FPDFText_GetTextObject(text, index).contents)
            matrix = pdfium.FS_MATRIX()
            pdfium.FPDFText_GetMatrix(text, index, matrix)
            size = pdfium.FPDFText_GetFontSize(text, index) * math.hypot(matrix.a, matrix.b)
            lines.setdefault(owner, []).append((letter, size, text.get_charbox(index)))
    for letters in lines.values():
        texts, sizes, boxes = zip(*letters, strict=True)
        edges = np.array(boxes)
        yield "".join(texts), min(sizes), shapely.box(*edges.min(0)[:2], *edges.max(0)[2:])


def assert_readable(pdf):
    """Assert that all text is at least 6 points, disjoint and inside the margins; return it."""
    all_texts = []
    for number, page in enumerate(pdf, 1):
        texts, sizes, boxes = zip(*iter_text_objects(page), strict=True)
        assert min(sizes) >= 6, f"page {number}: {texts[np.argmin(sizes)]}"
        pairs = shapely.STRtree(boxes).query(boxes, "intersects").T
        assert not [(texts[a], texts[b]) for a, b in pairs if a < b], f"page {number}"
        assert shapely.box(0, 0, *page.get_size()).buffer(-16).covers(shapely.union_all(boxes))
        all_texts += texts
    return all_texts


def iter_strings(items):
    for item in items:
        if isinstance(item, Text):
            yield item.text
        elif isinstance(item, Group):
            yield from iter_strings(item.items)


def iter_layer_items(items, name):
    for item in items:
        if isinstance(item, Group):
            yield from item.items if item.name == name else iter_layer_items(item.items, name)


@pytest.mark.parametrize(
    ("size", "paper", "names"),
    [
        ("small", "a4", False),
        ("small", "tabloid", True),
        pytest.param("large", "letter", True, marks=pytest.mark.slow),
    ],
)
def test_no_text_overlaps_or_is_under_six_points(size, paper, names):
    assert len(assert_readable(build_pdf(build_view(size), paper=paper, names=names))) > 100


@pytest.mark.parametrize("theme", BUILT_IN_THEMES)
def test_every_theme_makes_a_readable_players_book(theme):
    assert assert_readable(build_pdf(build_view(audience="player"), load_theme(theme), names=True))


@pytest.mark.parametrize("name", ["Ωμέγα Жуков Ånge " * 29, "W" * 500, "<script>&amp;\"'(\\) ]]>"])
def test_long_and_odd_names_stay_readable_text(name):
    view = build_view()
    levels = [
        replace(
            level, spaces=tuple(replace(s, name=name) for s in level.spaces[:3]) + level.spaces[3:]
        )
        for level in view.levels
    ]
    view = replace(view, name=name, seed=name + "🎲", levels=tuple(levels))
    texts = "".join(assert_readable(build_pdf(view, names=True)))
    assert name.upper().replace(" ", "") in texts
    sheet = draw_level_sheet(view, view.levels[0], INK, OPTIONS, show_names=True)
    root = etree.fromstring(render_svg(sheet, INK.palette, FONTS, live_text=True))
    assert root.findtext("{*}title").startswith(name)
    assert not root.findall(".//{*}script")


@pytest.mark.parametrize("shape", COLONY_SHAPES)
def test_each_room_has_one_badge_on_its_own_clear_floor(shape):
    view = build_view(shape=shape)
    level = view.levels[0]
    labels = place_labels(view, level, FONTS, 72)
    assert sorted(x.space.key for x in labels) == sorted(s.key for s in level.spaces if s.key)
    passages = [shapely.LineString(o.endpoints) for o in level.openings if o.is_door]
    passages = shapely.union_all(
        passages + [connector.to_polygon() for connector in level.connectors]
    )
    solid = [
        p.compute_footprint(SYMBOLS[p.symbol])
        for p in level.props
        if SYMBOLS[p.symbol].bulk != "flat"
    ]
    boxes = [shapely.box(*label.box) for label in labels]
    for label, box in zip(labels, boxes, strict=True):
        assert label.space.to_polygon().covers(box)
        assert box.intersection(passages).area < 0.05
    badges = shapely.union_all(boxes)
    assert badges.intersection(shapely.union_all(solid)).area < 0.1 * badges.area


@pytest.mark.parametrize("paper", PAPER_SIZES)
@pytest.mark.slow
def test_a_large_site_has_an_overview_and_every_number_on_a_detail_page(paper):
    view = build_view("large")
    pages = build_book_pages(view, view.levels, INK, OPTIONS, paper)
    assert all(sorted(page.box[2:]) == sorted(PAPER_SIZES[paper]) for page in pages)
    details = [page for page in pages if page.title.startswith("Main level, part")]
    assert len(list(iter_strings(iter_layer_items(pages[0].items, "areas")))) == len(details) > 1
    labels = {
        texts for page in details for texts in iter_strings(iter_layer_items(page.items, "labels"))
    }
    assert labels == {str(space.key) for space in view.levels[0].spaces if space.key}
    assert sum("Vents" in page.title for page in pages) == 1


@pytest.mark.parametrize("window", [(20, 31), (58.5, 44), (300, 25)])
def test_areas_cover_the_building_and_none_is_empty(window):
    view = build_view("large")
    extent = LevelExtent(view, view.levels[0])
    boxes = [shapely.box(*area.window) for area in partition_into_regions(extent, window)]
    assert shapely.union_all(boxes).covers(extent.outline)
    assert all(box.intersects(extent.outline) for box in boxes)


@pytest.mark.parametrize("shape", COLONY_SHAPES)
def test_panels_do_not_overlap_the_building(shape):
    view = build_view(shape=shape)
    level = view.levels[0]
    sheet = draw_level_sheet(view, level, INK, OPTIONS)
    page = sheet.items[1]
    (panels,) = (item for item in page.items if item.name == "panels")
    corners = [np.array(plate.path[:-1]) for plate in panels.items[::2]]
    plates = [shapely.Polygon((c + panels.position) * page.scale + page.position) for c in corners]
    building = shapely.union_all([space.to_polygon() for space in level.spaces])
    assert len(plates) >= 2
    assert not building.intersects(shapely.union_all(plates))
    assert shapely.box(*sheet.box).covers(shapely.union_all([building, *plates]))


def test_the_svg_sheet_has_its_layers_and_players_get_no_key_numbers_or_seed():
    texts = {}
    for audience in ("gm", "player"):
        view = build_view(audience=audience)
        sheet = draw_level_sheet(view, view.levels[0], INK, OPTIONS)
        root = etree.fromstring(render_svg(sheet, INK.palette, FONTS))
        assert {"hull", "walls", "doors", "zones", "furniture", "labels"} <= set(
            root.xpath("*/@id")
        )
        assert bool(root.xpath("*[@id='labels']//@aria-label")) == (audience == "gm")
        texts[audience] = set(root.xpath("//@aria-label"))
    secrets = {"Seed: sheets", "Central command", "High security"}
    assert secrets <= texts["gm"]
    assert not secrets & texts["player"]
    assert len(build_pdf(build_view(audience="player"))) == 1


def test_a_bare_map_is_exactly_its_frame():
    level = build_view().levels[0]
    pixels = render_pixels(draw_bare_map(build_view(), level, INK, OPTIONS), INK.palette, FONTS, 7)
    assert pixels.shape[1::-1] == (level.frame[0] * 7, level.frame[1] * 7)


@cache
def render_sheet(theme_name):
    """Return a small site's sheet as SVG and as pixels."""
    theme = load_theme(theme_name)
    view = create_view(generate_cached_site("sheets", rooms=8), "gm", SYMBOLS)
    sheet = draw_level_sheet(view, view.levels[0], theme, OPTIONS, show_names=True)
    parts = sheet, theme.palette, load_font_set(theme.fonts)
    return render_svg(*parts), render_pixels(*parts, 20)


@pytest.mark.parametrize("theme", ["ink", pytest.param("deck", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_cairo_rendering_of_the_svg_matches_the_raster(theme):
    svg, expected = render_sheet(theme)
    assert compute_mismatch_fraction(expected, render_with_cairo(svg, expected)) < 0.003


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
@pytest.mark.slow
def test_chromium_rendering_of_the_svg_matches_the_raster():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for theme in ("ink", "deck"):
            svg, expected = render_sheet(theme)
            page = browser.new_page(
                viewport={"width": expected.shape[1], "height": expected.shape[0]}
            )
            style = "<style>body{margin:0}svg{display:block;width:100vw;height:100vh}</style>"
            page.set_content(style + svg.decode().partition("\n")[2])
            actual = np.asarray(Image.open(io.BytesIO(page.screenshot())))
            assert compute_mismatch_fraction(expected, actual) < 0.003, theme


@pytest.mark.slow
def test_every_process_writes_the_same_bytes():
    script = (
        "from tests.publish.test_sheets import *; import hashlib; view = build_view();"
        "pdf = render_pdf(build_book_pages(view, view.levels, INK, OPTIONS, 'a4'),"
        " INK.palette, FONTS);"
        "print(hashlib.sha256(b''.join([pdf, *map(bytes, render_sheet('ink'))])).hexdigest())"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script],
            cwd=Path(__file__).parent,
            env={**os.environ, "PYTHONHASHSEED": seed, "PYTHONPATH": os.pathsep.join(sys.path)},
        )
        for seed in "12"
    )
    assert first == second


def test_a_contact_sheet_keeps_every_thumbnails_pixels():
    tiles = [(f"Tile {n}\nnote", np.full((90 + n, 200, 3), (200, n, 9), "u1")) for n in range(7)]
    sheet = np.asarray(Image.open(io.BytesIO(render_contact_sheet(tiles, INK, "png"))))
    for _, pixels in tiles:
        assert (sheet == pixels[0, 0]).all(axis=2).sum() == 200 * len(pixels)


def test_the_symbol_sheet_names_every_symbol_legibly():
    pdf = pypdfium2.PdfDocument(render_pdf([draw_symbol_sheet(SYMBOLS, INK)], INK.palette, FONTS))
    assert set(SYMBOLS) <= set(assert_readable(pdf))


@pytest.mark.parametrize(
    ("seed", "options"),
    [
        pytest.param(
            "bx",
            {"size": "large", "shape": "square", "bunks": "normal", "underbelly": "both"},
            marks=pytest.mark.slow,
        ),
        ("heron-2717", {"kind": "ship", "as_written": True}),  # a key page with six headings
        pytest.param(
            "inky-145",
            {"size": "medium", "shape": "square", "condition": "breached", "underbelly": "both"},
            marks=pytest.mark.slow,
        ),
    ],
)
def test_densest_pages_have_low_ink_coverage(seed, options):
    for page in list(build_pdf(create_view(generate_cached_site(seed, **options), "gm", SYMBOLS)))[
        :6
    ]:
        assert 1 - page.render(scale=300 / 72, grayscale=True).to_numpy().mean() / 255 < 0.1
