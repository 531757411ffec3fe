"""Convert drawing items to PDF operators, in form XObjects that are stored once and reused."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from reportlab.pdfbase import pdfdoc

from hullplan.fonts import FontFace, FontSet
from hullplan.fonts.face import UNITS_PER_EM
from hullplan.geometry.paths import Path, create_rect_path
from hullplan.geometry.points import Box, Point
from hullplan.geometry.transforms import create_placement_matrix
from hullplan.render.backends.formatting import NumberFormatter, iter_glyphs, iter_text_runs
from hullplan.render.drawing import (
    Drawing,
    Group,
    Item,
    Paint,
    Picture,
    Shape,
    StampInstance,
    Text,
    UserPicture,
)

_UNBOUNDED_BOX: Box = (-20_000, -20_000, 20_000, 20_000)
_LINE_CAP_CODES = {"butt": 0, "round": 1, "square": 2}
# By channel count: the colour space, and the operator that sets the fill colour.
_COLOR_SPACES = {1: ("/DeviceGray", "g"), 3: ("/DeviceRGB", "rg"), 4: ("/DeviceCMYK", "k")}


class ColorConverter:
    """Converts sRGB pixels to a PDF's colour space. This base class leaves them unchanged."""

    def convert_fill(self, pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Convert the colours of filled areas."""
        return pixels

    def convert_line(self, pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Convert the colours of text and strokes."""
        return self.convert_fill(pixels)

    def convert_picture(self, pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Convert the pixels of an image."""
        return self.convert_fill(pixels)


class PdfFormWriter:
    """Writes items as form XObjects.

    All share one set of resources, so opacity works when nested.
    """

    def __init__(
        self,
        document: Any,
        palette: Mapping[str, str],
        fonts: FontSet,
        color_converter: ColorConverter,
        px_per_unit: float,
    ) -> None:
        self.document, self.fonts, self.color_converter = document, fonts, color_converter
        # Convert the whole palette in one call, because opening a colour profile is slow.
        colours = bytes.fromhex("".join(colour[1:] for colour in palette.values()))
        row = np.frombuffer(colours, np.uint8).reshape(1, -1, 3)
        self.channel_values = {
            is_line: dict(zip(palette, convert(row)[0].tolist(), strict=True))
            for is_line, convert in (
                (False, color_converter.convert_fill),
                (True, color_converter.convert_line),
            )
        }
        self.is_raster_input = bool(px_per_unit)
        self.px_per_unit = px_per_unit  # in the units of the item being written
        self.coordinate_format, self.factor_format = NumberFormatter(4), NumberFormatter(8)
        self.object_names: dict[Hashable, str] = {}
        self.paint_cache: dict[tuple[Paint, bool, float], tuple[str, str]] = {}
        self.embedded_fonts: dict[FontFace, Any] = {}
        self.glyph_cache: dict[tuple[FontFace, str], str] = {}
        self.opacities = pdfdoc.PDFDictionary()
        self.resource_stack: list[dict[str, Any]] = [{}]  # XObjects used by each open form
        self.shared_resources = {
            "ExtGState": document.Reference(self.opacities),
            "Font": pdfdoc.PDFObjectReference(pdfdoc.BasicFonts),
        }

    def write_page(self, drawing: Drawing) -> str:
        """Store `drawing` as a form and return the form's name."""
        items = drawing.items
        if drawing.background:
            page_outline = create_rect_path(*drawing.box)
            items = (Shape(page_outline, Paint(fill=drawing.background)), *items)
        key = "page", len(self.object_names)
        self.encode_form(key, items, drawing.box)
        return self.object_names[key]

    def encode_items(self, items: Iterable[Item]) -> str:
        lines = []
        for item in items:
            match item:
                case Shape(path, paint):
                    if path:
                        lines.append(self.encode_shape(path, paint))
                case StampInstance(stamp, position, rotation_degrees, scale, mirror):
                    outer_px_per_unit, self.px_per_unit = self.px_per_unit, self.px_per_unit * scale
                    key = "stamp", stamp.name, f"{self.px_per_unit:.2g}"
                    draw_operator = self.encode_form(key, stamp.items, stamp.box)
                    self.px_per_unit = outer_px_per_unit
                    matrix = self.encode_matrix(position, rotation_degrees, scale, mirror)
                    lines.append(f"q {matrix} {draw_operator} Q")
                case Group():
                    lines.append(self.encode_group(item))
                case Text():
                    lines.append(self.encode_text(item))
                case Picture():
                    lines.append(self.encode_picture(item))
        return "\n".join(lines)

    def encode_shape(self, path: Path, paint: Paint) -> str:
        state, operator = self.encode_paint(paint)
        outline = self.encode_path(path)
        if operator == "B*" and state.endswith(" gs"):
            # Paint separately, so that the fill shows through the stroke as it does in SVG.
            return f"q {state} {outline} f* {outline} S Q"
        return f"q {state} {outline} {operator} Q"

    def encode_group(self, group: Group) -> str:
        clip = f"{self.encode_path(group.clip)} W* n " if group.clip else ""
        if group.name and not self.is_raster_input:
            # A layer is stored once, however many pages show it.
            body = self.encode_form(("layer", id(group.items)), group.items, _UNBOUNDED_BOX)
        else:
            outer_px_per_unit, self.px_per_unit = self.px_per_unit, self.px_per_unit * group.scale
            body = self.encode_items(group.items)
            self.px_per_unit = outer_px_per_unit
        return f"q {self.encode_matrix(group.position, 0, group.scale)} {clip}{body} Q"

    def encode_form(self, key: Hashable, items: Iterable[Item], box: Box) -> str:
        """Store `items` as a form once for each `key`, and return the operator that draws it."""
        if key not in self.object_names:
            self.resource_stack.append({})
            code = self.encode_items(items)
            used_objects = pdfdoc.PDFDictionary(self.resource_stack.pop())
            left, top, right, bottom = box
            margin = max(right - left, bottom - top) / 8  # a form is clipped to its box
            entries = {
                "Subtype": "/Form",
                "BBox": pdfdoc.PDFArray(
                    [left - margin, top - margin, right + margin, bottom + margin]
                ),
                "Resources": pdfdoc.PDFDictionary(
                    {**self.shared_resources, "XObject": used_objects}
                ),
            }
            self.store_object(key, entries, f"{code}\n".encode())
        return self.encode_reference(key)

    def store_object(self, key: Hashable, entries: dict[str, Any], content: bytes) -> Any:
        """Add an XObject to the document under `key` and return a reference to it."""
        self.object_names[key] = name = f"x{len(self.object_names)}"
        dictionary = pdfdoc.PDFDictionary({"Type": "/XObject", **entries})
        stream = pdfdoc.PDFStream(
            dictionary, content, None if self.is_raster_input else [pdfdoc.PDFZCompress]
        )
        return self.document.Reference(stream, pdfdoc.xObjectName(name))

    def encode_reference(self, key: Hashable) -> str:
        """Add the object `key` to the open form's resources, and return its `Do` operator."""
        name = self.object_names[key]
        self.resource_stack[-1][name] = pdfdoc.PDFObjectReference(pdfdoc.xObjectName(name))
        return f"/{name} Do"

    def encode_picture(self, picture: Picture) -> str:
        pixels = picture.pixels
        key = "picture", id(pixels)
        if key not in self.object_names:
            mask = {}
            if pixels.shape[2] == 4:
                mask["SMask"] = self.store_image(("mask", id(pixels)), pixels[..., 3:], {})
            self.store_image(key, self.color_converter.convert_picture(pixels[..., :3]), mask)
        left, top, right, bottom = picture.box
        matrix = self.coordinate_format.format_values(
            right - left, 0, 0, top - bottom, left, bottom
        )
        code = f"q {matrix} cm {self.encode_reference(key)} Q"
        if isinstance(picture, UserPicture):
            # Tagged, so that its resolution can be read from the file.
            source = picture.source.encode("utf-16", "replace").hex()
            zoom = self.coordinate_format[picture.zoom]
            return f"/Photo <</Source <{source}> /Zoom {zoom}>> BDC {code} EMC"
        return code

    def store_image(self, key: Hashable, pixels: NDArray[np.uint8], mask: dict[str, Any]) -> Any:
        entries = {
            "Subtype": "/Image",
            "Width": pixels.shape[1],
            "Height": pixels.shape[0],
            "ColorSpace": _COLOR_SPACES[pixels.shape[2]][0],
            "BitsPerComponent": 8,
            "Interpolate": "true",
        }
        return self.store_object(key, entries | mask, pixels.tobytes())

    def encode_text(self, text: Text) -> str:
        state, _ = self.encode_paint(Paint(fill=text.colour, opacity=text.opacity), is_text=True)
        number, size = self.coordinate_format, text.size
        # The rasteriser snaps small text to whole pixels, which spaces it unevenly.
        if self.is_raster_input or text.outlined:
            parts = [
                f"q 1 0 0 1 {number[x * UNITS_PER_EM]} 0 cm {self.encode_glyph(face, letter)} f Q"
                for face, letter, x in iter_glyphs(text, self.fonts)
                if face.get_outline(letter)
            ]
            matrix = self.encode_matrix(text.position, text.rotation_degrees, size / UNITS_PER_EM)
            return f"q {state} {matrix} {' '.join(parts)} Q"
        parts = [f"{number[text.tracking * size]} Tc"]
        for face, run, x in iter_text_runs(text, self.fonts):
            font = self.embed_font(face)
            parts.append(f"1 0 0 -1 {number[x * size]} 0 Tm")
            for subset, codes in font.splitString(run, self.document):
                name = font.getSubsetInternalName(subset, self.document)
                parts.append(f"{name} {number[size]} Tf <{codes.hex()}> Tj")
        matrix = self.encode_matrix(text.position, text.rotation_degrees, 1)
        return f"q {state} {matrix} BT {' '.join(parts)} ET Q"

    def encode_glyph(self, face: FontFace, letter: str) -> str:
        if (face, letter) not in self.glyph_cache:
            # Offset one point: the rasteriser expands exact rectangles ("l") to whole pixels.
            (x, y), *rest = face.get_outline(letter)
            self.glyph_cache[face, letter] = self.encode_path(((x + 0.2, y + 0.2), *rest))
        return self.glyph_cache[face, letter]

    def embed_font(self, face: FontFace) -> Any:
        if face not in self.embedded_fonts:
            font = face.create_pdf_font()
            if any(other.face.name == font.face.name for other in self.embedded_fonts.values()):
                # reportlab keys subsets by name.
                font.face.name += b"-%d" % len(self.embedded_fonts)
            # Subsetting happens on saving, so errors in the font's data are raised there.
            font.addObjects = face.convert_parser_errors()(font.addObjects)
            self.embedded_fonts[face] = font
        return self.embedded_fonts[face]

    def encode_matrix(
        self, position: Point, rotation_degrees: float, scale: float, mirror: bool = False
    ) -> str:
        matrix = create_placement_matrix(position, rotation_degrees, scale, mirror)
        factors = self.factor_format.format_values(*matrix[:4])
        return f"{factors} {self.coordinate_format.format_values(*matrix[4:])} cm"

    def encode_paint(self, paint: Paint, is_text: bool = False) -> tuple[str, str]:
        """Return the graphics state for `paint`, and the operator that paints a path with it."""
        if cached := self.paint_cache.get((paint, is_text, self.px_per_unit)):
            return cached
        number, state, operator = self.coordinate_format, [], "n"
        if paint.fill:
            state.append(self.encode_colour(paint.fill, is_text))
            operator = "f*"
        if paint.stroke and paint.width:
            state.append(
                f"{self.encode_colour(paint.stroke, True).upper()} {number[paint.width]} w"
            )
            state.append(f"{_LINE_CAP_CODES[paint.cap]} J {int(paint.join == 'round')} j")
            if paint.dash:
                state.append(f"[{number.format_values(*paint.dash)}] 0 d")
            operator = "B*" if paint.fill else "S"
        # The rasteriser widens every line to a pixel, so a thinner one is faded to match.
        fade = min(1, paint.width * self.px_per_unit) or 1
        fill, stroke = round(paint.opacity, 3), round(paint.opacity * fade, 3)
        if stroke != 1:
            name = f"a{fill * 1000:.0f}-{stroke * 1000:.0f}"
            self.opacities[name] = pdfdoc.PDFDictionary({"ca": fill, "CA": stroke})
            state.append(f"/{name} gs")
        cached = self.paint_cache[paint, is_text, self.px_per_unit] = " ".join(state), operator
        return cached

    def encode_colour(self, name: str, is_line: bool) -> str:
        channels = self.channel_values[is_line][name]
        values = self.coordinate_format.format_values(*(channel / 255 for channel in channels))
        return f"{values} {_COLOR_SPACES[len(channels)][1]}"

    def encode_path(self, path: Path) -> str:
        number, parts, operator = self.coordinate_format, [], "m"
        for step in path:
            if len(step) == 2:
                parts.append(f"{number[step[0]]} {number[step[1]]} {operator}")
                operator = "l"
            elif len(step) == 6:
                parts.append(f"{number.format_values(*step)} c")
            else:
                if not step:
                    parts.append("h")
                operator = "m"
        return " ".join(parts)
