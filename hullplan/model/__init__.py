"""Frozen structs that every stage shares, and each audience's view of them."""
