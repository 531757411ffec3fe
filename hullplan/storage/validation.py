"""Explain why msgspec rejected a value: each invalid field, its value and the expected type."""

import datetime
import itertools
import json
import re
from collections.abc import Iterator, Mapping
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import msgspec
from msgspec import inspect

from hullplan.model.errors import MAX_LISTED_ERRORS, InputError, combine_errors, format_suggestion

_MAX_VALUE_LENGTH = 60
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_NUMBER_TYPES = (inspect.IntType, inspect.FloatType)


class RenamedTable(dict[str, Any]):
    """A table with normalized keys. `source_keys` maps each to the key that the user wrote."""

    def __init__(self, table: Mapping[str, Any], source_keys: Mapping[str, str]) -> None:
        super().__init__(table)
        self.source_keys = dict(source_keys)


def format_value(value: object) -> str:
    """Return `value` in TOML or JSON notation, on one line and truncated."""
    if isinstance(value, list | tuple):
        items = ("[...]" if isinstance(v, list | tuple) else format_value(v) for v in value[:20])
        text = f"[{', '.join(items)}]"
    elif isinstance(value, Mapping):
        text = "{...}" if value else "{}"
    elif isinstance(value, int) and value.bit_length() > 200:
        text = "a number of over 60 digits"
    elif isinstance(value, str | bool | None):
        text = json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()
    elif isinstance(value, int | float | datetime.date | datetime.time):
        text = str(value)
    else:
        text = repr(value)
    return text if len(text) <= _MAX_VALUE_LENGTH else f"{text[: _MAX_VALUE_LENGTH - 3]}..."


def build_validation_error(
    value: object, annotation: Any, field: str = "", *, strict: bool = False
) -> InputError:
    """Return one error that lists the problems of `value`, which `annotation` rejected."""
    errors = _find_errors(value, annotation, field, strict)
    listed_errors = list(itertools.islice(errors, MAX_LISTED_ERRORS + 1))
    return combine_errors(listed_errors or [_build_value_error(value, annotation, field)])


def describe_json_error(content: bytes, annotation: Any) -> str:
    """Return why the JSON in `content` does not decode as `annotation`, with no final period."""
    try:
        value = msgspec.json.decode(content)
        return str(build_validation_error(value, annotation, strict=True)).rstrip(".")
    except RecursionError:
        return "its lists or objects are nested too deeply"
    except UnicodeDecodeError:
        return "it is not UTF-8 text"
    except msgspec.ValidationError:  # the only constraint on untyped JSON
        return "it contains a number that is too large"
    except msgspec.DecodeError as error:
        if not (offset := re.search(r"\(byte (\d+)\)", str(error))):
            return "its JSON ends early" if content.strip() else "it is empty"
        lines = content[: int(offset[1])].decode(errors="ignore").split("\n")
        return f"its JSON has a syntax error (line {len(lines)}, column {len(lines[-1]) + 1})"


def _find_errors(value: object, annotation: Any, field: str, strict: bool) -> Iterator[InputError]:
    """Yield an error for each innermost invalid value. msgspec decides what is valid."""
    try:
        msgspec.convert(value, annotation, strict=strict, str_keys=True)
    except (msgspec.ValidationError, UnicodeError) as error:
        nested_errors = _find_nested_errors(value, annotation, field, strict)
        if first_error := next(nested_errors, None):
            yield first_error
            yield from nested_errors
        elif isinstance(value, Mapping) and error.__cause__:  # raised by a struct's __post_init__
            yield InputError(str(error.__cause__), "Correct those values.", field=field)
        else:
            yield _build_value_error(value, annotation, field)


def _find_nested_errors(
    value: object, annotation: Any, field: str, strict: bool
) -> Iterator[InputError]:
    for member in _list_union_members(annotation):
        origin, arguments = get_origin(member), get_args(member)
        if isinstance(value, Mapping) and hasattr(member, "__struct_config__"):
            config = member.__struct_config__
            if config.tag is None or value.get(config.tag_field, config.tag) == config.tag:
                yield from _find_struct_errors(value, member, field, strict)
                return
        elif isinstance(value, Mapping) and origin in (dict, Mapping):
            for key, item in value.items():
                yield from _find_errors(item, arguments[1], _join_field(field, key), strict)
        elif isinstance(value, list | tuple) and origin in (list, tuple):
            if origin is list or arguments[-1] is Ellipsis:
                arguments = arguments[:1] * len(value)
            if len(arguments) == len(value):
                for index, item in enumerate(value):
                    item_field = _format_item_field(field, index, item)
                    yield from _find_errors(item, arguments[index], item_field, strict)


def _find_struct_errors(
    table: Mapping[Any, object], struct_type: type[msgspec.Struct], field: str, strict: bool
) -> Iterator[InputError]:
    config = struct_type.__struct_config__
    fields = {info.encode_name: info for info in msgspec.structs.fields(struct_type)}
    source_keys = table.source_keys if isinstance(table, RenamedTable) else {}
    for key, value in table.items():
        source_key = source_keys.get(key, str(key))
        if key in fields:
            yield from _find_errors(value, fields[key].type, _join_field(field, source_key), strict)
        elif config.forbid_unknown_fields and key != config.tag_field:
            fix = format_suggestion(source_key, fields) or "Check its spelling, or remove it."
            yield InputError(f"{format_value(source_key)} is not a known key", fix, field=field)
    if missing := [key for key, info in fields.items() if info.required and key not in table]:
        keys = ", ".join(map(format_value, missing))
        if len(missing) > 1:
            yield InputError(f"{keys} are missing", "Add them.", field=field)
        else:
            fix = f"Add it, as {_describe_type(inspect.type_info(fields[missing[0]].type))}."
            yield InputError(f"{keys} is missing", fix, field=field)


def _list_union_members(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Annotated:
        return _list_union_members(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [member for part in get_args(annotation) for member in _list_union_members(part)]
    return [annotation]


def _join_field(parent: str, key: object) -> str:
    separator = ": " if " " in parent else "."
    return f"{parent}{separator}{key}" if parent else str(key)


def _format_item_field(field: str, index: int, item: object) -> str:
    """Identify a list item by its id or name, or else by its position counted from 1."""
    if not isinstance(item, Mapping):
        return f"{field}, item {index + 1}".lstrip(", ")
    name = item.get("id") or item.get("name")
    return f"{field} {format_value(name) if isinstance(name, str) else index + 1}".lstrip()


def _build_value_error(value: object, annotation: Any, field: str) -> InputError:
    info = inspect.type_info(annotation)
    members = _list_type_members(info)
    value_text, cause, fix = format_value(value), "is not valid", f"Use {_describe_type(info)}."
    numbers = [member for member in members if isinstance(member, _NUMBER_TYPES)]
    if (
        numbers
        and not isinstance(value, bool)
        and _NUMBER.fullmatch(digits := value_text.strip('"'))
    ):
        if not all(_is_in_range(float(digits), member) for member in numbers):
            value_text, cause = digits, "is out of range"
        elif isinstance(value, str) and "." not in digits:
            fix = "Remove the quotes."
    for member in members:
        if isinstance(member, inspect.LiteralType) and isinstance(value, str):
            fix = format_suggestion(value, map(str, member.values)) or fix
        elif isinstance(member, inspect.StrType) and isinstance(value, str):
            if member.max_length is not None and len(value) > member.max_length:
                cause = f"has {len(value):,} characters"
        elif isinstance(member, inspect.StrType) and isinstance(value, float | int | datetime.date):
            fix = f'Use text in quotes, as in "{value_text}".' if not numbers else fix
        elif isinstance(member, inspect.CollectionType) and isinstance(value, list | tuple):
            cause = "has 1 item" if len(value) == 1 else f"has {len(value):,} items"
    return InputError(f"{value_text} {cause}", fix, field=field)


def _is_in_range(number: float, info: inspect.IntType | inspect.FloatType) -> bool:
    return (
        (info.ge is None or number >= info.ge)
        and (info.gt is None or number > info.gt)
        and (info.le is None or number <= info.le)
        and (info.lt is None or number < info.lt)
    )


def _list_type_members(info: inspect.Type) -> list[inspect.Type]:
    if isinstance(info, inspect.Metadata):
        return _list_type_members(info.type)
    if isinstance(info, inspect.UnionType):
        return [member for part in info.types for member in _list_type_members(part)]
    return [] if isinstance(info, inspect.NoneType) else [info]


def _describe_type(info: inspect.Type) -> str:
    return ", or ".join(dict.fromkeys(map(_describe_member, _list_type_members(info))))


def _describe_member(info: inspect.Type) -> str:
    match info:
        case inspect.BoolType():
            return "true or false"
        case inspect.IntType():
            return f"a whole number{_describe_range(info)}"
        case inspect.FloatType():
            return f"a number{_describe_range(info)}"
        case inspect.StrType():
            text = "text with a letter or digit" if info.pattern == r"\w" else "text"
            return text + _describe_length(info.min_length, info.max_length, "characters")
        case inspect.LiteralType():
            return f"one of {', '.join(map(str, info.values))}"
        case inspect.TupleType():
            items = "; ".join(dict.fromkeys(map(_describe_type, info.item_types)))
            return f"a list of {len(info.item_types)} items in square brackets ({items})"
        case inspect.CollectionType():
            length = _describe_length(info.min_length, info.max_length, "items")
            return f"a list{length} in square brackets (each {_describe_type(info.item_type)})"
        case inspect.StructType():
            keys = [field.encode_name for field in info.fields]
            tag = f" with {info.tag_field} {format_value(info.tag)} and" if info.tag else " with"
            return f"a table{tag} keys such as {', '.join(keys[:3])}"
        case inspect.DictType():
            return "a table" + _describe_length(info.min_length, info.max_length, "keys")
    return "any value"


def _describe_range(info: inspect.IntType | inspect.FloatType) -> str:
    if info.ge is not None and info.le is not None:
        return f" from {info.ge} to {info.le}"
    bounds = {"at least": info.ge, "over": info.gt, "at most": info.le, "under": info.lt}
    limits = [f"{relation} {bound}" for relation, bound in bounds.items() if bound is not None]
    return f" that is {' and '.join(limits)}" if limits else ""


def _describe_length(min_length: int | None, max_length: int | None, unit: str) -> str:
    if min_length and max_length:
        return f" of {min_length:,} to {max_length:,} {unit}"
    if max_length:
        return f" of at most {max_length:,} {unit}"
    return f" of {min_length:,} or more {unit}" if min_length else ""
