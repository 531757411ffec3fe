"""Build the key's site-wide passages: rolled text, condition, keycards and routes."""

from collections.abc import Iterator
from functools import reduce

from hullplan.geometry.graph import KeyedGraph
from hullplan.key.entries import REPORTED_LIGHTING, is_barricaded, sort_numbered_spaces
from hullplan.key.routes import build_route_paragraphs
from hullplan.key.text import (
    KeyParagraph,
    KeySection,
    KeyText,
    capitalize_first,
    compose_text,
    format_room_numbers,
    format_space_reference,
    join_list,
    join_texts,
    prepend_label,
    terminate_sentence,
)
from hullplan.model.ruin import MAX_DAMAGE_GRADE
from hullplan.model.site import Space
from hullplan.model.strings import format_string
from hullplan.model.view import View


def find_lock_bypasses(view: View) -> Iterator[tuple[Space, set[str]]]:
    """Yield each breached space that otherwise needs a card.

    With it come the ids of the locked doors that can be reached from it.
    """
    floors = [level for level in view.levels if level.kind == "floor"]
    breached_ids = dict.fromkeys(
        mark.space
        for level in floors
        for mark in level.marks
        if mark.breach and not mark.breach.dead_end
    )
    if not breached_ids:
        return
    spaces = {space.id: space for level in floors for space in level.spaces}
    doors = [door for level in floors for door in level.openings if door.kind != "window"]
    connectors = {c.id: c for level in floors for c in level.connectors if not c.clearance}
    edges: list[tuple[str | None, str | None]] = [door.spaces for door in doors if not door.locked]
    edges += [(None, space.id) for space in spaces.values() if space.kind == "outdoor"]
    edges += [(None, space_id) for space_id in view.entry_space_ids]
    edges += [
        (connector.space, connectors[target].space)
        for connector in connectors.values()
        for target in connector.destination_ids
        if target in connectors
    ]
    graph = KeyedGraph([None, *spaces], edges)
    component = {
        node: index for index, nodes in enumerate(graph.find_components()) for node in nodes
    }
    for space_id in breached_ids:
        if space_id and component[space_id] != component[None]:
            door_ids = {
                door.id
                for door in doors
                if door.locked and any(component[s] == component[space_id] for s in door.spaces)
            }
            yield spaces[space_id], door_ids


def build_passage_sections(view: View) -> dict[str, KeySection]:
    """Return the non-empty sections by title. Only the referee's view has any."""
    if view.audience != "gm":
        return {}
    sections: dict[str, KeySection] = {}
    for passage in view.passages:
        section = sections.setdefault(passage.section, KeySection("stored", []))
        section.paragraphs.append(KeyParagraph(passage.heading, KeyText(passage.text)))
    distances, tactics = build_route_paragraphs(view)
    for title_id, section in (
        ("key.condition.title", KeySection("condition", list(_iter_condition_paragraphs(view)))),
        ("key.keycards.title", KeySection("keycards", list(_iter_keycard_paragraphs(view)))),
        ("key.distances.title", KeySection("distances", distances)),
        ("key.tactics.title", KeySection("tactics", tactics)),
    ):
        if section.paragraphs:
            titled = sections.setdefault(format_string(title_id), KeySection(section.topic, []))
            titled.paragraphs.extend(section.paragraphs)
    return sections


def _format_room_list(rooms: list[Space]) -> KeyText:
    """List up to three `rooms` by name, and more by number only."""
    if len(rooms) > 3:
        return compose_text("key.condition.rooms", numbers=format_room_numbers(rooms))
    return join_texts(
        ", ", (format_space_reference(room) for _, room in sort_numbered_spaces(rooms))
    )


def _iter_keycard_paragraphs(view: View) -> Iterator[KeyParagraph]:
    """Yield a paragraph for each keycard, in an order in which they can be collected."""
    spaces = {space.id: space for level in view.levels for space in level.spaces}
    doors = {door.id: (door, level) for level in view.levels for door in level.openings}
    cards = [(mark.key, mark) for level in view.levels for mark in level.marks if mark.key]
    bypasses = list(find_lock_bypasses(view))
    for key, mark in sorted(cards, key=lambda card: card[0].order):
        locks = [doors[door] for door in key.opens if door in doors]
        rooms = {
            room.id: room
            for door, _ in locks
            for sides in [[spaces[side] for side in door.spaces if side]]
            for room in sides
            if room.key is not None and room.security == max(side.security for side in sides)
        }
        targets = []
        if rooms:
            targets.append(_format_room_list(list(rooms.values())))
        if hatches := sum(level.kind == "vents" for _, level in locks):
            targets.append(compose_text("key.keycards.hatches", count=hatches))
        if key.clearance:
            targets.append(compose_text("key.keycards.checkpoints", clearance=key.clearance))
        target_text = reduce(
            lambda first, last: join_list([first, last]),
            targets or [compose_text("key.keycards.doors", count=len(locks))],
        )
        location = _describe_card_location(spaces.get(mark.space or ""))
        location = join_texts(", ", (location, mark.text.removesuffix(".")))
        sentences = [compose_text("key.keycards.text", location=location, targets=target_text)]
        if key.is_sealed_in:
            sentences.append(compose_text("key.keycards.sealed_in"))
        sentences += [
            compose_text("key.keycards.bypass", room=format_space_reference(space))
            for space, door_ids in bypasses
            if not door_ids.isdisjoint(key.opens)
        ]
        yield KeyParagraph(key.title, join_texts(" ", sentences))


def _describe_card_location(space: Space | None) -> KeyText:
    if space is None:
        return compose_text("key.outside")
    string_id = "key.keycards.in_unnumbered_space" if space.key is None else "key.keycards.in_room"
    return compose_text(string_id, room=format_space_reference(space))


def _iter_condition_paragraphs(view: View) -> Iterator[KeyParagraph]:
    damaged_spaces = [
        (space, space.damage)
        for level in view.levels
        for space in level.spaces
        if space.damage and space.key is not None
    ]
    if not damaged_spaces:
        return
    condition = damaged_spaces[0][1].condition
    summary = [compose_text(f"key.condition.summary.{condition}")]
    if worst_spaces := [
        space for space, damage in damaged_spaces if damage.grade == MAX_DAMAGE_GRADE
    ]:
        summary.append(
            compose_text(f"key.condition.source.{condition}", rooms=_format_room_list(worst_spaces))
        )
    summary.append(compose_text("key.condition.usage"))
    yield KeyParagraph(
        format_string(f"key.condition.heading.{condition}"), join_texts(" ", summary)
    )

    lights = []
    for state in REPORTED_LIGHTING:
        spaces = (space for space, damage in damaged_spaces if damage.lights == state)
        if numbers := format_room_numbers(spaces):
            label = capitalize_first(format_string(f"key.lighting.{state}"))
            lights.append(terminate_sentence(prepend_label(label, numbers)))
    if lights:
        yield KeyParagraph(format_string("key.condition.lights"), join_texts(" ", lights))

    wreckage = [compose_text("key.condition.debris")]
    barricaded_spaces = (
        space for level in view.levels for space in level.spaces if is_barricaded(space, level)
    )
    if numbers := format_room_numbers(barricaded_spaces):
        wreckage.append(compose_text("key.condition.barricades", numbers=numbers))
    yield KeyParagraph(format_string("key.condition.wreckage"), join_texts(" ", wreckage))
