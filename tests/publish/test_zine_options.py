"""An option of a zine has its effect or is rejected, and every PDF records the version."""

import io
from pathlib import Path

import numpy as np
import pypdfium2
import pytest

import hullplan as api
from hullplan.publish.press.editions import render_edition_files
from hullplan.publish.press.publication import PrintOptions
from hullplan.storage.site_file import encode_site
from tests.support.fuzzing import generate_shuttle
from tests.support.publications import build_publication
from tests.support.svg_input import build_svg
from tests.support.svg_input import require_cairo as require_cairo


def compute_max_chroma(pdf):
    pages = pypdfium2.PdfDocument(pdf)
    return max(np.ptp(page.render(0.3).to_numpy()[..., :3], axis=2).max() for page in pages)


@pytest.mark.parametrize(
    ("edition", "colour", "is_grey"),
    [("booklet", "grey", True), ("booklet", "srgb", False), ("screen", "grey", False)],
)
def test_grey_applies_to_printed_editions(edition, colour, is_grey):
    ((_, pdf),) = render_edition_files(build_publication(), edition, PrintOptions(colour=colour))
    assert (compute_max_chroma(io.BytesIO(pdf)) == 0) == is_grey


@pytest.mark.parametrize(
    ("arguments", "fields"),
    [
        ("--colour cmyk --no-spine-bleed", ["colour", "spine_bleed"]),
        ("--editions screen --colour grey", ["colour"]),
        ("--editions screen,press --flip long", ["flip"]),
        ("--editions pamphlet --pages 8", ["pages"]),
    ],
)
def test_option_without_effect_is_rejected(run_cli, arguments, fields):
    Path("site.json").write_bytes(encode_site(generate_shuttle()))
    code, _, error = run_cli(f"zine site.json -o out {arguments}")
    assert code == 2 and error.count("has no effect") == len(fields)
    assert all(f"{field}: " in error for field in fields)
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "key", ['blurb = "Text"', 'back_cover = "a.png"', 'order = ["a", "notes"]']
)
def test_booklet_key_is_rejected_in_a_pamphlet(run_cli, key):
    Path("a.json").write_bytes(encode_site(generate_shuttle()))
    Path("z.toml").write_text(f'editions = "pamphlet"\n{key}\n[[site]]\nfile = "a.json"\n')
    code, _, error = run_cli("zine z.toml")
    assert code == 2 and "line 2" in error and "has no effect" in error


def test_file_options_may_apply_to_an_edition_that_the_run_skips(run_cli):
    Path("a.json").write_bytes(encode_site(generate_shuttle()))
    Path("z.toml").write_text(
        'editions = "press"\nspine_bleed = false\n[[site]]\nfile = "a.json"\n'
    )
    assert run_cli("zine z.toml --editions pamphlet --colour grey --art-theme ink -o out")[0] == 0
    assert compute_max_chroma(next(Path("out").glob("*.pdf"))) == 0


def test_every_pdf_records_the_version(run_cli, require_cairo):
    api.draw(generate_shuttle(), "pack", as_="pdf,tiles", for_="gm")
    Path("map.svg").write_text(build_svg('<path d="M0 0H9V9Z"/>'))
    assert run_cli("tile map.svg -o retouched")[0] == 0
    pdfs = [path.read_bytes() for path in Path().rglob("*.pdf")]
    for edition in ("screen", "booklet", "press"):
        pdfs += dict(render_edition_files(build_publication(), edition, PrintOptions())).values()
    assert len(pdfs) >= 7
    creators = {pypdfium2.PdfDocument(pdf).get_metadata_value("Creator") for pdf in pdfs}
    assert creators == {f"hullplan {run_cli('--version')[1].strip()}"}
