"""Furnishing of a whole level: its spaces, and clusters of equipment on the ground outside."""

import itertools
import math
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

import shapely
from msgspec.structs import replace

from hullplan.furnish.kit_steps import KitStep
from hullplan.furnish.kits import OUTDOOR_KIT_NAME, KitLibrary
from hullplan.furnish.open_room import furnish_open_space
from hullplan.furnish.partitions.room import partition_room
from hullplan.furnish.pieces import KitPiece
from hullplan.furnish.placement.areas import compute_facing
from hullplan.furnish.placement.floor import (
    SymbolPlacement,
    create_oriented_box,
    create_props,
    expand_piece,
)
from hullplan.furnish.placement.room import RoomFurnisher
from hullplan.geometry.oriented_boxes import compute_box_bounds
from hullplan.geometry.points import Box
from hullplan.model.base import create_rng
from hullplan.model.partitions import Partition
from hullplan.model.site import Connector, Level, Opening, Prop, Space
from hullplan.storage.files import normalize_key

DOOR_CLEARANCE = 4.6  # from the door's line, which is half a square inside the hull
TRACK_CLEARANCE = 1.6
OBSTACLE_CLEARANCE = 0.3
FRAME_MARGIN = 0.6
MAX_ROOM_DISTANCE = 16  # from a cluster to the room that it serves
MAX_CANDIDATES = 60

ClusterPose = tuple[float, float, float]  # x, y and rotation in degrees


class OutdoorOccupancy:
    """The equipment placed outside one level, and the obstacles that it must avoid."""

    def __init__(self, level: Level, rng: random.Random) -> None:
        self.level, self.rng = level, rng
        self.placements: list[SymbolPlacement] = []
        self.occupied_boxes: list[Box] = []
        shells = [shapely.orient_polygons(shell.to_polygon()) for shell in level.hull]
        outdoor_spaces = [space for space in level.spaces if space.kind == "outdoor"]
        outdoor_ids = {None, *(space.id for space in outdoor_spaces)}
        self.doors = [
            o for o in level.openings if o.is_door and len(outdoor_ids & {*o.spaces}) == 1
        ]
        tracks = [shapely.LineString(run.points) for run in level.runs if run.kind == "track"]
        outdoor_polygons = [shapely.orient_polygons(space.to_polygon()) for space in outdoor_spaces]
        door_lines = [shapely.LineString(door.endpoints) for door in self.doors]
        self.obstacles = shapely.STRtree(
            [
                *shells,
                *outdoor_polygons,
                *(line.buffer(TRACK_CLEARANCE, quad_segs=4) for line in tracks),
                *(line.buffer(DOOR_CLEARANCE, cap_style="flat") for line in door_lines),
            ]
        )
        self.hull_edges = _list_axis_aligned_edges(shells)
        self.pad_edges = _list_axis_aligned_edges(
            [
                polygon
                for polygon, space in zip(outdoor_polygons, outdoor_spaces, strict=True)
                if space.purpose == "pad"
            ]
        )

    def place_clusters(self, step: KitStep, choices: Sequence[KitPiece], count: int) -> None:
        """Place up to `count` copies of the first of `choices` that fits anywhere."""
        for piece in choices:
            poses = list(self._iter_poses(step, piece))
            boxes = [
                compute_box_bounds(create_oriented_box(x, y, piece.width, piece.depth, rotation))
                for x, y, rotation in poses
            ]
            if not boxes:
                continue
            lefts, tops, rights, bottoms = zip(*boxes, strict=True)
            shapes = shapely.box(lefts, tops, rights, bottoms)
            blocked_indices = set(
                self.obstacles.query(shapes, "dwithin", OBSTACLE_CLEARANCE)[0].tolist()
            )
            # Clusters of one kind keep their distance; lamps at one door need not.
            min_gap = 0.3 if step.at == "door" else 1.5
            accepted: list[ClusterPose] = []
            for index, (pose, box) in enumerate(zip(poses, boxes, strict=True)):
                is_spaced = step.at in ("door", "bay", "pad") or all(
                    math.dist(pose[:2], other[:2]) > MAX_ROOM_DISTANCE for other in accepted
                )
                if (
                    len(accepted) < count
                    and index not in blocked_indices
                    and is_spaced
                    and self._is_clear(box, min_gap)
                ):
                    accepted.append(pose)
                    self.occupied_boxes.append(box)
                    self.placements += expand_piece(piece, pose[:2], pose[2], False, self.rng)
            if accepted:
                return

    def _is_clear(self, box: Box, min_gap: float) -> bool:
        (left, top, right, bottom), (columns, rows) = box, self.level.frame
        return min(left, top, columns - right, rows - bottom) >= FRAME_MARGIN and not any(
            x0 < right + min_gap
            and left - min_gap < x1
            and y0 < bottom + min_gap
            and top - min_gap < y1
            for x0, y0, x1, y1 in self.occupied_boxes
        )

    def _iter_poses(self, step: KitStep, piece: KitPiece) -> Iterator[ClusterPose]:
        """Yield candidate poses for `piece` near what `step.at` names, best first."""
        offset = (1.3 if step.gap is None else step.gap) + piece.depth / 2
        if step.at in ("door", "bay"):
            yield from self._iter_door_poses(step.at == "bay", piece, offset + 0.5)
            return
        edges = self.pad_edges if step.at == "pad" else self.hull_edges
        anchors = [
            (x + dx * distance, y + dy * distance, dx, dy)
            for x, y, dx, dy, length in edges
            if length >= piece.width * 0.6
            for slot_count in [max(1, int(length / max(piece.width, 4)))]
            for distance in [length * (index + 0.5) / slot_count for index in range(slot_count)]
        ]
        self.rng.shuffle(anchors)
        if step.at not in ("any", "pad"):
            served_spaces = [s for s in self.level.spaces if s.purpose in step.at.split(",")]
            if not served_spaces:
                return
            room_centre = self.rng.choice(served_spaces).to_polygon().centroid.coords[0]
            anchors = [
                anchor
                for anchor in anchors
                if math.dist(anchor[:2], room_centre) < MAX_ROOM_DISTANCE
            ]
            anchors.sort(key=lambda anchor: math.dist(anchor[:2], room_centre))
        for x, y, dx, dy in anchors[:MAX_CANDIDATES]:
            yield x + dy * offset, y - dx * offset, compute_facing(dy, -dx)

    def _iter_door_poses(
        self, bays_only: bool, piece: KitPiece, offset: float
    ) -> Iterator[ClusterPose]:
        """Yield poses on both sides of each door and both faces of its wall.

        The caller's obstacle test rejects those inside the hull.
        """
        for door in self.doors:
            if door.kind == "bay" or not bays_only:
                (ax, ay), (bx, by), (x, y) = *door.endpoints, door.midpoint
                length = math.hypot(bx - ax, by - ay)
                dx, dy = (bx - ax) / length, (by - ay) / length
                side_offset = (length + piece.width) / 2 + (1.8 if bays_only else 0.7)
                for u in (side_offset, -side_offset):
                    for v in (offset, -offset):
                        rotation = compute_facing(dy * v, -dx * v)
                        yield x + dx * u + dy * v, y + dy * u - dx * v, rotation


def _list_axis_aligned_edges(
    shapes: Sequence[shapely.Polygon],
) -> list[tuple[float, float, float, float, float]]:
    """Return the start, direction and length of each such edge. Open ground lies to (dy, -dx)."""
    return [
        (ax, ay, (bx - ax) / length, (by - ay) / length, length)
        for ring in shapely.get_rings(list(shapes) or [shapely.Polygon()])
        for (ax, ay), (bx, by) in itertools.pairwise(
            shapely.get_coordinates(ring).round(3).tolist()
        )
        if (ax == bx or ay == by) and (length := math.hypot(bx - ax, by - ay)) > 1
    ]


def furnish_outside(level: Level, furnisher: RoomFurnisher) -> list[Prop]:
    """Return the props on the open ground round the buildings of `level`."""
    kits, use = furnisher.kits, furnisher.use
    kit, rng = (
        kits.get_kit(OUTDOOR_KIT_NAME),
        create_rng(furnisher.seed, f"furnish/{level.id}/outside"),
    )
    ground = OutdoorOccupancy(level, rng)
    hull_area = round(sum(shell.to_polygon().area for shell in level.hull))
    arrangement = rng.choice(
        furnisher.filter_arrangements(list(kit.arrangements.values()), hull_area)
    )
    for step in kits.parse_steps((*kit.first, *arrangement, *kit.finish)):
        if step.is_applicable(hull_area, use, furnisher.world) and rng.random() < step.chance:
            count = (
                step.n if isinstance(step.n, int) else MAX_CANDIDATES if step.n or step.per else 1
            )
            count = min(count, max(1, round(hull_area / step.per))) if step.per else count
            for expression in step.pieces:
                names = kits.expand_choices(expression, use, rng)
                ground.place_clusters(
                    step, [kits.get_piece(name, step.paired) for name in names], count
                )
    return create_props(ground.placements, f"{level.id}-out", None)


def furnish_level(
    level: Level, kits: KitLibrary, *, seed: str, use: str, world: str, is_playable: bool = True
) -> Level:
    """Return `level` with new props in every space but ducts, and on the ground round a floor.

    Only if `is_playable` do rooms get partitions and floor features.
    """
    openings: dict[str | None, list[Opening]] = defaultdict(list)
    for opening in level.openings:
        for space_id in opening.spaces:
            openings[space_id].append(opening)
    connectors: dict[str, list[Connector]] = defaultdict(list)
    for connector in level.connectors:
        connectors[connector.space].append(connector)
    shells = [shell.to_polygon() for shell in level.hull]

    def is_outdoors(x: float, y: float) -> bool:
        return not any(shapely.contains_xy(shell, x, y) for shell in shells)

    furnisher = RoomFurnisher(kits, seed, normalize_key(use), normalize_key(world), is_outdoors)
    props: list[Prop] = []
    spaces: list[Space] = []
    partitions: list[Partition] = []
    for space in level.spaces:
        space = replace(space, compartments=())
        arguments = furnisher, space, openings[space.id], connectors[space.id]
        if is_playable and (room := partition_room(*arguments)):
            space = room.space
            partitions += room.partitions
            props += room.props
        elif space.purpose != "duct":
            space, space_props = furnish_open_space(*arguments, is_playable)
            props += space_props
        spaces.append(space)
    if level.kind == "floor" and world not in ("space", "underground"):
        props += furnish_outside(level, furnisher)
    return replace(level, spaces=tuple(spaces), partitions=tuple(partitions), props=tuple(props))
