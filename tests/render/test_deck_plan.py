"""Backgrounds, connectors, marks and hazards, drawn on synthetic decks."""

import itertools
from typing import get_args

import numpy as np
import pytest
import shapely
from markdown_it import MarkdownIt
from msgspec.structs import replace

from hullplan.fonts import load_font_set
from hullplan.geometry.paths import convert_to_path
from hullplan.key.entries import build_key_entries, build_level_notes
from hullplan.key.markdown import format_key_markdown
from hullplan.model.marks import Hazard, HazardStyle, KeyPassage, Mark, MarkKind
from hullplan.model.site import Connector, HullShell
from hullplan.model.symbol import SymbolPart
from hullplan.publish.sheets.book import build_book_pages, build_figure_page
from hullplan.publish.sheets.extent import LevelExtent
from hullplan.publish.sheets.level_sheet import draw_level_sheet
from hullplan.render.backends.raster import render_pixels as to_pixels
from hullplan.render.drawing import Drawing, Text
from hullplan.render.labels import place_labels
from hullplan.render.page import PAPER_SIZES
from hullplan.render.painter import ThemePainter
from hullplan.render.plan import PlanOptions, build_legend_entries
from hullplan.render.plan.connector_symbols import CONNECTOR_DRAWERS
from hullplan.render.text_layout import convert_to_uppercase
from hullplan.rules.rooms import load_all_purposes
from hullplan.themes import load_theme
from tests.support.plan_rendering import (
    build_two_room_view,
    create_door,
    create_drawing,
    create_rectangle_ring,
    draw_layers,
    get_frame_bounds,
    iter_leaf_items,
    render_pixels,
)

INK_THEME = load_theme("ink")
FONT_SET = load_font_set(INK_THEME.fonts)
FRAME_BOUNDS = get_frame_bounds(build_two_room_view())


def build_deck_view(*other_levels, world="space", **fields):
    view = build_two_room_view(create_door())
    spaces = tuple(replace(s, key=n) for n, s in enumerate(view.levels[0].spaces, 1))
    main = replace(view.levels[0], **{"spaces": spaces} | fields)
    return replace(view, world=world, levels=(main, *other_levels))


def build_extra_deck(height, **fields):
    """Build a larger deck at `height`, with a ladder that has the same id as the deck."""
    name = f"deck{height}"
    room = replace(build_two_room_view().levels[0].spaces[0], id=f"room{height}", name="Hold")
    defaults = {
        "id": name,
        "name": f"Deck {height}",
        "height": height,
        "hull": (HullShell(outline=create_rectangle_ring(0.5, 0.5, 15.5, 10.5)),),
        "spaces": (room,),
        "connectors": (create_connector("ladder", id=name, space=room.id),),
    }
    return replace(build_two_room_view().levels[0], **defaults | fields)


def create_connector(kind, **fields):
    return Connector(
        **{"id": kind, "kind": kind, "space": "a", "position": (5, 5), "destination_ids": ()}
        | fields
    )


def render_view(view, theme="ink", bounds=FRAME_BOUNDS):
    return render_pixels(draw_layers(view, theme).values(), bounds, theme)


def extract_text(items):
    return " ".join(item.text for item in iter_leaf_items(items) if isinstance(item, Text))


def list_legend_names(view):
    return [
        name for name, _ in build_legend_entries(view, view.levels[0], INK_THEME, PlanOptions())
    ]


def are_images_distinct(images):
    return all((np.abs(a - b) > 20).mean() > 0.002 for a, b in itertools.combinations(images, 2))


def test_deck_theme_defines_a_floor_for_every_purpose():
    assert sorted(set(load_all_purposes()) - set(load_theme("deck").floors)) == []


def test_lower_deck_roofs_darken_with_depth():
    sample_bounds = (1.2, 1.2, 2, 9)
    sky_brightness, far_brightness, near_brightness = (
        render_view(view, "deck", sample_bounds).mean()
        for view in (
            build_deck_view(),
            build_deck_view(build_extra_deck(-3)),
            build_deck_view(build_extra_deck(-1)),
        )
    )

    assert sky_brightness + 10 < far_brightness < near_brightness - 10


@pytest.mark.parametrize("fields", [{"area": "aft"}, {"secret": True}, {"height": 1}])
def test_roofs_of_higher_secret_or_other_area_decks_are_not_drawn(fields):
    assert draw_layers(build_deck_view(replace(build_extra_deck(-1), **fields))) == draw_layers(
        build_deck_view()
    )


def test_the_vents_of_another_area_are_not_drawn():
    opening = create_door(kind="open")
    vents = build_extra_deck(0.5, kind="vents", openings=(opening,))

    assert draw_layers(build_deck_view(vents))["vents"].items
    assert not draw_layers(build_deck_view(replace(vents, area="aft")))["vents"].items


def test_a_basement_is_in_rock_only_on_a_world():
    for world, equivalent_world in (("space", "space"), ("ice", "underground")):
        cellar, floor = (
            build_deck_view(world=world, kind="basement"),
            build_deck_view(world=equivalent_world),
        )
        assert draw_layers(cellar)["ground"] == draw_layers(floor)["ground"]


def test_north_arrow_is_omitted_in_space():
    for world, has_north in (("space", False), ("underground", True)):
        view = build_deck_view(world=world)
        sheet = draw_level_sheet(view, view.levels[0], INK_THEME, PlanOptions())
        assert ("N" in extract_text(sheet.items).split()) == has_north


@pytest.mark.parametrize(("theme", "role"), [("ink", "hazard"), ("deck", "linen")])
def test_sheet_includes_outboard_art_at_its_position(theme, role):
    loaded_theme = load_theme(theme)
    art = SymbolPart(role, convert_to_path(shapely.box(13, 4, 30, 6)))
    view = build_deck_view(outboard=(art,), frame=(32, 11))
    sheet = replace(
        draw_level_sheet(view, view.levels[0], loaded_theme, PlanOptions()), box=(29, 4.5, 29.5, 5)
    )
    baseline_sheet = replace(
        draw_level_sheet(
            build_deck_view(), build_deck_view().levels[0], loaded_theme, PlanOptions()
        ),
        box=sheet.box,
    )
    with_art, without_art = (
        to_pixels(d, loaded_theme.palette, FONT_SET, 10).astype(int)
        for d in (sheet, baseline_sheet)
    )

    assert LevelExtent(view, view.levels[0]).box[2] >= 30
    assert np.abs(with_art - without_art).min() > 80


def test_inboard_art_replaces_the_hatching():
    """On a basement, since a floor's solid blocks are drawn as plant even with no stored art."""
    spaces = build_two_room_view().levels[0].spaces[:1]
    tank = SymbolPart("body", convert_to_path(shapely.box(9, 4, 10, 5)))
    for art in ((), (tank,)):
        hull = draw_layers(
            build_deck_view(spaces=spaces, openings=(), inboard=art, kind="basement")
        )["hull"]
        [hatching] = ThemePainter(INK_THEME)("hatching", ((0, 0),))
        assert any(item.paint == hatching.paint for item in iter_leaf_items([hull])) == (not art)


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (4, 2)])
def test_connector_symbols_are_distinct_and_within_their_squares(size):
    connectors = [
        create_connector(kind, size=size, position=(5.5, 5.5)) for kind in CONNECTOR_DRAWERS
    ]
    plans = [
        render_pixels(
            [draw_layers(build_deck_view(connectors=(connector,)))["furniture"]],
            FRAME_BOUNDS,
            px=20,
        )
        for connector in connectors
    ]

    assert are_images_distinct(plan[60:160, 60:160] for plan in plans)
    for connector, plan in zip(connectors, plans, strict=True):
        left, top, right, bottom = (
            round(n * 20) for n in connector.to_polygon().buffer(0.1).bounds
        )
        plan[top:bottom, left:right] = 255
        assert plan.min() == 255


@pytest.mark.parametrize(
    ("destination_ids", "name", "exits"),
    [
        (("deck1",), "Lift up", "Up: lift to Deck 1."),
        (("deck-1",), "Lift down", "Down: lift to Deck -1."),
        (("deck2", "deck1", "deck-1"), "Lift up and down", "Up: lift to Deck 1 and Deck 2. Down:"),
    ],
)
def test_legend_and_key_give_lift_direction(destination_ids, name, exits):
    view = build_deck_view(
        build_extra_deck(1),
        build_extra_deck(2),
        build_extra_deck(-1),
        connectors=(create_connector("lift", destination_ids=destination_ids),),
    )

    assert name in list_legend_names(view)
    assert exits in build_key_entries(view)[0].format_exit_lines()[0][1]


def test_the_key_gives_clearance_detail_and_one_way_exits():
    landing = create_connector("portal", id="end", space="room1", one_way=True)
    connectors = (
        create_connector("portal", destination_ids=("end",), clearance=3, detail="It hums."),
        create_connector("tram", label="Out"),
    )
    view = build_deck_view(build_extra_deck(1, connectors=(landing,)), connectors=connectors)

    assert (
        build_key_entries(view)[0]
        .format_exit_lines()[0][1]
        .endswith("Onward: portal to Deck 1 (clearance 3; one way; It hums); tram (signed “Out”).")
    )
    assert build_level_notes(view, view.levels[1]) == [("Hold", "Onward: portal (arrival only).")]


@pytest.mark.parametrize("scale", [8, 18, 72])
def test_signs_badges_and_marks_do_not_overlap(scale):
    connectors = tuple(
        create_connector(
            "ladder", id=f"l{y}", position=(3.5, y), label="Down to the engine deck", clearance=2
        )
        for y in (3.5, 5.5, 7.5)
    )
    mark = Mark(id="m", kind="dead", text="A pilot", position=(10.5, 5.5), space="b")
    view = build_deck_view(
        connectors=connectors, marks=(mark, replace(mark, kind="label", position=(11.5, 7.5)))
    )
    labels = place_labels(view, view.levels[0], FONT_SET, scale)
    boxes = [shapely.box(*label.box) for label in labels] + [shapely.box(10, 5, 11, 6)]
    boxes += [connector.to_polygon() for connector in connectors]

    assert (
        extract_text(i for label in labels for i in label.items).count("Down to the engine deck")
        == 3
    )
    assert len(labels) == 9
    assert all(a.intersection(b).area < 1e-6 for a, b in itertools.combinations(boxes, 2))


def test_mark_symbols_are_distinct_and_secret_marks_are_gm_only():
    kinds = [kind for kind in get_args(MarkKind) if kind != "label"]
    marks = [Mark(id="m", kind=kind, text="It", position=(5.5, 7.5), space="a") for kind in kinds]

    assert are_images_distinct(
        render_view(build_deck_view(marks=(mark,)), bounds=(5, 7, 6, 8)) for mark in marks
    )
    for mark, secret in itertools.product(marks, (True, False)):
        view = build_deck_view(marks=(replace(mark, secret=secret),))
        changed = [
            name
            for name, layer in draw_layers(view).items()
            if layer != draw_layers(build_deck_view())[name]
        ]
        is_visible_breach = mark.kind == "breach" and not secret  # also cuts lower layers
        assert (changed[-1:] if is_visible_breach else changed) == [
            "secrets" if secret else "marks"
        ]
        assert mark.kind.capitalize() in list_legend_names(view)


@pytest.mark.parametrize("theme", ["photocopy", "deck"])
def test_hazard_overlays_are_distinct_and_clipped_to_their_room(theme):
    loaded_theme, (first, second) = load_theme(theme), build_two_room_view().levels[0].spaces
    overlays = []
    for name in get_args(HazardStyle):
        hazard = Hazard(name="Trouble", text="", style=name)
        view = build_deck_view(spaces=(replace(first, hazard=hazard), second))
        plan = replace(
            create_drawing([draw_layers(view, theme)["hazard"]], FRAME_BOUNDS), background=None
        )
        overlay = to_pixels(plan, loaded_theme.palette, FONT_SET, 10).astype(int)
        alpha = overlay[..., 3]
        assert 0 < alpha[30:80, 30:80].sum() == alpha.sum(), name
        assert alpha[30:80, 30:80].mean() < 190, name
        assert "Trouble" in list_legend_names(view)
        overlays.append(overlay[30:80, 30:80])
    assert are_images_distinct(overlays)


def test_level_hazard_does_not_reveal_a_secret_room():
    doors = (
        create_door(secret=True),
        create_door(id="out", endpoints=((4, 3), (5, 3)), spaces=("a", None)),
    )
    view = build_deck_view(openings=doors, hazards=(Hazard(name="Fog", text="", style="fog"),))
    overlay = render_pixels([draw_layers(view)["hazard"]], FRAME_BOUNDS)

    assert overlay[:, :80].min() < 250 and overlay[:, 80:].min() == 255


def test_pdf_and_markdown_keys_include_passages_hazards_marks_and_notes():
    first, second = (replace(s, name="Cabin") for s in build_deck_view().levels[0].spaces)
    leak = Hazard(name="Leak", text="It *stings*.", style="gas")
    view = build_deck_view(
        spaces=(replace(first, hazard=leak), replace(second, note="Bring a torch")),
        marks=(Mark(id="m", kind="weapon", text="A harpoon", position=(4.5, 4.5), space="a"),),
        hazards=(Hazard(name="Frost", text="All is slippery.", style="frost"),),
    )
    view = replace(
        view, passages=(KeyPassage(section="Links", heading="Tram", text="It is late."),)
    )
    pdf_text = extract_text(
        build_book_pages(view, view.levels, INK_THEME, PlanOptions(), "a4")[-1].items
    )
    tokens = MarkdownIt().parse(format_key_markdown(view, ()))
    markdown_text = "".join(child.content for token in tokens for child in token.children or ())

    assert len(build_key_entries(view)) == 1
    for phrase in (
        "Leak. It *stings*.",
        "Weapon: A harpoon.",
        "Bring a torch.",
        "All is slippery.",
    ):
        assert phrase in pdf_text and phrase in markdown_text
    assert "It is late." in pdf_text and "It is late." in markdown_text


def test_the_vents_of_many_decks_share_pages():
    vents = [build_extra_deck(n + 0.5, kind="vents", connectors=()) for n in range(12)]
    view = replace(build_deck_view(*vents), audience="reveal")
    pages = build_book_pages(view, vents, INK_THEME, PlanOptions(), "a4")

    assert len(pages) == 2
    assert all(
        level.name in extract_text(i for page in pages for i in page.items) for level in vents
    )


@pytest.mark.parametrize(
    ("source_paper", "size", "paper", "expected_paper"),
    [
        ("a4", 6, "a4", "a4"),
        ("a4", 7, "letter", "letter"),
        ("a4", 6, "letter", "a4"),
        ("a3", 6, "a4", "a3"),
    ],
)
def test_figure_uses_larger_paper_to_keep_text_at_least_6_points(
    source_paper, size, paper, expected_paper
):
    text = Text(text="Dock", position=(50, 50), size=size, colour="ink")
    sheet = Drawing(
        title="", box=(0, 0, *PAPER_SIZES[source_paper][::-1]), points_per_unit=1, items=(text,)
    )

    assert (
        build_figure_page(sheet, PAPER_SIZES[paper], PAPER_SIZES.values()).box[2:]
        == PAPER_SIZES[expected_paper][::-1]
    )


def test_a_greek_symbol_keeps_its_case_in_a_title():
    assert convert_to_uppercase(FONT_SET, "π store, Eλ pen, λόφος") == "π STORE, Eλ PEN, ΛΌΦΟΣ"


def test_only_unoccluded_outboard_lamps_have_halos():
    lamp, cover = (convert_to_path(shapely.box(0.5, 4, 1.5, bottom)) for bottom in (5, 6))
    indoors = SymbolPart("glow", convert_to_path(shapely.box(4, 4, 5, 5)))

    def count_halos(*parts):
        return len(draw_layers(build_deck_view(outboard=parts), "deck")["light"].items)

    assert count_halos(SymbolPart("metal", cover), SymbolPart("glow", lamp)) == 1
    assert count_halos(SymbolPart("glow", lamp), SymbolPart("metal", cover), indoors) == 0


@pytest.mark.parametrize("theme", ["deck", "ink"])
def test_the_sky_is_the_same_on_every_deck(theme):
    skies = (
        draw_layers(build_deck_view(height=height, frame=(40, 40)), theme)["ground"]
        for height in (0, 1)
    )
    low, high = (render_pixels([sky], (0, 0, 40, 40), theme) for sky in skies)

    assert low.std() > 0
    assert np.array_equal(low, high)
