"""The edit operations, which the command, the API and the studio share.

Entities are identified by id; a room also by its number or its unique name. A position is in
squares from the top left of a level, so the centre of a square is like (4.5, 7.5).
The docstring of each operation is the help text of its command.
"""

from typing import Annotated, Literal, get_args, get_origin

from msgspec import Meta

from hullplan.model.base import FrozenStruct
from hullplan.model.marks import HazardStyle

RoomReference = str | int
_Coordinate = Annotated[float, Meta(ge=0, le=2000)]
EditPosition = tuple[_Coordinate, _Coordinate]
_SideLength = Annotated[int, Meta(ge=3, le=40)]
DoorKind = Literal["door", "bulkhead", "airlock", "bay"]
SecurityColour = Literal["green", "orange", "red"]
ContentKind = Literal["living", "dead", "undead", "weapon", "armour", "gear", "clue", "danger"]
RerollStage = Literal["layout", "furniture", "underbelly", "contents"]

_RoomField = Annotated[RoomReference, Meta(description="A room's number, id or name.")]
_OtherRoomField = Annotated[RoomReference, Meta(description="The other room's number, id or name.")]
_NameField = Annotated[str, Meta(description="The new name.", max_length=120)]
_LongTextField = Annotated[
    str, Meta(description="The text. Empty text removes it.", max_length=10_000)
]
_ShortTextField = Annotated[str, Meta(description="The words.", max_length=600)]
_LevelField = Annotated[str | None, Meta(description="The level's id. Default: the first.")]
_POSITION_META = Meta(description="Squares across and down from the top left, as in 4.5,7.5.")
_PositionField = Annotated[EditPosition, _POSITION_META]
_OptionalPositionField = Annotated[EditPosition | None, _POSITION_META]
_PurposeField = Annotated[
    str, Meta(description="What it is for, such as medbay: see `list purposes`.")
]
_PlayersField = Annotated[bool, Meta(description="Show it on the players' map too.")]
_MarkField = Annotated[str, Meta(description="The id of a label, or of something in a room.")]
_DoorField = Annotated[str, Meta(description="The door's id.")]
_PropField = Annotated[str, Meta(description="The piece's id.")]
_Rotation = Annotated[float, Meta(ge=-360, le=360)]
_OptionalRotationField = Annotated[
    _Rotation | None, Meta(description="Degrees clockwise; at 0 it faces south.")
]
_SecurityField = Annotated[SecurityColour | None, Meta(description="The security level.")]
_SeedField = Annotated[
    str | None, Meta(description="Any text. Default: one that follows from the site as it is.")
]


class RenameSite(FrozenStruct, frozen=True):
    """Rename the site."""

    name: _NameField


class RenameRoom(FrozenStruct, frozen=True):
    """Rename a room."""

    room: _RoomField
    name: _NameField


class Note(FrozenStruct, frozen=True):
    """Write the referee's note on a room, for the key."""

    room: _RoomField
    text: _LongTextField


class Describe(FrozenStruct, frozen=True):
    """Replace a room's description in the key."""

    room: _RoomField
    text: _LongTextField


class AddLabel(FrozenStruct, frozen=True):
    """Write words on the map."""

    text: _ShortTextField
    at: _PositionField
    level: _LevelField = None
    players: _PlayersField = False


class AddContent(FrozenStruct, frozen=True):
    """Put something in a room: a sign on the map, with its words in the key."""

    room: _RoomField
    kind: Annotated[ContentKind, Meta(description="Which sign it gets.")]
    text: _ShortTextField
    at: _OptionalPositionField = None
    players: _PlayersField = False


class ChangeMark(FrozenStruct, frozen=True):
    """Reword, move, show or hide a label or something in a room."""

    mark: _MarkField
    text: Annotated[Annotated[str, Meta(max_length=600)] | None, Meta(description="The words.")] = (
        None
    )
    at: _OptionalPositionField = None
    players: Annotated[bool | None, Meta(description="Show it on the players' map too.")] = None


class RemoveMark(FrozenStruct, frozen=True):
    """Remove a label, or something in a room."""

    mark: _MarkField


class SetHazard(FrozenStruct, frozen=True):
    """Fill a room or a whole level with a hazard, or clear it."""

    look: Annotated[Literal[HazardStyle, "none"], Meta(description="How it is drawn, or none.")]
    room: Annotated[RoomReference | None, Meta(description="The room. Default: a whole level.")] = (
        None
    )
    level: _LevelField = None
    name: Annotated[str, Meta(description="Its name. Default: its look.", max_length=120)] = ""
    text: Annotated[str, Meta(description="What it does, for the key.", max_length=10_000)] = ""
    add: Annotated[bool, Meta(description="Keep the level's other hazards.")] = False
    remove: Annotated[bool, Meta(description="Clear only the level's hazard of this look.")] = False


class SetPurpose(FrozenStruct, frozen=True):
    """Change what a room is for, and furnish it again."""

    room: _RoomField
    purpose: _PurposeField


class AddRoom(FrozenStruct, frozen=True):
    """Build a room against a room or corridor, or at a place."""

    purpose: _PurposeField
    beside: Annotated[
        RoomReference | None, Meta(description="The room or corridor that it opens from.")
    ] = None
    at: Annotated[EditPosition | None, Meta(description="Build it as near here as it fits.")] = None
    level: _LevelField = None
    size: Annotated[
        tuple[_SideLength, _SideLength] | None, Meta(description="Squares across and down.")
    ] = None
    name: Annotated[str, Meta(description="Its name. Default: its purpose.", max_length=120)] = ""
    secret: Annotated[bool, Meta(description="Give it a secret door.")] = False


class RemoveRoom(FrozenStruct, frozen=True):
    """Take a room away, leaving solid structure."""

    room: _RoomField


class MergeRooms(FrozenStruct, frozen=True):
    """Take down the wall between two rooms. The first keeps its name, number and purpose."""

    room: _RoomField
    other: _OtherRoomField


class SwapRooms(FrozenStruct, frozen=True):
    """Make two rooms change places, with their names, numbers, notes and contents."""

    room: _RoomField
    other: _OtherRoomField


class AddVent(FrozenStruct, frozen=True):
    """Give a room a vent entry, with a duct to the nearest one."""

    room: _RoomField
    at: _OptionalPositionField = None


class AddHatch(FrozenStruct, frozen=True):
    """Give a room or corridor a hatch to the level below."""

    room: _RoomField
    at: _OptionalPositionField = None


class RemoveEntry(FrozenStruct, frozen=True):
    """Remove a vent entry or a hatch, at both ends."""

    entry: Annotated[str, Meta(description="The id of either end.")]


class AddDoor(FrozenStruct, frozen=True):
    """Make a door from a room to another, or in the wall nearest a place."""

    room: Annotated[RoomReference | None, Meta(description="The room or corridor on one side.")] = (
        None
    )
    to: Annotated[
        RoomReference | None, Meta(description="What is on the other: a room, corridor or outside.")
    ] = None
    at: _OptionalPositionField = None
    level: _LevelField = None
    kind: Annotated[DoorKind | None, Meta(description="Default: a door; outside, an airlock.")] = (
        None
    )
    width: Annotated[int, Meta(description="In squares.", ge=1, le=10)] = 1
    security: _SecurityField = None
    locked: Annotated[bool, Meta(description="Lock it.")] = False
    secret: Annotated[bool, Meta(description="Hide it from the players.")] = False


class SetDoor(FrozenStruct, frozen=True):
    """Make a door locked, secret, or of another level or kind."""

    door: _DoorField
    locked: Annotated[bool | None, Meta(description="Lock it.")] = None
    secret: Annotated[bool | None, Meta(description="Hide it from the players.")] = None
    security: _SecurityField = None
    kind: Annotated[DoorKind | None, Meta(description="What sort of door it is.")] = None


class RemoveDoor(FrozenStruct, frozen=True):
    """Wall up a door or a window."""

    door: _DoorField


class AddFurniture(FrozenStruct, frozen=True):
    """Set down a piece of furniture, in a room or with its middle at a place."""

    symbol: Annotated[str, Meta(description="A name from `hullplan symbols`.")]
    room: Annotated[RoomReference | None, Meta(description="The room to find a place in.")] = None
    at: _OptionalPositionField = None
    level: _LevelField = None
    turn: _OptionalRotationField = None


class MoveFurniture(FrozenStruct, frozen=True):
    """Move, turn or mirror a piece of furniture on its level."""

    piece: _PropField
    at: _OptionalPositionField = None
    turn: _OptionalRotationField = None
    mirror: Annotated[bool | None, Meta(description="Flip it left to right.")] = None


class RemoveFurniture(FrozenStruct, frozen=True):
    """Take away a piece of furniture."""

    piece: _PropField


class RerollRoom(FrozenStruct, frozen=True):
    """Furnish one room afresh."""

    room: _RoomField
    seed: _SeedField = None


class RerollPurpose(FrozenStruct, frozen=True):
    """Roll what one room is for again, on its table, and furnish it."""

    room: _RoomField
    seed: _SeedField = None


class Reroll(FrozenStruct, frozen=True):
    """Roll one stage again, and keep the rest."""

    stage: Annotated[RerollStage, Meta(description="What to roll again.")]
    seed: _SeedField = None


Edit = (
    RenameSite
    | RenameRoom
    | Note
    | Describe
    | AddLabel
    | AddContent
    | ChangeMark
    | RemoveMark
    | SetHazard
    | SetPurpose
    | AddRoom
    | RemoveRoom
    | MergeRooms
    | SwapRooms
    | AddVent
    | AddHatch
    | RemoveEntry
    | AddDoor
    | SetDoor
    | RemoveDoor
    | AddFurniture
    | MoveFurniture
    | RemoveFurniture
    | RerollRoom
    | RerollPurpose
    | Reroll
)

# Each operation by its name in the command, the API and the studio.
OPERATIONS: dict[str, type[Edit]] = {
    "rename-site": RenameSite,
    "rename-room": RenameRoom,
    "note": Note,
    "describe": Describe,
    "add-label": AddLabel,
    "add-content": AddContent,
    "change-mark": ChangeMark,
    "remove-mark": RemoveMark,
    "set-hazard": SetHazard,
    "set-purpose": SetPurpose,
    "add-room": AddRoom,
    "remove-room": RemoveRoom,
    "merge-rooms": MergeRooms,
    "swap-rooms": SwapRooms,
    "add-vent": AddVent,
    "add-hatch": AddHatch,
    "remove-entry": RemoveEntry,
    "add-door": AddDoor,
    "set-door": SetDoor,
    "remove-door": RemoveDoor,
    "add-furniture": AddFurniture,
    "move-furniture": MoveFurniture,
    "remove-furniture": RemoveFurniture,
    "reroll-room": RerollRoom,
    "reroll-purpose": RerollPurpose,
    "reroll": Reroll,
}


def get_operation_name(edit: Edit) -> str:
    """Return the name of the operation of `edit`, followed by the stage for a re-roll."""
    name = next(name for name, edit_type in OPERATIONS.items() if isinstance(edit, edit_type))
    return f"{name} {edit.stage}" if isinstance(edit, Reroll) else name


def list_literal_values(annotation: object) -> tuple[str, ...]:
    """Return the values of every `Literal` in `annotation`."""
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(
        value for argument in get_args(annotation) for value in list_literal_values(argument)
    )
