"""Lay out a facility as a cross-section."""

from hullplan.layout.section.cutaway import lay_out_section

__all__ = ["lay_out_section"]
