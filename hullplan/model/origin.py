"""The record of where entities came from, and of which ones the user removed."""

from typing import Annotated, Literal

from msgspec import Meta

from hullplan.model.base import FrozenStruct

# "edited" is a generated entity that the user has changed, and "added" one that the user created.
Origin = Literal["generated", "edited", "added"]
# The stage of generation that produced an entity, and so replaces it when it runs again.
PropSource = Literal["furnishing", "layout", "ruin"]
MarkSource = Literal["contents", "finds", "ruin"]
SpaceField = Literal["name", "description"]


class Removal(FrozenStruct, frozen=True, kw_only=True):
    """A limit on the generated entities of one category, so that a removed one does not return."""

    category: Literal["door", "window", "vent", "hatch", "furniture", "mark"]
    spaces: tuple[str, ...]  # room ids or kinds of space, then a level id if none is a room
    value: str = ""  # the symbol of a prop, or the text of a mark
    max_count: Annotated[int, Meta(ge=0)] = 0
