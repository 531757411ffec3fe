"""Room purposes and the creation of rooms from them. Each file in data/purposes defines some."""

from collections.abc import Sequence
from functools import cache

from hullplan.model.base import FrozenStruct, SecurityLevel, create_rng
from hullplan.model.programme import ProgrammeRoom
from hullplan.rules.tables import DATA_DIRECTORY, read_data_file


class PurposeDefinition(FrozenStruct, frozen=True, kw_only=True):
    """The defaults for rooms of one purpose.

    `squares` is the area of the first zone and of each further zone, `lines` are alternative
    descriptions, and `dome` is the probability of a round room.
    """

    name: str
    squares: tuple[int, int]
    lines: tuple[str, ...]
    windows: bool = False
    through: bool = True
    secret: bool = False
    dome: float = 0

    def compute_floor_area(self, zones: int) -> int:
        return self.squares[0] + self.squares[1] * (zones - 1)


@cache
def _list_purpose_files() -> list[str]:
    return sorted(file.name for file in (DATA_DIRECTORY / "purposes").iterdir())


@cache
def _load_purpose_file(name: str) -> dict[str, PurposeDefinition]:
    return read_data_file(f"purposes/{name}", dict[str, PurposeDefinition])


def load_all_purposes() -> dict[str, PurposeDefinition]:
    return {
        name: definition
        for file in _list_purpose_files()
        for name, definition in _load_purpose_file(file).items()
    }


def find_purpose_definition(name: str) -> PurposeDefinition | None:
    """Return the definition of purpose `name`, or None. Files are read until it is found."""
    tables = map(_load_purpose_file, _list_purpose_files())
    return next((table[name] for table in tables if name in table), None)


def get_purpose_definition(name: str) -> PurposeDefinition:
    """Return the definition of the built-in purpose `name`. Raise KeyError if there is none."""
    if definition := find_purpose_definition(name):
        return definition
    raise KeyError(name)


def choose_description(seed: str, purpose: str, lines: Sequence[str]) -> str:
    """Choose one of `lines`, seeded by `purpose` so that equal rooms share an entry in the key."""
    return create_rng(seed, f"rules/line/{purpose}").choice(lines)


def create_room(
    seed: str, room_id: str, purpose: str, zones: int, security: SecurityLevel = 1
) -> ProgrammeRoom:
    """Return a room of `purpose` with a randomized area for `zones` zones."""
    definition = get_purpose_definition(purpose)
    rng = create_rng(seed, f"rules/room/{room_id}")
    return ProgrammeRoom(
        id=room_id,
        purpose=purpose,
        name=definition.name,
        description=choose_description(seed, purpose, definition.lines),
        zones=zones,
        squares=round(definition.compute_floor_area(zones) * rng.uniform(0.95, 1.15)),
        security=security,
        secret=definition.secret,
        allows_through_route=definition.through,
        windows=definition.windows,
        dome=rng.random() < definition.dome,
    )
