"""Queries on the levels above and below a level. Levels of different areas are unrelated."""

from hullplan.model.base import World
from hullplan.model.site import Connector, Level
from hullplan.model.view import View

VERTICAL_CONNECTOR_KINDS = ("stair", "ladder", "hatch", "lift")


def resolve_setting(view: View, level: Level) -> World:
    """Return the surroundings of `level`: the view's world, or "underground" for a basement.

    In space a basement is an ordinary deck.
    """
    return "underground" if level.kind == "basement" and view.world != "space" else view.world


def list_stacked_levels(view: View, level: Level) -> list[Level]:
    """Return the levels in the same area as `level`, highest first."""
    stack = (other for other in view.levels if other.area == level.area)
    return sorted(stack, key=lambda other: -other.height)


def find_vented_floors(view: View, level: Level) -> list[Level]:
    """Return the floors that the vent level `level` opens into; empty for other kinds of level."""
    return [
        floor
        for floor in list_stacked_levels(view, level)
        if level.kind == "vents" and floor.kind == "floor" and 0 < level.height - floor.height < 1
    ]


def find_decks_below(view: View, level: Level) -> list[Level]:
    """Return the decks whose roofs are visible from `level` in space, nearest first.

    The result is the same for every audience.
    """
    if view.world != "space" or level.kind == "vents":
        return []
    return [
        deck
        for deck in list_stacked_levels(view, level)
        if deck.kind == "floor" and not deck.secret and deck.height < level.height
    ]


def has_floor_sign(view: View, connector: Connector) -> bool:
    """Return whether the label of `connector` is painted on the floor, for every audience."""
    return view.world == "space" and bool(connector.label.strip()) and not connector.secret
