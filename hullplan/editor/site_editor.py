"""Look-up and replacement of a site's entities by id, number or name."""

import copy
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Self, TypedDict, TypeVar, Unpack

import shapely
from msgspec.structs import replace

from hullplan.editor.policy import EditPolicy
from hullplan.furnish.kits import KitLibrary
from hullplan.geometry.points import Point
from hullplan.model import labels
from hullplan.model.constraints import RoomConstraint
from hullplan.model.edits import RoomReference
from hullplan.model.errors import InputError, format_suggestion
from hullplan.model.marks import Hazard, Mark
from hullplan.model.partitions import Partition
from hullplan.model.programme import Suite
from hullplan.model.site import (
    CentreLine,
    Connector,
    HullShell,
    Level,
    LevelEntity,
    Opening,
    Prop,
    Site,
    Space,
)
from hullplan.model.symbol import Symbol, SymbolPart
from hullplan.model.text import match_choice, normalize_token

_Entity = TypeVar("_Entity", bound=LevelEntity)

_LIST_COMMAND_HINT = "`hullplan edit SITE.json list` gives the numbers and ids."


class LevelFields(TypedDict, total=False):
    """The fields of a `Level` that an edit may replace."""

    hull: tuple[HullShell, ...]
    spaces: tuple[Space, ...]
    openings: tuple[Opening, ...]
    connectors: tuple[Connector, ...]
    partitions: tuple[Partition, ...]
    runs: tuple[CentreLine, ...]
    props: tuple[Prop, ...]
    marks: tuple[Mark, ...]
    hazards: tuple[Hazard, ...]
    inboard: tuple[SymbolPart, ...]
    user_hazards: bool


class ProgrammeFields(TypedDict, total=False):
    """The fields of a `Programme` that an edit may replace in any kind of site."""

    name: str
    vents: bool
    zones: dict[str, int]
    suites: tuple[Suite, ...]
    constraints: tuple[RoomConstraint, ...]


def is_user_defined(entity: LevelEntity) -> bool:
    """Return whether the user added or edited `entity`."""
    return entity.origin != "generated"


def get_space_ids(entity: LevelEntity) -> tuple[str | None, ...]:
    """Return the id of each space that `entity` is, joins or is in. None is the outside."""
    if isinstance(entity, Space):
        return (entity.id,)
    return entity.spaces if isinstance(entity, Opening) else (entity.space,)


def find_space_contents(level: Level, space_id: str) -> list[Prop | Mark]:
    """Return the props and marks in the space `space_id`."""
    entities: list[Prop | Mark] = [*level.props, *level.marks]
    return [entity for entity in entities if entity.space == space_id]


class SiteEditor:
    """A mutable wrapper that looks up and replaces the entities of an immutable site.

    Methods take level ids, since each change creates a new `Level`.
    """

    def __init__(self, site: Site, kits: KitLibrary, policy: EditPolicy) -> None:
        self.site, self.kits, self.policy = site, kits, policy
        # Old ids that the operation has reassigned. None means that there is no successor.
        self.successors: Mapping[str, str | None] = {}

    @property
    def symbols(self) -> Mapping[str, Symbol]:
        return self.kits.symbols

    def copy(self) -> Self:
        return copy.copy(self)

    def with_site(self, site: Site) -> "SiteEditor":
        """Return an editor of `site` with the same kits and policy, and no successors."""
        return SiteEditor(site, self.kits, self.policy)

    def record_successors(self, successors: Mapping[str, str | None]) -> None:
        self.successors = {**self.successors, **successors}

    def find_successor(self, old_id: str) -> str | None:
        """Return the id that the space or level `old_id` has after the operation, if it exists."""
        new_id = self.successors.get(old_id, old_id)
        ids = {name for lv in self.site.levels for name in (lv.id, *(s.id for s in lv.spaces))}
        return new_id if new_id in ids else None

    def get_level(self, name: str | None) -> Level:
        """Return the level whose id matches `name`, or the first for None.

        Raise InputError if none matches.
        """
        levels = {level.id: level for level in self.site.levels}
        if name is None:
            return self.site.levels[0]
        return levels.get(name) or levels[match_choice(name, levels, "level")]

    def find_layer(self, kind: str, floor: Level) -> Level | None:
        """Return the level of `kind` half a storey above `floor` for "vents", else below it."""
        height = floor.height + (0.5 if kind == "vents" else -0.5)
        layer_key = (kind, floor.area, height)
        return next(
            (lv for lv in self.site.levels if (lv.kind, lv.area, lv.height) == layer_key), None
        )

    def get_entity(
        self, entity_type: type[_Entity], entity_id: str, field: str
    ) -> tuple[Level, _Entity]:
        """Return the level and the entity `entity_id`, or raise InputError for option `field`."""
        for level in self.site.levels:
            for entity in level.list_entities():
                if isinstance(entity, entity_type) and entity.id == entity_id:
                    return level, entity
        raise InputError(f'no {field} has the id "{entity_id}"', _LIST_COMMAND_HINT, field=field)

    def get_space(self, name: RoomReference, field: str = "room") -> tuple[Level, Space]:
        """Return the level and the space whose id, number or name is `name`.

        Raise InputError for the option `field` unless exactly one space matches.
        """
        spaces = [(level, space) for level in self.site.levels for space in level.spaces]
        text = str(name).strip()
        matches = (
            [pair for pair in spaces if pair[1].id == text]
            or [pair for pair in spaces if pair[1].key is not None and str(pair[1].key) == text]
            or [pair for pair in spaces if normalize_token(pair[1].name) == normalize_token(text)]
        )
        if len(matches) > 1:
            names = ", ".join(str(space.key or space.id) for _, space in matches[:12])
            raise InputError(
                f'{len(matches)} spaces are named "{text}"', f"Use {names}.", field=field
            )
        if not matches:
            room_names = dict.fromkeys(space.name for _, space in spaces if space.key is not None)
            fix = "" if text.isdigit() else format_suggestion(text, room_names)
            raise InputError(f'there is no room "{text}"', fix or _LIST_COMMAND_HINT, field=field)
        return matches[0]

    def get_room(self, name: RoomReference, field: str = "room") -> tuple[Level, Space]:
        """Return the result of `get_space`, or raise InputError if the space is not a room."""
        level, space = self.get_space(name, field)
        if space.kind != "room":
            raise InputError(
                f"{labels.format_space_title(space)} is not a room", "Name a room.", field=field
            )
        return level, space

    def update_level(self, level_id: str, **fields: Unpack[LevelFields]) -> None:
        levels = (replace(lv, **fields) if lv.id == level_id else lv for lv in self.site.levels)
        self.site = replace(self.site, levels=tuple(levels))

    def put_entities(self, level_id: str, *entities: LevelEntity) -> None:
        """Add `entities` to the level, replacing any that have the same ids."""
        level = self.get_level(level_id)
        self._replace_entities(level_id, [*level.list_entities(), *entities])

    def remove_entities(self, level_id: str, entities: Iterable[LevelEntity]) -> None:
        removed_ids = {entity.id for entity in entities}
        old_entities = self.get_level(level_id).list_entities()
        self._replace_entities(level_id, [e for e in old_entities if e.id not in removed_ids])

    def _replace_entities(self, level_id: str, entities: list[LevelEntity]) -> None:
        """Make `entities` the level's contents. A repeated id replaces the earlier entity."""

        def select_entities(entity_type: type[_Entity]) -> tuple[_Entity, ...]:
            return tuple({e.id: e for e in entities if isinstance(e, entity_type)}.values())

        self.update_level(
            level_id,
            spaces=select_entities(Space),
            openings=select_entities(Opening),
            connectors=select_entities(Connector),
            props=select_entities(Prop),
            marks=select_entities(Mark),
            partitions=select_entities(Partition),
        )

    def update_programme(self, **fields: Unpack[ProgrammeFields]) -> None:
        self.site = replace(self.site, programme=replace(self.site.programme, **fields))

    def iter_unused_ids(self, prefix: str) -> Iterator[str]:
        """Yield numbered ids with `prefix` that no entity's id equals or extends with a hyphen."""
        ids = (entity.id for level in self.site.levels for entity in level.list_entities())
        stems = [f"{entity_id}-" for entity_id in ids if entity_id.startswith(prefix)]
        candidates = (f"{prefix}{number}" for number in itertools.count(1))
        return (c for c in candidates if not any(stem.startswith(f"{c}-") for stem in stems))

    def create_user_id(self, category: str) -> str:
        """Return the first unused id of the form "own-<category><number>"."""
        return next(self.iter_unused_ids(f"own-{category}"))


def find_space_at(level: Level, position: Point) -> Space | None:
    return next((s for s in level.spaces if shapely.intersects_xy(s.to_polygon(), *position)), None)


def validate_map_position(level: Level, position: Point) -> Point:
    """Return `position` rounded to 3 decimals, or raise InputError if it is off `level`."""
    if not all(
        0 <= coordinate <= side for coordinate, side in zip(position, level.frame, strict=True)
    ):
        fix = "The map is {} squares wide and {} high.".format(*level.frame)
        raise InputError(
            f"{labels.format_point(position)} is off the map of {level.id}", fix, field="at"
        )
    return round(position[0], 3), round(position[1], 3)


def validate_room_position(space: Space, position: Point) -> Point:
    """Return `position` rounded to 3 decimals, or raise InputError if it is outside `space`."""
    if not shapely.intersects_xy(space.to_polygon(), *position):
        fix = "Choose a position inside the room, or omit the position."
        raise InputError(
            f"{labels.format_point(position)} is not in {labels.format_entity(space)}",
            fix,
            field="at",
        )
    return round(position[0], 3), round(position[1], 3)


def convert_to_square(position: Point) -> tuple[int, int]:
    """Return the grid square that contains `position`."""
    return math.floor(position[0]), math.floor(position[1])


def compute_square_centre(square: tuple[int, int]) -> Point:
    return square[0] + 0.5, square[1] + 0.5
