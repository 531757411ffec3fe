"""The rooms, zones and links rolled from a Brief, without coordinates."""

from typing import Literal

import msgspec

from hullplan.model.base import FrozenStruct, SecurityLevel, World
from hullplan.model.constraints import RoomConstraint
from hullplan.model.facility import Facility
from hullplan.model.marks import KeyPassage
from hullplan.model.ship import Ship
from hullplan.model.station import SpireAllocation

SINGLE_ROW_DIVISIONS = ("...", "###", "...")  # for a room list that needs one short corridor
GUESS_RULE = "Guess"  # RollRecord.rule of a room whose purpose was guessed from its name
UPPER_BASEMENT_KEY = "*"  # the key in Programme.cellars of the upper basement's rooms


class RollRecord(FrozenStruct, frozen=True, kw_only=True):
    """One line of the roll log."""

    rule: str  # "C5"
    subject: str
    result: str
    how: Literal["rolled", "chosen", "derived", "repaired"]
    dice: str = ""
    value: int | None = None


class TableSource(FrozenStruct, frozen=True, kw_only=True):
    """The credit for the published tables that a kind of site is rolled on."""

    heading: str
    citation: str
    borrowed: str  # what the tables supply, as a noun phrase
    borrowed_names: str = ""  # appended to `borrowed` if the source's own names are printed


class ProgrammeRoom(FrozenStruct, frozen=True, kw_only=True):
    """A room to be placed. Its id becomes the id of its Space."""

    id: str
    purpose: str  # selects a furniture kit and a floor
    name: str
    description: str
    zones: int
    squares: int  # the floor area that suits it
    security: SecurityLevel
    people: int = 0  # beds in housing, seats in a mess
    secret: bool = False
    allows_through_route: bool = msgspec.field(
        default=True, name="through"
    )  # may have a second door
    windows: bool = False
    dome: bool = False  # round, where it has the space
    is_constrained: bool = msgspec.field(
        default=False, name="bound"
    )  # the user set its size, neighbours or entrance
    has_fixed_size: bool = msgspec.field(default=False, name="sized")  # the user set its size
    adjacent_ids: tuple[str, ...] = msgspec.field(
        default=(), name="beside"
    )  # the ids of rooms that it must share a wall with
    parent_id: str = msgspec.field(default="", name="behind")  # the adjacent room that it opens off


class Suite(FrozenStruct, frozen=True, kw_only=True):
    """Rooms that stand together: a hall first, then the side rooms that open off it."""

    module: str  # a marker such as "CC", or "service" or "annex" for rooms outside the rolls
    rooms: tuple[ProgrammeRoom, ...]
    district: float  # where it belongs, from 0 (living quarters) to 1 (heavy industry)
    access: Literal["inner", "private", "view", "airlock", "bay", "outdoor"] = "inner"
    side: Literal["north", "east", "south", "west"] | None = None  # of the building, if it matters
    sector_id: str = ""  # the sector of a facility that holds it


class RoomCountConstraint(FrozenStruct, frozen=True, kw_only=True):
    """One item of `with` or `without`, as the rooms or sectors that it counts."""

    name: str
    min_count: int  # 0 for an item of `without`, which allows none
    purposes: tuple[str, ...] = ()
    sector_row: int | None = None  # counts a facility's sectors instead of rooms


class Programme(FrozenStruct, frozen=True, kw_only=True):
    """Everything that layout needs to place a site."""

    kind: str
    name: str
    form: str  # the structure of its kind, such as "footprint" or "hull"; checked by the audit
    facts: tuple[str, ...]  # for the referee's subtitle: ("Ore colony", "Population 41")
    public_facts: tuple[str, ...]  # for the players'
    use: str  # colours the furniture: a main use, or a type of ship
    world: World
    vents: bool
    basement: bool
    upper_basement: bool = False  # a level of stores between the floor and the sub-basement
    lockdown: bool = False  # some high-security rooms can be entered only by the underbelly
    zones: dict[str, int]  # rolled zones by module marker
    suites: tuple[Suite, ...]
    size: str = ""
    shape: str = ""
    divisions: tuple[str, ...] = ()  # of a footprint: three rows of three; "#" is built on
    construction: str = ""  # of a colony: block, modules, domes or rock; "" is block
    population: int = 0
    bunks: str = ""
    annex_connection: Literal["corridor", "track", "bridge", "shuttle", "basement"] | None = (
        msgspec.field(default=None, name="annex_way")
    )
    # The rooms that the sub-basement may have, by the purpose of the room above; "" is any.
    cellars: dict[str, tuple[ProgrammeRoom, ...]] = {}  # noqa: RUF012 (msgspec copies it)
    spires: SpireAllocation | None = None
    ship: Ship | None = None
    facility: Facility | None = None
    passages: tuple[KeyPassage, ...] = ()
    constraints: tuple[RoomConstraint, ...] = msgspec.field(default=(), name="plot")
    count_constraints: tuple[RoomCountConstraint, ...] = msgspec.field(
        default=(), name="constraints"
    )  # empty in a site saved as format 1
    sparse: bool = False  # only user-defined rooms; full-site rules are skipped
    as_written: bool = False  # rooms get no partitions or floor features
    log: tuple[RollRecord, ...] = ()
