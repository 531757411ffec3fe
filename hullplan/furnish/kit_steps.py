"""Parsing of a kit's steps. Each is one line: a placement verb, pieces, and options like `n=3`."""

import re
from typing import Annotated, Literal, get_args

import msgspec

from hullplan.model.base import FrozenStruct, World
from hullplan.model.errors import InputError, format_suggestion
from hullplan.storage.files import convert_input, normalize_key

WALL_VERBS = ("wall", "corner", "alcove", "scatter")
FITTED_VERBS = ("fit", "link")  # their pieces are fitted styles
FLOOR_VERBS = ("centre", "machine", "ring", "rows", "bay", "door", "island", "dress")
DEFERRED_VERBS = ("island", "link", "dress")  # in a kit's `finish`, they run last, in this order
VERBS = (*WALL_VERBS, *FITTED_VERBS, *FLOOR_VERBS, "outside", "only")
WALL_SELECTORS = (
    "any",
    "far",
    "near",
    "sides",
    "long",
    "outer",
    "all",
    "edge",
    "fore",
    "aft",
    "beams",
)
MAIN_USES = ("ore", "atmosphere", "cargo", "repairs", "medical", "science", "prison", "black_ops")
WORLDS = get_args(World)
MAX_PIECES = 40

PieceCount = Annotated[int, msgspec.Meta(ge=1, le=500)]
GapLength = Annotated[float, msgspec.Meta(ge=0, le=20)]
UnitFraction = Annotated[float, msgspec.Meta(ge=0, le=1)]
SquareCount = Annotated[int, msgspec.Meta(ge=0, le=100_000)]


class StepOptions(FrozenStruct, frozen=True, kw_only=True):
    """The `key=value` options of a step. Field names are the keywords of kit files."""

    n: PieceCount | Literal["fill", "beds", "seats"] | None = None
    per: Annotated[int, msgspec.Meta(ge=1, le=100_000)] | None = None  # squares per piece
    at: str = "any"
    walls: PieceCount | None = None
    align: Literal["centre", "corner"] | None = None
    gap: GapLength | None = None
    aisle: Annotated[int, msgspec.Meta(ge=1, le=20)] = 1
    face: Literal["in", "out", "door", "askew", "fore"] | None = None
    grow: Annotated[float, msgspec.Meta(ge=1, le=4)] = 1
    span: UnitFraction = 0  # of the area's side, for a machine or the depth of a run
    paired: bool = False
    mix: bool = False
    use: str = ""
    world: str = ""
    unless: str = ""  # skip the step if the room has any of these symbols
    dome: bool | None = None
    min: SquareCount = 0
    max: SquareCount = 100_000
    chance: UnitFraction = 1
    upto: UnitFraction = 0.4  # max fraction of the floor covered after this step


class KitStep(StepOptions, frozen=True, kw_only=True):
    """One parsed line of a kit."""

    verb: str
    pieces: tuple[str, ...]

    def is_applicable(self, squares: int, use: str, world: str, dome: bool = False) -> bool:
        """Return whether the step's conditions hold for an area of `squares` squares."""
        matches_area = self.min <= squares <= self.max and self.dome in (None, dome)
        return (
            matches_area and _matches_filter(use, self.use) and _matches_filter(world, self.world)
        )


def _matches_filter(value: str, filter_text: str) -> bool:
    """Return whether `value` is in a list such as "ore,cargo", or not in one such as "!prison"."""
    return not filter_text or (
        value in filter_text.lstrip("!").split(",")
    ) != filter_text.startswith("!")


def validate_choice(value: str, choices: tuple[str, ...], kind: str) -> None:
    """Raise InputError, which calls the value a `kind`, unless `value` is in `choices`."""
    if value not in choices:
        raise InputError(f'"{value}" is not a {kind}', format_suggestion(value, choices))


def parse_step(line: str) -> KitStep:
    """Parse one `line` of a kit. Raise InputError if it is invalid."""
    verb, *tokens = re.sub(r"\s*([=|>+&,])\s*", r"\1", line).lower().split() or [""]
    verb = "centre" if verb == "center" else verb
    validate_choice(verb, VERBS, "placement verb")
    pieces = tuple(normalize_key(token) for token in tokens if "=" not in token)
    pairs = [token.split("=", 1) for token in tokens if "=" in token]
    option_values: dict[str, object] = {
        key: _parse_option_value(key, value) for key, value in pairs
    }
    if len(option_values) < len(pairs):
        raise InputError("an option is given twice", "Keep one.")
    if (verb == "only") == bool(pieces) or len(pieces) > MAX_PIECES:
        expected = "options alone" if verb == "only" else f"from 1 to {MAX_PIECES} pieces"
        raise InputError(f'"{verb}" takes {expected}', 'Write it like "wall desk+chair n=2".')
    options = convert_input(option_values, StepOptions, None)
    if verb != "outside":
        validate_choice(options.at, WALL_SELECTORS, "wall")
    if verb == "ring" and not isinstance(options.n, int):
        raise InputError("a ring needs a count", "Add one, such as n=6.")
    for filter_text, choices, kind in (
        (options.use, MAIN_USES, "main use"),
        (options.world, WORLDS, "world"),
    ):
        for token in filter_text.lstrip("!").split(",") if filter_text else ():
            validate_choice(token, choices, kind)
    return KitStep(verb=verb, pieces=pieces, **msgspec.structs.asdict(options))


def _parse_option_value(key: str, text: str) -> object:
    if re.fullmatch(r"[-+]?[0-9]{1,9}", text):
        return int(text)
    if re.fullmatch(r"[-+]?[0-9]*\.[0-9]+", text):
        return float(text)
    return normalize_key(text) if key in ("at", "use", "world", "unless") else text
