"""The page's forms, built from the option structs and the rule tables."""

from typing import get_args

from hullplan.furnish.symbols import load_symbols
from hullplan.kinds import SITE_KINDS, SiteKind
from hullplan.kinds.site_generator import sort_by_label
from hullplan.model.brief import Brief
from hullplan.model.edits import OPERATIONS
from hullplan.model.ruin import Condition
from hullplan.pipeline.options import RenderOptions
from hullplan.publish.press.publication import Edition
from hullplan.publish.zine.options import ZineOptions
from hullplan.render.page import PAPER_SIZES
from hullplan.rules.rooms import load_all_purposes
from hullplan.studio.downloads import BOOKLET_FORMAT, DOWNLOAD_FORMATS
from hullplan.studio.form_fields import (
    ChoiceLabels,
    FormField,
    attach_choices,
    build_form_fields,
    create_choice_labels,
)
from hullplan.themes import BUILT_IN_THEMES, Theme, load_theme
from hullplan.themes.theme import ThemeEffects


def build_forms() -> dict[str, object]:
    """Return the JSON description of the site kinds, themes, downloads, operations and symbols."""
    purposes = sort_by_label({name: purpose.name for name, purpose in load_all_purposes().items()})
    values = {
        "purpose": purposes,
        "condition": create_choice_labels(("intact", *get_args(Condition))),
    }
    return {
        "kinds": {name: _build_brief_fields(kind) for name, kind in SITE_KINDS.items()},
        "themes": {name: _describe_theme(load_theme(name)) for name in BUILT_IN_THEMES},
        "downloads": {
            name: offer._asdict() | {"settings": _build_download_fields(name)}
            for name, offer in DOWNLOAD_FORMATS.items()
        },
        "operations": {
            name: {
                "help": struct.__doc__,
                "fields": _attach_field_choices(build_form_fields(struct), values),
            }
            for name, struct in OPERATIONS.items()
        },
        "symbols": sort_by_label({name: symbol.name for name, symbol in load_symbols().items()}),
    }


def _describe_theme(theme: Theme) -> dict[str, object]:
    return {"help": theme.description, "painted": theme.effects != ThemeEffects()}


def _build_download_fields(format: str) -> list[FormField]:
    all_fields = build_form_fields(ZineOptions if format == BOOKLET_FORMAT else RenderOptions)
    values = {
        "theme": create_choice_labels(BUILT_IN_THEMES),
        "paper": create_choice_labels(
            ("a4", "letter") if format == BOOKLET_FORMAT else PAPER_SIZES
        ),
        "for": {"gm": "Referee", "player": "Players"},
        "editions": create_choice_labels(get_args(Edition)),
        "flip": {"short": "Short edge", "long": "Long edge"},
        "colour": {"srgb": "sRGB", "grey": "Grey", "cmyk": "CMYK"},
    }
    return _attach_field_choices(
        {name: all_fields[name] for name in DOWNLOAD_FORMATS[format].settings}, values
    )


def _attach_field_choices(
    fields: dict[str, FormField], values: dict[str, ChoiceLabels]
) -> list[FormField]:
    return [attach_choices(f, values[name]) if name in values else f for name, f in fields.items()]


def _build_brief_fields(kind: SiteKind) -> list[FormField]:
    """Return the fields specific to `kind`, then those common to all kinds.

    `Brief` has no file options.
    """
    all_fields = build_form_fields(Brief)
    kind_specific_names = {name for other in SITE_KINDS.values() for name in other.options}
    names = [
        *kind.options,
        *(name for name in all_fields if name not in {*kind_specific_names, "kind", "seed"}),
    ]
    values = {
        option: choices if isinstance(choices, dict) else create_choice_labels(choices)
        for option, choices in kind.generator.list_option_choices().items()
    }
    values["condition"] = create_choice_labels(get_args(Condition))
    return _attach_field_choices(
        {name: all_fields[name] for name in names if name in all_fields}, values
    )
