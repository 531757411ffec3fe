"""Read the text, images and colours of a finished PDF's pages from their content streams."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pikepdf
from pikepdf import Matrix, Rectangle

_OPERATORS = "q Q cm Do gs BT Tf Tc Tm Tj g G rg RG k K BDC EMC"
_OPERATOR_COLOR_SPACES = {"g": "/DeviceGray", "rg": "/DeviceRGB", "k": "/DeviceCMYK"}
_CAP_HEIGHT = 0.7


class PdfTextRun(NamedTuple):
    """One text-showing operation, in page coordinates."""

    box: Rectangle  # from the baseline to the tops of capitals
    size: float
    colour: tuple[float, ...]
    font: Any


class PhotoResolution(NamedTuple):
    """The effective resolution of an image that the user supplied."""

    source: str
    ppi: float


@dataclass
class PdfPageContents:
    """What one PDF page draws, as far as preflight checks it."""

    text_runs: list[PdfTextRun] = field(default_factory=list)
    photos: list[PhotoResolution] = field(default_factory=list)
    min_ppi: float = math.inf  # of any image
    color_spaces: set[str] = field(default_factory=set)
    max_total_ink: float = 0  # per cent, of any CMYK colour or pixel
    has_transparency: bool = False


class PdfContentReader:
    """Interprets the content streams of one document, caching the parsed instructions."""

    def __init__(self) -> None:
        self._parsed: dict[tuple[int, int], list[tuple[str, list[Any]]]] = {}
        self._position_independent: dict[tuple[int, int], bool] = {}

    def read_page(self, page: pikepdf.Page) -> PdfPageContents:
        self._contents, self._position_independent = PdfPageContents(), {}
        self._interpret_stream(page.obj, Matrix())
        return self._contents

    def _parse_instructions(self, stream: Any) -> list[tuple[str, list[Any]]]:
        if stream.objgen not in self._parsed:
            self._parsed[stream.objgen] = [
                (str(step.operator), list(step.operands))
                for step in pikepdf.parse_content_stream(stream, _OPERATORS)
            ]
        return self._parsed[stream.objgen]

    def _interpret_stream(self, stream: Any, matrix: Matrix) -> None:
        """Record what `stream` draws.

        A form without text or photos is read only once for each page.
        """
        contents, resources = self._contents, stream.Resources
        initial_counts = len(contents.text_runs), len(contents.photos)
        colour: tuple[float, ...] = (0,)
        state_stack, tag = [], None
        text_matrix, font, size, spacing = Matrix(), None, 0.0, 0.0
        for operator, operands in self._parse_instructions(stream):
            match operator:
                case "q":
                    state_stack.append((matrix, colour))
                case "Q":
                    matrix, colour = state_stack.pop()
                case "cm":
                    matrix = Matrix(*operands) @ matrix
                case "gs":
                    state = resources.ExtGState[operands[0]]
                    contents.has_transparency |= min(state.get("/ca", 1), state.get("/CA", 1)) < 1
                case "BDC":
                    tag = operands[1]
                case "EMC":
                    tag = None
                case "Do":
                    xobject = resources.XObject[operands[0]]
                    if xobject.Subtype == "/Image":
                        self._record_image(xobject, matrix, tag)
                    elif not self._position_independent.get(xobject.objgen):
                        self._interpret_stream(xobject, matrix)
                case "BT":
                    text_matrix = Matrix()
                case "Tm":
                    text_matrix = Matrix(*operands)
                case "Tc":
                    spacing = float(operands[0])
                case "Tf":
                    font, size = resources.Font[operands[0]], float(operands[1])
                case "Tj":
                    codes, to_page = bytes(operands[0]), text_matrix @ matrix
                    width = sum(_iter_glyph_widths(font, codes)) * size + spacing * (len(codes) - 1)
                    box = to_page.transform(Rectangle(0, 0, width, _CAP_HEIGHT * size))
                    font_size = size * math.hypot(to_page.c, to_page.d)
                    contents.text_runs.append(PdfTextRun(box, font_size, colour, font))
                    text_matrix = Matrix().translated(width + spacing, 0) @ text_matrix
                case _:
                    components = tuple(map(float, operands))
                    contents.color_spaces.add(_OPERATOR_COLOR_SPACES[operator.lower()])
                    colour = components if operator.islower() else colour
                    if len(components) == 4:
                        contents.max_total_ink = max(contents.max_total_ink, sum(components) * 100)
        self._position_independent[stream.objgen] = initial_counts == (
            len(contents.text_runs),
            len(contents.photos),
        )

    def _record_image(self, image: Any, matrix: Matrix, tag: Any) -> None:
        """Record the colour space, transparency, ink and ppi of `image`. A `tag` marks a photo."""
        contents = self._contents
        contents.color_spaces.add(str(image.ColorSpace))
        contents.has_transparency |= "/SMask" in image
        if image.ColorSpace == "/DeviceCMYK":
            inks = np.frombuffer(image.read_bytes(), np.uint8).reshape(-1, 4)
            total = inks[:, 0].astype(np.uint16) + inks[:, 1] + inks[:, 2] + inks[:, 3]
            contents.max_total_ink = max(contents.max_total_ink, int(total.max()) / 2.55)
        x_density = int(image.Width) / math.hypot(matrix.a, matrix.b)
        y_density = int(image.Height) / math.hypot(matrix.c, matrix.d)
        ppi = min(x_density, y_density) * 72
        contents.min_ppi = min(contents.min_ppi, ppi)
        if tag is not None:
            contents.photos.append(PhotoResolution(str(tag.Source), ppi / float(tag.Zoom)))


def _iter_glyph_widths(font: Any, codes: bytes) -> Iterator[float]:
    """Yield widths as fractions of the font size. A font that is not embedded may have none."""
    if "/Widths" in font:
        widths, first_code = font.Widths, int(font.FirstChar)
        yield from (float(widths[code - first_code]) / 1000 for code in codes)
