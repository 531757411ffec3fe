"""Draw the hazard layer: scattered motifs, over a translucent wash in painted themes."""

import math
import random
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
import shapely
from msgspec.structs import replace
from shapely.affinity import translate
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.edges import Edge, extract_edges
from hullplan.geometry.paths import convert_to_path, create_rect_path
from hullplan.geometry.points import Point
from hullplan.geometry.polygons import buffer_mitred, mark_near_points
from hullplan.model.marks import HazardStyle
from hullplan.render.drawing import Group, Item, Paint, Picture, Shape, Stamp, StampInstance
from hullplan.render.painter import ThemePainter, create_stamp, fill_path, stroke_path
from hullplan.render.plan import hazard_motifs as motifs
from hullplan.render.plan.canvas import RasterCanvas, compute_ramp
from hullplan.render.plan.furniture import filter_props
from hullplan.render.plan.sampling import sample_jittered_grid
from hullplan.render.plan.scene import PlanScene

_MOTIF_VARIANT_COUNT = 4
_WALL_CLEARANCE = 0.12

_MotifPose = tuple[Point, float]  # position, and rotation in degrees


class HazardWash(NamedTuple):
    """A translucent overlay for painted themes. Each number is an opacity."""

    colour: str
    base_opacity: float = 0
    cloud_opacity: float = 0
    edge_opacity: float = 0  # by the walls
    vein_opacity: float = 0
    vein_colour: str = "white"


class HazardAppearance(NamedTuple):
    """The motif and wash of a hazard. Colours are palette names without the `hazard_` prefix."""

    create_motif: Callable[[random.Random], motifs.HazardMotif]
    colour: str
    wash: HazardWash
    pitch: float = 3.2  # squares between motifs
    placement: Literal["upright", "turned", "wall", "door"] = "upright"
    motif_opacity: float = 0.9  # in painted themes


HAZARD_STYLES: dict[HazardStyle, HazardAppearance] = {
    "radiation": HazardAppearance(
        motifs.create_radiation_motif, "yellow", HazardWash("lime", 0.1, 0.3), 4, motif_opacity=0.75
    ),
    "darkness": HazardAppearance(
        motifs.create_darkness_motif,
        "black",
        HazardWash("black", 0.42, 0.25, 0.2),
        2.8,
        motif_opacity=0,
    ),
    "gas": HazardAppearance(
        motifs.create_gas_motif,
        "lime",
        HazardWash("green", 0.1, 0.45, 0, 0.12, "lime"),
        motif_opacity=0,
    ),
    "sparks": HazardAppearance(
        motifs.create_sparks_motif,
        "cyan",
        HazardWash("black", 0.16, 0.15, 0, 0.14, "cyan"),
        4,
        "wall",
        1,
    ),
    "water": HazardAppearance(
        motifs.create_water_motif,
        "blue",
        HazardWash("blue", 0.4, 0.1, 0.15, 0.3),
        2.6,
        motif_opacity=0.4,
    ),
    "sewage": HazardAppearance(
        motifs.create_sewage_motif,
        "brown",
        HazardWash("brown", 0.45, 0.2, 0.2, 0.2, "lime"),
        3,
        "turned",
        0.7,
    ),
    "acid": HazardAppearance(
        motifs.create_acid_motif, "lime", HazardWash("yellow", 0.03, 0.16), 3, "turned", 0.7
    ),
    "ooze": HazardAppearance(
        motifs.create_ooze_motif, "violet", HazardWash("violet", 0.04, 0.1, 0.3), 3.6, "wall", 0.8
    ),
    "fog": HazardAppearance(
        motifs.create_fog_motif, "white", HazardWash("white", 0.2, 0.45), 3, motif_opacity=0
    ),
    "heat": HazardAppearance(
        motifs.create_heat_motif,
        "orange",
        HazardWash("red", 0.14, 0.2, 0.2, 0.3, "orange"),
        motif_opacity=0.75,
    ),
    "frost": HazardAppearance(
        motifs.create_frost_motif, "cyan", HazardWash("cyan", 0.2, 0.15, 0.6, 0.3), 2.6, "turned"
    ),
    "collapse": HazardAppearance(
        motifs.create_collapse_motif, "grey", HazardWash("grey", 0.08, 0.35), 2.8, "turned", 1
    ),
    "stench": HazardAppearance(
        motifs.create_stench_motif, "brown", HazardWash("brown", 0.06, 0.35, 0, 0.15, "yellow")
    ),
    "barricades": HazardAppearance(
        motifs.create_barricade_motif,
        "tan",
        HazardWash("black", 0, 0.14),
        placement="door",
        motif_opacity=1,
    ),
    "firefight": HazardAppearance(
        motifs.create_firefight_motif, "red", HazardWash("black", 0, 0.45), 3.4, "turned"
    ),
    "spores": HazardAppearance(
        motifs.create_spores_motif, "yellow", HazardWash("tan", 0.06, 0.32, 0.3), 3.6, "wall", 1
    ),
    "distortion": HazardAppearance(
        motifs.create_distortion_motif,
        "violet",
        HazardWash("violet", 0.1, 0.2, 0, 0.4, "cyan"),
        3.6,
        "turned",
        0.7,
    ),
    "growth": HazardAppearance(
        motifs.create_growth_motif, "green", HazardWash("green", 0.04, 0.2, 0.45), 3, "wall", 1
    ),
    "lair": HazardAppearance(
        motifs.create_lair_motif,
        "white",
        HazardWash("black", 0.1, 0.15, 0.5, 0.3, "red"),
        7,
        "wall",
        0.6,
    ),
}


def draw_hazards(scene: PlanScene) -> list[Item]:
    level_hazards = [hazard.style for hazard in scene.level.hazards]
    space_hazards = [space.hazard.style for space in scene.level.spaces if space.hazard]
    items: list[Item] = []
    for name in dict.fromkeys(level_hazards + space_hazards):
        rooms = [
            shape
            for space, shape in scene.space_polygons
            if space.hazard and space.hazard.style == name
        ]
        area = shapely.union_all(
            rooms + (_list_non_secret_rooms(scene) if name in level_hazards else [])
        )
        area = shapely.difference(area, buffer_mitred(scene.walls, _WALL_CLEARANCE))
        if area.is_empty:
            continue
        style, rng = HAZARD_STYLES[name], scene.create_numpy_rng(f"hazard/{name}")
        stamps = [
            create_motif_stamp(scene.painter, name, variant)
            for variant in range(_MOTIF_VARIANT_COUNT)
        ]
        art: list[Item] = (
            [_render_wash(scene, style.wash, area, rng)] if scene.theme.has_effects else []
        )
        for position, rotation_degrees in _place_motifs(scene, style, area, rng):
            scale = 1 if style.placement == "door" else round(rng.uniform(0.8, 1.2), 1)
            art.append(
                StampInstance(
                    stamps[rng.integers(_MOTIF_VARIANT_COUNT)], position, rotation_degrees, scale
                )
            )
        items.append(Group(tuple(art), clip=convert_to_path(area)))
    return items


def draw_hazard_sample(painter: ThemePainter, name: HazardStyle) -> list[Item]:
    """Draw the legend sample of the hazard `name`."""
    style, box = HAZARD_STYLES[name], create_rect_path(0.1, 0, 1.9, 1)
    art: list[Item] = []
    if painter.theme.has_effects:
        art += [fill_path("floor", box), fill_path(f"hazard_{style.wash.colour}", box, 0.55)]
    is_wall_mounted = style.placement in ("wall", "door")
    art.append(
        StampInstance(
            create_motif_stamp(painter, name, 0), (1, 0 if is_wall_mounted else 0.5), scale=0.8
        )
    )
    return [Group(tuple(art), clip=box)]


def _list_non_secret_rooms(scene: PlanScene) -> list[shapely.Polygon]:
    """Return the indoor outlines, except those with only secret doors.

    Players may see this layer.
    """
    doors = [opening for opening in scene.level.openings if opening.kind != "window"]
    hidden_ids = {side for door in doors if door.secret for side in door.spaces}
    hidden_ids -= {side for door in doors if not door.secret for side in door.spaces}
    return [
        s
        for space, s in scene.filter_spaces("room", "corridor", "duct")
        if space.id not in hidden_ids
    ]


def _place_motifs(
    scene: PlanScene, style: HazardAppearance, area: BaseGeometry, rng: np.random.Generator
) -> list[_MotifPose]:
    """Return motif poses in `area`, spaced by `style.pitch` and clear of doors and connectors."""
    if style.placement == "door":
        return _sample_door_poses(scene, area, rng)
    is_wall_mounted = style.placement == "wall"
    poses = (
        _sample_wall_poses(area, rng) if is_wall_mounted else _sample_floor_poses(area, style, rng)
    )
    exits = [scene.door_lines, *(end.to_polygon() for end in scene.level.connectors)]
    blocked = mark_near_points(
        shapely.GeometryCollection(exits), [position for position, _ in poses], 1.1
    )
    poses = [pose for pose, is_blocked in zip(poses, blocked, strict=True) if not is_blocked]
    if not poses:  # every candidate is near an exit
        interior_point = area.point_on_surface()
        return [((interior_point.x, interior_point.y), 0)]
    centres = [position for position, _ in poses]
    symbols = scene.view.symbols
    props = [
        p.compute_footprint(symbols[p.symbol]) for p in filter_props(scene, "low", "solid", "tall")
    ]
    covered = mark_near_points(shapely.union_all(props), centres, 0.5)
    points = [shapely.Point(position) for position in centres]
    containment = shapely.STRtree([shape for _, shape in scene.space_polygons]).query(
        points, "within"
    )
    room_by_index = dict(containment.T.tolist())
    tree, pitch = shapely.STRtree(points), style.pitch * (0.9 if scene.theme.has_effects else 0.75)
    selected: list[_MotifPose] = []
    excluded_indices, marked_rooms = set[int](), set[int | None]()
    # Prefer bare floor. Only wall motifs may cover furniture, unless the room would have no motif.
    for index in sorted(rng.permutation(len(poses)).tolist(), key=covered.__getitem__):
        room = room_by_index.get(index)
        if room in marked_rooms and (
            index in excluded_indices or (covered[index] and not is_wall_mounted)
        ):
            continue
        selected.append(poses[index])
        marked_rooms.add(room)
        excluded_indices.update(tree.query(points[index], "dwithin", pitch).tolist())
    return selected


def _sample_wall_poses(area: BaseGeometry, rng: np.random.Generator) -> list[_MotifPose]:
    return [
        (
            edge.compute_point(distance + rng.uniform(0.3, 0.7), 0.02 - _WALL_CLEARANCE),
            edge.rotation_degrees,
        )
        for edge in extract_edges(area.simplify(0.01))
        for distance in range(round(edge.length))
    ]


def _sample_floor_poses(
    area: BaseGeometry, style: HazardAppearance, rng: np.random.Generator
) -> list[_MotifPose]:
    points = sample_jittered_grid(rng, area.bounds, 0.9)
    points = points[shapely.contains_xy(buffer_mitred(area, -0.45), *points.T)].round(2).tolist()
    rotations = rng.integers(360 if style.placement == "turned" else 1, size=len(points)).tolist()
    return [
        ((x, y), rotation_degrees)
        for (x, y), rotation_degrees in zip(points, rotations, strict=True)
    ]


def _sample_door_poses(
    scene: PlanScene, area: BaseGeometry, rng: np.random.Generator
) -> list[_MotifPose]:
    poses = []
    for opening, edge, _ in scene.doorways:
        faces = (edge, Edge(edge.end, edge.start))
        inner_faces = [
            f for f in faces if shapely.contains_xy(area, *f.compute_point(f.length / 2, 0.6))
        ]
        if opening.is_door and inner_faces:
            poses.append(
                (opening.midpoint, inner_faces[rng.integers(len(inner_faces))].rotation_degrees)
            )
    return poses


def _render_wash(
    scene: PlanScene, wash: HazardWash, area: BaseGeometry, rng: np.random.Generator
) -> Picture:
    left, top, right, bottom = area.bounds
    left, top = math.floor(left) - 1, math.floor(top) - 1
    canvas = RasterCanvas((math.ceil(right) + 1 - left, math.ceil(bottom) + 1 - top), 10)
    clouds, grain = canvas.generate_noise(rng, 4, 0.6), canvas.generate_noise(rng, 1.6, 0.3)
    rim = 1 - canvas.blur(canvas.rasterize([translate(area, -left, -top)]), 0.9)
    base_alpha = wash.base_opacity + wash.cloud_opacity * compute_ramp(clouds, -0.9, 1.7)
    base_alpha = (
        base_alpha + wash.edge_opacity * compute_ramp(rim + grain * 0.07, 0.05, 0.55)
    ).clip(0, 0.8)
    vein_alpha = (
        wash.vein_opacity * compute_ramp(np.abs(grain), 0.4, 0) ** 2 * compute_ramp(clouds, 1.5, -1)
    )
    alpha = base_alpha + vein_alpha * (1 - base_alpha)
    fraction = vein_alpha / (alpha + 1e-5)
    base, vein = (
        scene.painter.get_rgb(f"hazard_{c}").tolist() for c in (wash.colour, wash.vein_colour)
    )
    picture = canvas.to_picture(
        [*(fraction * (b - a) + a for a, b in zip(base, vein, strict=True)), alpha]
    )
    return replace(picture, box=(left, top, left + canvas.frame[0], top + canvas.frame[1]))


def create_motif_stamp(painter: ThemePainter, name: HazardStyle, variant: int) -> Stamp:
    style = HAZARD_STYLES[name]
    lines, solids, details = style.create_motif(random.Random(f"{name}/{variant}"))
    colour, opacity = f"hazard_{style.colour}", style.motif_opacity
    items: list[Item] = []
    if not painter.theme.has_effects:
        outline_paint = Paint(stroke=colour, width=0.032, cap="round", join="round")
        items += [
            Shape(lines, outline_paint),
            *(Shape(s, replace(outline_paint, fill="floor")) for s in solids),
        ]
        items.append(Shape(details, outline_paint))
    elif opacity:
        core_colour = "hazard_black" if style.colour in ("grey", "brown") else "hazard_white"
        items += [
            stroke_path(colour, lines, 0.2, opacity * 0.16),
            stroke_path(colour, lines, 0.06, opacity * 0.8),
        ]
        items.append(stroke_path(core_colour, lines, 0.022, opacity * 0.8))
        for solid in solids:
            items.append(
                Group((fill_path("hazard_black", solid, 0.3 * opacity**3),), position=(0.04, 0.05))
            )
            items += [
                fill_path(colour, solid, opacity),
                stroke_path("hazard_black", solid, 0.025, 0.6 * opacity),
            ]
        items.append(
            stroke_path(
                "hazard_black" if style.colour == "white" else "hazard_white", details, 0.03, 0.6
            )
        )
    return create_stamp(f"hazard-{name}-{variant}", items, 2.4)
