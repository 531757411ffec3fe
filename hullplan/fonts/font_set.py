"""Measurement and wrapping of text with the faces that will draw it."""

import functools
import re
import unicodedata
from typing import Literal, get_args

from hullplan.fonts.face import FontFace, is_built_in_face, load_face
from hullplan.fonts.symbol_faces import find_symbol_face
from hullplan.model.base import FrozenStruct
from hullplan.model.errors import InputError

FontRole = Literal["title", "body", "bold", "label", "prose", "italic", "strong", "strong_italic"]

# Controls, soft hyphens, joiners, direction marks, variation selectors and non-characters.
_INVISIBLE_PATTERN = re.compile(
    "[\0-\x1f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff\ufffe\uffff]"
)
_WHITESPACE_PATTERN = re.compile(r"[^\S\xa0]")
# Drawn as an equivalent character when no text font has them.
_SUBSTITUTES = {
    "\N{HYPHEN}": "-",
    "\N{NON-BREAKING HYPHEN}": "-",
    "✅": "✔",
    "❌": "✖",
    "❓": "?",
    "➕": "+",
    "➖": "−",
    "💀": "☠",
}
_PLACEHOLDER = "\N{WHITE SQUARE}"  # drawn for a character that no font has
_MAX_LISTED_CHARACTERS = 5

MISSING_CHARACTER_FIX = (
    "Leave it out, or add a TrueType font that has it: put the font beside a theme file "
    'that says [fonts] fallback = ["file.ttf"], and pass that file as the theme.'
)


class FontConfig(FrozenStruct, frozen=True, kw_only=True):
    """The font for each role: the name of a built-in face or the path of a TrueType file."""

    title: str = "play-bold"
    body: str = "play"
    bold: str = "play-bold"
    label: str = "play-bold"
    prose: str = "fira-sans"  # this and the next three set a zine's running text
    italic: str = "fira-sans-italic"
    strong: str = "fira-sans-bold"
    strong_italic: str = "fira-sans-bold-italic"
    fallback: tuple[str, ...] = ()  # tried in order, before Fira Sans


def normalize_display_text(text: str) -> str:
    """Return `text` as it is drawn: NFC, on one line, and without invisible characters."""
    return unicodedata.normalize(
        "NFC", _INVISIBLE_PATTERN.sub("", _WHITESPACE_PATTERN.sub(" ", text))
    )


class FontSet:
    """The faces of a FontConfig, with per-character fallback and cached measurements."""

    def __init__(self, config: FontConfig) -> None:
        self._config = config
        self._load_face = functools.cache(load_face)
        self._get_glyph = functools.cache(self._find_glyph)
        self._measure_ems = functools.lru_cache(maxsize=8192)(self._compute_ems)
        for name in (*(getattr(config, font) for font in get_args(FontRole)), *config.fallback):
            if not is_built_in_face(name):
                self._load_face(name)

    def compute_cap_height(self, font: FontRole, size: float) -> float:
        return self._load_face(getattr(self._config, font)).cap_height * size

    def has_glyphs(self, text: str, font: FontRole) -> bool:
        """Return whether every character of `text` can be drawn without a placeholder."""
        return all(self._get_glyph(character, font) for character in normalize_display_text(text))

    def find_missing_characters(self, text: str) -> str:
        """Return the distinct characters of `text` that would be drawn as a placeholder."""
        # Every font falls back on the other map fonts, so one font stands for all.
        return "".join(
            c for c in dict.fromkeys(normalize_display_text(text)) if not self._get_glyph(c, "body")
        )

    def require_glyphs(self, text: str, field: str) -> None:
        """Raise an InputError about `field` if no font has some character of `text`."""
        if missing := self.find_missing_characters(text):
            line = normalize_display_text(text)
            index = line.index(missing[0])
            excerpt = f', in "{line[max(0, index - 30) : index + 30]}"' if len(line) > 1 else ""
            problem = describe_characters(missing) + excerpt
            raise InputError(problem, MISSING_CHARACTER_FIX, field=field)

    def split_runs(self, text: str, font: FontRole) -> list[tuple[FontFace, str]]:
        """Split `text` into runs of one face, with a placeholder for each missing character."""
        runs: list[tuple[FontFace, str]] = []
        for source_character in normalize_display_text(text):
            glyph = self._get_glyph(source_character, font) or self._get_glyph(_PLACEHOLDER, font)
            assert glyph, "the symbol fonts have the placeholder"
            face, character = glyph
            if runs and runs[-1][0] is face:
                runs[-1] = face, runs[-1][1] + character
            else:
                runs.append((face, character))
        return runs

    def measure_width(self, text: str, font: FontRole, size: float, tracking: float = 0) -> float:
        """Return the width of `text` in the units of `size`.

        `tracking` is in ems, between characters.
        """
        ems, character_count = self._measure_ems(text, font)
        return (ems + tracking * max(character_count - 1, 0)) * size

    def wrap_text(
        self, text: str, font: FontRole, size: float, max_width: float, tracking: float = 0
    ) -> list[str]:
        """Split `text` into lines of at most `max_width`. Only a word wider than that is broken."""
        lines: list[str] = []
        for word in filter(None, normalize_display_text(text).split(" ")):
            if (
                lines
                and self.measure_width(f"{lines[-1]} {word}", font, size, tracking) <= max_width
            ):
                lines[-1] += f" {word}"
            elif self.measure_width(word, font, size, tracking) <= max_width:
                lines.append(word)
            else:
                lines.append(word[0])
                for character in word[1:]:
                    fits = (
                        self.measure_width(lines[-1] + character, font, size, tracking) <= max_width
                    )
                    if fits or unicodedata.combining(character):
                        lines[-1] += character
                    else:
                        lines.append(character)
        return lines

    def _compute_ems(self, text: str, font: FontRole) -> tuple[float, int]:
        """Return the width of `text` in ems, and its number of characters."""
        widths = [
            face.widths[character] for face, run in self.split_runs(text, font) for character in run
        ]
        return sum(widths), len(widths)

    def _find_glyph(self, character: str, font: FontRole) -> tuple[FontFace, str] | None:
        """Return the face that draws `character`, and the character or its substitute."""
        config = self._config
        default_fallback = "fira-sans" if font in ("body", "prose", "italic") else "fira-sans-bold"
        map_fonts = (config.body, config.bold, config.title, config.label)
        faces = map(
            self._load_face, (getattr(config, font), *config.fallback, default_fallback, *map_fonts)
        )
        face = next((face for face in faces if character in face.widths), None)
        if not face and character in _SUBSTITUTES:
            return self._find_glyph(_SUBSTITUTES[character], font)
        face = face or find_symbol_face(character)
        return (face, character) if face else None


def describe_characters(characters: str) -> str:
    """Return the problem statement for `characters`, which no font has."""
    descriptions = []
    for character in characters[:_MAX_LISTED_CHARACTERS]:
        code = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
        descriptions.append(f'"{character}" ({code})' if character.isprintable() else code)
    unlisted_count = len(characters) - len(descriptions)
    suffix = f" or {unlisted_count} more" if unlisted_count else ""
    return f"no loaded font has {', '.join(descriptions)}{suffix}"


@functools.cache
def load_font_set(config: FontConfig) -> FontSet:
    return FontSet(config)
