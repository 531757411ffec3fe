"""The description of one output format, and the creation of its tasks."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from msgspec.structs import replace

from hullplan.model.base import FrozenStruct
from hullplan.model.figure import Audience
from hullplan.model.strings import format_string
from hullplan.model.view import View
from hullplan.pipeline.generation.postprocess import remove_damage
from hullplan.pipeline.render_context import OutputFiles, RenderContext, RenderTask

DownloadGroup = Literal["Print", "Virtual tabletop", "Pictures"]  # in the order of the page


class DownloadOffer(NamedTuple):
    """An entry in the studio's list of downloads. The field names are sent as JSON keys."""

    group: DownloadGroup
    sort_index: int  # within `group`
    title: str
    summary: str
    settings: tuple[str, ...]  # the options that the page shows and the server accepts
    instructions: str = ""  # what to do with the files


class LegacyLayout(FrozenStruct, frozen=True, kw_only=True):
    """How a format's files in a version 0.1 pack show the options that drew them."""

    content: Literal["svg", "pdf", "raster"] | None = None  # selects the reader; None reads nothing
    has_audience_directories: bool = False
    has_file_per_level: bool = False


class OutputFormat(FrozenStruct, frozen=True, kw_only=True):
    """One output format: its tasks, and what the pipeline and the studio need to know of it."""

    name: str  # the value of --as, and the format in a pack's manifest
    # Iterating over the tasks validates the options, but draws nothing.
    create_tasks: Callable[[RenderContext], Iterator[RenderTask]]
    options: frozenset[str] = frozenset()  # the options that affect it, other than "as" and "for"
    aliases: tuple[str, ...] = ()
    is_default: bool = False
    implied_by: frozenset[str] = frozenset()  # options that request it without --as
    companions: tuple["OutputFormat", ...] = ()  # drawn with it, and never requested by name
    has_handout: bool = False  # whether a ruined site also gets as-built plans, in handout/
    # A true-scale format draws the referee's copy, posters and cut-outs only on request.
    is_true_scale: bool = False
    download: DownloadOffer | None = None  # None if the studio does not offer it
    legacy_layout: LegacyLayout = LegacyLayout()

    @property
    def saved_options(self) -> frozenset[str]:
        """The names of the options that a pack's manifest stores for each of its files."""
        return self.options | {"for"}

    def list_tasks(self, context: RenderContext) -> list[RenderTask]:
        """Return the tasks that draw `context.site` in this format, then those of its handout."""
        tasks = list(self.create_tasks(context))
        if self.has_handout and context.site.is_ruined and "player" in context.list_audiences():
            tasks += [
                task._replace(render=partial(_render_handout, task.render))
                for task in self.create_tasks(_create_as_built_context(context))
            ]
        return tasks


class _AsBuiltContext(RenderContext):
    """A context for the players' plans of a ruined site as it was built."""

    def list_audiences(self) -> list[Audience]:
        return ["player"]

    def get_view(self, audience: Audience) -> View:
        view = super().get_view(audience)
        return replace(view, facts=(*view.facts, format_string("page.as_built")))

    def format_file_stem(self, audience: Audience) -> str:
        return f"{super().format_file_stem(audience)}-as-built"


def _create_as_built_context(context: RenderContext) -> RenderContext:
    return _AsBuiltContext(remove_damage(context.site), context.style)


def _render_handout(
    render: Callable[[RenderContext], OutputFiles], context: RenderContext
) -> OutputFiles:
    """Yield the files of `render` for the undamaged site, under handout/."""
    for name, content in render(_create_as_built_context(context)):
        yield f"handout/{name.removeprefix('player/')}", content
