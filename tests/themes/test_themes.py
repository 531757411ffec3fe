"""Built-in themes and users' theme files."""

import shutil
from pathlib import Path
from typing import get_args

import pytest

from hullplan.fonts.face import load_face
from hullplan.model.errors import InputError
from hullplan.model.symbol import PaintRole
from hullplan.themes import BUILT_IN_THEMES, load_theme
from hullplan.themes.theme import NO_COLOUR, ThemeElement

ROOT = Path(__file__).parents[2]


def load_theme_text(directory, text):
    (directory / "mine.toml").write_text(text, encoding="utf-8")
    return load_theme(directory / "mine.toml")


def compute_luminance(colour):
    red, green, blue = ((value / 255) ** 2.2 for value in bytes.fromhex(colour[1:]))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("name", BUILT_IN_THEMES)
def test_every_role_is_painted(name):
    theme = load_theme(name)

    assert set(theme.elements) == set(get_args(ThemeElement))
    assert set(theme.roles) == set(get_args(PaintRole))
    for role in set(get_args(PaintRole)) - {"shine", "shade"}:
        assert any(
            (paint_style.fill, paint_style.stroke) != (NO_COLOUR, NO_COLOUR)
            for paint_style in theme.roles[role]
        ), role
    for role in ("line", "bar", "marking"):
        assert all(paint_style.fill == NO_COLOUR for paint_style in theme.roles[role])


@pytest.mark.parametrize("name", BUILT_IN_THEMES)
def test_text_and_pips_have_sufficient_contrast(name):
    theme = load_theme(name)
    pairs = [("ink", "paper"), ("muted", "paper"), ("accent", "paper"), ("badge_text", "badge")]
    pairs += [("pip", theme.elements[f"security_{n}"][0].fill) for n in (1, 2, 3)]

    for pair in pairs:
        dark, light = sorted(compute_luminance(theme.palette[colour]) for colour in pair)
        assert (light + 0.05) / (dark + 0.05) > (2 if pair[0] == "pip" else 4.5), pair


@pytest.mark.parametrize("name", BUILT_IN_THEMES)
def test_line_weights_decrease_from_wall_to_prop_to_grid(name):
    theme = load_theme(name)
    wall = max(
        paint_style.width for paint_style in theme.elements["wall"] if paint_style.opacity == 1
    )

    assert wall > 3 * theme.roles["body"][0].width
    assert theme.roles["body"][0].width > theme.elements["grid"][0].width


def test_photocopy_has_only_black_and_white():
    theme = load_theme("photocopy")
    paint_styles = [
        paint_style for paint in (theme.elements | theme.roles).values() for paint_style in paint
    ]

    assert set(theme.palette.values()) == {"#000000", "#ffffff"}
    assert {paint_style.opacity for paint_style in paint_styles} == {1}


def test_built_in_names_ignore_case():
    assert load_theme(" Deck") is load_theme("deck")


def test_the_example_changes_only_what_it_names():
    rust, deck = load_theme(ROOT / "examples/rust.toml"), load_theme("deck")

    assert rust.name == "rust"
    assert rust.palette["armour"] == "#8a5a3c" != deck.palette["armour"]
    assert (rust.effects.wear, rust.effects.light) == (1, deck.effects.light)
    assert rust.get_floor_style("hub", "corridor").material == "tread"
    assert (
        rust.get_floor_style("hub", "corridor").colour
        == deck.get_floor_style("hub", "corridor").colour
    )
    assert rust.roles == deck.roles


def test_table_updates_the_first_paint_style_and_list_replaces_all(tmp_path):
    theme = load_theme_text(
        tmp_path,
        'Extends = "DECK"\n[palette]\n"Hot Pink" = "#F0a"\n[elements]\n'
        'wall = { stroke = "hot-pink" }\npipe = [{ stroke = "ink" }]\npost = { fill = "none" }',
    )
    deck = load_theme("deck")

    assert theme.palette["hot_pink"] == "#ff00aa"
    assert theme.elements["wall"][0].stroke == "hot_pink"
    assert theme.elements["wall"][0].width == deck.elements["wall"][0].width
    assert theme.elements["wall"][1:] == deck.elements["wall"][1:]
    assert len(theme.elements["pipe"]) == 1
    assert theme.elements["post"][0].fill == NO_COLOUR


def test_an_unknown_purpose_gets_the_default_floor():
    deck = load_theme("deck")

    assert deck.get_floor_style("unknown_purpose", "room") == deck.floors["default"]


def test_a_font_is_found_beside_the_theme(tmp_path):
    shutil.copy(load_face("fira-sans").path, tmp_path / "own.ttf")

    theme = load_theme_text(tmp_path, '[fonts]\ntitle = "own.ttf"')

    assert Path(theme.fonts.title) == (tmp_path / "own.ttf").resolve()


@pytest.mark.parametrize(
    ("text", "field", "message"),
    [
        ('extends = "dek"', "extends", "Did you mean deck?"),
        ("", "", "has no settings"),
        ("[pallete]", "", "Did you mean palette?"),
        ('[palette]\nink = "black"', "palette.ink", "#b7410e"),
        ("[palette]\nink = 0", "palette.ink", "not a colour"),
        ('[elements]\nhull = { stroke = "inc" }', "elements.hull.stroke", "Did you mean ink?"),
        ('[elements]\nhull = { stroke = "#ff0000" }', "elements.hull.stroke", "under [palette]"),
        ("[elements]\nwals = {}", "elements", "Did you mean wall?"),
        ("[elements]\nwall = { widht = 1 }", "elements.wall", "Did you mean width?"),
        ("[elements]\nwall = { width = nan }", "elements.wall.width", "0.001"),
        ("[elements]\nwall = { width = inf }", "elements.wall.width", "2"),
        ("[elements]\nwall = { dash = [0.001] }", "elements.wall", "at least 0.05"),
        ('[elements]\nwall = "ink"', "elements.wall", "braces"),
        ("[elements]\nwall = [" + "{}," * 9 + "]", "elements.wall", "at most 8"),
        ("[roles]\nbdoy = {}", "roles", "Did you mean body?"),
        ('[floors]\nmess = { material = "tyle" }', "floors.mess.material", "Did you mean tile?"),
        ('[floors]\nmess = { colour = "none" }', "floors.mess.colour", "not in the palette"),
        ('[floors]\nmess = { others = ["puce"] }', "floors.mess.others", "not in the palette"),
        ('[grounds.rock]\nlandform = "dunes"', "grounds.rock", '"low", "high"'),
        ("[grounds.swamp]", "grounds", "jungle"),
        ("[effects]\nwear = 3", "effects.wear", "1"),
        ('[fonts]\nbody = "arial"', "fonts.body", "fira-sans"),
        ('[fonts]\nbody = "gone.ttf"', "fonts.body", "cannot be read"),
        ('[fonts]\nbody = "mine.toml"', "fonts.body", "TrueType"),
        ('[fonts]\nfallback = ["../up.ttf"]', "fonts.fallback", "outside"),
    ],
)
def test_error_names_file_field_and_fix(tmp_path, text, field, message):
    with pytest.raises(InputError) as error_info:
        load_theme_text(tmp_path, text)

    assert (error_info.value.file, error_info.value.field) == (tmp_path / "mine.toml", field)
    assert error_info.value.fix
    assert message in str(error_info.value)


def test_an_unknown_name_lists_the_built_in_themes():
    with pytest.raises(InputError, match="Did you mean blueprint"):
        load_theme("bluprint")


def test_the_manual_lists_every_element():
    manual = (ROOT / "docs/themes.md").read_text(encoding="utf-8")

    assert [name for name in get_args(ThemeElement) if f"`{name}`" not in manual] == []
