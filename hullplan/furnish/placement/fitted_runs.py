"""Placement of fitted runs: furniture that is generated to the length and curve of its wall."""

import math
from collections.abc import Sequence

from msgspec import Struct

from hullplan.furnish.kit_steps import KitStep
from hullplan.furnish.pieces import KitPiece, PieceMember
from hullplan.furnish.placement.areas import PlacementArea, PlacementWall
from hullplan.furnish.placement.floor import create_oriented_box
from hullplan.furnish.placement.walls import (
    FRONT_CLEARANCE,
    find_free_intervals,
    list_selected_rotations,
    rank_walls,
)
from hullplan.furnish.symbols.fitted import (
    WALL_GAP,
    EndOverhang,
    FittedShape,
    FittedStyle,
    load_fitted_styles,
)
from hullplan.geometry.oriented_boxes import compute_box_bounds
from hullplan.geometry.points import compute_centred_box
from hullplan.model.symbol import Symbol

MAX_FACING_DEGREES = 50  # between a selected direction and a wall that belongs to it
MAX_BOW_DEGREES = 72  # the same for at=fore, so that consoles follow the bow
MIN_TURN_DEGREES, MAX_TURN_DEGREES = -50, 100  # of a corner that a run turns; positive is convex
MAX_TURNING_DEPTH = 1.35  # a deeper run stays on one wall
MIN_SEGMENT_LENGTH = 0.3
MIN_RUN_LENGTH = 1.1
MAX_SEGMENT_BAYS = 6  # a longer run is several props, so that an edit removes only part of it
JOINT_GAP = 0.012  # between a footprint and a joint
DEPTH_STEP = 0.5  # by which a run that may grow is reduced until it fits
TRIM_LENGTHS = ((0, 0), (1, 0), (0, 1), (1, 1))  # removed from the ends of a blocked segment


class RunSegment(Struct):
    """The part of a run from `start` to `end` along `wall`. A joint is None at a free end."""

    wall: PlacementWall
    start: float
    end: float
    start_joint: EndOverhang | None = None
    end_joint: EndOverhang | None = None
    placement_index: int | None = None  # in the floor's `placements`, once it is placed


def build_fitted_piece(shape: FittedShape) -> KitPiece:
    """Return a piece with the footprint of `shape`, without generating its art."""
    style = load_fitted_styles()[shape.style]
    length, depth, is_flat = shape.length, shape.depth, style.bulk == "flat"
    symbol = Symbol(name=style.name, size=(length, depth), parts=(), bulk=style.bulk)
    return KitPiece(
        members=(PieceMember((shape.format_id(),), (symbol,)),),
        width=length,
        depth=depth,
        solid_boxes=() if is_flat else (compute_centred_box((0, 0), symbol.size),),
        covered_area=0 if is_flat else length * depth,
        beds=0,
        seats=0,
        is_flat=is_flat,
        is_round=False,
        hides_windows=style.bulk == "tall",
    )


def place_fitted_run(
    area: PlacementArea, step: KitStep, style_name: str, seat: KitPiece | None
) -> bool:
    """Line the walls that `step` selects with `style_name`. Return whether any part was placed."""
    style = load_fitted_styles()[style_name]
    if area.covered_area + style.depth * MIN_RUN_LENGTH > step.upto * area.square_count:
        return False
    for depth in _list_depths(area, step, style):
        segments = _plan_segments(area, step, style_name, depth)
        for segment in segments:
            if area.covered_area < step.upto * area.square_count:
                _place_segment(area, segment, style_name, depth)
        if any(segment.placement_index is not None for segment in segments):
            _finish_run(area, segments, style_name, depth, seat)
            return True
    return False


def _list_depths(area: PlacementArea, step: KitStep, style: FittedStyle) -> list[float]:
    """Return the depths to try: the style's, or with `step.span` those up to it, deepest first."""
    if not step.span:
        return [style.depth]
    left, top, right, bottom = area.box
    rotation = next(iter(list_selected_rotations(area, step.at)), area.facing_degrees)
    extent = right - left if rotation % 180 else bottom - top
    max_depth = min(step.span * extent, style.depth * step.grow)
    # Each depth ends just short of a grid line or half way between two.
    depths = [
        index * DEPTH_STEP - WALL_GAP - 0.005
        for index in range(round(max_depth / DEPTH_STEP), 0, -1)
    ]
    return [round(depth, 2) for depth in depths if depth >= 0.45 * style.depth]


def _compute_turn(first: float, second: float) -> float:
    """Return the signed angle, in degrees, from rotation `first` to rotation `second`."""
    return (second - first + 180) % 360 - 180


def _plan_segments(
    area: PlacementArea, step: KitStep, style_name: str, depth: float
) -> list[RunSegment]:
    """Return the segments of a run of `depth`, clockwise, with their joints."""
    style = load_fitted_styles()[style_name]
    forbidden_boxes = area.floor.list_forbidden_boxes(
        build_fitted_piece(FittedShape(style_name, depth, depth))
    )
    min_length = max(MIN_RUN_LENGTH, 0.8 * style.bay_width * depth / style.depth)
    # Other selectors than these two rank the walls, which `_choose_directions` does here.
    walls = rank_walls(area, step.at) if step.at in ("outer", "edge") else area.walls
    if step.at not in ("fore", "aft"):  # drives and bow consoles have no other wall
        walls = [wall for wall in walls if not _has_secret_door(area, wall)]
    candidates = [
        RunSegment(wall, *interval)
        for wall in walls
        if depth <= MAX_TURNING_DEPTH or wall.length > min_length
        for interval in find_free_intervals(area, wall, depth, forbidden_boxes)
    ]
    directions = _choose_directions(area, step, candidates, min_length)
    max_degrees = MAX_BOW_DEGREES if step.at == "fore" else MAX_FACING_DEGREES
    wall_indices = {id(wall): index for index, wall in enumerate(area.walls)}
    segments = [
        segment
        for segment in candidates
        if any(
            abs(_compute_turn(segment.wall.rotation_degrees, d)) < max_degrees for d in directions
        )
    ]
    if depth > MAX_TURNING_DEPTH:  # the longest wall is placed first, since they may collide
        segments.sort(key=lambda segment: segment.start - segment.end)
    else:
        segments.sort(key=lambda segment: (wall_indices.get(id(segment.wall), 0), segment.start))
        for first, second in zip(segments, (*segments[1:], *segments[:1]), strict=True):
            _join_segments(first, second, depth, is_mitred=style.bulk != "tall")
    max_length = MAX_SEGMENT_BAYS * style.bay_width * depth / style.depth
    return [
        part
        for segment in segments
        if _is_worth_placing(segment, style, depth, min_length)
        for part in _split_segment(segment, max_length)
    ]


def _has_secret_door(area: PlacementArea, wall: PlacementWall) -> bool:
    """Return whether `wall` has a secret door, which a gap in a run would reveal to players."""
    midpoints = (opening.midpoint for opening in area.floor.openings if opening.secret)
    return any(
        0 <= distance <= wall.length and abs(offset) < WALL_GAP
        for distance, offset, _, _ in (wall.project_box((x, y, x, y)) for x, y in midpoints)
    )


def _is_worth_placing(
    segment: RunSegment, style: FittedStyle, depth: float, min_length: float
) -> bool:
    """Return whether `segment` joins two others, ends a run with a bay, or can stand alone."""
    length = segment.end - segment.start
    if segment.start_joint and segment.end_joint:
        return True
    if segment.start_joint or segment.end_joint:
        return style.count_bays(length, depth) > 0
    return length >= min_length


def _choose_directions(
    area: PlacementArea, step: KitStep, candidates: Sequence[RunSegment], min_length: float
) -> list[float]:
    """Return the right-angle rotations of the walls to line, by `step.at` and `step.walls`."""
    selected = list_selected_rotations(area, step.at)
    if step.at in ("fore", "aft"):
        return list(selected)
    free_lengths: dict[float, float] = {}
    for segment in candidates:
        length, rotation = segment.end - segment.start, segment.wall.rotation_degrees
        if length >= min_length or rotation % 90:
            direction = round(rotation / 90) % 4 * 90
            free_lengths[direction] = free_lengths.get(direction, 0) + length
    count = step.walls or (4 if step.at in ("all", "outer") else max(len(selected), 1))
    directions: list[float] = []
    while free_lengths and len(directions) < count:
        # A wall next to a chosen one is preferred, so that the run turns a corner.
        best = max(
            free_lengths,
            key=lambda d: (
                100 * (d in selected)
                + free_lengths[d]
                + 3 * any((d - other) % 180 for other in directions)
            ),
        )
        directions.append(best)
        del free_lengths[best]
    return directions


def _join_segments(first: RunSegment, second: RunSegment, depth: float, is_mitred: bool) -> None:
    """Join `first` to `second` if they meet at a corner that a run of `depth` can turn.

    Unless `is_mitred`, `first` takes the whole of a square corner and `second` abuts it.
    """
    turn = _compute_turn(first.wall.rotation_degrees, second.wall.rotation_degrees)
    corner = first.wall.compute_point(first.wall.length, 0)
    if (
        first.end < first.wall.length - WALL_GAP - 1e-6
        or second.start > WALL_GAP + 1e-6
        or math.dist(corner, (second.wall.x, second.wall.y)) > 0.01
        or not MIN_TURN_DEGREES <= turn <= MAX_TURN_DEGREES
    ):
        return
    setback = (WALL_GAP + depth) * math.tan(math.radians(turn / 2))
    inset = max(setback + JOINT_GAP, WALL_GAP)
    if not is_mitred and turn == 90:
        if second.end - inset >= MIN_SEGMENT_LENGTH:
            first.end_joint, second.start = EndOverhang(WALL_GAP, WALL_GAP), inset
            second.start_joint = EndOverhang(JOINT_GAP, JOINT_GAP)
        return
    end = first.wall.length - inset
    if min(end - first.start, second.end - inset) >= MIN_SEGMENT_LENGTH:
        first.end, second.start = end, inset
        first.end_joint = second.start_joint = EndOverhang(inset, inset - setback)


def _split_segment(segment: RunSegment, max_length: float) -> list[RunSegment]:
    count = math.ceil((segment.end - segment.start) / max_length)
    pitch, butt_joint = (segment.end - segment.start) / count, EndOverhang(JOINT_GAP, JOINT_GAP)
    return [
        RunSegment(
            segment.wall,
            segment.start + index * pitch + (JOINT_GAP if index else 0),
            segment.start + (index + 1) * pitch - (JOINT_GAP if index < count - 1 else 0),
            butt_joint if index else segment.start_joint,
            butt_joint if index < count - 1 else segment.end_joint,
        )
        for index in range(count)
    ]


def _measure_length(start: float, end: float) -> float:
    """Return the length of a footprint from `start` to `end`, rounded down as an id stores it."""
    return math.floor((end - start) * 100 + 1e-6) / 100


def _place_segment(area: PlacementArea, segment: RunSegment, style_name: str, depth: float) -> None:
    """Place `segment`, shortened if its whole length does not fit."""
    wall = segment.wall
    for start_trim, end_trim in TRIM_LENGTHS:
        start, end = segment.start + start_trim, segment.end - end_trim
        if (start_trim or end_trim) and end - start < max(MIN_RUN_LENGTH, 0.6 * depth):
            return
        piece = build_fitted_piece(FittedShape(style_name, _measure_length(start, end), depth))
        position = wall.compute_point((start + end) / 2, WALL_GAP + depth / 2)
        if area.floor.try_place(piece, *position, wall.rotation_degrees):
            area.covered_area += piece.covered_area
            wall.furnished_length += piece.width
            segment.start, segment.end = start, end
            segment.start_joint = None if start_trim else segment.start_joint
            segment.end_joint = None if end_trim else segment.end_joint
            segment.placement_index = len(area.floor.placements) - 1
            return


def _compute_free_overhang(area: PlacementArea, segment: RunSegment, side: int) -> EndOverhang:
    """Return the overhang that closes the gap between a free end and a wall square to it."""
    distance = (segment.end if side > 0 else segment.start) + side * (WALL_GAP + 0.02)
    is_at_corner = not 0 < distance < segment.wall.length and not any(
        area.floor.contains_point(*segment.wall.compute_point(distance, offset))
        for offset in (0.2, 0.9)
    )
    return EndOverhang(WALL_GAP, WALL_GAP) if is_at_corner else EndOverhang()


def _finish_run(
    area: PlacementArea,
    segments: Sequence[RunSegment],
    style_name: str,
    depth: float,
    seat: KitPiece | None,
) -> None:
    """Give each placed segment its final symbol, its seats and its standing room."""
    floor, style = area.floor, load_fitted_styles()[style_name]
    first_bay, bay_index, clearances = area.rng.randrange(len(style.bays)), 0, []
    for index, segment in enumerate(segments):
        if segment.placement_index is None:
            continue
        wall, previous, following = (
            segment.wall,
            segments[index - 1],
            segments[index + 1 - len(segments)],
        )
        left = (
            segment.start_joint
            if previous.placement_index is not None and previous.end_joint
            else None
        )
        right = (
            segment.end_joint
            if following.placement_index is not None and following.start_joint
            else None
        )
        length = _measure_length(segment.start, segment.end)
        shape = FittedShape(
            style_name,
            length,
            depth,
            left or _compute_free_overhang(area, segment, -1),
            right or _compute_free_overhang(area, segment, 1),
            wall.sagitta if abs(segment.start + segment.end - wall.length) < 0.7 else 0,
            (first_bay + bay_index) % len(style.bays),
        )
        placement = floor.placements[segment.placement_index]
        floor.placements[segment.placement_index] = (shape.format_id(), *placement[1:])
        if right and right.back > 2 * WALL_GAP:  # the mitre is floor that no footprint covers
            mitre = create_oriented_box(
                *wall.compute_point(segment.end + right.back / 2, (WALL_GAP + depth) / 2),
                right.back,
                WALL_GAP + depth,
                wall.rotation_degrees,
            )
            floor.footprints.append((compute_box_bounds(mitre), mitre))
        bay_count = style.count_bays(length, depth)
        for bay in range(bay_count) if seat else ():
            if seat and (bay_index + bay) % style.seat_interval == 0:
                position = wall.compute_point(
                    segment.start + (bay + 0.5) * length / bay_count,
                    WALL_GAP + depth + 0.01 + seat.depth / 2,
                )
                area.try_place(seat, *position, (wall.rotation_degrees + 180) % 360)
        bay_index += bay_count
        if not wall.rotation_degrees % 90:
            centre = wall.compute_point(
                (segment.start + segment.end) / 2, WALL_GAP + depth + FRONT_CLEARANCE / 2
            )
            box = create_oriented_box(*centre, length, FRONT_CLEARANCE, wall.rotation_degrees)
            clearances.append(compute_box_bounds(box))
    floor.clearance_boxes += clearances
