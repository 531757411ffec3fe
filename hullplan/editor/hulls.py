"""Updates to the hull and frame of a level after floor is added or removed."""

import itertools
from collections.abc import Iterator

import shapely
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from hullplan.editor.site_editor import SiteEditor
from hullplan.geometry.paths import CLOSE, END_SUBPATH, Path
from hullplan.geometry.points import Point
from hullplan.geometry.rects import Rect
from hullplan.layout.passes.hull import compute_extended_hull, compute_reduced_hull
from hullplan.model.level_transform import transform_level
from hullplan.model.site import HullShell, Level
from hullplan.model.symbol import SymbolPart
from hullplan.model.view import compute_texture_seed


def _replace_hull(editor: SiteEditor, level: Level, hull: tuple[HullShell, ...]) -> None:
    _freeze_texture(editor)
    editor.update_level(level.id, hull=hull)


def _freeze_texture(editor: SiteEditor) -> None:
    """Store the site's current texture value, so that a change of hull does not alter it."""
    editor.site = replace(editor.site, texture=compute_texture_seed(editor.site))


def extend_hull(editor: SiteEditor, level_id: str, floor: BaseGeometry) -> None:
    """Extend the hull around the new `floor`, and remove the windows and props that it covers."""
    level = editor.get_level(level_id)
    old_hull = level.compute_hull_shape()
    if editor.site.programme.world != "space":
        _replace_hull(editor, level, compute_extended_hull(level, floor))
    added_area = (editor.get_level(level_id).compute_hull_shape() - old_hull).buffer(-0.02) | floor
    blocked_windows = [
        window
        for window in level.openings
        if window.kind == "window"
        and (shapely.LineString(window.endpoints).buffer(1.9, cap_style="flat") & added_area).area
        > 0.05
    ]
    outdoor_props = (prop for prop in level.props if prop.space is None)
    covered_props = [
        p
        for p in outdoor_props
        if added_area.dwithin(p.compute_footprint(editor.symbols[p.symbol]), 0.2)
    ]
    editor.remove_entities(level_id, [*blocked_windows, *covered_props])
    editor.update_level(level_id, inboard=_remove_covered_machinery(level.inboard, floor))


def shrink_hull(editor: SiteEditor, level_id: str, floor: BaseGeometry) -> None:
    """Shrink the hull where `floor` was removed, except in space or under a duct."""
    level = editor.get_level(level_id)
    vents = editor.find_layer("vents", level)
    duct_overlaps = ((duct.to_polygon() & floor).area for duct in (vents.spaces if vents else ()))
    if editor.site.programme.world == "space" or any(duct_overlaps) or not level.spaces:
        return
    _replace_hull(editor, level, compute_reduced_hull(level, floor))


def _iter_subpaths(path: Path) -> Iterator[Path]:
    end_indices = [n + 1 for n, step in enumerate(path) if step in (CLOSE, END_SUBPATH)]
    return (path[a:b] for a, b in itertools.pairwise([0, *end_indices, len(path)]) if b > a)


def _remove_covered_machinery(
    parts: tuple[SymbolPart, ...], floor: BaseGeometry
) -> tuple[SymbolPart, ...]:
    """Return the inboard machinery `parts` without the subpaths that `floor` covers."""
    subpaths = [
        (n, subpath) for n, part in enumerate(parts) for subpath in _iter_subpaths(part.path)
    ]
    points = ([step[-2:] for step in subpath if len(step) > 1] for _, subpath in subpaths)
    shapes = [shapely.MultiPoint(corners).convex_hull for corners in points]
    covered_shapes = [shape for shape in shapes if shape.intersects(floor)]
    removal_mask = (
        shapely.intersects(shapely.union_all(covered_shapes), shapes)
        if covered_shapes
        else [False] * len(shapes)
    )
    paths: dict[int, Path] = {}
    for (n, subpath), is_removed in zip(subpaths, removal_mask, strict=True):
        if not is_removed:
            paths[n] = paths.get(n, ()) + subpath
    return tuple(SymbolPart(parts[n].role, path) for n, path in paths.items())


def expand_frame(editor: SiteEditor, area: str, frame: Rect) -> None:
    """Give the levels of `area` the larger `frame`, whose left and top may be negative."""
    _freeze_texture(editor)
    levels = (
        _expand_level_frame(lv, frame) if lv.area == area else lv for lv in editor.site.levels
    )
    editor.site = replace(editor.site, levels=tuple(levels))


def _expand_level_frame(level: Level, frame: Rect) -> Level:
    def translate_point(point: Point) -> Point:
        """Translate `point`. A track or tunnel that ends on the map's edge stays on it."""
        x = {0.0: frame.left, level.frame[0]: frame.right}.get(point[0], point[0])
        y = {0.0: frame.top, level.frame[1]: frame.bottom}.get(point[1], point[1])
        return round(x - frame.left, 3), round(y - frame.top, 3)

    return transform_level(level, (frame.width, frame.height), translate_point)
