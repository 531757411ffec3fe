"""Zines built from authors' TOML and Markdown files, valid and invalid."""

import os
import subprocess
import sys
from pathlib import Path

import pypdfium2
import pytest
from msgspec.structs import replace
from PIL import Image

from hullplan import api
from hullplan.pipeline.zine_config import read_zine_config
from hullplan.pipeline.zine_manuscript import build_manuscript
from hullplan.publish.zine.prose import extract_plain_text
from hullplan.storage.site_file import encode_site
from tests.support.pdf_page_text import extract_page_texts
from tests.support.sites import generate_cached_site

ZINE_HEADER = 'title = "Test"\nart_theme = "ink"\n'
SITE_TABLE = '[[site]]\nfile = "ship.json"\ntext = "ship.md"\n'


@pytest.fixture(scope="module")
def ship():
    return generate_cached_site("zine", kind="ship", type="small transport shuttle")


@pytest.fixture(scope="module")
def room(ship):
    return next(space for level in ship.levels for space in level.spaces if space.key)


@pytest.fixture
def write_sources(run_cli, ship):
    def write_files(text="Words.", head="", site=""):
        Path("ship.json").write_bytes(encode_site(ship))
        Path("ship.md").write_text(text, "utf-8")
        Path("zine.toml").write_text(ZINE_HEADER + head + SITE_TABLE + site, "utf-8")

    return write_files


def test_the_author_orders_supplies_replaces_and_omits(run_cli, write_sources, room):
    for name, colour in (("cover", "red"), ("map", "blue")):
        Image.new("RGB", (900, 1200), colour).save(f"{name}.png")
    Path("rights.md").write_text("All rights mine.", "utf-8")
    Path("end.md").write_text("# The end\n\n![A plate](map.png)", "utf-8")
    write_sources(
        f"> Aloud <b>&amp;</b> [site](http://example.invalid)\n\n|a|b|\n|-|-|\n"
        f"|[[{room.id}|the den]]|*two*|\n\n## [[{room.id}]]\n\nMy own words.",
        'cover = "cover.png"\ncopyright = "rights.md"\norder = ["end.md", "ship"]\n',
        'omit = ["exits", "distances"]\nmaps = { deck-a = "map.png" }\n',
    )

    assert run_cli("zine zine.toml --editions screen -o out")[0] == 0
    pages = extract_page_texts("out/test-screen.pdf")
    all_text = " ".join(pages)
    assert "All rights mine." in pages[1] and "THE END" in pages[2]
    for phrase in ("Aloud <b>&</b> site", f"the den ({room.key})", "My own words.", "A plate"):
        assert phrase in all_text
    for phrase in (room.description[:20], "DISTANCES", "CREDITS", "CONTENTS", "door to"):
        assert phrase not in all_text
    document = pypdfium2.PdfDocument(Path("out/test-screen.pdf").read_bytes())
    pictures = [page.render(scale=0.1).to_pil().convert("RGB") for page in document]
    assert pictures[0].getpixel((20, 30)) == (255, 0, 0)
    assert any((0, 0, 255) in dict(map(reversed, p.getcolors(9999))) for p in pictures[3:])


def test_references_follow_renumbering(write_sources, ship, room):
    write_sources(f"See [[{room.name.upper()}]].")
    levels = (
        replace(v, spaces=tuple(replace(s, key=s.key and s.key + 40) for s in v.spaces))
        for v in ship.levels
    )
    zine = read_zine_config(Path("zine.toml"), {})

    for site, key in ((ship, room.key), (replace(ship, levels=tuple(levels)), room.key + 40)):
        (chapter,) = build_manuscript(zine, {"ship": site}).chapters
        assert extract_plain_text(chapter.text[0].spans) == f"See {room.name} ({key})."


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ({"text": "One\n\ntwo\n[[Ballroom]]"}, 'ship.md: line 4: "Ballroom" is not a room'),
        ({"text": "One\n\n![](gone.png)"}, "ship.md: line 3: gone.png"),
        ({"text": "![](https://example.invalid/a.png)"}, "URLs are not fetched"),
        ({"text": "![](../a.png)"}, "outside the zine's directory"),
        ({"text": "|a|\n|-|\n|1|2|"}, "ship.md: line 3: this row has more cells"),
        ({"text": "One\n\n漢"}, "ship.md: line 3: "),
        ({"head": 'titel = "x"\n'}, 'zine.toml: line 3: "titel" is not a known option'),
        ({"site": "\nSeeed = 1\n"}, 'zine.toml: line 7: site 1: "seeed" is not a known'),
        ({"head": 'cover = "gone.png"\n'}, 'line 3: cover: there is no file "gone.png"'),
        ({"head": 'order = [\n"ship",\n"credtis",\n]\n'}, "line 5: order: "),
        ({"head": 'order = ["contents"]\n'}, '"ship" is left out'),
        ({"head": "pages = 10\n"}, "line 3: pages: 10 pages cannot be bound"),
        ({"site": 'omit = ["plan"]\n'}, "Did you mean plans?"),
        ({"site": 'seed = "x"\n'}, "a saved site takes no generation options"),
    ],
)
def test_error_names_its_file_and_line_and_writes_nothing(run_cli, write_sources, sources, message):
    write_sources(**sources)
    exit_code, _, errors = run_cli("zine zine.toml -o out")

    assert exit_code == 2 and message in " ".join(errors.split())
    assert not Path("out").exists()


def test_a_build_skips_a_zine_until_its_prose_changes(run_cli, write_sources):
    write_sources("First draft.", site='omit = ["art", "plans", "handouts"]\n')
    Path("maps.toml").write_text('[[zine]]\nfile = "zine.toml"\neditions = "screen"\n', "utf-8")
    pdf = Path("build/zine/test-screen.pdf")

    assert run_cli("build --jobs 1")[0] == 0
    modified_time = pdf.stat().st_mtime_ns
    assert run_cli("build --jobs 1")[0] == 0 and pdf.stat().st_mtime_ns == modified_time
    Path("ship.md").write_bytes("\ufeff#\xa0Title\r\nSecond\r\ndraft.\r\n".encode())
    assert run_cli("build --jobs 1")[0] == 0
    assert "TITLE Second draft." in " ".join(extract_page_texts(pdf))


def test_a_site_in_memory_and_its_file_in_another_process_give_equal_bytes(write_sources, ship):
    write_sources()
    ship = replace(ship, name="The *Very* [[Long]] <Name> | of {a} Place_ " * 3)
    Path("ship.json").write_bytes(encode_site(ship))
    (local_path,) = api.zine(ship, "mine", editions="booklet", paper="letter", art_theme="ink")
    line = "zine ship.json -o theirs --editions booklet --paper letter --art-theme ink"
    command = [sys.executable, "-m", "hullplan", *line.split()]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": "7"})

    assert local_path.read_bytes() == Path("theirs", local_path.name).read_bytes()
    assert pypdfium2.PdfDocument(local_path.read_bytes())[0].get_size() == (792, 612)
