"""Rolling of a die-drop facility (F1 to F21)."""

from hullplan.rules.facility.programme import roll_facility

__all__ = ["roll_facility"]
