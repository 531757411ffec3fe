"""Fitted symbols: counters, banks and pipes that are generated to a given length.

The id of a fitted symbol is its style and its dimensions in hundredths of a square, so a site
file stores no art for it: `lab_run__325x60`, or with the overhangs of its two ends, its sagitta
and its first bay, `lab_run__325x60_0_0_72_0_0_2`.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from hullplan.furnish.symbols.compiler import compile_parts
from hullplan.furnish.symbols.modifiers import create_shading
from hullplan.geometry.paths import create_line_path, create_polygon_path, transform_path
from hullplan.model.base import FrozenStruct
from hullplan.model.symbol import Bulk, PaintRole, Symbol, SymbolPart
from hullplan.storage.files import read_builtin_toml

STYLES_FILE = Path(__file__).with_name("fitted_styles.toml")
WALL_GAP = 0.125  # from a wall's centre line to the nearest footprint
MAX_BAY_COUNT = 24
MIN_BAY_FRACTION = 0.55  # of `bay_width`; a shorter symbol has bands only
_ID_PATTERN = re.compile(
    r"([a-z_]+?)__([1-9][0-9]{1,3})x([1-9][0-9]{1,2})((?:_(?:0|[1-9][0-9]{0,2})){6})?"
)


class Band(FrozenStruct, frozen=True, array_like=True):
    """A strip along the whole length, from `start` to `end` as fractions of the depth."""

    role: PaintRole
    start: float
    end: float
    shading: str = ""  # "bevel" or "roll"


class FittedStyle(FrozenStruct, frozen=True, kw_only=True):
    """One table of STYLES_FILE. Lengths apply at `depth`, and scale with a symbol's own depth."""

    name: str
    depth: float
    bay_width: float
    bands: tuple[Band, ...]
    bays: tuple[str, ...]  # in the symbol language; they repeat in this order
    bulk: Bulk = "solid"
    has_dividers: bool = False  # a line between bays
    max_stretch: float = 1  # how much a bay may be widened to leave no space beside it
    is_link: bool = False  # it joins two machines, and has no wall behind it
    seat_interval: int = 1  # bays for each seat

    def count_bays(self, length: float, depth: float) -> int:
        ratio = length / (self.bay_width * depth / self.depth)
        return min(max(int(ratio + 0.35), int(ratio >= MIN_BAY_FRACTION)), MAX_BAY_COUNT)


class EndOverhang(NamedTuple):
    """How far the art extends beyond one end of the footprint, to form a mitre or meet a wall."""

    back: float = 0
    front: float = 0


class FittedShape(NamedTuple):
    """The parameters of one fitted symbol."""

    style: str
    length: float
    depth: float
    left: EndOverhang = EndOverhang()
    right: EndOverhang = EndOverhang()
    sagitta: float = 0  # how far a curved wall recedes behind the middle of the symbol
    first_bay: int = 0  # an index into the style's `bays`

    def format_id(self) -> str:
        length, depth, *overhangs = (
            round(value * 100)
            for value in (self.length, self.depth, *self.left, *self.right, self.sagitta)
        )
        return f"{self.style}__{length}x{depth}_{'_'.join(map(str, overhangs))}_{self.first_bay}"


@cache
def load_fitted_styles() -> dict[str, FittedStyle]:
    return read_builtin_toml(STYLES_FILE, dict[str, FittedStyle])


def parse_fitted_id(symbol_id: str) -> FittedShape | None:
    """Return the shape that `symbol_id` encodes, or None if it is not a fitted symbol's id."""
    match = _ID_PATTERN.fullmatch(symbol_id)
    if not match or match[1] not in load_fitted_styles():
        return None
    *overhangs, first_bay = map(int, (match[4] or "_0" * 6).split("_")[1:])
    a, b, c, d, sagitta = (value / 100 for value in overhangs)
    length, depth = int(match[2]) / 100, int(match[3]) / 100
    return FittedShape(
        match[1], length, depth, EndOverhang(a, b), EndOverhang(c, d), sagitta, first_bay
    )


class SymbolCatalogue(Mapping[str, Symbol]):
    """The `listed` symbols, and every fitted one. Iteration yields the listed ones only.

    Unless `include_art`, fitted symbols have a size and a bulk but no parts.
    """

    def __init__(
        self, listed: Mapping[str, Symbol], use_scope: Mapping[str, Symbol], include_art: bool
    ) -> None:
        self._listed, self._include_art = listed, include_art
        self._compile_bay = cache(lambda text: compile_parts(text, use_scope))
        self._get_fitted = lru_cache(4096)(self._build_fitted)

    def __getitem__(self, symbol_id: str) -> Symbol:
        return self._get_fitted(symbol_id) if "__" in symbol_id else self._listed[symbol_id]

    def __contains__(self, symbol_id: object) -> bool:
        return symbol_id in self._listed or bool(parse_fitted_id(str(symbol_id)))

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)

    def _build_fitted(self, symbol_id: str) -> Symbol:
        if not (shape := parse_fitted_id(symbol_id)):
            raise KeyError(symbol_id)
        style = load_fitted_styles()[shape.style]
        parts = self._build_parts(style, shape) if self._include_art else ()
        return Symbol(
            name=style.name, size=(shape.length, shape.depth), parts=parts, bulk=style.bulk
        )

    def _build_parts(self, style: FittedStyle, shape: FittedShape) -> tuple[SymbolPart, ...]:
        parts = [part for band in style.bands for part in _build_band(style, shape, band)]
        bay_count, y_scale = style.count_bays(shape.length, shape.depth), shape.depth / style.depth
        pitch = shape.length / max(bay_count, 1)
        x_scale = min(pitch / style.bay_width, y_scale * style.max_stretch)
        for index in range(bay_count):
            x, y = (index + 0.5) * pitch - shape.length / 2, shape.depth / 2
            if index and style.has_dividers:
                edge_x = round(x - pitch / 2, 3)
                parts.append(SymbolPart("line", create_line_path((edge_x, -y), (edge_x, y))))
            matrix = (x_scale, 0, 0, y_scale, x, 0)
            parts += [
                SymbolPart(part.role, transform_path(part.path, matrix))
                for part in self._compile_bay(
                    style.bays[(shape.first_bay + index) % len(style.bays)]
                )
            ]
        return tuple(parts)


def _build_band(style: FittedStyle, shape: FittedShape, band: Band) -> list[SymbolPart]:
    """Return `band` cut to the ends of `shape`. One that starts at 0 extends into the wall."""
    gap = 0 if style.is_link else WALL_GAP

    def compute_corner(side: int, overhang: EndOverhang, fraction: float) -> tuple[float, float]:
        offset = fraction * shape.depth + gap if fraction else 0
        extension = overhang.back + (overhang.front - overhang.back) * offset / (shape.depth + gap)
        x, y = side * (shape.length / 2 + extension), offset - gap - shape.depth / 2
        return round(x, 3), round(y, 3)

    back_y = -shape.depth / 2 - gap - shape.sagitta
    path = create_polygon_path(
        [
            compute_corner(-1, shape.left, band.start),
            *([(0, round(back_y, 3))] if shape.sagitta and not band.start else []),
            compute_corner(1, shape.right, band.start),
            compute_corner(1, shape.right, band.end),
            compute_corner(-1, shape.left, band.end),
        ]
    )
    shading = create_shading(band.shading, path) if band.shading else []
    return [SymbolPart(band.role, path), *(SymbolPart(*pair) for pair in shading)]
