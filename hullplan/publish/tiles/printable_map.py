"""A map to print at true scale, from a level or a retouched SVG."""

import math

import msgspec
import numpy as np
import shapely
from msgspec.structs import replace
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from hullplan.fonts import FontSet, load_font_set
from hullplan.geometry.paths import Path, convert_to_path, create_rect_path
from hullplan.geometry.points import Box, Point
from hullplan.model.site import Level
from hullplan.model.view import View
from hullplan.model.walls import compute_wall_lines
from hullplan.render.bare_map import draw_bare_map
from hullplan.render.drawing import Group, Item, Paint, Shape
from hullplan.render.page import format_audience_caption
from hullplan.render.plan import PlanOptions
from hullplan.render.plan.scene import PlanScene
from hullplan.render.plan.silhouettes import compute_parts_outline
from hullplan.themes import Theme

SquareMask = NDArray[np.bool_]

_MARGIN_COLORS = {"paper": "#ffffff", "ink": "#000000", "muted": "#6b737e", "accent": "#1565d8"}
_STRUCTURE_LAYERS = ("hull", "walls", "doors")


class PrintableMap(msgspec.Struct, frozen=True, kw_only=True):
    """A map's artwork, with the squares to print and what is needed to caption it."""

    title: str
    subtitle: str
    items: tuple[Item, ...]  # in squares
    print_mask: SquareMask  # the squares to print, by row and column
    palette: dict[str, str]
    fonts: FontSet
    structure: tuple[Item, ...] = ()  # the map without floors or furniture
    walls: Path = ()  # centre lines

    def to_layer(self) -> Group:
        """Return the map as a named layer, which a PDF stores once for all pages."""
        return Group(self.items, "map")


def place_map_window(
    items: tuple[Item, ...], window: Box, position: Point, square_size: float, clip: Path = ()
) -> Group:
    """Return the `window` of `items`, with its corner at `position` on the page."""
    corner = position[0] - window[0] * square_size, position[1] - window[1] * square_size
    return Group(items, clip=clip or create_rect_path(*window), position=corner, scale=square_size)


def compute_mask_bounds(squares: SquareMask) -> Box:
    rows, columns = np.nonzero(squares)
    return int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1


def add_margin_colors(palette: dict[str, str]) -> dict[str, str]:
    """Return `palette` with the margin colours, which are black on white in every theme."""
    return palette | {f"margin_{name}": colour for name, colour in _MARGIN_COLORS.items()}


def build_printable_map(
    view: View,
    level: Level,
    theme: Theme,
    options: PlanOptions,
    show_names: bool,
    include_ground: bool,
) -> PrintableMap:
    """Return `level` for printing: the whole frame if `include_ground`, otherwise built squares
    only.
    """
    plan = draw_bare_map(view, level, theme, options, show_names)
    paper = Shape(create_rect_path(*plan.box), Paint(fill="paper"))
    # A plan has a grid only on painted terrain, but miniatures need one on blank paper too.
    grid_lines = (
        _draw_full_grid(PlanScene(view, level, theme)) if include_ground and options.grid else []
    )
    layers = (
        item for item in plan.items if isinstance(item, Group) and item.name in _STRUCTURE_LAYERS
    )
    gaps = (opening for opening in level.openings if opening.kind == "open")
    return PrintableMap(
        title=view.name,
        subtitle=f"{level.name} · {format_audience_caption(view)}",
        items=(paper, *grid_lines, Group(plan.items, clip=paper.path)),
        print_mask=compute_print_mask(level, include_ground),
        palette=add_margin_colors(theme.palette),
        fonts=load_font_set(theme.fonts),
        structure=(paper, *layers),
        walls=convert_to_path(shapely.MultiLineString(compute_wall_lines(level, gaps))),
    )


def _draw_full_grid(scene: PlanScene) -> list[Item]:
    columns, rows = scene.level.frame
    verticals = [((x, 0), (x, rows)) for x in range(columns + 1)]
    horizontals = [((0, y), (columns, y)) for y in range(rows + 1)]
    return scene.painter("grid", convert_to_path(shapely.MultiLineString(verticals + horizontals)))


def remove_clipped_props(view: View, level: Level, printed_area: BaseGeometry) -> Level:
    """Return `level` without the outdoor props that are not wholly inside `printed_area`."""
    props = (
        prop
        for prop in level.props
        if prop.space or printed_area.covers(prop.compute_footprint(view.symbols[prop.symbol]))
    )
    return replace(level, props=tuple(props))


def compute_print_mask(level: Level, include_ground: bool) -> SquareMask:
    columns, rows = level.frame
    shapes = [shell.to_polygon() for shell in level.hull] + [s.to_polygon() for s in level.spaces]
    if include_ground or not shapes:
        return np.ones((rows, columns), bool)
    outboard = [compute_parts_outline(level.outboard)] if level.outboard else []
    x, y = np.meshgrid(np.arange(columns), np.arange(rows))
    # What reaches only a little way into a square is printed in the overlap.
    cells = shapely.box(x + 0.15, y + 0.15, x + 0.85, y + 0.85).ravel()
    print_mask = np.zeros(math.prod(level.frame), bool)
    print_mask[shapely.STRtree(cells).query([*shapes, *outboard], "intersects")[1]] = True
    return print_mask.reshape(rows, columns)
