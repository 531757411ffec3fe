"""Draw corridor details: gratings, ribs, pipes and stencilled signs."""

import itertools
import math

import shapely

from hullplan.geometry.edges import Edge, extract_edges
from hullplan.geometry.paths import (
    create_bevelled_rect_path,
    create_line_path,
    create_polygon_path,
    create_rect_path,
    create_symmetric_path,
    join_paths,
)
from hullplan.geometry.points import Point
from hullplan.geometry.polygons import buffer_mitred, extract_parts, mark_near_points
from hullplan.model.ship import Profile
from hullplan.render.drawing import Item, StampInstance
from hullplan.render.painter import create_stamp
from hullplan.render.plan.scene import PlanScene, merge_run_lines

GRATING_HALF_WIDTH = 0.4
RIB_PITCH = 3
SIGN_CLEARANCE = 1.9  # bare floor on each side of a door across the corridor
MIN_SIGN_DOOR_DISTANCE = 3  # to any other door, so that the signs of a short tube do not overlap


def draw_corridor_details(scene: PlanScene) -> list[Item]:
    runs = [run for run in scene.level.runs if run.kind == "corridor"]
    if not runs or scene.corridor_area.is_empty:
        return []
    lines = shapely.simplify(shapely.intersection(merge_run_lines(runs), scene.corridor_area), 1e-6)
    edges = [Edge(*sorted(edge)) for edge in extract_edges(lines)]
    hubs = [shape for space, shape in scene.filter_spaces("corridor") if space.purpose == "hub"]
    cross_doors = [
        d.edge
        for d in scene.doorways
        if shapely.dwithin(lines, shapely.Point(d.opening.midpoint), 0.01)
    ]
    letters = _CorridorLetters(scene)
    return [
        *_draw_gratings(scene, edges, hubs, cross_doors),
        *_draw_hub_rings(scene, hubs, letters),
        *_draw_section_signs(scene, cross_doors, hubs, letters),
        *_draw_pipes(scene, edges),
        *_draw_ribs(scene, edges),
    ]


class _CorridorLetters:
    """Assigns a letter to each section of corridor between doors, in reading order."""

    def __init__(self, scene: PlanScene) -> None:
        parts = extract_parts(
            shapely.difference(
                scene.corridor_area, shapely.buffer(scene.door_lines, 0.05, quad_segs=1)
            )
        )
        parts.sort(key=lambda part: (part.bounds[1], part.bounds[0]))
        # In space, letters identify decks instead.
        self.tree = shapely.STRtree([] if scene.setting == "space" else parts)

    def find_letter(self, point: Point) -> str:
        """Return the letter of the section that contains `point`, or "" if there is none."""
        letters = "ABCDEFGHJKLMNPQRTUWYZ"  # none that resembles a digit or the secret mark
        hits = self.tree.query(shapely.Point(point), "intersects")
        if not len(hits):
            return ""
        cycle, index = divmod(int(hits[0]), len(letters))
        return (letters[(cycle - 1) % len(letters)] if cycle else "") + letters[index]


def _draw_gratings(
    scene: PlanScene, edges: list[Edge], hubs: list[shapely.Polygon], cross_doors: list[Edge]
) -> list[Item]:
    painter = scene.painter
    clear_areas = [buffer_mitred(hub, -0.3) for hub in hubs]
    clear_areas += [
        shapely.Polygon(g.compute_band(0, g.length, -SIGN_CLEARANCE, SIGN_CLEARANCE))
        for g in cross_doors
    ]
    keep_out = shapely.union_all(clear_areas)
    nodes = sorted({end for edge in edges for end in edge})
    proximities = zip(
        mark_near_points(keep_out, nodes, 0.5),
        mark_near_points(scene.walls, nodes, 0.6),
        strict=True,
    )
    nodes = [node for node, conflicts in zip(nodes, proximities, strict=True) if not any(conflicts)]
    trimmed = [
        (e.compute_point(0.55), e.compute_point(e.length - 0.55)) for e in edges if e.length > 1.6
    ]
    panels = []
    for strip in extract_edges(shapely.difference(shapely.MultiLineString(trimmed), keep_out)):
        count = round(strip.length / 2)
        for i in range(count):
            step = strip.length / count
            panels.append(
                Edge(
                    strip.compute_point(i * step + 0.04), strip.compute_point((i + 1) * step - 0.04)
                )
            )
    frames = join_paths(
        create_polygon_path(p.compute_band(0, p.length, -GRATING_HALF_WIDTH, GRATING_HALF_WIDTH))
        for p in panels
    )
    bars = join_paths(
        create_line_path(p.compute_point(0.1), p.compute_point(p.length - 0.08)) for p in panels
    )
    cover = painter("grating", create_bevelled_rect_path(-0.44, -0.44, 0.44, 0.44, 0.16))
    cover += painter("grating_bars", create_line_path((-0.27, 0), (0.3, 0)))
    junction = create_stamp("junction", cover, 1.5)
    return [
        *painter("grating", frames),
        *painter("grating_bars", bars),
        *(StampInstance(junction, position) for position in nodes),
    ]


def _draw_hub_rings(
    scene: PlanScene, hubs: list[shapely.Polygon], letters: _CorridorLetters
) -> list[Item]:
    items: list[Item] = []
    for hub in hubs:
        (x, y), radius = hub.centroid.coords[0], hub.exterior.distance(hub.centroid) * 0.6
        outer, inner = (
            create_bevelled_rect_path(x - r, y - r, x + r, y + r, r * 0.586)
            for r in (radius, radius - 0.12)
        )
        items += scene.painter("stencil", outer + inner)
        if all(math.dist(prop.position, (x, y)) > radius for prop in scene.level.props):
            items += scene.painter.draw_stencil(
                letters.find_letter((x, y)) or _find_deck_letter(scene), (x, y), radius * 1.1
            )
    return items


def _find_deck_letter(scene: PlanScene) -> str:
    """Return the letter of a ship's deck, or "" on any other level."""
    areas = (
        a for figure in scene.view.figures if isinstance(figure, Profile) for a in figure.areas
    )
    return next((d.letter for area in areas for d in area.decks if d.level == scene.level.id), "")


def _draw_section_signs(
    scene: PlanScene,
    cross_doors: list[Edge],
    hubs: list[shapely.Polygon],
    letters: _CorridorLetters,
) -> list[Item]:
    """Draw a section letter before each of `cross_doors`.

    An arrow shows that the letter names the far side.
    """
    chevron = create_symmetric_path(((0, -0.16), (0.42, 0.06), (0.42, 0.22), (0, 0)))
    arrow = create_stamp("arrow", scene.painter("stencil", chevron), 0.6)
    hub_area = shapely.union_all(hubs)
    door_centres = [door.compute_point(door.length / 2) for door in cross_doors]
    items: list[Item] = []
    for cross_door, door_centre in zip(cross_doors, door_centres, strict=True):
        for side in (cross_door, Edge(cross_door.end, cross_door.start)):
            position = side.compute_point(side.length / 2, 1.4)
            near_letter, far_letter = (
                letters.find_letter(position),
                letters.find_letter(side.compute_point(side.length / 2, -0.5)),
            )
            is_crowded = any(
                centre != door_centre and math.dist(centre, position) < MIN_SIGN_DOOR_DISTANCE
                for centre in door_centres
            )
            if near_letter and not is_crowded and not shapely.contains_xy(hub_area, *position):
                items += scene.painter.draw_stencil(far_letter or near_letter, position, 0.8)
                if far_letter not in ("", near_letter):
                    items.append(
                        StampInstance(
                            arrow, side.compute_point(side.length / 2, 0.72), side.rotation_degrees
                        )
                    )
    return items


def _draw_pipes(scene: PlanScene, edges: list[Edge]) -> list[Item]:
    """Draw a pair of pipes along one wall, interrupted at doors and corners."""
    steps = [(e, i / 2) for e in edges for i in range(1, math.floor(e.length * 2))]
    wall_points = [edge.compute_point(distance, 1) for edge, distance in steps]
    near_wall, near_door = (
        mark_near_points(scene.walls, wall_points, 0.02),
        mark_near_points(scene.door_lines, wall_points, 0.4),
    )
    clear = [
        (edge, wall and not door)
        for (edge, _), wall, door in zip(steps, near_wall, near_door, strict=True)
    ]
    segments = []
    for (edge, is_clear), group in itertools.groupby(
        zip(clear, steps, strict=True), lambda pair: pair[0]
    ):
        distances = [distance for _, (_, distance) in group]
        if is_clear and len(distances) > 3:
            segments.append(
                Edge(edge.compute_point(distances[0]), edge.compute_point(distances[-1]))
            )
    box = create_stamp(
        "pipe-end",
        scene.painter.paint_role("metal", create_rect_path(-0.08, 0.57, 0.08, 0.93)),
        1.1,
    )
    return [
        *scene.painter(
            "pipe",
            join_paths(
                create_line_path(e.compute_point(0, 0.79), e.compute_point(e.length, 0.79))
                for e in segments
            ),
        ),
        *scene.painter(
            "pipe_other",
            join_paths(
                create_line_path(e.compute_point(0, 0.66), e.compute_point(e.length, 0.66))
                for e in segments
            ),
        ),
        *(StampInstance(box, end, edge.rotation_degrees) for edge in segments for end in edge),
    ]


def _draw_ribs(scene: PlanScene, edges: list[Edge]) -> list[Item]:
    outline = create_polygon_path(((-0.16, 0), (0.16, 0), (0.08, 0.25), (-0.08, 0.25)))
    rib = create_stamp("corridor-rib", scene.painter("rib", outline), 0.6)
    poses = [
        (edge.compute_point(distance, -side), edge.rotation_degrees + (0 if side > 0 else 180))
        for edge in edges
        for distance in range(2, math.floor(edge.length), RIB_PITCH)
        for side in (1, -1)
    ]
    positions = [position for position, _ in poses]
    proximities = zip(
        mark_near_points(scene.walls, positions, 0.02),
        mark_near_points(scene.door_lines, positions, 0.6),
        strict=True,
    )
    return [
        StampInstance(rib, *pose)
        for pose, (wall, door) in zip(poses, proximities, strict=True)
        if wall and not door
    ]
