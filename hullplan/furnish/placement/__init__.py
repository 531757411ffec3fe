"""Placement of furniture in rooms and on open ground, by the steps of a kit."""
