"""The sector exits that links create, and the entrances from the surface (F21)."""

from hullplan.geometry.points import Point
from hullplan.model.facility import CompassSide, SectorExit
from hullplan.rules.facility.drop import SectorDie
from hullplan.rules.facility.links import SectorLinkBuilder
from hullplan.rules.facility.tables import load_facility_catalogue
from hullplan.rules.tables import Roller

PUBLIC_FRONT_ROW = 18
MAX_SHAFT_OFFSET = 20  # in x, between sectors joined by a straight shaft
MAX_RAMP_DROP = 26  # a steep horizontal link that drops more exits through the floor
MAX_SIDE_EXIT_SLOPE = 0.8  # sectors are wide, so a diagonal exits through the floor


def create_entrances(
    sectors: list[SectorDie], sheet_size: Point, roller: Roller
) -> list[SectorLinkBuilder]:
    """Return a surface link for the top sector and for each public front in the top third (F21)."""
    links = []
    for sector in sectors:
        if sector.number == 1 or (
            sector.row == PUBLIC_FRONT_ROW and sector.die.y < sheet_size[1] / 3
        ):
            roller.log_result("F21", "Entrance", sector.title)
            links.append(SectorLinkBuilder([sector], "Entrance", "elevator", "entrance"))
    return links


def create_exits(link: SectorLinkBuilder, link_id: str) -> list[SectorExit]:
    """Return one exit for each endpoint of `link`, in the same order."""
    ids = [f"sector-{endpoint.number:02}-{link_id}" for endpoint in link.endpoints]
    exits = []
    for index, (endpoint, side) in enumerate(
        zip(link.endpoints, _compute_exit_sides(link), strict=True)
    ):
        is_passable = link.style != "stub" and (link.style != "zipline" or index == 0)
        exits.append(
            SectorExit(
                id=ids[index],
                kind=link.kind,
                side=side,
                destination_ids=tuple(
                    other for other in ids if is_passable and other != ids[index]
                ),
                label=_format_exit_label(link, endpoint, side),
                detail=link.name,
                clearance=link.clearances.get(endpoint.number),
                is_entrance=link.style == "entrance",
            )
        )
    return exits


def _compute_exit_sides(link: SectorLinkBuilder) -> list[CompassSide]:
    """Return the side of its sector on which each endpoint of `link` has its exit."""
    if link.style == "entrance":
        return ["north"]
    if link.shaft_x is not None:
        return ["east" if endpoint.die.x < link.shaft_x else "west" for endpoint in link.endpoints]
    upper, lower = (endpoint.position for endpoint in link.endpoints[:2])
    if link.axis == "vertical":
        is_offset = abs(upper[0] - lower[0]) > MAX_SHAFT_OFFSET
        return [
            "south",
            _compute_facing_side(lower, upper, is_horizontal=True) if is_offset else "north",
        ]
    if link.axis == "horizontal" and lower[1] - upper[1] > max(
        MAX_RAMP_DROP, MAX_SIDE_EXIT_SLOPE * abs(upper[0] - lower[0])
    ):
        return ["south", _compute_facing_side(lower, upper, is_horizontal=True)]
    is_horizontal = link.axis == "horizontal" or link.style in (
        "infested",
        "submarine",
        "portal",
        "zipline",
    )
    is_horizontal = is_horizontal and (
        link.kind != "anomaly" or abs(upper[0] - lower[0]) > 1.5 * MAX_SHAFT_OFFSET
    )
    midpoint = (upper[0] + lower[0]) / 2, (upper[1] + lower[1]) / 2
    extra_sides = [
        _compute_facing_side(endpoint.position, midpoint, is_horizontal=False)
        for endpoint in link.endpoints[2:]
    ]
    return [
        _compute_facing_side(upper, lower, is_horizontal),
        _compute_facing_side(lower, upper, is_horizontal),
        *extra_sides,
    ]


def _compute_facing_side(start: Point, target: Point, is_horizontal: bool) -> CompassSide:
    """Return the side of `start` that faces `target`; only east or west if `is_horizontal`."""
    dx, dy = target[0] - start[0], target[1] - start[1]
    if is_horizontal or abs(dy) <= MAX_SIDE_EXIT_SLOPE * abs(dx):
        return "east" if dx > 0 else "west"
    return "south" if dy > 0 else "north"


def _format_exit_label(link: SectorLinkBuilder, endpoint: SectorDie, side: CompassSide) -> str:
    """Return an exit's sign. An anomaly is labelled as a hall or stairwell, as in the directory."""
    if link.style == "entrance":
        return "Elevator to the surface"
    others = [other for other in link.endpoints if other is not endpoint]
    if link.style == "sector-elevator":
        return f"Sector Elevator to {', '.join(f'{other.number:02}' for other in others)}"
    if link.style == "stub" or endpoint in link.endpoints[2:]:
        return "No entry"
    public_kind = "hall" if side in ("east", "west") else "stairwell"
    sign = load_facility_catalogue().signs[public_kind if link.kind == "anomaly" else link.kind]
    if link.line:
        sign = f"{sign} {link.line}"
    return f"{sign} to {others[0].title}"
