"""Names that are safe in any file system and any virtual tabletop."""

import re
import unicodedata
import zlib

_MAX_SLUG_LENGTH = 28
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


def _transliterate_to_ascii(text: str) -> str:
    if text.isascii():
        return text
    from anyascii import anyascii  # slow to import

    return anyascii(text)


def create_slug(name: str) -> str:
    """Return a short ASCII form of `name` without dots, with a hash suffix if that is lossy."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    hyphenated_name = "-".join(name.lower().replace("'", "").replace("-", " ").split())
    text = re.sub(r"[^a-z0-9]+", "-", _transliterate_to_ascii(hyphenated_name).lower())
    # Tabletops read "30x20" anywhere in a name as the size of the grid.
    text = re.sub(r"(?<=\d)x(?=\d)", "-", text)[:_MAX_SLUG_LENGTH].strip("-")
    if text and text == hyphenated_name and not _WINDOWS_DEVICE.fullmatch(text):
        return text
    return f"{text or 'site'}-{zlib.crc32(name.encode(errors='replace')) % 0x10000:04x}"
