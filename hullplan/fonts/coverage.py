"""Find the characters in a site's text that no font has, and the room of each."""

from collections.abc import Iterator

from hullplan.fonts.font_set import (
    MISSING_CHARACTER_FIX,
    FontConfig,
    FontSet,
    describe_characters,
    load_font_set,
)
from hullplan.model.errors import InputError, combine_errors
from hullplan.model.site import Site, Space


def list_character_warnings(site: Site, fonts: FontSet | None = None) -> list[str]:
    """Return a warning for each text that `fonts` (default: the built-in fonts) cannot draw."""
    consequence = f"Maps and PDFs show an empty box instead. {MISSING_CHARACTER_FIX}"
    return [
        f"Warning: {field}: {problem}. {consequence}"
        for field, problem in _find_problems(site, fonts or load_font_set(FontConfig()))
    ]


def list_new_character_warnings(before: Site, after: Site) -> list[str]:
    """Return the warnings that an edit from `before` to `after` introduced."""
    previous_warnings = list_character_warnings(before)
    return [line for line in list_character_warnings(after) if line not in previous_warnings]


def validate_characters(site: Site, fonts: FontSet) -> None:
    """Raise one InputError that lists each text of `site` that `fonts` cannot draw."""
    if problems := _find_problems(site, fonts):
        raise combine_errors(
            [InputError(problem, MISSING_CHARACTER_FIX, field=field) for field, problem in problems]
        )


def _find_problems(site: Site, fonts: FontSet) -> list[tuple[str, str]]:
    """Return the distinct (field, problem) pairs for texts with missing characters."""
    problems = (
        (field, describe_characters(characters))
        for field, text in _iter_texts(site)
        if not text.isascii() and (characters := fonts.find_missing_characters(text))
    )
    return list(dict.fromkeys(problems))


def _iter_texts(site: Site) -> Iterator[tuple[str, str]]:
    """Yield (field, text) for all text that a user can enter."""
    yield "name", site.name
    for level in site.levels:
        level_field = f"level {level.id}"
        room_fields = {space.id: _format_room(space) for space in level.spaces}
        yield f"{level_field}: name", level.name
        for hazard in level.hazards:
            yield f"{level_field}: hazard", hazard.name + hazard.text
        for space in level.spaces:
            for attribute in ("name", "description", "note"):
                yield f"{room_fields[space.id]}: {attribute}", getattr(space, attribute)
            yield f"{level_field}: area", space.module
            if space.hazard:
                yield f"{room_fields[space.id]}: hazard", space.hazard.name + space.hazard.text
        for mark in level.marks:
            yield f"{room_fields.get(mark.space or '', level_field)}: {mark.kind}", mark.text
    yield "type", " ".join(site.programme.facts)
    for passage in site.programme.passages:
        yield f"{passage.section}: {passage.heading}", passage.heading + passage.text
    for symbol_id, symbol in site.symbols.items():
        yield f"symbol {symbol_id}: name", symbol.name


def _format_room(space: Space) -> str:
    return f'room {space.key or space.id} "{space.name}"'
