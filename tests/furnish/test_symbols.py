"""The symbol catalogue, its drawing language and users' symbol files."""

import re
import tomllib
from pathlib import Path

import pytest
import shapely
from fontTools.pens.boundsPen import BoundsPen
from hypothesis import given, settings
from hypothesis import strategies as st

from hullplan.furnish.symbols import (
    ART_DIRECTORY,
    MOTIFS_FILE,
    compiler,
    load_symbols,
    read_symbols,
)
from hullplan.geometry.paths import CLOSE
from hullplan.model.errors import InputError
from hullplan.model.symbol import SymbolPart

ROOT = Path(__file__).parents[2]
SYMBOLS = load_symbols()


def compute_bounds(parts) -> tuple[float, ...]:
    """Return the exact bounds of the curves of `parts`, computed by fontTools."""
    pen = BoundsPen(None)
    for part in parts:
        is_pen_down = False
        for step in part.path:
            if len(step) == 6:
                pen.curveTo(step[:2], step[2:4], step[4:])
            elif len(step) == 2:
                (pen.lineTo if is_pen_down else pen.moveTo)(step)
            is_pen_down = len(step) > 1
    return pen.bounds


def compile_sketch(text: str) -> tuple[SymbolPart, ...]:
    return compiler.compile_parts(text, SYMBOLS)


def extract_polygons(part: SymbolPart) -> list[shapely.Polygon]:
    polygons, points = [], []
    for step in part.path:
        if step == CLOSE:
            polygons.append(shapely.Polygon(points))
            points = []
        else:
            points.append(step[-2:])
    return polygons


def write_symbol_file(directory: Path, text: str, name: str = "mine.toml") -> Path:
    (directory / name).write_text(text, "utf-8")
    return directory / name


def format_symbol_table(parts: str, keys: str = "size = [1, 1]") -> str:
    return f"[thing]\n{keys}\nparts = '''\n{parts}\n'''\n"


def test_at_least_120_symbols_differ_by_more_than_mirroring_rotation_or_size() -> None:
    # No change of coordinates alters which roles are drawn with how many steps.
    def compute_signature(parts):
        return tuple((part.role, len(part.path)) for part in parts if part.role != "shade")

    assert compute_signature(compile_sketch("use bed 0 0 2 1 turn 30")) == compute_signature(
        SYMBOLS["bed"].parts
    )
    assert len({compute_signature(symbol.parts) for symbol in SYMBOLS.values()}) >= 120


def test_the_lazy_index_finds_each_table_once() -> None:
    ids = [
        key
        for file in ART_DIRECTORY.glob("*.toml")
        for key in tomllib.loads(file.read_text("utf-8"))
    ]
    assert sorted(ids) == sorted([*SYMBOLS, *tomllib.loads(MOTIFS_FILE.read_text("utf-8"))])
    assert len(ids) == len(set(ids))


@pytest.mark.parametrize("key", SYMBOLS)
def test_art_fills_its_box_and_stays_inside(key: str) -> None:
    symbol = SYMBOLS[key]
    left, top, right, bottom = compute_bounds(symbol.parts)
    width, depth = symbol.size
    assert max(-left, right) <= width / 2 + 0.021
    assert max(-top, bottom) <= depth / 2 + 0.021
    assert right - left >= 0.7 * width
    assert bottom - top >= 0.7 * depth
    assert all(n == round(n, 3) for part in symbol.parts for step in part.path for n in step)
    assert {part.role for part in symbol.parts} - {"shine", "shade"}, "blank in line themes"


def test_bed_counts_match_the_art() -> None:
    assert [SYMBOLS[key].beds for key in ("bed", "bunk", "triple_bunk", "sofa")] == [1, 2, 3, 0]


@pytest.mark.parametrize(
    ("line", "box"),
    [
        ("body rect 1 2 4 2 .5", (-1, 1, 3, 3)),
        ("BODY Circle 1 0 .5  # a note", (0.5, -0.5, 1.5, 0.5)),
        ("body rect 1 0 4 2 turn 90", (0, -2, 2, 2)),
        ("body rect 1 0 4 2 spin 90", (-1, -1, 1, 3)),
        ("body rect 1 1 1 1 mirror", (-1.5, 0.5, 1.5, 1.5)),
        ("body rect 1 1 1 1 flip move 1 0", (1.5, -1.5, 2.5, 1.5)),
        ("body rect 0 1 1 1 row 3 2 0", (-2.5, 0.5, 2.5, 1.5)),
        ("body rect 0 0 1 1 grid 2 3 2 2", (-1.5, -2.5, 1.5, 2.5)),
        ("line line 0 0 0 -1 around 4", (-1, -1, 1, 1)),
        ("line line 0 0 0 -1 around 3 90", (-1, -1, 1, 0)),
        ("line arc 0 0 1 0 90", (0, -1, 1, 0)),
        ("body sector 0 0 2 1 90 270", (-2, 0, 2, 2)),
        ("body twin 1 0 0 2", (-1, 0, 1, 2)),
        ("body tube .2 0 0 1 0 1 1", (0, -0.1, 1.1, 1)),
        ("hazard stripes 0 0 2 .5 4", (-1, -0.25, 1, 0.25)),
        ("use floor_grate 0 0 4 2 turn 90", (-1, -2, 1, 2)),
        ('body path "M0 0 Q1 2 2 0 z" move 1 0', (1, 0, 3, 1)),
        ('line path "m-1 0 a1 1 0 0 1 2 0"', (-1, -1, 1, 0)),
    ],
)
def test_sketch_line_has_the_expected_bounds(line: str, box: tuple[float, ...]) -> None:
    assert compute_bounds(compile_sketch(line)) == pytest.approx(box, abs=0.002)


@pytest.mark.parametrize("repeat", ["row 9 .3 0", "around 9", "scatter 9 2 2", "row 9 2 0"])
def test_copies_in_one_part_never_overlap(repeat: str) -> None:
    groups = [extract_polygons(part) for part in compile_sketch(f"body rect 0 -.5 1 .6 {repeat}")]
    assert sum(map(len, groups)) == 9
    assert len(groups) == 1 or repeat != "row 9 2 0"
    for group in groups:
        assert shapely.union_all(group).area == pytest.approx(sum(r.area for r in group), abs=0.01)


@pytest.mark.parametrize("kind", compiler.SHADINGS)
@pytest.mark.parametrize("shape", ["rect 0 0 2 .5", "ngon 0 0 1 5", "rect 0 0 .03 .01"])
def test_shading_stays_on_its_shape(kind: str, shape: str) -> None:
    base, *shading = compile_sketch(f"body {shape} {kind}")
    assert {part.role for part in shading} == {"shine", "shade"}
    assert all(
        extract_polygons(base)[0].buffer(0.002).covers(r)
        for part in shading
        for r in extract_polygons(part)
    )


def test_users_symbols_add_to_and_replace_the_built_in_ones(tmp_path: Path) -> None:
    first = write_symbol_file(
        tmp_path, format_symbol_table("body rect 0 0 1 1").replace("thing", "bed"), "a.toml"
    )
    text = format_symbol_table("use bed 0 0 .5", 'Size = [1, 1]\nbulk = "Low"').replace(
        "thing", "Dog-Bed"
    )
    symbols = load_symbols(
        [ROOT / "examples/symbols.toml", first, write_symbol_file(tmp_path, text)]
    )
    assert symbols["bed"].size == (1, 1)
    assert (symbols["dog_bed"].name, symbols["dog_bed"].bulk) == ("Dog bed", "low")
    assert set(symbols) == {*SYMBOLS, "dog_bed", "shrine", "egg_cluster"}
    assert load_symbols()["bed"].size == (0.7, 1.4)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("bdoy rect 0 0 1 1", "Did you mean body?"),
        ("body rcet 0 0 1 1", "Did you mean rect?"),
        ("body rect 0 0 1 1 mirorr", "Did you mean mirror?"),
        ("use pilow 0 0", "Did you mean pillow?"),
        ("use thing 0 0", "not a known symbol"),
        ("rect 0 0 1 1", "needs a role"),
        ("body rect 0 0 1", "rect x y width depth [corner]"),
        ("body rect 0 0 0,5 1", "decimals with a point"),
        ("body rect 0 0 -1 1", "more than 0"),
        ("body rect 0 0 1 +nan", "out of range"),
        ("body rect 0 0 1 1e999", "out of range"),
        ("body poly 0 0 1", "whole points"),
        ("body ngon 0 0 1 2.5", "whole number"),
        ("body rect 0 0 1 1 grid 400 400 0 0", "over 400 copies"),
        ("use reactor 0 0 row 400 0 0", "over 20000"),
        ("body rect 0 0 1 1" + " move 0 0" * 9, "over 8 modifiers"),
        ("body rect 0 0 1 1 soft .1", "poly, twin and tube"),
        ("use bed 0 0 dome", "filled shape"),
        ('body path "L1 1"', "cannot be read"),
        ('body path "M0 0 L1e999 0 L0 1"', "out of range"),
        ("body path", "quoted data is required"),
    ],
)
def test_a_bad_line_names_file_symbol_line_and_fix(tmp_path: Path, line: str, message: str) -> None:
    with pytest.raises(InputError, match=re.escape(message)) as error_info:
        read_symbols(
            write_symbol_file(tmp_path, format_symbol_table(f"body circle 0 0 .5\n{line}"))
        )
    assert "mine.toml: thing.parts, line 2" in str(error_info.value)
    assert error_info.value.fix


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            format_symbol_table("body rect .5 0 1 1"),
            "thing.size: is too small for the art, which needs [2, 1]",
        ),
        (format_symbol_table("# nothing"), "thing.parts: draws nothing"),
        (format_symbol_table("body rect 0 0 1 1", ""), '"size" is missing'),
        (format_symbol_table("body rect 0 0 1 1", "size = [nan, 1]"), "thing.size"),
        (
            format_symbol_table("body rect 0 0 1 1", "size = [1, 1]\nseat = 1"),
            "Did you mean seats?",
        ),
        (
            format_symbol_table("body rect 0 0 1 1", "size = [1, 1]\nbulk = 'tal'"),
            "Did you mean tall?",
        ),
        (format_symbol_table("body rect 0 0 1 1").replace("thing", '"<b>"'), "not a usable id"),
        ("size = [1, 1]", "under a heading"),
        ("", "holds 0 symbols"),
    ],
)
def test_invalid_table_is_rejected_with_a_reason(tmp_path: Path, text: str, message: str) -> None:
    with pytest.raises(InputError, match=re.escape(message)):
        read_symbols(write_symbol_file(tmp_path, text))


NUMBERS = st.lists(st.sampled_from(["0", "1", "2", "3", "-1", ".5", "1e-320", "400"]), max_size=6)


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from([*compiler.POSITIONED_SHAPES, *compiler.POINT_LIST_SHAPES]),
    NUMBERS,
    st.sampled_from(["", *compiler.MODIFIERS]),
    NUMBERS,
)
def test_any_arguments_compile_or_raise_input_error(shape, numbers, modifier, more) -> None:
    argument_count = len(compiler.MODIFIERS.get(modifier, "").split())
    try:
        parts = compile_sketch(
            " ".join(["body", shape, *numbers, modifier, *more[:argument_count]])
        )
    except InputError as error:
        assert error.fix
    else:
        assert all(len(part.path[0]) == 2 for part in parts)


def test_manual_covers_every_keyword() -> None:
    manual = (ROOT / "docs/symbols.md").read_text("utf-8")
    keywords = [
        *compiler.ROLES,
        *compiler.POSITIONED_SHAPES,
        *compiler.POINT_LIST_SHAPES,
        *compiler.MODIFIERS,
    ]
    assert [keyword for keyword in keywords if not re.search(rf"`{keyword}\b", manual)] == []
