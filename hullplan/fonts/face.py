"""Loading of one TrueType file: its characters, advance widths and glyph outlines."""

import functools
import importlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import uharfbuzz

from hullplan.geometry.paths import CLOSE, PathStep
from hullplan.geometry.paths import Path as Outline
from hullplan.model.errors import InputError, format_suggestion
from hullplan.model.text import is_blank, normalize_token
from hullplan.storage.files import read_bytes

MAX_FONT_BYTES = 60_000_000
UNITS_PER_EM = 1000  # the scale of glyph outlines

_BUILT_IN_FILES = {
    f"{family.replace('_', '-')}{ending}": (f"fontpkg_{family}", f"{stem}-{weight}.ttf")
    for family, stem in (
        ("play", "Play"),
        ("fira_sans", "FiraSans"),
        ("fira_sans_condensed", "FiraSansCondensed"),
    )
    for ending, weight in (("", "Regular"), ("-bold", "Bold"))
} | {
    "fira-sans-italic": ("fontpkg_fira_sans", "FiraSans-Italic.ttf"),
    "fira-sans-bold-italic": ("fontpkg_fira_sans", "FiraSans-BoldItalic.ttf"),
}
BUILT_IN_FACES = tuple(_BUILT_IN_FILES)


class FontFace:
    """One font file. `widths` holds each character's advance in ems.

    Raises InputError if the file is not a usable TrueType font.
    """

    def __init__(self, path: Path, data: bytes | None = None) -> None:
        self.path = path
        self.data = data or read_bytes(path, MAX_FONT_BYTES)
        face = uharfbuzz.Face(self.data)
        self._font = font = uharfbuzz.Font(face)
        self._ems_per_unit: float = 1 / face.upem
        with self.convert_parser_errors():
            self.widths: dict[str, float] = {
                chr(code): font.get_glyph_h_advance(glyph) * self._ems_per_unit
                for code in face.unicodes
                if (glyph := font.get_nominal_glyph(code))
            }
        if not self.widths:
            raise self._create_invalid_font_error()
        self._outlines: dict[str, Outline] = {}

    def _create_invalid_font_error(self) -> InputError:
        fix = "Use an undamaged .ttf file with TrueType outlines that allows embedding."
        return InputError("is not a usable TrueType font", fix, self.path)

    @contextmanager
    def convert_parser_errors(self) -> Iterator[None]:
        """Convert any exception to an InputError for this file: font parsers raise every type."""
        try:
            yield
        except Exception as error:
            raise self._create_invalid_font_error() from error

    @functools.cached_property
    def family(self) -> str:
        ids = uharfbuzz.OTNameIdPredefined
        names = map(self._font.face.get_name, (ids.TYPOGRAPHIC_FAMILY, ids.FONT_FAMILY))
        return _sanitize_css_name(next(filter(None, names), self.path.stem))

    @functools.cached_property
    def weight(self) -> int:
        return int(self._font.get_style_value(uharfbuzz.StyleTag.WEIGHT))

    @functools.cached_property
    def cap_height(self) -> float:
        """The height of a capital letter, in ems."""
        if "H" not in self.widths:
            return 0.7
        return (
            max((-step[-1] for step in self.get_outline("H") if step), default=0.7 * UNITS_PER_EM)
            / UNITS_PER_EM
        )

    def get_outline(self, character: str) -> Outline:
        """Return the cached glyph outline at UNITS_PER_EM with y down, for a non-zero fill."""
        if character not in self._outlines:
            pen = _OutlineRecorder(self._ems_per_unit * UNITS_PER_EM)
            self._font.draw_glyph(
                self._font.get_nominal_glyph(ord(character)), _DRAW_CALLBACKS, pen
            )
            if not (pen.steps or is_blank(character)):  # a damaged glyph draws nothing
                raise self._create_invalid_font_error()
            self._outlines[character] = tuple(pen.steps)
        return self._outlines[character]

    def create_pdf_font(self) -> Any:
        """Return a new reportlab font, which can be used in only one document."""
        from reportlab.pdfbase import ttfonts

        with self.convert_parser_errors():
            return ttfonts.TTFont(str(self.path), io.BytesIO(self.data), asciiReadable=False)


def _sanitize_css_name(name: str) -> str:
    """Return `name` without the characters that would need escaping in CSS."""
    return "".join(character for character in name if character.isalnum() or character in " -")


class _OutlineRecorder:
    """Collects the scaled path steps that HarfBuzz emits for a glyph."""

    def __init__(self, scale: float) -> None:
        self.scale = scale
        self.steps: list[PathStep] = []


def _record_point(x: float, y: float, pen: _OutlineRecorder) -> None:
    pen.steps.append((round(x * pen.scale), round(-y * pen.scale)))


def _record_curve(
    x1: float, y1: float, x2: float, y2: float, x: float, y: float, pen: _OutlineRecorder
) -> None:
    pen.steps.append(tuple([round(n * pen.scale) for n in (x1, -y1, x2, -y2, x, -y)]))


# With no function for quadratic curves, HarfBuzz gives them as cubic ones.
_DRAW_CALLBACKS = uharfbuzz.DrawFuncs()
_DRAW_CALLBACKS.set_move_to_func(_record_point)
_DRAW_CALLBACKS.set_line_to_func(_record_point)
_DRAW_CALLBACKS.set_cubic_to_func(_record_curve)
_DRAW_CALLBACKS.set_close_path_func(lambda pen: pen.steps.append(CLOSE))


def is_built_in_face(name: str) -> bool:
    return normalize_token(name) in map(normalize_token, _BUILT_IN_FILES)


def load_face(name: str) -> FontFace:
    """Return the built-in face `name`, or load the font file at that path."""
    for built_in_name in _BUILT_IN_FILES:
        if normalize_token(name) == normalize_token(built_in_name):
            return _load_built_in_face(built_in_name)
    if not Path(name).suffix:
        fix = f"{format_suggestion(name.lower(), _BUILT_IN_FILES)} Or name a .ttf file."
        raise InputError(f'"{name}" is not a built-in font', fix, field="fonts")
    face = FontFace(Path(name))
    face.create_pdf_font()  # reject a non-embeddable font for every output format
    return face


@functools.cache
def _load_built_in_face(name: str) -> FontFace:
    package, file = _BUILT_IN_FILES[name]
    return FontFace(importlib.import_module(package).ROOT / "files" / file)
