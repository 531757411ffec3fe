"""Operations that add, move and remove single pieces of furniture."""

import contextlib
import itertools
import math
from collections.abc import Iterable, Iterator

import shapely
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from hullplan.editor.repair import (
    drop_duplicates,
    is_persistent_prop,
    relocate_covered_entities,
    remove_blocking_props,
)
from hullplan.editor.route_grid import SpaceRouteGrid
from hullplan.editor.site_editor import (
    SiteEditor,
    compute_square_centre,
    convert_to_square,
    find_space_at,
    validate_map_position,
    validate_room_position,
)
from hullplan.furnish.placement.floor import WALL_GAP
from hullplan.geometry.points import Point
from hullplan.model import edits, labels
from hullplan.model.errors import InputError
from hullplan.model.floor_features import subtract_features
from hullplan.model.site import Level, Prop, Space
from hullplan.model.walls import subtract_partitions
from hullplan.storage.files import normalize_key

_MAX_OFFSET_STEPS = 8  # eighths of a square by which a piece may be shifted to fit
_OFFSETS = sorted(
    itertools.product(range(-_MAX_OFFSET_STEPS, _MAX_OFFSET_STEPS + 1), repeat=2),
    key=lambda n: math.hypot(*n),
)
_OUTDOOR_RADIUS = 24  # squares searched around a displaced outdoor piece
_MAX_ROUTE_CHECKS = 60
_OVERLAP_TOLERANCE = 0.02


def add_furniture(editor: SiteEditor, edit: edits.AddFurniture) -> Iterator[SiteEditor]:
    """Yield a copy of `editor` for each valid pose of the new piece, best first."""
    editor.kits.get_symbol(name := normalize_key(edit.symbol))
    prop = Prop(
        id=editor.create_user_id("piece"),
        symbol=name,
        space=None,
        position=(0, 0),
        rotation_degrees=(edit.turn or 0) % 360,
    )
    if edit.room is None:
        if not edit.at:
            raise InputError("a piece needs a room or a position", 'Give "room" or "at".')
        return _place_near(editor, editor.get_level(edit.level), prop, edit.at)
    level, room = editor.get_space(edit.room)
    if edit.at:
        return _place_near(editor, level, prop, validate_room_position(room, edit.at))
    prop = replace(prop, space=room.id)
    return _place_in_room(editor, level, room, prop, edit.turn is None)


def _place_in_room(
    editor: SiteEditor, level: Level, room: Space, prop: Prop, allow_rotation: bool
) -> Iterator[SiteEditor]:
    """Yield a copy of `editor` for each valid pose of `prop` in `room`.

    Compartments leave little free floor, so there `prop` may displace generated furniture.
    """
    candidates = _list_candidate_poses(editor, level, room, prop, allow_rotation)
    location_text = f"in {labels.format_space_title(room)}"
    try:
        yield from _place_prop(editor, level, room, candidates, location_text, avoid_clutter=True)
    except InputError as error:
        if not (room.compartments and allow_rotation):
            raise
        trial = editor.copy()
        try:
            restore_prop(trial, level.id, room, prop, None)
        except InputError:
            raise error from None
        yield trial


def move_furniture(editor: SiteEditor, edit: edits.MoveFurniture) -> Iterator[SiteEditor]:
    """Yield a copy of `editor` for each valid pose near the requested one, nearest first."""
    level, prop = editor.get_entity(Prop, edit.piece, "piece")
    rotation_degrees = prop.rotation_degrees if edit.turn is None else edit.turn % 360
    mirror = prop.mirror if edit.mirror is None else edit.mirror
    moved_prop = replace(prop, rotation_degrees=rotation_degrees, mirror=mirror, intact_pose=None)
    return _place_near(editor, level, moved_prop, edit.at or prop.position)


def remove_furniture(editor: SiteEditor, edit: edits.RemoveFurniture) -> None:
    level, prop = editor.get_entity(Prop, edit.piece, "piece")
    editor.remove_entities(level.id, [prop])


def restore_prop(
    editor: SiteEditor, level_id: str, room: Space | None, piece: Prop, position: Point | None
) -> None:
    """Put a user's piece in `room` or outdoors, near `position`, or raise InputError.

    Generated furniture is removed where the piece does not fit otherwise.
    """
    piece = replace(
        piece,
        space=room.id if room else None,
        position=position or piece.position,
        intact_pose=None,
    )
    level = editor.get_level(level_id)
    generated_props = [
        prop for prop in level.props if prop.space == piece.space and not is_persistent_prop(prop)
    ]
    removable_props = list(drop_duplicates(generated_props, [piece]))
    editor.remove_entities(level_id, set(generated_props).difference(removable_props))
    if room:
        candidates = [piece] if position else []
        candidates += _list_candidate_poses(editor, level, room, piece, allow_rotation=True)
    else:
        (x, y), steps = piece.position, range(-_OUTDOOR_RADIUS, _OUTDOOR_RADIUS + 1)
        candidates = [
            replace(piece, position=(round(x + i, 3), round(y + j, 3)))
            for i in steps
            for j in steps
        ]
    if position:
        candidates.sort(
            key=lambda candidate: (
                round(math.dist(candidate.position, position)),
                candidate.rotation_degrees != piece.rotation_degrees,
            )
        )
    removable_props.sort(key=lambda prop: prop.compute_footprint(editor.symbols[prop.symbol]).area)
    for count in (0, len(removable_props) // 2, len(removable_props)):
        trial = editor.copy()
        trial.remove_entities(level_id, removable_props[:count])
        with contextlib.suppress(InputError):
            result = next(
                _place_prop(
                    trial, trial.get_level(level_id), room, candidates, "", avoid_clutter=True
                )
            )
            _restore_displaced_props(result, level_id, room, piece.id, removable_props[:count])
            result.get_entity(Prop, piece.id, "piece")
            editor.site = result.site
            return
    raise InputError(f'there is no free floor for piece="{piece.id}"')


def _restore_displaced_props(
    editor: SiteEditor, level_id: str, room: Space | None, piece_id: str, props: list[Prop]
) -> None:
    """Add back the `props` that are clear of the piece `piece_id`."""
    _, piece = editor.get_entity(Prop, piece_id, "piece")
    clearance = piece.compute_footprint(editor.symbols[piece.symbol]).buffer(0.5)
    editor.put_entities(
        level_id,
        *(p for p in props if clearance.disjoint(p.compute_footprint(editor.symbols[p.symbol]))),
    )
    if room:
        remove_blocking_props(editor, level_id, room.id)
        relocate_covered_entities(editor, level_id, [room.id])


def _place_near(
    editor: SiteEditor, level: Level, prop: Prop, position: Point
) -> Iterator[SiteEditor]:
    """Yield a copy of `editor` for each valid position of `prop` near `position`, nearest first."""
    x, y = validate_map_position(level, position)
    space = find_space_at(level, (x, y))
    candidates = [
        replace(
            prop,
            space=space.id if space else None,
            position=(round(x + i / 8, 3), round(y + j / 8, 3)),
        )
        for i, j in _OFFSETS
    ]
    return _place_prop(
        editor, level, space, candidates, f"at {labels.format_point(position)}", avoid_clutter=False
    )


def _list_candidate_poses(
    editor: SiteEditor, level: Level, room: Space, prop: Prop, allow_rotation: bool
) -> list[Prop]:
    """Return poses of `prop` against each wall of `room`, then on the open floor."""
    depth = editor.symbols[prop.symbol].size[1]
    ring = shapely.orient_polygons(room.to_polygon()).exterior.coords
    candidates = []
    for (ax, ay), (bx, by) in itertools.pairwise(ring) if allow_rotation else ():
        length = math.hypot(bx - ax, by - ay)
        cos, sin, wall_offset = (bx - ax) / length, (by - ay) / length, depth / 2 + WALL_GAP + 0.005
        rotation_degrees = round(math.degrees(math.atan2(sin, cos)) % 360, 3)
        for distance in (step / 4 for step in range(1, int(4 * length))):
            position = (
                round(ax + cos * distance - sin * wall_offset, 3),
                round(ay + sin * distance + cos * wall_offset, 3),
            )
            candidates.append(replace(prop, position=position, rotation_degrees=rotation_degrees))
    candidates.sort(key=lambda candidate: candidate.rotation_degrees % 90 != 0)
    for x, y in map(compute_square_centre, SpaceRouteGrid(level, room, editor.symbols).squares):
        for dx, dy, rotation_degrees in itertools.product(
            (0, 0.5), (0, 0.5), (0, 90) if allow_rotation else [prop.rotation_degrees]
        ):
            candidates.append(
                replace(prop, position=(x + dx, y + dy), rotation_degrees=rotation_degrees)
            )
    return candidates or [prop]


def _place_prop(
    editor: SiteEditor,
    level: Level,
    space: Space | None,
    candidates: list[Prop],
    location_text: str,
    *,
    avoid_clutter: bool,
) -> Iterator[SiteEditor]:
    """Yield a copy of `editor` for each of `candidates` that fits and blocks no route.

    With `avoid_clutter`, also avoid chairs and vent entries. Raise InputError if none fits.
    """
    first_candidate, symbols = candidates[0], editor.symbols
    symbol = symbols[first_candidate.symbol]
    other_props = [
        prop
        for prop in level.props
        if prop.space == first_candidate.space and prop.id != first_candidate.id
    ]
    obstacles = [
        prop
        for prop in other_props
        if (symbol.is_solid and symbols[prop.symbol].is_solid)
        or (avoid_clutter and symbols[prop.symbol].bulk != "flat")
    ]
    floor: BaseGeometry
    if space:
        wall_gap = 0 if space.kind == "outdoor" else 0.1
        floor = space.to_polygon().buffer(-wall_gap, join_style="mitre")
        floor = subtract_partitions(subtract_features(floor, space.features), level, space.id)
    else:
        floor = compute_open_ground(editor, level)
    shapely.prepare(floor)
    tree = shapely.STRtree(
        [p.compute_footprint(symbols[p.symbol]).buffer(-_OVERLAP_TOLERANCE) for p in obstacles]
    )
    route_grid = SpaceRouteGrid(level, space, symbols) if space else None
    existing_blockers = route_grid.find_blocking_props(other_props) if route_grid else []
    blocking_cache: dict[frozenset[tuple[int, int]], bool] = {}
    vent_squares = {
        convert_to_square(connector.position)
        for connector in level.connectors
        if connector.kind == "vent"
    }
    reasons: dict[str, None] = {}

    def is_blocking(prop: Prop) -> bool:
        if not (route_grid and symbol.is_solid):
            return False
        covered_squares = frozenset(route_grid.find_covered_squares(prop))
        if not covered_squares.isdisjoint(route_grid.required_squares) or (
            avoid_clutter and not covered_squares.isdisjoint(vent_squares)
        ):
            return True
        if covered_squares not in blocking_cache and len(blocking_cache) < _MAX_ROUTE_CHECKS:
            blocking_cache[covered_squares] = len(
                route_grid.find_blocking_props([*other_props, prop])
            ) > len(existing_blockers)
        return blocking_cache.get(covered_squares, True)

    def iter_valid_props(props: Iterable[Prop]) -> Iterator[Prop]:
        for prop in props:
            shape = prop.compute_footprint(symbol)
            if not floor.covers(shape):
                reasons["it would overlap a wall"] = None
            elif len(hits := tree.query(shape, "intersects")):
                reasons[f"{labels.format_entity(obstacles[min(hits)])} is in the way"] = None
            elif is_blocking(prop):
                reasons["it would block a door, a hatch or the route to one"] = None
            else:
                yield prop

    has_candidate = False
    for prop in iter_valid_props(candidates):
        trial, has_candidate = editor.copy(), True
        trial.put_entities(level.id, prop)
        relocate_covered_entities(trial, level.id, [space.id] if space else [])
        yield trial
    if not has_candidate:
        reason = "" if avoid_clutter else f": {next(iter(reasons))}"
        problem = f"there is no room for the {symbol.name.lower()} {location_text}{reason}"
        raise InputError(problem, "Choose another position, or remove other furniture first.")


def compute_open_ground(editor: SiteEditor, level: Level) -> BaseGeometry:
    """Return the area outside the hull and the pads that is clear of the outer doors."""
    if level.kind != "floor" or editor.site.programme.world == "underground":
        return shapely.Polygon()
    doors = [o.endpoints for o in level.openings if o.is_door and o.spaces[1] is None]
    door_clearance = shapely.MultiLineString(doors).buffer(1.1, cap_style="flat")
    occupied_area = shapely.union_all(
        [level.compute_hull_shape(), door_clearance, *(s.to_polygon() for s in level.spaces)]
    )
    return shapely.box(0, 0, *level.frame) - occupied_area
