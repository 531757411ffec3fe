"""An error names the field, the value and a fix, lists all problems, and has no decoder's text."""

import json
import pickle
import re
import tomllib
from pathlib import Path

import pytest

from hullplan import api
from hullplan.furnish.kits import load_kits
from hullplan.furnish.symbols import load_symbols, read_symbols
from hullplan.model.errors import InputError
from hullplan.pipeline.projects.config import read_project
from hullplan.pipeline.zine_config import read_zine_config
from hullplan.publish.press.pdf_inspection import PdfPageContents, PhotoResolution
from hullplan.publish.press.preflight import PreflightRequirements, _find_paint_faults
from hullplan.rules.ship.table_files import load_ship_tables
from hullplan.storage.files import read_toml
from hullplan.storage.site_file import encode_site
from hullplan.themes import load_theme
from tests.support.fuzzing import generate_shuttle

DECODER_TEXT = re.compile(
    r"Expected |got `|\$\.|Invalid |Object |at line|\(byte|Unescaped|Cannot o"
)


def load_project(path):
    for result in read_project(path):
        if isinstance(result, InputError):
            raise result


LOADERS = {
    "maps": load_project,
    "theme": load_theme,
    "kits": lambda path: load_kits(load_symbols(), [path]),
    "symbols": read_symbols,
    "tables": lambda path: load_ship_tables([path]),
    "zine": lambda path: read_zine_config(path, {}),
}


def capture_message(function, *arguments, **keywords):
    with pytest.raises(InputError) as raised:
        function(*arguments, **keywords)
    message = str(pickle.loads(pickle.dumps(raised.value)))  # as a worker process sends it
    assert not DECODER_TEXT.search(message)
    return message


@pytest.mark.parametrize(
    ("file_type", "text", "expected"),
    [
        (
            "maps",
            '[[map]]\nrooms = "many"\ngrid = "maybe"\nthme = "ink"',
            ['rooms: "many" is not valid. Use a whole number', "true or false", "mean theme?"],
        ),
        (
            "maps",
            '[[map]]\nroom = [{name = "Hangar", size = 30000}, {name = "Lab", hidden = "x"}]',
            ['room "Hangar": size: 30000 is out of range', 'room "Lab": hidden: "x"'],
        ),
        ("maps", '[[map]]\ntheme = "themes\\rust.toml"', ["backslash", '"themes/rust.toml"']),
        ("maps", '[[map]]\nkits = "kits\\tavern.toml"', ["backslash", '"kits/tavern.toml"']),
        ("maps", '[[map]]\ntheme = "C:\\Users\\a.toml"', ["line 2", "write / for each backslash"]),
        ("maps", "[map]\n[map]", ["line 2: `[map]` repeats a table"]),
        ("maps", '[[map]]\nname = "Ada\nseed = "a"', ["line 2", "no closing quote"]),
        ("maps", '[[map]]\nwith = ["a" "b"]', ["line 2", "comma"]),
        (
            "theme",
            '[palette]\nink = "red"\n[elements]\nwall = {width = 9, fill = "x", widht = 1}',
            ['"red" is not a colour', "width: 9 is out of range", "palette", "mean width?"],
        ),
        (
            "kits",
            '[kits.mess]\nfinish = 3\n[areas]\na = "b"',
            ["kits.mess.finish: 3 is not valid", 'areas.a: "b" is not valid'],
        ),
        (
            "symbols",
            '[a]\nsize = [1, 99]\nparts = ""\n[b]\nsize = [1]\nparts = ""',
            ["a.size, item 2: 99 is out of range", "b.size: [1] is not valid"],
        ),
        (
            "tables",
            '[ship_type]\nrows = [{result = "A", size = "big"}, {result = "B", size = 999}]',
            ['row 1: size: "big"', "row 2: size: 999 is out of range"],
        ),
        (
            "zine",
            'pages = "lots"\n[[site]]\nrooms = 1.5',
            ['line 1: pages: "lots"', "line 3: site 1: rooms: 1.5"],
        ),
    ],
)
def test_error_lists_each_problem_of_a_file(tmp_path, file_type, text, expected):
    (path := tmp_path / "a.toml").write_text(text, "utf-8")
    message = capture_message(LOADERS[file_type], path)
    assert message.count("a.toml: ") == 1
    assert [part for part in expected if part not in message] == []


def test_suggested_toml_lines_are_valid(tmp_path):
    lines = ["kind = ship", "grid = True", "name: “Ada”", "as written = true", 'as = "a", "b"']
    (path := tmp_path / "a.toml").write_text("\n".join([*lines, "px = 070"]), "utf-8")
    corrections = re.findall("Write (.*)", capture_message(read_toml, path))
    expected = {"kind": "ship", "grid": True, "name": "Ada", "as_written": True}
    assert tomllib.loads("\n".join(corrections)) == expected | {"as": ["a", "b"], "px": 70}


def test_keyword_and_edit_errors_name_the_field_and_value():
    assert 'population: "ten"' in capture_message(api.roll, "colony", population="ten")
    message = capture_message(
        api.edit, generate_shuttle(), "add-door", room=1, width=40, locked="maybe"
    )
    assert "width: 40 is out of range. Use a whole number from 1 to 10" in message
    assert 'locked: "maybe"' in message


def test_site_file_errors_name_the_entity(run_cli):
    content = encode_site(generate_shuttle())
    site = json.loads(content)
    level = site["levels"][0]
    level["spaces"][0]["name"], site["brief"]["rooms"] = None, "12"
    Path("site.json").write_text(json.dumps(site), "utf-8")
    code, _, message = run_cli("draw site.json")
    assert code == 2 and not DECODER_TEXT.search(message)
    assert f'\n- levels "{level["id"]}": spaces "{level["spaces"][0]["id"]}": name: null' in message
    assert '\n- brief.rooms: "12" is not valid. Remove the quotes' in message
    Path("site.json").write_bytes(content[:500])
    assert "ends early" in capture_message(api.load, "site.json")


@pytest.mark.parametrize("ppi", [293, 289, 200, 72])
def test_suggested_picture_width_is_sufficient(ppi):
    contents = PdfPageContents(photos=[PhotoResolution("a.png", ppi)])
    [(_, fix)] = _find_paint_faults(
        contents, PreflightRequirements(sides=(), margin=0, min_ppi=300)
    )
    percent = int(re.search(r"(\d+)% wider", fix)[1])
    assert 300 <= ppi * (1 + percent / 100) < 304
