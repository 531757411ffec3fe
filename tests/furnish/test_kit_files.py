"""Built-in kit files are valid, and user kit files load or raise a specific error."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from hullplan.furnish.kits import load_kits, read_built_in_files, validate_kit_file
from hullplan.furnish.level import furnish_level
from hullplan.model.errors import InputError
from tests.support.furnished_rooms import (
    KITS,
    MAIN_USES,
    ROOM_PURPOSES,
    SYMBOLS,
    assert_valid_furnishing,
    build_room_level,
)

EXAMPLE_KITS_PATH = Path(__file__).parents[2] / "examples" / "kits.toml"


def write_kit_file(directory: Path, text: str) -> Path:
    path = directory / "mine.toml"
    path.write_text(text, "utf-8")
    return path


def list_placed_symbols(path: Path, purpose: str, seed: int = 1, use: str = "ore") -> list[str]:
    """Furnish a room of `purpose` with the kits in `path` and return its props' symbol names."""
    kits = load_kits(SYMBOLS, [path])
    level = furnish_level(
        build_room_level(purpose, (8, 7), seed), kits, seed="s", use=use, world="ice"
    )
    assert_valid_furnishing(level)
    return [prop.symbol for prop in level.props]


def test_built_in_files_pass_user_file_validation() -> None:
    assert read_built_in_files()
    for path, file in read_built_in_files().items():
        validate_kit_file(KITS, file, path)


@pytest.mark.parametrize("purpose", ROOM_PURPOSES)
def test_every_purpose_has_three_arrangements_in_every_use(purpose: str) -> None:
    first_steps = [KITS.get_step(lines[0]) for lines in KITS.get_kit(purpose).arrangements.values()]
    for use in MAIN_USES:
        applicable_steps = [
            h
            for h in first_steps
            if h.verb != "only" or h.is_applicable(40, use.replace(" ", "_"), "ice")
        ]
        assert len(applicable_steps) >= 3, use


def test_the_example_adds_and_removes_arrangements_and_adds_a_purpose() -> None:
    arrangements = load_kits(SYMBOLS, [EXAMPLE_KITS_PATH]).get_kit("lounge").arrangements
    assert {"tea_room", "parlour"} <= arrangements.keys()
    assert "cinema" not in arrangements
    assert "cinema" in load_kits(SYMBOLS).get_kit("lounge").arrangements
    assert any(
        "core_samples" in list_placed_symbols(EXAMPLE_KITS_PATH, "lounge", seed)
        for seed in range(4)
    )
    assert list_placed_symbols(EXAMPLE_KITS_PATH, "chapel").count("bench") >= 4


def test_case_hyphens_and_spaces_do_not_matter(tmp_path: Path) -> None:
    text = '[Kits.Den.Arrangements]\nA = [" Center  Pool-Table ", "WALL Desk + Chair N = 2 gap=.5"]'
    assert sorted(list_placed_symbols(write_kit_file(tmp_path, text), "den")) == sorted(
        ["pool_table", *["desk", "chair"] * 2]
    )


def test_steps_are_limited_by_use_and_world(tmp_path: Path) -> None:
    steps = '"wall desk use=black-ops", "wall safe use=!black_ops,ore", "wall sofa world=ice"'
    path = write_kit_file(tmp_path, f"[kits.den.arrangements]\na = [{steps}]")
    assert list_placed_symbols(path, "den", use="black ops") == ["desk", "sofa"]
    assert list_placed_symbols(path, "den", use="cargo") == ["safe", "sofa"]


def test_kit_with_excessive_counts_leaves_the_room_walkable(tmp_path: Path) -> None:
    steps = (
        '"rows crate gap=0 upto=1", "wall crate_stack n=500 upto=1", "scatter crate n=500 upto=1"'
    )
    assert (
        len(
            list_placed_symbols(
                write_kit_file(tmp_path, f"[kits.den.arrangements]\na = [{steps}]"), "den"
            )
        )
        > 10
    )


def test_error_names_a_purpose_without_a_kit() -> None:
    with pytest.raises(InputError, match='"aviary"'):
        furnish_level(build_room_level("aviary", (5, 5), 1), KITS, seed="s", use="ore", world="ice")


@pytest.mark.parametrize(
    ("step", "expected_message"),
    [
        ("wal desk", "Did you mean wall?"),
        ("", "is not a placement verb"),
        ("wall", "from 1 to 40 pieces"),
        ("wall desc", "Did you mean desk?"),
        ("wall desk+", '"" is not a symbol'),
        ("wall desk@45", '"desk@45" is not a symbol'),
        ("wall goods+chair", "A set cannot be joined"),
        ("wall desk*.1", "at least 0.5"),
        ("wall desk unless=desc", "Did you mean desk?"),
        ("wall desk n=0", "n: "),
        ("wall desk n=99999999999999999999", "n: "),
        ("wall desk gap=nan", "gap: "),
        ("wall desk gap=inf", "gap: "),
        ("wall desk gapp=1", "Did you mean gap?"),
        ("wall desk n=1 n=2", "twice"),
        ("wall desk at=fra", "Did you mean far?"),
        ("wall desk use=prisn", "Did you mean prison?"),
        ("ring desk", "n="),
        ("wall desk n=beds", "has no beds"),
        ("outside desk", "cannot be used here"),
    ],
)
def test_invalid_step_error_names_file_field_and_fix(
    tmp_path: Path, step: str, expected_message: str
) -> None:
    path = write_kit_file(tmp_path, f'[kits.mess.arrangements]\nmine = ["wall bin", "{step}"]')
    with pytest.raises(InputError) as raised:
        load_kits(SYMBOLS, [path])
    assert str(raised.value).startswith(f"{path}: kits.mess.arrangements.mine[1]: ")
    assert expected_message in str(raised.value)
    assert raised.value.fix


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("", "holds no kit"),
        ("[kit.mess]", "Did you mean kits?"),
        ("kits = 3", "kits: "),
        ("[kits.mess]\nfinnish = []", "kits.mess: .*Did you mean finish"),
        ('[kits.mess]\nfinish = "wall bin"', "kits.mess.finish: "),
        ('[kits.mess]\nareas = ["storez"]', "Did you mean stores"),
        ('[kits.den]\nfinish = ["wall bin"]', "kits.den: has no arrangement"),
        ('[groups]\ng = ["desk 0 0", "desk 0.5 0"]', "groups.g: .* overlaps"),
        ('[groups]\ng = ["desk 0 nan"]', "groups.g: .* not a member"),
        ('[groups]\ng = ["desk 0 1000"]', "at most 30"),
        ('[groups]\ng = ["g 0 0"]', '"g" is not a symbol'),
        ("[groups]\ng = []", "is empty"),
        ('[groups]\ndesk = ["bin 0 0"]', "symbol's name"),
        ('[sets.s]\nore = "bin"', '"any"'),
        ('[sets.s]\nany = "s"', '"s" is a set'),
        ('[sets.crate_block]\nany = "bin"', "a name that no symbol or group has"),
        ('[sets.s]\nany = "bin"\noar = "bin"', "is not a main use"),
    ],
)
def test_invalid_kit_file_error_names_file_and_cause(
    tmp_path: Path, text: str, expected_message: str
) -> None:
    with pytest.raises(InputError, match=expected_message) as raised:
        load_kits(SYMBOLS, [write_kit_file(tmp_path, text)])
    assert "mine.toml" in str(raised.value)


def test_a_larger_symbol_does_not_make_a_built_in_group_overlap() -> None:
    symbols = {**SYMBOLS, "double_bed": replace(SYMBOLS["double_bed"], size=(1.8, 1.6))}
    members = load_kits(symbols).get_piece("master_bed").members
    assert [member.names[0] for member in members] == ["rug", "double_bed"]
    assert len(KITS.get_piece("master_bed").members) == 4
