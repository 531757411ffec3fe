"""Read a user-edited SVG through CairoSVG. External references are never opened."""

import base64
import io
import math
import re
from collections.abc import Collection
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import pypdfium2
from numpy.typing import NDArray

from hullplan.geometry.points import Box, Point
from hullplan.model.errors import InputError
from hullplan.render.drawing import UserPicture
from hullplan.storage.files import read_bytes

MAX_SVG_BYTES = 100_000_000
MAX_ELEMENTS = 500_000
MAX_EXPANDED_ELEMENTS = 5_000_000
MAX_INCHES = 600
MAX_PIXELS = 80_000_000  # per embedded image, and for the rasterised result

_INKSCAPE_LABEL = "{http://www.inkscape.org/namespaces/inkscape}label"
_ID_REFERENCE_PATTERN = re.compile(r"""#([^\s"')]+)""")
_RESAVE_HINT = "Save it again as plain SVG."


class ImportedSvg(NamedTuple):
    """An SVG file converted to a one-page PDF."""

    pdf: bytes  # one page
    box: Box  # in inches from the SVG's origin; an exported map has one square to the inch
    title: str
    has_physical_size: bool  # false for sizes in pixels, on which editors disagree


def import_svg(path: Path, excluded_layers: Collection[str] = ()) -> ImportedSvg:
    """Convert the SVG at `path`, omitting the top-level layers named in `excluded_layers`.

    Raise InputError if it is invalid, too large, or links to another file.
    """
    root = _parse_svg(path)
    for layer in list(root):
        if {layer.get("id"), layer.get(_INKSCAPE_LABEL, "").lower()} & set(excluded_layers):
            root.remove(layer)
    cairosvg = _import_cairosvg(path)
    try:
        pdf = cairosvg.surface.PDFSurface.convert(
            ElementTree.tostring(root), url_fetcher=partial(_fetch_embedded_image, path)
        )
        width, height = _measure_page_inches(pdf)
        view_box = [float(n) for n in root.get("viewBox", "0 0 1 1").replace(",", " ").split()]
        left, top = view_box[0] * width / view_box[2], view_box[1] * height / view_box[3]
    except InputError:
        raise
    except Exception:  # a renderer raises errors of every type
        raise InputError(
            "cannot be drawn: it has an invalid element or value", _RESAVE_HINT, path
        ) from None
    if not (math.isfinite(left + top) and max(width, height) <= MAX_INCHES):
        problem = f"is {width:.4g} × {height:.4g} inches, and no side may be over {MAX_INCHES}"
        raise InputError(problem, "Make its page smaller.", path)
    title = " ".join(root.findtext("{*}title", "").split())
    has_physical_size = root.get("width", "").strip().endswith(("in", "mm", "cm", "pt", "pc"))
    return ImportedSvg(
        pdf, (left, top, left + width, top + height), title or path.stem, has_physical_size
    )


def measure_svg(path: Path) -> Point:
    """Return the width and height of the SVG at `path`, in points."""
    left, top, right, bottom = import_svg(path).box
    return (right - left) * 72, (bottom - top) * 72


def rasterize_svg(path: Path, dpi: float) -> UserPicture:
    """Render the SVG at `path` on white, at `dpi` for its stated size. The box is in points."""
    pdf = import_svg(path).pdf
    width, height = _measure_page_inches(pdf)
    if width * height * dpi**2 > MAX_PIXELS:
        problem = f"would be over {MAX_PIXELS // 1_000_000} million pixels"
        raise InputError(problem, "Make its page smaller.", path)
    pixels = np.ascontiguousarray(rasterize_pdf_page(pdf, dpi)[..., :3])
    return UserPicture(pixels, (0, 0, width * 72, height * 72), path.name)


def rasterize_pdf_page(pdf: bytes, dpi: float) -> NDArray[np.uint8]:
    """Render the first page of `pdf` at `dpi`."""
    with closing(pypdfium2.PdfDocument(pdf)) as document:
        return np.array(document[0].render(dpi / 72, rev_byteorder=True).to_numpy())


def _measure_page_inches(pdf: bytes) -> Point:
    with closing(pypdfium2.PdfDocument(pdf)) as document:
        width, height = document.get_page_size(0)
    return width / 72, height / 72


def _parse_svg(path: Path) -> ElementTree.Element:
    """Return the root element of `path`. Raise InputError if it is not SVG or exceeds a limit."""
    try:
        root = ElementTree.fromstring(read_bytes(path, MAX_SVG_BYTES))
    except ElementTree.ParseError as error:
        problem = f"is not an SVG file: its XML has a syntax error on line {error.position[0]}"
        raise InputError(problem, _RESAVE_HINT, path) from None
    except (LookupError, ValueError):
        raise InputError(
            "is not an SVG file: its encoding is unknown", _RESAVE_HINT, path
        ) from None
    if root.tag.rpartition("}")[2] != "svg":
        raise InputError("is not an SVG file", "Check that this is the right file.", path)
    if sum(1 for _ in root.iter()) > MAX_ELEMENTS:
        raise InputError(f"has over {MAX_ELEMENTS:,} elements", "Simplify it.", path)
    try:
        if _count_expanded_elements(root) > MAX_EXPANDED_ELEMENTS:
            problem = f"has over {MAX_EXPANDED_ELEMENTS:,} elements, counting each clone in full"
            raise InputError(problem, "Simplify it.", path)
    except RecursionError:
        raise InputError("is nested too deeply", "Ungroup some of it.", path) from None
    return root


def _count_expanded_elements(root: ElementTree.Element) -> int:
    """Count the elements with every reference expanded. Nested clones grow exponentially."""
    elements_by_id = {element.get("id"): element for element in root.iter()}
    counts: dict[ElementTree.Element, int] = {}

    def count_subtree(element: ElementTree.Element) -> int:
        if element not in counts:
            counts[element] = 1  # terminates reference cycles
            values = (value for value in element.attrib.values() if "#" in value)
            names = {name for value in values for name in _ID_REFERENCE_PATTERN.findall(value)}
            referenced = [elements_by_id[name] for name in names if name in elements_by_id]
            counts[element] += sum(map(count_subtree, (*element, *referenced)))
        return counts[element]

    return count_subtree(root)


def _import_cairosvg(path: Path) -> Any:
    """Return the cairosvg module. Raise InputError for `path` if Cairo is not installed."""
    try:
        import cairosvg
    except OSError:
        fix = (
            "Install it: apt install libcairo2 on Debian or Ubuntu, brew install cairo on macOS, "
            "or conda install cairo on Windows."
        )
        raise InputError("reading an SVG needs the Cairo library", fix, path) from None
    return cairosvg


def _fetch_embedded_image(path: Path, url: str, _kind: str) -> bytes:
    """Replace CairoSVG's URL fetcher: accept only base64 data URLs.

    The image is re-encoded as PNG, so it cannot contain links.
    """
    from PIL import Image, ImageOps

    head, _, data = url.partition(",")
    if not (head.startswith("data:") and head.endswith(";base64")):
        name = head.rpartition("/")[2][:60]
        fix = "Embed pictures as PNG or JPEG when you save it: hullplan follows no links."
        raise InputError(f'links to "{name}"', fix, path)
    image = Image.open(io.BytesIO(base64.b64decode(data)), formats=("PNG", "JPEG", "WEBP"))
    if image.width * image.height > MAX_PIXELS:
        problem = f"holds a picture of over {MAX_PIXELS // 1_000_000} million pixels"
        raise InputError(problem, "Scale it down.", path)
    png = io.BytesIO()
    ImageOps.exif_transpose(image).convert("RGBA").save(png, "PNG", compress_level=1)
    return png.getvalue()
