"""Furnishing of a space that has no partitions."""

from collections.abc import Sequence

from msgspec.structs import replace

from hullplan.furnish.halls.hall import furnish_hall
from hullplan.furnish.halls.survey import is_large_room
from hullplan.furnish.placement.room import RoomFurnisher
from hullplan.model.site import Connector, Opening, Prop, Space


def furnish_open_space(
    furnisher: RoomFurnisher,
    space: Space,
    openings: Sequence[Opening],
    connectors: Sequence[Connector],
    is_playable: bool,
) -> tuple[Space, list[Prop]]:
    """Return `space` with its floor features, and its props."""
    space = replace(space, features=tuple(f for f in space.features if f.source == "layout"))
    if is_playable and is_large_room(space):
        return furnish_hall(furnisher, space, openings, connectors)
    return space, furnisher.furnish_space(space, openings, connectors)
