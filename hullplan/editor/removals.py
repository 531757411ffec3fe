"""Recording of the user's removals as limits, and their application to regenerated entities."""

from collections.abc import Iterator

from msgspec.structs import replace

from hullplan.editor import connectors, doors
from hullplan.editor.provenance import (
    TrackedEntity,
    get_target_id,
    iter_tracked_entities,
)
from hullplan.editor.site_editor import SiteEditor, get_space_ids
from hullplan.model import edits
from hullplan.model.marks import Mark
from hullplan.model.origin import Removal
from hullplan.model.site import Connector, Level, Opening, Prop, Site

_REMOVING_EDITS = (edits.RemoveDoor, edits.RemoveEntry, edits.RemoveFurniture, edits.RemoveMark)
_CONTENT_CATEGORIES = ("furniture", "mark")


def _classify_entities(site: Site) -> Iterator[tuple[Removal, Level, TrackedEntity]]:
    """Yield each entity that a removal could apply to, with that removal at `max_count=0`."""
    kinds = {space.id: space.kind for level in site.levels for space in level.spaces}
    labels = {space_id: space_id if kind == "room" else kind for space_id, kind in kinds.items()}
    for level, entity in iter_tracked_entities(site):
        sides = sorted(labels.get(side or "", "outdoor") for side in get_space_ids(entity))
        has_room = any(kinds.get(side) == "room" for side in sides)
        spaces = (*sides, *([] if has_room else [level.id]))
        match entity:
            case Prop():
                symbol = (entity.intact_pose or entity).symbol
                yield Removal(category="furniture", spaces=spaces, value=symbol), level, entity
            case Mark():
                yield Removal(category="mark", spaces=spaces, value=entity.text), level, entity
            case Opening(kind="window"):
                yield Removal(category="window", spaces=spaces), level, entity
            case Opening(is_door=True):
                yield Removal(category="door", spaces=spaces), level, entity
            case Connector(kind="vent") if level.kind == "floor":
                yield Removal(category="vent", spaces=spaces), level, entity
            case Connector(kind="hatch" | "ladder") if level.kind == "floor":
                yield Removal(category="hatch", spaces=spaces), level, entity


def _group_entities(site: Site) -> dict[Removal, list[tuple[Level, TrackedEntity]]]:
    groups: dict[Removal, list[tuple[Level, TrackedEntity]]] = {}
    for key, level, entity in _classify_entities(site):
        if entity.origin != "added":
            groups.setdefault(key, []).append((level, entity))
    return groups


def find_excess(site: Site) -> list[tuple[Removal, Level, TrackedEntity]]:
    """Return the generated entities that exceed the `max_count` of one of `site.removals`."""
    groups = _group_entities(site) if site.removals else {}
    excess = []
    for removal in site.removals:
        group = groups.get(replace(removal, max_count=0), [])
        group.sort(key=lambda pair: pair[1].origin == "generated")
        surplus = group[removal.max_count :]
        excess += [(removal, level, e) for level, e in surplus if e.origin == "generated"]
    return excess


def update_removals(editor: SiteEditor, before: Site, edit: edits.Edit | None) -> None:
    """Move `before.removals` to the successors of their rooms, and add the removal of `edit`."""
    old_purposes = {space.id: space.purpose for level in before.levels for space in level.spaces}
    old_ids = {*old_purposes, *(level.id for level in before.levels)}
    limits: dict[Removal, int] = {}
    for removal in before.removals:
        successor_ids = [editor.find_successor(n) if n in old_ids else n for n in removal.spaces]
        spaces = [space_id for space_id in successor_ids if space_id]
        if len(spaces) < len(successor_ids):
            continue
        if removal.spaces[0] in old_purposes and removal.category == "furniture":
            is_repurposed = (
                editor.get_space(spaces[0])[1].purpose != old_purposes[removal.spaces[0]]
            )
            if is_repurposed and removal.max_count:
                continue  # the count applied to another kit
        if any(space_id in old_purposes for space_id in removal.spaces):
            spaces.sort()
        key = replace(removal, spaces=tuple(spaces), max_count=0)
        limits[key] = limits.get(key, 0) + removal.max_count
    if isinstance(edit, edits.MergeRooms) and limits:
        # The merged room keeps the doors and entries of both rooms.
        groups = _group_entities(editor.site)
        for key in (key for key in limits if key.category not in _CONTENT_CATEGORIES):
            limits[key] = max(limits[key], len(groups.get(key, [])))
    if isinstance(edit, _REMOVING_EDITS):
        target_id = get_target_id(edit)
        for key, group in _group_entities(before).items():
            if any(target_id in _list_endpoint_ids(entity) for _, entity in group):
                limits[key] = len(group) - 1
                break
    removals = tuple(replace(key, max_count=count) for key, count in limits.items())
    editor.site = replace(editor.site, removals=removals)


def _list_endpoint_ids(entity: TrackedEntity) -> tuple[str, ...]:
    """Return the ids that name `entity` in an edit: its own, and a connector's destinations."""
    return (entity.id, *entity.destination_ids) if isinstance(entity, Connector) else (entity.id,)


def remove_excess_structure(editor: SiteEditor) -> None:
    """Remove excess doors, windows and entries, unless that would disconnect a space."""
    for removal, level, entity in find_excess(editor.site):
        if removal.category in _CONTENT_CATEGORIES:
            continue
        trial = editor.copy()
        if isinstance(entity, Connector):
            connectors.remove_connectors(trial, level.id, [entity])
        elif any(opening.id == entity.id for opening in editor.get_level(level.id).openings):
            doors.remove_door(trial, edits.RemoveDoor(entity.id))
        if doors.count_components(trial.site) <= doors.count_components(editor.site):
            editor.site = trial.site


def remove_excess_contents(site: Site) -> Site:
    """Return `site` without excess furniture and marks, which ruin can also generate."""
    ids = {e.id for removal, _, e in find_excess(site) if removal.category in _CONTENT_CATEGORIES}
    levels = (
        replace(
            level,
            props=tuple(prop for prop in level.props if prop.id not in ids),
            marks=tuple(mark for mark in level.marks if mark.id not in ids),
        )
        for level in site.levels
    )
    return replace(site, levels=tuple(levels)) if ids else site


def discard_violated_removals(site: Site) -> Site:
    violated = {removal for removal, _, _ in find_excess(site)}
    return replace(site, removals=tuple(r for r in site.removals if r not in violated))
