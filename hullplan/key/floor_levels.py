"""Describe the floor levels of a room for the key."""

from hullplan.key.text import capitalize_first, join_list
from hullplan.model.base import METRES_PER_SQUARE
from hullplan.model.site import Space
from hullplan.model.strings import format_string


def describe_floor_levels(space: Space) -> str:
    """Return a phrase such as "A drop of 3 m and 2 bridges", or "" if the floor is level."""
    phrases = [
        format_string(
            f"key_floor.{feature.kind}",
            metres=f"{max(round(abs(feature.height) * METRES_PER_SQUARE, 1), 0.1):g}",
        )
        for feature in space.features
        if feature.kind in ("pit", "void", "basin", "dais", "catwalk") and feature.height
    ]
    counts = {
        "bridge": sum(f.kind == "catwalk" and not f.height for f in space.features),
        "column": sum(feature.kind == "column" for feature in space.features),
    }
    phrases += [format_string(f"key_floor.{name}", count=n) for name, n in counts.items() if n]
    return capitalize_first(join_list(list(dict.fromkeys(phrases))))
