"""Spire stations: stacks of level plans round a core, joined by bridges."""
