"""Full-colour illustrations of a site, for the cover, chapter banners and gaps in pages."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterator

import numpy as np
import shapely

from hullplan.geometry.paths import create_rect_path
from hullplan.geometry.points import Box, Point, compute_centred_box
from hullplan.model.facility import Section
from hullplan.model.site import Level, Space
from hullplan.model.station import Elevation
from hullplan.publish.sheets.extent import LevelExtent
from hullplan.publish.sheets.page_plan import draw_plan_for_windows
from hullplan.publish.zine.artwork import ART_COLOR_PREFIX, ArtworkPrefixer, IndexedPlan
from hullplan.publish.zine.manuscript import Chapter
from hullplan.render.drawing import Group, Item, Paint, Shape, Stamp, StampInstance
from hullplan.render.figures import draw_site_illustration
from hullplan.render.figures.elevation.scene import ElevationScene
from hullplan.render.figures.elevation.sky import draw_sky
from hullplan.render.plan import PlanOptions
from hullplan.themes import Theme

# A rotated plan reads as an illustration, not as a map for play.
_TILT_DEGREES = (-13, 21, -34, 9, 40, -22)
_TERRAIN_MARGIN = 26  # squares of terrain around a plan
_CLOSE_UP_SQUARE_SIZE = 19  # points per square
_ART_PLAN_OPTIONS = PlanOptions(grid=False, zones=False, ghost=False, vents=False)


class SiteIllustrator:
    """Draws whole-site views and room close-ups of one chapter's site."""

    def __init__(
        self, chapter: Chapter, theme: Theme, color_prefix: str = ART_COLOR_PREFIX
    ) -> None:
        """`color_prefix` is prepended to the names of the colours of `theme`."""
        self.chapter, self.view, self.theme = chapter, chapter.art_view, theme
        self._name, self._paper = f"{chapter.id}/art", Paint(fill=f"{color_prefix}paper")
        self._prefixer = ArtworkPrefixer(self._name, color_prefix)
        self._get_plan = functools.cache(self._draw_plan)
        self._serial = itertools.count()
        printed_ids = {level.id for level in chapter.levels}
        levels = (level for level in self.view.levels if level.id in printed_ids and level.spaces)
        undisguised_ids = {level.id for level in chapter.levels if not level.public_name}
        self._floors = sorted(
            levels, key=lambda v: (v.kind != "floor", v.id not in undisguised_ids, -len(v.props))
        )[:3]
        ranks = itertools.zip_longest(*map(_iter_featured_rooms, self._floors))
        self._featured_rooms = [room for rank in ranks for room in rank if room]
        # The back cover shows the last, which must not be of a sector that is in disguise.
        for room in [room for room in self._featured_rooms if room[0].id in undisguised_ids][-1:]:
            self._featured_rooms.append(self._featured_rooms.pop(self._featured_rooms.index(room)))
        self.filler_count = min(
            4, max(2, len(self._featured_rooms) - 1)
        )  # excludes the banner and back cover

    def draw_whole_site(self, box: Box, subject_box: Box) -> Group:
        """Draw the whole site at about `subject_box`, in surroundings that fill `box`."""
        left, top, right, bottom = subject_box
        size, centre = (right - left, bottom - top), ((left + right) / 2, (top + bottom) / 2)
        figure = next((f for f in self.view.figures if isinstance(f, Elevation)), None)
        art = None if figure else draw_site_illustration(self.chapter.player_view, self.theme)
        if figure:
            scene = ElevationScene(figure, subject_box, is_separated=False)
            items = self._prefixer(
                [self._draw_sky(box), scene.draw_station(self.theme, self.view.texture)]
            )
        elif art and self.view.world == "space":
            ship = self._place_ship(self._prefixer(art.items), art.box, centre, size)
            items = (*self._prefixer([self._draw_sky(box)]), ship)
        elif art:
            width, height = art.box[2] - art.box[0], art.box[3] - art.box[1]
            scale = max((box[2] - box[0]) / width, (box[3] - top) / height)
            middle = self._find_densest_strip(art.box, (box[2] - box[0]) / scale)
            position = (box[0] + box[2]) / 2 - middle * scale, top - art.box[1] * scale
            items = (Group(self._prefixer(art.items), position=position, scale=scale),)
        else:
            level = self._floors[0]
            extent = LevelExtent(self.view, level)
            fit_scale = min(size[0] / extent.width, size[1] / extent.height)
            square_size = max(fit_scale * 1.12, (box[2] - box[0]) / 60)
            x, y = shapely.centroid(extent.outline).coords[0]
            items = (
                self._draw_tilted_plan(level, (x, y), square_size, centre, box, _TILT_DEGREES[0]),
            )
        return Group(
            (Shape(create_rect_path(*box), self._paper), *items), clip=create_rect_path(*box)
        )

    def draw_close_up(self, box: Box, index: int = 0) -> tuple[Group, Space]:
        """Draw featured room number `index` and its surroundings in `box`. Also return the room."""
        level, space = self._featured_rooms[index % len(self._featured_rooms)]
        left, top, right, bottom = box
        # A larger picture comes closer, so that it is not mostly ground.
        square_size = max(_CLOSE_UP_SQUARE_SIZE * (1.35 if index > 0 else 1), (bottom - top) / 19)
        focus = _find_focus_point(
            level, space, ((right - left) / square_size, (bottom - top) / square_size)
        )
        centre = (left + right) / 2, (top + bottom) / 2
        background = Shape(create_rect_path(*box), self._paper)
        view = self._draw_tilted_plan(
            level, focus, square_size, centre, box, _TILT_DEGREES[index % len(_TILT_DEGREES)]
        )
        return Group((background, view), clip=create_rect_path(*box)), space

    def _find_densest_strip(self, section: Box, width: float) -> float:
        """Return the centre x of the strip of a facility's `section` that shows the most
        sectors.
        """
        figures = self.chapter.player_view.figures
        boxes = [c.box for f in figures if isinstance(f, Section) for c in f.chambers]

        def count_visible_edges(centre: float) -> int:
            return sum(abs(x - centre) < width * 0.47 for box in boxes for x in box[::2])

        centres = np.linspace(section[0] + width / 2, section[2] - width / 2, 21).tolist()
        max_count = max(map(count_visible_edges, centres))
        best = list(
            next(
                run for n, run in itertools.groupby(centres, count_visible_edges) if n == max_count
            )
        )
        return float(best[len(best) // 2])

    def _draw_plan(self, level_id: str) -> IndexedPlan:
        level = self.view.get_level(level_id)
        window = (
            -_TERRAIN_MARGIN,
            -_TERRAIN_MARGIN,
            level.frame[0] + _TERRAIN_MARGIN,
            level.frame[1] + _TERRAIN_MARGIN,
        )
        return IndexedPlan(
            self._prefixer(
                draw_plan_for_windows(self.view, level, self.theme, _ART_PLAN_OPTIONS, [window])
            )
        )

    def _draw_tilted_plan(
        self, level: Level, focus: Point, square_size: float, centre: Point, box: Box, tilt: float
    ) -> StampInstance:
        radius = max(math.dist(centre, (x, y)) for x in box[::2] for y in box[1::2]) / square_size
        window = compute_centred_box(focus, (2 * radius, 2 * radius))
        items = self._get_plan(level.id).select_items(window, ("vents", "marks"))
        return self._place_rotated(items, window, centre, tilt, square_size)

    def _place_ship(
        self, items: tuple[Item, ...], box: Box, centre: Point, size: Point
    ) -> StampInstance:
        """Place a ship's `items` at the climb angle that gives the largest scale within `size`."""
        length, beam = box[2] - box[0], box[3] - box[1]
        angles = np.radians([5, 14, 25, 38, 50, 62])
        cos, sin = np.cos(angles), np.sin(angles)
        # A hull does not fill the corners of its box.
        spans = np.hypot(length * cos, beam * sin * 1.2), np.hypot(length * sin, beam * cos * 1.2)
        scales = np.minimum(size[0] / spans[0], size[1] / spans[1]) * 0.89
        best = int(scales.argmax())
        return self._place_rotated(
            items, box, centre, -math.degrees(angles[best]), float(scales[best])
        )

    def _place_rotated(
        self,
        items: tuple[Item, ...],
        box: Box,
        centre: Point,
        rotation_degrees: float,
        scale: float,
    ) -> StampInstance:
        left, top, right, bottom = box
        centred = Group(items, position=(-(left + right) / 2, -(top + bottom) / 2))
        name = f"{self._prefixer.color_prefix}{self._name}/view {next(self._serial)}"
        stamp = Stamp(name, (centred,), compute_centred_box((0, 0), (right - left, bottom - top)))
        return StampInstance(stamp, centre, rotation_degrees, scale)

    def _draw_sky(self, box: Box) -> Group:
        return draw_sky(self.theme, box, create_rect_path(*box), self.view.texture)


def _iter_featured_rooms(level: Level) -> Iterator[tuple[Level, Space]]:
    """Yield the rooms with the most kinds of furniture, skipping those near an earlier one."""
    variety = Counter(space for space, _ in {(p.space, p.symbol) for p in level.props})
    centres: list[shapely.Point] = []
    for space in sorted(level.spaces, key=lambda s: (s.kind != "room", -variety[s.id]))[:12]:
        centre = space.to_polygon().centroid
        if not centres or (space.kind == "room" and all(centre.distance(s) > 9 for s in centres)):
            centres.append(centre)
            yield level, space


def _find_focus_point(level: Level, space: Space, size: Point) -> Point:
    """Return the point near `space` at which a window of `size` shows the most of the building."""
    footprint = shapely.union_all([other.to_polygon() for other in level.spaces])
    x, y = space.to_polygon().centroid.coords[0]
    shifts = sorted(itertools.product((-0.2, -0.1, 0, 0.1, 0.2), repeat=2), key=np.linalg.norm)
    positions = [(x + dx * size[0], y + dy * size[1]) for dx, dy in shifts]
    return max(
        positions,
        key=lambda position: round(
            (footprint & shapely.box(*compute_centred_box(position, size))).area / 8
        ),
    )
