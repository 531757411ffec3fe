"""Input files that are damaged, unusually encoded, too large or untrusted."""

import json
import random
import unicodedata
from pathlib import Path

import pytest

import hullplan as api
from hullplan.kinds.assets import AssetLibrary
from hullplan.model.brief import AssetPaths
from hullplan.model.errors import InputError
from hullplan.pipeline.zine_config import read_zine_config
from hullplan.pipeline.zine_manuscript import build_manuscript
from hullplan.publish.zine.prose import extract_plain_text
from hullplan.publish.zine.source.images import read_picture
from hullplan.storage.files import convert_input, read_toml
from hullplan.storage.site_file import encode_site
from hullplan.storage.slug import create_slug
from tests.support.command_results import assert_input_error
from tests.support.fuzzing import (
    TEXT_FILE_CASES,
    collect_rejections,
    generate_shuttle,
    generate_small_site,
    limit_cpu_time,
)
from tests.support.site_file_patching import write_patched_site
from tests.support.svg_input import require_cairo as require_cairo

SITE_TABLE = '[[site]]\nfile = "ship.json"\n'


@pytest.mark.parametrize(
    "name", [name for name in (*TEXT_FILE_CASES, "ship.json") if name != "zine.toml"]
)
@pytest.mark.slow
def test_mutations_of_each_file_are_accepted_or_rejected(run_cli, name):
    """Stop when both outcomes have occurred. The slow tests run many more mutations."""
    outcomes = set()
    for seed in range(1000, 1100):
        outcomes.add("refused" if collect_rejections(name, [seed]) else "used")
        if len(outcomes) == 2:
            break
    assert outcomes == {"refused", "used"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('a = 1\nname =\xa0"Ada"', "no-break spaces"),
        ("a = 1\rb = 2\r", "line endings"),
        ("```toml\na = 1\n```", "backticks"),
        ('kits = ["my\\kits.toml"]', "write / for each backslash"),
        ('[site]\ntext = ["art\\bridge.md"]', r"site.text: .*bridge.md. holds U\+0008"),
        ("name = “Ada”", 'Write name = "Ada"'),
    ],
)
def test_toml_syntax_error_names_its_cause(tmp_path, text, message):
    (tmp_path / "a.toml").write_bytes(text.encode())
    with pytest.raises(InputError, match=message):
        read_toml(tmp_path / "a.toml")


def test_slug_is_independent_of_unicode_normalization():
    assert create_slug(unicodedata.normalize("NFD", " Tërn\xa0Rock")) == create_slug("Tërn Rock")
    assert create_slug("not utf-8 \udcff").startswith("not-utf-8-")


def test_a_message_stays_short_and_keeps_its_cause():
    message = str(InputError(f'"{"x" * 99_999}" is not known', "Mend it."))
    assert len(message) < 1100 and message.endswith('" is not known. Mend it.')


def test_json_syntax_error_names_its_line(run_cli):
    Path("site.json").write_text('{"format": 1,\n"name": "Ærø",\n}', "utf-8")
    assert_input_error(run_cli("check site.json"), "syntax error", "line 3")


@pytest.mark.parametrize(
    ("kind", "key_path", "value", "message"),
    [
        ("ship", "name", " ", "not blank"),
        ("ship", "levels.0.spaces.0.name", "\u200b", "is blank"),
        ("ship", "name", "Two\nlines", "one line"),
        ("ship", "name", "\x1b[32mTern", "control character"),
        ("ship", "levels.0.spaces.0.note", "a\0", "control character"),
        ("ship", "programme.facts", ["\x9b"], "control character"),
        ("ship", "programme.facts", ["x" * 100_001], "more than 100000"),
        ("ship", "levels.0.spaces.0.module", "x" * 61, "more than 60"),
        ("ship", "levels.0.props.0.was", {"symbol": "gone", "at": [9, 9]}, "unknown symbol"),
        ("ship", "programme.kind", "../x", "not those of the kind"),
        ("ship", "programme.ship", None, "not those of the kind"),
        ("ship", "programme.suites.0.rooms", [], "in every suite"),
        ("ship", "programme.suites.0.rooms.0.squares", 10**9, "1 to 2000 squares"),
        ("ship", "programme.ship.links", [{"rooms": ["a", "b"], "kind": "doorway"}], 'berth "a"'),
        ("ship", "programme.ship.berths.0.deck", 10**9, "from 0 to 25"),
        ("ship", "figures.1.ship.berths", [], "every area must have a room"),
        ("ship", "figures.1.ship.areas", ["Fore"] * 40, "more than 10 areas"),
        ("ship", "figures.1.names", {}, "which is missing"),
        ("ship", "figures.0.areas.0.decks", [], "each with decks"),
        ("ship", "figures.0.areas.0.decks.0.level", "gone", 'deck "gone"'),
        ("ship", "figures.0.side_outline", [[1, 1]], "a square or more"),
        ("ship", "figures.0.above_box.2", 1e300, "reaches further"),
        ("ship", "figures.0.side.0.path", [[1]], "malformed path"),
        ("facility", "programme.facility.sectors.0.id", "gone", "has no rooms"),
        ("facility", "programme.facility.sectors.0.die.x", 1e300, "within 5000"),
        ("facility", "figures.0.courses.0.public_name", "", "is blank"),
        ("facility", "programme.facility.links", [], "is in no link"),
        ("facility", "programme.facility.sectors.0.row", 21, "from 1 to 20"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_inconsistent_site_is_rejected(run_cli, kind, key_path, value, message):
    site = generate_shuttle() if kind == "ship" else generate_small_site(kind)
    with pytest.raises(InputError, match=f"site.json: is damaged: .*{message}"):
        api.load(write_patched_site(site, key_path, value))


def test_backslashes_and_line_breaks_are_accepted_in_notes(run_cli):
    note = 'C:\\bin\\u0001 "\\f\\"\n\ttwo'
    site = api.load(write_patched_site(generate_shuttle(), "levels.0.spaces.0.note", note))
    assert site.levels[0].spaces[0].note == note


def test_a_course_that_misses_its_exit_is_a_fault(run_cli):
    file = write_patched_site(
        generate_small_site("facility"), "figures.0.courses.0.stretches.0.exits", []
    )
    assert any("does not meet" in fault.message for fault in api.check(file))


def test_edit_never_saves_an_unloadable_site(run_cli):
    file = write_patched_site(
        generate_small_site("facility"), "programme.facility.links.1.name", ""
    )
    before = Path(file).read_bytes()
    assert_input_error(run_cli(f"edit {file} reroll layout"), "could not be opened again")
    assert Path(file).read_bytes() == before


def test_site_embeds_the_user_symbol_of_a_toppled_prop(run_cli):
    intact_pose = {"symbol": "shrine", "at": [9, 9]}
    document = json.loads(
        Path(
            write_patched_site(generate_shuttle(), "levels.0.props.0.was", intact_pose)
        ).read_text()
    )
    site = convert_input(document, api.Site, None)
    assets = AssetLibrary(
        AssetPaths(symbols=(str(Path(__file__).parents[2] / "examples/symbols.toml"),))
    )
    assert list(assets.select_used_user_symbols(site.levels)) == ["shrine"]


@pytest.fixture
def run_untrusted_zine(run_cli):
    """Return a function that builds a zine whose directory has valid private files next to it."""
    Path("sent").mkdir()
    Path("sent/ship.json").write_bytes(encode_site(generate_shuttle()))
    for name in ("mine", "mine.toml"):
        Path(name).write_text('extends = "ink"')
    Path("mine.md").write_text("Private.")
    Path("sent/font.toml").write_text('[fonts]\nfallback = ["../mine.ttf"]')
    Path("sent/link.md").symlink_to(Path("mine.md").resolve())
    Path("sent/picture.md").write_text("![](..%2Fmine.png)")

    def run_zine(text):
        Path("sent/zine.toml").write_text(text if "[[site]]" in text else f"{text}\n{SITE_TABLE}")
        return run_cli("zine sent/zine.toml -o out")

    return run_zine


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('theme = "sent/../mine"', "not a built-in theme"),
        ('art_theme = "./mine"', "not a built-in theme"),
        ('theme = "../mine.toml"', "outside"),
        ('theme = "font.toml"', "outside"),
        ('copyright = "../mine.md"', "outside"),
        ('copyright = "link.md"', "outside"),
        ('copyright = "picture.md"', "outside"),
        ('copyright = "."', "leads to no file"),
        (f'copyright = "{"x" * 500}.md"', "leads to no file"),
        ('cover = "../mine.png"', "outside"),
        ('order = ["../mine.md", "ship"]', "outside"),
        (SITE_TABLE + 'maps = { deck-a = "../mine.png" }', "outside"),
        ('[[site]]\nfile = "../mine.json"', "outside"),
        *((f'[[site]]\n{key} = "../mine"', "outside") for key in AssetPaths.__struct_fields__),
    ],
    ids=lambda value: value[:40],
)
def test_untrusted_zine_reads_nothing_outside_its_directory(run_untrusted_zine, text, message):
    assert_input_error(run_untrusted_zine(text), message)
    assert not Path("out").exists()


def test_site_file_cannot_reference_another_file(run_cli):
    for key in (*AssetPaths.__struct_fields__, "theme"):
        with pytest.raises(InputError, match=f'"{key}" is not a known key'):
            api.load(write_patched_site(generate_shuttle(), f"brief.{key}", "../mine.toml"))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("maps.toml", "a." * 400_000 + "a = 1", "nested too deeply"),
        ("maps.toml", f'[[map]]\nwith = "{"garage," * 200_000}"', "with: is over 20,000"),
        ("zine.toml", f'blurb = "{"word " * 5000}"\n{SITE_TABLE}', "blurb: is over 20,000"),
        ("zine.toml", f'titel = "a"\n{" " * 50_000}\n{SITE_TABLE}', 'line 1: "titel"'),
        ("mine.md", "a\n" + "[" * 900_000, "line 2: a line is over"),
        ("mine.md", "[[[[[[[[\n" * 90_000, "a block over"),
        ("mine.md", "# A\n" * 20_000, "over 200 chapters"),
        ("kits.toml", "[groups]\n" + "".join(f"g{n} = []\n" for n in range(501)), "over 500"),
    ],
    ids=range(8),
)
def test_oversized_input_is_rejected_before_the_timeout(run_cli, name, text, message):
    Path(name).write_text(text)
    with pytest.raises(InputError, match=message), limit_cpu_time():
        TEXT_FILE_CASES[name][1](Path(name), random.Random(0))


def test_repeated_text_counts_towards_the_length_limit(run_untrusted_zine, monkeypatch):
    monkeypatch.setattr("hullplan.pipeline.zine_manuscript.MAX_TOTAL_CHARACTERS", 1000)
    Path("sent/long.md").write_text("word " * 90)
    assert_input_error(
        run_untrusted_zine('order = ["long.md", "long.md", "long.md", "ship"]'),
        "long.md",
        "over 1,000",
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\r\ntitle: Hold\r\ntags:\r\n  - ship\r\n---\r\nWords.", "Words."),
        ("Warning: cold\n---\n", "Warning: cold"),
    ],
)
def test_front_matter_is_not_printed(run_cli, text, expected):
    Path("ship.md").write_bytes(text.encode())
    Path("zine.toml").write_text(SITE_TABLE + 'text = "ship.md"')
    (chapter,) = build_manuscript(
        read_zine_config(Path("zine.toml"), {}), {"ship": generate_shuttle()}
    ).chapters
    assert extract_plain_text(chapter.text[0].spans) == expected


def load_svg_picture(body):
    head = '<svg xmlns="http://www.w3.org/2000/svg" width="24" height="6">'
    Path("icon.svg").write_text(f"{head}{body}</svg>")
    return read_picture(Path("icon.svg"))


def test_an_svg_under_an_inch_is_a_picture_but_not_a_map(require_cairo, run_cli):
    pixels = load_svg_picture('<path d="M0 0H12V6H0Z" fill="red"/>').pixels
    assert pixels[99, 99].tolist() == [255, 0, 0] and pixels[99, -99].tolist() == [255] * 3
    Path("map.svg").write_text(Path("icon.svg").read_text().replace('"24"', '"24mm"'))
    assert_input_error(run_cli("tile map.svg"), "under one square")


NESTED_SVG_CLONES = "".join(
    f'<g id="g{n}">' + f'<use href="#g{n + 1}"/>' * 10 + "</g>" for n in range(12)
)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('<image width="2" height="2" href="../mine.png"/>', 'links to "mine.png"'),
        ('<use href="../mine.svg#a"/>', 'links to "mine.svg'),
        (NESTED_SVG_CLONES, "counting each clone"),
        ("<g>" * 2000 + "</g>" * 2000, "nested too deeply"),
    ],
    ids=range(4),
)
def test_svg_with_links_or_excessive_nesting_is_rejected(require_cairo, run_cli, body, message):
    with pytest.raises(InputError, match=message):
        load_svg_picture(body)


def test_manifest_with_invalid_utf8_is_rejected(run_cli):
    Path("hullplan-manifest.json").write_bytes(b'{"files": {"\xff": 1}}')
    with pytest.raises(InputError, match="is damaged"):
        api.draw(generate_shuttle(), ".", as_="key")
