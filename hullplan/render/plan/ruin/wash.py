"""Raster shading of ruin in painted themes: drifts, stains, soot and darkness."""

from collections.abc import Sequence

import numpy as np
import shapely

from hullplan.render.drawing import Picture
from hullplan.render.plan.canvas import PixelPlane, RasterCanvas, compute_ramp
from hullplan.render.plan.lights import compute_space_lights
from hullplan.render.plan.ruin.spaces import RuinedSpace
from hullplan.render.plan.scene import PlanScene

_DARKNESS_OPACITIES = {"on": 0, "failing": 0.36, "emergency": 0.48, "dead": 0.5}

_WashLayer = tuple[str, PixelPlane]  # a colour, and its opacity


class RuinWash:
    """Renders the translucent ruin images under and over the furniture."""

    def __init__(self, scene: PlanScene, ruined_spaces: Sequence[RuinedSpace]) -> None:
        self.scene, self.ruined_spaces = scene, ruined_spaces
        self.canvas = canvas = RasterCanvas(scene.level.frame)
        self.condition = ruined_spaces[0].damage.condition
        self.shapes = [ruined_space.shape for ruined_space in ruined_spaces]
        self.interior_mask = canvas.rasterize(self.shapes).clip(0, 1)
        grades = [(ruined_space.damage.grade + 1) / 4 for ruined_space in ruined_spaces]
        self.severity = canvas.blur(canvas.rasterize(self.shapes, grades), 0.4)
        rng = scene.create_numpy_rng("ruin")
        self.clouds, self.grain = (
            canvas.generate_noise(rng, 4, 0.62),
            canvas.generate_noise(rng, 1.3, 0.9),
        )

    def render_on_floors(self) -> Picture:
        canvas, clouds, grain, severity = self.canvas, self.clouds, self.grain, self.severity
        walls = shapely.buffer(shapely.get_parts(self.scene.walls), 0.3, quad_segs=1)
        wall_proximity = canvas.blur(canvas.rasterize(walls.tolist()).clip(0, 1), 1.2)
        stains = compute_ramp(grain * 0.45 - clouds + severity * 1.6, 1.3, 2.1)
        layers = [
            ("grime", stains * 0.3 + wall_proximity * severity * compute_ramp(grain, -2, 2) * 0.45)
        ]
        if self.condition == "abandoned":
            drift_depth = wall_proximity * 3.3 + clouds * 0.5 + grain * 0.16 + severity
            drift, crest = self._choose_drift_colours()
            layers += [
                ("grime", compute_ramp(drift_depth, 1.4, 1.75) * 0.3),
                (drift, compute_ramp(drift_depth, 1.68, 1.85) * 0.8),
                (crest, compute_ramp(drift_depth + grain * 0.2, 1.7, 3) * 0.5),
            ]
        elif self.condition == "infested":
            damp = wall_proximity * 2.5 + severity * 2 + clouds * 0.35 + grain * 0.15
            layers.append(("growth_damp", compute_ramp(damp, 1.3, 3) * 0.5))
        return self._composite_layers(
            [(colour, plane * self.interior_mask) for colour, plane in layers]
        )

    def render_over_furniture(self) -> Picture:
        canvas, scene = self.canvas, self.scene
        built = np.maximum(canvas.rasterize([scene.hull]), self.interior_mask)
        mottle = compute_ramp(self.clouds * 0.6 + self.grain * 0.7, -1, 2)
        if self.condition == "abandoned":
            layers = [("dust", built * (0.04 + mottle * 0.2))]
            layers.append(
                ("grime", built * compute_ramp(self.grain - self.clouds * 0.5, 1, 1.9) * 0.3)
            )
        else:
            layers = [("grime", built * mottle * self.severity * 0.35)]
        lit, emergency_light = canvas.create_plane(), canvas.create_plane()
        for ruined_space in self.ruined_spaces:
            for light in compute_space_lights(ruined_space.space, scene.theme):
                window, distance = canvas.compute_radial_distances(light.at, light.radius * 0.9)
                in_space = shapely.contains_xy(
                    ruined_space.clip_area, canvas.x[:, window[1]], canvas.y[window[0]]
                )
                pool = (1 - distance).clip(0, 1) ** 2 * in_space
                lit[window] += pool
                emergency_light[window] += pool * (ruined_space.damage.lights == "emergency")
        opacities = [
            _DARKNESS_OPACITIES[ruined_space.damage.lights] for ruined_space in self.ruined_spaces
        ]
        dark = canvas.rasterize(self.shapes, opacities)
        # Blur the darkness between adjacent sections of corridor.
        corridor_mask = canvas.rasterize([scene.corridor_area])
        dark += (
            canvas.blur(dark * corridor_mask, 0.7) / (canvas.blur(corridor_mask, 0.7) + 1e-3) - dark
        ) * corridor_mask
        strength = scene.theme.effects.light
        layers.append(("shadow", dark * (1 - compute_ramp(lit, 0, 1) * 0.9) * strength))
        layers.append(("emergency", compute_ramp(emergency_light, 0, 1) * 0.2 * strength))
        return self._composite_layers(layers)

    def _choose_drift_colours(self) -> tuple[str, str]:
        """Return the base and crest colours of drifts.

        They are the terrain's if it can blow in, or else those of dust.
        """
        ground = self.scene.theme.grounds.get(self.scene.view.world)
        if ground and self.scene.has_open_ground and self.scene.level.kind == "floor":
            return ground.high, ground.bright
        return "dust", "dust_lit"

    def _composite_layers(self, layers: Sequence[_WashLayer]) -> Picture:
        """Composite `layers`, lowest first, into one RGBA image."""
        alpha, rgb = self.canvas.create_plane(), np.zeros((3, *self.canvas.shape), np.float32)
        for colour, opacity in layers:
            opacity = opacity.clip(0, 1)
            rgb += (self.scene.painter.get_rgb(colour)[:, None, None] - rgb) * opacity
            alpha += (1 - alpha) * opacity
        return self.canvas.to_picture([*(rgb / (alpha + 1e-5)), alpha])
