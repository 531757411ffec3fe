"""Any decodable site can be audited, and structure faults are reported before other rules run."""

import json
from math import inf, nan

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from hullplan.audit import check, structure_faults
from hullplan.geometry.paths import CLOSE, END_SUBPATH
from hullplan.model.site import CentreLine, HullShell, Site
from hullplan.model.symbol import SymbolPart
from tests.support.outpost import (
    OUTPOST,
    SYMBOLS,
    add_entities,
    build_box,
    build_prop,
    build_space,
    change_entity,
    change_level,
    change_programme,
    change_site,
    mutate_outpost,
    reshape_space,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def change_user_symbol(**fields):
    return change_site(symbols={"stool": replace(SYMBOLS["stool"], **fields)})


def set_user_symbol_path(*steps):
    return change_user_symbol(parts=(SymbolPart("body", steps),))


def resize_frames(columns, rows):
    return [change_level(level.id, frame=(columns, rows)) for level in OUTPOST.levels]


MALFORMED_CASES = [
    ("format is 99", change_site(format=99)),
    ("control character", change_entity("mess", note="a\x07")),
    ("control character", change_programme(zones={"\x9b": 0})),
    ("more than 100000 characters", change_programme(facts=("x" * 100_001,))),
    ("all joined", change_programme(divisions=("#.#", "...", "#.#"))),
    ("population", change_programme(population=10**30)),
    ("more than 600 characters", change_site(name="x" * 601)),
    ('no level of kind "floor"', change_site(levels=())),
    ("more than one level has the id", change_level("vents", id="main")),
    ("level id '../up'", change_level("vents", id="../up")),
    ("level id 'vents\\n'", change_level("vents", id="vents\n")),
    ("level id ''", change_level("vents", id="")),
    ("different frames", change_level("vents", frame=(41, 40))),
    ("from 1 to 2000", *resize_frames(2001, 40)),
    ("from 1 to 2000", *resize_frames(40, 0)),
    ("has no spaces", change_level("vents", spaces=())),
    ("height", change_level("vents", height=nan)),
    ('"mess" is used more than once', change_entity("pump", id="mess")),
    ("empty id", change_entity("pump", id="")),
    ('names the space "gone"', change_entity("table", space="gone")),
    ('names the space "pumps"', change_entity("hatch", space="pumps")),
    ('names the space "gone"', change_entity("mess-west", spaces=("mess", "gone"))),
    ("same space on both sides", change_entity("mess-west", spaces=("mess", "mess"))),
    ('leads to "gone"', change_entity("hatch", destination_ids=("gone",))),
    ('unknown symbol "gone"', change_entity("table", symbol="gone")),
    ("has no zones", change_entity("mess", zones=())),
    ("the key", change_entity("mess", key=-1)),
    ("scale", change_entity("table", scale=0)),
    ("scale", change_entity("table", scale=nan)),
    ("turn", change_entity("table", rotation_degrees=inf)),
    ("wide and deep", change_entity("hatch", size=(0, 10**400))),
    ("needs 3", change_entity("mess", outline=())),
    ("needs 3", change_entity("mess", zones=(((1, 1), (2, 2), (1, 1)),))),
    ("needs 2", change_entity("mess-west", endpoints=((12, 14), (12, 14)))),
    ("needs 2", add_entities("main", CentreLine(kind="track", points=((1, 1),)))),
    ("under 0.1 squares long", change_entity("mess-west", endpoints=((12, 14), (12, 14.001)))),
    ("area under 0.1", reshape_space("mess", 12, 12, 12.1, 12.1)),
    ("not a simple shape", change_entity("mess", outline=((1, 1), (5, 5), (5, 1), (1, 5)))),
    (
        "hull 1 is not a simple shape",
        change_level(
            "main", hull=(HullShell(outline=build_box(1, 1, 5, 5), holes=(build_box(7, 7, 9, 9),)),)
        ),
    ),
    ("outside the frame", reshape_space("pad", 12, 28, 20, 41)),
    ("(nan, 3), outside the frame", change_entity("table", position=(nan, 3))),
    ("outside the frame", change_entity("hatch", position=(0.25, 3))),
    ("outside the frame", change_entity("mess", outline=((1, 1), (inf, 1), (1, 5)))),
    (
        "entities overlap at",
        add_entities("main", *(build_prop(f"p{n}", "crate", None, 1, 1) for n in range(101))),
    ),
    (
        "cover more than",
        *resize_frames(2000, 2000),
        add_entities("main", build_space("plain", "outdoor", "pad", (40, 40, 2000, 2000))),
    ),
    (
        "squares long",
        *resize_frames(2000, 2000),
        add_entities("main", CentreLine(kind="track", points=((0, 0), (2000, 2000)) * 50)),
    ),
    ("wide and deep", change_user_symbol(size=(nan, 1))),
    ("wide and deep", change_user_symbol(size=(0, 1))),
    ("beds", change_user_symbol(beds=-1)),
    ("malformed", set_user_symbol_path()),
    ("malformed", set_user_symbol_path(CLOSE)),
    ("malformed", set_user_symbol_path((0, 0), (1, 2, 3))),
    ("malformed", set_user_symbol_path((0, 0), (1,))),
    ("malformed", set_user_symbol_path((0, 0), (1, nan))),
    ("malformed", set_user_symbol_path((0, 0), (1, 1), END_SUBPATH, (0, 0, 1, 1, 2, 2))),
]


@pytest.mark.parametrize("case", MALFORMED_CASES, ids=lambda case: case[0])
def test_structure_fault_is_reported_and_skips_other_rules(case) -> None:
    expected_message, *mutations = case
    site = mutate_outpost(*mutations)
    faults = structure_faults(site, SYMBOLS)
    assert any(expected_message in fault.message for fault in faults), faults
    assert check(site, SYMBOLS) == faults


def test_site_may_use_embedded_symbols() -> None:
    other_symbols = {name: symbol for name, symbol in SYMBOLS.items() if name != "stool"}
    assert check(mutate_outpost(change_entity("table", symbol="stool")), other_symbols) == []


def test_rule_violation_is_not_structure_fault() -> None:
    site = mutate_outpost(reshape_space("radio", 15, 6, 20, 10))
    assert check(site, SYMBOLS)
    assert structure_faults(site, SYMBOLS) == []


def iter_key_paths(value, path=()):
    """Yield the key path of every value nested in the JSON `value`."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from iter_key_paths(value[key], (*path, key))


STRING_VALUES = [
    "",
    "room",
    "corridor",
    "duct",
    "outdoor",
    "floor",
    "vents",
    "basement",
    "open",
    "window",
]
STRING_VALUES += [
    "hatch",
    "vent",
    "pad",
    "walkway",
    "HO",
    "mess",
    "north",
    "walk",
    "ladder",
    "rack",
    None,
]
NUMBER_VALUES = [0, 1, 2, 3, -1, 40, 2000, 1e-300, 1e300, 10**30, nan, inf]


def mutate_value(document, key_path, choice: int) -> None:
    *parent_keys, last_key = key_path
    for key in parent_keys:
        document = document[key]
    value = document[last_key]
    if isinstance(value, int | float):
        replacements = (
            NUMBER_VALUES + [value + step for step in (1, -1, 2, -4, 0.5, -0.5, 0.004, 1e-9)] * 2
        )
    elif isinstance(value, list):
        replacements = [[], value[:1], value[1:], value[:-1], value[::-1], value + value[:1]]
    elif isinstance(value, dict):
        replacements = [{k: v for k, v in value.items() if k != key} for key in value]
    else:
        replacements = STRING_VALUES
    document[last_key] = replacements[choice % len(replacements)]


@pytest.mark.slow
@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(st.randoms(use_true_random=True), st.integers(1, 6))
def test_check_never_raises_on_mutated_site_file(rng, edit_count: int) -> None:
    site = OUTPOST
    for _ in range(edit_count):
        document = json.loads(msgspec.json.encode(site))
        mutate_value(document, rng.choice(list(iter_key_paths(document))), rng.randrange(1000))
        try:
            mutant = msgspec.convert(document, Site)
        except msgspec.ValidationError:
            continue
        faults = check(mutant, SYMBOLS)
        assert all(fault.rule and fault.message for fault in faults)
        # Keep only structurally valid mutants, or every later check would stop at that rule.
        if not any(fault.rule == "structure" for fault in faults):
            site = mutant
