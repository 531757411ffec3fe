"""A picture of a whole site that is not a battle map, such as an elevation or a section."""

from typing import Literal, Self

from hullplan.model.base import FrozenStruct

# gm: everything. player: no secret. reveal: what players see once they have found it all:
# every level, secret room and hatch, but still no security level, room number or seed.
Audience = Literal["gm", "player", "reveal"]


class Figure(FrozenStruct, frozen=True, kw_only=True, tag_field="type"):
    """The base of all figures. It is stored apart from the levels, in its own units."""

    id: str  # ends its file names, as a level's does
    name: str

    def filter_for_audience(self, audience: Audience) -> Self | None:
        """Return the figure without what `audience` may not see, or None if nothing remains."""
        return self if audience == "gm" else None
