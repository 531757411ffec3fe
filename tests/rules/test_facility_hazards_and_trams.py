"""Several hazards in a sector, hazards in rooms (F18, F19), and tram lines (F17)."""

import functools
import itertools
from collections import Counter

import pytest

from hullplan.kinds import SITE_KINDS
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.constraints import Die
from hullplan.model.errors import InputError
from hullplan.model.site import Site
from hullplan.rules.facility import roll_facility

GENERATOR = SITE_KINDS["facility"].generator


@functools.cache
def roll_programme(seed, **options):
    return roll_facility(Brief(kind="facility", seed=str(seed), **options))[1]


def list_sectors(seeds, **options):
    return [s for seed in seeds for s in roll_programme(seed, **options).facility.sectors]


def create_drop(*rows):
    return tuple(Die(sides=sides, face=face, x=x, y=y) for sides, face, x, y in rows)


def test_f18_sector_rolls_up_to_three_compatible_hazards():
    sectors = list_sectors(range(40))
    counts = Counter(len(sector.hazards) for sector in sectors)
    assert set(counts) == {0, 1, 2, 3}
    assert 0.24 < (counts[2] + counts[3]) / len(sectors) < 0.4
    for sector in sectors:
        styles = {hazard.style for hazard in sector.hazards}
        assert len(styles) == len(sector.hazards)
        assert not {"heat", "frost"} <= styles
        assert len(styles & {"water", "sewage", "acid", "ooze"}) <= 1


@pytest.mark.parametrize("count", range(4))
def test_f18_hazard_count_can_be_chosen(count):
    assert {len(s.hazards) for s in list_sectors(range(4), hazards=(str(count),))} == {count}


def test_f18_named_hazards_add_their_sector_and_bring_their_rules():
    sectors = list_sectors([1], rooms=2, hazards=("Reactors:heat, reactors=Gas leak toxic",))
    (reactors,) = (sector for sector in sectors if sector.row == 12)
    heat, gas = reactors.hazards
    assert (heat.name, gas.name) == ("Extreme heat", "Gas leak, toxic")
    assert "heatstroke" in heat.text
    assert "poisons" in gas.text


@pytest.mark.parametrize("count", [0, 2, None])
def test_f18_rooms_have_smaller_hazards(count):
    brief = Brief(kind="facility", seed="1", room_hazards=count)
    programme = GENERATOR.roll_programme(brief, AssetPaths())[1]
    modules = {room.id: suite.module for suite in programme.suites for room in suite.rooms}
    sectors = programme.facility.sectors
    assert {len(s.room_hazards) for s in sectors} == ({0, 1, 2} if count is None else {count})
    for sector in sectors:
        for room_id, hazard in sector.room_hazards.items():
            assert modules[room_id] != "exit"
            assert hazard.style not in [other.style for other in sector.hazards]
            assert "sector" not in hazard.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hazards": ("4",)}, "Use 0 to 3"),
        ({"hazards": ("1,2",)}, "more than one count"),
        ({"hazards": ("heat",)}, "names no sector"),
        ({"hazards": ("reactors:haet",)}, "Did you mean heat"),
        ({"hazards": ("reactors:",)}, "is not a hazard"),
        ({"room_hazards": -1}, "Use 0 to 3"),
        ({"trams": "late"}, "is not known"),
        ({"connection_maps": ("stairs",)}, "is not known"),
        ({"connection_maps": ("1-99",)}, "joins 01-99"),
        ({"sheet": (200, 280)}, "needs a drop"),
    ],
)
def test_invalid_option_is_rejected(options, message):
    with pytest.raises(InputError, match=message):
        roll_programme(1, **options)


def test_f17_tramways_join_into_a_line_with_stations():
    drop = create_drop((8, 1, 0, 0), (20, 2, 60, 5), (10, 4, 120, 10), (20, 9, 180, 15))
    programme = roll_programme(1, drop=drop)
    (line,) = programme.facility.tram_lines
    assert line.sector_ids == ("sector-01", "sector-02", "sector-03", "sector-04")
    assert programme.facility.sectors[0].exits[-1].label == "Tram A to Sector 02"
    (passage,) = (passage for passage in programme.passages if passage.heading == "Line A")
    assert "01 Offices, 02 Laboratories, 03 Warehousing, 04 Residence" in passage.text
    assert passage.text.count("a dead tram") == 2


def test_f17_every_tramway_is_on_exactly_one_line():
    for facility in (roll_programme(seed).facility for seed in range(40)):
        legs = [
            sorted(pair)
            for line in facility.tram_lines
            for pair in itertools.pairwise(line.sector_ids)
        ]
        sector_ids = {e.id: sector.id for sector in facility.sectors for e in sector.exits}
        tramways = [
            sorted(map(sector_ids.get, link.exits))
            for link in facility.links
            if link.kind == "tramway"
        ]
        assert sorted(legs) == sorted(tramways)


def test_f17_transport_hub_keeps_a_tramway_that_is_only_a_loop():
    def count_seeds_with_tram(face):
        drop = create_drop((20, face, 0, 0), (8, 1, 100, 0), (6, 1, 50, 80))
        programmes = (roll_programme(seed, drop=drop, sheet=(200, 280)) for seed in range(12))
        return sum(bool(programme.facility.tram_lines) for programme in programmes)

    assert count_seeds_with_tram(11) == 12
    assert count_seeds_with_tram(13) < 8


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ("clear", (0, "")),
        ("Locked", (1, "")),
        ("broken", (0, "broken tram")),
        ("obstructed", (0, "obstruction")),
    ],
)
def test_f17_state_of_tramways_can_be_chosen(state, expected):
    states = set()
    for facility in (roll_programme(seed, trams=state).facility for seed in range(5)):
        guarded_ids = {e.id for sector in facility.sectors for e in sector.exits if e.clearance}
        states |= {
            (len(guarded_ids.intersection(link.exits)), link.blocked_by)
            for link in facility.links
            if link.kind == "tramway"
        }
    assert states == {expected}


USER_TABLES = """
[sector]
extend = true
rows = [{ roll = "1-20", result = "Seed Vault", like = "archives", text = "Cold rooms." }]
[hazard]
rows = [{ result = "Nanite swarm", like = "Dense fog", text = "It eats one item." }]
[anomalous_connection]
rows = [{ result = "Mirror door", like = "Transporter" }]
[connection]
dice = "1d21"
rows = [{ roll = "1-21", result = "Canal", like = "Roadway" }]
"""


def roll_with_tables(directory, text):
    (directory / "tables.toml").write_text(text)
    asset_paths = AssetPaths(tables=(str(directory / "tables.toml"),))
    return GENERATOR.roll_programme(Brief(kind="facility", seed="1"), asset_paths)


def test_f4_f8_f10_f18_user_tables_apply_and_outlast_a_dice_move(tmp_path):
    brief, programme = roll_with_tables(tmp_path, USER_TABLES)
    sectors, links = programme.facility.sectors, programme.facility.links
    assert {(s.name.rstrip(" 0123456789"), s.row) for s in sectors} == {("Seed Vault", 13)}
    assert programme.passages[0].text == "Cold rooms. Hazard: Nanite swarm. It eats one item."
    assert {hazard.short_name for sector in sectors for hazard in sector.hazards} == {""}
    assert {link.name for link in links} == {"Entrance", "Canal", "Mirror door"}
    site = Site(format=2, name="Site", brief=brief, programme=programme, levels=())
    drop = tuple(row["die"] for row in GENERATOR.describe_dice(site)["drop"])
    assert GENERATOR.move_dice(site, drop, AssetPaths()).programme.facility == programme.facility


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[sector]\nrows = ["Offices", "Bunker"]', "results 1 to 20"),
        (
            USER_TABLES.replace('like = "Transporter"', 'like = "Stub"').replace(
                "Roadway", "Maintenance stairwell"
            ),
            "strand a sector",
        ),
    ],
)
def test_unusable_user_table_is_rejected(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        roll_with_tables(tmp_path, text)


def test_f17_transport_hub_gets_a_tramway_to_a_die_that_is_no_neighbour():
    def list_lines(face):
        drop = create_drop((20, face, 0, 0), (8, 1, 150, 0), (6, 1, 75, 30), (6, 1, 75, 280))
        return roll_programme(1, drop=drop).facility.tram_lines

    assert (len(list_lines(11)), len(list_lines(13))) == (1, 0)
