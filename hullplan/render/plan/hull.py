"""Draw a level's solid structure, its plated skin, and the roofs of the decks below it."""

import itertools
import math
from collections.abc import Sequence

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.edges import Edge, extract_edge_rings
from hullplan.geometry.paths import (
    Path,
    convert_to_path,
    create_line_path,
    create_polygon_path,
    join_paths,
)
from hullplan.geometry.polygons import buffer_mitred, extract_parts, mark_near_points
from hullplan.model.site import Level
from hullplan.model.symbol import SymbolPart
from hullplan.render.drawing import Group, Item, StampInstance
from hullplan.render.level_stack import find_decks_below
from hullplan.render.painter import ThemePainter, create_stamp
from hullplan.render.plan.furniture import apply_power_state
from hullplan.render.plan.hull_equipment import build_machinery, draw_hull_fittings
from hullplan.render.plan.materials import draw_material
from hullplan.render.plan.outcrop import draw_outcrop
from hullplan.render.plan.scene import PlanScene
from hullplan.render.plan.silhouettes import EMISSIVE_ROLES, NON_SOLID_ROLES, compute_parts_outline
from hullplan.themes.theme import ThemeElement

HATCH_PITCH = 0.25
SKIN_THICKNESS = 0.5
_OUTLINE_CLOSING_RADIUS = 0.15  # the outboard outline bridges gaps of twice this
HULL_RIB_PITCH = 3  # squares between ribs

_MAX_ROOF_DIMMING = 4  # dimming layers; deeper decks get no darker


def draw_hull(scene: PlanScene) -> list[Item]:
    if scene.hull.is_empty or scene.level.kind == "vents":
        return []
    if scene.level.is_excavated:
        return draw_outcrop(scene)
    painter, solid = scene.painter, convert_to_path(scene.structure)
    rings = (
        extract_edge_rings(scene.hull)
        if scene.level.kind == "floor" or scene.setting == "space"
        else []
    )
    # Plates hide the skin, so there is no need to hatch under them.
    unplated = (
        scene.structure & scene.hull_core
        if rings and painter.has_style("plating")
        else scene.structure
    )
    blocks = [part for part in extract_parts(unplated) if part.area > 0.05]
    machinery = build_machinery(scene, blocks)
    machinery_blocks = [block for group in machinery for block in group.blocks]
    hatched = [
        Group(
            tuple(painter("hatching", create_hatching_path(*block.bounds))),
            clip=convert_to_path(block),
        )
        for block in blocks
        if block not in machinery_blocks
    ]
    bays = [bay for ring in rings for edge in ring for bay in _split_into_bays(edge)]
    outer_face = shapely.line_merge(shapely.difference(scene.hull.boundary, scene.reveals))
    return [
        *draw_outboard(painter, apply_power_state(scene, scene.level.outboard)),
        *(draw_hull_fittings(scene, bays) if scene.setting != "underground" else ()),
        *painter("structure", solid),
        *hatched,
        *(item for group in machinery for item in _draw_inboard(scene, *group)),
        Group(tuple(draw_hull_plates(painter, rings)), clip=solid),
        *painter("hull", convert_to_path(outer_face)),
        *_draw_hull_ribs(scene, bays),
    ]


def draw_outboard(painter: ThemePainter, parts: Sequence[SymbolPart]) -> list[Item]:
    """Draw outboard `parts`, with a heavy outline like the hull's around the solid ones."""
    solid = compute_parts_outline(
        part for part in parts if part.role not in (*NON_SOLID_ROLES, *EMISSIVE_ROLES)
    )
    outline = convert_to_path(
        buffer_mitred(buffer_mitred(solid, _OUTLINE_CLOSING_RADIUS), -_OUTLINE_CLOSING_RADIUS)
    )
    return (
        painter("outboard", outline)
        + painter.paint_parts(parts)
        + painter("outboard_veil", outline)
    )


def _draw_inboard(
    scene: PlanScene, blocks: list[BaseGeometry], parts: Sequence[SymbolPart]
) -> list[Item]:
    """Draw `parts` clipped to `blocks`, dimmed so that they are not mistaken for a room."""
    if not blocks:
        return []
    painter, bays = scene.painter, join_paths(map(convert_to_path, blocks))
    stipple = (
        Group(
            tuple(painter("bilge_dots", create_hatching_path(*b.bounds))), clip=convert_to_path(b)
        )
        for b in blocks
    )
    art = (*painter.paint_parts(parts), *painter("bilge_veil", bays))
    return [*painter("bilge", bays), *stipple, Group(art, clip=bays)]


def create_hatching_path(left: float, top: float, right: float, bottom: float) -> Path:
    """Return diagonal lines across a box, aligned so that they continue between boxes."""
    first, last = math.floor((left + top) / HATCH_PITCH), math.ceil((right + bottom) / HATCH_PITCH)
    sums = [i * HATCH_PITCH for i in range(first, last)]
    spans = [(total, max(left, total - bottom), min(right, total - top)) for total in sums]
    return join_paths(create_line_path((a, total - a), (b, total - b)) for total, a, b in spans)


def _split_into_bays(edge: Edge) -> list[Edge]:
    """Divide `edge` into equal segments about `HULL_RIB_PITCH` long."""
    count = max(1, round(edge.length / HULL_RIB_PITCH))
    step = edge.length / count
    return [
        Edge(edge.compute_point(i * step), edge.compute_point((i + 1) * step)) for i in range(count)
    ]


def draw_hull_plates(painter: ThemePainter, rings: list[list[Edge]]) -> list[Item]:
    """Draw the sloped skin along `rings`.

    Plates that face the light at the upper left are brighter.
    """
    faces: dict[ThemeElement, list[Path]] = {"plating": [], "plating_lit": [], "plating_shaded": []}
    bolts = []
    for ring in rings:
        for previous_edge, edge, next_edge in zip(
            ring[-1:] + ring[:-1], ring, ring[1:] + ring[:1], strict=True
        ):
            facing = math.cos(math.radians(edge.rotation_degrees + 45))
            face_element: ThemeElement = "plating_lit" if facing > 0 else "plating_shaded"
            count = max(1, round(edge.length / HULL_RIB_PITCH * 2))
            outer_distances = [i * edge.length / count for i in range(count + 1)]
            inner_distances = [
                _compute_mitre_inset(previous_edge, edge),
                *outer_distances[1:-1],
                edge.length - _compute_mitre_inset(edge, next_edge),
            ]
            for i in range(count):
                corners = (
                    (outer_distances[i], 0),
                    (outer_distances[i + 1], 0),
                    (inner_distances[i + 1], SKIN_THICKNESS),
                    (inner_distances[i], SKIN_THICKNESS),
                )
                plate = create_polygon_path(edge.compute_point(*corner) for corner in corners)
                faces[face_element if abs(facing) > 0.3 else "plating"].append(plate)
                if outer_distances[1] > 1:
                    positions = (
                        edge.compute_point(outer_distances[i] + 0.3, 0.24),
                        edge.compute_point(outer_distances[i + 1] - 0.3, 0.24),
                    )
                    bolts += [
                        create_line_path((x - 0.002, y), (x + 0.002, y)) for x, y in positions
                    ]
    items = [
        item for element, paths in faces.items() for item in painter(element, join_paths(paths))
    ]
    return items + painter("bolt", join_paths(bolts))


def _compute_mitre_inset(edge: Edge, next_edge: Edge) -> float:
    """Return how much shorter the skin's inner side is at the corner of `edge` and `next_edge`."""
    return SKIN_THICKNESS * max(
        -2, min(2, math.tan(math.radians(next_edge.rotation_degrees - edge.rotation_degrees) / 2))
    )


def _draw_hull_ribs(scene: PlanScene, bays: list[Edge]) -> list[Item]:
    outline = create_polygon_path(
        (
            (-0.1, 0.5),
            (-0.1, 0),
            (-0.22, 0),
            (-0.14, -0.2),
            (0.14, -0.2),
            (0.22, 0),
            (0.1, 0),
            (0.1, 0.5),
        )
    )
    rib = create_stamp("rib", scene.painter("rib", outline), 1)
    # A rib stands only between two bays of one straight face.
    joints = [
        b
        for a, b in itertools.pairwise(bays)
        if a.end == b.start and abs(a.rotation_degrees - b.rotation_degrees) < 1
    ]
    blocked = mark_near_points(
        shapely.union(scene.reveals, scene.outdoor_area), [bay.start for bay in joints], 0.5
    )
    return [
        StampInstance(rib, bay.start, bay.rotation_degrees)
        for bay, is_blocked in zip(joints, blocked, strict=True)
        if not is_blocked
    ]


def draw_lower_decks(scene: PlanScene) -> list[Item]:
    """Draw the roofs of the decks below a level in space, dimmer with depth."""
    painter, covered, drawn_parts = scene.painter, scene.hull, set(scene.level.outboard)
    decks: list[list[Item]] = []
    for deck in find_decks_below(scene.view, scene.level):
        shapely.prepare(covered)
        shells = [shell.to_polygon() for shell in deck.hull]
        roof = shapely.union_all([shell for shell in shells if not covered.covers(shell)])
        # The decks of a ship may each carry the same drives.
        art = [] if drawn_parts.issuperset(deck.outboard) else deck.outboard
        if roof.is_empty and not art:
            continue
        outline = convert_to_path(
            shapely.union(buffer_mitred(roof, 0.05), compute_parts_outline(art))
        )
        items = draw_outboard(painter, apply_power_state(scene, art)) + _draw_roof(
            scene, roof, covered
        )
        items += painter("roof_veil", outline) * min(
            _MAX_ROOF_DIMMING, _count_decks_down(scene.level, deck)
        )
        decks.append(painter("roof_shadow", convert_to_path(roof)) + items)
        covered = shapely.union(covered, roof)
        drawn_parts.update(art)
    return [item for items in reversed(decks) for item in items]


def _count_decks_down(level: Level, deck: Level) -> int:
    return max(1, round(level.height - deck.height))


def _draw_roof(scene: PlanScene, roof: BaseGeometry, covered: BaseGeometry) -> list[Item]:
    if roof.is_empty:
        return []
    painter, outline = scene.painter, convert_to_path(roof)
    top = shapely.difference(buffer_mitred(roof, -SKIN_THICKNESS), covered)
    return [
        *painter("roof", outline),
        *draw_material(scene, "roofing", shapely.buffer(top, 0)),
        Group(tuple(draw_hull_plates(painter, extract_edge_rings(roof))), clip=outline),
        *painter("roof_edge", outline),
    ]
