"""Displacement of one space's furniture and scattering of debris. No free square is blocked."""

import math
import random
import re
from collections import Counter
from collections.abc import Iterator, Mapping

import shapely
from msgspec.structs import replace

from hullplan.geometry.points import Point
from hullplan.model.floor_features import subtract_features
from hullplan.model.ruin import (
    MAX_DAMAGE_GRADE,
    NARROW_BARRICADE,
    WIDE_BARRICADE,
    Condition,
    Damage,
    IntactPose,
)
from hullplan.model.site import Level, Opening, Prop
from hullplan.model.symbol import Symbol
from hullplan.model.walls import subtract_partitions

# The wrecks that each piece may become. They are low, and so are stepped over.
_SYMBOLS_BY_WRECKS: dict[tuple[str, ...], tuple[str, ...]] = {
    ("fallen_chair",): ("chair", "office_chair"),
    ("fallen_cabinet", "fallen_locker"): (
        *("locker_bank", "wardrobe", "filing_cabinet", "fridge"),
        *("vending_machine", "medicine_cabinet", "server_rack", "radio_rack"),
        *("tool_chest", "card_index", "sample_freezer"),
    ),
    ("fallen_shelves",): (
        *("shelf", "bookcase", "storage_rack", "stock_rack"),
        *("bottle_shelf", "drug_shelf", "tray_rack", "book_stack"),
        *("box_stack", "pigeonholes"),
    ),
    ("upturned_table", "broken_table"): (
        *("square_table", "coffee_table", "prep_table", "card_table"),
        *("desk", "reading_table", "mess_table", "interrogation_table"),
    ),
    ("smashed_crate",): ("crate", "long_crate", "crate_stack"),
    ("rifled_trunk",): ("footlocker",),
    ("spilled_barrel",): ("barrel", "keg"),
    ("spilled_plant",): ("potted_plant",),
    ("spilled_bin",): ("bin",),
}
_WRECKS_BY_SYMBOL = {name: wrecks for wrecks, names in _SYMBOLS_BY_WRECKS.items() for name in names}
_WIDTH_MATCHED_WRECKS = (
    "fallen_cabinet",
    "fallen_locker",
    "fallen_shelves",
    "upturned_table",
    "broken_table",
)
_MOVABLE_SYMBOL_PATTERN = re.compile(
    r"(\w*_)?(table|desk|bed|cot|sofa|chair|stool|cart|trolley|case|crate|pallet|bench|gurney"
    r"|footlocker)"
)
_COMMON_DEBRIS = ("strewn_papers", "strewn_scraps", "strewn_scraps", "fallen_panel")
_DEBRIS: dict[Condition, tuple[str, ...]] = {  # a repeated symbol is more frequent
    "abandoned": (
        *_COMMON_DEBRIS,
        *("strewn_papers", "leak_puddle", "dropped_clothes", "lifted_plate"),
        *("empty_tins", "fallen_cables"),
    ),
    "breached": (
        *_COMMON_DEBRIS,
        *("torn_plate", "torn_plate", "rubble_spill", "glass_shards"),
        *("fallen_cables", "spent_cases", "blood_trail"),
    ),
    "infested": (
        *_COMMON_DEBRIS,
        *("slime_trail", "slime_trail", "claw_marks", "shed_husk"),
        *("blood_trail", "spent_cases"),
    ),
}
_LARGE_DEBRIS: dict[Condition, tuple[str, ...]] = {
    "abandoned": ("last_camp", "torn_floor", "fallen_duct"),
    "breached": ("fallen_girder", "torn_floor", "fallen_duct"),
    "infested": ("egg_clutch", "egg_clutch", "torn_floor"),
}
_DISPLACEMENT_CHANCES = (0.1, 0.3, 0.55, 0.85)  # per prop, by grade
_SQUARES_PER_DEBRIS = (22, 12, 8, 6)
_BARRICADE_CHANCES: dict[Condition, tuple[float, ...]] = {  # the chance for a door, by grade
    "abandoned": (0, 0.08, 0.15, 1),
    "breached": (0.1, 0.3, 0.2, 0),
    "infested": (0.15, 0.35, 0.15, 0),
}
_MAX_OVERHANG = 0.04  # how far a solid prop may extend into a free square


class RoomWrecker:
    """Applies `damage` to the props of one space.

    `level` holds only that space and its contents.
    """

    def __init__(
        self, level: Level, damage: Damage, symbols: Mapping[str, Symbol], rng: random.Random
    ) -> None:
        self.level, self.damage, self.symbols, self.rng = level, damage, symbols, rng
        self.space = level.spaces[0]
        self.floor = subtract_features(
            self.space.to_polygon().buffer(-0.1, join_style="mitre"), self.space.features
        )
        self.floor = subtract_partitions(self.floor, level, self.space.id)
        shapely.prepare(self.floor)
        self.obstacles = {
            p.id: self._compute_footprint(p) for p in level.props if not self._has_bulk(p, "flat")
        }
        self.obstacles |= {connector.id: connector.to_polygon() for connector in level.connectors}
        self.symbol_counts = Counter[str]()
        self.debris_shapes: list[shapely.Polygon] = []

    def generate_props(self) -> list[Prop]:
        """Return the furniture after displacement, then the barricades and debris."""
        furniture = [self._displace_prop(prop) for prop in self.level.props]
        debris = [*self._iter_barricades(), *self._iter_debris()]
        return furniture + [
            replace(prop, id=f"ruin-{self.space.id}-{number}", source="ruin")
            for number, prop in enumerate(debris, 1)
        ]

    def _has_bulk(self, prop: Prop, *bulks: str) -> bool:
        return self.symbols[prop.symbol].bulk in bulks

    def _compute_footprint(self, prop: Prop) -> shapely.Polygon:
        return prop.compute_footprint(self.symbols[prop.symbol])

    def _can_fit(self, prop: Prop, max_overlap: float = 0) -> bool:
        """Return whether `prop` is on the floor, with at most `max_overlap` of it on obstacles."""
        shape = self._compute_footprint(prop)
        if not self.floor.covers(shape):
            return False
        others = [other for name, other in self.obstacles.items() if name != prop.id]
        overlap_area = shapely.area(shapely.intersection(shape, others)).sum() if others else 0
        return bool(overlap_area <= max_overlap * shape.area)

    def _displace_prop(self, prop: Prop) -> Prop:
        """Return `prop` toppled, shifted or unchanged, at random."""
        if prop.origin != "generated":
            return prop
        symbol = self.symbols[prop.symbol]
        is_movable = _MOVABLE_SYMBOL_PATTERN.fullmatch(prop.symbol)
        chance = _DISPLACEMENT_CHANCES[self.damage.grade] * (1.6 if symbol.bulk == "low" else 1)
        if self.rng.random() > chance or max(symbol.size) * prop.scale > 2.6:
            return prop
        intact_pose = IntactPose(
            symbol=prop.symbol,
            position=prop.position,
            rotation_degrees=prop.rotation_degrees,
            scale=prop.scale,
        )
        wreck = None if symbol.beds else self._choose_wreck(prop.symbol)
        for attempt in range(8 if wreck or is_movable else 0):
            if wreck and (attempt < 5 or not is_movable):
                candidate = self._topple_prop(prop, wreck)
                is_valid = self._can_fit(candidate, 0.06)
            else:
                candidate = self._shift_prop(prop)
                is_valid = self._can_fit(candidate) and (
                    symbol.bulk == "low" or self._is_within_blocked_squares(candidate, prop)
                )
            if is_valid:
                self.obstacles[prop.id] = self._compute_footprint(candidate)
                self.symbol_counts[candidate.symbol] += 1
                return replace(candidate, intact_pose=intact_pose)
        return prop

    def _choose_wreck(self, symbol: str) -> str | None:
        """Return the least used wreck for `symbol`, or None if there is none or it is overused."""
        kinds = _WRECKS_BY_SYMBOL.get(symbol)
        wreck = kinds and min(kinds, key=lambda kind: self.symbol_counts[kind] + self.rng.random())
        is_overused = (
            wreck and wreck != "fallen_chair" and self.symbol_counts[wreck] * 25 > self.floor.area
        )
        return wreck if wreck and not is_overused else None

    def _topple_prop(self, prop: Prop, wreck: str) -> Prop:
        """Return `prop` as the symbol `wreck`, fallen forwards from where its back was."""
        rng, old_size, new_size = self.rng, self.symbols[prop.symbol].size, self.symbols[wreck].size
        if wreck in _WIDTH_MATCHED_WRECKS:
            scale, angle = (
                min(1.15, max(0.65, old_size[0] * prop.scale / new_size[0])),
                rng.uniform(-28, 28),
            )
        else:
            scale, angle = rng.uniform(0.9, 1.1), rng.uniform(-180, 180)
        distance = max(0, new_size[1] * scale - old_size[1] * prop.scale) / 2 + rng.uniform(
            0.05, 0.4
        )
        distance *= -1 if wreck == "fallen_chair" else 1  # away from its table
        position = _offset_point(
            prop.position, prop.rotation_degrees + 90 + rng.uniform(-40, 40), distance
        )
        return replace(
            prop,
            symbol=wreck,
            position=position,
            rotation_degrees=round(prop.rotation_degrees + angle) % 360,
            scale=round(scale, 2),
        )

    def _shift_prop(self, prop: Prop) -> Prop:
        rng, is_low = self.rng, self._has_bulk(prop, "low")
        angle = rng.choice((-1, 1)) * rng.uniform(6, 70 if is_low else 20)
        position = _offset_point(
            prop.position, rng.uniform(0, 360), rng.uniform(0, 0.7 if is_low else 0.25)
        )
        return replace(
            prop, position=position, rotation_degrees=round(prop.rotation_degrees + angle) % 360
        )

    def _is_within_blocked_squares(self, candidate: Prop, prop: Prop) -> bool:
        """Return whether `candidate` stays on the squares that `prop` blocked."""
        if prop.rotation_degrees % 90 or self.symbols[prop.symbol].round:
            return False
        left, top, right, bottom = self._compute_footprint(prop).bounds
        left, top = (math.floor(edge + 0.06) - _MAX_OVERHANG for edge in (left, top))
        right, bottom = (math.ceil(edge - 0.06) + _MAX_OVERHANG for edge in (right, bottom))
        return bool(
            shapely.box(left, top, right, bottom).covers(self._compute_footprint(candidate))
        )

    def _iter_barricades(self) -> Iterator[Prop]:
        chance = _BARRICADE_CHANCES[self.damage.condition][self.damage.grade]
        for door in self.level.openings:
            door_width = math.dist(*door.endpoints)
            if self.space.kind == "room" and door.is_door and door_width <= 2:
                prop = self._create_barricade(
                    door, NARROW_BARRICADE if door_width < 2 else WIDE_BARRICADE
                )
                if self.rng.random() < chance and self._can_fit(prop, 0.12):
                    self.obstacles[door.id] = self._compute_footprint(prop)
                    yield prop

    def _create_barricade(self, door: Opening, symbol: str) -> Prop:
        """Return `symbol` as a prop inside the room, with its back to `door`."""
        (ax, ay), (bx, by) = door.endpoints
        rotation = round(math.degrees(math.atan2(by - ay, bx - ax)))
        if not shapely.contains_xy(self.floor, *_offset_point(door.midpoint, rotation + 90, 0.5)):
            rotation += 180
        position = _offset_point(
            door.midpoint, rotation + 90, self.symbols[symbol].size[1] / 2 + 0.16
        )
        mirror = self.rng.random() < 0.5
        return Prop(
            id="",
            symbol=symbol,
            space=self.space.id,
            position=position,
            rotation_degrees=rotation % 360,
            mirror=mirror,
        )

    def _iter_debris(self) -> Iterator[Prop]:
        rng, condition, grade = self.rng, self.damage.condition, self.damage.grade
        area, large_symbols = self.floor.area, _LARGE_DEBRIS[condition]
        large_debris = []
        if grade == MAX_DAMAGE_GRADE:
            extra_count = int(area / 30) if condition == "infested" else 0
            large_debris = [large_symbols[0]] * (1 + extra_count)
        large_debris += [
            rng.choice(large_symbols[1:])
            for _ in range(int(area / 80 * (grade - 1) + rng.random()))
        ]
        kinds = _DEBRIS[condition] if grade else _COMMON_DEBRIS
        sparseness = 1.7 if condition == "infested" else 1  # growth replaces debris
        count = int(area / _SQUARES_PER_DEBRIS[grade] / sparseness + rng.random())
        # Sampling without replacement repeats few symbols.
        small_debris = rng.sample(kinds * (1 + count // len(kinds)), count)
        for index, symbol in enumerate(large_debris + small_debris):
            if prop := self._place_debris(symbol, 0.02 if index < len(large_debris) else 0.2):
                yield prop

    def _place_debris(self, symbol: str, max_overlap: float) -> Prop | None:
        """Return `symbol` at a random position clear of doors and debris, or None."""
        rng, (left, top, right, bottom) = self.rng, self.floor.bounds
        doors = shapely.MultiLineString([o.endpoints for o in self.level.openings if o.is_door])
        for attempt in range(30):
            prop = Prop(
                id="",
                symbol=symbol,
                space=self.space.id,
                position=(round(rng.uniform(left, right), 2), round(rng.uniform(top, bottom), 2)),
                rotation_degrees=rng.randrange(360),
                mirror=rng.random() < 0.5,
                scale=round(rng.uniform(0.85, 1.2) - attempt / 120, 2),
            )
            shape = self._compute_footprint(prop)
            is_crowded = any(shape.centroid.dwithin(other, 0.35) for other in self.debris_shapes)
            if (
                not is_crowded
                and not shape.dwithin(doors, 0.25)
                and self._can_fit(prop, max_overlap)
            ):
                self.debris_shapes.append(shape)
                return prop
        return None


def _offset_point(position: Point, degrees: float, distance: float) -> Point:
    """Return the point `distance` from `position` in the direction `degrees`, to 2 decimals."""
    angle = math.radians(degrees)
    return round(position[0] + distance * math.cos(angle), 2), round(
        position[1] + distance * math.sin(angle), 2
    )
