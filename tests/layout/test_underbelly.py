"""The rooms and chambers of the underbelly, and its options (C20 to C24)."""

import random

import pytest
from msgspec.structs import replace

import hullplan
from hullplan.geometry.rects import Rect
from hullplan.key.markdown import format_key_markdown
from hullplan.layout.passes.vent_chambers import CHAMBER_TYPES, place_chambers
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.errors import InputError
from hullplan.model.view import create_view
from hullplan.pipeline.generation.generator import collect_site_symbols, roll_programme
from hullplan.render.plan.marks import draw_secrets
from hullplan.render.plan.scene import PlanScene
from hullplan.themes import load_theme
from tests.support.broken_sites import collect_fault_messages, map_entities, remove_connectors
from tests.support.sites import generate_cached_site

SMALL_OPTIONS = {"size": "small", "population": 12, "bunks": "military"}
CHAMBER_PURPOSES = {chamber_type.purpose for chamber_type in CHAMBER_TYPES}


def generate_full_colony():
    options = {"way": "basement", "upper_basement": True, "lockdown": True, "underbelly": "both"}
    return generate_cached_site("underbelly", **SMALL_OPTIONS, **options)


def generate_locked_station():
    options = {"underbelly": "basement", "spire": "large", "area": "none", "lockdown": True}
    return generate_cached_site("underbelly", kind="station", **SMALL_OPTIONS, **options)


def get_level(site, level_id):
    return next(level for level in site.levels if level.id == level_id)


def list_chambers(site):
    spaces = (space for level in site.levels for space in level.spaces)
    return [space for space in spaces if space.purpose in CHAMBER_PURPOSES]


def list_sealed_cards(site):
    return [m for level in site.levels for m in level.marks if m.key and m.key.is_sealed_in]


def format_key(site):
    view = create_view(site, "gm", collect_site_symbols(site))
    return format_key_markdown(view, site.programme.log)


def roll_small_programme(kind, seed, **options):
    return roll_programme(Brief(kind=kind, seed=seed, size="small", **options), AssetPaths())[1]


def test_c23_sub_basement_has_furnished_rooms_of_its_own():
    level = get_level(generate_full_colony(), "basement")
    purposes = {space.purpose for space in level.spaces}
    assert len(purposes & {"sump", "pipe_gallery", "fan_chamber", "cable_vault", "undercroft"}) > 2
    assert {"pipe_bank", "cable_rack"} <= {prop.symbol for prop in level.props}


def test_c22_vents_have_furnished_and_keyed_chambers():
    site = generate_full_colony()
    chambers, key = list_chambers(site), format_key(site)
    assert "duct_fan" in {chamber.purpose for chamber in chambers}
    assert {prop.space for prop in get_level(site, "vents").props} == {c.id for c in chambers}
    assert all(chamber.description in key for chamber in chambers)


@pytest.mark.parametrize("seed", range(4))
def test_c22_chamber_never_covers_a_whole_loop(seed):
    loop = set(Rect(4, 4, 7, 7).list_squares()) - {(5, 5)}
    ducts = dict.fromkeys(sorted(loop | {(x, 4) for x in range(4)}))
    chambers = place_chambers(ducts, 2, set(Rect(0, 0, 12, 12).list_squares()), random.Random(seed))
    assert chambers
    assert not any(loop.issubset(chamber.rect.list_squares()) for chamber in chambers)


def test_vent_edit_keeps_the_chambers_and_their_furniture():
    site = generate_full_colony()
    edited = hullplan.edit(site, "add-vent", room="Mess hall")
    assert list_chambers(edited) == list_chambers(site)
    assert get_level(edited, "vents").props == get_level(site, "vents").props


@pytest.mark.parametrize("kind", ["colony", "station"])
def test_c21_underbelly_none_can_be_chosen_but_is_never_rolled(kind):
    programme = roll_small_programme(kind, "a", underbelly="none")
    assert (programme.vents, programme.basement) == (False, False)
    rolled = (roll_small_programme(kind, str(seed)) for seed in range(12))
    assert all(p.vents or p.basement for p in rolled)


def test_c24_way_basement_leads_only_through_the_sub_basement():
    site = generate_full_colony()
    annex_ids = {space.id for space in site.levels[0].spaces if space.module == "annex"}
    assert annex_ids & {card.space for card in list_sealed_cards(site)}
    without_hatch = remove_connectors(lambda connector: connector.space in annex_ids)(site)
    unlocked = map_entities("openings", lambda door: replace(door, locked=False))(site)
    for broken_site in (without_hatch, unlocked):
        assert "by the sub-basement alone" in collect_fault_messages(broken_site, "annex-route")


@pytest.mark.parametrize("options", [{"way": "basement"}, {"upper_basement": True}])
def test_c21_rolled_underbelly_gains_the_sub_basement_that_an_option_requires(options):
    programmes = [roll_small_programme("colony", str(seed), **options) for seed in range(8)]
    assert all(programme.basement for programme in programmes)
    assert ("C21", "repaired") in {(r.rule, r.how) for p in programmes for r in p.log}


@pytest.mark.parametrize(
    "options",
    [
        {"way": "basement", "underbelly": "vents"},
        {"upper_basement": True, "underbelly": "none"},
        {"lockdown": True, "underbelly": "none"},
    ],
)
def test_conflicting_underbelly_is_rejected(options):
    with pytest.raises(InputError) as error:
        roll_small_programme("colony", "a", **options)
    assert error.value.field == "underbelly"


def test_c23_upper_basement_lies_between_the_floor_and_the_sub_basement():
    site = generate_full_colony()
    heights = {level.id: level.height for level in site.levels}
    assert heights == {"main": 0, "upper-basement": -1, "basement": -2, "vents": 0.5}
    assert "Basement" in format_key(site)
    without_ladder = remove_connectors(lambda connector: connector.kind == "ladder")(site)
    assert "no hatch or ladder to basement" in collect_fault_messages(without_ladder, "basement")


@pytest.mark.parametrize("generate_site", [generate_full_colony, generate_locked_station])
def test_c20_lockdown_is_solvable_only_through_the_underbelly(generate_site):
    site = generate_site()
    spaces = {space.id: space for level in site.levels for space in level.spaces}
    assert any(spaces[card.space].security == 3 for card in list_sealed_cards(site))
    assert "sealed with the card inside" in format_key(site)
    floors_only = replace(site.programme, lockdown=False, annex_connection=None)
    messages = collect_fault_messages(replace(site, programme=floors_only), "keycards")
    assert "reached only by the underbelly" in messages


def test_c20_lockdown_without_the_underbelly_card_is_reported():
    site = generate_full_colony()
    levels = (
        replace(level, marks=tuple(m for m in level.marks if m.id != "key-underbelly"))
        for level in site.levels
    )
    assert "behind a lock" in collect_fault_messages(replace(site, levels=(*levels,)), "keycards")


@pytest.mark.parametrize(("audience", "is_drawn"), [("gm", True), ("reveal", False)])
def test_sealed_doors_are_marked_for_the_referee_alone(audience, is_drawn):
    site = generate_full_colony()
    view = create_view(site, audience, collect_site_symbols(site))
    items = draw_secrets(PlanScene(view, view.levels[0], load_theme("ink")))
    stamp_names = {item.stamp.name for item in items if hasattr(item, "stamp")}
    assert ("plan-sealed" in stamp_names) == is_drawn
