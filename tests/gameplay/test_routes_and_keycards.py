"""Distances, tactics and keycards."""

import pytest
from msgspec.structs import replace

import hullplan
from hullplan.gameplay.distances import RouteGraph
from hullplan.key.passages import build_passage_sections
from hullplan.key.routes import analyze_routes
from hullplan.model.site import Connector
from hullplan.pipeline.generation.postprocess import refresh_after_edit
from tests.support.key_view import MAIN_LEVEL, SAMPLE_VIEW, create_door, create_space
from tests.support.ruined_sites import (
    SMALL_SITE_OPTIONS,
    create_site_view,
    roll_intact_site,
    roll_ruined_site,
)


def create_vent(id, room, y, to):
    return Connector(id=id, kind="vent", space=room, position=(0.5, y), destination_ids=(to,))


# Six rooms in a row, joined by doors, and one duct that joins the first to the last.
ROOM_CHAIN_LEVEL = replace(
    MAIN_LEVEL,
    spaces=tuple(
        create_space(f"r{n}", 0, 2 * n, 3, 2 * n + 2, "Room", key=n + 1) for n in range(6)
    ),
    openings=(
        create_door("out", 1, 0, "r0", None),
        *(create_door(f"d{n}", 1, 2 * n, f"r{n - 1}", f"r{n}") for n in range(1, 6)),
    ),
    connectors=(create_vent("a", "r0", 0.5, "a-top"), create_vent("b", "r5", 11.5, "b-top")),
)
VENT_LEVEL = replace(
    MAIN_LEVEL,
    id="vents",
    kind="vents",
    height=0.5,
    spaces=(create_space("duct", 0, 0, 1, 12, "Duct", "duct"),),
    openings=(),
    connectors=(create_vent("a-top", "duct", 0.5, "a"), create_vent("b-top", "duct", 11.5, "b")),
)


def collect_passage_texts(view):
    sections = build_passage_sections(view).values()
    return dict(paragraph for section in sections for paragraph in section.paragraphs)


def test_distances_count_zones_on_foot_and_by_vent():
    routes = RouteGraph([ROOM_CHAIN_LEVEL, VENT_LEVEL])

    assert routes.compute_distance("r0", "r5") == (5, 2, None)
    assert routes.compute_distance("r1", "r5") == (4, 3, None)


def test_routes_exclude_secret_doors():
    doors = tuple(replace(o, secret=o.id == "d3") for o in ROOM_CHAIN_LEVEL.openings)

    assert RouteGraph([replace(ROOM_CHAIN_LEVEL, openings=doors), VENT_LEVEL]).compute_distance(
        "r0", "r5"
    ) == (None, 2, None)


def test_key_lists_distances_choke_points_dead_ends_and_lair():
    passages = collect_passage_texts(replace(SAMPLE_VIEW, levels=(ROOM_CHAIN_LEVEL, VENT_LEVEL)))

    assert "#6 Room: 5 zones (3/2), by vent 2 (2/1)" in passages["From #1 Room"]
    assert "Holding #4 Room cuts off 5–6." in passages["Choke points"]
    assert passages["Dead ends"].startswith("One way out on foot: 6.")
    assert passages["Likely lair"] == (
        "#6 Room: full of cover, 5 zones from #1 Room and open to the vents."
    )


@pytest.mark.parametrize("kind", SMALL_SITE_OPTIONS)
def test_every_kind_has_gm_only_route_sections(kind):
    view = create_site_view(roll_intact_site(kind))

    assert {"Distances", "Hunting ground"} <= set(build_passage_sections(view))
    assert not build_passage_sections(create_site_view(roll_intact_site(kind), "player"))
    for analysis in analyze_routes(view).values():
        first, *destinations = analysis.landmarks
        for destination in destinations:
            outbound, inbound = (
                analysis.routes.compute_distance(a.id, b.id)
                for a, b in ((first, destination), (destination, first))
            )
            assert outbound.on_foot == inbound.on_foot
            assert any(outbound)


def test_lair_of_an_infested_site_is_the_nest_room():
    (analysis,) = analyze_routes(create_site_view(roll_ruined_site("colony", "infested"))).values()

    assert analysis.lair.damage.grade == 3


def list_keycards(site):
    cards = (mark for level in site.levels for mark in level.marks if mark.key)
    return sorted(cards, key=lambda mark: mark.key.order)


def map_keycards(site, transform):
    """Return `site` with each keycard replaced by `transform(card)`, or removed if that is None."""
    levels = (
        replace(lv, marks=tuple(filter(None, (transform(m) if m.key else m for m in lv.marks))))
        for lv in site.levels
    )
    return replace(site, levels=tuple(levels))


def list_keycard_faults(site):
    return [fault.message for fault in hullplan.check(site) if fault.rule == "keycards"]


@pytest.mark.parametrize("kind", ["colony", "station", "facility"])
def test_check_reports_a_missing_keycard(kind):
    site = roll_intact_site(kind)
    removed_card = list_keycards(site)[-1]

    assert list_keycard_faults(
        map_keycards(site, lambda card: None if card == removed_card else card)
    )


def test_keycard_behind_its_lock_is_reported_and_relocated():
    site = roll_intact_site("colony")
    level = site.levels[0]
    room = next(space for space in level.spaces if space.purpose == "command")
    lock = next(o for o in level.openings if o.locked and room.id in o.spaces)
    position = room.to_polygon().point_on_surface().coords[0]

    invalid_site = map_keycards(
        site,
        lambda card: (
            replace(card, space=room.id, position=position) if lock.id in card.key.opens else card
        ),
    )

    assert any("behind a lock" in message for message in list_keycard_faults(invalid_site))
    assert list_keycard_faults(refresh_after_edit(invalid_site)) == []


def test_keycard_refresh_restores_access_when_every_door_is_locked():
    site = roll_intact_site("ship")
    levels = (
        replace(lv, openings=tuple(replace(o, locked=o.is_door) for o in lv.openings))
        for lv in site.levels
    )
    locked = replace(site, levels=tuple(levels))

    assert list_keycard_faults(locked)
    assert list_keycard_faults(refresh_after_edit(locked)) == []
