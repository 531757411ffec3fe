"""The facility's tables and dice (F1 to F21)."""

import itertools
import math
from collections import Counter
from functools import cache
from pathlib import Path
from typing import get_args

import msgspec
import pytest

from hullplan.audit.section.cutaway import find_clearance_faults, find_unreachable_sectors
from hullplan.model.brief import Brief
from hullplan.model.constraints import Die
from hullplan.model.errors import InputError
from hullplan.model.facility import AnomalyLinkStyle
from hullplan.model.marks import HazardStyle
from hullplan.rules.facility import roll_facility
from hullplan.rules.facility.dice_file import DIE_SIZES, read_dice
from hullplan.rules.facility.links import compute_gabriel_edges, is_plausible_connection
from hullplan.rules.facility.tables import (
    find_connection_definition,
    load_facility_catalogue,
    load_facility_tables,
)

EXAMPLE_DICE_PATH = Path(__file__).parents[2] / "examples" / "dice.csv"
EXPECTED_DICE = (Die(sides=20, face=14, x=3.5, y=12), Die(sides=10, face=10, x=-1, y=4))


def roll_programme(seed="x", **options):
    return roll_facility(Brief(seed=str(seed), **options))[1]


def roll_with_dice(*dice, seed="x"):
    """Roll a facility programme from `dice`, each a tuple (sides, face, x, y)."""
    return roll_programme(seed, drop=tuple(Die(sides=s, face=f, x=x, y=y) for s, f, x, y in dice))


@cache
def roll_sample_programmes():
    return [roll_programme(seed) for seed in range(500)]


def list_sector_rows(programme):
    return [sector.row for sector in programme.facility.sectors]


def test_g1_five_tables_of_58_rows_and_21_connections_cover_their_dice_once():
    assert (
        len(load_facility_tables()),
        sum(len(table.rows) for table in load_facility_tables().values()),
    ) == (5 + 1, 58 + 21)
    for table in load_facility_tables().values():
        covered = [n for row in table.rows for n in range(row.min_roll, row.max_roll + 1)]
        assert covered == list(range(1, int(table.dice[2:]) + 1))


def test_f2_f3_f4_default_drop_is_two_sets_with_minimum_spacing():
    for programme in roll_sample_programmes()[:50]:
        sectors = programme.facility.sectors
        assert Counter(sector.die.sides for sector in sectors) == dict.fromkeys(DIE_SIZES, 2)
        assert all(s.row == s.die.face <= s.die.sides for s in sectors)
        assert len({s.name for s in sectors}) == len({s.public_name for s in sectors}) == 12
        positions = [(sector.die.x, sector.die.y) for sector in sectors]
        assert all(0 <= x <= 200 and 0 <= y <= 280 for x, y in positions)
        assert min(itertools.starmap(math.dist, itertools.combinations(positions, 2))) >= 25


def test_f2_one_set_gives_no_locked_link():
    links = [link for seed in range(60) for link in roll_programme(seed, sets=1).facility.links]
    assert not [link for link in links if "locked" in link.name]


@pytest.mark.parametrize("count", [1, 2, 7, 200])
def test_rooms_option_sets_the_sector_count(count):
    facility = roll_programme(rooms=count).facility
    assert len(facility.sectors) == count
    assert not list(find_unreachable_sectors(facility))


def test_f5_required_sector_replaces_a_duplicate_and_changes_nothing_else():
    baseline = next(
        p for p in enumerate(roll_sample_programmes()) if 12 not in list_sector_rows(p[1])
    )
    before, after = baseline[1].facility, roll_programme(baseline[0], with_=("Reactors",)).facility
    ((old, new),) = [
        p for p in zip(before.sectors, after.sectors, strict=True) if p[0].row != p[1].row
    ]
    assert (new.row, new.die, new.hazards) == (12, old.die, old.hazards)
    assert list_sector_rows(baseline[1]).count(old.row) > 1
    assert before.links == after.links


def test_f5_sectors_are_added_when_no_duplicate_is_left():
    programme = roll_programme(sets=1, with_=tuple(map(str, range(1, 21))))
    assert sorted(list_sector_rows(programme)) == list(range(1, 21))


def test_f5_excluded_sectors_never_appear():
    without = ("offices,Laboratories", "π Artefact Storage", "warehouse")
    assert (
        min(
            row
            for seed in range(20)
            for row in list_sector_rows(roll_programme(seed, without=without))
        )
        == 5
    )


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"with_": ("reacter",)}, "Did you mean reactors"),
        ({"with_": ("bunker",), "without": ("19",)}, "in both with and without"),
        ({"without": tuple(map(str, range(1, 21)))}, "excludes every sector type"),
        ({"sets": 34}, "Use 1 to 33"),
        ({"rooms": 201}, "Use 1 to 200"),
        ({"sets": 2, "rooms": 9}, "only one of the two"),
        ({"drop": (Die(sides=6, face=1, x=math.nan, y=0),)}, r"drop\[0\].*out of range"),
    ],
)
def test_invalid_options_are_rejected(options, expected_message):
    with pytest.raises(InputError, match=expected_message):
        roll_programme(**options)


def test_f6_die_inside_the_circle_removes_a_gabriel_pair():
    assert compute_gabriel_edges([(0, 0), (10, 0), (5, 4)]) == [(0, 2), (1, 2)]
    assert compute_gabriel_edges([(0, 0), (10, 0), (5, 6)]) == [(0, 1), (0, 2), (1, 2)]


def test_f7_one_loop_in_four_is_kept():
    loops = [
        entry.result for p in roll_sample_programmes() for entry in p.log if entry.rule == "F7"
    ]
    assert loops.count("kept") / len(loops) == pytest.approx(0.25, abs=0.03)


def test_f7_spanning_tree_prefers_plausible_links_to_short_ones():
    # The two d6 are the closest pair, but their elevator would be horizontal.
    for seed in range(8):
        log = roll_with_dice((6, 1, 0, 0), (6, 2, 40, 0), (12, 3, 20, 60), seed=seed).log
        assert [entry.subject for entry in log if entry.rule == "F7"] == ["Loop 01\N{EN DASH}02"]


def test_f8_there_are_21_connections_and_only_equal_dice_are_locked():
    pairs = list(itertools.combinations_with_replacement(DIE_SIZES, 2))
    assert len(load_facility_catalogue().connections) == len(pairs) == 21
    assert all(find_connection_definition(a, b).locked == (a == b) for a, b in pairs)


def test_f9_off_axis_links_and_short_tramways_are_implausible():
    tram, lift, access = (
        find_connection_definition(20, 8),
        find_connection_definition(12, 6),
        find_connection_definition(8, 8),
    )
    assert [
        is_plausible_connection(tram, (0, 0), position)
        for position in ((40, 0), (39, 0), (50, 86), (50, 87))
    ] == [
        True,
        False,
        True,
        False,
    ]
    assert [
        is_plausible_connection(lift, (0, 0), position) for position in ((86, 50), (87, 50))
    ] == [True, False]
    assert is_plausible_connection(access, (0, 0), (0, 25))


def test_f9_17_to_22_in_100_kept_links_are_anomalous():
    rules = Counter(entry.rule for programme in roll_sample_programmes() for entry in programme.log)
    assert 0.17 <= rules["F9"] / rules["F8"] <= 0.22


def test_f10_f12_every_anomaly_occurs_unlocked_and_a_ravine_has_three_exits():
    links = [
        link
        for p in roll_sample_programmes()
        for link in p.facility.links
        if link.kind == "anomaly"
    ]
    assert {link.style for link in links} == set(get_args(AnomalyLinkStyle))
    assert not any(link.blocked_by or link.cavern for link in links)
    assert all(len(link.exits) == 2 + (link.style == "ravine") for link in links)


def test_f11_f14_f16_f21_every_facility_passes_the_rule_books_checks():
    for programme in roll_sample_programmes():
        assert [
            *find_unreachable_sectors(programme.facility),
            *find_clearance_faults(programme.facility),
        ] == []
    assert any(
        entry.rule == "F11" for programme in roll_sample_programmes() for entry in programme.log
    )


def test_f11_exits_are_reciprocal_except_stubs_and_ziplines():
    for facility in (programme.facility for programme in roll_sample_programmes()[:200]):
        exits = {
            sector_exit.id: sector_exit
            for sector in facility.sectors
            for sector_exit in sector.exits
        }
        for link in facility.links:
            for index, sector_exit in enumerate(link.exits):
                is_dead_end = link.style == "stub" or (link.style == "zipline" and index == 1)
                assert set(exits[sector_exit].destination_ids) == (
                    set() if is_dead_end else set(link.exits) - {sector_exit}
                )


def test_f14_clearance_runs_from_2_to_6_or_3_to_9():
    levels = {
        (e.dice, e.value)
        for p in roll_sample_programmes()
        for e in p.log
        if e.subject.startswith("Clearance")
    }
    assert levels == {*(("2d3", n) for n in range(2, 7)), *(("3d3", n) for n in range(3, 10))}


def test_f15_f16_nearby_sector_joins_the_shaft_and_loses_its_stairwell():
    def roll_links_by_style(x):
        distant_dice = (4, 1, 200, 280), (4, 1, 0, 280)
        dice = (6, 1, 80, 0), (12, 1, 110, 50), (8, 1, x, 75), *distant_dice
        return {link.style: link for link in roll_with_dice(*dice).facility.links}

    assert len(roll_links_by_style(120)["sector-elevator"].exits) == 3
    assert "stairwell" not in roll_links_by_style(120)
    assert {"stairwell", "sector-elevator"} & set(roll_links_by_style(140)) == {"stairwell"}


def test_f17_f20_key_lists_all_sectors_links_and_greek_terms():
    for programme in roll_sample_programmes()[:40]:
        facility, texts = programme.facility, {p.heading: p.text for p in programme.passages}
        sections = Counter(passage.section for passage in programme.passages)
        assert (sections["Sectors"], sections["Connections"]) == (12, len(facility.links))
        assert ("Trams" in texts) == any(link.kind == "tramway" for link in facility.links)
        assert set("\u03c0\u03c1\u0394\u03bb\u039a") <= set(texts["Terms"])


def test_f18_f19_hazards_have_their_sub_rolls():
    sectors = [
        sector for programme in roll_sample_programmes() for sector in programme.facility.sectors
    ]
    names = Counter(hazard.name for sector in sectors for hazard in sector.hazards)
    assert len(names) == 17 + 2 + 4
    assert names["Gas leak, toxic"] > names["Gas leak, flammable"]
    assert sum(not s.hazards for s in sectors) / len(sectors) == pytest.approx(0.05, abs=0.01)
    assert {h.style for sector in sectors for h in sector.hazards} == set(get_args(HazardStyle))


def test_f21_public_front_near_the_top_has_a_separate_entrance():
    facility = roll_with_dice((6, 1, 0, 0), (20, 18, 100, 80), (20, 18, 50, 280)).facility
    assert [any(sector_exit.is_entrance for sector_exit in s.exits) for s in facility.sectors] == [
        True,
        True,
        False,
    ]


def test_signs_and_public_names_reveal_no_secrets():
    anomalies = [row.result for row in load_facility_tables()["anomalous_connection"].rows]
    for sector in (sector for p in roll_sample_programmes()[:100] for sector in p.facility.sectors):
        public_text = " ".join(
            (sector.public_name, *(sector_exit.label for sector_exit in sector.exits))
        )
        assert not [
            w for w in ("Containment", "Artefact", "locked", *anomalies) if w in public_text
        ]


def test_dice_positions_are_unit_independent_and_saved_in_the_brief():
    brief, programme = roll_facility(Brief(seed="x"), EXAMPLE_DICE_PATH)
    transformed_dice = tuple(
        msgspec.structs.replace(d, x=d.x * 25.4 - 900, y=d.y * 25.4 + 7) for d in brief.drop
    )
    assert len(brief.drop) == 12
    assert roll_facility(brief)[1] == programme == roll_programme(drop=transformed_dice)


@pytest.mark.parametrize(
    "text",
    [
        "die,face,x,y\nd20,14,3.5,12\nd10,0,-1,4",
        "\ufeffMy dice;;;\r\n\r\nDie;Face;X;Y\r\nD20;14;3,5;12\r\n;;;\r\n10;10;-1;4\r\n",
        "y (cm)\tx (cm)\tnote\tFACE\tdie\n12\t3,5\tred\t14\t20\n4\t-1\t\t10\t1d10\n",
        '"die", "face", "x", "y"\r"d20", 14.0, "3,5", 12,\rd10, 0, -1, 4',
    ],
)
def test_dice_file_accepts_common_csv_dialects(tmp_path, text):
    (path := tmp_path / "dice.csv").write_bytes(text.encode())
    assert read_dice(path) == EXPECTED_DICE


@pytest.mark.parametrize(
    ("rows", "expected_message"),
    [
        ("d6,7,0,0", "row 2: a d6 has no face 7"),
        ("d6,0,0,0", "row 2: a d6 has no face 0"),
        ("\nd7,1,0,0", "row 3: a d7 is not in the set"),
        ("d6,1,2,2\nd8,1,9,9\nd4,1,2.0,2", "row 4: .* same position as the one in row 2"),
        ("d6,1.5,0,0", "row 2: .* not a whole number"),
        ("d6,1,nan,0", "row 2: the x"),
        ("d6,1,0", "row 2: the y is missing"),
        ("d6,1,3,5,12", "row 2: has more cells"),
        ('d6,1,"1,200",0', "row 2: .* thousands"),
        ('d6,1,"0,0', "row 2: is not valid CSV"),
        ("\n".join(f"d6,1,{x},0" for x in range(300)), "row 202: there are more than 200"),
        ("", "lists no dice"),
    ],
    ids=lambda text: text[:20],
)
def test_invalid_dice_file_error_names_the_row(tmp_path, rows, expected_message):
    (path := tmp_path / "dice.csv").write_text(f"die,face,x,y\n{rows}")
    with pytest.raises(InputError, match=f"dice.csv: {expected_message}"):
        read_dice(path)
