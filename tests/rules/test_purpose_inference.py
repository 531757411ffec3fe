"""Any room name builds, with a plausible purpose, and guesses are reported."""

import tomllib

import pytest

import hullplan
from hullplan.kinds import SITE_KINDS
from hullplan.model.brief import AssetPaths
from hullplan.pipeline.generation.generator import generate_site
from tests.support.sample_room_lists import (
    ROOM_LIST_PATHS,
    generate_room_list,
    parse_brief,
    read_room_list,
)

EXPECTED_PURPOSES = {
    "bigcol": {"Landing pad": "pad", "Coolant room": "pumps", "Life support": "air_plant"},
    "blacksite": {"Break room": "break_room", "Panic room": "shelter", "Entrance": "lobby"},
    "casino": {"Customs": "customs", "Lobby": "lobby", "Casino floor": "casino"},
    "lab": {"Chapel": "chapel", "Hidden shrine": "chapel", "Reception": "lobby"},
    "liner-aft": {"Chapel": "chapel", "Pool": "pool", "Theatre": "auditorium"},
    "mine": {"Chapel": "chapel", "Locker room": "locker_room", "Shaft head": "mine_head"},
    "silo": {"Chapel": "chapel", "Water tanks": "water_tanks", "Missile silo": "silo"},
}


def roll_rooms(brief):
    """Return the programme of `brief`, and its rooms by the names in the room list."""
    from hullplan.pipeline.generation.generator import roll_programme

    programme = roll_programme(brief, AssetPaths())[1]
    rooms = {room.id: room for suite in programme.suites for room in suite.rooms}
    return programme, {
        constraint.name: rooms[constraint.room] for constraint in programme.constraints
    }


@pytest.mark.parametrize("path", ROOM_LIST_PATHS, ids=lambda path: path.stem)
def test_realistic_room_lists_get_the_expected_purposes(path):
    _, rooms = roll_rooms(read_room_list(path))
    expected = EXPECTED_PURPOSES[path.stem]
    assert {name: rooms[name].purpose for name in expected} == expected


def test_a_chapel_has_pews_and_water_tanks_hold_water():
    site = generate_room_list("silo")
    names = {space.id: space.name for level in site.levels for space in level.spaces}
    props = {(names.get(p.space), p.symbol) for level in site.levels for p in level.props}
    assert {("Chapel", "pew"), ("Chapel", "altar"), ("Water tanks", "water_tank")} <= props


def test_rest_none_adds_no_cellars():
    assert [level.kind for level in generate_room_list("mine").levels] == ["floor", "vents"]
    for kind in ("colony", "station"):
        for seed in "abcdef":
            keywords = {"kind": kind, "seed": seed, "rooms": ["Lab", "Bar"], "rest": "none"}
            assert not roll_rooms(parse_brief(**keywords))[0].basement
        assert roll_rooms(parse_brief(**keywords, underbelly="both"))[0].basement


def test_rooms_before_the_first_area_or_sector_get_their_own():
    programme, _ = roll_rooms(read_room_list(ROOM_LIST_PATHS[0].with_stem("liner-aft")))
    assert programme.ship.areas == ("Fore", "Aft")
    assert [berth.area for berth in programme.ship.berths] == [0] * 14 + [1] * 14

    room_list = ["Surgery", "Morgue", {"name": "Bar", "sector": "bunker"}]
    programme, _ = roll_rooms(parse_brief(kind="facility", rooms=room_list, rest="none"))
    assert {sector.name for sector in programme.facility.sectors} == {"Hospital", "Bunker"}


@pytest.mark.parametrize("kind", SITE_KINDS)
def test_a_harmless_name_gives_no_lock_cult_or_fuel(kind):
    names = [
        *("Fish tanks", "Water tank 2", "Think tank", "Bridge club", "Chapel of rest", "Temple"),
        *("Radio room", "Server room", "Crossing guard", "Model engine", "Nursery", "Lock shop"),
        *("Fuel cells", "Weather station", "Cultivation bay", "Toy armoury", "Bachelor pad"),
    ]
    _, rooms = roll_rooms(parse_brief(kind=kind, rooms=names))
    assert [name for name, room in rooms.items() if room.security == 3] == []
    harmful = {"fuel", "vigil_room", "breeding_chamber", "airlock", "pad"}
    assert [name for name, room in rooms.items() if room.purpose in harmful] == []


@pytest.mark.parametrize("kind", SITE_KINDS)
def test_unknown_names_build_and_one_message_lists_the_guesses(kind):
    names = ["Zorb", "Airlock", "Infirmery", "Old mill generator", "The Pit"]
    site = generate_site(parse_brief(kind=kind, rooms=names, rest="none"))
    from hullplan.pipeline.generation.generator import list_generation_notes

    (message,) = list_generation_notes(site)
    for text in ('"Zorb" as general_room', '"Infirmery" as medbay', "generator", '"The Pit"'):
        assert text in message
    assert "Airlock" not in message


def test_a_second_landing_pad_becomes_a_hangar():
    _, rooms = roll_rooms(parse_brief(kind="colony", rooms=["Landing pad 1", "Landing pad 2"]))
    assert [room.purpose for room in rooms.values()] == ["pad", "hangar"]


def test_a_user_kit_outranks_a_synonym(tmp_path):
    kit_file = tmp_path / "kits.toml"
    kit_file.write_text('[kits.museum.arrangements]\ncases = ["wall display_case n=3"]\n')
    rooms = [{"name": "A", "purpose": "museum"}, {"name": "B", "purpose": "canteen"}]
    site = hullplan.roll("colony", seed="a", rooms=rooms, rest="none", kits=kit_file)
    assert [constraint.purpose for constraint in site.programme.constraints] == ["museum", "mess"]


def test_every_synonym_selects_the_purpose_that_lists_it():
    from hullplan.rules.constraints.purpose_inference import _load_vocabulary, find_named_purpose
    from hullplan.rules.rooms import load_all_purposes

    vocabulary = _load_vocabulary()
    assert {*vocabulary.synonyms, *vocabulary.fallbacks} <= set(load_all_purposes())
    for purpose, phrases in vocabulary.synonyms.items():
        assert [p for p in phrases.split(",") if find_named_purpose(p) != purpose] == []


def test_generated_seeds_use_only_the_vetted_words():
    from hullplan.rules.names import generate_seed
    from hullplan.rules.tables import DATA_DIRECTORY

    seeds = [generate_seed().split("-") for _ in range(50)]
    assert {len(seed) for seed in seeds} == {3}
    word_lists = [
        s.split() for s in tomllib.loads((DATA_DIRECTORY / "seed_words.toml").read_text()).values()
    ]
    assert min(len(set(words)) for words in word_lists) >= 100
    assert all(
        word in words for seed in seeds for word, words in zip(seed, word_lists, strict=True)
    )


def test_the_api_and_the_build_command_report_guesses(tmp_path, capsys):
    from hullplan.cli import run_command

    with pytest.warns(UserWarning, match='"Zorb" as general_room'):
        hullplan.roll("colony", seed="a", rooms=["Zorb", "Bar"], rest="none")

    project_file = tmp_path / "maps.toml"
    project_file.write_text(
        '[defaults]\nhull = "dart"\nas = ["key"]\n'
        '[[map]]\nkind = "colony"\nrest = "none"\nrooms = ["Zorb", "Blorp"]\n'
    )
    assert run_command(["build", str(project_file), "--jobs", "1"]) == 0
    assert '"Zorb" as general_room, "Blorp" as general_room' in capsys.readouterr().out
