"""Generation options for a sweep of colonies."""

import random

from tests.support.sites import COLONY_SHAPES, COLONY_SIZES


def build_options(index):
    """Return options that cycle through sizes and shapes; some set a room count or population."""
    rng = random.Random(index)
    options = {"kind": "colony", "size": COLONY_SIZES[index % 3], "shape": COLONY_SHAPES[index % 5]}
    options |= {"as_written": index % 7 == 0, "underbelly": "both" if index % 2 else None}
    if index % 11 == 0:
        options |= {"size": None, rng.choice(("rooms", "population")): rng.randint(1, 60)}
    return options
