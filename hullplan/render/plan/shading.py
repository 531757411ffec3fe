"""Draw light, shadow and wear as one translucent image under the furniture."""

import functools
from collections.abc import Iterator

import numpy as np
import shapely
from msgspec.structs import replace

from hullplan.geometry.edges import Edge
from hullplan.geometry.paths import convert_to_path
from hullplan.geometry.points import Point
from hullplan.model.site import Prop
from hullplan.render.drawing import Item, Picture, Stamp, StampInstance
from hullplan.render.painter import create_stamp
from hullplan.render.plan.canvas import PixelPlane, RasterCanvas, compute_ramp
from hullplan.render.plan.furniture import filter_props
from hullplan.render.plan.lights import compute_space_lights
from hullplan.render.plan.scene import PlanScene
from hullplan.render.plan.silhouettes import (
    compute_silhouette,
    find_largest_glow,
    find_visible_lamps,
    transform_to_plan,
)
from hullplan.themes.theme import NO_COLOUR

SHADOW_LENGTHS = {"low": 0.6, "solid": 1.0, "tall": 1.6}  # relative, by bulk
OUTSIDE_REGION, CORRIDOR_REGION = 0, 1  # rooms are numbered from 2


def _compute_edge_shade(canvas: RasterCanvas, solid: PixelPlane) -> PixelPlane:
    """Return shading that darkens the edges of `solid` that face away from the light."""
    blurred = canvas.blur(solid, 0.6)
    shifted = canvas.shift(blurred[::-1, ::-1], 0.3, 0.45)[::-1, ::-1]
    return compute_ramp(shifted, 1, 0) * 0.55 + 0.14


class ShadingPainter:
    """Draws the lighting, shadows and wear of a scene. Line themes get none."""

    def __init__(self, scene: PlanScene) -> None:
        self.scene, self.effects = scene, scene.theme.effects
        self.is_painted = scene.theme.has_effects
        self.props = filter_props(scene, *SHADOW_LENGTHS) if self.is_painted else []
        lit = self.is_painted and None not in scene.unpowered_space_ids
        self.lamps = find_visible_lamps(scene.level.outboard, scene.hull) if lit else []
        symbols = {prop.symbol: scene.view.symbols[prop.symbol] for prop in self.props}
        self.outlines = {name: compute_silhouette(symbol) for name, symbol in symbols.items()}
        self.glows = {name: find_largest_glow(symbol) for name, symbol in symbols.items()}

    def draw_under_furniture(self) -> list[Item]:
        return [self._render_shading(), *self._draw_drop_shadows()] if self.is_painted else []

    def draw_over_furniture(self) -> list[Item]:
        """Draw a halo on each light emitter other than a screen."""
        get_halo_stamp = functools.cache(self._create_halo_stamp)
        return [
            StampInstance(get_halo_stamp(colour), position, scale=round(radius * 2.2 + 0.2, 2))
            for colour, position, radius, role in self._iter_emitters()
            if role != "screen" and self.effects.light
        ]

    def _create_halo_stamp(self, colour: str) -> Stamp:
        _, distance = RasterCanvas((2, 2)).compute_radial_distances((1, 1), 1)
        pixels = np.empty((*distance.shape, 4), np.uint8)
        pixels[..., :3] = self.scene.painter.get_rgb(colour) * 255
        pixels[..., 3] = (1 - distance).clip(0, 1) ** 3 * 110 * self.effects.light
        return create_stamp(f"halo-{colour}", [Picture(pixels, (-1, -1, 1, 1))], 1)

    def _iter_emitters(self) -> Iterator[tuple[str, Point, float, str]]:
        """Yield (colour, position, radius, role) for each powered prop light and outboard lamp."""
        for prop in self.props:
            if (
                glow := self.glows[prop.symbol]
            ) and prop.space not in self.scene.unpowered_space_ids:
                x, y = transform_to_plan(np.array(glow.at), prop).tolist()
                for paint_style in self.scene.theme.roles[glow.role][:1]:
                    if paint_style.fill != NO_COLOUR:
                        yield paint_style.fill, (x, y), glow.radius * prop.scale, glow.role
        for role, position, radius in self.lamps:
            for paint_style in self.scene.theme.roles[role][:1]:
                if paint_style.fill != NO_COLOUR:
                    yield paint_style.fill, position, radius, role

    def _draw_drop_shadows(self) -> list[Item]:
        """Draw the sharp core of each prop's shadow. The shading image has its soft edge."""
        scene = self.scene
        stamps = {
            name: create_stamp(
                f"shadow-{name}",
                scene.painter("drop_shadow", convert_to_path(outline)),
                max(scene.view.symbols[name].size) + 1,
            )
            for name, outline in self.outlines.items()
        }
        instances: list[Item] = []
        for prop in self.props if scene.painter.has_style("drop_shadow") else ():
            instances.append(
                StampInstance(
                    stamps[prop.symbol],
                    self._compute_shadow_position(prop, 1),
                    prop.rotation_degrees,
                    prop.scale,
                    prop.mirror,
                )
            )
        return instances

    def _compute_shadow_position(self, prop: Prop, length_factor: float) -> Point:
        """Return the centre of the shadow of `prop`. Wider props are assumed to be taller."""
        symbol = self.scene.view.symbols[prop.symbol]
        shadow_length = (
            SHADOW_LENGTHS[symbol.bulk]
            * (0.7 + 0.55 * min(*symbol.size, 4) * prop.scale)
            * length_factor
        )
        return prop.position[0] + 0.04 * shadow_length, prop.position[1] + 0.055 * shadow_length

    def _render_shading(self) -> Picture:
        scene, effects = self.scene, self.effects
        canvas = RasterCanvas(scene.level.frame)
        indoor = scene.filter_spaces("room", "corridor", "duct")
        region_ids = [
            2 + i if space.kind == "room" else CORRIDOR_REGION
            for i, (space, _) in enumerate(indoor)
        ]
        region = canvas.rasterize([shape for _, shape in indoor], region_ids)
        inside = (region > OUTSIDE_REGION).astype(np.float32)
        roofed = np.maximum(canvas.rasterize([scene.hull]), inside)
        region[roofed > inside] = -1
        strength, tint = self._accumulate_light(canvas, region)
        lit = compute_ramp(strength, 0, 1)
        shadow, wall_proximity = self._compute_shadows(canvas, inside, roofed)
        built_mask = np.maximum(roofed, canvas.rasterize([scene.outdoor_area]))
        if scene.level.outboard:
            outboard_mask = canvas.rasterize([scene.outboard_area]) * (1 - roofed)
            built_mask = np.maximum(built_mask, outboard_mask * 0.4)
            shadow = np.maximum(
                shadow,
                _compute_edge_shade(canvas, np.maximum(outboard_mask, roofed)) * outboard_mask,
            )
        grime = self._compute_wear(canvas, wall_proximity * inside) * built_mask * effects.wear
        darkness = (1 - lit) * inside * (0.46 * effects.light)
        if unlit_shapes := [shape for s, shape in indoor if s.damage and s.damage.lights != "on"]:
            darkness *= 1 - canvas.rasterize(
                unlit_shapes
            )  # their darkness lies over the furniture too
        transmittance = (1 - darkness) * (1 - shadow * effects.shadow)
        glare = lit * (0.42 + (lit * 0.26 - 0.37) * inside) * effects.light * (1 - shadow * 0.7)
        # Grime, then darkness, then lamplight, flattened to one colour and one opacity.
        alpha = 1 - (1 - grime) * transmittance * (1 - glare)
        grime_weight, shadow_weight = (
            grime * transmittance * (1 - glare),
            (1 - transmittance) * (1 - glare),
        )
        light_weight, total = glare / (strength + 1e-4), alpha + 1e-5
        dirt, dark = (scene.painter.get_rgb(name).tolist() for name in ("grime", "shadow"))
        rgb = [
            (grime_weight * dirt[i] + shadow_weight * dark[i] + light_weight * tint[i]) / total
            for i in range(3)
        ]
        return canvas.to_picture([*rgb, alpha])

    def _accumulate_light(
        self, canvas: RasterCanvas, region: PixelPlane
    ) -> tuple[PixelPlane, PixelPlane]:
        """Return each pixel's light intensity, and its colour times that.

        Light stays in its `region`.
        """
        strength, tint = canvas.create_plane(), np.zeros((3, *canvas.shape), np.float32)
        for colour, position, radius, intensity in self._iter_light_pools():
            window, distance = canvas.compute_radial_distances(position, radius)
            lamp_region = canvas.sample(region, np.array(position))
            falloff = (1 - distance).clip(0, 1)
            pool = falloff * falloff * intensity * (region[window] == lamp_region)
            strength[window] += pool
            tint[:, window[0], window[1]] += colour[:, None, None] * pool
        return strength, tint

    def _iter_light_pools(self) -> Iterator[tuple[PixelPlane, Point, float, float]]:
        """Yield (RGB, position, radius, intensity) for lamps, exterior openings and emitters."""
        scene = self.scene
        rgb = functools.cache(scene.painter.get_rgb)
        for space in scene.level.spaces:
            is_emergency = space.damage and space.damage.lights == "emergency"
            colour = rgb(
                "emergency"
                if is_emergency
                else scene.theme.get_floor_style(space.purpose, space.kind).light
            )
            for light in compute_space_lights(space, scene.theme):
                yield colour, light.at, light.radius * 0.84, light.intensity * 1.25
        spill = rgb(scene.theme.floors["default"].light)
        for opening, edge, depth in scene.doorways:
            spills = (
                depth
                and scene.has_open_ground
                and scene.unpowered_space_ids.isdisjoint(opening.spaces)
            )
            for i in range(round(edge.length) if spills else 0):
                yield spill, edge.compute_point(i + 0.5, -depth - 0.3), 2.0, 0.28
        for name, position, radius, _ in self._iter_emitters():
            yield rgb(name), position, 0.8 + radius * 3.2, min(1.6, 0.35 + radius * 2)

    def _compute_shadows(
        self, canvas: RasterCanvas, inside: PixelPlane, roofed: PixelPlane
    ) -> tuple[PixelPlane, PixelPlane]:
        """Return each pixel's shadow strength, and its proximity to a wall or furniture."""
        scene = self.scene
        solid = shapely.buffer(shapely.get_parts(scene.walls), 0.13, quad_segs=1, cap_style="flat")
        partitions = [
            shapely.Polygon(edge.compute_band(0, edge.length, -0.06, 0.06))
            for edge in (Edge(*p.endpoints) for p in scene.level.partitions if p.kind == "wall")
        ]
        walls = np.maximum(canvas.rasterize([*solid, *partitions]).clip(0, 1), roofed - inside)
        shapes = [
            shapely.transform(
                self.outlines[prop.symbol],
                functools.partial(
                    transform_to_plan,
                    prop=replace(prop, position=self._compute_shadow_position(prop, 2)),
                ),
            )
            for prop in self.props
        ]
        heights = [SHADOW_LENGTHS[scene.view.symbols[prop.symbol].bulk] for prop in self.props]
        prop_heights = canvas.rasterize(shapes, heights).clip(0, 1.3)
        proximity = canvas.blur(walls + prop_heights * 0.35, 0.55)
        inner_cast = canvas.shift(walls, 0.17, 0.25) * inside * 0.8 + prop_heights * 0.5
        shadow = canvas.blur(inner_cast, 0.2) * 0.68 + proximity * 0.55
        shadow *= 1 - roofed + inside
        if scene.level.kind == "floor" or scene.setting == "space":
            cast = np.maximum(canvas.shift(roofed, 0.3, 0.4), canvas.shift(roofed, 0.65, 0.85))
            outer = canvas.blur(cast, 0.25) * 0.5 + canvas.blur(roofed, 1.2) * 0.5
            shadow = np.maximum(shadow, outer * (1 - roofed))
        return shadow.clip(0, 0.85), proximity

    def _compute_wear(self, canvas: RasterCanvas, wall_proximity: PixelPlane) -> PixelPlane:
        """Return the opacity of dirt by walls, scattered stains, and scorch marks on pads."""
        rng = self.scene.create_numpy_rng("wear")
        dirt, stains = canvas.generate_noise(rng, 2.5, 0.85), canvas.generate_noise(rng, 1.4, 0.55)
        grime = (
            compute_ramp(dirt + wall_proximity * 3, 0.1, 3.6) * 0.36
            + compute_ramp(stains, 2.3, 2.55) * 0.26
        )
        for space, shape in self.scene.space_polygons:
            if space.purpose == "pad":
                window, distance = canvas.compute_radial_distances(
                    (shape.centroid.x, shape.centroid.y), shape.area**0.5 * 0.4
                )
                scorch = (1 - distance).clip(0, 1) * (0.65 + dirt[window] * 0.12)
                grime[window] = np.maximum(grime[window], scorch)
        return grime
