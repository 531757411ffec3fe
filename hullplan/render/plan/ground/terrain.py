"""Draw painted terrain: a hill-shaded image under vector ledges, cracks and scenery."""

import itertools
from collections.abc import Callable

import numpy as np
import shapely
from shapely.affinity import translate
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.paths import convert_to_path, create_rect_path
from hullplan.render.drawing import Group, Item, Picture, Stamp, StampInstance
from hullplan.render.painter import fill_path, stroke_path
from hullplan.render.plan.canvas import PixelPlane, RasterCanvas, compute_ramp
from hullplan.render.plan.ground import scenery
from hullplan.render.plan.ground.dunes import DuneField, generate_dunes
from hullplan.render.plan.outdoors import compute_track_lines
from hullplan.render.plan.sampling import compute_voronoi_cells, roughen_edges, sample_jittered_grid
from hullplan.render.plan.scene import PlanScene
from hullplan.themes.theme import TerrainStyle

SLAB_WIDTH = 1.9  # the usual width of a slab of rock or ice, in squares
# The minimum elevation of each tier of ledges, in standard deviations.
LEDGE_ELEVATIONS = {
    "crags": (0.55, 1.15, 1.75),
    "floes": (0.9, 1.6),
    "dunes": (1.4, 1.9),
    "growth": (),
}
LAKE_ELEVATION = -0.45  # below this, ice lies bare of snow


class TerrainPainter:
    """Generates and draws the painted ground of one level."""

    def __init__(self, scene: PlanScene, ground: TerrainStyle) -> None:
        """Generate the elevation, slabs and craters, with low ground around built areas."""
        self.scene, self.ground, self.landform = scene, ground, ground.landform
        self.rng = rng = scene.create_numpy_rng("terrain")
        self.box = (0, 0, *scene.level.frame)
        self.is_underground = scene.setting == "underground"
        self.canvas = RasterCanvas(scene.level.frame)
        # Elevation needs little detail, and wide blurs are cheap at this resolution.
        self.coarse_canvas = coarse = RasterCanvas(scene.level.frame, 2)
        self.roads = [line.buffer(1.3, quad_segs=2) for line in compute_track_lines(scene)]
        cleared = coarse.rasterize(
            [scene.built_area, *self.roads, *scene.ground_prop_footprints]
        ).clip(0, 1)
        self.occupancy = coarse.blur(cleared, 1.5)
        raw_elevation = coarse.generate_noise(rng, 9, 0.5)
        self.elevation = raw_elevation - compute_ramp(coarse.blur(cleared, 3), 0, 0.3) * 2.2
        sites = sample_jittered_grid(rng, self.box, SLAB_WIDTH)
        self.slabs, self.slab_elevations = (
            compute_voronoi_cells(sites),
            coarse.sample(self.elevation, sites),
        )
        self.is_lake_slab = (coarse.sample(raw_elevation, sites) < LAKE_ELEVATION) & (
            self.landform == "floes"
        )

        positions = sample_jittered_grid(rng, self.box, 11)
        is_flat = (coarse.sample(self.occupancy, positions) < 0.005) & (
            coarse.sample(self.elevation, positions) < 0.2
        )
        positions = positions[is_flat & (self.landform == "crags" and not self.is_underground)]
        self.craters = [(x, y, 0.7 + rng.random() ** 3 * 2) for x, y in positions.tolist()]

    def draw(self) -> list[Item]:
        tiers = () if self.is_underground else LEDGE_ELEVATIONS[self.landform]
        ledges = [
            roughen_edges(shapely.coverage_union_all(self.slabs[self.slab_elevations > t]))
            for t in tiers
        ]
        lakes = shapely.coverage_union_all(self.slabs[self.is_lake_slab])
        lakes = roughen_edges(lakes.buffer(-0.7, quad_segs=2).buffer(0.9, quad_segs=2), 0.5)
        sand = DuneField([], [], [])
        if self.landform == "dunes":
            openness = (1 - compute_ramp(self.occupancy, 0, 0.3)) * (
                1 - compute_ramp(self.elevation, 1.1, 1.6)
            )
            sand = generate_dunes(self.rng, self.coarse_canvas, openness)
        items = [
            self._render_relief(ledges, lakes, sand),
            *self._draw_debris(),
            *self._draw_dunes(sand, ledges),
        ]
        items += self._draw_lakes(lakes) + self._draw_crater_rims() + self._draw_cracks()
        for ledge in ledges:
            items += self._draw_cliffs(ledge)
        if not self.is_underground:
            items += self._draw_scenery()
        return [Group(tuple(items), clip=create_rect_path(*self.box))]

    def _render_relief(
        self, ledges: list[BaseGeometry], lakes: BaseGeometry, sand: DuneField
    ) -> Picture:
        canvas, ground, rng = self.canvas, self.ground, self.rng
        swell, grain = canvas.generate_noise(rng, 9, 0.4), canvas.generate_noise(rng, 1.4, 0.72)
        drifts, ledge_height = canvas.generate_noise(rng, 6, 0.66), canvas.rasterize(ledges)
        height, patch = swell * 0.28 + grain * 0.005, compute_ramp(drifts, 0.3, 1.6) * 0.55
        cast_shadow = (canvas.blur(canvas.shift(ledge_height, 0.3, 0.4), 0.5) - ledge_height).clip(
            0, 1
        )
        if self.landform == "floes":
            ice = canvas.rasterize([lakes])
            patch = canvas.blur(ice, 0.1) * compute_ramp(
                canvas.blur(ice, 1.2) * 3 + drifts * 0.7, -1.5, 4
            )
        elif self.landform == "dunes":
            faces = canvas.rasterize(sand.faces)
            height += canvas.blur(faces, 2.4) * 0.8
            patch *= 0.5
            cast_shadow += canvas.blur(canvas.shift(faces, 0.35, 0.25), 0.4) * 0.35
        else:
            height += grain * 0.003 - np.abs(drifts) * 0.022
        self._add_crater_relief(height)
        slope = np.pad((height[1:, 1:] - height[:-1, :-1]) * canvas.scale, ((1, 0), (1, 0)), "edge")
        illumination = slope.clip(-0.6, 0.5) - cast_shadow * 0.55
        if self.roads:
            road = canvas.blur(canvas.rasterize(self.roads).clip(0, 1), 0.5)
            illumination -= road * (illumination * 0.6 + 0.08)
            patch = np.maximum(patch, road * (0.8 if self.landform == "growth" else 0.2))
        max_level = 3.2 if self.landform == "growth" else 1.6  # so that foliage stands out
        level = compute_ramp(swell * 0.5 + grain * 0.2 + ledge_height * 0.5, -1.3, max_level)
        fractions = (
            patch,
            ledge_height.clip(0, 1) * 0.55,
            (-illumination).clip(0, 1),
            illumination.clip(0, 1),
        )
        names = (ground.low, ground.high, ground.patch, ground.stone, ground.dark, ground.bright)
        channels = []
        for low, high, *others in np.transpose(
            [self.scene.painter.get_rgb(n) for n in names]
        ).tolist():
            channel = level * (high - low) + low
            for colour, fraction in zip(others, fractions, strict=True):
                channel += (colour - channel) * fraction
            channels.append(channel)
        return canvas.to_picture(channels)

    def _add_crater_relief(self, height: PixelPlane) -> None:
        for x, y, radius in self.craters:
            window, distance = self.canvas.compute_radial_distances((x, y), radius * 1.7)
            rim, bowl = (1 - np.sqrt(distance)).clip(0, 1) ** 2 * 1.6, distance * 2.2 - 0.5
            smoothing = (0.3 - np.abs(rim - bowl)).clip(0) ** 2 / 1.2
            height[window] += (np.minimum(rim, bowl) - smoothing) * radius * 0.22

    def _draw_debris(self) -> list[Item]:
        tiles, size = (
            [scenery.create_debris_stamp(self.ground, v) for v in range(3)],
            scenery.DEBRIS_TILE_SIZE,
        )
        columns, rows = self.scene.level.frame
        return [
            StampInstance(tiles[self.rng.integers(3)], (x + size / 2, y + size / 2))
            for x, y in itertools.product(range(0, columns, size), range(0, rows, size))
            if not self.scene.hull.contains(shapely.box(x, y, x + size, y + size))
        ]

    def _draw_dunes(self, sand: DuneField, ledges: list[BaseGeometry]) -> list[Item]:
        """Draw the ripples, shaded faces and crests of `sand`, outside the lowest ledge."""
        if not sand.faces:
            return []
        dark, bright = self.ground.dark, self.ground.bright
        ripples = shapely.MultiLineString(sand.ripples)
        items = (
            stroke_path(dark, convert_to_path(translate(ripples, 0.04, 0.03)), 0.05, 0.09),
            stroke_path(bright, convert_to_path(ripples), 0.04, 0.2),
            fill_path(dark, convert_to_path(shapely.MultiPolygon(sand.faces)), 0.2),
            stroke_path(bright, convert_to_path(shapely.MultiLineString(sand.crests)), 0.045, 0.4),
        )
        return [Group(items, clip=convert_to_path(shapely.box(*self.box) - ledges[0]))]

    def _draw_lakes(self, lakes: BaseGeometry) -> list[Item]:
        dark, bright = self.ground.dark, self.ground.bright
        return [
            fill_path(self.ground.patch, convert_to_path(lakes), 0.25),
            fill_path(dark, convert_to_path(lakes - translate(lakes, 0.12, 0.16)), 0.25),
            stroke_path(bright, convert_to_path(lakes), 0.07, 0.8),
        ]

    def _draw_crater_rims(self) -> list[Item]:
        bowls = [shapely.Point(x, y).buffer(radius * 0.92, 5) for x, y, radius in self.craters]
        bowl = roughen_edges(shapely.union_all(bowls), 0.6)
        return [
            fill_path(self.ground.dark, convert_to_path(bowl - translate(bowl, 0.14, 0.18)), 0.4),
            fill_path(
                self.ground.bright, convert_to_path(bowl - translate(bowl, -0.05, -0.07)), 0.25
            ),
            fill_path(
                self.ground.bright, convert_to_path(translate(bowl, -0.04, -0.05) - bowl), 0.25
            ),
        ]

    def _draw_cracks(self) -> list[Item]:
        ground, rolls = self.ground, self.rng.random(len(self.slabs))
        if self.is_underground:
            is_cracked = rolls < 0.9
        else:
            on_ledge = self.slab_elevations > min(LEDGE_ELEVATIONS[self.landform], default=np.inf)
            is_cracked = (on_ledge & (rolls < 0.4)) | (self.is_lake_slab & (rolls < 0.6))
        # Use only part of each outline, so that cracks do not form closed loops.
        rims = [
            shapely.get_coordinates(slab)[: 7 if self.is_underground else 4]
            for slab in self.slabs[is_cracked]
        ]
        cracks = roughen_edges(shapely.MultiLineString(rims))
        return [
            stroke_path(ground.bright, convert_to_path(translate(cracks, 0.03, 0.04)), 0.03, 0.35),
            stroke_path(
                ground.dark,
                convert_to_path(cracks),
                *((0.08, 0.7) if self.is_underground else (0.03, 0.45)),
            ),
        ]

    def _draw_cliffs(self, ledge: BaseGeometry) -> list[Item]:
        """Draw the shadow, lit edge and outline of `ledge`."""
        dark, bright = self.ground.dark, self.ground.bright
        faces = [translate(ledge, 0.09 * i, 0.13 * i) - ledge for i in (1, 2)]
        return [
            *(fill_path(dark, convert_to_path(face), 0.36) for face in faces),
            fill_path(bright, convert_to_path(ledge - translate(ledge, 0.07, 0.09)), 0.36),
            stroke_path(dark, convert_to_path(ledge), 0.035, 0.65),
        ]

    def _draw_scenery(self) -> list[Item]:
        if self.landform == "growth":
            return [
                *self._scatter_stamps(scenery.create_boulder_stamp, 5, (0.2, 0.7), 0.3, 0.1),
                *self._scatter_stamps(scenery.create_fern_stamp, 1.7, (0.4, 1.1), 0.75, 0.2),
                *self._scatter_stamps(scenery.create_tree_stamp, 3.4, (1.6, 2.9), 0.7, 0.004),
            ]
        density = 1 if self.landform == "crags" else 0.35
        return [
            *self._scatter_stamps(
                scenery.create_boulder_stamp, 1.3, (0.1, 0.36), 0.24 * density, 0.25
            ),
            *self._scatter_stamps(
                scenery.create_boulder_stamp, 3.4, (0.35, 1.1), 0.26 * density, 0.03
            ),
        ]

    def _scatter_stamps(
        self,
        stamp_factory: Callable[[TerrainStyle, int], Stamp],
        pitch: float,
        radii: tuple[float, float],
        density: float,
        max_occupancy: float,
    ) -> list[Item]:
        """Scatter stamps on a grid of `pitch`, clear of built areas and denser on high ground."""
        stamps = [stamp_factory(self.ground, variant) for variant in range(6)]
        positions = sample_jittered_grid(self.rng, self.box, pitch)
        probabilities = density * np.exp(
            self.coarse_canvas.sample(self.elevation, positions).clip(-1, 1.2)
        )
        is_free = self.coarse_canvas.sample(self.occupancy, positions) < max_occupancy
        positions = self.rng.permutation(
            positions[is_free & (self.rng.random(len(positions)) < probabilities)]
        )
        sizes = radii[0] * (radii[1] / radii[0]) ** self.rng.random(len(positions)) ** 1.6
        placements = zip(
            itertools.cycle(stamps), positions.round(2).tolist(), sizes.round(2).tolist()
        )
        return [StampInstance(stamp, (x, y), scale=size) for stamp, (x, y), size in placements]
