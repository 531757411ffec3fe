"""The `edit` command and `hullplan.edit`: operations, listings and rejected edits."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

import hullplan as api
from hullplan.layout.sector.skeletons import select_sector_shape
from hullplan.model.view import create_view, find_hidden_spaces
from hullplan.pipeline.generation.generator import collect_site_symbols
from hullplan.pipeline.generation.postprocess import remove_damage
from hullplan.storage.site_file import encode_site
from tests.support.random_edits import SMALL_SITE_OPTIONS, list_entities, list_rooms
from tests.support.sites import generate_cached_site


@pytest.fixture
def colony():
    return generate_cached_site(1, kind="colony", **SMALL_SITE_OPTIONS["colony"])


@pytest.fixture
def ship():
    return generate_cached_site("edits", kind="ship", size="3", underbelly="vents")


@pytest.fixture
def site_path(run_cli, ship):
    Path("site.json").write_bytes(encode_site(ship))
    return Path("site.json")


def find_room_by_purpose(site, purpose):
    return next(room for _, room in list_rooms(site) if room.purpose == purpose)


def create_player_view(site):
    return create_view(site, "player", collect_site_symbols(site))


@pytest.mark.slow
def test_edit_prints_a_command_that_redraws_the_pack(run_cli, ship):
    api.draw(ship, "pack", as_="key,uvtt", px=10, level="deck-a", for_="gm")
    assert run_cli("edit pack/site.json --name", "Tern <Rock>")[0] == 0
    exit_code, output, _ = run_cli("edit pack/site.json note 1", "The log is forged.")
    command = output.splitlines()[-1].partition(": hullplan ")[2]
    assert (exit_code, command) == (0, "draw pack/site.json")
    assert json.loads(Path("pack/site.json").read_bytes())["name"] == "Tern <Rock>"
    assert (
        run_cli(command, *["--px", "10", "--jobs", "1", "--level", "deck-a", "--for", "gm"])[0] == 0
    )
    assert "The log is forged." in Path("pack/gm/key.md").read_text(encoding="utf-8")
    assert run_cli("check pack/site.json")[0] == 0


@pytest.mark.parametrize("note", ["- one door is welded", "-40 degrees inside"])
def test_a_note_may_start_with_a_dash(run_cli, site_path, note):
    assert run_cli("edit site.json note 1", note)[0] == 0
    assert note in [room.note for _, room in list_rooms(api.load(site_path))]


def test_listed_ids_are_accepted_by_edits(run_cli, site_path, ship):
    overview = run_cli("edit site.json")[1]
    assert all(room.name in overview for _, room in list_rooms(ship))
    assert " medbay " in run_cli("edit site.json list purposes")[1]
    rows = [line.split() for line in run_cli("edit site.json list 1")[1].splitlines()]
    door = next(row[0] for row in rows if "between" in row and row[1] != "window")
    assert run_cli(f"edit site.json Set_Door {door} --security Orange --no-locked")[0] == 0
    edited_door = next(o for o in list_entities(api.load(site_path), "openings") if o.id == door)
    assert (edited_door.security, edited_door.locked) == (2, False)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("note 99 x", 'no room "99"'),
        ("set-purpose 1 medby", "medbay"),
        ("add-label x 4", "not two numbers"),
        ("add-label x 900,3", "off the map"),
        ("add-room store --size 40x40", "no space"),
        ("set-hazard lava", "Use one of"),
        ("remove-door nothing", "list"),
        ("merge-rooms 1 1", "two rooms"),
        ("rename-room 1 \a", "U+0007"),
        ("demolish 1", "remove-room"),
        ("--name x -o site.json", "already exists"),
    ],
)
def test_rejected_edit_reports_reason_and_leaves_file_unchanged(
    run_cli, site_path, arguments, reason
):
    before = site_path.read_bytes()
    exit_code, output, error = run_cli(f"edit site.json {arguments}")
    assert (exit_code, output, error.count("\n")) == (2, "", 1)
    assert reason in error
    assert site_path.read_bytes() == before
    assert list(Path().iterdir()) == [site_path]


def test_edit_list_is_applied_atomically(site_path, ship):
    valid_edit = {"op": "rename-room", "room": 1, "name": "Nest"}
    with pytest.raises(api.InputError):
        api.edit(site_path, [valid_edit, {"op": "remove-room", "room": 99}])
    assert api.load(site_path) == ship
    assert (
        api.edit(site_path, [valid_edit])
        == api.load(site_path)
        == api.edit(ship, [valid_edit])
        != ship
    )


def test_removing_the_last_door_of_a_room_is_rejected(colony):
    room = find_room_by_purpose(colony, "command")
    doors = [o for o in list_entities(colony, "openings") if o.is_door and room.id in o.spaces]
    with pytest.raises(api.InputError, match="cannot be reached"):
        api.edit(colony, [{"op": "remove-door", "door": door.id} for door in doors])


def test_moving_a_keycard_behind_its_lock_is_rejected(colony):
    position = find_room_by_purpose(colony, "command").to_polygon().representative_point().coords[0]
    with pytest.raises(api.InputError, match="its own lock"):
        api.edit(colony, "change-mark", mark="key-CC", at=position)


def test_gm_only_edits_leave_player_view_unchanged(colony):
    after = api.edit(
        colony,
        [
            {"op": "note", "room": 1, "text": "A trap."},
            {"op": "add-content", "room": 2, "kind": "clue", "text": "A letter"},
            {"op": "set-hazard", "room": 2, "look": "gas"},
            {"op": "add-vent", "room": find_room_by_purpose(colony, "command").key},
            {"op": "reroll", "stage": "underbelly"},
            {"op": "reroll", "stage": "contents"},
        ],
    )
    assert create_player_view(after) == create_player_view(colony)
    assert after.levels[1].spaces != colony.levels[1].spaces
    assert any(mark.source == "finds" for mark in list_entities(after, "marks"))


def test_layout_reroll_preserves_secret_rooms_and_basement_notes(colony):
    cellar = next(space for space in colony.levels[1].spaces if space.key)
    site = api.edit(
        colony,
        [
            {"op": "add-room", "purpose": "store", "name": "Shrine", "secret": True},
            {"op": "rename-room", "room": cellar.key, "name": "The Pit"},
            {"op": "note", "room": "the pit", "text": "It breathes."},
            {"op": "add-furniture", "symbol": "barrel", "room": "Shrine"},
        ],
    )
    assert create_player_view(site).texture == create_player_view(colony).texture
    after = api.edit(site, "reroll", stage="layout")
    spaces = {space.name: space for space in list_entities(after, "spaces")}
    assert after.levels[0].hull != site.levels[0].hull
    assert spaces["Shrine"].id in find_hidden_spaces(after)
    assert spaces["The Pit"].note == "It breathes."
    assert [p.space for p in list_entities(after, "props") if p.id == "own-piece1"] == [
        spaces["Shrine"].id
    ]


def test_intact_plan_of_a_ruin_is_translated_when_the_frame_grows():
    site = generate_cached_site("edits", kind="colony", rooms=9, condition="abandoned")
    after = api.edit(site, "add-room", purpose="store", at=(2, 18), size=(12, 4))
    assert after.levels[0].spaces[0].outline != site.levels[0].spaces[0].outline
    assert api.check(remove_damage(after)) == []


def test_sector_shape_falls_back_when_core_rooms_are_removed():
    core = SimpleNamespace(fixed_size=None, suite=SimpleNamespace(module="core"))
    assert select_sector_shape("ranks", [core] * 8) == "ranks"
    assert select_sector_shape("ranks", [core] * 7) == "chambers"
    assert "/" in select_sector_shape("halls", [])


def test_a_new_garage_has_a_bay_door(colony):
    site = api.edit(colony, "add-room", purpose="garage", name="Motor pool")
    garage = next(room for _, room in list_rooms(site) if room.name == "Motor pool")
    assert "bay" in [
        o.kind for o in list_entities(site, "openings") if o.spaces == (garage.id, None)
    ]


def test_generated_furniture_of_an_added_room_is_replaceable(colony):
    site = api.edit(colony, "add-room", purpose="store", name="Cubby")
    site = api.edit(site, "swap-rooms", room="Cubby", other=1)
    site = api.edit(site, "set-purpose", room="Cubby", purpose="medbay")
    assert api.check(site) == []


def test_room_constraints_follow_room_renaming_and_removal():
    chapel = {"name": "Chapel", "purpose": "lounge", "key": 7}
    crypt = {"name": "Crypt", "purpose": "store", "through": "Chapel"}
    site = api.roll("colony", seed="edits", rooms=9, room=[chapel, crypt])
    site = api.edit(site, "rename-room", room=7, name="Nave")
    assert [constraint.through for constraint in site.programme.constraints] == [None, "Nave"]
    assert "wishes" not in api.edit(site, "remove-room", room="Crypt").waived


def test_rerolls_differ_unless_given_the_same_seed(ship):
    first_reroll = api.edit(ship, "reroll", stage="furniture")
    second_reroll = api.edit(first_reroll, "reroll", stage="furniture")
    assert (
        len({tuple(list_entities(site, "props")) for site in (ship, first_reroll, second_reroll)})
        == 3
    )
    a, b = (api.edit(site, "reroll", stage="contents", seed="x") for site in (ship, first_reroll))
    assert a.programme.ship == b.programme.ship != ship.programme.ship


def test_user_symbol_is_stored_in_the_site_while_in_use(tmp_path, ship):
    symbol_path = tmp_path / "own.toml"
    symbol_path.write_text(
        '[idol]\nsize = [0.5, 0.5]\nparts = "body rect 0 0 0.5 0.5"', encoding="utf-8"
    )
    site = api.edit(ship, "add-furniture", symbol="idol", room=1, symbols=symbol_path)
    site = api.edit(site, "reroll-room", room=1)
    assert list(site.symbols) == ["idol"]
    assert api.edit(site, "remove-furniture", piece="own-piece1").symbols == {}
