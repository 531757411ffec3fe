"""Furniture: symbols, the kits that arrange them, and their placement."""
