"""Validate a finished PDF for print, and raise an error for the first fault."""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import msgspec
import pikepdf
import pypdfium2

from hullplan.geometry.points import Box, Point, expand_box
from hullplan.model.errors import InputError
from hullplan.model.text import pluralize
from hullplan.publish.press.color_conversion import MAX_TOTAL_INK, MIN_COLORED_FONT_SIZE
from hullplan.publish.press.pdf_inspection import PdfContentReader, PdfPageContents, PdfTextRun

MIN_FONT_SIZE = 6  # points
_MARGIN_TOLERANCE = 0.5  # points
_REPORT_BUG_MESSAGE = "This is a fault in hullplan: please report it."
_PDF_COLOR_SPACES = {"srgb": "/DeviceRGB", "grey": "/DeviceGray", "cmyk": "/DeviceCMYK"}


class SheetSideGeometry(NamedTuple):
    """The expected geometry of one PDF page. Boxes are in points from its bottom left corner."""

    size: Point
    trim: Box
    pages: tuple[tuple[int, Box], ...]  # the number and box of each publication page on it


class PreflightRequirements(msgspec.Struct, frozen=True, kw_only=True):
    """The geometry, safe margin, resolution and colour space that a PDF must have."""

    sides: Sequence[SheetSideGeometry]
    margin: float
    min_ppi: int
    colour: str = "srgb"
    opaque: bool = False


def run_preflight(pdf: bytes, file_name: str, requirements: PreflightRequirements) -> None:
    """Raise InputError for the first way in which `pdf` violates `requirements`."""
    reader = PdfContentReader()
    with pikepdf.open(io.BytesIO(pdf)) as document:
        if len(document.pages) != len(requirements.sides):
            problem = f"has {len(document.pages)} pages, not {len(requirements.sides)}"
            raise InputError(problem, _REPORT_BUG_MESSAGE, file_name)
        for index, (page, side) in enumerate(zip(document.pages, requirements.sides, strict=True)):
            contents = reader.read_page(page)
            numbers = " and ".join(str(number) for number, _ in side.pages)
            location = f"{pluralize('page', len(side.pages))} {numbers}"
            for problem, fix in (
                *_find_box_faults(page, side),
                *_find_paint_faults(contents, requirements),
            ):
                raise InputError(problem, fix, file_name, location)
            for text in contents.text_runs:
                number, box = min(side.pages, key=lambda pair: _measure_overhang(text, pair[1]))
                for problem, fix in _find_text_faults(text, box, requirements):
                    problem = f'the text "{_extract_text(pdf, index, text)}" {problem}'
                    raise InputError(problem, fix, file_name, f"page {number}")


def _find_box_faults(page: pikepdf.Page, side: SheetSideGeometry) -> Iterator[tuple[str, str]]:
    media_box = (0, 0, *side.size)
    for kind, actual, expected in (
        ("media", page.mediabox, media_box),
        ("bleed", page.bleedbox, media_box),
        ("trim", page.trimbox, side.trim),
    ):
        sides = [float(number) for number in actual.as_list()]
        if len(sides) != 4 or max(abs(a - b) for a, b in zip(sides, expected, strict=True)) > 0.05:
            yield (
                f"its {kind} box is {_format_box(sides)}, not {_format_box(expected)}",
                _REPORT_BUG_MESSAGE,
            )


def _format_box(box: Sequence[float]) -> str:
    return " ".join(f"{number:g}" for number in box)


def _find_paint_faults(
    contents: PdfPageContents, requirements: PreflightRequirements
) -> Iterator[tuple[str, str]]:
    for source, ppi in contents.photos:
        if ppi < requirements.min_ppi * 0.98:
            problem = f"{source} has {ppi:.0f} pixels per inch, and needs {requirements.min_ppi}"
            percent = math.ceil((requirements.min_ppi / ppi - 1) * 100)
            yield problem, f"Use a picture that is at least {percent}% wider, in pixels."
    if requirements.opaque and contents.min_ppi < requirements.min_ppi * 0.98:
        yield (
            f"has art of {contents.min_ppi:.0f} pixels per inch, not {requirements.min_ppi}",
            _REPORT_BUG_MESSAGE,
        )
    if wrong_spaces := sorted(contents.color_spaces - {_PDF_COLOR_SPACES[requirements.colour]}):
        yield (
            f"uses {wrong_spaces[0][1:]} colour in a {requirements.colour} edition",
            _REPORT_BUG_MESSAGE,
        )
    if contents.max_total_ink > MAX_TOTAL_INK:
        yield (
            f"takes {contents.max_total_ink:.0f}% ink, over the limit of {MAX_TOTAL_INK}%",
            _REPORT_BUG_MESSAGE,
        )
    if requirements.opaque and contents.has_transparency:
        yield "has transparency that was not flattened", _REPORT_BUG_MESSAGE


def _find_text_faults(
    text: PdfTextRun, page: Box, requirements: PreflightRequirements
) -> Iterator[tuple[str, str]]:
    descriptor = text.font.get("/FontDescriptor", {})
    if not any(f"/FontFile{suffix}" in descriptor for suffix in ("", "2", "3")):
        yield f"is in {str(text.font.BaseFont)[1:]}, which is not embedded", _REPORT_BUG_MESSAGE
    if text.size < MIN_FONT_SIZE - 0.01:
        fix = "Give the map a larger page, or choose a smaller site."
        yield f"is {text.size:.1f} pt, below the minimum of {MIN_FONT_SIZE} pt", fix
    if (
        overhang := _measure_overhang(text, expand_box(page, -requirements.margin))
    ) > _MARGIN_TOLERANCE:
        yield (
            f"runs {overhang:.1f} pt into the {requirements.margin:g} pt safe margin",
            "Shorten it.",
        )
    if len(text.colour) == 4 and any(text.colour[:3]):
        if text.colour[3] > 0.9:
            yield "is a black of several inks, which would blur", _REPORT_BUG_MESSAGE
        if text.size < MIN_COLORED_FONT_SIZE - 0.01:
            yield "is small and in coloured inks, which would blur", _REPORT_BUG_MESSAGE


def _measure_overhang(text: PdfTextRun, box: Box) -> float:
    return max(
        box[0] - text.box.llx, box[1] - text.box.lly, text.box.urx - box[2], text.box.ury - box[3]
    )


def _extract_text(pdf: bytes, index: int, text: PdfTextRun) -> str:
    with closing(pypdfium2.PdfDocument(pdf)) as document:
        box = text.box.llx, text.box.lly, text.box.urx, text.box.ury
        return " ".join(document[index].get_textpage().get_text_bounded(*box).split())[:40]
