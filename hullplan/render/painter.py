"""The theme painter, which gives plans and figures their colours and line styles."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from hullplan.fonts import FontSet, load_font_set
from hullplan.geometry.paths import Path, convert_to_path, create_circle_path
from hullplan.geometry.points import Point
from hullplan.model.symbol import PaintRole, Symbol, SymbolPart
from hullplan.render.drawing import Item, Paint, Shape, Stamp, Text
from hullplan.themes.theme import NO_COLOUR, PaintStyle, Theme, ThemeElement

_STROKE_MARGIN = 0.25  # squares by which a symbol's strokes may exceed its paths
_HALO_RADIUS_FACTORS = (5, 3.2, 2)


class SectionColours(NamedTuple):
    """The palette names of the parts of a facility's section."""

    edge: str
    lining: str
    tunnel: str
    steel: str
    faint: str
    cave: str
    water: str
    warning: str
    anomaly: str = "below"


class ThemePainter:
    """Converts paths to shapes in a theme's styles. Call it to paint a theme element."""

    def __init__(self, theme: Theme) -> None:
        self.theme = theme
        # A theme without colours for rock or space draws them with lines and tints.
        self.paints_rock = "bedrock_low" in theme.palette
        self.paints_space = "space" in theme.grounds
        self.has_tints = theme.palette["pale"] != theme.palette["paper"]
        self._symbol_stamps: dict[str, Stamp] = {}

    @cached_property
    def fonts(self) -> FontSet:
        return load_font_set(self.theme.fonts)

    @cached_property
    def outline_colour(self) -> str:
        """The palette name of outlines on a structure that is seen against space."""
        hull_styles = self.theme.elements["hull"]
        if self.paints_space and hull_styles and hull_styles[-1].stroke != NO_COLOUR:
            return hull_styles[-1].stroke
        return "ink"

    @cached_property
    def section_colours(self) -> SectionColours:
        is_dark = self.get_rgb("paper").mean() < 0.5
        warning = "accent" if is_dark else "red" if self.has_tints else "ink"
        if self.paints_rock:
            return SectionColours(
                edge="black",
                lining="armour_lit",
                tunnel="armour_shaded",
                steel="coping",
                faint="iron",
                cave="rock_dark",
                water="water",
                warning=warning,
            )
        return SectionColours(
            edge="ink",
            lining="plate",
            tunnel="floor",
            steel="line",
            faint="deep",
            cave="paper",
            water="duct",
            warning=warning,
        )

    def __call__(self, element: ThemeElement, path: Path) -> list[Item]:
        return _apply_paint_styles(self.theme.elements[element], path)

    def paint_scaled(self, element: ThemeElement, path: Path, line_scale: float) -> list[Item]:
        """Paint `path` as `element`, with its line widths multiplied by `line_scale`."""
        styles = self.theme.elements[element]
        scaled = tuple(replace(style, width=round(style.width * line_scale, 3)) for style in styles)
        return _apply_paint_styles(scaled, path)

    def paint_role(self, role: PaintRole, path: Path) -> list[Item]:
        """Paint `path` in the styles of the symbol role `role`."""
        return _apply_paint_styles(self.theme.roles[role], path)

    def paint_parts(self, parts: Iterable[SymbolPart]) -> list[Item]:
        return [item for part in parts for item in self.paint_role(part.role, part.path)]

    def paint_outlined(self, role: PaintRole, path: Path, line_width: float) -> list[Item]:
        """Fill `path` in the colour of `role`, with an outline unless `line_width` is 0."""
        stroke = self.outline_colour if line_width else None
        paint = Paint(
            fill=self.get_role_colour(role), stroke=stroke, width=line_width, join="round"
        )
        return [Shape(path, paint)] if path else []

    def paint_line(self, path: Path, line_width: float) -> list[Item]:
        """Stroke `path` in the outline colour."""
        return [stroke_path(self.outline_colour, path, line_width)] if path else []

    def paint_strut(self, path: Path, line_width: float) -> list[Item]:
        """Stroke `path` in a colour that is visible against space."""
        stroke = self.get_role_colour("metal") if self.paints_space else self.outline_colour
        paint = Paint(stroke=stroke, width=line_width, join="round", cap="round")
        return [Shape(path, paint)] if path else []

    def paint_shading(self, path: Path, strength: float) -> list[Item]:
        """Paint a shadow, or a highlight if `strength` is negative. Line themes have neither."""
        colours = _list_fill_colours(self.theme.roles["shade" if strength > 0 else "shine"])
        return [fill_path(colour, path, abs(strength)) for colour in colours if path]

    def paint_lamp(
        self, role: PaintRole, centre: Point, radius: float, line_width: float
    ) -> list[Item]:
        """Paint a disc with a halo, or with an outline of `line_width` in a line theme."""
        disc = create_circle_path(*centre, radius)
        if not self.paints_space:
            return self.paint_outlined(role, disc, line_width)
        halo = (
            fill_path(
                self.get_role_colour(role), create_circle_path(*centre, radius * factor), 0.11
            )
            for factor in _HALO_RADIUS_FACTORS
        )
        return [*halo, *self.paint_outlined(role, disc, 0)]

    def paint_tint(self, shape: BaseGeometry, colour: str, opacity: float) -> list[Item]:
        """Return a translucent fill of `shape`, or nothing in a theme without tints."""
        return [fill_geometry(shape, colour, opacity=opacity)] if self.has_tints else []

    def get_symbol_stamp(self, name: str, symbol: Symbol) -> Stamp:
        """Return the stamp of `symbol`, which is painted once for each `name`."""
        if name not in self._symbol_stamps:
            self._symbol_stamps[name] = create_symbol_stamp(name, symbol, self.theme)
        return self._symbol_stamps[name]

    def get_role_colour(self, role: PaintRole) -> str:
        """Return the palette name of the first fill of `role`, or "paper" if it has none."""
        return next(iter(_list_fill_colours(self.theme.roles[role])), "paper")

    def get_fill_colours(self, element: ThemeElement) -> list[str]:
        """Return the palette names of the fills of `element`, lowest first."""
        return _list_fill_colours(self.theme.elements[element])

    def has_style(self, element: ThemeElement) -> bool:
        """Return whether the theme paints `element` at all."""
        return bool(self.theme.elements[element])

    def draw_stencil(self, text: str, position: Point, size: float) -> list[Item]:
        """Draw `text` as a floor marking, centred on `position`."""
        return [
            Text(
                text=text,
                position=(position[0], position[1] + size * 0.33),
                size=size,
                colour=paint_style.fill,
                font="title",
                anchor="middle",
                opacity=paint_style.opacity,
            )
            for paint_style in self.theme.elements["stencil"]
            if paint_style.fill != NO_COLOUR
        ]

    def get_rgb(self, colour: str) -> NDArray[np.float32]:
        """Return the red, green and blue of the palette entry `colour`, each from 0 to 1."""
        channels = np.frombuffer(bytes.fromhex(self.theme.palette[colour][1:]), np.uint8)
        return channels.astype(np.float32) / np.float32(255)


def _list_fill_colours(paint_styles: tuple[PaintStyle, ...]) -> list[str]:
    return [paint_style.fill for paint_style in paint_styles if paint_style.fill != NO_COLOUR]


def _apply_paint_styles(paint_styles: tuple[PaintStyle, ...], path: Path) -> list[Item]:
    return [
        Shape(
            path,
            Paint(
                fill=None if paint_style.fill == NO_COLOUR else paint_style.fill,
                stroke=None if paint_style.stroke == NO_COLOUR else paint_style.stroke,
                width=0 if paint_style.stroke == NO_COLOUR else paint_style.width,
                dash=paint_style.dash,
                cap="round" if paint_style.round else "butt",
                join="round" if paint_style.round else "miter",
                opacity=paint_style.opacity,
            ),
        )
        for paint_style in paint_styles
        if path and (paint_style.fill, paint_style.stroke) != (NO_COLOUR, NO_COLOUR)
    ]


def fill_path(colour: str, path: Path, opacity: float = 1) -> Shape:
    return Shape(path, Paint(fill=colour, opacity=opacity))


def stroke_path(
    colour: str, path: Path, width: float, opacity: float = 1, dash: tuple[float, ...] = ()
) -> Shape:
    return Shape(path, Paint(stroke=colour, width=width, dash=dash, opacity=opacity, join="round"))


def fill_geometry(
    shape: BaseGeometry,
    fill: str | None,
    stroke: str | None = None,
    width: float = 0,
    opacity: float = 1,
) -> Shape:
    """Fill the shapely `shape`, with an outline of `width` if `stroke` names a colour."""
    paint = Paint(fill=fill, stroke=stroke, width=width, opacity=opacity, join="round")
    return Shape(convert_to_path(shape), paint)


def stroke_geometry(
    shape: BaseGeometry, colour: str, width: float, dash: tuple[float, ...] = (), opacity: float = 1
) -> Shape:
    return stroke_path(colour, convert_to_path(shape), width, opacity, dash)


def create_stamp(name: str, items: Iterable[Item], half_size: float) -> Stamp:
    """Return a stamp named "plan-`name`" whose box extends `half_size` from the origin."""
    return Stamp(f"plan-{name}", tuple(items), (-half_size, -half_size, half_size, half_size))


def create_symbol_stamp(name: str, symbol: Symbol, theme: Theme) -> Stamp:
    items = ThemePainter(theme).paint_parts(symbol.parts)
    coordinates = [n for part in symbol.parts for step in part.path if len(step) > 1 for n in step]
    half_width = max(symbol.size[0] / 2, *map(abs, coordinates[0::2]), 0) + _STROKE_MARGIN
    half_depth = max(symbol.size[1] / 2, *map(abs, coordinates[1::2]), 0) + _STROKE_MARGIN
    return Stamp(name, tuple(items), (-half_width, -half_depth, half_width, half_depth))
