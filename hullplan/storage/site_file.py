"""Encode and decode the site file: JSON with a format number."""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from hullplan.model.errors import InputError
from hullplan.model.site import SITE_FORMAT, Site
from hullplan.storage.files import decode_text, read_bytes
from hullplan.storage.migration import migrate_format_1
from hullplan.storage.validation import describe_json_error

MAX_SITE_BYTES = 64_000_000
DAMAGED_FILE_FIX = "Correct it, restore a copy, or roll the site again from its seed."


class _SiteFileHeader(msgspec.Struct):
    format: int


def encode_site(site: Site) -> bytes:
    """Return `site` as JSON with one line for each entity, so that it can be diffed."""
    text = msgspec.json.encode(site)
    return text.replace(b'{"id"', b'\n{"id"').replace(b'{"rule"', b'\n{"rule"') + b"\n"


def format_site_schema() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | msgspec.json.schema(Site)
    return msgspec.json.format(msgspec.json.encode(schema).decode())


def normalize_site(site: Site) -> Site:
    """Return `site` after a JSON round trip (0 becomes 0.0), so it draws as its file does."""
    return msgspec.json.decode(msgspec.json.encode(site), type=Site)


def is_same_site(first: Site, second: Site) -> bool:
    """Return whether the two sites are equal apart from `hullplan_version`."""
    return normalize_site(
        replace(first, hullplan_version=second.hullplan_version)
    ) == normalize_site(second)


def read_site(path: Path) -> Site:
    return decode_site(read_bytes(path, MAX_SITE_BYTES), path)


def decode_site(content: bytes, path: Path | None) -> Site:
    text = decode_text(content, path).encode()
    try:
        version = msgspec.json.decode(text, type=_SiteFileHeader).format
        if version > SITE_FORMAT:
            problem = f"has format {version}, and this hullplan reads up to {SITE_FORMAT}"
            raise InputError(problem, "Upgrade hullplan to open it.", path)
        if version < 1:
            raise InputError(f"is damaged: there is no format {version}", DAMAGED_FILE_FIX, path)
        site = msgspec.json.decode(text, type=Site)
    except (msgspec.DecodeError, RecursionError):
        cause = describe_json_error(text, Site)
        raise InputError(
            f"is damaged, or is not a site file: {cause}", DAMAGED_FILE_FIX, path
        ) from None
    return migrate_format_1(site) if version == 1 else site
