"""Build the key's room entries and level notes."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import reduce

import shapely

from hullplan.key.exits import (
    KeyExit,
    build_connector_exits,
    collect_exits,
    describe_exits,
    format_exit_noun,
    format_security_level,
    has_bow,
    index_connectors,
    sort_exits,
)
from hullplan.key.floor_levels import describe_floor_levels
from hullplan.key.text import (
    KeyParagraph,
    KeyText,
    SpanRole,
    capitalize_first,
    compose_text,
    format_space_reference,
    join_list,
    join_texts,
    prepend_label,
    terminate_sentence,
)
from hullplan.model.base import FrozenStruct, SecurityLevel
from hullplan.model.site import Level, Space
from hullplan.model.strings import format_string
from hullplan.model.text import format_number_ranges, pluralize
from hullplan.model.view import View
from hullplan.model.walls import is_barricade
from hullplan.render.level_stack import find_vented_floors

REPORTED_LIGHTING = ("dead", "emergency", "failing")
_MIN_REPORTED_GRADES = {"abandoned": 2, "breached": 2, "infested": 1}  # of damage, by condition


class KeyRoom(FrozenStruct, frozen=True, kw_only=True):
    """One numbered space in the key."""

    space: str  # its id
    number: int
    zone_count: int
    security: SecurityLevel
    exits: tuple[KeyExit, ...]
    contents: KeyText  # its hazard, marks and note, in sentences


class KeyEntry(FrozenStruct, frozen=True, kw_only=True):
    """The rooms of one level that have the same name and description."""

    level: str  # its id
    name: str
    description: str
    rooms: tuple[KeyRoom, ...]

    @property
    def numbers(self) -> str:
        return ", ".join(format_number_ranges(room.number for room in self.rooms))

    @property
    def title(self) -> str:
        return pluralize(self.name, len(self.rooms))

    @property
    def facts(self) -> str:
        """A summary such as "1 zone each, general access"."""
        zone_counts = {room.zone_count for room in self.rooms}
        if len(zone_counts) == 1:
            zones = format_string("key.zones", count=max(zone_counts))
        else:
            zones = format_string("key.zone_range", first=min(zone_counts), last=max(zone_counts))
        if len(self.rooms) > 1:
            zones = format_string("key.zones_each", zones=zones)
        security = reduce(
            lambda first, last: format_string("list.alternatives", first=first, last=last),
            map(format_security_level, sorted({room.security for room in self.rooms})),
        )
        return ", ".join(filter(None, (zones, security)))

    def format_exit_lines(self) -> list[tuple[str, KeyText]]:
        """Return (room numbers, exit text) pairs. Rooms with the same exits share a pair."""
        zones_vary = len({room.zone_count for room in self.rooms}) > 1
        security_varies = len({room.security for room in self.rooms}) > 1
        texts = {}
        for room in self.rooms:
            facts = [format_string("key.zones", count=room.zone_count)] if zones_vary else []
            if security_varies:
                facts.append(format_security_level(room.security))
            prefix = f"({', '.join(facts)}) " if facts else ""
            exits = describe_exits(room.exits) or format_string("key.no_exits")
            texts[room.number] = KeyText(prefix, exits)
        return _group_by_text(texts)

    def format_content_lines(self) -> list[tuple[str, KeyText]]:
        """Return (room numbers, contents) pairs for the rooms that have contents."""
        return _group_by_text({room.number: room.contents for room in self.rooms if room.contents})

    def list_headed_lines(self) -> list[KeyParagraph]:
        """Return the contents and then the exits, headed "Here" and "Exits" or by room number."""
        is_shared = len(self.rooms) > 1
        return [
            *(
                KeyParagraph(
                    format_string("key.in_rooms" if is_shared else "key.here", numbers=numbers),
                    text,
                )
                for numbers, text in self.format_content_lines()
            ),
            *(
                KeyParagraph(numbers if is_shared else format_string("key.exits"), text)
                for numbers, text in self.format_exit_lines()
            ),
        ]


def _group_by_text(texts: dict[int, KeyText]) -> list[tuple[str, KeyText]]:
    """Return (room numbers, text) for each distinct value of `texts`, which is by room number."""
    numbers_by_text: dict[KeyText, list[int]] = defaultdict(list)
    for number, text in texts.items():
        numbers_by_text[text].append(number)
    return [
        (", ".join(format_number_ranges(numbers)), text)
        for text, numbers in numbers_by_text.items()
    ]


def build_key_entries(view: View) -> list[KeyEntry]:
    """Return the entries by level and first room number. A players' view has none."""
    exits = collect_exits(view)
    entries = []
    for level in view.levels:
        room_groups: dict[tuple[str, str], list[KeyRoom]] = defaultdict(list)
        for number, space in sort_numbered_spaces(level.spaces):
            room = KeyRoom(
                space=space.id,
                number=number,
                zone_count=len(space.zones),
                security=space.security,
                exits=sort_exits(exits[space.id]),
                contents=_describe_contents(space, level),
            )
            room_groups[space.name, space.description].append(room)
        entries += [
            KeyEntry(level=level.id, name=name, description=description, rooms=tuple(rooms))
            for (name, description), rooms in room_groups.items()
        ]
    return entries


def build_level_notes(view: View, level: Level) -> list[KeyParagraph]:
    """Return paragraphs for the level's hazards, unnumbered spaces and outside marks."""
    notes = [
        KeyParagraph(prepend_label(format_string("key.hazard"), hazard.name), KeyText(hazard.text))
        for hazard in level.hazards
    ]
    locations = index_connectors(view)
    spaces_by_name: dict[str, list[Space]] = defaultdict(list)
    for space in level.spaces:
        if space.key is None and space.kind != "duct":
            spaces_by_name[space.name].append(space)
    names_by_text: dict[KeyText, list[str]] = defaultdict(list)
    for name, spaces in spaces_by_name.items():
        ids = {space.id for space in spaces}
        connectors = (
            connector
            for connector in level.connectors
            if connector.space in ids and connector.kind != "vent"
        )
        exits = sort_exits(
            key_exit
            for connector in connectors
            for key_exit in build_connector_exits(connector, locations)
        )
        sentences = [describe_exits(exits), *(_describe_contents(space, level) for space in spaces)]
        if any(sentences):
            names_by_text[join_texts(" ", sentences)].append(pluralize(name, len(spaces)))
    notes += [KeyParagraph(join_list(names), text) for text, names in names_by_text.items()]
    notes += _describe_vent_chambers(view, level)
    if outside_marks := _describe_marks(None, level):
        notes.append(KeyParagraph(format_string("key.outside"), join_texts(" ", outside_marks)))
    return notes


def _describe_vent_chambers(view: View, level: Level) -> list[KeyParagraph]:
    """Return a paragraph for each kind of chamber on a vent `level`, with the nearest rooms."""
    rooms = [s for floor in find_vented_floors(view, level) for s in floor.spaces if s.key]
    chambers = [s for s in level.spaces if s.kind == "duct" and s.purpose != "duct"]
    if not (rooms and chambers):
        return []
    outlines = [room.to_polygon() for room in rooms]
    nearest_rooms: dict[tuple[str, str], list[Space]] = defaultdict(list)
    for chamber in chambers:
        index = shapely.distance(outlines, chamber.to_polygon().centroid).argmin()
        nearest_rooms[chamber.name, chamber.description].append(rooms[index])
    return [
        KeyParagraph(
            pluralize(name, len(group)),
            compose_text(
                "key.level.chambers",
                rooms=join_list([*map(format_space_reference, dict.fromkeys(group))]),
                description=description,
            ),
        )
        for (name, description), group in nearest_rooms.items()
    ]


def list_key_conventions(view: View) -> list[str]:
    """Return the statements that apply to the whole key."""
    compass = format_string("key.bow" if has_bow(view) else "key.north")
    doors = format_string("key.default_security")
    return [doors, compass] if view.world == "space" else [doors]


def _describe_contents(space: Space, level: Level) -> KeyText:
    sentences: list[str] = []
    if hazard := space.hazard:
        sentences += [
            prepend_label(format_string("key.hazard"), hazard.name.rstrip()),
            hazard.text.strip(),
        ]
    if space.key is not None:
        sentences += [describe_floor_levels(space), _describe_damage(space, level)]
    sentences += [*_describe_marks(space.id, level), space.note.strip()]
    return join_texts(" ", map(terminate_sentence, sentences))


def _describe_damage(space: Space, level: Level) -> str:
    """Return a phrase such as "Dark, overgrown and barricaded", or "" if undamaged."""
    if not (damage := space.damage):
        return ""
    labels = []
    if damage.lights in REPORTED_LIGHTING:
        labels.append(format_string(f"key.lighting.{damage.lights}"))
    if damage.grade >= _MIN_REPORTED_GRADES[damage.condition]:
        labels.append(format_string(f"key.damage.{damage.condition}.{damage.grade}"))
    if is_barricaded(space, level):
        labels.append(format_string("key.barricaded"))
    return capitalize_first(join_list(labels))


def is_barricaded(space: Space, level: Level) -> bool:
    return any(p.space == space.id and is_barricade(p) for p in level.props)


def _describe_marks(space_id: str | None, level: Level) -> list[KeyText]:
    """Return a sentence for each kind of mark, and each keycard, in a space or outside (None)."""
    counts_by_label: dict[tuple[str, SpanRole], Counter[str]] = defaultdict(Counter)
    for mark in level.marks:
        if mark.space != space_id or mark.kind == "label":
            continue
        if mark.key:
            counts_by_label[mark.key.title, "keycard"][mark.text] += 1
        else:
            counts_by_label[format_string(f"mark.{mark.kind}"), "label"][mark.text] += 1
    sentences = []
    for (label, role), counts in counts_by_label.items():
        items = "; ".join(
            text.strip().removesuffix(".") + (f" (×{count})" if count > 1 else "")
            for text, count in counts.items()
        ).rstrip(": ")
        sentences.append(terminate_sentence(prepend_label(label, items, role) if items else label))
    return sentences


def sort_numbered_spaces(spaces: Iterable[Space]) -> list[tuple[int, Space]]:
    return sorted(((s.key, s) for s in spaces if s.key is not None), key=lambda pair: pair[0])


def summarize_level(level: Level) -> str:
    """Return a summary of the level's corridors, ducts and connectors."""
    zones = Counter(space.kind for space in level.spaces for _ in space.zones)
    connector_counts = Counter(connector.kind for connector in level.connectors)
    sentences = []
    if zones["corridor"]:
        bulkheads = sum(opening.kind == "bulkhead" for opening in level.openings)
        string_id = "key.level.corridors_with_bulkheads" if bulkheads else "key.level.corridors"
        corridor_zones = format_string("key.zones", count=zones["corridor"])
        sentences.append(format_string(string_id, zones=corridor_zones, count=bulkheads))
    if zones["duct"]:
        hatches = sum(opening.is_door for opening in level.openings)
        sentences.append(
            format_string(
                "key.level.ducts",
                count=zones["duct"],
                entries=format_string("key.level.entries", count=connector_counts["vent"]),
                hatches=format_string("key.level.hatches", count=hatches),
            )
        )
    if connector_labels := [
        format_string("key.exit.counted", count=count, exit=format_exit_noun(kind, count))
        for kind, count in connector_counts.items()
        if kind != "vent"
    ]:
        sentences.append(
            format_string("key.level.connectors", connectors=join_list(connector_labels))
        )
    return " ".join(sentences)


def split_number_ranges(numbers: Iterable[int]) -> tuple[str, str]:
    """Return the ranges of `numbers` that fit a badge or narrow column, and the remainder."""
    ranges = format_number_ranges(numbers)
    lead_count = len(ranges) if len(", ".join(ranges)) <= 7 else 1
    return ", ".join(ranges[:lead_count]), ", ".join(ranges[lead_count:])


def format_other_numbers(numbers: str) -> str:
    """Return "Also 9, 12. " for the remainder from `split_number_ranges`, or "" if it is empty."""
    return format_string("key.other_numbers", numbers=numbers) + " " if numbers else ""
