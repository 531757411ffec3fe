"""Map themes: five built-in TOML files, and user-defined files that extend them."""

from hullplan.themes.loader import BUILT_IN_THEMES, load_theme
from hullplan.themes.theme import Theme

__all__ = ["BUILT_IN_THEMES", "Theme", "load_theme"]
