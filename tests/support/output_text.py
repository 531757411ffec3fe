import json
import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import lxml.html
from markdown_it import MarkdownIt

import hullplan as api
from tests.support.pdf_page_text import extract_page_texts

MARKUP_NAME = """../<b>"a'&amp;</b>]]>*c*[d](e)|\\f){0}%s"""
EMOJI_NAME = "../🚀 <b>"
SAFE_FILE_NAME = re.compile(r"[a-z0-9][a-z0-9-]*(\.[a-z0-9]+)?")


def build_site_with_text(text, padding=""):
    """Return a ship with `text` in five fields, each prefixed with the field's number."""
    site = api.roll("ship", size=0, seed=f"1{text}{padding}"[:500], name=f"2{text}{padding}"[:500])
    room = next(space.key for space in site.levels[0].spaces if space.key)
    label = {"text": f"5{text}{padding}"[:500], "at": "1,1", "players": True}
    edits = [
        {"op": "rename-room", "room": room, "name": f"3{text}{padding}"[:120]},
        {"op": "note", "room": room, "text": f"4{text}{padding}"},
        {"op": "add-label", **label},
    ]
    return api.edit(site, edits)


def extract_file_text(path):
    """Return the text that a reader of the format of `path` would show."""
    match path.suffix:
        case ".svg":
            return " ".join(ElementTree.parse(path).getroot().itertext())
        case ".pdf":
            return " ".join(extract_page_texts(path))
        case ".md":
            html = MarkdownIt("commonmark").enable("table").render(path.read_text("utf-8"))
            return _extract_html_text(html)
        case ".zip":
            return _extract_foundry_text(zipfile.ZipFile(path))
        case ".json" | ".dd2vtt":
            return " ".join(v for v in json.loads(path.read_bytes()).values() if isinstance(v, str))
    return ""


def _extract_html_text(html):
    page = lxml.html.fromstring(html)
    assert not page.xpath("//b | //a | //img | //script")
    return page.text_content()


def _extract_foundry_text(module):
    assert not any(".." in name or name.startswith("/") for name in module.namelist())
    log = module.read(next(name for name in module.namelist() if name.endswith(".log")))
    batch = b"".join(log[offset + 7 : offset + 32768] for offset in range(0, len(log), 32768))
    adventure = json.loads(batch[batch.index(b'{"_id":') :])
    manifest = json.loads(module.read(next(n for n in module.namelist() if "module.json" in n)))
    pages = [page["text"]["content"] for entry in adventure["journal"] for page in entry["pages"]]
    html = [*pages, manifest["description"], adventure["description"], adventure.get("caption", "")]
    titles = [page["name"] for entry in adventure["journal"] for page in entry["pages"]]
    # Foundry does not always escape a title, so those have look-alike brackets.
    title_text = " ".join([adventure["name"], *titles])
    assert not re.search("[<>]", title_text)
    title_text = title_text.replace("‹", "<").replace("›", ">")
    return " ".join(
        [title_text, *(_extract_html_text(f"<div>{fragment}</div>") for fragment in html)]
    )


def assert_text_in_outputs(paths, text, expected):
    """Assert that `paths` are safely named and contain `text`.

    `expected` maps a file suffix to the numbers of the fields whose text must appear.
    """
    assert sorted(path for path in Path().rglob("*") if path.is_file()) == sorted(
        [*paths, paths[0].parents[-2] / "hullplan-manifest.json"]
    )
    assert all(SAFE_FILE_NAME.fullmatch(part) for path in paths for part in path.parts)
    for suffix in {path.suffix for path in paths} | set(expected):
        actual = " ".join(extract_file_text(path) for path in paths if path.suffix == suffix)
        for number in expected.get(suffix, ""):
            assert _normalize_text(number + text) in _normalize_text(actual), (suffix, number)


def _normalize_text(text):
    return "".join(text.split()).casefold().replace("’", "'")  # a zine curls its apostrophes
