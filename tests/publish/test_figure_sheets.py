"""Figures and locators in the pack."""

import pypdfium2
import pytest

from hullplan.model.errors import InputError
from hullplan.pipeline.formats import FORMATS
from hullplan.pipeline.options import RenderOptions
from hullplan.pipeline.render_context import RenderContext
from tests.support.sites import generate_cached_site


def render_files(format_name, site, **style):
    context = RenderContext(site, RenderOptions(**style))
    tasks = FORMATS[format_name].list_tasks(context)
    return {name: content for task in tasks for name, content in task.render(context)}


def roll_small_ship():
    return generate_cached_site("figures", kind="ship", size="2")


def test_a_figure_is_chosen_like_a_level_and_players_get_it_once():
    names = render_files("svg", roll_small_ship(), level=("Profile",))

    assert [name.split("/")[0] for name in names] == ["gm", "player"]
    assert all(name.endswith("-profile.svg") for name in names)
    with pytest.raises(InputError, match="profile"):
        render_files("svg", roll_small_ship(), level=("profil",))


def test_figures_come_first_in_the_pdf():
    [content] = render_files("pdf", roll_small_ship(), for_=("gm",)).values()
    document = pypdfium2.PdfDocument(content)
    titles = [bookmark.get_title() for bookmark in document.get_toc()]

    for title, subject in zip(
        titles, (*roll_small_ship().figures, roll_small_ship().levels[0]), strict=False
    ):
        assert subject.name in title
    assert titles[-1].startswith("Key")
    for number, page in enumerate(document, 1):
        footer = page.get_textpage().get_text_bounded(top=25)
        assert footer.split() == ["Seed:", "figures", str(number)]


def test_figure_is_exported_as_an_image():
    outputs = render_files("jpg", roll_small_ship(), level=("diagram",))

    assert [(name[:3], content[:2]) for name, content in outputs.items()] == [("gm/", b"\xff\xd8")]
