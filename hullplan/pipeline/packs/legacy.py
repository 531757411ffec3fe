"""Inference of the drawing options of a version 0.1 pack, whose manifest stores none.

They are read back from its file names, SVGs, PDFs and images.
"""

import base64
import contextlib
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

import msgspec
import numpy as np
import pikepdf
import pypdfium2
import pyvips
from msgspec.structs import replace
from numpy.typing import NDArray

from hullplan.export.splitting import split_level
from hullplan.model.site import Site
from hullplan.pipeline.formats import FORMATS
from hullplan.pipeline.formats.output_format import OutputFormat
from hullplan.pipeline.packs.saved_style import UNKNOWN_THEME, filter_persistent_options
from hullplan.publish.tiles.grid import INCH
from hullplan.publish.tiles.ink_saving import load_ink_saving_theme
from hullplan.publish.tiles.printable_map import add_margin_colors
from hullplan.render.page import PAPER_SIZES
from hullplan.storage.output_directory import Manifest, OutputDirectory, SavedOptions
from hullplan.themes import BUILT_IN_THEMES, load_theme

READ_ERRORS = (
    ValueError,
    KeyError,
    ElementTree.ParseError,
    msgspec.DecodeError,
    zipfile.BadZipFile,
    pikepdf.PdfError,
    pypdfium2.PdfiumError,
    pyvips.Error,
)
_IMAGE_NAME_PATTERN = re.compile(r"-(\d+)x\d+\.(?:png|webp|jpg)$")
_PDF_COLOUR_PATTERN = re.compile(rb"(?<!\S)([\d.]+) ([\d.]+) ([\d.]+) (?:rg|RG)\b")
_MAX_COLOUR_ERROR = 3  # of 255, from lossy compression
_MIN_PAPER_FRACTION = 0.1
_MAX_IMAGE_BYTES = 200_000_000


def read_svg_options(paths: Sequence[Path], site: Site) -> SavedOptions:
    """Return the theme, live_text, grid, zones and names options that the SVGs show."""
    texts = [path.read_text("utf-8") for path in paths]
    options: SavedOptions = {
        "theme": _match_palette(set(re.findall(r'"(#[0-9a-f]{6})"', "".join(texts))), "ink"),
        "live_text": any("<text" in text for text in texts) or None,
    }
    layers = [layer for text in texts for layer in ElementTree.fromstring(text)]
    drawn_ids = {layer.get("id") for layer in layers if layer.find(".//{*}path") is not None}
    if "floors" in drawn_ids:
        spaces = [space for level in site.levels for space in level.spaces]
        has_zones = any(len(space.zones) > 1 for space in spaces)
        labels = {
            (element.get("aria-label") or element.text or "").casefold()
            for layer in layers
            if layer.get("id") == "labels"
            for element in layer.iter()
        }
        options["grid"] = None if "grid" in drawn_ids else False
        options["zones"] = False if has_zones and "zones" not in drawn_ids else None
        options["names"] = any(s.name.casefold() in labels for s in spaces if s.key) or None
    return options


def read_pdf_options(path: Path, site: Site, is_true_scale: bool) -> SavedOptions:
    """Return the theme, paper, square and cutouts options that the PDF shows."""
    with pikepdf.open(path) as pdf:
        streams = [o for o in pdf.objects if isinstance(o, pikepdf.Stream)]
        content = b"\n".join(s.read_bytes() for s in streams if s.get("/Subtype") == "/Form")
    colours = {
        "#" + "".join(f"{round(float(channel) * 255):02x}" for channel in colour)
        for colour in set(_PDF_COLOUR_PATTERN.findall(content))
    }
    with pypdfium2.PdfDocument(path) as document:
        size = sorted(document[len(document) - 1].get_size())
        text = document[0].get_textpage().get_text_range()
        bookmarks = [bookmark.get_title() for bookmark in document.get_toc()]
    is_poster = path.name.endswith("-poster.pdf")
    default_theme = "ink" if is_poster or not is_true_scale else "thrifty"
    options: SavedOptions = {"theme": _match_palette(colours, default_theme)}
    for name, paper in PAPER_SIZES.items():
        if np.allclose(size, sorted(paper), atol=1):
            options["paper"] = None if name == "a4" else name
    if is_true_scale and (square := re.search(r"square is ([\d.]+ (?:mm|in))", text)):
        options["square"] = None if square[1] == "1 in" else square[1]
    if path.name.endswith("-cutouts.pdf") and is_true_scale:
        labels = {label.split(", part ")[0] for title in bookmarks for label in title.split("; ")}
        spaces = [space for level in site.levels for space in level.spaces]
        numbers = {label.split(". ")[0] for label in labels}
        ids = [s.id for s in spaces if (str(s.key) in numbers if s.key else s.name in labels)]
        options["cutouts"] = ids or ["all"]
    return options


def read_image_options(paths: Sequence[Path], site: Site) -> SavedOptions:
    """Return the theme and px of the first map image in `paths`, or inside one of them."""
    for name, content, column_count in _list_map_images(paths):
        image = pyvips.Image.new_from_buffer(content, "")
        px = image.width // column_count
        default_scales = {
            split_level(level.frame).px for level in site.levels if f"-{level.id}" in name
        }
        is_default_px = px in default_scales or "roll20/" in name
        step = max(1, image.width // 200)
        pixels = image.subsample(step, step).numpy()[..., :3].astype(int)
        matches = (
            theme
            for theme in ("ink", "blueprint", "terminal")
            if _compute_paper_fraction(pixels, theme) >= _MIN_PAPER_FRACTION
        )
        return {"theme": next(matches, None), "px": None if is_default_px else px}
    return {}


def _compute_paper_fraction(pixels: NDArray[np.int_], theme: str) -> float:
    """Return the fraction of `pixels` that have the paper colour of `theme`."""
    paper = list(bytes.fromhex(load_theme(theme).palette["paper"][1:]))
    return float((np.abs(pixels - paper).max(axis=-1) <= _MAX_COLOUR_ERROR).mean())


def _list_map_images(paths: Sequence[Path]) -> Iterator[tuple[str, bytes, int]]:
    """Yield the name, content and column count of each map image."""

    def parse_column_count(name: str) -> int:
        size = _IMAGE_NAME_PATTERN.search(name)
        return int(size[1]) if size and not re.search("overview|overlay", name) else 0

    for path in paths:
        if column_count := parse_column_count(path.name):
            yield path.as_posix(), path.read_bytes(), column_count
        elif path.suffix == ".dd2vtt":
            scene = msgspec.json.decode(path.read_bytes())
            yield path.name, base64.b64decode(scene["image"]), scene["resolution"]["map_size"]["x"]
        elif path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                for member in archive.infolist():
                    column_count = parse_column_count(member.filename)
                    is_map = "/map-" in member.filename and member.file_size < _MAX_IMAGE_BYTES
                    if column_count and is_map:
                        yield member.filename, archive.read(member), column_count


def _match_palette(colours: set[str], default_theme: str) -> str | None:
    """Return the built-in theme that has all `colours`; None if that is `default_theme`."""
    themes = {name: load_theme(name) for name in BUILT_IN_THEMES} | {
        "thrifty": load_ink_saving_theme(INCH)
    }
    # Black and white are in other palettes too, so photocopy is tested first.
    for name in ("photocopy", default_theme, *BUILT_IN_THEMES):
        if colours <= set(add_margin_colors(themes[name].palette).values()):
            return None if name == default_theme else name
    return UNKNOWN_THEME


def infer_manifest(directory: OutputDirectory, site: Site) -> Manifest:
    """Return `directory.manifest` with options read back from the files that are unchanged."""
    groups: dict[tuple[OutputFormat, str], list[str]] = defaultdict(list)
    for name, entry in directory.manifest.files.items():
        if entry.options is None and entry.format in FORMATS:
            format = FORMATS[entry.format]
            groups[format, _get_variant(name, format)].append(name)
    observed_options = {
        key: _read_options(
            key[0], [directory.path / n for n in names if directory.is_managed(n)], site
        )
        for key, names in groups.items()
    }
    # A format's own files take precedence over what other formats show, and sheets over images.
    style: SavedOptions = {}
    for format in reversed(FORMATS.values()):
        style |= _drop_defaults(filter_persistent_options(observed_options.get((format, ""), {})))
    files = dict(directory.manifest.files)
    for (format, variant), names in groups.items():
        options = style | observed_options[format, variant] | _infer_selection(format, names, site)
        if format.legacy_layout.content == "raster" and style.get("theme") == UNKNOWN_THEME:
            options["theme"] = UNKNOWN_THEME  # a raster image cannot prove a built-in theme
        if style.get("theme") == "photocopy" and options.get("theme") == "ink":
            options["theme"] = "photocopy"  # both are white in a raster image
        supported = format.saved_options
        options = {k: v for k, v in sorted(_drop_defaults(options).items()) if k in supported}
        files |= {name: replace(files[name], options=options) for name in names}
    saved_style = directory.manifest.style
    return replace(
        directory.manifest, files=files, style=style if saved_style is None else saved_style
    )


def _drop_defaults(options: SavedOptions) -> SavedOptions:
    return {name: value for name, value in options.items() if value is not None}


def _get_variant(name: str, format: OutputFormat) -> str:
    """Return what separates `name` from files of `format` that another run made."""
    is_special = "-gm-" in name or name.endswith(("-poster.pdf", "-cutouts.pdf"))
    return name if format.is_true_scale and is_special else ""


def _read_options(format: OutputFormat, paths: Sequence[Path], site: Site) -> SavedOptions:
    """Return the options that `paths` show. A value of None means the default."""
    if not paths:
        return {}
    with contextlib.suppress(*READ_ERRORS):
        match format.legacy_layout.content:
            case "svg":
                return read_svg_options(paths, site)
            case "pdf":
                return read_pdf_options(paths[0], site, format.is_true_scale)
            case "raster":
                return read_image_options(paths, site)
    return {}


def _infer_selection(format: OutputFormat, names: Sequence[str], site: Site) -> SavedOptions:
    """Return the `for`, `level` and `poster` options that the file `names` imply."""
    options: SavedOptions = {}
    if format.legacy_layout.has_audience_directories:
        audiences = {"gm" if name.startswith("gm/") else "player" for name in names}
        options["for"] = sorted(audiences) if len(audiences) == 1 else None
    if format.is_true_scale:
        options["for"] = ["gm"] if "-gm-" in names[0] else None
        options["poster"] = names[0].endswith("-poster.pdf") or None
    if format.legacy_layout.has_file_per_level and not names[0].endswith("-cutouts.pdf"):
        level_ids = [level.id for level in site.levels]
        ids = [*level_ids, *(figure.id for figure in site.figures)]
        # An overlay's name also holds the level that it shows.
        text = " ".join(re.sub(r"-\w+-overlay", "", name) for name in names)
        drawn_ids = [id for id in ids if re.search(rf"-{re.escape(id)}[-.]", text)]
        if drawn_ids and not set(level_ids) <= set(drawn_ids):
            options["level"] = drawn_ids
    return options
