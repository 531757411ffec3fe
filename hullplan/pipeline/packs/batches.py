"""Planning of what one run draws: the requested formats, and the pack's outdated files."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import fields, replace

from hullplan.model.errors import InputError
from hullplan.model.site import Site
from hullplan.model.text import match_choice, normalize_token, split_list_option
from hullplan.pipeline.formats import (
    FORMATS,
    SELECTABLE_FORMATS,
    resolve_formats,
)
from hullplan.pipeline.formats.output_format import OutputFormat
from hullplan.pipeline.options import RenderOptions
from hullplan.pipeline.packs.option_scope import validate_option_scope
from hullplan.pipeline.packs.saved_style import (
    decode_options,
    encode_options,
    filter_persistent_options,
    find_saved_style,
    find_theme_file,
    is_partial,
)
from hullplan.pipeline.render_context import RenderContext, RenderTask
from hullplan.render.page import PAPER_SIZES
from hullplan.storage.output_directory import ManifestEntry, OutputDirectory, SavedOptions


def group_outdated_files(
    outdated: Mapping[str, ManifestEntry], directory: Path
) -> list[tuple[OutputFormat, SavedOptions]]:
    """Return each (format, options) that made a file which still exists, partial runs last."""
    groups = {
        (entry.format, msgspec.json.encode(entry.options, order="sorted")): entry.options or {}
        for name, entry in outdated.items()
        if entry.format in FORMATS and (directory / name).is_file()
    }
    pairs = [(FORMATS[name], options) for (name, _), options in groups.items()]
    return sorted(pairs, key=lambda pair: is_partial(pair[1]))


def restrict_levels(site: Site, style: RenderOptions) -> RenderOptions | None:
    """Return `style` without the levels that `site` lacks, or None if it has none of them."""
    if not style.level:
        return style
    ids = {normalize_token(entity.id) for entity in site.levels} | {
        normalize_token(f.id) for f in site.figures
    }
    levels = tuple(
        level for level in split_list_option(style.level) if normalize_token(level) in ids
    )
    return replace(style, level=levels) if levels else None


def restrict_cutouts(site: Site, style: RenderOptions) -> RenderOptions | None:
    """Return `style` without the cut-outs that `site` lacks, or None if it has none of them."""
    if not style.cutouts:
        return style
    context = RenderContext(site, style)
    cutouts = tuple(
        name for name in split_list_option(style.cutouts) if context.find_cutout_spaces(name)
    )
    return replace(style, cutouts=cutouts) if cutouts else None


def restrict_defaults(
    site: Site, style: RenderOptions, explicit_options: Collection[str]
) -> RenderOptions:
    """Return `style` without the levels and cut-outs from [defaults] that `site` lacks."""
    if "level" not in explicit_options:
        style = restrict_levels(site, style) or replace(style, level=())
    if "cutouts" not in explicit_options:
        style = restrict_cutouts(site, style) or replace(style, cutouts=())
    return style


class RenderBatch(NamedTuple):
    """The tasks that draw one format with one set of options."""

    format: OutputFormat
    context: RenderContext
    options: SavedOptions
    tasks: list[RenderTask]
    is_requested: bool  # false for a redraw of outdated files

    def get_file_options(self, path: str) -> SavedOptions:
        """Return the options to store for `path`. Those of public files name no secret level."""
        if not self.context.is_player_only or path.startswith("reveal/"):
            return self.options
        view = self.context.get_view("player")
        ids = {normalize_token(level.id) for level in view.levels} | {
            normalize_token(f.id) for f in view.figures
        }
        levels = [level for level in self.options.get("level", ()) if normalize_token(level) in ids]
        return self.options | {"level": levels} if levels else self.options


class BatchPlanner:
    """Plans the batches of one run, and validates its options before anything is drawn."""

    def __init__(
        self,
        site: Site,
        style: RenderOptions,
        explicit_options: Collection[str],
        directory: Path,
        reset_style: bool,
    ) -> None:
        self.site, self.style, self.directory = site, style, directory
        self.explicit_options, self.reset_style = explicit_options, reset_style
        self.context = RenderContext(site, style)
        self.notes: list[str] = []
        self.pack_style: SavedOptions = {}
        self._contexts = {msgspec.json.encode(style): self.context}

    def plan_batches(
        self, style_source: OutputDirectory | None, outdated: Mapping[str, ManifestEntry]
    ) -> list[RenderBatch]:
        """Return the batches of this run. `style_source` is the pack whose style it inherits."""
        groups = group_outdated_files(outdated, self.directory)
        is_redraw_only = bool(groups) and not self.explicit_options and not self.reset_style
        batches = [] if is_redraw_only else self._plan_requested_batches(style_source)
        self.pack_style = self._compute_pack_style(style_source)
        complete_formats = {batch.format for batch in batches if not is_partial(batch.options)}
        for format, options in groups:
            # Cut-outs, posters and the referee's tiles are not among the default tiles.
            if format not in complete_formats or (format.is_true_scale and is_partial(options)):
                batches += self._plan_redraw(format, options)
        return batches

    def _plan_requested_batches(self, style_source: OutputDirectory | None) -> list[RenderBatch]:
        match_choice(self.style.paper, PAPER_SIZES, "paper")
        batches = []
        for format in resolve_formats(self.style):
            style = self.style
            if style_source:
                saved_options = find_saved_style(style_source.manifest, format.name)
                style = self._inherit_options(
                    saved_options, style_source.path, format.saved_options
                )
            batches.append(self._create_batch(format, style, is_requested=True))
        formats = [batch.format for batch in batches if batch.tasks]
        if not formats:
            fix = "The key is for the referee only; add a format or an audience."
            raise InputError("these options leave nothing to draw", fix)
        validate_option_scope(self.explicit_options, formats, self.context)
        if "as" in self.explicit_options:
            self.notes += [
                f"Skipped {batch.format.name}: it has no file for the selected audience and levels."
                for batch in batches
                if not batch.tasks and batch.format.name in SELECTABLE_FORMATS
            ]
        return batches

    def _inherit_options(
        self, saved_options: SavedOptions, directory: Path, names: Collection[str]
    ) -> RenderOptions:
        """Return this run's style, with `saved_options` for the `names` that were not given."""
        inherited_options = {
            name: value
            for name, value in filter_persistent_options(saved_options).items()
            if name in names and name not in self.explicit_options
        }
        saved_style = decode_options(inherited_options, directory)
        values = {
            f.name: getattr(saved_style, f.name)
            for f in fields(RenderOptions)
            if f.name in inherited_options
        }
        return replace(self.style, **values)

    def _compute_pack_style(self, style_source: OutputDirectory | None) -> SavedOptions:
        """Return the style to save. A partial run does not change an existing pack's style."""
        options = encode_options(self.style, self.directory)
        if not style_source or style_source.manifest.style is None:
            return filter_persistent_options(options)
        saved_options = dict(style_source.manifest.style)
        is_same_pack = style_source.path == self.directory
        if is_same_pack and is_partial(options):
            return saved_options
        theme = saved_options.get("theme")
        if isinstance(theme, str) and (path := find_theme_file(theme, style_source.path)):
            saved_options |= encode_options(RenderOptions(theme=str(path)), self.directory)
        inherited_options = {
            k: v for k, v in saved_options.items() if k not in self.explicit_options
        }
        return filter_persistent_options(inherited_options | options)

    def _plan_redraw(self, format: OutputFormat, options: SavedOptions) -> list[RenderBatch]:
        """Return the batch that repeats `options`, or none if its levels or rooms are gone."""
        style = decode_options(options, self.directory)
        restricted_style = restrict_levels(self.site, style)
        restricted_style = restricted_style and restrict_cutouts(self.site, restricted_style)
        if restricted_style is None:
            selection = ", ".join([*style.level, *style.cutouts])
            note = f"Removed {format.name} files of {selection}: the site no longer has it."
            self.notes.append(note)
            return []
        try:
            return [self._create_batch(format, restricted_style, is_requested=False)]
        except InputError as error:
            problem = f"{error.problem}, so the outdated {format.name} files cannot be redrawn"
            fix = f"Draw {format.name} with other options, or delete those files. {error.fix}"
            raise InputError(problem, fix, error.file, error.field) from None

    def _create_batch(
        self, format: OutputFormat, style: RenderOptions, is_requested: bool
    ) -> RenderBatch:
        # Batches with equal options share their cached views and images.
        context = self._contexts.setdefault(
            msgspec.json.encode(style), RenderContext(self.site, style)
        )
        tasks = format.list_tasks(context)
        if style.theme:
            context.get_theme(on_paper=True)  # rejects a bad theme before anything is drawn
        options = encode_options(style, self.directory)
        if style.for_:
            options["for"] = [name for name in context.list_audiences() if name != "reveal"]
        if style.level:
            options["level"] = split_list_option(style.level)
        if style.cutouts:
            options["cutouts"] = context.resolve_cutouts()
        names = format.saved_options
        options = {name: value for name, value in sorted(options.items()) if name in names}
        return RenderBatch(format, context, options, tasks, is_requested)
