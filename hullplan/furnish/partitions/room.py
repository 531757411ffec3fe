"""Partitioning of one room: the choice of a scheme, and the furnishing of all its parts."""

import math
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import shapely
from msgspec.structs import replace

from hullplan.furnish.kits import Kit
from hullplan.furnish.partition_schemes import CompartmentKit, PartitionScheme
from hullplan.furnish.partitions.fixtures import furnish_compartment
from hullplan.furnish.partitions.outlines import (
    PartitionPiece,
    build_partition_pieces,
    compute_doorway,
    compute_outlines,
    split_into_units,
)
from hullplan.furnish.partitions.planner import RoomMasks, Slot, SlotRequest, SlotSize, plan_slots
from hullplan.furnish.placement.floor import FloorOccupancy, create_props
from hullplan.furnish.placement.room import RoomFurnisher
from hullplan.geometry.grid import list_facing_squares, list_ring_edges
from hullplan.geometry.polygons import convert_to_ring
from hullplan.model.base import create_rng
from hullplan.model.floor_features import Segment
from hullplan.model.partitions import Compartment, Partition
from hullplan.model.site import Connector, Opening, Prop, Space

_MAX_COUNT = 500


class PartitionedRoom(NamedTuple):
    """A room with its compartments, and what stands in it."""

    space: Space
    partitions: list[Partition]
    props: list[Prop]


def partition_room(
    furnisher: RoomFurnisher,
    space: Space,
    openings: Sequence[Opening],
    connectors: Sequence[Connector],
) -> PartitionedRoom | None:
    """Return `space` divided and furnished, or None if no scheme for its purpose fits it."""
    schemes = list(furnisher.kits.partitions.get(space.purpose, {}).values())
    has_fixed_features = any(feature.source == "layout" for feature in space.features)
    if not schemes or space.kind != "room" or space.dome or has_fixed_features:
        return None
    space = replace(space, features=())
    rng = create_rng(furnisher.seed, f"partitions/{space.id}")
    floor = FloorOccupancy(space, openings, connectors, rng)
    masks = _compute_masks(floor)
    if not masks.reserved:
        return None
    ordinal = sum(map(ord, space.id))  # differs by one between consecutive rooms
    for scheme in _order_schemes(furnisher, schemes, floor.square_count, rng):
        for name in scheme.main:
            kits = [furnisher.kits.compartments[n] for n in (name, *scheme.extras)]
            slots = _plan_scheme(masks, scheme, kits, space.people, ordinal % 2 == 1)
            slot_kits = [kits[slot.size_index] for slot in slots]
            if slots and (
                room := _build_room(furnisher, floor, connectors, scheme, slots, slot_kits)
            ):
                return room
    return None


def _order_schemes(
    furnisher: RoomFurnisher, schemes: list[PartitionScheme], square_count: int, rng: random.Random
) -> list[PartitionScheme]:
    """Return the applicable `schemes` in random order."""
    applicable = [
        scheme
        for scheme in schemes
        if furnisher.kits.get_step(f"only {scheme.only}").is_applicable(
            square_count, furnisher.use, furnisher.world
        )
    ]
    rng.shuffle(applicable)
    return [
        s for s in applicable if rng.random() < furnisher.kits.get_step(f"only {s.only}").chance
    ]


def _compute_masks(floor: FloorOccupancy) -> RoomMasks:
    grid, interior_mask = floor.grid, floor.reachable_mask
    windows = (
        grid.convert_to_mask(s for pair in list_facing_squares(o.endpoints) for s in pair)
        for o in floor.openings
        if o.kind == "window"
    )
    return RoomMasks(
        (grid.bounds.width, grid.bounds.height),
        interior_mask,
        floor.reserved_mask,
        tuple(window & interior_mask for window in windows),
        tuple(floor.access_masks),
    )


def _plan_scheme(
    masks: RoomMasks,
    scheme: PartitionScheme,
    kits: Sequence[CompartmentKit],
    people: int,
    is_reversed: bool,
) -> Sequence[Slot]:
    """Return the slots for `kits`, or none if there would be too few of the first kit."""
    main_kit, max_squares = kits[0], int(masks.interior.bit_count() * scheme.upto)
    min_count = max(scheme.min_count, math.ceil(people / main_kit.beds) if main_kit.beds else 0)
    main_area = main_kit.width[0] * main_kit.depth[0]
    if min_count * main_area > max_squares:
        return ()
    extra_area = sum(kit.width[0] * kit.depth[0] for kit in kits[1:])
    count = {"beds": min_count, "fill": (max_squares - extra_area) // main_area}.get(
        str(scheme.count), scheme.count
    )
    sizes = tuple(
        SlotSize(kit.width, kit.depth, kit.door_at == "centre", kit.door == "curtain", kit.beds > 0)
        for kit in kits
    )
    count = min(max(int(count), min_count), _MAX_COUNT)
    slots = plan_slots(masks, SlotRequest(sizes, count, max_squares, is_reversed))
    return slots if sum(not slot.size_index for slot in slots) >= min_count else ()


def _build_room(
    furnisher: RoomFurnisher,
    floor: FloorOccupancy,
    connectors: Sequence[Connector],
    scheme: PartitionScheme,
    slots: Sequence[Slot],
    kits: Sequence[CompartmentKit],
) -> PartitionedRoom | None:
    """Return the furnished room, or None if a compartment's main furniture does not fit."""
    outlines, shared_shapes = compute_outlines(floor, slots)
    props, first_number = list[Prop](), floor.rng.randrange(60)
    for number, (slot, outline, kit) in enumerate(zip(slots, outlines, kits, strict=True)):
        compartment = furnish_compartment(
            furnisher, floor, slot, outline, kit, first_number + number
        )
        if not compartment:
            return None
        props += create_props(compartment.placements, "", floor.space.id)
    compartments = tuple(
        Compartment(
            name=kit.name,
            outline=outline,
            is_enclosed=kit.sides == kit.front == "wall" and kit.door == "door",
            floor=kit.floor,
        )
        for outline, kit in zip(outlines, kits, strict=True)
    )
    space = replace(floor.space, compartments=compartments)
    pieces = build_partition_pieces(floor, slots, outlines, kits)
    doorways = [
        compute_doorway(floor, slot, kit.door == "curtain")
        for slot, kit in zip(slots, kits, strict=True)
    ]
    areas = furnisher.kits.areas
    shared_kit = Kit(arrangements={name: areas[name] for name in scheme.shared})
    people = max(0, space.people - sum(kit.beds for kit in kits))
    for shape in shared_shapes:
        openings = list(_iter_shared_openings(floor, shape, shared_shapes, doorways, pieces))
        part = replace(space, outline=convert_to_ring(shape), people=people)
        part_connectors = [c for c in connectors if shape.intersects(c.to_polygon())]
        props += furnisher.furnish_space(
            part, openings, part_connectors, shared_kit if scheme.shared else None
        )
    return PartitionedRoom(
        space,
        [
            Partition(
                id=f"{space.id}-partition{number}", kind=kind, space=space.id, endpoints=endpoints
            )
            for number, (kind, endpoints) in enumerate(pieces, 1)
        ],
        [replace(prop, id=f"{space.id}-p{number}") for number, prop in enumerate(props, 1)],
    )


def _iter_shared_openings(
    floor: FloorOccupancy,
    shape: shapely.Polygon,
    shared_shapes: Sequence[shapely.Polygon],
    doorways: Sequence[Segment],
    pieces: Sequence[PartitionPiece],
) -> Iterator[Opening]:
    """Yield the openings that furniture on the shared floor `shape` must keep clear."""
    yield from floor.openings
    spaces = (floor.space.id, floor.space.id)
    cuts = [
        (edge[0], edge[1])
        for other in shared_shapes
        if other is not shape
        for line in shapely.get_parts(shape & other)
        if line.length
        for edge in list_ring_edges(list(line.coords))[:-1]
    ]
    for segment in (*doorways, *cuts):
        for unit in split_into_units(segment):
            yield Opening(id="", kind="open", endpoints=unit, spaces=spaces)
    for kind, endpoints in pieces:
        if kind in ("glass", "bars"):
            yield Opening(id="", kind="window", endpoints=endpoints, spaces=spaces)
