"""Hull families, and the ship types that use each."""

import random
from dataclasses import dataclass

import numpy as np

from hullplan.model.errors import InputError, format_suggestion

BreadthCurve = tuple[tuple[float, float], ...]  # (length fraction from the stern, breadth)

_ROUNDED_FAMILIES = ("saucer", "twin-boom", "dart", "tanker", "ring", "drum")


@dataclass(frozen=True)
class HullFamily:
    """The proportions and breadth curves of one style of hull."""

    name: str
    slenderness: float  # length over beam, of the part that holds rooms
    curves: tuple[BreadthCurve, ...]
    nose_factor: float = 0  # how far its bow is drawn out beyond the rooms, from 0 to 1
    is_mobile: bool = True

    @property
    def is_rounded(self) -> bool:
        return self.name in _ROUNDED_FAMILIES


_ROUND_CURVE: BreadthCurve = (
    (0, 0.6),
    (0.12, 0.92),
    (0.35, 1.2),
    (0.65, 1.2),
    (0.88, 0.92),
    (1, 0.6),
)
HULL_FAMILIES = {
    family.name: family
    for family in (
        HullFamily(
            "wedge",
            2.3,
            (
                ((0, 1.15), (0.12, 1.4), (0.25, 1.4), (1, 0.55)),
                ((0, 1.35), (0.3, 1.35), (0.42, 1.0), (0.62, 1.0), (1, 0.55)),
            ),
            nose_factor=0.3,
        ),
        HullFamily(
            "hammerhead",
            2.6,
            (
                ((0, 1.15), (0.3, 1.15), (0.4, 0.8), (0.66, 0.8), (0.76, 1.3), (1, 1.3)),
                (
                    (0, 0.9),
                    (0.15, 1.1),
                    (0.45, 1.1),
                    (0.55, 0.75),
                    (0.7, 0.75),
                    (0.8, 1.3),
                    (1, 1.2),
                ),
            ),
            nose_factor=0.3,
        ),
        HullFamily(
            "lance",
            2.8,
            (
                ((0, 1.2), (0.22, 1.2), (0.32, 0.9), (0.62, 0.9), (0.7, 1.1), (1, 0.65)),
                ((0, 1.0), (0.15, 1.2), (0.6, 1.05), (1, 0.65)),
            ),
            nose_factor=0.3,
        ),
        HullFamily(
            "bastion",
            2.4,
            (
                ((0, 0.9), (0.25, 1.1), (0.8, 1.1), (1, 0.8)),
                ((0, 0.85), (0.4, 1.25), (0.6, 1.25), (1, 0.75)),
            ),
            nose_factor=0.3,
        ),
        HullFamily(
            "freighter",
            3.0,
            (
                ((0, 1.25), (0.24, 1.25), (0.3, 0.88), (0.76, 0.88), (0.82, 1.1), (1, 1.0)),
                ((0, 1.1), (0.25, 1.1), (0.3, 0.95), (0.85, 0.95), (1, 0.8)),
            ),
            nose_factor=0.35,
        ),
        HullFamily(
            "tanker",
            3.0,
            (((0, 1.0), (0.08, 1.15), (0.2, 1.15), (0.26, 0.95), (0.85, 0.95), (1, 0.8)),),
            nose_factor=0.6,
        ),
        HullFamily(
            "saucer",
            1.8,
            (
                (
                    (0, 0.7),
                    (0.25, 0.7),
                    (0.36, 1.1),
                    (0.52, 1.32),
                    (0.7, 1.32),
                    (0.87, 1.05),
                    (1, 0.6),
                ),
                _ROUND_CURVE,
            ),
        ),
        HullFamily(
            "twin-boom",
            2.2,
            (
                ((0, 0.8), (0.2, 0.9), (0.36, 1.25), (0.6, 1.25), (0.72, 0.95), (1, 0.65)),
                ((0, 0.75), (0.25, 1.15), (0.7, 1.15), (1, 0.7)),
            ),
            nose_factor=0.9,
        ),
        HullFamily(
            "dart",
            2.6,
            (
                ((0, 0.9), (0.15, 1.15), (0.5, 1.15), (1, 0.6)),
                ((0, 1.15), (0.35, 1.15), (0.5, 0.92), (0.8, 0.92), (1, 0.65)),
            ),
            nose_factor=1.0,
        ),
        HullFamily(
            "lander",
            1.9,
            (((0, 0.95), (0.15, 1.1), (0.75, 1.1), (1, 0.75)),),
            nose_factor=0.25,
        ),
        HullFamily(
            "carrier",
            2.6,
            (((0, 0.95), (0.1, 1.1), (0.75, 1.1), (0.85, 0.85), (1, 0.75)),),
            nose_factor=0.8,
        ),
        HullFamily("ring", 1.35, (_ROUND_CURVE,), is_mobile=False),
        HullFamily(
            "drum",
            2.0,
            (((0, 0.75), (0.12, 1.08), (0.88, 1.08), (1, 0.75)),),
            is_mobile=False,
        ),
    )
}

# The first keyword that occurs in a ship type's name selects its candidate families.
_FAMILIES_BY_TYPE = {
    "fighter base": ("carrier", "ring"),
    "fighter": ("dart", "dart", "twin-boom", "wedge", "lance"),
    "glider": ("dart",),
    "troop": ("lander", "twin-boom", "hammerhead", "bastion"),
    "shuttle": ("lander", "lander", "dart", "twin-boom", "saucer"),
    "boat": ("lander", "dart", "twin-boom", "tanker"),
    "cargo": ("freighter", "freighter", "freighter", "tanker"),
    "freighter": ("freighter",),
    "tanker": ("tanker",),
    "scout": ("lance", "twin-boom", "dart", "saucer"),
    "attack": ("wedge", "dart", "hammerhead", "lance", "bastion"),
    "cruiser": ("hammerhead", "wedge", "lance", "bastion"),
    "battle": ("wedge", "hammerhead", "bastion", "lance"),
    "destroyer": ("wedge", "hammerhead", "lance"),
    "carrier": ("carrier",),
    "starbase": ("ring", "ring", "carrier", "bastion"),
    "mother": ("saucer", "ring", "wedge"),
    "ark": ("ring", "drum", "tanker"),
    "hulk": ("drum", "freighter"),
    "orbital": ("ring",),
    "satellite": ("drum",),
    "liner": ("saucer", "twin-boom"),
    "yacht": ("dart", "saucer"),
    "safari": ("lander", "twin-boom", "saucer"),
    "research": ("drum", "ring", "saucer"),
}
_ARMED_KEYWORDS = (
    "fighter",
    "troop",
    "attack",
    "cruiser",
    "battle",
    "destroyer",
    "carrier",
    "starbase",
)
_MOORED_KEYWORDS = ("station", "lab", "fighter base")


def choose_hull_family(ship_type: str, requested: str | None, rng: random.Random) -> HullFamily:
    """Return the family named `requested`, or a random one for `ship_type` if it is None.

    Raise InputError if the name is unknown.
    """
    if requested is None:
        names = (
            names for keyword, names in _FAMILIES_BY_TYPE.items() if keyword in ship_type.lower()
        )
        return HULL_FAMILIES[rng.choice(next(names, ("twin-boom", "dart", "wedge", "hammerhead")))]
    name = "-".join(requested.lower().replace("_", " ").split())
    if name not in HULL_FAMILIES:
        raise InputError(
            f"there is no hull {requested!r}", format_suggestion(name, HULL_FAMILIES), field="hull"
        )
    return HULL_FAMILIES[name]


def is_armed(ship_type: str) -> bool:
    return any(keyword in ship_type.lower() for keyword in _ARMED_KEYWORDS)


def is_moored(ship_type: str) -> bool:
    return any(keyword in ship_type.lower() for keyword in _MOORED_KEYWORDS)


def choose_breadth_curve(family: HullFamily, rng: random.Random) -> BreadthCurve:
    """Return one of the curves of `family`, with random lengthwise skew and contrast."""
    skew, contrast = rng.uniform(0.85, 1.18), rng.uniform(0.8, 1.25)
    return tuple((t**skew, 1 + (w - 1) * contrast) for t, w in rng.choice(family.curves))


def slice_curve(curve: BreadthCurve, start: float, stop: float) -> BreadthCurve:
    """Return the part of `curve` between fractions `start` and `stop`, rescaled to 0 to 1."""
    fractions, widths = zip(*curve, strict=True)
    knots = [start, *(t for t in fractions if start < t < stop), stop]
    return tuple(
        ((t - start) / (stop - start), float(np.interp(t, fractions, widths))) for t in knots
    )
