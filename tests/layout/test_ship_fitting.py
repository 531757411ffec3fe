"""Playable ships: rooms that fill a hull, shared shafts, frames and floor signs."""

import functools

import pytest
import shapely
from msgspec.structs import replace
from shapely import affinity

from hullplan.fonts import load_font_set
from hullplan.layout.ship.assembly import lay_out_ship
from hullplan.layout.ship.tankage import draw_tankage
from hullplan.model.brief import Brief
from hullplan.model.view import create_view
from hullplan.pipeline.generation.generator import collect_site_symbols
from hullplan.render.labels import place_labels
from hullplan.render.plan.floor_signs import draw_floor_signs
from hullplan.render.plan.scene import PlanScene
from hullplan.rules.ship import roll_ship
from hullplan.themes import load_theme
from tests.support.broken_sites import collect_fault_messages, map_entities
from tests.support.sites import generate_cached_site

SIZES = ("2", "4", "5")


@functools.cache
def lay_out_decks(size, seed="fit", as_written=False):
    programme = roll_ship(Brief(kind="ship", seed=seed, size=size, as_written=as_written))[1]
    return lay_out_ship(programme, None, seed, as_written)[1]


def merge_floors(level, *kinds):
    return shapely.union_all([space.to_polygon() for space in level.spaces if space.kind in kinds])


@pytest.mark.parametrize("size", SIZES)
def test_s19_each_kind_of_shaft_has_one_enclosed_landing_a_deck(size):
    for deck in lay_out_decks(size):
        spaces = {space.id: space for space in deck.spaces}
        assert len({connector.kind for connector in deck.connectors}) == len(deck.connectors)
        for connector in deck.connectors:
            assert spaces[connector.space].kind == "corridor"
            assert [o.is_door for o in deck.openings if connector.space in o.spaces] == [True]


def test_s19_as_written_keeps_shafts_in_their_rooms():
    decks = lay_out_decks("5", as_written=True)
    room_ids = {space.id for deck in decks for space in deck.spaces if space.kind == "room"}
    connectors = [connector for deck in decks for connector in deck.connectors]
    assert connectors
    assert all(connector.space in room_ids for connector in connectors)


@pytest.mark.parametrize("size", SIZES)
def test_floor_covers_a_third_of_the_frame_and_most_of_the_hull(size):
    deck = max(lay_out_decks(size), key=lambda d: merge_floors(d, "room", "corridor").area)
    floor_area = merge_floors(deck, "room", "corridor").area
    assert floor_area >= 0.33 * deck.frame[0] * deck.frame[1]
    assert floor_area >= 0.75 * deck.compute_hull_shape().buffer(-0.7).area


@pytest.mark.parametrize("size", SIZES)
def test_corridors_are_mirrored_about_the_keel(size):
    for deck in lay_out_decks(size):
        landing_ids = {connector.space for connector in deck.connectors}
        spaces = tuple(space for space in deck.spaces if space.id not in landing_ids)
        floor = merge_floors(replace(deck, spaces=spaces), "corridor")
        assert floor.equals(affinity.scale(floor, 1, -1, origin=(0, deck.frame[1] / 2)))


def test_small_craft_differ_inside():
    plans = {
        tuple((space.purpose, round(space.to_polygon().area)) for space in deck.spaces)
        for seed in range(10)
        for deck in lay_out_decks("1", str(seed))
    }
    assert len(plans) >= 8


def test_mirrored_voids_get_mirrored_tanks():
    port, starboard = (draw_tankage(shapely.box(3, y, 12, y + 4), 10, "a") for y in (2, 14))
    assert len(port) == len(starboard) > 0
    for (_, a), (_, b) in zip(port, starboard, strict=True):
        assert affinity.scale(a, 1, -1, origin=(0, 10)).hausdorff_distance(b) < 1e-6


@pytest.mark.slow
def test_s19_a_link_is_missing_without_its_shaft_or_its_door():
    site = generate_cached_site("a", kind="ship", size="7")
    berths = {berth.room: berth for berth in site.programme.ship.berths}
    link = next(
        link
        for link in site.programme.ship.links
        if link.kind == "stairwell" and len({berths[room].area for room in link.rooms}) == 1
    )
    no_stairs = map_entities("connectors", lambda c: replace(c, kind="lift"))(site)
    assert "no stairwell leads" in collect_fault_messages(no_stairs, "links")
    no_door = map_entities(
        "openings", lambda o: replace(o, kind="window") if link.rooms[0] in o.spaces else o
    )(site)
    assert "no stairwell leads" in collect_fault_messages(no_door, "links")


@pytest.mark.slow
def test_players_see_signs_painted_on_the_floor_and_no_floating_labels():
    site, theme = generate_cached_site("a", kind="ship", size="7"), load_theme("ink")
    view = create_view(site, "player", collect_site_symbols(site))
    deck = view.levels[0]
    assert place_labels(view, deck, load_font_set(theme.fonts), 72) == []
    signs = draw_floor_signs(PlanScene(view, deck, theme))
    assert " ".join(s.text for s in signs) == " ".join(c.label.upper() for c in deck.connectors)
    floor = merge_floors(deck, "corridor")
    assert signs
    assert all(floor.contains(shapely.Point(sign.position)) for sign in signs)
