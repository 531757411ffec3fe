"""Pictures of a whole site, and the table that selects the renderer for each type of figure."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from hullplan.model.facility import Section
from hullplan.model.figure import Figure
from hullplan.model.ship import LinkDiagram, Profile
from hullplan.model.site import Level
from hullplan.model.station import Elevation
from hullplan.model.view import View
from hullplan.render.drawing import Drawing
from hullplan.render.figures import diagram, elevation, profile, section
from hullplan.themes import Theme

FigureT = TypeVar("FigureT", bound=Figure)


@dataclass(frozen=True)
class FigureRenderer(Generic[FigureT]):
    """The functions that draw figures of `figure_type`. Only `draw_sheet` is required."""

    figure_type: type[FigureT]
    draw_sheet: Callable[[View, FigureT, Theme], Drawing]
    draw_illustration: Callable[[View, FigureT, Theme], Drawing] | None = None
    draw_locator: Callable[[View, FigureT, Level, Theme], Drawing | None] | None = None


def _index_renderers(*renderers: FigureRenderer[Any]) -> dict[type[Figure], FigureRenderer[Any]]:
    return {renderer.figure_type: renderer for renderer in renderers}


FIGURE_RENDERERS = _index_renderers(
    FigureRenderer[LinkDiagram](LinkDiagram, diagram.draw_sheet),
    FigureRenderer[Profile](
        Profile, profile.draw_sheet, profile.draw_illustration, profile.draw_locator
    ),
    FigureRenderer[Elevation](
        Elevation, elevation.draw_sheet, elevation.draw_illustration, elevation.draw_locator
    ),
    FigureRenderer[Section](
        Section, section.draw_sheet, section.draw_illustration, section.draw_locator
    ),
)


def draw_figure(view: View, figure: Figure, theme: Theme) -> Drawing:
    """Return the complete sheet of `figure`, in points."""
    return FIGURE_RENDERERS[type(figure)].draw_sheet(view, figure, theme)


def draw_site_illustration(view: View, theme: Theme) -> Drawing | None:
    """Return the site's picture without title or labels, or None if no figure has one."""
    for figure in view.figures:
        if draw_illustration := FIGURE_RENDERERS[type(figure)].draw_illustration:
            return draw_illustration(view, figure, theme)
    return None


def draw_level_locator(view: View, level: Level, theme: Theme) -> Drawing | None:
    """Return a small picture of where `level` lies in the site, or None if no figure shows it."""
    for figure in view.figures:
        draw_locator = FIGURE_RENDERERS[type(figure)].draw_locator
        if draw_locator and (locator := draw_locator(view, figure, level, theme)):
            return locator
    return None
