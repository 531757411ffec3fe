"""Generated sites satisfy the constraints of a user's room list."""

import tomllib
from functools import cache
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

import hullplan
from hullplan.model.brief import Brief
from hullplan.model.errors import InputError
from hullplan.model.view import create_view
from hullplan.pipeline.generation.generator import collect_site_symbols
from hullplan.pipeline.options import RenderOptions, normalize_keywords, parse_options
from hullplan.pipeline.render_context import RenderContext
from hullplan.render.plan.hull_equipment import build_machinery
from hullplan.render.plan.scene import PlanScene
from hullplan.rules.settlement.colony import roll_colony
from hullplan.rules.settlement.room_list import roll_settlement_with_rooms
from tests.support.random_room_lists import create_random_room_list

EXAMPLE_PROJECT_PATH = Path(__file__).parents[2] / "examples/plots.toml"
EXAMPLES = {
    table["kind"]: table for table in tomllib.loads(EXAMPLE_PROJECT_PATH.read_text("utf-8"))["map"]
}
FOR_EACH_KIND = pytest.mark.parametrize("kind", EXAMPLES)


@cache
def roll_example(kind):
    return hullplan.roll(**EXAMPLES[kind], seed="a")


def list_example_rooms(kind):
    rooms = EXAMPLES[kind].get("rooms") or EXAMPLES[kind]["room"]
    return [{"name": room} if isinstance(room, str) else room for room in rooms]


def list_floor_levels(site):
    return [level for level in site.levels if level.kind == "floor"]


def index_spaces_by_name(site):
    return {space.name: space for level in list_floor_levels(site) for space in level.spaces}


def assert_constraints_satisfied(site, rooms):
    """Assert that `site` satisfies the raw room list `rooms`, independently of the audit."""
    spaces = index_spaces_by_name(site)
    doors = [door for level in list_floor_levels(site) for door in level.openings if door.is_door]
    for room in rooms:
        space = spaces[room["name"]]
        assert space.key == room.get("key", space.key)
        room_doors = [door for door in doors if space.id in door.spaces]
        if neighbour_name := room.get("next_to") or room.get("through"):
            assert space.to_polygon().intersection(spaces[neighbour_name].to_polygon()).length >= 2
        if host_name := room.get("through"):
            inner_room_ids = [
                spaces[r["name"]].id for r in rooms if r.get("through") == room["name"]
            ]
            entrance_doors = [
                d
                for d in room_doors
                if not d.secret and set(d.spaces).isdisjoint([None, *inner_room_ids])
            ]
            assert all(spaces[host_name].id in door.spaces for door in entrance_doors)
        if room.get("secret"):
            assert room_doors
            assert all(door.secret for door in room_doors)


@FOR_EACH_KIND
def test_each_example_satisfies_its_room_list(kind):
    assert_constraints_satisfied(roll_example(kind), list_example_rooms(kind))


@pytest.mark.parametrize("seed", [1, 2])
@FOR_EACH_KIND
def test_random_room_lists_are_satisfied(kind, seed):
    rooms = create_random_room_list(seed, 7, 10)
    assert_constraints_satisfied(hullplan.roll(kind, seed=seed, rooms=rooms, rest="none"), rooms)


def test_rest_option_adds_or_omits_unlisted_rooms():
    station = [
        space
        for space in index_spaces_by_name(roll_example("station")).values()
        if space.kind == "room"
    ]
    assert {space.name for space in station} == {
        room["name"] for room in list_example_rooms("station")
    }
    purposes = [s.purpose for s in list_floor_levels(roll_example("colony"))[0].spaces]
    assert [purposes.count(p) for p in ("airlock", "mess", "command", "power")] == [2, 1, 1, 1]


@pytest.mark.parametrize(("ship_type", "purpose"), [("scout", "engine_room"), ("lab", "power")])
def test_rest_option_adds_the_required_rooms_of_a_ship(ship_type, purpose):
    site = hullplan.roll(**EXAMPLES["ship"], type=ship_type, size=3, seed="a")
    assert {space.purpose for space in index_spaces_by_name(site).values()} >= {purpose, "airlock"}


def test_user_sizes_descriptions_and_contents_are_used():
    spaces = index_spaces_by_name(roll_example("station"))
    assert 40 <= spaces["The Last Drop"].to_polygon().area <= 94
    assert spaces["Customs"].description.startswith("Everything is weighed twice")
    marks = {mark.text: mark.space for mark in list_floor_levels(roll_example("colony"))[0].marks}
    assert (
        marks["Five tags, four bodies"] == index_spaces_by_name(roll_example("colony"))["Morgue"].id
    )


@FOR_EACH_KIND
def test_secret_room_is_hidden_until_its_reveal_level(kind):
    site = roll_example(kind)
    (name,) = (room["name"] for room in list_example_rooms(kind) if room.get("secret"))
    secret, context = index_spaces_by_name(site)[name], RenderContext(site, RenderOptions())
    assert name.encode() not in msgspec.json.encode(context.get_view("player"))
    secret_level = next(level for level in site.levels if secret in level.spaces)
    unsearched_level = context.get_view("reveal" if secret_level.secret else "player").get_level(
        secret_level.id
    )
    secret_area = secret.to_polygon().buffer(0.01)
    assert not any(
        space.to_polygon().intersection(secret_area).area > 1 for space in unsearched_level.spaces
    )
    assert len(unsearched_level.openings) < len(secret_level.openings)
    assert len(unsearched_level.props) < len(secret_level.props)
    scene = PlanScene(
        context.get_view("reveal" if secret_level.secret else "player"),
        unsearched_level,
        context.get_theme(True),
    )
    assert build_machinery(scene, [secret.to_polygon()])[-1].blocks  # machinery fills the gap
    copies = [lv.id for lv in context.list_levels("reveal") if name in (s.name for s in lv.spaces)]
    assert copies == [secret_level.id + "-searched" * secret_level.secret]


def test_a_ships_overview_does_not_count_its_secret_room():
    site = roll_example("ship")
    view = create_view(site, "player", collect_site_symbols(site))
    room_count = sum(deck.rooms for area in view.figures[0].areas for deck in area.decks)
    assert room_count == sum(s.kind == "room" for level in view.levels for s in level.spaces)


def collect_constraint_faults(site):
    return " ".join(fault.message for fault in hullplan.check(site) if fault.rule == "wishes")


@pytest.mark.parametrize(
    ("name", "overrides", "expected_message"),
    [
        ("Command", {"key": 77}, "Command has the key"),
        ("Command", {"squares": 12}, "not about 12"),
        ("Command", {"purpose": "gym"}, "not gym"),
        ("Command", {"next_to": ("Reactor",)}, "Command is not next to"),
        ("Command", {"secret": True}, "Command is not secret"),
        ("Customs", {"through": "Docking clamps"}, "not only through Docking clamps"),
        ("Smugglers' cache", {"secret": False}, "only by a secret route"),
    ],
)
def test_check_reports_an_unsatisfied_constraint(name, overrides, expected_message):
    site = roll_example("station")
    constraints = tuple(
        replace(p, **overrides) if p.name == name else p for p in site.programme.constraints
    )
    assert expected_message in collect_constraint_faults(
        replace(site, programme=replace(site.programme, constraints=constraints))
    )


def test_check_reports_a_visible_door_to_a_secret_room():
    site = roll_example("station")
    levels = (
        replace(level, openings=tuple(replace(o, secret=False) for o in level.openings))
        for level in site.levels
    )
    assert "is not secret" in collect_constraint_faults(replace(site, levels=tuple(levels)))


def roll_programme(rooms, **options):
    keywords = normalize_keywords({"kind": "colony", "rooms": rooms, **options}, Brief)
    return roll_settlement_with_rooms(parse_options(Brief, keywords), roll_colony)


def test_colony_room_purposes_are_inferred_from_names():
    expected_purposes = {
        "Reactor": "power",
        "Ada's cabin": "cabin",
        "Sick Bay": "medbay",
        "North greenhouse": "hydroponics",
        "Landing pad": "pad",
        "Machine shop": "workshop",
    }
    assert {
        constraint.name: constraint.purpose
        for constraint in roll_programme(list(expected_purposes)).constraints
    } == expected_purposes


def test_room_spec_key_aliases_are_equivalent():
    canonical_spec = {
        "name": "Vault",
        "through": "Lab",
        "next_to": ["Gym"],
        "key": 4,
        "squares": 20,
    }
    alias_spec = {
        "Name": "Vault",
        "only-through": "LAB",
        "Next to": "gym",
        "number": "4",
        "size": 20,
    }
    assert roll_programme(["Lab", "Gym", canonical_spec]) == roll_programme(
        ["Lab", "Gym", alias_spec]
    )


def create_room_spec(name, **constraints):
    return {"name": name, **constraints}


FOUR_ROOM_NAMES = ["Lab", "Gym", "Bar", "Office"]


@pytest.mark.parametrize(
    ("kind", "rooms", "options", "expected_message"),
    [
        (
            "colony",
            ["Lab", create_room_spec("Gym", next_to="Lob")],
            {},
            "Gym next to Lob.*Did you mean Lab",
        ),
        ("colony", [create_room_spec("Gym", through="Gym")], {}, "the room itself"),
        ("colony", [create_room_spec("Gym", nextto="Lab")], {}, "Gym.*Did you mean next_to"),
        ("colony", [create_room_spec("Gym", size="vast")], {}, "room 1: size.*huge"),
        (
            "colony",
            [create_room_spec("Gym", key=3), create_room_spec("Lab", key=3)],
            {},
            "Gym and Lab.*same key, 3",
        ),
        (
            "colony",
            ["Landing pad", create_room_spec("Bar", next_to="Landing pad")],
            {},
            "Bar next.*cannot adjoin",
        ),
        ("colony", ["Lab"], {"rest": "none", "with": "garage"}, "with.*only your own rooms"),
        ("colony", [f"Store {n}" for n in range(61)], {}, "at most 60"),
        ("colony", [create_room_spec("Lab", purpose="labb")], {}, "labb"),
        (
            "station",
            [create_room_spec("Lab", through="Gym"), create_room_spec("Gym", through="Lab")],
            {},
            "Lab only through Gym, Gym only through Lab",
        ),
        (
            "station",
            [
                create_room_spec(name, next_to=FOUR_ROOM_NAMES[:n])
                for n, name in enumerate(FOUR_ROOM_NAMES)
            ],
            {},
            "Gym next to Lab.*Office next to Bar.*share walls",
        ),
        (
            "station",
            [create_room_spec("Lab", secret=True), create_room_spec("Hangar", through="Lab")],
            {},
            "Hangar only through Lab.*cannot be hidden",
        ),
        (
            "ship",
            ["Bridge", "Lab", create_room_spec("Vault", through="Lab")],
            {"links": ["Bridge -> Vault"]},
            "Vault only through Lab, but link 1",
        ),
        (
            "ship",
            ["Bridge", create_room_spec("Lab", next_to="Bridge")],
            {"links": ["Bridge -> Lab: ladder down"]},
            "Lab next to Bridge, but link 1",
        ),
        (
            "facility",
            [
                create_room_spec("Lab", sector="labs"),
                create_room_spec("Gym", sector="residence", next_to="Lab"),
            ],
            {},
            "Gym next to Lab: they are in laboratories and residence",
        ),
    ],
)
def test_unsatisfiable_constraints_are_rejected_by_name(kind, rooms, options, expected_message):
    with pytest.raises(InputError, match=expected_message):
        hullplan.roll(kind, seed="a", rooms=rooms, **options)


@pytest.mark.slow
def test_layout_failure_lists_the_unsatisfied_constraints(monkeypatch):
    monkeypatch.setattr(
        "hullplan.pipeline.generation.generator._MAX_PROGRAMME_ROLLS", 1
    )  # every attempt fails
    halls = [create_room_spec(f"Hold {n}", size=200, through="Closet") for n in range(1, 7)]
    with pytest.raises(InputError, match=r"Hold 1 only through Closet") as raised:
        hullplan.roll(
            "colony", seed="a", rooms=[create_room_spec("Closet", size=12), *halls], rest="none"
        )
    assert "Closet of 12 squares" in str(raised.value)
