"""The compiler of the symbol language. Each line is `ROLE SHAPE numbers MODIFIER numbers...`."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from typing import Any, get_args

from hullplan.furnish.symbols import outlines
from hullplan.furnish.symbols.modifiers import (
    MAX_COPIES,
    RolePaths,
    apply_modifier,
    create_shading,
    group_disjoint_copies,
)
from hullplan.geometry.paths import Matrix, Path, join_paths, transform_path
from hullplan.geometry.transforms import IDENTITY
from hullplan.model.errors import InputError, format_suggestion
from hullplan.model.symbol import PaintRole, Symbol, SymbolPart
from hullplan.storage.files import normalize_key

MAX_NUMBER = 720
MAX_MODIFIERS = 8  # on one line
MAX_STEPS = 20_000  # lines and curves in one symbol

ROLES: tuple[PaintRole, ...] = get_args(PaintRole)
SHADINGS = ("bevel", "dome", "roll")
STROKE_ROLES = ("line", "bar", "marking")

# Each shape's outline, and the names of the numbers that it takes; "?" marks an optional one.
POSITIONED_SHAPES: dict[str, tuple[Callable[..., Path], str]] = {
    "rect": (outlines.create_rect, "x y width depth corner?"),
    "chamfer": (outlines.create_chamfered_rect, "x y width depth cut"),
    "circle": (outlines.create_circle, "x y radius"),
    "oval": (outlines.create_oval, "x y width depth"),
    "ring": (outlines.create_ring, "x y outer inner"),
    "ngon": (outlines.create_regular_polygon, "x y radius count"),
    "star": (outlines.create_star, "x y outer inner count"),
    "arc": (outlines.create_arc, "x y radius from to"),
    "sector": (outlines.create_sector, "x y outer inner from to"),
    "rock": (outlines.create_rock, "x y width depth count"),
    "blob": (outlines.create_blob, "x y width depth count"),
    "bush": (outlines.create_bush, "x y width depth count"),
    "leaf": (outlines.create_leaf, "x y length width"),
    "stripes": (outlines.create_stripes, "x y width depth count"),
}
POINT_LIST_SHAPES: dict[str, Callable[..., Path]] = {
    "line": outlines.create_polyline,
    "curve": outlines.create_open_spline,
    "smooth": outlines.create_closed_spline,
    "poly": outlines.create_rounded_polygon,
    "twin": outlines.create_symmetric_polygon,
    "tube": outlines.create_tube,
}
MODIFIERS = {
    "turn": "degrees",
    "spin": "degrees",
    "move": "x y",
    "mirror": "",
    "flip": "",
    "row": "count x y",
    "grid": "count count x y",
    "around": "count degrees?",
    "scatter": "count width depth",
    "soft": "radius",
    **dict.fromkeys(SHADINGS, ""),
}
_POSITIVE_ARGUMENTS = {"width", "depth", "radius", "outer", "length", "scale"}
_CLAUSE_BOUNDARY = re.compile(r"(?<!\S)(?=[a-z])")


class LazySymbolMap(Mapping[str, Symbol]):
    """Symbols that are compiled on first use, since one drawing needs few of them."""

    def __init__(self, ids: Collection[str], compile_symbol: Callable[[str], Symbol]) -> None:
        self._ids, self._get_symbol = ids, cache(compile_symbol)

    def __getitem__(self, symbol_id: str) -> Symbol:
        if symbol_id not in self._ids:
            raise KeyError(symbol_id)
        return self._get_symbol(symbol_id)

    def __contains__(self, symbol_id: object) -> bool:
        return symbol_id in self._ids

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def __len__(self) -> int:
        return len(self._ids)


def compile_parts(text: str, use_scope: Mapping[str, Symbol]) -> tuple[SymbolPart, ...]:
    """Compile `text` to parts. `use_scope` holds the symbols that a `use` line may name.

    Raise InputError, with the invalid line as its field.
    """
    parts: list[SymbolPart] = []
    remaining_steps = MAX_STEPS
    for line_number, raw_line in enumerate(text.splitlines(), 1):
        if line := raw_line.partition("#")[0].strip():
            try:
                line_parts = _compile_line(line, use_scope, remaining_steps)
            except InputError as error:
                excerpt = line if len(line) <= 60 else line[:57] + "..."
                raise InputError(
                    error.problem, error.fix, None, f"line {line_number} ({excerpt})"
                ) from None
            remaining_steps -= sum([len(part.path) for part in line_parts])
            parts += line_parts
    return tuple(parts)


def _compile_line(
    line: str, use_scope: Mapping[str, Symbol], remaining_steps: int
) -> list[SymbolPart]:
    """Compile one `line` to at most `remaining_steps` path steps, or raise InputError."""
    line, quote, data = line.partition('"')
    data, _, tail = data.partition('"')
    clauses = [
        clause.split() for clause in _CLAUSE_BOUNDARY.split(f"{line} {tail}".lower()) if clause
    ]
    if len(clauses) < 2 or len(clauses[0]) > 1:
        raise InputError("needs a role and then a shape", "Write it like: body rect 0 0 1 .5")
    (role,), (shape, *tokens) = clauses[:2]
    if bool(quote) != (shape == "path"):
        raise InputError(
            "quoted data is required by path, and valid for no other shape",
            'Write it like: line path "M0 0 L.5 0"',
        )
    if len(clauses) > 2 + MAX_MODIFIERS:
        raise InputError(f"has over {MAX_MODIFIERS} modifiers", "Use fewer.")
    modifiers = []
    for keyword, *numbers in clauses[2:]:
        if keyword not in MODIFIERS:
            raise InputError(
                f'"{keyword}" is not a modifier', format_suggestion(keyword, MODIFIERS)
            )
        modifiers.append((keyword, _parse_arguments(keyword, numbers, MODIFIERS[keyword])))

    role_paths: RolePaths
    if role == "use":
        if (name := normalize_key(shape)) not in use_scope:
            fix = (
                format_suggestion(name, use_scope)
                or "Name a built-in symbol, or one higher up in this file."
            )
            raise InputError(f'"{name}" is not a known symbol', fix)
        x, y, *scale = _parse_arguments("use", tokens, "x y scale? scale?")
        base_matrix: Matrix = (scale[0], 0, 0, scale[-1], x, y) if scale else (1, 0, 0, 1, x, y)
        role_paths = [(part.role, part.path) for part in use_scope[name].parts]
    elif role in ROLES:
        rounding = dict(modifiers).get("soft", [])
        path, base_matrix = (
            (_parse_path_data(data), IDENTITY) if quote else _build_outline(shape, tokens, rounding)
        )
        role_paths = [(role, path)]
    else:
        raise InputError(f'"{role}" is not a role', format_suggestion(role, (*ROLES, "use")))

    outline = role_paths[0][1]
    copies = [base_matrix]
    for keyword, values in modifiers:
        if keyword in SHADINGS:
            if role == "use" or role in STROKE_ROLES or len(role_paths) > 1:
                fix = "Use one of bevel, dome and roll, on a filled shape."
                raise InputError(f"{keyword} cannot shade this", fix)
            role_paths += create_shading(keyword, outline)
        elif keyword != "soft":
            copies = apply_modifier(copies, keyword, values)
    if len(copies) * sum([len(path) for _, path in role_paths]) > remaining_steps:
        raise InputError(f"takes the symbol over {MAX_STEPS} lines and curves", "Simplify it.")

    parts = []
    for layer in (
        [copies]
        if len(copies) == 1 or role in STROKE_ROLES
        else group_disjoint_copies(role_paths, copies)
    ):
        for part_role, path in role_paths:
            copied_path = join_paths(transform_path(path, matrix) for matrix in layer)
            parts.append(SymbolPart(part_role, copied_path))
    return parts


def _parse_numbers(tokens: list[str]) -> list[Any]:
    values = []
    for token in tokens:
        try:
            values.append(value := float(token))
        except ValueError:
            fix = "Put spaces between numbers, and write decimals with a point."
            raise InputError(f'"{token}" is not a number', fix) from None
        if not -MAX_NUMBER <= value <= MAX_NUMBER:
            raise InputError(f"{token} is out of range", f"Keep numbers within ±{MAX_NUMBER}.")
    return values


def _parse_arguments(keyword: str, tokens: list[str], usage: str) -> list[Any]:
    """Parse the numbers of one clause and validate them against the names in `usage`."""
    names, values = usage.split(), _parse_numbers(tokens)
    if not len(names) - usage.count("?") <= len(values) <= len(names):
        signature = re.sub(r"(\w+)\?", r"[\1]", f"{keyword} {usage}").strip()
        raise InputError(f"{keyword} has the wrong count of numbers", f"Write: {signature}")
    for i, value in enumerate(values):
        if (name := names[i].rstrip("?")) == "count":
            if value % 1 or not 1 <= value <= MAX_COPIES:
                fix = f"Use a whole number from 1 to {MAX_COPIES}."
                raise InputError(f"the count of {keyword} is {value:g}", fix)
            values[i] = int(value)
        elif value <= 0 and name in _POSITIVE_ARGUMENTS:
            raise InputError(f"the {name} of {keyword} is {value:g}", "Make it more than 0.")
    return values


def _build_outline(shape: str, tokens: list[str], rounding: list[float]) -> tuple[Path, Matrix]:
    """Return the path of `shape` and the matrix that positions it."""
    if rounding and shape not in ("poly", "twin", "tube"):
        raise InputError("soft applies only to poly, twin and tube", "Remove it.")
    if shape in POSITIONED_SHAPES:
        create_outline, usage = POSITIONED_SHAPES[shape]
        x, y, *values = _parse_arguments(shape, tokens, usage)
        return create_outline(*values), (1, 0, 0, 1, x, y)
    if shape not in POINT_LIST_SHAPES:
        shape_names = (*POSITIONED_SHAPES, *POINT_LIST_SHAPES, "path")
        raise InputError(f'"{shape}" is not a shape', format_suggestion(shape, shape_names))
    values = _parse_numbers(tokens)
    width = [values.pop(0)] if shape == "tube" and values else []
    if len(values) % 2 or len(values) < 4:
        usage = "tube width" if shape == "tube" else shape
        raise InputError(f"{shape} needs two or more whole points", f"Write: {usage} x y x y ...")
    points = list(zip(values[::2], values[1::2], strict=True))
    return POINT_LIST_SHAPES[shape](*width, points, *rounding), IDENTITY


def _parse_path_data(data: str) -> Path:
    fix = 'Give SVG path data in squares, as in "M0 0 L.5 0 Q.5 .5 0 .5 Z".'
    try:
        path = outlines.parse_svg_path(data)
    except (ValueError, IndexError, ArithmeticError, TypeError, AttributeError):
        raise InputError("the path data cannot be read", fix) from None
    if len(path) < 3 or len(path[0]) != 2 or not all(abs(n) <= MAX_NUMBER for s in path for n in s):
        raise InputError("the path is empty or out of range", fix)
    return path
