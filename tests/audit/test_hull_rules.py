"""Each ship audit rule reports a deliberately introduced violation."""

import pytest
import shapely
from msgspec.structs import replace
from shapely import affinity

from hullplan.model.site import HullShell
from tests.support.broken_sites import (
    collect_fault_messages,
    load_valid_site,
    map_entities,
    map_levels,
)

# Bridge (room-1) -corridor- Lounge -doorway- Airlock; then Lounge -stairwell- Kitchen -hatchway-
# Engine room -elevator- Bridge.
SHIP = load_valid_site("ship")
LINKS = SHIP.programme.ship.links


def replace_links(links):
    programme = SHIP.programme
    return replace(SHIP, programme=replace(programme, ship=replace(programme.ship, links=links)))


def map_connectors(transform):
    return map_entities("connectors", transform)(SHIP)


def map_hulls(transform):
    def transform_deck(deck):
        shapes = (transform(shell.to_polygon()) for shell in deck.hull)
        return replace(deck, hull=tuple(HullShell(outline=s.exterior.coords[:-1]) for s in shapes))

    return map_levels(transform_deck)(SHIP)


def remove_openings(should_remove):
    return map_levels(
        lambda deck: replace(deck, openings=tuple(o for o in deck.openings if not should_remove(o)))
    )(SHIP)


@pytest.mark.parametrize("index", range(len(LINKS)))
def test_link_of_the_wrong_kind_is_reported(index):
    links = list(LINKS)
    kind = "hatchway" if links[index].kind == "doorway" else "doorway"
    links[index] = replace(links[index], kind=kind)
    assert f"no {kind} leads" in collect_fault_messages(replace_links(tuple(links)), "links")


def test_a_corridor_needs_a_door_at_both_rooms():
    site = remove_openings(lambda opening: opening.spaces[0] == "room-1")
    assert "no corridor leads" in collect_fault_messages(site, "links")


def test_a_corridor_may_not_lead_through_a_third_room():
    links = LINKS
    indirect_link = replace(links[0], rooms=("room-1", "room-3"))
    assert "no corridor leads" in collect_fault_messages(
        replace_links((*links, indirect_link)), "links"
    )


@pytest.mark.parametrize("overrides", [{"kind": "lift"}, {"label": ""}])
def test_stairwell_requires_labelled_stair_connectors(overrides):
    site = map_connectors(
        lambda connector: (
            replace(connector, **overrides) if connector.kind == "stair" else connector
        )
    )
    assert "no stairwell leads" in collect_fault_messages(site, "links")


@pytest.mark.parametrize("index", range(len(LINKS)))
def test_connection_without_a_programme_link_is_reported(index):
    links = LINKS
    site = replace_links(links[:index] + links[index + 1 :])
    assert "matches no link" in collect_fault_messages(site, "extra-links")


def test_room_on_the_wrong_deck_is_reported():
    assert "is at height" in collect_fault_messages(
        map_levels(lambda d: replace(d, height=d.height + 1))(SHIP), "decks"
    )


def test_a_lift_may_not_pass_through_a_room():
    interior_point = SHIP.levels[1].spaces[0].to_polygon().representative_point()
    position = round(interior_point.x), round(interior_point.y)
    site = map_connectors(
        lambda connector: (
            replace(connector, position=position) if connector.kind == "lift" else connector
        )
    )
    assert "passes through room" in collect_fault_messages(site, "shafts")


def test_a_lift_may_not_pass_through_open_space():
    site = map_connectors(
        lambda connector: (
            replace(connector, position=(1, 1)) if connector.kind == "lift" else connector
        )
    )
    assert "passes outside the hull" in collect_fault_messages(site, "shafts")


def test_connector_blocking_a_door_is_reported():
    door = next(o for o in SHIP.levels[0].openings if o.is_door and "room-2" in o.spaces)
    site = map_connectors(
        lambda connector: (
            replace(connector, position=door.midpoint) if connector.kind == "stair" else connector
        )
    )
    assert "stands in front of" in collect_fault_messages(site, "shafts")


def test_asymmetric_hull_is_reported():
    site = map_hulls(lambda hull: shapely.union(hull, affinity.translate(hull, 0, 1.5)))
    assert "port and starboard" in collect_fault_messages(site, "hull")


def test_oversized_hull_is_reported():
    assert "the maximum is 33%" in collect_fault_messages(
        map_hulls(lambda hull: hull.buffer(2.2)), "spare-space"
    )


def test_airlock_without_an_outer_door_is_reported():
    site = remove_openings(lambda opening: opening.spaces[1] is None)
    assert "has no outer door" in collect_fault_messages(site, "airlocks")
