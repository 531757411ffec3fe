"""Print editions, read back with pdfium, and a failing case for each preflight check."""

import io
import re
from functools import cache

import numpy as np
import pikepdf
import pypdfium2
import pytest
import pyvips
from msgspec.structs import replace

from hullplan.geometry.paths import create_rect_path
from hullplan.model.errors import InputError
from hullplan.pipeline.options import RenderOptions
from hullplan.pipeline.render_context import RenderContext
from hullplan.publish.press.color_conversion import CmykConverter
from hullplan.publish.press.editions import render_edition_files
from hullplan.publish.press.flatten import flatten_transparency
from hullplan.publish.press.preflight import PreflightRequirements, SheetSideGeometry, run_preflight
from hullplan.publish.press.publication import PrintOptions
from hullplan.render.backends.pdf import render_pdf
from hullplan.render.backends.raster import render_pixels
from hullplan.render.bare_map import draw_bare_map
from hullplan.render.drawing import (
    Group,
    Paint,
    Picture,
    Shape,
    Stamp,
    StampInstance,
    UserPicture,
)
from tests.support.publications import (
    FONT_SET,
    HALF_LETTER_BOX,
    LETTER_BOX,
    PALETTE,
    build_publication,
    create_drawing,
    create_text,
)
from tests.support.sites import generate_cached_site

TRANSLUCENT_SHAPE = Shape(create_rect_path(90, 190, 150, 250), Paint(fill="red", opacity=0.5))


def render_edition(edition, source=None, **printing):
    return dict(
        render_edition_files(source or build_publication(), edition, PrintOptions(**printing))
    )


def extract_page_texts(pdf):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf)]


def create_photo(pixel_width):
    return UserPicture(
        np.zeros((pixel_width, pixel_width, 3), np.uint8), (72, 180, 144, 252), "ada.png"
    )


def test_the_screen_edition_has_bookmarks_and_links():
    pdf = render_edition("screen")["screen.pdf"]

    assert extract_page_texts(pdf) == [f"P{n}" for n in range(1, 9)]
    document = pypdfium2.PdfDocument(pdf)
    outline = [(m.level, m.get_title(), m.get_dest().get_index()) for m in document.get_toc()]
    assert outline[4:6] == [(0, "Part 3", 2), (1, "Room 3", 2)]
    assert document.get_metadata_dict()["Author"] == "Ada"
    with pikepdf.open(io.BytesIO(pdf)) as file:
        assert file.Root.PageLayout == "/TwoPageRight"
        link = file.pages[1].Annots[0]
        assert list(link.Rect) == [40, 550, 90, 562]
        assert link.Dest[0] == file.pages[6].obj


def iter_side_labels(pdf, flip):
    """Yield each sheet side's page labels as (x, y, text), after turning the sheet about its
    fold.
    """
    for index, page in enumerate(pypdfium2.PdfDocument(pdf)):
        text, labels = page.get_textpage(), []
        search = text.search("P")
        while hit := search.get_next():
            left, bottom, _, _ = text.get_charbox(hit[0])
            x, y = left, 612 - bottom
            # Turning a sheet about the edge that the printer did not use shows its back inverted.
            if index % 2 and flip == "long":
                x, y = 792 - x, 612 - y
            labels.append((x, y, text.get_text_range(hit[0], 3).split()[0]))
        yield sorted(labels)


@pytest.mark.parametrize("flip", ["short", "long"])
@pytest.mark.parametrize("page_count", [4, 8, 20])
def test_folded_sheets_read_in_order_and_upright(flip, page_count):
    pdf = render_edition("booklet", build_publication(page_count), flip=flip)["booklet.pdf"]
    sides = list(iter_side_labels(pdf, flip))

    leaves = []
    for front, back in reversed(list(zip(sides[::2], sides[1::2], strict=True))):
        leaves = [front[1], back[0], *leaves, back[1], front[0]]  # encloses the inner sheets
    assert [name for _, _, name in leaves] == [f"P{n}" for n in range(1, page_count + 1)]
    assert all(x % 396 < 60 and y < 70 for x, y, _ in leaves)


@pytest.mark.parametrize("flip", ["short", "long"])
def test_a_pamphlet_is_upright_on_both_sides(flip):
    pdf = render_edition("pamphlet", build_publication(2, box=LETTER_BOX), flip=flip)[
        "pamphlet.pdf"
    ]

    sides = iter_side_labels(pdf, flip)
    assert [(x < 60, y < 70, name) for ((x, y, name),) in sides] == [
        (True, True, "P1"),
        (True, True, "P2"),
    ]


@pytest.mark.parametrize(
    ("spine_bleed", "width", "lefts"), [(True, 414, [9, 9]), (False, 405, [0, 9])]
)
def test_press_pages_have_bleed_and_a_separate_cover_file(spine_bleed, width, lefts):
    full_bleed_shape = Shape(create_rect_path(-9, -9, 405, 621), Paint(fill="navy"))
    files = render_edition(
        "press", build_publication(third=[full_bleed_shape]), spine_bleed=spine_bleed
    )

    assert extract_page_texts(files["press-interior.pdf"]) == ["P3", "P4", "P5", "P6"]
    assert extract_page_texts(files["press-cover.pdf"]) == ["P8 P1", "P2 P7"]
    pages = list(pypdfium2.PdfDocument(files["press-interior.pdf"]))
    assert [page.get_trimbox() for page in pages[:2]] == [(x, 9, x + 396, 621) for x in lefts]
    assert pages[0].get_mediabox() == pages[0].get_bleedbox() == (0, 0, width, 630)
    assert pages[0].render(1).to_numpy().max() < 100
    assert pypdfium2.PdfDocument(files["press-cover.pdf"])[0].get_size() == (810, 630)


def read_pdf_streams(pdf):
    with pikepdf.open(io.BytesIO(pdf)) as file:
        stream_objects = [stream for stream in file.objects if isinstance(stream, pikepdf.Stream)]
        return [
            (str(stream.get("/ColorSpace", "")), stream.read_bytes()) for stream in stream_objects
        ]


@pytest.mark.parametrize(
    ("colour", "space", "black"),
    [("cmyk", "/DeviceCMYK", b"q 0 0 0 1 k"), ("grey", "/DeviceGray", b"q 0 g")],
)
def test_translucent_art_becomes_one_image_under_black_text(colour, space, black):
    background = Shape(create_rect_path(100, 200, 200, 300), Paint(fill="navy"))
    source = build_publication(
        third=[background, TRANSLUCENT_SHAPE, create_text("Over", (100, 220))]
    )
    pdf = render_edition("press", source, colour=colour)["press-interior.pdf"]

    assert [stream_space for stream_space, _ in read_pdf_streams(pdf) if stream_space] == [space]
    assert extract_page_texts(pdf)[0].split() == ["P3", "Over"]
    text_operators = [
        line for _, code in read_pdf_streams(pdf) for line in code.split(b"\n") if b"> Tj" in line
    ]
    assert len(text_operators) == 5
    assert all(black in line for line in text_operators)


def test_cmyk_conversion_respects_ink_limit_and_colour_tolerance():
    levels = np.arange(0, 256, 15, dtype=np.uint8)
    colours = np.stack(np.meshgrid(levels, levels, levels), -1).reshape(18, -1, 3)
    inks = CmykConverter().convert_fill(colours)

    assert 220 < inks.sum(axis=2).max() / 2.55 <= 240
    assert not inks[np.ptp(colours, axis=2) == 0][:, :3].any()
    assert not inks[-1, -1].any()
    source_image = pyvips.Image.new_from_array(colours, interpretation="srgb")
    uncapped = source_image.icc_transform(
        "cmyk", input_profile="srgb", black_point_compensation=True
    )
    converted_image = pyvips.Image.new_from_array(inks, interpretation="cmyk")
    assert converted_image.colourspace("lab").dE00(uncapped.colourspace("lab")).avg() < 1.5


def test_large_shadows_use_rich_black_and_thin_lines_use_black_only():
    pixels = np.full((200, 400, 3), 255, np.uint8)
    pixels[:, :150] = pixels[:, 300:306] = 0

    inks = CmykConverter().convert_picture(pixels) / 2.55

    assert inks[100, 20] == pytest.approx((45, 35, 35, 98), abs=3)
    assert inks[100, 303].tolist() == [0, 0, 0, 100]
    assert not inks[:, 150:300].any()


def test_small_coloured_type_is_black_and_display_type_keeps_its_colour():
    small, large = (replace(create_text("Red", (99, 99), size), colour="red") for size in (8, 14))
    shrunk = StampInstance(Stamp("map", (large,), HALF_LETTER_BOX), (50, 50), scale=0.5)
    pdf = render_edition("press", build_publication(third=[small, shrunk, large]), colour="cmyk")

    code = b"".join(code for _, code in read_pdf_streams(pdf["press-interior.pdf"]))
    fills = re.findall(rb"q ([\d. ]+) k [-\d. ]+ cm BT", code)
    assert len(fills) == 7
    assert sum(fill != b"0 0 0 1" for fill in fills) == 1


def test_only_the_translucent_part_of_a_white_page_becomes_an_image():
    page = pypdfium2.PdfDocument(
        render_edition("press", build_publication(third=[TRANSLUCENT_SHAPE]))["press-interior.pdf"]
    )[0]

    (image,) = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
    assert all(250 <= side <= 300 for side in image.get_px_size())


@pytest.mark.parametrize("theme", ["ink", "deck"])
@pytest.mark.slow
def test_flattening_preserves_pixels_and_vector_walls(theme):
    context = RenderContext(generate_cached_site(1, size="small"), RenderOptions(theme=theme))
    view, loaded_theme = context.get_view("gm"), context.get_theme(True)
    plan = draw_bare_map(
        view, view.levels[0], loaded_theme, context.create_plan_options("gm", True)
    )
    page = create_drawing(Group(plan.items, position=(-150, -150), scale=9), box=(0, 0, 180, 180))

    flat = flatten_transparency(page, loaded_theme.palette, FONT_SET)

    before, after = (
        render_pixels(variant, loaded_theme.palette, FONT_SET, 300 / 72) for variant in (page, flat)
    )
    assert (np.abs(before.astype(int) - after).max(axis=2) > 60).mean() < 0.002
    assert isinstance(flat.items[0], Picture)
    assert next(layer for layer in flat.items[1].items if layer.name == "walls").items


def test_clipped_text_is_not_extractable():
    inside = (
        create_text("Shown", (50, 120)),
        create_text("Cut in two", (90, 140)),
        create_text("Hidden", (5, 300), 2),
    )
    source = build_publication(third=[Group(inside, clip=create_rect_path(40, 100, 110, 200))])

    assert extract_page_texts(render_edition("screen", source)["screen.pdf"])[2].split() == [
        "P3",
        "Shown",
    ]


def test_preflight_accepts_generated_blurs_and_high_resolution_photos():
    blur = Picture(np.zeros((2, 2, 4), np.uint8), (0, 300, 90, 390))
    source = build_publication(third=[blur, create_photo(300), TRANSLUCENT_SHAPE])

    assert len(render_edition("press", source) | render_edition("booklet", source)) == 3


@pytest.mark.parametrize(
    ("edition", "items", "message"),
    [
        ("screen", [create_text("Tiny", (50, 99), 5.5)], 'page 3: the text "Tiny" is 5.5 pt'),
        ("screen", [Group((create_text("Far", (99, 300)),), scale=0.4)], "page 3: .* is 4.8 pt"),
        ("booklet", [create_text("Fold", (20, 99))], 'page 3: the text "Fold" runs 16.0 pt into'),
        (
            "press",
            [create_text("Foot", (50, 590))],
            'interior.pdf: page 3: the text "Foot" runs 14.0',
        ),
        ("screen", [create_photo(50)], "page 3: ada.png has 50 pixels per inch, and needs 72"),
        ("booklet", [create_photo(100)], "pages 6 and 3: ada.png has 100 pixels per inch"),
        ("press", [create_photo(200)], "page 3: ada.png has 200 pixels per inch, and needs 300"),
        (
            "press",
            [create_photo(200), TRANSLUCENT_SHAPE],
            "page 3: ada.png has 200 pixels per inch",
        ),
    ],
)
def test_preflight_names_the_page_and_the_cause(edition, items, message):
    with pytest.raises(InputError) as raised:
        render_edition(edition, build_publication(third=items))
    assert raised.match(message)


@pytest.mark.parametrize(
    ("edition", "source", "message"),
    [
        ("booklet", build_publication(6), "6 pages.*multiple of 4"),
        ("press", build_publication(4), "at least 8"),
        ("pamphlet", build_publication(4), "needs 2"),
        ("pamphlet", build_publication(2), "396 × 612 pt, not 792 × 612"),
    ],
)
def test_wrong_page_count_or_size_for_an_edition_is_rejected(edition, source, message):
    with pytest.raises(InputError, match=message):
        render_edition(edition, source)


@cache
def build_valid_pdf():
    return render_pdf([create_drawing(create_text("Sound"), TRANSLUCENT_SHAPE)], PALETTE, FONT_SET)


def remove_embedded_fonts(file):
    for pdf_object in file.objects:
        if isinstance(pdf_object, pikepdf.Dictionary) and "/FontFile2" in pdf_object:
            del pdf_object.FontFile2


def create_content_replacer(operators):
    """Return a function that replaces the content stream of a PDF's first page with `operators`."""

    def replace_content(file):
        page = file.pages[0]
        inks = {"Width": 1, "Height": 1, "ColorSpace": pikepdf.Name.DeviceCMYK}
        image = file.make_stream(b"\xcc" * 4, Subtype=pikepdf.Name.Image, **inks)
        page.Resources.XObject["/Rich"] = image
        font = next(iter(page.Resources.Font.keys()))
        page.Contents = file.make_stream(operators.format(font=font).encode())

    return replace_content


EXPECTED_SIDE = SheetSideGeometry(HALF_LETTER_BOX[2:], HALF_LETTER_BOX, ((7, HALF_LETTER_BOX),))
CMYK_REQUIREMENTS = {"colour": "cmyk"}


@pytest.mark.parametrize(
    ("corrupt", "demands", "message"),
    [
        (remove_embedded_fonts, {}, "page 7: .*Play-Regular, which is not embedded"),
        (None, {"sides": [EXPECTED_SIDE] * 2}, "has 1 pages, not 2"),
        (None, {"sides": [EXPECTED_SIDE._replace(size=(414, 630))]}, "media box is 0 0 396 612"),
        (None, {"sides": [EXPECTED_SIDE._replace(trim=(9, 9, 387, 603))]}, "page 7: its trim box"),
        (lambda file: setattr(file.pages[0], "BleedBox", [0, 0, 9, 9]), {}, "bleed box"),
        (None, {"opaque": True}, "transparency"),
        (None, {"colour": "grey"}, "DeviceRGB colour in a grey edition"),
        (create_content_replacer(".7 .7 .7 .4 K"), CMYK_REQUIREMENTS, "page 7: takes 250% ink"),
        (create_content_replacer("/Rich Do"), CMYK_REQUIREMENTS, "takes 320% ink"),
        (
            create_content_replacer(".4 .3 .3 1 k BT {font} 9 Tf 1 0 0 1 99 99 Tm <01> Tj ET"),
            CMYK_REQUIREMENTS,
            "several inks",
        ),
        (
            create_content_replacer("1 .5 0 0 k BT {font} 9 Tf 1 0 0 1 99 99 Tm <01> Tj ET"),
            CMYK_REQUIREMENTS,
            "coloured inks",
        ),
        (create_content_replacer("/Rich Do"), {"opaque": True}, "art of 72 pixels per inch"),
    ],
)
def test_preflight_detects_faults_in_the_written_pdf(corrupt, demands, message):
    default_requirements = PreflightRequirements(sides=[EXPECTED_SIDE], margin=36, min_ppi=300)
    run_preflight(build_valid_pdf(), "a.pdf", default_requirements)
    buffer = io.BytesIO()
    with pikepdf.open(io.BytesIO(build_valid_pdf())) as file:
        if corrupt:
            corrupt(file)
        file.save(buffer)

    with pytest.raises(InputError, match=message):
        run_preflight(buffer.getvalue(), "a.pdf", replace(default_requirements, **demands))


def test_equal_publications_give_equal_bytes():
    first, second = (
        render_edition("press", build_publication(third=[TRANSLUCENT_SHAPE]), colour="cmyk")
        for _ in range(2)
    )
    assert first == second
