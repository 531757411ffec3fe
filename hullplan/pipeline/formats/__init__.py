"""The registry of output formats."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

from hullplan.model.text import match_choice, split_list_option
from hullplan.pipeline.formats.output_format import DownloadOffer, LegacyLayout, OutputFormat
from hullplan.pipeline.formats.text import create_key_tasks, create_svg_tasks
from hullplan.pipeline.options import RenderOptions, list_changed_options
from hullplan.pipeline.render_context import RenderContext, RenderTask

# The modules of these formats import reportlab, pdfium or libvips, so each loads on first use.


def _create_pdf_tasks(context: RenderContext) -> Iterator[RenderTask]:
    from hullplan.pipeline.formats.pdf import create_pdf_tasks

    return create_pdf_tasks(context)


def _create_image_tasks(
    encoding: Literal["png", "webp", "jpg"], context: RenderContext
) -> Iterator[RenderTask]:
    from hullplan.pipeline.formats.images import create_image_tasks

    return create_image_tasks(encoding, context)


def _create_overlay_tasks(context: RenderContext) -> Iterator[RenderTask]:
    from hullplan.pipeline.formats.images import create_overlay_tasks

    return create_overlay_tasks(context)


def _create_uvtt_tasks(context: RenderContext) -> Iterator[RenderTask]:
    from hullplan.pipeline.formats.tabletops import create_uvtt_tasks

    return create_uvtt_tasks(context)


def _create_roll20_tasks(context: RenderContext) -> Iterator[RenderTask]:
    from hullplan.pipeline.formats.tabletops import create_roll20_tasks

    return create_roll20_tasks(context)


def _create_how_to_tasks(context: RenderContext) -> Iterator[RenderTask]:
    from hullplan.pipeline.formats.tabletops import create_how_to_tasks

    return create_how_to_tasks(context)


def _create_foundry_tasks(context: RenderContext) -> Iterator[RenderTask]:
    from hullplan.pipeline.formats.foundry import create_foundry_tasks

    return create_foundry_tasks(context)


def _create_true_scale_tasks(context: RenderContext) -> Iterator[RenderTask]:
    from hullplan.pipeline.formats.true_scale import create_true_scale_tasks

    return create_true_scale_tasks(context)


_MAP_OPTIONS = frozenset({"theme", "level", "grid", "zones", "ghost", "names"})
_TILE_OPTIONS = frozenset({"square", "sheets", "poster", "ground", "cutouts"})
_MAP_SETTINGS = ("theme", "for", "level", "grid", "zones", "names")
_SCENE_SETTINGS = ("theme", "level", "px", "grid", "zones")
_SHARING_INSTRUCTIONS = "Of these folders, only “player” is safe to hand over whole."

_OVERLAYS = OutputFormat(
    name="overlays",
    create_tasks=_create_overlay_tasks,
    options=_MAP_OPTIONS | {"px"},
    legacy_layout=LegacyLayout(has_file_per_level=True),
)
_HOW_TO = OutputFormat(name="how-to", create_tasks=_create_how_to_tasks)


def _define_image_format(
    encoding: Literal["png", "webp", "jpg"],
    title: str,
    summary: str,
    sort_index: int,
    aliases: tuple[str, ...] = (),
    is_default: bool = False,
) -> OutputFormat:
    return OutputFormat(
        name=encoding,
        create_tasks=partial(_create_image_tasks, encoding),
        options=_MAP_OPTIONS | {"px"},
        aliases=aliases,
        is_default=is_default,
        companions=(_OVERLAYS,),
        has_handout=True,
        download=DownloadOffer(
            group="Pictures",
            sort_index=sort_index,
            title=title,
            summary=summary,
            settings=("px", *_MAP_SETTINGS),
            instructions=_SHARING_INSTRUCTIONS,
        ),
        legacy_layout=LegacyLayout(
            content="raster", has_audience_directories=True, has_file_per_level=True
        ),
    )


# Where the files of a version 0.1 pack disagree on an option, the earlier format here decides.
_SELECTABLE_FORMATS = (
    OutputFormat(
        name="svg",
        create_tasks=create_svg_tasks,
        options=_MAP_OPTIONS | {"live_text"},
        is_default=True,
        has_handout=True,
        download=DownloadOffer(
            group="Pictures",
            sort_index=3,
            title="SVG",
            summary="Layers to retouch",
            settings=(*_MAP_SETTINGS, "live_text"),
            instructions=_SHARING_INSTRUCTIONS,
        ),
        legacy_layout=LegacyLayout(
            content="svg", has_audience_directories=True, has_file_per_level=True
        ),
    ),
    OutputFormat(
        name="pdf",
        create_tasks=_create_pdf_tasks,
        options=_MAP_OPTIONS | {"paper"},
        is_default=True,
        has_handout=True,
        download=DownloadOffer(
            group="Print",
            sort_index=0,
            title="Map PDF",
            summary="Every level and the key",
            settings=("paper", *_MAP_SETTINGS),
            instructions=_SHARING_INSTRUCTIONS,
        ),
        legacy_layout=LegacyLayout(content="pdf", has_audience_directories=True),
    ),
    _define_image_format("png", "PNG", "Lossless and large", sort_index=0, is_default=True),
    _define_image_format("webp", "WebP", "Small, for uploading", sort_index=1),
    _define_image_format("jpg", "JPEG", "Opens anywhere", sort_index=2, aliases=("jpeg",)),
    OutputFormat(
        name="key",
        create_tasks=create_key_tasks,
        is_default=True,
        download=DownloadOffer(
            group="Print",
            sort_index=3,
            title="Key",
            summary="Rooms and rolls, as Markdown",
            settings=(),
        ),
    ),
    OutputFormat(
        name="uvtt",
        create_tasks=_create_uvtt_tasks,
        options=(_MAP_OPTIONS - {"ghost"}) | {"px"},
        aliases=("dd2vtt",),
        companions=(_HOW_TO,),
        download=DownloadOffer(
            group="Virtual tabletop",
            sort_index=1,
            title="Universal VTT",
            summary="Fantasy Grounds and others",
            settings=_SCENE_SETTINGS,
            instructions="Import one .dd2vtt file for each scene.",
        ),
        legacy_layout=LegacyLayout(content="raster", has_file_per_level=True),
    ),
    OutputFormat(
        name="foundry",
        create_tasks=_create_foundry_tasks,
        options=_MAP_OPTIONS | {"px"},
        companions=(_HOW_TO,),
        download=DownloadOffer(
            group="Virtual tabletop",
            sort_index=0,
            title="Foundry module",
            summary="Scenes, walls and journal",
            settings=_SCENE_SETTINGS,
            instructions="Unzip it into Foundry's Data/modules folder and restart Foundry. "
            "Enable it in your world, then import the adventure from the Compendium tab.",
        ),
        legacy_layout=LegacyLayout(content="raster"),
    ),
    OutputFormat(
        name="roll20",
        create_tasks=_create_roll20_tasks,
        options=_MAP_OPTIONS,
        companions=(_HOW_TO,),
        download=DownloadOffer(
            group="Virtual tabletop",
            sort_index=2,
            title="Roll20",
            summary="Sized images, with walls",
            settings=("theme", "level", "grid", "zones"),
            instructions="The how-to gives each page's size.",
        ),
        legacy_layout=LegacyLayout(content="raster", has_file_per_level=True),
    ),
    OutputFormat(
        name="tiles",
        create_tasks=_create_true_scale_tasks,
        options=_MAP_OPTIONS | _TILE_OPTIONS | {"paper"},
        implied_by=_TILE_OPTIONS,
        is_true_scale=True,
        download=DownloadOffer(
            group="Print",
            sort_index=2,
            title="Battle tiles",
            summary="True scale, for miniatures",
            settings=("paper", "square", "sheets", "theme", "level", "poster", "ground"),
            instructions="Print at 100%, not “fit to page”.",
        ),
        legacy_layout=LegacyLayout(content="pdf", has_file_per_level=True),
    ),
)

SELECTABLE_FORMATS = {format.name: format for format in _SELECTABLE_FORMATS}
FORMATS = SELECTABLE_FORMATS | {
    companion.name: companion for format in _SELECTABLE_FORMATS for companion in format.companions
}


def resolve_formats(style: RenderOptions) -> list[OutputFormat]:
    """Return the formats that `style` requests or implies, then their companions."""
    formats_by_spelling = SELECTABLE_FORMATS | {
        alias: format for format in _SELECTABLE_FORMATS for alias in format.aliases
    }
    formats = [
        formats_by_spelling[match_choice(token, formats_by_spelling, "as")]
        for token in split_list_option(style.as_)
    ] or [format for format in _SELECTABLE_FORMATS if format.is_default]
    changed_options = list_changed_options(style)
    formats += [f for f in _SELECTABLE_FORMATS if f.implied_by.intersection(changed_options)]
    formats += [companion for format in formats for companion in format.companions]
    return list(dict.fromkeys(formats))
