"""The checks of ships."""
