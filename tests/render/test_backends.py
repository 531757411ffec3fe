"""The SVG, PDF and raster back ends, on a drawing that uses every primitive."""

import io

import numpy as np
import pikepdf
import pypdfium2
import pytest
import shapely
from lxml import etree
from msgspec.structs import replace
from PIL import Image

from hullplan.fonts import FontConfig, load_font_set
from hullplan.geometry.paths import convert_to_path
from hullplan.model.errors import InputError
from hullplan.render.backends import raster
from hullplan.render.backends.pdf import render_pdf
from hullplan.render.backends.svg import render_svg
from hullplan.render.drawing import (
    Drawing,
    Group,
    Paint,
    Picture,
    Shape,
    Stamp,
    StampInstance,
    Text,
)
from tests.support.images import compute_mismatch_fraction, render_with_cairo

FONTS = load_font_set(FontConfig())
PALETTE = {"paper": "#ffffff", "ink": "#000000", "red": "#ff0000"}
SAMPLE_TEXT = 'Δé Жук → <b>&"(x)\\'


def build_square_path(left, top, side):
    return ((left, top), (left + side, top), (left + side, top + side), (left, top + side), ())


TRANSLUCENT_STAMP = Stamp(
    "veil", (Shape(build_square_path(0, 0, 1), Paint(fill="ink", opacity=0.5)),), (0, 0, 1, 1)
)
CURVED_PATH = ((0, 0), (1.5, 0), (2, 0, 2, 1, 1, 1.5))
NESTED_STAMP = Stamp(
    "flag",
    (StampInstance(TRANSLUCENT_STAMP, (0, 0)), Shape(CURVED_PATH, Paint(stroke="red", width=0.2))),
    (-1, -1, 3, 3),
)
GRADIENT_PIXELS = np.array(
    [[[255, 0, 0, 255], [0, 0, 255, 255]], [[0, 255, 0, 255], [0, 0, 0, 128]]], "u1"
)
DOTTED_PAINT = Paint(stroke="ink", width=0.2, dash=(0.001, 0.4), cap="round")
RING_PATH = convert_to_path(
    shapely.Polygon(build_square_path(1, 6, 3)[:4], [build_square_path(2, 7, 1)[:4]])
)
LAYERS = (
    Group(
        (
            StampInstance(NESTED_STAMP, (1, 1)),
            StampInstance(NESTED_STAMP, (7, 2), 30, 1.5, mirror=True),
        ),
        "furniture",
    ),
    Group((Shape(build_square_path(0, 5, 9), Paint(fill="red")),), "walls", clip=RING_PATH),
    Group((Shape(((5, 6), (9, 6), (0.0,), (5, 7), (9, 9)), DOTTED_PAINT),), "walls"),
)
DRAWING = Drawing(
    title=SAMPLE_TEXT + "\0",
    box=(-1, -1, 19, 14),
    points_per_unit=18,
    items=(
        Group(LAYERS, clip=build_square_path(0, 0, 10)),
        Picture(GRADIENT_PIXELS.repeat(40, 0).repeat(40, 1), (11, 0, 18, 7)),
        Text(
            text=SAMPLE_TEXT,
            position=(9, 12),
            size=1.4,
            colour="ink",
            anchor="middle",
            tracking=0.1,
        ),
        Text(
            text="Up",
            position=(15, 10),
            size=2,
            colour="red",
            font="bold",
            rotation_degrees=-20,
            opacity=0.6,
        ),
    ),
)


def test_svg_pdf_and_raster_outputs_match():
    raster_pixels = raster.render_pixels(DRAWING, PALETTE, FONTS, 36)
    page = pypdfium2.PdfDocument(render_pdf([DRAWING], PALETTE, FONTS))[0]
    assert (
        compute_mismatch_fraction(raster_pixels, page.render(2, rev_byteorder=True).to_numpy())
        < 0.002
    )
    assert (
        compute_mismatch_fraction(
            raster_pixels, render_with_cairo(render_svg(DRAWING, PALETTE, FONTS), raster_pixels)
        )
        < 0.002
    )
    pixels_without_label = raster.render_pixels(
        replace(DRAWING, items=DRAWING.items[:-1]), PALETTE, FONTS, 36
    )
    assert compute_mismatch_fraction(raster_pixels, pixels_without_label) > 0.002


def test_svg_has_true_size_and_top_level_layers_with_unique_ids():
    root = etree.fromstring(render_svg(DRAWING, PALETTE, FONTS))
    assert (root.get("width"), root.get("height")) == ("5in", "3.75in")
    layers = root.xpath("*[@*[local-name()='groupmode']='layer']/@id")
    assert layers == ["background", "furniture", "walls", "walls-2"]
    ids = root.xpath("//@id")
    assert len(ids) == len(set(ids))
    assert root.xpath("//@aria-label") == [SAMPLE_TEXT, "Up"]
    assert not root.findall(".//{*}text")


def test_live_text_is_written_as_svg_text_elements():
    root = etree.fromstring(render_svg(DRAWING, PALETTE, FONTS, live_text=True))
    runs = root.findall(".//{*}text")
    assert "".join(run.text for run in runs) == SAMPLE_TEXT + "Up"
    assert [run.text for run in runs if "Fira Sans" in run.get("font-family")] == ["→"]


def test_pdf_has_extractable_text_embedded_fonts_and_page_bookmarks():
    data = render_pdf([DRAWING, replace(DRAWING, title="Δύο")], PALETTE, FONTS)
    assert SAMPLE_TEXT in pypdfium2.PdfDocument(data)[1].get_textpage().get_text_range()
    with pikepdf.open(io.BytesIO(data)) as pdf:
        assert pdf.check_pdf_syntax() == []
        dictionaries = [o for o in pdf.objects if isinstance(o, pikepdf.Dictionary)]
        fonts = [dictionary for dictionary in dictionaries if dictionary.get("/Type") == "/Font"]
        assert len(fonts) == 3
        assert all("/FontFile2" in font.FontDescriptor for font in fonts)
        assert [item.title for item in pdf.open_outline().root] == [SAMPLE_TEXT, "Δύο"]


def test_pdf_stores_shared_objects_once():
    with pikepdf.open(io.BytesIO(render_pdf([DRAWING] * 5, PALETTE, FONTS))) as pdf:
        subtypes = [o.get("/Subtype") for o in pdf.objects if isinstance(o, pikepdf.Stream)]
    assert subtypes.count("/Form") == 5 + len(LAYERS) + 2
    assert subtypes.count("/Image") == 2


def test_opacity_works_in_nested_forms():
    page = pypdfium2.PdfDocument(render_pdf([DRAWING], PALETTE, FONTS))[0]
    assert page.render(1).to_numpy()[45, 45, 0] == pytest.approx(128, abs=2)


@pytest.mark.parametrize("format", ["png", "webp", "jpg"])
def test_image_has_exact_size_and_is_transparent_without_background(format):
    data = raster.render_image(replace(DRAWING, background=None), PALETTE, FONTS, 7, format)
    image = Image.open(io.BytesIO(data))
    assert image.size == (140, 105)
    corner = image.convert("RGBA").getpixel((0, 0))
    assert corner == (255, 255, 255, 255) if format == "jpg" else corner[3] == 0


def test_images_are_interpolated_and_banded_render_matches_full_render(monkeypatch):
    drawing = replace(DRAWING, items=(Picture(GRADIENT_PIXELS, (-1, -1, 19, 14)), *DRAWING.items))
    full_pixels = raster.render_pixels(drawing, PALETTE, FONTS, 30).astype(int)
    assert np.abs(np.diff(full_pixels[:, 5], axis=0)).max() <= 3
    monkeypatch.setattr(raster, "MAX_BAND_PIXELS", 600 * 37)
    banded_pixels = np.asarray(
        Image.open(io.BytesIO(raster.render_image(drawing, PALETTE, FONTS, 30, "png")))
    )
    assert np.abs(banded_pixels - full_pixels).max() <= 8


def test_image_too_large_for_format_is_rejected():
    with pytest.raises(InputError, match="16383"):
        raster.render_image(DRAWING, PALETTE, FONTS, 1000, "webp")
    with pytest.raises(InputError, match="100 million"):
        raster.render_image(DRAWING, PALETTE, FONTS, 800, "webp")


def test_subpixel_line_keeps_its_ink_coverage():
    hairline = Stamp(
        "hair", (Shape(((0, 0), (9, 0)), Paint(stroke="ink", width=0.01)),), (0, -1, 9, 1)
    )
    drawing = replace(
        DRAWING,
        items=(StampInstance(hairline, (0, 2)), Group((StampInstance(hairline, (0, 3)),), scale=3)),
    )
    coverage = 1 - raster.render_pixels(drawing, PALETTE, FONTS, 10)[:, 50, 0] / 255
    assert (coverage[:60].sum(), coverage[60:].sum()) == pytest.approx((0.1, 0.3), abs=0.02)


def test_unrotated_glyph_coverage_is_independent_of_subpixel_position():
    def measure_coverage(x):
        letter = Text(text="l", position=(x, 5), size=1.3, colour="ink")
        return (
            255 - raster.render_pixels(replace(DRAWING, items=(letter,)), PALETTE, FONTS, 10)
        ).sum()

    large_glyph = 255 - raster.render_pixels(
        replace(DRAWING, items=(Text(text="l", position=(1, 12), size=13, colour="ink"),)),
        PALETTE,
        FONTS,
        10,
    )
    assert [measure_coverage(1 + n / 40) for n in range(4)] == pytest.approx(
        [large_glyph.sum() / 100] * 4, rel=0.05
    )
