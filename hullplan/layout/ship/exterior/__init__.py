"""A ship's exterior art: the top view of each hull family, and the side view."""
