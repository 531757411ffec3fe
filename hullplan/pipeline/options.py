"""The drawing options, each defined once, and the parsing of keywords into option structs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta
from msgspec.structs import fields

from hullplan.model.base import FrozenStruct
from hullplan.model.brief import OptionalText, TextList
from hullplan.model.errors import ErrorCollector, InputError, format_suggestion
from hullplan.storage.files import convert_input, normalize_key
from hullplan.storage.shorthand import expand_shorthand

StructT = TypeVar("StructT", bound=msgspec.Struct)

MAX_OPTION_LENGTH = 20_000  # characters in one value or list


class TrueScaleOptions(FrozenStruct, frozen=True, kw_only=True):
    """The print options, which also apply to a retouched SVG."""

    paper: Annotated[str, Meta(description="a4, letter, a3 or tabloid.")] = "a4"
    square: Annotated[
        OptionalText, Meta(description="Tiles: a square, as in 25mm. Default: 1in.")
    ] = None
    sheets: Annotated[
        int | None, Meta(description="Tiles: at most so many a level, smaller if need be.")
    ] = None
    poster: Annotated[bool, Meta(description="Tiles: one large page a level instead.")] = False
    ground: Annotated[bool, Meta(description="Tiles: the ground outside too.")] = False


class RenderOptions(TrueScaleOptions, frozen=True, kw_only=True):
    """The options that select a pack's files and how they are drawn."""

    as_: Annotated[
        TextList,
        Meta(
            description="svg, pdf, png, key (the default); webp, jpg, uvtt, foundry, roll20, tiles."
        ),
    ] = msgspec.field(default=(), name="as")
    theme: Annotated[
        OptionalText,
        Meta(description="A theme's name or file. Default: ink on paper, deck for images."),
    ] = None
    for_: Annotated[TextList, Meta(description="gm or player. Default: both.")] = msgspec.field(
        default=(), name="for"
    )
    level: Annotated[TextList, Meta(description="Only these levels, as in main,vents.")] = ()
    px: Annotated[int | None, Meta(description="Pixels to a square. Default: 100, 70 or 50.")] = (
        None
    )
    grid: Annotated[
        bool | None, Meta(description="The grid. Default: on paper, not in images.")
    ] = None
    zones: Annotated[bool, Meta(description="Zone limits.")] = True
    ghost: Annotated[bool, Meta(description="The sub-basement, faint on the referee's floor.")] = (
        True
    )
    names: Annotated[bool, Meta(description="Room names on the map.")] = False
    live_text: Annotated[bool, Meta(description="Editable text in SVG, not outlines.")] = False
    cutouts: Annotated[
        TextList, Meta(description="Tiles: only these rooms, to cut out, as in 3,7,medbay or all.")
    ] = ()


def normalize_keywords(
    keywords: Mapping[str, object], *struct_types: type[msgspec.Struct], file: Path | None = None
) -> dict[str, object]:
    """Return `keywords` under their maps.toml names, without those that are None.

    Raise InputError for those that are unknown to, or invalid for, `struct_types`.
    """
    known_keys = [
        field.encode_name for struct_type in struct_types for field in fields(struct_type)
    ]
    normalized_keywords = expand_shorthand(
        {normalize_key(key).rstrip("_"): value for key, value in keywords.items()}
    )
    errors = ErrorCollector(file)
    for key in normalized_keywords:
        if key not in known_keys:
            errors.errors.append(
                InputError(f'"{key}" is not a known option', format_suggestion(key, known_keys))
            )
    explicit_keywords = {
        key: value for key, value in normalized_keywords.items() if value is not None
    }
    for struct_type in struct_types:
        with errors.collect_error():
            parse_options(struct_type, explicit_keywords)
    errors.raise_errors()
    return explicit_keywords


def find_explicit_options(keywords: Mapping[str, object]) -> frozenset[str]:
    """Return the drawing options that `keywords` set. An empty list or an off switch sets none."""
    names = {field.encode_name for field in fields(RenderOptions)}
    return frozenset(
        name
        for name, value in keywords.items()
        if name in names
        and value not in ((), [])
        and not (name in ("poster", "ground") and value is False)
    )


def list_changed_options(style: RenderOptions) -> list[str]:
    """Return the maps.toml names of the options of `style` that differ from their defaults."""
    return [f.encode_name for f in fields(style) if getattr(style, f.name) != f.default]


def parse_options(struct_type: type[StructT], keywords: Mapping[str, object]) -> StructT:
    """Return a `struct_type` built from those normalized `keywords` that are its fields."""
    values = {
        field.encode_name: _coerce_value(keywords[field.encode_name], field.type.__origin__)
        for field in fields(struct_type)
        if field.encode_name in keywords
    }
    for name, value in values.items():
        texts = value if isinstance(value, list) else [value]
        if sum(len(text) + 1 for text in texts if isinstance(text, str)) > MAX_OPTION_LENGTH + 1:
            raise InputError(
                f"is over {MAX_OPTION_LENGTH:,} characters long", "Shorten it.", field=name
            )
    return convert_input(values, struct_type, None)


def _coerce_value(value: object, field_type: Any) -> object:
    """Convert an int or a path to text, and one item to a list, as `field_type` requires."""
    if field_type == TextList:
        items = value if isinstance(value, list | tuple) else [value]
        return [_coerce_value(item, str) for item in items]
    if (
        field_type in (str, OptionalText)
        and isinstance(value, int | Path)
        and not isinstance(value, bool)
    ):
        return str(value)
    if field_type not in (str, OptionalText) and isinstance(value, str):
        return value.strip()
    return value
