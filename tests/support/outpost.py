"""A small hand-written valid site, and mutations of it, for the audit's tests.

A corridor loop surrounds the mess. Command and its radio room lie to the north, housing to the
west, power to the east, and the airlock, walkway and pad to the south. A mutation is a function
from a site to a site.
"""

from typing import Any

from msgspec.structs import replace

from hullplan.geometry.paths import CLOSE
from hullplan.model.brief import Brief
from hullplan.model.programme import Programme, ProgrammeRoom, Suite
from hullplan.model.site import (
    SITE_FORMAT,
    CentreLine,
    Connector,
    HullShell,
    Level,
    Opening,
    Prop,
    Site,
    Space,
)
from hullplan.model.symbol import Symbol, SymbolPart

_PARTS = (SymbolPart("body", ((-0.4, -0.4), (0.4, -0.4), (0.4, 0.4), CLOSE)),)
SYMBOLS = {
    "crate": Symbol(name="Crate", size=(1, 1), parts=_PARTS),
    "bunk": Symbol(name="Bunk", size=(1, 2), parts=_PARTS, beds=2),
    "rack": Symbol(name="Rack", size=(1, 6), parts=_PARTS, bulk="tall"),
    "tank": Symbol(name="Tank", size=(2, 2), parts=_PARTS, round=True),
    "stool": Symbol(name="Stool", size=(1, 1), parts=_PARTS, bulk="low"),
}
FRAME_SIZE = (40, 40)


def build_box(left, top, right, bottom):
    return ((left, top), (right, top), (right, bottom), (left, bottom))


def build_space(space_id, kind, purpose, bounds, **overrides: Any) -> Space:
    outline = build_box(*bounds)
    fields = {"name": space_id.capitalize(), "zones": (outline,)} | overrides
    return Space(id=space_id, kind=kind, purpose=purpose, outline=outline, **fields)


def build_opening(first_id, second_id, x1, y1, x2, y2, kind="door", **overrides: Any) -> Opening:
    fields = {"id": f"{first_id}-{second_id}"} | overrides
    return Opening(
        kind=kind, endpoints=((x1, y1), (x2, y2)), spaces=(first_id, second_id), **fields
    )


def build_prop(prop_id, symbol, space_id, x, y, **overrides: Any) -> Prop:
    return Prop(id=prop_id, symbol=symbol, space=space_id, position=(x, y), **overrides)


_MESS_ZONES = (build_box(12, 12, 16, 18), build_box(16, 12, 20, 18))
_ROOMS = (
    build_space("command", "room", "command", (12, 6, 16, 10), module="CC", security=3, key=1),
    build_space("radio", "room", "comms", (16, 6, 20, 10), module="CC", security=3, key=2),
    build_space("mess", "room", "mess", (12, 12, 20, 18), module="MH", key=3, zones=_MESS_ZONES),
    build_space("bunks", "room", "barracks", (5, 12, 10, 18), module="HO", key=4),
    build_space("power", "room", "power", (22, 12, 27, 18), module="PS", security=3, key=5),
    build_space("lock", "room", "airlock", (14, 20, 18, 24), module="EA", security=2, key=6),
    build_space("pad", "outdoor", "pad", (12, 28, 20, 36), module="LP", key=7),
)
# Each vent: room id, id of the duct above it, position, security level.
_VENTS = (
    ("command", "duct-n", (14.5, 8.5), 3),
    ("radio", "duct-n", (18.5, 8.5), 3),
    ("mess", "duct-s", (14.5, 15.5), 1),
    ("bunks", "duct-s", (8.5, 15.5), 1),
    ("power", "duct-s", (23.5, 15.5), 3),
)

_MAIN_LEVEL = Level(
    id="main",
    name="Main level",
    kind="floor",
    height=0,
    frame=FRAME_SIZE,
    hull=(HullShell(outline=build_box(4.5, 5.5, 27.5, 24.5)),),
    spaces=(
        *_ROOMS,
        build_space("north", "corridor", "corridor", (10, 10, 22, 12)),
        build_space("south", "corridor", "corridor", (10, 18, 22, 20)),
        build_space("west", "corridor", "corridor", (10, 12, 12, 18)),
        build_space("east", "corridor", "corridor", (20, 12, 22, 18)),
        build_space("walk", "outdoor", "walkway", (15, 24, 17, 28)),
    ),
    openings=(
        build_opening("north", "west", 10, 12, 12, 12, "open"),
        build_opening("north", "east", 20, 12, 22, 12, "open"),
        build_opening("south", "west", 10, 18, 12, 18, "open"),
        build_opening("south", "east", 20, 18, 22, 18, "bulkhead"),
        build_opening("command", "north", 13, 10, 14, 10, security=3),
        build_opening("command", "radio", 16, 7, 16, 8, security=3),
        build_opening("mess", "west", 12, 14, 12, 16),
        build_opening("bunks", "west", 10, 14, 10, 15),
        build_opening("power", "east", 22, 14, 22, 15, security=3),
        build_opening("lock", "south", 15, 20, 17, 20, "airlock", security=2),
        build_opening("lock", "walk", 15, 24, 17, 24, "airlock", security=2),
        build_opening("walk", "pad", 15, 28, 17, 28, "open"),
        build_opening("command", None, 13, 6, 15, 6, "window", id="window"),
    ),
    connectors=(
        *(
            Connector(
                id=f"{r}-vent",
                kind="vent",
                space=r,
                position=position,
                destination_ids=(f"{r}-entry",),
                security=s,
            )
            for r, _, position, s in _VENTS
        ),
        Connector(
            id="hatch",
            kind="hatch",
            space="power",
            position=(25.5, 16.5),
            destination_ids=("ladder",),
        ),
    ),
    runs=(CentreLine(kind="corridor", points=(*build_box(11, 11, 21, 19), (11, 11))),),
    props=(
        build_prop("desk", "crate", "command", 12.5, 6.5),
        build_prop("set", "crate", "radio", 19.5, 6.5),
        build_prop("table", "crate", "mess", 19.5, 12.5),
        build_prop("bed-1", "bunk", "bunks", 5.5, 13),
        build_prop("bed-2", "bunk", "bunks", 6, 17.5, rotation_degrees=90),
        build_prop("reactor", "tank", "power", 26, 13),
        build_prop("suits", "crate", "lock", 14.5, 21.5),
        build_prop("mast", "tank", None, 32, 10),
    ),
)
_VENT_LEVEL = Level(
    id="vents",
    name="Vents",
    kind="vents",
    height=0.5,
    frame=FRAME_SIZE,
    hull=_MAIN_LEVEL.hull,
    spaces=(
        build_space("duct-n", "duct", "duct", (14, 8, 19, 9)),
        build_space("duct-s", "duct", "duct", (8, 15, 24, 16)),
        build_space("duct-w", "duct", "duct", (14, 9, 15, 15)),
        build_space("duct-e", "duct", "duct", (18, 9, 19, 15)),
    ),
    openings=(
        build_opening("duct-n", "duct-w", 14, 9, 15, 9, security=3),
        build_opening("duct-n", "duct-e", 18, 9, 19, 9, security=3),
        build_opening("duct-s", "duct-w", 14, 15, 15, 15, "open"),
        build_opening("duct-s", "duct-e", 18, 15, 19, 15, "open"),
    ),
    connectors=tuple(
        Connector(
            id=f"{room}-entry",
            kind="vent",
            space=duct,
            position=position,
            destination_ids=(f"{room}-vent",),
        )
        for room, duct, position, _ in _VENTS
    ),
    runs=(
        CentreLine(kind="duct", points=((8.5, 15.5), (23.5, 15.5))),
        CentreLine(kind="duct", points=((14.5, 15.5), (14.5, 8.5), (18.5, 8.5), (18.5, 15.5))),
    ),
)
_BASEMENT_LEVEL = Level(
    id="basement",
    name="Sub-basement",
    kind="basement",
    height=-1,
    frame=FRAME_SIZE,
    hull=(HullShell(outline=build_box(4.5, 11.5, 27.5, 18.5)),),
    spaces=(
        build_space("pumps", "room", "pumps", (22, 12, 27, 18), security=3, key=8),
        build_space("tunnel", "corridor", "tunnel", (16, 14, 22, 16)),
        build_space("cellar", "room", "store", (12, 12, 16, 18), key=9),
    ),
    openings=(
        build_opening("pumps", "tunnel", 22, 14, 22, 15, security=3),
        build_opening("cellar", "tunnel", 16, 14, 16, 15),
    ),
    connectors=(
        Connector(
            id="ladder",
            kind="hatch",
            space="pumps",
            position=(25.5, 16.5),
            destination_ids=("hatch",),
        ),
    ),
    runs=(CentreLine(kind="corridor", points=((16, 15), (22, 15))),),
    props=(
        build_prop("pump", "tank", "pumps", 26, 13),
        build_prop("stores", "crate", "cellar", 12.5, 12.5),
    ),
)
_ZONE_COUNTS = {"CC": 2, "MH": 2, "HO": 1, "PS": 1, "EA": 1, "LP": 1}


def _build_suite(module: str) -> Suite:
    rooms = tuple(
        ProgrammeRoom(
            id=room.id,
            purpose=room.purpose,
            name=room.name,
            description="",
            zones=len(room.zones),
            squares=16,
            security=room.security,
        )
        for room in _ROOMS
        if room.module == module
    )
    return Suite(module=module, rooms=rooms, district=0.5)


OUTPOST = Site(
    format=SITE_FORMAT,
    name="Outpost",
    brief=Brief(seed="outpost"),
    programme=Programme(
        kind="colony",
        name="Outpost",
        form="footprint",
        facts=("Ore colony",),
        public_facts=("Colony",),
        shape="square",
        divisions=("###", "###", "###"),
        size="small",
        use="ore",
        population=4,
        bunks="barracks",
        world="rock",
        vents=True,
        basement=True,
        zones=_ZONE_COUNTS,
        suites=tuple(map(_build_suite, _ZONE_COUNTS)),
    ),
    levels=(_MAIN_LEVEL, _VENT_LEVEL, _BASEMENT_LEVEL),
    symbols={"stool": SYMBOLS["stool"]},
)

_LEVEL_FIELD_BY_TYPE = {
    Space: "spaces",
    Opening: "openings",
    Connector: "connectors",
    Prop: "props",
    CentreLine: "runs",
}
_FIELDS_WITH_IDS = ("spaces", "openings", "connectors", "props")


def _transform_entities(site: Site, transform) -> Site:
    levels = (
        replace(
            level, **{field: tuple(transform(getattr(level, field))) for field in _FIELDS_WITH_IDS}
        )
        for level in site.levels
    )
    return replace(site, levels=tuple(levels))


def change_entity(entity_id: str, **fields: Any):
    """Return a mutation that sets `fields` on the entity with the id `entity_id`."""
    return lambda site: _transform_entities(
        site, lambda entities: (replace(t, **fields) if t.id == entity_id else t for t in entities)
    )


def remove_entities(*ids: str):
    """Return a mutation that removes the entities with the given `ids`."""
    return lambda site: _transform_entities(
        site, lambda entities: (t for t in entities if t.id not in ids)
    )


def change_level(level_id: str, **fields: Any):
    """Return a mutation that sets `fields` on the level with the id `level_id`."""
    return lambda site: replace(
        site, levels=tuple(replace(v, **fields) if v.id == level_id else v for v in site.levels)
    )


def add_entities(level_id: str, *entities):
    """Return a mutation that appends `entities` to the level with the id `level_id`."""

    def apply_mutation(site: Site) -> Site:
        for entity in entities:
            level = next(level for level in site.levels if level.id == level_id)
            field = _LEVEL_FIELD_BY_TYPE[type(entity)]
            site = change_level(level_id, **{field: (*getattr(level, field), entity)})(site)
        return site

    return apply_mutation


def reshape_space(space_id: str, *bounds):
    """Return a mutation that makes the space `space_id` a one-zone box with `bounds`."""
    return change_entity(space_id, outline=build_box(*bounds), zones=(build_box(*bounds),))


def change_site(**fields: Any):
    return lambda site: replace(site, **fields)


def change_programme(**fields: Any):
    return lambda site: replace(site, programme=replace(site.programme, **fields))


def mutate_outpost(*mutations) -> Site:
    """Return `OUTPOST` with `mutations` applied in order."""
    site = OUTPOST
    for mutation in mutations:
        site = mutation(site)
    return site
