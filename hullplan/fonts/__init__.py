"""Font loading and text measurement, with a fallback font for each character."""

from hullplan.fonts.face import BUILT_IN_FACES, FontFace
from hullplan.fonts.font_set import (
    FontConfig,
    FontRole,
    FontSet,
    load_font_set,
    normalize_display_text,
)

__all__ = [
    "BUILT_IN_FACES",
    "FontConfig",
    "FontFace",
    "FontRole",
    "FontSet",
    "load_font_set",
    "normalize_display_text",
]
