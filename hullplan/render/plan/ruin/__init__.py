"""Damage and decay on a plan: cracks, drifts, soot, growth and darkness."""
