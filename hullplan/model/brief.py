"""The generation options. The command, maps.toml and the API all take these fields."""

from typing import Annotated, Self

import msgspec
from msgspec import Meta

from hullplan.model.base import FrozenStruct
from hullplan.model.constraints import Die, LinkSpec, RoomSpec

OptionalText = str | None
TextList = tuple[str, ...]


class Brief(FrozenStruct, frozen=True, kw_only=True):
    """The options of one site. A field that is None is rolled."""

    kind: Annotated[OptionalText, Meta(description="colony, station, ship or facility.")] = None
    seed: Annotated[str, Meta(description="Any text. The same seed gives the same site.")] = ""
    name: Annotated[OptionalText, Meta(description="The site's name.")] = None
    rooms: Annotated[
        int | None, Meta(description="About this many rooms; for a facility, this many sectors.")
    ] = None
    with_: Annotated[
        TextList, Meta(description="Modules, rooms or sectors to have: garage,hangar:4.")
    ] = msgspec.field(default=(), name="with")
    without: Annotated[TextList, Meta(description="Modules, rooms or sectors to leave out.")] = ()
    as_written: Annotated[
        bool, Meta(description="Follow the dice with no repairs. Not for a facility.")
    ] = False
    condition: Annotated[
        OptionalText, Meta(description="intact (the default), abandoned, breached or infested.")
    ] = None
    finds: Annotated[bool, Meta(description="Put finds, clues and dangers in the rooms.")] = False
    walk_speed: Annotated[
        int | None, Meta(description="Zones that a character walks in a turn. The default is 2.")
    ] = None
    crawl_speed: Annotated[
        int | None, Meta(description="Zones of duct that one crawls in a turn. The default is 1.")
    ] = None
    creature_speed: Annotated[
        int | None, Meta(description="Zones that a creature covers in a turn. The default is 4.")
    ] = None
    size: Annotated[
        OptionalText, Meta(description="small, medium or large; for a ship, 0 to 10.")
    ] = None
    shape: Annotated[OptionalText, Meta(description="The footprint: square, plus, c, h or l.")] = (
        None
    )
    use: Annotated[
        OptionalText,
        Meta(description="ore, atmosphere, cargo, repairs, medical, science, prison or black-ops."),
    ] = None
    bunks: Annotated[OptionalText, Meta(description="military, dorm or normal.")] = None
    population: Annotated[int | None, Meta(description="How many people live there.")] = None
    underbelly: Annotated[
        OptionalText, Meta(description="vents, basement, both or none. Ship: vents or none.")
    ] = None
    upper_basement: Annotated[
        bool, Meta(description="Colony: add a basement of stores above the sub-basement.")
    ] = False
    lockdown: Annotated[
        bool, Meta(description="Seal some rooms, so that the only way in is the underbelly.")
    ] = False
    area: Annotated[
        OptionalText, Meta(description="The additional area, such as refinery, or none.")
    ] = None
    way: Annotated[
        OptionalText,
        Meta(description="The way: corridor, track or basement; bridge or shuttle."),
    ] = None
    world: Annotated[OptionalText, Meta(description="The ground: rock, ice, desert or jungle.")] = (
        None
    )
    construction: Annotated[
        OptionalText, Meta(description="Colony: block, modules, domes or rock.")
    ] = None
    through_command: Annotated[
        bool, Meta(description="Colony or station: let a route run through command.")
    ] = False
    spire: Annotated[OptionalText, Meta(description="Station: tiny, small, medium or large.")] = (
        None
    )
    arrangement: Annotated[
        OptionalText, Meta(description="Station: its spires as a row, ring, cluster or grid.")
    ] = None
    type: Annotated[OptionalText, Meta(description="Ship: its type, such as scout or tanker.")] = (
        None
    )
    hull: Annotated[
        OptionalText,
        Meta(
            description="Ship: wedge, hammerhead, lance, bastion, carrier, freighter, tanker, "
            "saucer, twin-boom, dart, lander, ring or drum."
        ),
    ] = None
    division: Annotated[
        OptionalText, Meta(description="Large ship: its areas are lengths, floors or sides.")
    ] = None
    only: Annotated[
        OptionalText, Meta(description="Large ship: roll one area alone, as in aft.")
    ] = None
    fixed_quantities: Annotated[
        bool, Meta(description="Ship: the tables' fixed quantities, in place of dice.")
    ] = False
    empty: Annotated[bool, Meta(description="Ship: roll no contents for the rooms.")] = False
    sets: Annotated[int | None, Meta(description="Facility: sets of six dice to drop.")] = None
    hazards: Annotated[
        TextList, Meta(description="Facility: 0 to 3 in each sector, or named: reactors:radiation.")
    ] = ()
    room_hazards: Annotated[
        int | None, Meta(description="Facility: 0 to 3 rooms in each sector with a hazard.")
    ] = None
    trams: Annotated[
        OptionalText,
        Meta(description="Facility: tramways are clear, locked, broken or obstructed."),
    ] = None
    connection_maps: Annotated[
        TextList, Meta(description="Facility: connections to map: all, tramway, cavern, 03-05.")
    ] = ()
    room: Annotated[tuple[RoomSpec, ...], Meta(title="The author's own rooms")] = ()
    link: Annotated[tuple[LinkSpec, ...], Meta(title="The author's own links")] = ()
    rest: Annotated[OptionalText, Meta(title="Besides the author's own rooms: rolled or none")] = (
        None
    )
    drop: Annotated[tuple[Die, ...], Meta(title="Real dice, as read from a file")] = ()
    sheet: Annotated[
        tuple[float, float] | None, Meta(title="The sheet that `drop` lies on, if it is not scaled")
    ] = None


class MovementRates(FrozenStruct, frozen=True):
    """Speeds in zones a turn (C1). A creature is as fast in a duct as on a floor."""

    walk: int = 2
    crawl: int = 1
    creature: int = 4

    @classmethod
    def from_brief(cls, brief: Brief) -> Self:
        default = cls()
        return cls(
            brief.walk_speed or default.walk,
            brief.crawl_speed or default.crawl,
            brief.creature_speed or default.creature,
        )


class AssetPaths(FrozenStruct, frozen=True, kw_only=True):
    """The paths of the user's kit, symbol, table and dice files."""

    kits: Annotated[TextList, Meta(description="Your own furniture kits, as TOML files.")] = ()
    symbols: Annotated[TextList, Meta(description="Your own symbols, as TOML files.")] = ()
    tables: Annotated[TextList, Meta(description="Your own roll tables, as TOML files.")] = ()
    dice: Annotated[
        OptionalText, Meta(description="Facility: your own dice, as CSV: die,face,x,y.")
    ] = None

    def list_paths(self) -> list[str]:
        return [*self.kits, *self.symbols, *self.tables, *([self.dice] if self.dice else [])]
