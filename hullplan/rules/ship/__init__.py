"""Rolling of a ship's programme (S1 to S18)."""

from hullplan.rules.ship.programme import build_link_diagram, roll_ship

__all__ = ["build_link_diagram", "roll_ship"]
