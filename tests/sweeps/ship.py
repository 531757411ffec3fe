"""Generation options that cover every ship size, mode and hull family over a range of indexes."""

from hullplan.layout.ship.families import HULL_FAMILIES

_SIZES = (None, *map(str, range(11)), None)  # None rolls the type, and so the size
_HULLS = (*HULL_FAMILIES, *[None] * 7)


def build_options(index: int) -> dict:
    options = {
        "kind": "ship",
        "seed": f"sweep-{index}",
        "size": _SIZES[index % len(_SIZES)],
        "hull": _HULLS[index % len(_HULLS)],
        "as_written": index % 3 == 2,
        "underbelly": "none" if index % 7 == 6 else None,
    }
    return {name: value for name, value in options.items() if value is not None}
