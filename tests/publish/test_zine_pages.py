"""Zine pages, for the sample and for each kind of site without prose."""

import io
import re
from pathlib import Path

import pikepdf
import pypdfium2
import pytest
from msgspec.structs import replace

from hullplan.model.errors import InputError
from hullplan.pipeline.generation.generator import generate_site
from hullplan.pipeline.zine_config import read_zine_config
from hullplan.pipeline.zine_manuscript import build_manuscript
from hullplan.publish.press.editions import render_edition_files
from hullplan.publish.press.publication import PrintOptions
from hullplan.publish.zine.booklet import typeset_booklet
from hullplan.publish.zine.flow_boxes import FlowBox, fill_column
from hullplan.publish.zine.pamphlet import typeset_pamphlet
from hullplan.publish.zine.typesetter import SECTION_SIZE
from hullplan.render.drawing import Group, Text
from tests.support.sites import generate_cached_site

EXAMPLES = Path(__file__).parents[2] / "examples" / "zine"
FAST_OPTIONS = {"art_theme": "ink"}  # painted art takes most of the time
SITE_IDS = ("station", "ship", "mine", "annex")


def generate_sites(zine):
    return {
        site_config.id: generate_site(site_config.brief, site_config.asset_paths)
        for site_config in zine.sites
    }


def build_single_site_manuscript(site, **options):
    return build_manuscript(read_zine_config(site, FAST_OPTIONS | options), {"site": site})


def iter_texts(items, y_offset=0):
    """Yield (baseline y, text) pairs, skipping maps, which are clipped groups."""
    for item in items:
        if isinstance(item, Text):
            yield y_offset + item.position[1], item
        elif isinstance(item, Group) and not item.clip:
            yield from iter_texts(item.items, y_offset + item.position[1])


def extract_text(page):
    return " ".join(" ".join(text.text for _, text in iter_texts(page.drawing.items)).split())


def list_numbered_rooms(site):
    return [s for level in site.levels for s in level.spaces if s.key is not None]


@pytest.fixture(scope="module")
def sites():
    return generate_sites(read_zine_config(EXAMPLES / "say-when.toml", {}))


@pytest.fixture(scope="module")
def sample_booklet(sites):
    return typeset_booklet(
        build_manuscript(read_zine_config(EXAMPLES / "say-when.toml", FAST_OPTIONS), sites)
    )


@pytest.fixture(scope="module")
def screen_pdf(sample_booklet):
    ((_, pdf),) = render_edition_files(sample_booklet, "screen", PrintOptions())
    return pdf


@pytest.fixture(scope="module")
def site_booklets(sites):
    return {
        name: typeset_booklet(build_single_site_manuscript(site)) for name, site in sites.items()
    }


def test_the_sample_has_every_kind_and_all_of_its_prose(sites, screen_pdf):
    document = pypdfium2.PdfDocument(screen_pdf)
    printed = re.sub(r"\W", "", "".join(p.get_textpage().get_text_range() for p in document))

    assert len({site.programme.kind for site in sites.values()}) == 4
    assert len(document) >= 16 and len(document) % 4 == 0
    checked = 0
    for name in ("opening", *SITE_IDS, "endings"):
        prose = (EXAMPLES / f"{name}.md").read_text("utf-8")
        for run in re.findall(
            r"(?:[a-z]+ ){4}", re.sub(r"\[\[.*?\]\]|^#.*", "/", prose, flags=re.M)
        ):
            checked += 1
            halves = run.split()[:2], run.split()[2:]  # a page may turn between any two words
            assert any("".join(half) in printed for half in halves), run
    assert checked > 300


def test_bookmarks_and_contents_lead_to_their_chapters(sites, sample_booklet, screen_pdf):
    with pikepdf.open(io.BytesIO(screen_pdf)) as pdf, pdf.open_outline() as outline:
        titles = [entry.title for entry in outline.root]
    starts = {
        title: n for n, page in enumerate(sample_booklet.pages) for _, title in page.bookmarks
    }

    names = [site.name for site in sites.values()]
    assert titles.pop(0) == "Contents"
    assert titles == ["The water talks", *names, "Last words", "Handouts", "Credits"]
    for title in titles:
        assert f"{title} {starts[title] + 1} " in extract_text(sample_booklet.pages[2]) + " "
        assert starts[title] in [link.page_index for link in sample_booklet.pages[2].links]
        assert title.upper() in extract_text(sample_booklet.pages[starts[title]])


@pytest.mark.parametrize("name", SITE_IDS)
def test_site_without_prose_gives_a_complete_booklet(name, sites, site_booklets):
    site, pages = sites[name], site_booklets[name].pages
    all_text = " ".join(map(extract_text, pages))

    assert len(pages) % 4 == 0
    assert site.name.upper() in extract_text(pages[0])
    for part in ("CONTENTS", "WHAT HAS HAPPENED", "KEYCARDS", "DISTANCES", "HANDOUTS", "CREDITS"):
        assert part in all_text
    assert re.search(r"\w+\.(blogspot\.)?com", extract_text(pages[-2]))
    assert not re.search(r"\[\[|\*\*|[{}]", all_text)
    for room in list_numbered_rooms(site):
        assert " ".join(room.description.replace("'", "’").split()[:2]) in all_text
    for number, page in enumerate(pages[2:-1], 3):
        assert str(number) in [text.text for y, text in iter_texts(page.drawing.items) if y < 50]


@pytest.mark.parametrize("name", (*SITE_IDS, "sample"))
def test_no_page_ends_on_a_heading(name, site_booklets, sample_booklet):
    for page in site_booklets.get(name, sample_booklet).pages[2:-1]:
        _, last = max(iter_texts(page.drawing.items), key=lambda pair: pair[0])
        assert not (last.font == "title" and last.size >= min(10, SECTION_SIZE)), last.text


@pytest.mark.parametrize("name", SITE_IDS)
def test_each_map_faces_the_start_of_its_key_and_they_link_both_ways(name, sites, site_booklets):
    pages = site_booklets[name].pages
    levels = [level.name for level in sites[name].levels if level.kind != "vents"]
    starts = [n for n, page in enumerate(pages) for _, title in page.bookmarks if title in levels]

    def find_link_targets(index, wide):  # an entry's link spans the column; a number's is small
        links = pages[index].links
        return {link.page_index for link in links if (link.box[2] - link.box[0] > 300) == wide}

    assert len(starts) == len(levels)
    for start in starts:
        spread = {start, start + 1 if start % 2 else start - 1}
        assert any(
            key in find_link_targets(plan, False) and plan in find_link_targets(key, True)
            for plan in spread
            for key in spread
        )


@pytest.mark.parametrize("name", SITE_IDS)
def test_handouts_and_covers_contain_no_secret(name, sites, site_booklets):
    pages = site_booklets[name].pages
    handout_pages = [page for page in pages[3:-2] if "HANDOUTS" in extract_text(page)]
    secrets = {mark.text for level in sites[name].levels for mark in level.marks if mark.secret}
    secrets |= {room.description for room in list_numbered_rooms(sites[name])} | {
        "Keycard",
        "security",
    }

    assert handout_pages
    for page in (pages[0], *handout_pages, pages[-1]):
        assert not [secret for secret in secrets if secret and secret[:25] in extract_text(page)]
        assert not page.links


def test_handouts_of_a_ruin_show_it_intact(sites):
    ship = sites["ship"]
    ruin = generate_site(replace(ship.brief, condition="breached"))
    (chapter,) = build_single_site_manuscript(ruin).chapters

    assert any(space.damage for level in chapter.view.levels for space in level.spaces)
    assert not any(space.damage for level in chapter.intact_view.levels for space in level.spaces)
    assert "Condition" in chapter.passages


@pytest.mark.slow
def test_a_fixed_length_is_padded_or_its_overrun_reported(sites):
    padded = typeset_booklet(build_single_site_manuscript(sites["ship"], pages=24, omit="art"))
    assert len(padded.pages) == 24
    assert "NOTES" in extract_text(padded.pages[-3])

    with pytest.raises(InputError, match=r"overruns 8 pages by \d+\. Use pages = \d+"):
        typeset_booklet(build_single_site_manuscript(sites["ship"], pages=8, omit="art"))


def test_source_names_false_omits_hazard_names(sites):
    names = {hazard.name for level in sites["annex"].levels for hazard in level.hazards}

    def format_chapter(**options):
        (chapter,) = build_single_site_manuscript(sites["annex"], **options).chapters
        return repr((chapter.passages, [level.hazards for level in chapter.levels]))

    assert names and all(name in format_chapter() for name in names)
    assert not any(name in format_chapter(source_names=False) for name in names)


def test_source_names_false_omits_ship_items():
    site = generate_cached_site("zine", kind="ship", type="scout")
    berths = site.programme.ship.berths
    items = {c.text for berth in berths for c in berth.contents if c.kind != "clue"}

    def collect_mark_texts(**options):
        (chapter,) = build_single_site_manuscript(site, **options).chapters
        return {mark.text for level in chapter.levels for mark in level.marks}

    assert items & collect_mark_texts()
    assert not items & collect_mark_texts(source_names=False)


def test_sample_pamphlet_fits_and_a_larger_site_reports_its_overflow(sites):
    zine = read_zine_config(EXAMPLES / "return-to-sender.toml", FAST_OPTIONS)
    outside, inside = typeset_pamphlet(build_manuscript(zine, generate_sites(zine))).pages

    assert "packing material" in extract_text(outside) and "Tamberlane" in extract_text(inside)
    with pytest.raises(InputError, match=r"by \d+ mm|\d+% too large"):
        typeset_pamphlet(build_single_site_manuscript(sites["annex"]))


def test_column_does_not_break_after_a_heading():
    heading, line = FlowBox(20, keep_with_next=True), FlowBox(10)

    assert fill_column([line, heading, line], 35)[1] == 1
    assert fill_column([line, heading, line], 40)[1] == 3
    with pytest.raises(InputError, match="4 mm taller"):
        fill_column([FlowBox(111)], 100)
