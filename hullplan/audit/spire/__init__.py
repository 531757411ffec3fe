"""The checks of stations."""
