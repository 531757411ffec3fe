"""Resolve `[[site: room]]` references, so that prose follows any renumbering of rooms."""

from collections.abc import Mapping, Sequence

from hullplan.key.entries import sort_numbered_spaces
from hullplan.key.text import KeyText
from hullplan.model.errors import InputError, format_suggestion
from hullplan.model.site import Level, Space
from hullplan.model.text import normalize_token
from hullplan.publish.zine.prose import TextSpan, TextSpans


def format_room_anchor(site_id: str, space_id: str) -> str:
    return f"{site_id}/{space_id}"


class RoomLinker:
    """Converts the key's text to spans, with a link for each reference to a printed room."""

    def __init__(self, site: str, levels: Sequence[Level]) -> None:
        self._site = site
        self._rooms = {
            room.id: room for level in levels for _, room in sort_numbered_spaces(level.spaces)
        }

    def convert_text(self, text: KeyText, label_colour: str | None = None) -> list[TextSpan]:
        """Return the spans of `text`. With `label_colour`, labels are bold and in that colour."""
        spans = []
        plain_text = ""
        for span in text.spans:
            if room := self._rooms.get(span.space_id):
                anchor = format_room_anchor(self._site, room.id)
                number = TextSpan(f"{room.key}\xa0", "strong", "accent", anchor)
                spans += [TextSpan(plain_text), number, TextSpan(room.name, room_anchor=anchor)]
                plain_text = ""
            elif label_colour and span.role in ("label", "keycard"):
                spans += [TextSpan(plain_text), TextSpan(span.text, "strong", label_colour)]
                plain_text = ""
            else:
                plain_text += span.text
        return [*spans, TextSpan(plain_text)]


class RoomReferenceResolver:
    """The numbered rooms on the levels that a zine prints, by site."""

    def __init__(self, sites: Mapping[str, Sequence[Level]], names: Mapping[str, str]) -> None:
        self._site_names = names
        self._rooms = {
            site: [space for level in levels for _, space in sort_numbered_spaces(level.spaces)]
            for site, levels in sites.items()
        }

    def resolve_reference(self, reference: str, current_site: str | None) -> TextSpans:
        """Return the label and number spans of `reference`.

        Rooms of `current_site` need no prefix.
        """
        target, _, label = (part.strip() for part in reference.partition("|"))
        site, space = self._find_room(target, current_site)
        anchor = format_room_anchor(site, space.id)
        # Room numbers repeat across sites, so a room of another chapter gets its site's name.
        prefix_text = (
            f" ({self._site_names[site]}\xa0"
            if site != current_site and len(self._rooms) > 1
            else "\xa0("
        )
        number = TextSpan(f"{prefix_text}{space.key})", "strong", "accent", anchor)
        return TextSpan(label or space.name, room_anchor=anchor), number

    def _find_room(self, target: str, current_site: str | None) -> tuple[str, Space]:
        prefix, colon, rest = target.partition(":")
        named_sites = [
            site
            for site in self._rooms
            if colon and normalize_token(site) == normalize_token(prefix)
        ]
        name = rest.strip() if named_sites else target
        sites = named_sites or ([current_site] if current_site else list(self._rooms))
        rooms = [(site, space) for site in sites for space in self._rooms[site]]
        matches = [room for room in rooms if normalize_token(room[1].id) == normalize_token(name)]
        matches = matches or [
            room for room in rooms if normalize_token(room[1].name) == normalize_token(name)
        ]
        if not matches:
            fix = format_suggestion(name, dict.fromkeys(space.name for _, space in rooms))
            fix += " Give a room's name or id, as in [[Galley]] or [[site id: Galley]]."
            raise InputError(f'"{target}" is not a room on the levels in this zine', fix.strip())
        if matches[1:]:
            suggestions = (
                f"[[{site}: {space.id}]] for number {space.key}" for site, space in matches[:8]
            )
            raise InputError(
                f'"{target}" could be {len(matches)} rooms', f"Write {', '.join(suggestions)}."
            )
        return matches[0]
