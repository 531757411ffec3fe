"""Text measurement, wrapping, font fallback and user-supplied fonts."""

import pypdfium2
import pytest
from fontTools import ttLib
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.boundsPen import BoundsPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from reportlab.pdfbase.ttfonts import TTFont

from hullplan.fonts import BUILT_IN_FACES, FontConfig, load_font_set
from hullplan.fonts.face import load_face
from hullplan.model.errors import InputError
from hullplan.render.backends.pdf import render_pdf
from hullplan.render.backends.raster import render_pixels
from hullplan.render.drawing import Drawing, Text

FONT_SET = load_font_set(FontConfig())
PALETTE = {"paper": "#ffffff", "ink": "#000000"}


def write_block_font(path, character):
    """Write a font to `path` whose only glyph, `character`, is a solid em square.

    Return the path.
    """
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    for point in ((0, 2048), (2048, 2048), (2048, 0)):
        pen.lineTo(point)
    pen.closePath()
    builder = FontBuilder(2048)
    builder.setupGlyphOrder([".notdef", "block"])
    builder.setupCharacterMap({ord(character): "block"})
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "block": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (2048, 0), "block": (2048, 0)})
    builder.setupHorizontalHeader(ascent=2048, descent=0)
    builder.setupNameTable({"familyName": "Block", "styleName": "Regular", "psName": "Block"})
    builder.setupOS2(fsType=0)
    builder.setupPost()
    builder.save(path)
    return str(path)


@pytest.mark.parametrize("name", BUILT_IN_FACES)
def test_text_widths_match_reportlab(name):
    text = "Ångström Δέλτα Жуковский 42"
    expected = TTFont(name, str(load_face(name).path)).stringWidth(text, 10)
    assert load_font_set(FontConfig(body=name)).measure_width(text, "body", 10) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("name", BUILT_IN_FACES)
def test_glyph_bounds_match_fonttools(name):
    face = load_face(name)
    font = ttLib.TTFont(face.path)
    glyphs, scale = font.getGlyphSet(), 1000 / font["head"].unitsPerEm
    for letter in "HÅkЖ7":
        glyphs[font.getBestCmap()[ord(letter)]].draw(pen := BoundsPen(glyphs))
        xs, ys = zip(
            *((step[-2], -step[-1]) for step in face.get_outline(letter) if step), strict=True
        )
        expected = [edge * scale for edge in pen.bounds]
        assert [min(xs), min(ys), max(xs), max(ys)] == pytest.approx(expected, abs=2)


def test_empty_glyph_error_names_the_font_file(tmp_path):
    font = ttLib.TTFont(write_block_font(tmp_path / "a.ttf", "漢"))
    font["glyf"]["block"] = TTGlyphPen(None).glyph()
    font.save(tmp_path / "blank.ttf")
    with pytest.raises(InputError, match=r"blank\.ttf: is not a usable TrueType font"):
        load_face(str(tmp_path / "blank.ttf")).get_outline("漢")


def test_accents_are_composed_and_invisible_characters_dropped():
    assert [run for _, run in FONT_SET.split_runs("Cafe\u0301\u200b\0\n1", "body")] == ["Café 1"]


def test_wrapped_lines_fit_the_width_and_preserve_the_text():
    text = "A short line then " + "W" * 70 + " and the end"
    lines = FONT_SET.wrap_text(text, "body", 10, 80)
    assert max(FONT_SET.measure_width(line, "body", 10) for line in lines) <= 80
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert lines[0] == "A short line then"


def test_a_missing_character_is_reported_with_the_fix():
    with pytest.raises(InputError, match=r'^name: .*"漢" \(U\+6F22.*fallback = \["file.ttf"\]'):
        FONT_SET.require_glyphs("Base 漢", "name")


def test_fallback_fonts_supply_missing_characters_even_if_they_share_a_name(tmp_path):
    font_paths = (
        write_block_font(tmp_path / "a.ttf", "漢"),
        write_block_font(tmp_path / "b.ttf", "字"),
    )
    font_set = load_font_set(FontConfig(fallback=font_paths))
    text = Text(text="漢字", position=(0, 10), size=10, colour="ink")
    drawing = Drawing(title="", box=(0, 0, 20, 10), points_per_unit=1, items=(text,))
    assert render_pixels(drawing, PALETTE, font_set, 2).max() == 0
    page = pypdfium2.PdfDocument(render_pdf([drawing], PALETTE, font_set))[0]
    assert page.get_textpage().get_text_range() == "漢字"
    assert page.render(10).to_numpy().mean() < 10


@pytest.mark.parametrize("byte_count", [0, 3, 200, 5000, 100_000])
def test_truncated_font_is_an_input_error(tmp_path, byte_count):
    path = tmp_path / "cut.ttf"
    path.write_bytes(load_face("play").data[:byte_count])
    with pytest.raises(InputError, match=r"cut\.ttf: is not a usable TrueType font"):
        load_font_set(FontConfig(fallback=(str(path),)))


def test_unknown_and_absent_fonts_are_input_errors(tmp_path):
    with pytest.raises(InputError, match="Did you mean play"):
        load_font_set(FontConfig(title="plya"))
    with pytest.raises(InputError, match="cannot be read"):
        load_font_set(FontConfig(title=str(tmp_path / "gone.ttf")))
