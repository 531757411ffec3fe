"""Legend entries for the symbols on one plan. Each sample fits the box (0, 0, 2, 1)."""

from typing import get_args

from hullplan.fonts import load_font_set
from hullplan.geometry.edges import Edge
from hullplan.geometry.paths import create_line_path, create_rect_path
from hullplan.model.base import SecurityLevel
from hullplan.model.floor_features import FloorFeatureKind
from hullplan.model.marks import MarkKind
from hullplan.model.site import Level
from hullplan.model.strings import format_string
from hullplan.model.view import View
from hullplan.render.drawing import Group, Item, Stamp, StampInstance
from hullplan.render.plan.breach import create_breach_stamp
from hullplan.render.plan.connectors import (
    create_connector_stamp,
    create_direction_stamp,
    list_vertical_directions,
)
from hullplan.render.plan.floor_features import draw_feature_sample
from hullplan.render.plan.floors import compute_zone_boundaries
from hullplan.render.plan.hazards import draw_hazard_sample
from hullplan.render.plan.marks import (
    collect_sealed_door_ids,
    create_lock_stamp,
    create_mark_stamp,
    create_sealed_stamp,
    create_secret_stamp,
    create_secured_leaf_stamp,
    create_security_stamp,
)
from hullplan.render.plan.ruin.layers import build_ruin_legend_entries
from hullplan.render.plan.scene import PlanOptions, PlanScene
from hullplan.render.plan.underbelly import (
    create_duct_hatch_stamp,
    create_tick_path,
    create_vent_entry_stamp,
    draw_floor_outline,
    find_basement_below,
    find_vents_above,
)
from hullplan.render.plan.walls import create_door_stamp
from hullplan.render.text_layout import draw_clearance_sign
from hullplan.themes import Theme

_LegendEntry = tuple[str, list[Item]]

_SAMPLE_LINE = create_line_path((0.1, 0.5), (1.9, 0.5))
# In legend order.
_SECURITY_LEVELS: tuple[SecurityLevel, ...] = (1, 2, 3)
_DOOR_KINDS = ("door", "bulkhead", "airlock", "bay", "window")
_CONNECTOR_KINDS = ("stair", "lift", "ladder", "hatch", "tram", "shuttle", "passage", "portal")


def build_legend_entries(
    view: View, level: Level, theme: Theme, options: PlanOptions
) -> list[tuple[str, tuple[Item, ...]]]:
    """Return a (label, sample items) pair for each symbol that the plan of `level` uses."""
    scene = PlanScene(view, level, theme)
    painter = scene.painter
    entries = _build_door_entries(scene)
    if options.zones and not compute_zone_boundaries(level).is_empty:
        entries.append((format_string("legend.zone_limit"), painter("zone", _SAMPLE_LINE)))
    if options.vents or level.kind == "vents":
        entries += _build_vent_entries(scene)
    feature_kinds = {feature.kind for space in level.spaces for feature in space.features}
    entries += [
        (format_string(f"floor_feature.{kind}"), draw_feature_sample(painter, kind))
        for kind in get_args(FloorFeatureKind)
        if kind in feature_kinds
    ]
    entries += _build_connector_entries(scene) + _build_content_entries(scene)
    if any(space.damage for space in level.spaces):
        entries += build_ruin_legend_entries(scene)
    if options.ghost and (basement := find_basement_below(scene)):
        tunnel = Group(tuple(painter("ghost_run", create_line_path((0.2, 1), (3.8, 1)))), scale=0.5)
        entries.append((format_string("legend.tunnel_below"), [tunnel]))
        if any(space.kind == "room" for space in basement.spaces):
            entries.append(
                (
                    format_string("legend.room_below"),
                    painter("ghost", create_rect_path(0.2, 0.2, 1.8, 0.8)),
                )
            )
    if draw_floor_outline(scene):
        if view.world == "space":
            string_id = "legend.deck_above" if level.kind == "basement" else "legend.deck_below"
        elif level.kind == "basement":
            string_id = "legend.building_above"
        else:
            string_id = "legend.building_below"
        entries.append((format_string(string_id), painter("faint", _SAMPLE_LINE)))
    return [(name, tuple(items)) for name, items in entries]


def _centre_stamps(*stamps: Stamp) -> list[Item]:
    return [StampInstance(stamp, (1, 0.5)) for stamp in stamps]


def _build_door_entries(scene: PlanScene) -> list[_LegendEntry]:
    painter = scene.painter
    doors = [opening for opening in scene.level.openings if opening.is_door]
    plain_door = create_door_stamp(painter, "door", 1.4, 0)
    entries = [
        (
            format_string(f"legend.security.{security}"),
            _centre_stamps(plain_door, create_secured_leaf_stamp(painter, "door", 1.4, security)),
        )
        for security in _SECURITY_LEVELS
        if any(door.security == security for door in doors)
    ]
    # On the referee's plan colour covers each leaf, and only a bulkhead's heavier frame shows.
    kinds = {
        o.kind for o, _, _ in scene.doorways if not o.security or o.kind in ("window", "bulkhead")
    }
    entries += [
        (
            format_string(f"legend.door.{kind}"),
            _centre_stamps(create_door_stamp(painter, kind, 1.4, 0)),
        )
        for kind in _DOOR_KINDS
        if kind in kinds
    ]
    if any(door.secret for door in doors):
        entries.append(
            (format_string("legend.secret_door"), _centre_stamps(create_secret_stamp(painter)))
        )
    sealed_ids = collect_sealed_door_ids(scene)
    if any(door.id in sealed_ids for door in doors):
        entries.append(
            (format_string("legend.sealed"), _centre_stamps(create_sealed_stamp(painter)))
        )
    if any(door.locked and door.id not in sealed_ids for door in doors):
        entries.append((format_string("legend.locked"), _centre_stamps(create_lock_stamp(painter))))
    return entries


def _build_connector_entries(scene: PlanScene) -> list[_LegendEntry]:
    """Return the connector entries.

    If all of one kind lead the same direction, the label names it.
    """
    painter = scene.painter
    entries: list[_LegendEntry] = []
    tagged_directions: dict[str, None] = {}
    for kind in _CONNECTOR_KINDS:
        direction_sets = {
            list_vertical_directions(scene, connector)
            for connector in scene.level.connectors
            if connector.kind == kind
        }
        if not direction_sets:
            continue
        is_long = kind in ("stair", "tram")
        art = create_connector_stamp(painter, kind, (1, 2 if is_long else 1))
        name = format_string(f"legend.connector.{kind}")
        if len(direction_sets) == 1 and scene.level.kind != "vents":  # vent levels share a legend
            (directions,) = direction_sets
            if directions:
                direction = directions[0] if len(directions) == 1 else "both"
                name = format_string(f"legend.directed.{direction}", connector=name)
        else:
            tagged_directions |= dict.fromkeys(
                direction for directions in sorted(direction_sets) for direction in directions
            )
        entries.append((name, [StampInstance(art, (1, 0.5), 90 if is_long else 0)]))
    entries += [
        (
            format_string(f"legend.leads.{direction}"),
            [StampInstance(create_direction_stamp(painter, (direction,)), (1, 0.5), scale=1.5)],
        )
        for direction in tagged_directions
    ]
    if any(connector.clearance is not None for connector in scene.level.connectors):
        sign = draw_clearance_sign(load_font_set(scene.theme.fonts), "#", (1, 0.5), 0.56)
        entries.append((format_string("legend.clearance"), list(sign)))
    return entries


def _build_content_entries(scene: PlanScene) -> list[_LegendEntry]:
    """Return the entries for marks, breaches and hazards."""
    painter, level = scene.painter, scene.level
    kinds = {mark.kind for mark in level.marks}
    entries: list[_LegendEntry] = [
        (format_string(f"mark.{kind}"), _centre_stamps(create_mark_stamp(painter, kind)))
        for kind in get_args(MarkKind)
        if kind in kinds and kind not in ("label", "breach")
    ]
    if "breach" in kinds:
        entries.append(
            (
                format_string("mark.breach"),
                [StampInstance(create_breach_stamp(painter, 0.5), (0.8, 0.5), scale=0.4)],
            )
        )
    hazards = (*level.hazards, *(space.hazard for space in level.spaces if space.hazard))
    hazard_names = {hazard.style: hazard.name for hazard in hazards}
    return entries + [
        (name, draw_hazard_sample(painter, style)) for style, name in hazard_names.items()
    ]


def _build_vent_entries(scene: PlanScene) -> list[_LegendEntry]:
    painter = scene.painter
    entries: list[_LegendEntry] = []
    if vent_level := find_vents_above(scene):
        duct = painter("duct", create_line_path((0.125, 0.5), (1.9, 0.5)))
        entries.append((format_string("legend.air_duct"), duct))
        if any(opening.kind == "open" for opening in vent_level.openings):
            boundary_tick = painter("vent_line", create_tick_path(Edge((1, 0), (1, 1))))
            entries.append((format_string("legend.crawl_zone_limit"), duct + boundary_tick))
        if hatch_grades := [o.security for o in vent_level.openings if o.is_door and o.security]:
            entries.append(
                (
                    format_string("legend.duct_hatch"),
                    duct + _centre_stamps(create_duct_hatch_stamp(painter, max(hatch_grades))),
                )
            )
    if any(connector.kind == "vent" for connector in scene.level.connectors):
        entries.append(
            (format_string("legend.vent_entry"), _centre_stamps(create_vent_entry_stamp(painter)))
        )
    if entry_grades := [
        connector.security for connector in scene.level.connectors if connector.security > 1
    ]:
        entries.append(
            (
                format_string("legend.secure_entry"),
                _centre_stamps(create_security_stamp(painter, max(entry_grades))),
            )
        )
    return entries
