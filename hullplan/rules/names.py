"""Generation of site names and of pronounceable seeds."""

import random
from typing import Any

from hullplan.rules.tables import read_data_file


def generate_site_name(use: str, rng: random.Random, kind: str = "colony") -> str:
    """Return a random name for a colony or station with the main use `use`."""
    names = read_data_file("names.toml", dict[str, Any])
    use_names = names["uses"][use]
    pattern: str = rng.choice(
        names["stations"][use] if kind == "station" else use_names["patterns"]
    )
    return pattern.format(
        place=rng.choice(names["places"]),
        own=rng.choice(use_names["own"]),
        number=rng.randint(2, 19),
    )


def generate_seed() -> str:
    """Return three vetted words, such as "misty-cedar-lantern"."""
    rng = random.Random()
    word_lists = read_data_file("seed_words.toml", dict[str, str]).values()
    return "-".join(rng.choice(words.split()) for words in word_lists)
