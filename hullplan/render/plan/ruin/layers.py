"""Draw the ruin of a plan: marks on floors, growth over furniture, and darkness."""

import math
import random
from collections.abc import Callable, Iterator
from functools import cache

import shapely

from hullplan.geometry.paths import convert_to_path, create_line_path, create_rect_path, join_paths
from hullplan.model.ruin import Condition, Lighting
from hullplan.model.strings import format_string
from hullplan.model.walls import is_barricade
from hullplan.render.drawing import Group, Item, Stamp, StampInstance
from hullplan.render.painter import ThemePainter, create_symbol_stamp
from hullplan.render.plan.ruin import stamps
from hullplan.render.plan.ruin.growth import (
    InfestationGrowth,
    draw_growth_mat,
    draw_growth_sample,
    draw_pods,
    generate_growth,
)
from hullplan.render.plan.ruin.spaces import RuinedSpace, list_ruined_spaces
from hullplan.render.plan.ruin.wash import RuinWash
from hullplan.render.plan.scene import PlanScene
from hullplan.themes.theme import ThemeElement

_StampFactory = Callable[[ThemePainter, int], Stamp]

_CRACK_DENSITIES: dict[Condition, tuple[float, ...]] = {  # per square of wall, by grade
    "abandoned": (0.05, 0.1, 0.15, 0.15),
    "breached": (0.02, 0.1, 0.2, 0.36),
    "infested": (0, 0.03, 0.04, 0),
}
_SQUARES_PER_BLAST = (0, 55, 32, 22)
_DRIFT_DEPTH_OFFSETS = (-0.15, 0.1, 0.3, 0.3)  # added to wall noise, by grade
_LIGHTING_TINTS: dict[Lighting, ThemeElement] = {
    "dead": "unlit",
    "emergency": "red_lit",
}
_DARKNESS_HATCH_PITCH = 0.45  # squares between hatch lines in line themes


class RuinPainter:
    """Draws the damage of every ruined space of a scene."""

    def __init__(self, scene: PlanScene) -> None:
        self.scene, self.painter = scene, scene.painter
        self.ruined_spaces = list_ruined_spaces(scene)
        self.wash = (
            RuinWash(scene, self.ruined_spaces)
            if self.ruined_spaces and scene.theme.has_effects
            else None
        )
        self.growths: dict[RuinedSpace, InfestationGrowth] = {
            ruined_space: generate_growth(ruined_space, ruined_space.create_rng("growth"))
            for ruined_space in self.ruined_spaces
            if ruined_space.damage.condition == "infested"
        }
        self._get_stamp: Callable[[_StampFactory, int], Stamp] = cache(
            lambda stamp_factory, n: stamp_factory(self.painter, n)
        )

    def draw_on_floors(self) -> list[Item]:
        items: list[Item] = [self.wash.render_on_floors()] if self.wash else self._draw_darkness()
        for ruined_space in self.ruined_spaces:
            art = [
                *self._draw_cracks(ruined_space),
                *self._draw_drifts(ruined_space),
                *self._draw_battle_damage(ruined_space),
            ]
            if growth := self.growths.get(ruined_space):
                art += draw_growth_mat(self.painter, growth)
            items += _clip_to_space(ruined_space, art)
        return items

    def draw_over_furniture(self) -> list[Item]:
        items: list[Item] = []
        for ruined_space, growth in self.growths.items():
            items += _clip_to_space(
                ruined_space, self.painter("growth", convert_to_path(growth.creepers))
            )
        sacs, blisters = draw_pods(self.painter, [p for g in self.growths.values() for p in g.pods])
        if self.wash:
            return [*items, *sacs, self.wash.render_over_furniture(), *blisters]
        # Fade line art: this much clutter would hide the walls and use too much ink.
        return [
            *items,
            *sacs,
            *blisters,
            *self.painter("veil", convert_to_path(self.scene.indoor_area)) * 2,
        ]

    def _draw_darkness(self) -> list[Item]:
        items: list[Item] = []
        for lights, element in _LIGHTING_TINTS.items():
            area = shapely.union_all(
                [p.shape for p in self.ruined_spaces if p.damage.lights == lights]
            )
            if not area.is_empty:
                items += _draw_tint(self.painter, element, area)
        return items

    def _choose_stamp_variant(self, stamp_factory: _StampFactory, rng: random.Random) -> Stamp:
        return self._get_stamp(stamp_factory, rng.randrange(stamps.VARIANT_COUNT))

    def _draw_cracks(self, ruined_space: RuinedSpace) -> Iterator[Item]:
        rng, probability = (
            ruined_space.create_rng("cracks"),
            _CRACK_DENSITIES[ruined_space.damage.condition][ruined_space.damage.grade],
        )
        for wall_point in (
            ruined_space.sample_wall_points(1) if ruined_space.space.kind != "duct" else ()
        ):
            if rng.random() < probability:
                rotation_degrees = round(math.degrees(wall_point.heading) + rng.uniform(-40, 40))
                scale = round(rng.uniform(0.6, 1.2), 1)
                crack = self._choose_stamp_variant(stamps.create_crack_stamp, rng)
                yield StampInstance(crack, wall_point.position, rotation_degrees, scale)

    def _draw_drifts(self, ruined_space: RuinedSpace) -> Iterator[Item]:
        if ruined_space.damage.condition == "abandoned":
            rng = ruined_space.create_rng("drifts")
            for wall_point in ruined_space.sample_wall_points(0.7):
                if (
                    depth := wall_point.noise + _DRIFT_DEPTH_OFFSETS[ruined_space.damage.grade]
                ) > 0:
                    drift, rotation_degrees = (
                        self._choose_stamp_variant(stamps.create_drift_stamp, rng),
                        math.degrees(wall_point.heading),
                    )
                    yield StampInstance(
                        drift,
                        wall_point.position,
                        round(rotation_degrees),
                        round(min(1.2, 0.7 + depth / 2), 1),
                    )

    def _draw_battle_damage(self, ruined_space: RuinedSpace) -> Iterator[Item]:
        rng, squares_per_blast = (
            ruined_space.create_rng("battle"),
            _SQUARES_PER_BLAST[ruined_space.damage.grade],
        )
        if ruined_space.damage.condition == "breached" and squares_per_blast:
            for stream_name, stamp_factory in (
                ("blast_stamp", stamps.create_blast_stamp),
                ("pocks_stamp", stamps.create_bullet_holes_stamp),
            ):
                for position in ruined_space.sample_floor_points(stream_name, squares_per_blast):
                    scale = round(rng.uniform(0.6, 1.1), 1)
                    yield StampInstance(
                        self._choose_stamp_variant(stamp_factory, rng),
                        position,
                        rng.randrange(360),
                        scale,
                    )


def _clip_to_space(ruined_space: RuinedSpace, art: list[Item]) -> list[Item]:
    return [Group(tuple(art), clip=convert_to_path(ruined_space.clip_area))] if art else []


def _draw_tint(painter: ThemePainter, element: ThemeElement, area: shapely.Geometry) -> list[Item]:
    items = painter(element, convert_to_path(area))
    if element == "unlit" and painter.has_style("unlit_lines"):
        left, top, right, bottom = shapely.bounds(area).tolist()
        height = bottom - top
        starts = (
            left - height + i * _DARKNESS_HATCH_PITCH
            for i in range(int((right - left + height) / _DARKNESS_HATCH_PITCH) + 1)
        )
        lines = join_paths(create_line_path((x, bottom), (x + height, top)) for x in starts)
        items.append(Group(tuple(painter("unlit_lines", lines)), clip=convert_to_path(area)))
    return items


def build_ruin_legend_entries(scene: PlanScene) -> list[tuple[str, list[Item]]]:
    """Return the legend entries for ruin. Lighting has entries only in line themes."""
    painter, box = scene.painter, shapely.box(0.1, 0.05, 1.9, 0.95)
    damages = [space.damage for space in scene.level.spaces if space.damage]
    frame = painter("faint", create_rect_path(*box.bounds))
    entries = [
        (format_string(f"legend.lighting.{lights}"), art + frame)
        for lights, element in _LIGHTING_TINTS.items()
        if not scene.theme.has_effects and any(damage.lights == lights for damage in damages)
        if (art := _draw_tint(painter, element, box))
    ]
    if any(damage.condition == "infested" and damage.grade for damage in damages):
        entries.append((format_string("legend.growth"), draw_growth_sample(painter)))
    barricades = (prop.symbol for prop in scene.level.props if is_barricade(prop))
    if name := min(barricades, default=None):
        symbol = scene.view.symbols[name]
        stamp = create_symbol_stamp(name, symbol, scene.theme)
        entries.append(
            (
                format_string("legend.barricade"),
                [StampInstance(stamp, (1, 0.5), scale=1.8 / symbol.size[0])],
            )
        )
    return entries
