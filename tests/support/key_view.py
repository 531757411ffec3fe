from msgspec.structs import replace

from hullplan.model.site import Connector, Level, Opening, Space
from hullplan.model.view import View


def create_space(id, left, top, right, bottom, name, kind="room", **fields):
    ring = (left, top), (right, top), (right, bottom), (left, bottom)
    return Space(
        id=id, kind=kind, purpose="store", name=name, outline=ring, zones=(ring,), **fields
    )


def create_door(id, x, y, *spaces, kind="door", **fields):
    return Opening(id=id, kind=kind, endpoints=((x, y), (x + 1, y)), spaces=spaces, **fields)


MAIN_LEVEL = Level(
    id="main",
    name="Main level",
    kind="floor",
    height=0,
    frame=(10, 10),
    hull=(),
    spaces=(
        create_space("a", 0, 0, 4, 4, "Dormitory", key=1, description="Four beds."),
        create_space("b", 4, 0, 8, 4, "Dormitory", key=2, description="Four beds."),
        create_space("way", 0, 4, 8, 6, "Corridor", "corridor"),
        create_space("c", 0, 6, 4, 9, "Armoury", key=3, security=3),
    ),
    openings=(
        create_door("d1", 1, 4, "a", "way"),
        create_door("d2", 5, 4, "way", "b"),
        create_door("d3", 1, 6, "way", "c", security=3, locked=True),
        create_door("d4", 1, 9, "c", None, secret=True),
        create_door("w", 1, 0, "a", None, kind="window"),
    ),
    connectors=(
        Connector(
            id="top", kind="hatch", space="c", position=(2.5, 7.5), destination_ids=("foot",)
        ),
    ),
)
BASEMENT_LEVEL = replace(
    MAIN_LEVEL,
    id="basement",
    kind="basement",
    height=-1,
    spaces=(create_space("p", 0, 6, 4, 9, "Pump room", key=4),),
    openings=(),
    connectors=(
        Connector(
            id="foot", kind="hatch", space="p", position=(2.5, 7.5), destination_ids=("top",)
        ),
    ),
)
SAMPLE_VIEW = View(
    name="Test",
    audience="gm",
    facts=(),
    world="rock",
    texture="",
    levels=(MAIN_LEVEL, BASEMENT_LEVEL),
    symbols={},
)
