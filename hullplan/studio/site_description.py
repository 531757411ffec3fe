"""JSON descriptions of a site for the page: its sheets, dice and selectable entities."""

from collections.abc import Iterator

import shapely

from hullplan.fonts.coverage import list_character_warnings
from hullplan.geometry.points import Point, Ring
from hullplan.kinds import get_site_kind
from hullplan.model.base import FrozenStruct
from hullplan.model.marks import Mark
from hullplan.model.site import Connector, Level, Opening, Site, Space
from hullplan.pipeline.generation.generator import collect_site_symbols
from hullplan.storage.slug import create_slug

_SECURITY_COLOURS = (None, "green", "orange", "red")
_NO_HAZARD: dict[str, object] = {"look": "none", "name": "", "text": ""}
_HIT_RADIUS = 0.4  # squares around a door or mark in which a click selects it
_CHARACTER_WIDTH, _MAX_LINE_LENGTH = 0.35, 24  # roughly, for the width of a label


def summarize_site(site_id: str, site: Site) -> dict[str, object]:
    sheets = [{"id": figure.id, "name": figure.name, "kind": "figure"} for figure in site.figures]
    sheets += [{"id": lv.id, "name": lv.name, "kind": lv.kind} for lv in site.levels]
    floors = [level for level in site.levels if level.kind == "floor"]
    kind = get_site_kind(site.programme.kind)
    is_overview_first = site.figures and kind.shows_figure_first
    initial_sheet = (
        site.figures[0] if is_overview_first else max(floors or site.levels, key=_count_rooms)
    )
    return {
        "id": site_id,
        "name": site.name,
        "slug": create_slug(site.name),
        "kind": site.programme.kind,
        "seed": site.brief.seed,
        "facts": site.programme.facts,
        "ruined": site.is_ruined,
        "waived": site.waived,
        "warnings": list_character_warnings(site),
        "sheets": sheets,
        "first": initial_sheet.id,
        "dice": kind.generator.describe_dice(site),
    }


def _count_rooms(level: Level) -> int:
    return sum(space.kind == "room" for space in level.spaces)


class SelectableEntity(FrozenStruct, frozen=True, kw_only=True):
    """An entity that can be clicked on the page. The field names are sent as JSON keys."""

    id: str
    type: str  # the field by which operations name it: room, door, piece, mark or entry
    kind: str
    name: str
    outline: Ring
    at: Point
    rooms: tuple[str, ...] = ()  # the spaces that it is in or between
    number: int | None = None
    detail: str = ""
    # Current values, keyed by the operation that changes them.
    values: dict[str, dict[str, object]] = {}  # noqa: RUF012 (msgspec copies it)


def iter_selectables(site: Site, level: Level) -> Iterator[SelectableEntity]:
    """Yield the selectable entities of `level` in z-order. A click selects the last match."""
    spaces, symbols = {space.id: space for space in level.spaces}, collect_site_symbols(site)
    yield from map(_describe_space, level.spaces)
    for prop in sorted(level.props, key=lambda p: -p.compute_footprint(symbols[p.symbol]).area):
        symbol = symbols[prop.symbol]
        yield SelectableEntity(
            id=prop.id,
            type="piece",
            kind="furniture",
            name=symbol.name,
            outline=_extract_ring(prop.compute_footprint(symbol)),
            at=prop.position,
            rooms=(prop.space,) if prop.space else (),
            detail=f"{symbol.size[0] * prop.scale:.2g} × {symbol.size[1] * prop.scale:.2g} squares",
            values={
                "move-furniture": {
                    "at": prop.position,
                    "turn": prop.rotation_degrees,
                    "mirror": prop.mirror,
                }
            },
        )
    yield from (
        _describe_opening(opening, spaces) for opening in level.openings if opening.kind != "open"
    )
    yield from map(_describe_connector, level.connectors)
    for mark in level.marks:
        yield SelectableEntity(
            id=mark.id,
            type="mark",
            kind=mark.kind,
            name=mark.text,
            outline=_extract_ring(_compute_mark_hit_box(mark)),
            at=mark.position,
            rooms=(mark.space,) if mark.space else (),
            values={
                "change-mark": {"text": mark.text, "at": mark.position, "players": not mark.secret}
            },
        )


def _extract_ring(polygon: shapely.Geometry) -> Ring:
    points = shapely.get_coordinates(polygon).round(3).tolist()
    return tuple((x, y) for x, y in points[:-1])


def _compute_mark_hit_box(mark: Mark) -> shapely.Polygon:
    (x, y), half_height = mark.position, 1.5 * _HIT_RADIUS
    character_count = min(len(mark.text), _MAX_LINE_LENGTH) if mark.kind == "label" else 0
    half_width = max(half_height, character_count * _CHARACTER_WIDTH / 2)
    return shapely.box(x - half_width, y - half_height, x + half_width, y + half_height)


def _describe_space(space: Space) -> SelectableEntity:
    polygon = space.to_polygon()
    interior_point = polygon.point_on_surface()
    values: dict[str, dict[str, object]] = {"rename-room": {"name": space.name}}
    if space.kind == "room":
        values["set-purpose"] = {"purpose": space.purpose}
    hazard = space.hazard
    values["set-hazard"] = (
        {"look": hazard.style, "name": hazard.name, "text": hazard.text} if hazard else _NO_HAZARD
    )
    values |= {"describe": {"text": space.description}, "note": {"text": space.note}}
    zones = "1 zone" if len(space.zones) == 1 else f"{len(space.zones)} zones"
    return SelectableEntity(
        id=space.id,
        type="room",
        kind=space.kind,
        name=space.name,
        outline=space.outline,
        at=(round(interior_point.x, 2), round(interior_point.y, 2)),
        number=space.key,
        detail=f"{polygon.area:.0f} squares · {zones}",
        values=values,
    )


def _describe_opening(opening: Opening, spaces: dict[str, Space]) -> SelectableEntity:
    sides = [spaces[side].name if side else "Outside" for side in opening.spaces]
    states = [
        name for name, is_set in (("secret", opening.secret), ("locked", opening.locked)) if is_set
    ]
    kind = "bay door" if opening.kind == "bay" else opening.kind
    settings: dict[str, object] = {
        "kind": opening.kind,
        "security": _SECURITY_COLOURS[opening.security],
        "locked": opening.locked,
        "secret": opening.secret,
    }
    return SelectableEntity(
        id=opening.id,
        type="door",
        kind=kind,
        name=" ".join([*states, kind]).capitalize(),
        outline=_extract_ring(
            shapely.LineString(opening.endpoints).buffer(_HIT_RADIUS, cap_style="flat")
        ),
        at=opening.midpoint,
        rooms=tuple(side for side in opening.spaces if side),
        detail=" to ".join(sides),
        values={"set-door": settings} if opening.is_door else {},
    )


def _describe_connector(connector: Connector) -> SelectableEntity:
    return SelectableEntity(
        id=connector.id,
        type="entry",
        kind=connector.kind,
        name="Vent entry" if connector.kind == "vent" else connector.kind.capitalize(),
        outline=_extract_ring(connector.to_polygon()),
        at=connector.position,
        rooms=(connector.space,),
        detail=connector.label,
    )
