"""Random edit sequences keep every kind of site valid, and each edit has its documented effect."""

import random

import pytest

import hullplan
from hullplan.pipeline.editing import apply_edits
from hullplan.pipeline.generation.postprocess import remove_damage
from hullplan.storage.site_file import normalize_site
from tests.support.random_edits import (
    OPERATION_NAMES,
    SMALL_SITE_OPTIONS,
    assert_edit_applied,
    create_random_edit,
)
from tests.support.sites import generate_cached_site
from tests.support.vtt_walls import find_wall_faults

# The other operations do not depend on the kind, so only the fastest kind (ship) tests them.
KIND_SPECIFIC_OPERATIONS = [
    "note",
    "add-room",
    "remove-room",
    "merge-rooms",
    "swap-rooms",
    "set-purpose",
]
KIND_SPECIFIC_OPERATIONS += [
    "add-door",
    "add-hatch",
    "remove-entry",
    "reroll underbelly",
    "reroll layout",
]
FACILITY_OPERATIONS = ["note", "add-room", "remove-room", "reroll layout"]  # for the slowest kind


@pytest.mark.parametrize(
    "kind",
    [
        pytest.param(kind, marks=pytest.mark.slow) if kind in ("ship", "facility") else kind
        for kind in SMALL_SITE_OPTIONS
    ],
)
@pytest.mark.slow
def test_random_edit_sequence_leaves_a_valid_site(kind):
    rng = random.Random(kind)
    site = generate_cached_site(1, kind=kind, **SMALL_SITE_OPTIONS[kind])
    operation_names = list(
        {"ship": OPERATION_NAMES, "facility": FACILITY_OPERATIONS}.get(
            kind, KIND_SPECIFIC_OPERATIONS
        )
    )
    rng.shuffle(operation_names)
    operation_names.sort(key=lambda name: name != "note")  # add user data first
    applied_count = 0
    for name in operation_names:
        if edit := create_random_edit(site, name, rng):
            try:
                before, site = site, apply_edits(site, [edit])
            except hullplan.InputError:
                continue
            assert_edit_applied(before, edit, site)
            applied_count += 1
    assert applied_count >= 0.7 * len(operation_names)
    assert hullplan.check(site) == []
    assert normalize_site(site) == site
    assert kind != "colony" or find_wall_faults(remove_damage(site)) == []
