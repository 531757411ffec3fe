"""Generation options that cover every station size, spire width and mode in 24 indexes."""

import random

USES = ("ore", "atmosphere", "cargo", "repairs", "medical", "science", "prison", "black ops")
MODULES = ("hangar", "garage", "docking bay", "cargo", "eev", "defence", "corporate suite")


def build_options(index: int) -> dict:
    rng = random.Random(index)
    options = {
        "kind": "station",
        "seed": f"station-{index}",
        "size": ("small", "medium", "large")[index % 3],
        "spire": ("tiny", "small", "medium", "large")[index // 3 % 4],
        "as_written": index // 12 % 2 == 1,
    }
    variant = index // 24 % 8
    if variant == 3:
        options["with_"] = tuple(f"{name}:{rng.randint(2, 11)}" for name in rng.sample(MODULES, 4))
    elif variant == 5:
        del options["size"]
        options["rooms"] = rng.choice((6, 10, 15, 25, 40, 70, 120))
    elif variant == 6:
        options |= {"use": rng.choice(USES), "bunks": "normal", "underbelly": "both"}
    elif variant == 7:
        options["population"] = rng.choice((1, 5, 20, 80, 400))
    return options
