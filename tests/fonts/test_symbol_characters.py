"""Common symbols are drawn with no set-up, and a character that no font has is reported."""

import subprocess
import sys
from pathlib import Path

import pypdfium2
import pytest

from hullplan import api
from hullplan.fonts import FontConfig, load_font_set
from hullplan.render.backends.pdf import render_pdf
from hullplan.render.drawing import Drawing, Text
from hullplan.storage.site_file import encode_site
from tests.support.fuzzing import generate_shuttle

SYMBOLS = "☠⚠★☢✓☐→↔⇒─┼╔►⚙"
PALETTE = {"ink": "#000000", "paper": "#ffffff"}


def extract_text(path):
    document = pypdfium2.PdfDocument(Path(path).read_bytes())
    return "".join("".join(page.get_textpage().get_text_range().split()) for page in document)


def render_character(character):
    text = Text(text=character, position=(10, 30), size=24, colour="ink")
    drawing = Drawing(title="a", box=(0, 0, 50, 50), points_per_unit=1, items=(text,))
    pdf = render_pdf([drawing], PALETTE, load_font_set(FontConfig()))
    return pypdfium2.PdfDocument(pdf)[0].render().to_pil().tobytes()


def test_each_symbol_has_a_distinct_glyph():
    characters = SYMBOLS + "漢 "  # the placeholder, and no glyph
    assert len(set(map(render_character, characters))) == len(characters)
    assert render_character("\N{NON-BREAKING HYPHEN}") == render_character("-")


def test_symbols_are_drawn_in_packs_and_zines(run_cli):
    site = api.edit(generate_shuttle(), "note", room=1, text=SYMBOLS)
    site = api.edit(site, "rename-room", room=1, name="☠ Den")
    options = {"as_": "svg,pdf,png", "for_": "gm", "level": "deck-a", "px": 8, "theme": "ink"}
    warnings = []
    paths = api.draw(site, "pack", names=True, report=warnings.append, **options)
    assert not [warning for warning in warnings if "font" in warning]
    assert any(SYMBOLS in extract_text(path) for path in paths if path.suffix == ".pdf")
    assert any("☠" in path.read_text("utf-8") for path in paths if path.suffix == ".svg")

    Path("a.md").write_text("Go ★ ✓ *☐* **⚠** %%secret%%\n\n```\n┌─┐\n```", "utf-8")
    site_table = '[[site]]\nfile = "pack/site.json"\ntext = "a.md"\nomit = ["art", "plans"]'
    Path("zine.toml").write_text(f'art_theme = "ink"\norder = ["site"]\n{site_table}', "utf-8")
    text = extract_text(api.zine("zine.toml", "zine", editions="screen")[0])
    assert SYMBOLS in text and "Go★✓☐⚠┌─┐" in text


def test_missing_character_is_kept_drawn_and_reported_with_its_room(run_cli):
    Path("site.json").write_bytes(encode_site(generate_shuttle()))
    for command in (
        "edit site.json note 1 Keep漢this",
        "draw site.json --as pdf,key --for gm --jobs 1 -o pack",
    ):
        code, output, errors = run_cli(command)
        assert code == 0 and 'room 1 "' in output + errors
        assert 'note: no loaded font has "漢"' in output + errors
    assert any("Keep□this" in extract_text(path) for path in Path("pack").rglob("*.pdf"))
    assert any("Keep漢this" in path.read_text("utf-8") for path in Path("pack").rglob("*.md"))
    with pytest.raises(api.InputError, match=r'room 1 ".*": note: no loaded font has "漢"'):
        api.zine("site.json", "zine")


def test_build_reports_a_missing_character_in_a_room_list(run_cli):
    rooms = 'room = [{ name = "Den 漢", purpose = "lounge" }, "Cockpit"]'
    Path("maps.toml").write_text(
        f'[[map]]\nkind = "ship"\nas = "svg"\nfor = "gm"\n{rooms}', "utf-8"
    )
    code, output, errors = run_cli("build --jobs 1")
    assert code == 0 and '"Den 漢": name: no loaded font has' in output + errors


def test_symbol_fonts_are_loaded_only_for_symbols():
    script = (
        "import sys; from hullplan.fonts import FontConfig, load_font_set\n"
        "for text in 'Café α', '\\u2620':\n"
        "    load_font_set(FontConfig()).measure_width(text, 'body', 1)\n"
        "    print('pymupdf_fonts' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == ["False", "True"]
