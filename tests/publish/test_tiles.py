"""True-scale print, measured on the rasterised pages."""

import base64
import io
import itertools
import re
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
import shapely
from msgspec.structs import replace
from PIL import Image

from hullplan import draw
from hullplan.model.errors import InputError
from hullplan.model.site import Level, Space
from hullplan.pipeline.formats.true_scale import create_true_scale_tasks
from hullplan.pipeline.options import RenderOptions
from hullplan.pipeline.render_context import RenderContext
from hullplan.publish.tiles.cutouts import pack_cutouts, split_into_cutouts
from hullplan.publish.tiles.grid import choose_tile_layout, parse_square_size
from hullplan.publish.tiles.poster import compute_poster_size
from hullplan.publish.tiles.printable_map import remove_clipped_props
from hullplan.render.backends.raster import render_pixels
from hullplan.render.backends.svg_import import rasterize_svg
from hullplan.render.bare_map import draw_bare_map
from hullplan.render.page import PAPER_SIZES
from hullplan.storage.site_file import encode_site
from tests.support.sites import generate_cached_site
from tests.support.svg_input import build_svg
from tests.support.svg_input import require_cairo as require_cairo

A4 = PAPER_SIZES["a4"]


def roll_small_colony():
    return generate_cached_site(1, size="small")


def render_tiles(site, **style):
    context = RenderContext(site, RenderOptions(**style))
    return {
        name: pdf for task in create_true_scale_tasks(context) for name, pdf in task.render(context)
    }


@cache
def render_main_level(**style):
    return next(iter(render_tiles(roll_small_colony(), level=("main",), **style).values()))


def extract_text(page):
    return page.get_textpage().get_text_range()


def render_greyscale(page, dpi):
    return page.render(dpi / 72, grayscale=True).to_numpy().copy()


def assemble_tiles(pdf, span, pixels, inches=1):
    """Crop each tile to its trim box and paste it at the row and column in its bookmark."""
    document = pypdfium2.PdfDocument(pdf)
    names = [bookmark.get_title() for bookmark in document.get_toc()][1:]
    width, height = document[1].get_size()
    column_count, row_count = span if width < height else span[::-1]
    tile_indices = [(ord(name[0]) - ord("A"), int(name[1:]) - 1) for name in names]
    rows, columns = np.max(tile_indices, axis=0) + 1
    full_map = np.full((rows * row_count * pixels, columns * column_count * pixels), 255, np.uint8)
    for (row, column), page in zip(tile_indices, list(document)[1:], strict=True):
        x, y = (width - column_count * inches * 72) / 2, (height - row_count * inches * 72) / 2
        page.set_cropbox(x, y, width - x, height - y)
        tile = Image.fromarray(render_greyscale(page, 4 * pixels / inches))
        small = np.array(tile.resize((column_count * pixels, row_count * pixels), Image.BOX))
        full_map[row * row_count * pixels :, column * column_count * pixels :][
            : len(small), : column_count * pixels
        ] = small
    return full_map


def compute_mismatch(assembled, full_map, pixels):
    """Return the fraction of dark pixels that differ, after aligning by whole squares."""
    padding = 16 * pixels
    assembled = np.pad(
        assembled, ((padding, 5 * padding), (padding, 5 * padding)), constant_values=255
    )
    full_map = full_map.astype(int)
    (top, left), (north, west) = (
        np.argwhere(item < 100).min(axis=0) for item in (assembled, full_map)
    )
    y, x = (round(shift / pixels) * pixels for shift in (top - north, left - west))
    aligned = assembled[y : y + len(full_map), x : x + full_map.shape[1]]
    return (abs(aligned - full_map) > 90).sum() / (full_map < 128).sum()


@pytest.mark.parametrize(
    ("paper", "square", "span", "inches"),
    [("a4", None, (7, 10), 1), ("tabloid", "25mm", (10, 15), 25 / 25.4)],
)
def test_assembled_tiles_match_the_full_map(paper, square, span, inches):
    site = roll_small_colony()
    indoors = [replace(lv, props=tuple(p for p in lv.props if p.space)) for lv in site.levels]
    site = replace(site, levels=tuple(indoors))
    context = RenderContext(site, RenderOptions(theme="ink"))
    view, theme = context.get_view("player"), context.get_theme(True)
    options = replace(context.create_plan_options("player", True), ground=False)
    plan = draw_bare_map(view, view.get_level("main"), theme, options)
    fine = Image.fromarray(render_pixels(plan, theme.palette, context.get_fonts(True), 48))
    full_map = np.array(fine.convert("L").reduce(4))
    pdf = next(
        iter(render_tiles(site, level=("main",), theme="ink", paper=paper, square=square).values())
    )

    assembled = assemble_tiles(pdf, span, 12, inches)

    assert compute_mismatch(assembled, full_map, 12) < 0.01
    assert compute_mismatch(np.roll(assembled, 2, axis=1), full_map, 12) > 0.2


@pytest.mark.parametrize(
    ("paper", "square", "pixels"),
    [("a4", None, 127), ("letter", "25 mm", 125), ("a3", "3cm", 150), ("tabloid", '1.5"', 190.5)],
)
def test_squares_have_the_requested_size(paper, square, pixels):
    """Use an empty hall, so that every full-length line is a grid line."""
    level = roll_small_colony().levels[0]
    outline = ((2, 2), (34, 2), (34, 34), (2, 34))
    hall = Space(
        id="hall", kind="room", purpose="store", name="Hall", outline=outline, zones=(outline,)
    )
    bare = Level(
        id=level.id,
        name=level.name,
        kind="floor",
        height=0,
        frame=(36, 36),
        hull=(),
        spaces=(hall,),
        openings=(),
    )
    context = RenderContext(
        replace(roll_small_colony(), levels=(bare,), entry_space_ids=(hall.id,)),
        RenderOptions(paper=paper, square=square),
    )
    ((_, pdf),) = next(create_true_scale_tasks(context)).render(context)
    document = pypdfium2.PdfDocument(pdf)
    page = document[[bookmark.get_title() for bookmark in document.get_toc()].index("B2")]

    assert sorted(page.get_size()) == pytest.approx(PAPER_SIZES[paper], abs=0.01)
    marked = render_greyscale(page, 127)[60:-60, 60:-60] < 250  # without the rulers
    for axis in (0, 1):
        ruled = marked.mean(axis=axis) > 0.5
        lines = np.flatnonzero(ruled[1:] & ~ruled[:-1])
        assert len(lines) >= 7
        assert lines - lines[0] == pytest.approx(np.arange(len(lines)) * pixels, abs=1.5)


def test_grid_covers_the_ground():
    corner = pypdfium2.PdfDocument(render_main_level(ground=True, square="10mm"))[1]

    ruled = (render_greyscale(corner, 127) < 250).mean(axis=0) > 0.5

    # The tile's first columns are open ground; the building stands in the others.
    pitches = np.diff(np.flatnonzero(ruled[1:] & ~ruled[:-1]))[:10]
    assert pitches.tolist() == pytest.approx([50] * 10, abs=1)


def test_each_tile_is_captioned_and_the_map_is_stored_once():
    pdf = render_main_level()
    assembly, *tiles = pypdfium2.PdfDocument(pdf)

    assert f"{len(tiles)} tiles" in extract_text(assembly)
    for number, tile in enumerate(tiles, 1):
        for part in (
            roll_small_colony().name,
            "Main level",
            "Print at 100%",
            f"Tile {number} of {len(tiles)}",
        ):
            assert part in extract_text(tile)
    assert len(pdf) < len(render_main_level(sheets=1)) + 2500 * len(tiles)
    assert b"/PrintScaling /None" in pdf


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"size": "small"}, marks=pytest.mark.slow),
        pytest.param({"kind": "station", "size": "small"}, marks=pytest.mark.slow),
        {"kind": "ship"},
        pytest.param({"kind": "facility"}, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_no_tile_takes_more_than_five_per_cent_ink(options):
    context = RenderContext(generate_cached_site(1, **options), RenderOptions())
    ((_, pdf),) = next(create_true_scale_tasks(context)).render(context)

    # Any coarser, and the rasteriser would widen fine lines to a pixel.
    coverages = [
        1 - render_greyscale(page, 150).mean() / 255
        for page in list(pypdfium2.PdfDocument(pdf))[1:]
    ]

    assert 0.02 < max(coverages) <= 0.05


@pytest.mark.parametrize("seed", range(8))
def test_no_other_offset_or_orientation_takes_fewer_sheets(seed):
    rng = np.random.default_rng(seed)
    mask = np.zeros((40, 45), bool)
    for y, x, height, width in rng.integers(1, (30, 35, 14, 14), (5, 4)):
        mask[y : y + height, x : x + width] = True
    squares = np.argwhere(mask).tolist()

    tiling = choose_tile_layout(mask, A4, 72, None)

    assert len(tiling.tiles) == min(
        len({((y + j) // row_count, (x + i) // column_count) for y, x in squares})
        for column_count, row_count in ((7, 10), (10, 7))
        for i, j in itertools.product(range(column_count), range(row_count))
    )
    boxes = [tiling.compute_tile_box(tile) for tile in tiling.tiles]
    assert all(any(b[0] <= x < b[2] and b[1] <= y < b[3] for b in boxes) for y, x in squares)


@pytest.mark.parametrize("sheets", [1, 2, 6, 9])
def test_sheets_gives_the_largest_scale_that_fits(sheets):
    mask = np.ones((31, 44), bool)

    tiling = choose_tile_layout(mask, A4, 72, sheets)

    assert (
        len(tiling.tiles)
        <= sheets
        < len(choose_tile_layout(mask, A4, tiling.square_size + 0.01, None).tiles)
    )


def test_players_tiles_are_the_default_and_hold_no_secrets():
    site = generate_cached_site(1, size="small", underbelly="both")
    names = [
        task.note.split(":")[0]
        for task in create_true_scale_tasks(RenderContext(site, RenderOptions()))
    ]
    other = generate_cached_site(1, size="small", underbelly="vents")

    assert [name.split("-")[-2] for name in names if "-reveal-" in name][-2:] == [
        "basement",
        "vents",
    ]
    assert not any("-gm-" in name for name in names)
    first, second = (
        next(iter(render_tiles(s, level=("main",), sheets=1).values())) for s in (site, other)
    )
    assert first == second
    assert all("-gm-" in name for name in render_tiles(site, for_=("gm",), sheets=1))


def test_cutouts_cover_each_room_and_never_overlap():
    spaces = roll_small_colony().levels[0].spaces
    pieces = {space.id: list(split_into_cutouts("main", space, A4, 72)) for space in spaces}
    for space in spaces:
        assert shapely.union_all([p.shape for p in pieces[space.id]]).covers(space.to_polygon())

    sheets = pack_cutouts(
        [piece for space_pieces in pieces.values() for piece in space_pieces], A4, 72
    )

    assert len(sheets) < sum(map(len, sheets)) == sum(map(len, pieces.values()))
    for sheet in sheets:
        boxes = []
        for piece, (x, y), is_rotated in sheet:
            size = np.ptp(np.reshape(piece.shape.bounds, (2, 2)), axis=0) * 72 + (0, 11)
            boxes.append(shapely.box(x, y, *((x, y) + (size[::-1] if is_rotated else size))))
        assert shapely.box(18, 36, A4[0] - 17.9, A4[1] - 35.9).covers(shapely.union_all(boxes))
        assert not any(a.intersects(b) for a, b in itertools.combinations(boxes, 2))


def test_cutouts_are_chosen_by_number_or_name():
    first, second = [space for space in roll_small_colony().levels[0].spaces if space.key in (1, 2)]

    (pdf,) = render_tiles(
        roll_small_colony(), cutouts=(f"{first.key}, {second.name.upper()}",), for_=("gm",)
    ).values()

    text = " ".join(map(extract_text, pypdfium2.PdfDocument(pdf)))
    assert {"1", "2"} <= set(re.findall(r"(\d+)\. [A-Z]", text))
    assert first.name in text


def test_only_the_referees_cutouts_have_room_numbers():
    site = roll_small_colony()
    level = site.levels[0]
    rooms = {space.key: space for space in level.spaces if space.key in (1, 2)}
    openings = tuple(replace(o, secret=rooms[2].id in o.spaces) for o in level.openings)
    site = replace(site, levels=(replace(level, openings=openings), *site.levels[1:]))

    files = render_tiles(site, cutouts=("1, 2",), for_=("gm", "player"), square="10mm")

    assert len(files) == 3
    for path, pdf in files.items():
        document = pypdfium2.PdfDocument(pdf)
        bookmarks = "; ".join(bookmark.get_title() for bookmark in document.get_toc())
        if "-gm-" in path:
            expected = {f"{key}. {room.name}" for key, room in rooms.items()}
        else:
            expected = {rooms[2 if "-reveal-" in path else 1].name}
        assert set(bookmarks.split("; ")) == expected
        numbers = re.findall(r"(\d+)\. [A-Z]", " ".join(map(extract_text, document)))
        assert sorted(numbers) == (["1", "2"] if "-gm-" in path else [])


def test_cutout_shows_nothing_of_adjacent_rooms():
    site = roll_small_colony()
    level = site.levels[0]
    room = next(space for space in level.spaces if space.key == 2)
    emptied = replace(level, props=tuple(prop for prop in level.props if prop.space == room.id))

    first, second = (
        render_greyscale(pypdfium2.PdfDocument(pdf)[0], 50)
        for item in (site, replace(site, levels=(emptied, *site.levels[1:])))
        for pdf in render_tiles(item, cutouts=(room.id,)).values()
    )

    assert (first < 200).mean() > 0.02
    assert np.array_equal(first, second)


def test_outdoor_props_are_omitted_rather_than_clipped():
    view = RenderContext(roll_small_colony(), RenderOptions()).get_view("player")
    level = view.get_level("main")
    outside = next(prop for prop in level.props if not prop.space)
    area = shapely.box(0, 0, *level.frame)

    assert remove_clipped_props(view, level, area.buffer(9)) == level
    remaining_props = remove_clipped_props(
        view, level, area - shapely.Point(outside.position).buffer(0.1)
    ).props
    assert set(level.props) - set(remaining_props) == {outside}


def test_a_poster_is_one_page_at_true_scale():
    context = RenderContext(roll_small_colony(), RenderOptions(poster=True))
    task = next(create_true_scale_tasks(context))
    ((_, pdf),) = task.render(context)

    (page,) = pypdfium2.PdfDocument(pdf)
    width, height = page.get_size()
    assert f"({width / 72:.0f} × {height / 72:.0f} in)" in task.note
    hull = shapely.union_all([shell.to_polygon() for shell in roll_small_colony().levels[0].hull])
    assert (width - 90) % 72 == 0
    assert (
        hull.bounds[2] - hull.bounds[0]
        < (width - 90) / 72
        <= roll_small_colony().levels[0].frame[0]
    )
    with pytest.raises(InputError, match="squares of 23mm or less"):
        compute_poster_size(np.ones((9, 210), bool), 72)


def test_the_command_prints_the_count(run_cli):
    Path("site.json").write_bytes(encode_site(roll_small_colony()))

    exit_code, out, _ = run_cli("draw site.json --as key --sheets 2 --level main")

    assert exit_code == 0
    assert re.search(r"-main-tiles.pdf: 2 tiles and an assembly sheet; .*too small for min", out)
    assert len(pypdfium2.PdfDocument(next(Path("print").glob("*-main-tiles.pdf")))) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"square": 1}, "square: .*a number and a unit"),
        ({"square": "nan mm"}, "not a length"),
        ({"square": "9in"}, "out of range"),
        ({"sheets": 0}, "sheets: 0 is out of range"),
        ({"cutouts": "ballroom"}, '"ballroom" is not a room'),
        ({"poster": True, "sheets": 2}, "cannot be combined with poster"),
    ],
)
def test_bad_options_are_named(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        draw(roll_small_colony(), tmp_path / "out", as_="tiles", **options)


@pytest.mark.parametrize("text", ["1in", "1 Inch", '1"', "25.4MM", "2,54 cm"])
def test_square_size_parses_each_spelling_of_an_inch(text):
    assert parse_square_size(text) == pytest.approx(72)


def test_a_retouched_map_is_tiled_on_its_own_grid_without_its_panels(require_cairo, run_cli):
    dot = io.BytesIO()
    Image.new("RGB", (1, 1)).save(dot, "JPEG")
    data = f"data:image/jpeg;base64,{base64.b64encode(dot.getvalue()).decode()}"
    body = f"""<path d="M0 0H13V1H1V8H0Z"/><g id="panels"><path d="M14 7H17V10H14Z"/></g>
        <image x="3" y="3" width="2" height="2" href="{data}" image-rendering="optimizeSpeed"/>"""
    Path("map.svg").write_text(build_svg(body))
    full_map = np.full((96, 156), 255, np.uint8)
    full_map[:12] = full_map[:, :12] = full_map[36:60, 36:60] = 0

    exit_code, out, _ = run_cli("tile map.svg")

    assert (exit_code, "2 tiles" in out) == (0, True)
    pdf = Path("map-retouched-tiles.pdf").read_bytes()
    assembled = assemble_tiles(pdf, (7, 10), 12)
    assert compute_mismatch(assembled, full_map, 12) < 0.01
    assert (assembled < 128).sum() == pytest.approx((full_map < 128).sum(), rel=0.01)
    run_cli("tile map.svg")
    assert Path("map-retouched-tiles.pdf").read_bytes() == pdf
    assert rasterize_svg(Path("map.svg"), 10).pixels.shape == (120, 200, 3)


def test_an_exported_sheet_takes_about_as_many_tiles_as_its_site(require_cairo, run_cli):
    ship = generate_cached_site(1, kind="ship")
    draw(ship, "pack", as_="svg,tiles", for_="player", level="deck-a")

    _, out, _ = run_cli("tile -o out", next(Path("pack/player").glob("*.svg")))

    site_tile_count = len(pypdfium2.PdfDocument(next(Path("pack/print").glob("*.pdf")))) - 1
    assert site_tile_count <= int(re.search(r"(\d+) tiles", out)[1]) <= site_tile_count * 1.5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (build_svg('<image width="2" height="2" href="other.svg"/>'), 'links to "other.svg"'),
        (build_svg('<use href="other.svg#a"/>'), 'links to "other.svg'),
        (build_svg('<style>@import "other.svg";</style>'), 'links to "other.svg"'),
        (
            '<!DOCTYPE svg [<!ENTITY a SYSTEM "other.svg">]>' + build_svg("&a;"),
            "is not an SVG file",
        ),
        (build_svg('<g id="a"><use href="#a"/></g>'), "cannot be drawn"),
        (
            build_svg('<path d="M0 0H9V9Z"/>', 'width="900in" height="9in"'),
            "no side may be over 600",
        ),
        (build_svg("", ""), "cannot be drawn"),
        (build_svg('<path d="M0 0H9V9Z"/>', 'viewBox="0 0 1440 864"'), "its scale is lost"),
        (build_svg(""), "shows nothing"),
        ("<html/>", "is not an SVG file"),
        ("", "is not an SVG file"),
    ],
)
def test_invalid_svg_gives_one_error_message(require_cairo, run_cli, content, message):
    Path("other.svg").write_text(build_svg('<path id="a" d="M0 0H9V9Z"/>'))
    Path("map.svg").write_text(content)

    exit_code, _, errors = run_cli("tile map.svg -o out")

    assert (exit_code, message in errors, Path("out").exists()) == (2, True, False), errors


def test_missing_cairo_says_how_to_install_it(run_cli, monkeypatch):
    Path("cairosvg.py").write_text("raise OSError('no library called cairo-2 was found')")
    Path("map.svg").write_text(build_svg(""))
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "cairosvg", raising=False)

    exit_code, _, errors = run_cli("tile map.svg")

    assert (exit_code, "apt install libcairo2" in errors) == (2, True)
