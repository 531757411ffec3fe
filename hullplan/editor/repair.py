"""Repair of a room's furniture, vent entries and marks after an edit."""

import math
from collections.abc import Iterable

import shapely
from msgspec.structs import replace

from hullplan.editor import ducts
from hullplan.editor.route_grid import SpaceRouteGrid
from hullplan.editor.site_editor import (
    SiteEditor,
    compute_square_centre,
    convert_to_square,
    is_user_defined,
)
from hullplan.furnish.level import furnish_level
from hullplan.geometry.rects import Cell
from hullplan.layout.passes.free_floor import FreeFloorGrid
from hullplan.model.site import Connector, Prop


def remove_blocking_props(
    editor: SiteEditor, level_id: str, space_id: str, cleared_squares: Iterable[Cell] = ()
) -> None:
    """Remove the props that block a route in the space, and raised props on `cleared_squares`."""
    level, space = editor.get_level(level_id), editor.get_space(space_id)[1]
    route_grid, squares = SpaceRouteGrid(level, space, editor.symbols), set(cleared_squares)
    props = [prop for prop in level.props if prop.space == space_id]
    raised_props = (prop for prop in props if editor.symbols[prop.symbol].bulk != "flat")

    def list_poses(prop: Prop) -> list[Prop]:
        """Return `prop` as it is and, if ruined, in the intact pose that handouts show."""
        return [prop, prop.restore_intact_pose()] if prop.intact_pose else [prop]

    removed_props = [
        p
        for p in raised_props
        if any(squares.intersection(route_grid.find_covered_squares(q)) for q in list_poses(p))
    ]
    editor.remove_entities(
        level_id,
        removed_props
        + route_grid.find_blocking_props([prop for prop in props if prop not in removed_props]),
    )


def relocate_covered_entities(editor: SiteEditor, level_id: str, space_ids: Iterable[str]) -> None:
    """Move the vent entries and marks that furniture covers or makes unreachable."""
    level, spaces = editor.get_level(level_id), set(space_ids)
    if level.kind == "vents":
        return
    entries = [connector for connector in level.connectors if connector.kind == "vent"]
    level_without_vents = replace(
        level, connectors=tuple(e for e in level.connectors if e.kind != "vent")
    )
    clear_floor = FreeFloorGrid(level_without_vents, editor.symbols)
    for entry in (entry for entry in entries if entry.space in spaces):
        x, y = convert_to_square(entry.position)
        if not clear_floor.reachable[y, x]:
            ducts.move_vent_entry(editor, level_id, entry)
    index = {space.id: number for number, space in enumerate(level.spaces)}
    for mark in level.marks:
        if mark.space in spaces and mark.kind not in ("label", "breach"):
            free_squares = clear_floor.list_free_squares(index[mark.space])
            if free_squares and convert_to_square(mark.position) not in free_squares:
                x, y = min(
                    free_squares,
                    key=lambda s: math.dist(s, mark.position) + clear_floor.usage_cost[s[1], s[0]],
                )
                clear_floor.reserve_square((x, y))
                editor.put_entities(level_id, replace(mark, position=compute_square_centre((x, y))))


def refurnish_spaces(
    editor: SiteEditor,
    level_id: str,
    space_ids: Iterable[str] | None,
    seed: str,
    *,
    move_vents: bool,
) -> None:
    """Regenerate the interiors of `space_ids`, or for None of every space and the outdoors.

    With `move_vents`, furniture may displace vent entries.
    """
    level = editor.get_level(level_id)
    ids = {space.id for space in level.spaces} if space_ids is None else set(space_ids)
    target_ids = ids | ({None} if space_ids is None else set())
    retained_props = [
        prop for prop in level.props if prop.space not in target_ids or is_persistent_prop(prop)
    ]
    connectors = [
        connector for connector in level.connectors if not (move_vents and connector.kind == "vent")
    ]
    connectors += [
        _create_placeholder_connector(editor, prop) for prop in retained_props if prop.space in ids
    ]
    partial_level = replace(
        level, spaces=tuple(s for s in level.spaces if s.id in ids), connectors=(*connectors,)
    )
    if space_ids is not None:
        partial_level = replace(partial_level, kind="basement")  # a basement gets no outdoor props
    use = editor.policy.get_level_use(editor.site.programme, level)
    world = editor.site.programme.world
    furnished_level = furnish_level(
        partial_level,
        editor.kits,
        seed=seed,
        use=use,
        world=world,
        is_playable=not editor.site.brief.as_written,
    )
    retained_tree = shapely.STRtree(
        [prop.compute_footprint(editor.symbols[prop.symbol]) for prop in retained_props]
    )
    new_props = tuple(
        prop
        for prop in furnished_level.props
        if prop.space
        or not len(retained_tree.query(prop.compute_footprint(editor.symbols[prop.symbol])))
    )
    new_props = drop_duplicates(
        new_props, [prop for prop in retained_props if prop.space in target_ids]
    )
    # Clearing `damage` makes ruin apply to the space again after the edit.
    new_spaces = {space.id: replace(space, damage=None) for space in furnished_level.spaces}
    spaces = tuple(new_spaces.get(space.id, space) for space in level.spaces)
    editor.update_level(
        level_id,
        props=(*retained_props, *_assign_unique_ids(editor, new_props, retained_props, level_id)),
        spaces=spaces,
        partitions=(
            *(partition for partition in level.partitions if partition.space not in ids),
            *furnished_level.partitions,
        ),
    )
    for space_id in dict.fromkeys(p.space for p in retained_props if p.space and p.space in ids):
        remove_blocking_props(editor, level_id, space_id)
    relocate_covered_entities(editor, level_id, ids)


def drop_duplicates(generated: Iterable[Prop], retained_props: Iterable[Prop]) -> tuple[Prop, ...]:
    """Return `generated` without one equivalent of each user-moved prop in `retained_props`."""
    remaining = list(generated)
    for moved_prop in (prop for prop in retained_props if prop.origin == "edited"):
        equivalents = [
            p for p in remaining if (p.space, p.symbol) == (moved_prop.space, moved_prop.symbol)
        ]
        if equivalents:
            remaining.remove(
                min(equivalents, key=lambda prop: math.dist(prop.position, moved_prop.position))
            )
    return tuple(remaining)


def is_persistent_prop(prop: Prop) -> bool:
    """Return whether `prop` is the user's or a fixed fitting, such as the tram at an exit."""
    return is_user_defined(prop) or prop.source == "layout"


def _assign_unique_ids(
    editor: SiteEditor, new_props: Iterable[Prop], retained_props: list[Prop], level_id: str
) -> list[Prop]:
    """Return `new_props` with colliding ids replaced.

    A prop moved to another room keeps its old id.
    """
    used_ids, unused_ids = (
        {prop.id for prop in retained_props},
        editor.iter_unused_ids(f"{level_id}-piece"),
    )
    used_ids |= {prop.id for lv in editor.site.levels if lv.id != level_id for prop in lv.props}
    return [
        replace(prop, id=next(unused_ids)) if prop.id in used_ids else prop for prop in new_props
    ]


def _create_placeholder_connector(editor: SiteEditor, prop: Prop) -> Connector:
    """Return a connector over `prop`, so that furnishing leaves its floor clear."""
    left, top, right, bottom = shapely.bounds(
        prop.compute_footprint(editor.symbols[prop.symbol])
    ).tolist()
    size = math.ceil(right - left - 0.01), math.ceil(bottom - top - 0.01)
    return Connector(
        id="",
        kind="passage",
        space=prop.space or "",
        position=prop.position,
        destination_ids=(),
        size=size,
    )
