"""Conversion of struct fields to descriptions of form controls."""

from collections.abc import Iterable, Iterator

import msgspec
from msgspec import inspect

from hullplan.model.base import FrozenStruct
from hullplan.model.edits import list_literal_values
from hullplan.model.errors import InputError

ChoiceLabels = dict[str, str]  # option value -> label on the page

_MAX_SINGLE_LINE_LENGTH = 1000  # a field that allows more gets a multi-line control
_LABELS = {
    "area": "Extra area",
    "as_written": "Dice as written",
    "finds": "Finds and clues",
    "flip": "Printer turns on",
    "for": "Copies",
    "ground": "Ground outside",
    "level": "Levels",
    "live_text": "Editable text",
    "look": "Hazard",
    "names": "Room names",
    "other": "Other room",
    "players": "Players see it",
    "poster": "One large page",
    "px": "Pixels a square",
    "sets": "Sets of dice",
    "sheets": "Most sheets",
    "turn": "Degrees",
    "use": "Main use",
    "way": "Way there",
    "zones": "Zone limits",
}


class FormField(FrozenStruct, frozen=True, kw_only=True):
    """The description of one form control, sent to the page as JSON."""

    name: str
    label: str
    type: str  # text, prose, number, flag, choice, choices, lines, place or size
    help: str = ""
    required: bool = False
    default: object = None
    options: tuple[tuple[str, str], ...] = ()


def format_error(error: InputError) -> str:
    """Return the message of `error`, naming its field by the page's label where that differs."""
    label = _LABELS.get(error.field, error.field)
    return str(InputError(error.problem, error.fix, error.file, label))


def create_choice_labels(values: Iterable[str]) -> ChoiceLabels:
    return {value: _format_label(value) for value in values}


def _format_label(value: str) -> str:
    return value.replace("_", " ").replace("-", " ").capitalize()


def attach_choices(field: FormField, options: ChoiceLabels) -> FormField:
    """Return `field` as a single or multiple choice among `options`."""
    type = "choices" if field.type == "lines" else "choice"
    return msgspec.structs.replace(field, type=type, options=tuple(options.items()))


def build_form_fields(struct: type[msgspec.Struct]) -> dict[str, FormField]:
    """Return the form fields of `struct` by name, omitting those that have no description."""
    info = inspect.type_info(struct)
    assert isinstance(info, inspect.StructType)
    pairs = zip(info.fields, msgspec.structs.fields(struct), strict=True)
    form_fields = (
        _build_form_field(field, list_literal_values(field_info.type))
        for field, field_info in pairs
    )
    # A field with no description is too complex for a form or a command line.
    return {field.name: field for field in form_fields if field.help}


def _build_form_field(field: inspect.Field, values: tuple[str, ...]) -> FormField:
    schema = field.type.extra_json_schema if isinstance(field.type, inspect.Metadata) else None
    form_field = FormField(
        name=field.encode_name,
        label=_LABELS.get(field.encode_name) or _format_label(field.encode_name),
        type=_choose_control_type(next(_iter_member_types(field.type))),
        help=(schema or {}).get("description", ""),
        required=field.required,
        default=None if field.default in (msgspec.NODEFAULT, ()) else field.default,
    )
    return attach_choices(form_field, create_choice_labels(values)) if values else form_field


def _iter_member_types(type: inspect.Type) -> Iterator[inspect.Type]:
    """Yield the non-None member types of `type`, without metadata."""
    match type:
        case inspect.Metadata():
            yield from _iter_member_types(type.type)
        case inspect.UnionType():
            for member in type.types:
                yield from _iter_member_types(member)
        case inspect.NoneType():
            pass
        case _:
            yield type


def _choose_control_type(type: inspect.Type) -> str:
    match type:
        case inspect.BoolType():
            return "flag"
        case inspect.IntType() | inspect.FloatType():
            return "number"
        case inspect.TupleType(item_types=(inspect.IntType(), _)):
            return "size"
        case inspect.TupleType():
            return "place"
        case inspect.VarTupleType():
            return "lines"
        case inspect.StrType(max_length=int(length)) if length > _MAX_SINGLE_LINE_LENGTH:
            return "prose"
    return "text"
