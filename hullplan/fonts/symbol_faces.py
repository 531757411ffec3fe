"""Fallback faces for symbols: arrows, dingbats, box drawing, mathematics and pictographs."""

import functools
import io
import unicodedata
from pathlib import Path
from typing import Any

import uharfbuzz

from hullplan.fonts.face import UNITS_PER_EM, FontFace

# Codes in pymupdf_fonts, in search order: Noto Sans Symbols 2, Cascadia Mono (box drawing),
# Noto Sans Symbols and Noto Sans Math. All are under the SIL Open Font License.
_FONT_CODES = ("symbol2", "cascadia", "symbol1", "math")
_FIRST_SYMBOL = 0x2000  # lower code points are scripts, many of which need shaping
_BLOCK_SIZE = 64  # code points in one SymbolFace


class SymbolFace(FontFace):
    """One block of a symbol font. reportlab embeds only TrueType outlines, and most of these
    fonts have CFF outlines; a block is small enough to convert when a PDF needs it."""

    def __init__(self, font_code: str, block_index: int) -> None:
        code_points = range(block_index * _BLOCK_SIZE, (block_index + 1) * _BLOCK_SIZE)
        super().__init__(Path(f"{font_code}-{block_index:x}"), _read_font(font_code))
        self.widths = {
            character: round(width * UNITS_PER_EM) / UNITS_PER_EM
            for character, width in self.widths.items()
            if ord(character) in code_points and self._has_outline(character)
        }

    def _has_outline(self, character: str) -> bool:
        extents = self._font.get_glyph_extents(self._font.get_nominal_glyph(ord(character)))
        return bool(extents and extents.width)

    def create_pdf_font(self) -> Any:
        from reportlab.pdfbase import ttfonts

        return ttfonts.TTFont(str(self.path), io.BytesIO(self._truetype_data), asciiReadable=False)

    @functools.cached_property
    def _truetype_data(self) -> bytes:
        from fontTools.fontBuilder import FontBuilder
        from fontTools.pens.cu2quPen import Cu2QuPen
        from fontTools.pens.transformPen import TransformPen
        from fontTools.pens.ttGlyphPen import TTGlyphPen

        glyph_names = {ord(character): f"u{ord(character):04X}" for character in self.widths}
        glyphs, metrics = {".notdef": TTGlyphPen(None).glyph()}, {".notdef": (UNITS_PER_EM, 0)}
        scale = self._ems_per_unit * UNITS_PER_EM
        for code_point, name in glyph_names.items():
            glyph_pen = TTGlyphPen(None)
            pen = TransformPen(Cu2QuPen(glyph_pen, max_err=1), (scale, 0, 0, scale, 0, 0))
            self._font.draw_glyph_with_pen(self._font.get_nominal_glyph(code_point), pen)
            glyphs[name] = glyph = glyph_pen.glyph()
            glyph.recalcBounds(None)
            metrics[name] = round(self.widths[chr(code_point)] * UNITS_PER_EM), glyph.xMin
        builder = FontBuilder(UNITS_PER_EM, isTTF=True)
        builder.updateHead(created=0, modified=0)  # equal input gives equal bytes
        builder.setupGlyphOrder(list(glyphs))
        builder.setupCharacterMap(glyph_names)
        builder.setupGlyf(glyphs)
        builder.setupHorizontalMetrics(metrics)
        builder.setupHorizontalHeader(ascent=800, descent=-200)
        builder.setupNameTable(
            {"familyName": "Symbols", "styleName": "Regular", "psName": f"Symbols-{self.path}"}
        )
        builder.setupOS2(fsType=0, sTypoAscender=800, sTypoDescender=-200)
        builder.setupPost()
        builder.save(output := io.BytesIO())
        return output.getvalue()


def find_symbol_face(character: str) -> FontFace | None:
    """Return the face that draws `character`. A font is read when it is first searched."""
    code_point = ord(character)
    if code_point < _FIRST_SYMBOL or unicodedata.category(character)[0] in "CM":
        return None
    font_codes = (code for code in _FONT_CODES if code_point in _list_code_points(code))
    faces = (_load_block(code, code_point // _BLOCK_SIZE) for code in font_codes)
    return next((face for face in faces if character in face.widths), None)


_load_block = functools.cache(SymbolFace)


@functools.cache
def _read_font(font_code: str) -> bytes:
    import pymupdf_fonts

    return bytes(pymupdf_fonts.myfont(font_code))


@functools.cache
def _list_code_points(font_code: str) -> frozenset[int]:
    return frozenset(uharfbuzz.Face(_read_font(font_code)).unicodes)
