"""The colony tables and the arithmetic between them. Names cite the rules of docs/rules.md."""

import itertools
import math
import random
import statistics
from collections import Counter
from functools import cache

import pytest

from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.errors import InputError
from hullplan.pipeline.generation.generator import resolve_kind
from hullplan.rules.settlement.builder import compute_housing_zones, compute_mess_zones
from hullplan.rules.settlement.catalogue import load_settlement_tables
from hullplan.rules.settlement.colony import roll_colony
from hullplan.rules.settlement.options import normalize_settlement_brief
from hullplan.rules.tables import TableRow, read_tables, roll_dice
from tests.support.sites import COLONY_SIZES

D66 = [10 * tens + units for tens, units in itertools.product(range(1, 7), repeat=2)]
SOURCE_TABLES = ("size", "bunk_style", "module", "colony_shape", "station_shape", "underbelly")


def roll_programme(seed="x", **options):
    brief, _ = resolve_kind(Brief(seed=str(seed), kind="colony", **options), AssetPaths())
    return roll_colony(normalize_settlement_brief(brief))


@cache
def roll_sample(size=None):
    """Return 400 programmes of `size`, rolled as written."""
    return [roll_programme(seed, size=size, as_written=True) for seed in range(400)]


def list_rooms(colony):
    return [room for suite in colony.suites for room in suite.rooms]


def assert_distribution(counts, probabilities):
    """Assert that each of `counts` is within four standard deviations of its expected value."""
    total = sum(counts.values())
    assert set(counts) == set(probabilities)
    for result, chance in probabilities.items():
        assert abs(counts[result] - total * chance) < 4 * math.sqrt(total * chance * (1 - chance))


def compute_probabilities(table):
    return {
        row.option_value: sum(row.min_roll <= v <= row.max_roll for v in D66) / 36
        for row in table.rows
    }


def test_g1_seven_tables_of_36_rows_cover_each_result_once():
    all_tables = [
        *read_tables("structure", TableRow).values(),
        *(load_settlement_tables()[name] for name in SOURCE_TABLES),
    ]
    assert (len(all_tables), sum(len(table.rows) for table in all_tables)) == (7, 36)
    for table, value in itertools.product(all_tables, D66):
        assert sum(row.min_roll <= value <= row.max_roll for row in table.rows) == 1


def test_g2_d66_and_d33_are_tens_and_units():
    rng = random.Random(1)
    assert {roll_dice("d66", rng) for _ in range(2000)} == set(D66)
    assert {roll_dice("d33", rng) for _ in range(500)} == {11, 12, 13, 21, 22, 23, 31, 32, 33}
    assert {roll_dice("1d6+3", rng) for _ in range(500)} == set(range(4, 10))
    assert {roll_dice("1d4*3", rng) for _ in range(500)} == {3, 6, 9, 12}


def test_c2_colony_and_station_are_each_18_in_36():
    kinds = Counter(
        resolve_kind(Brief(seed=str(seed)), AssetPaths())[0].kind for seed in range(300)
    )
    assert_distribution(kinds, {"colony": 18 / 36, "station": 18 / 36})


def test_c2_a_choice_that_only_one_kind_has_decides_the_kind():
    assert {
        resolve_kind(Brief(seed=str(n), shape="l"), AssetPaths())[0].kind for n in range(12)
    } == {"colony"}
    with pytest.raises(InputError, match="spire: is an option for a station, not a colony"):
        resolve_kind(Brief(seed="x", kind="colony", spire="tiny"), AssetPaths())


@pytest.mark.parametrize(
    ("field", "table"), [("size", "size"), ("bunks", "bunk_style"), ("shape", "colony_shape")]
)
def test_c3_c5_c12_rolls_follow_their_tables(field, table):
    assert_distribution(
        Counter(getattr(p, field) for p in roll_sample()),
        compute_probabilities(load_settlement_tables()[table]),
    )


def test_c8_c21_c25_rolls_follow_their_tables():
    layers = Counter((p.vents, p.basement) for p in roll_sample())
    assert_distribution(
        layers, {(True, False): 18 / 36, (False, True): 12 / 36, (True, True): 6 / 36}
    )
    assert_distribution(
        Counter(p.use for p in roll_sample()),
        dict.fromkeys(load_settlement_tables()["main_use"].rows_by_option, 1 / 8),
    )
    rolls = (roll for p in roll_sample() for roll in p.log if roll.rule == "C8")
    modules = Counter(roll.result.split(",")[0].lower() for roll in rolls)
    assert_distribution(modules, compute_probabilities(load_settlement_tables()["module"]))


@pytest.mark.parametrize(
    ("size", "base", "people", "modules", "zone_range", "total"),
    [
        ("small", 4, (36, 58), 2, (2, 7), (15, 26, 54)),
        ("medium", 12, (111, 166), 6, (4, 9), (59, 87, 169)),
        ("large", 18, (222, 332), 12, (6, 11), (136, 192, 357)),
    ],
)
def test_c3_to_c9_worked_figures(size, base, people, modules, zone_range, total):
    base_markers = set(load_settlement_tables()["size"].rows_by_option[size].base_modules)
    extras = []
    for colony in roll_sample(size):
        assert sum(colony.zones[marker] for marker in base_markers) == base
        assert people[0] <= colony.population <= people[1]
        assert {"CC", "PS", "MH", "HO", "EA"} <= set(colony.zones)  # C7
        extra_zones = [
            n for marker, n in colony.zones.items() if marker not in {*base_markers, "HO", "MH"}
        ]
        assert len(extra_zones) == modules
        extras += extra_zones
    assert (min(extras), max(extras)) == zone_range
    median = statistics.median(sum(p.zones.values()) for p in roll_sample(size))
    assert median == pytest.approx(total[1], rel=0.04)
    markers = [
        row.marker
        for row in load_settlement_tables()["module"].rows
        if row.marker not in base_markers
    ][:modules]
    for end, bunks in ((0, "military"), (-1, "normal")):
        pinned = tuple(f"{marker}:{zone_range[end]}" for marker in markers)
        extreme = roll_programme(size=size, population=people[end], bunks=bunks, with_=pinned)
        assert sum(extreme.zones.values()) == total[end]


def test_c5_c6_housing_rounds_up_and_the_mess_rounds_down():
    assert [compute_housing_zones(n, 6) for n in (1, 36, 37)] == [1, 6, 7]
    assert [compute_mess_zones(n) for n in (1, 9, 166)] == [1, 2, 41]


def test_c12_sixty_zones_in_an_l_give_twelve_a_division():
    modules = tuple(f"{marker}:4" for marker in ("C", "G", "SL", "MS", "R", "HY"))
    colony = roll_programme(
        size="medium",
        shape="l",
        population=120,
        bunks="military",
        with_=("C:5", *modules[1:]),
        without=("LP",),
    )
    log = {roll.subject: roll.result for roll in colony.log}
    assert (log["Total zones"], log["Zones in each division"], log["Zones in reserve"]) == (
        "60",
        "12",
        "0",
    )


def test_c17_rooms_hold_every_zone_and_housing_holds_everyone():
    for colony in roll_sample()[:60]:
        zone_counts = Counter()
        for suite in colony.suites:
            zone_counts[suite.module] += sum(room.zones for room in suite.rooms)
        assert {marker: zone_counts[marker] for marker in colony.zones} == colony.zones
        homes = [suite.rooms[0] for suite in colony.suites if suite.module == "HO"]
        assert sum(home.people for home in homes) == colony.population


def test_c25_the_main_use_shows_only_in_playable_mode():
    playable = [roll_programme(seed, size="small", use="prison") for seed in range(20)]
    written = [
        roll_programme(seed, size="small", use="prison", as_written=True) for seed in range(20)
    ]
    assert all("cells" in {room.purpose for room in list_rooms(colony)} for colony in playable)
    assert any("S" not in colony.zones for colony in written)
    for repaired, plain in zip(playable, written, strict=True):
        assert not any(roll.how == "repaired" for roll in plain.log)
        logged = any(roll.rule == "C25" and roll.how == "repaired" for roll in repaired.log)
        assert logged == ("S" not in plain.zones)  # G3


def test_g3_setting_one_option_changes_no_other_roll():
    for seed in range(10):
        unconstrained, constrained = (
            roll_programme(seed),
            roll_programme(seed, shape="h", underbelly="both", world="ice"),
        )
        assert (unconstrained.name, unconstrained.suites, unconstrained.zones) == (
            constrained.name,
            constrained.suites,
            constrained.zones,
        )
        assert {r.how for r in constrained.log if r.subject in ("Footprint", "Underbelly")} == {
            "chosen"
        }


def test_g3_options_ignore_case_spaces_and_hyphens():
    plain = roll_programme(use="black ops", shape="c", with_=("HY", "A:3"), without=("G",))
    typed = roll_programme(
        use="Black-OPS", shape="C shaped", with_=("Hydroponics, armory = 3",), without=(" garage",)
    )
    assert plain == typed
    assert plain.zones["A"] == 3 and "HY" in plain.zones and "G" not in plain.zones


@pytest.mark.parametrize("room_count", [1, 6, 9, 14, 20, 35, 60, 120])
def test_room_count_is_close_to_the_rooms_option(room_count):
    for seed in range(4):
        assert len(list_rooms(roll_programme(seed, rooms=room_count))) == pytest.approx(
            max(room_count, 6), abs=3
        )


@pytest.mark.parametrize(("population", "size"), [*zip((1, 150, 1000), COLONY_SIZES, strict=True)])
def test_population_implies_a_size(population, size):
    colony = roll_programme(population=population)
    assert (colony.population, colony.size) == (population, size)


def test_c24_the_additional_area_suits_the_use_and_can_be_switched_off():
    def list_annex_purposes(**options):
        return [s.rooms[0].purpose for s in roll_programme(**options).suites if s.module == "annex"]

    assert list_annex_purposes(use="atmosphere") == ["atmosphere_processor"]
    assert list_annex_purposes(use="science", area="Mine head") == ["mine_head"]
    assert list_annex_purposes(area="none") == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": "huge"}, "small, medium, large"),
        ({"population": 0}, "1 to 1000"),
        ({"rooms": 10_000}, "1 to 400"),
        ({"without": ("power",)}, "needs Power Supply"),
        ({"with_": ("garage",), "without": ("G",)}, "in both with and without"),
        ({"with_": ("garag",)}, "Did you mean garage"),
        ({"with_": ("garage:40",)}, "2 to 11 zones"),
        ({"rooms": 8, "population": 300}, "give [0-9]+ rooms, not 8"),
        ({"name": "x" * 501}, "over 500 characters"),
        ({"name": " "}, "is empty"),
    ],
)
def test_invalid_option_is_rejected_with_a_reason(options, message):
    with pytest.raises(InputError, match=message):
        roll_programme(**options)
