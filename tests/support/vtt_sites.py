"""Edge-case sites for VTT export: a secret room, many decks, and a very wide level."""

from msgspec.structs import replace

from hullplan.model.site import Connector, HullShell, Level, Opening, Space
from tests.support.sites import generate_cached_site


def generate_site_with_vault(**options):
    options = {"underbelly": "both", "construction": "block", **options}
    return generate_cached_site("v", size="small", use="black ops", with_=("armoury:5",), **options)


def _build_box(left, top, right, bottom):
    return (left, top), (right, top), (right, bottom), (left, bottom)


def build_deck(level_id, height, room_count, connectors=(), has_entrance=False):
    """Return a level with a row of `room_count` rooms of 8 by 6 squares, joined by doors."""
    spaces = [
        Space(
            id=f"{level_id}-{n}",
            kind="room",
            purpose="store",
            name="Store",
            outline=_build_box(2 + 8 * n, 2, 10 + 8 * n, 8),
            zones=(_build_box(2 + 8 * n, 2, 10 + 8 * n, 8),),
            key=int(height) * 100 + n + 1,
        )
        for n in range(room_count)
    ]
    doors = [
        Opening(
            id=f"{level_id}-door-{n}",
            kind="door",
            endpoints=((2 + 8 * n, 4), (2 + 8 * n, 6)),
            spaces=(f"{level_id}-{n}", f"{level_id}-{n - 1}" if n else None),
        )
        for n in range(0 if has_entrance else 1, room_count)
    ]
    return Level(
        id=level_id,
        name=level_id.capitalize(),
        kind="floor",
        height=height,
        frame=(4 + 8 * room_count, 10),
        hull=(HullShell(outline=_build_box(1.55, 1.55, 2.45 + 8 * room_count, 8.45)),),
        spaces=tuple(spaces),
        openings=tuple(doors),
        connectors=tuple(connectors),
    )


def build_tower_site():
    """Return four decks that share a lift and a ladder; a hatch joins the top one to a wider
    level.
    """
    decks = ("a", "b", "c", "d")

    def build_shaft_connector(kind, deck, position, size):
        destination_ids = tuple(f"{kind}-{other}" for other in decks if other != deck)
        return Connector(
            id=f"{kind}-{deck}",
            kind=kind,
            space=f"{deck}-0",
            position=position,
            destination_ids=destination_ids,
            size=size,
        )

    levels = []
    for height, deck in enumerate(decks):
        connectors = [
            build_shaft_connector("lift", deck, (5, 4), (2, 2)),
            build_shaft_connector("ladder", deck, (8.5, 6.5), (1, 1)),
        ]
        if deck == "d":
            connectors += [
                Connector(
                    id="out",
                    kind="hatch",
                    space="d-0",
                    position=(3.5, 7.5),
                    destination_ids=("in",),
                )
            ]
        levels.append(build_deck(deck, height, 1, connectors, has_entrance=deck == "a"))
    far_hatch = Connector(
        id="in", kind="hatch", space="far-2", position=(22.5, 3.5), destination_ids=("out",)
    )
    return replace(
        generate_site_with_vault(),
        name="Tower",
        levels=(*levels, build_deck("far", 7, 3, [far_hatch])),
    )


def build_wide_site():
    """Return a site 172 squares wide, with a ladder near its right edge."""
    lower_ladder = Connector(
        id="up", kind="ladder", space="main-19", position=(157.5, 3.5), destination_ids=("down",)
    )
    upper_ladder = Connector(
        id="down", kind="ladder", space="loft-0", position=(4.5, 3.5), destination_ids=("up",)
    )
    levels = (
        build_deck("main", 0, 21, [lower_ladder], has_entrance=True),
        build_deck("loft", 1, 1, [upper_ladder]),
    )
    return replace(generate_site_with_vault(), name="Long", levels=levels)
