"""Check the invariants of a site's text, programme and figures."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

import msgspec

from hullplan.audit import graphs
from hullplan.model.facility import Facility, Section
from hullplan.model.programme import Programme
from hullplan.model.ship import LinkDiagram, Profile, Ship
from hullplan.model.site import Site
from hullplan.model.station import MAX_SPIRE_LEVELS, SpireAllocation
from hullplan.model.text import is_blank

MAX_TEXT_LENGTH = 100_000
MAX_ROOMS = 10_000
MAX_ROOM_SQUARES = 2_000
MAX_ROOM_ZONES = 200
MAX_PEOPLE = 99_999
MAX_AREAS = 10
MAX_DECKS = 26
MAX_BERTHS = 500
MAX_LINKS = 2_000
MAX_DIE_COORDINATE = 5_000  # in the units of a facility's sheet
MAX_PROFILE_COORDINATE = 4_000  # squares from a ship's origin

_DIVISIONS_PATTERN = re.compile(r"[#.]{3}/[#.]{3}/[#.]{3}")
_JSON_STRING_PATTERN = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"')
_CONTROL_PATTERN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")  # not tab, LF or CR


def find_text_faults(site: Site) -> Iterator[str]:
    if is_blank(site.name) or "\n" in site.name:
        yield "the site's name must be one line, and not blank"
    for level in site.levels:
        names = {space.id: space.name for space in level.spaces if space.key is not None}
        for entity_id, name in (names | {level.id: level.name}).items():
            if is_blank(name):
                yield f'the name of "{entity_id}" is blank'
    for text in _list_strings(site):
        if _CONTROL_PATTERN.search(text):
            yield f"the text {json.dumps(text[:80])} holds a control character"
        if len(text) > MAX_TEXT_LENGTH:
            yield (
                f"the text {json.dumps(text[:40] + '...')} "
                f"has more than {MAX_TEXT_LENGTH} characters"
            )


def _list_strings(site: Site) -> list[str]:
    """Return each distinct string of `site`, including its keys."""
    # Most of a site is coordinates, which a search of its JSON skips far faster than a traversal.
    literals = _JSON_STRING_PATTERN.findall(msgspec.json.encode(site))
    return [msgspec.json.decode(literal, type=str) for literal in dict.fromkeys(literals)]


def find_colony_record_faults(site: Site) -> Iterator[str]:
    programme = site.programme
    if programme.kind == "colony" and not _is_connected_footprint("/".join(programme.divisions)):
        yield (
            "the programme: its divisions must be three rows "
            'such as "##.", with two or more "#" all joined'
        )


def find_station_record_faults(site: Site) -> Iterator[str]:
    if spires := site.programme.spires:
        yield from _prefix_programme(_find_spire_faults(spires, _list_room_ids(site.programme)))


def find_ship_record_faults(site: Site) -> Iterator[str]:
    if ship := site.programme.ship:
        yield from _prefix_programme(_find_ship_faults(ship, _list_room_ids(site.programme)))
    for figure in site.figures:
        if isinstance(figure, LinkDiagram):
            yield from _prefix_figure(figure.id, _find_ship_faults(figure.ship, figure.names))
        elif isinstance(figure, Profile):
            yield from _prefix_figure(figure.id, _find_profile_faults(figure, site))


def find_facility_record_faults(site: Site) -> Iterator[str]:
    if facility := site.programme.facility:
        built_sector_ids = [suite.sector_id for suite in site.programme.suites if suite.rooms]
        yield from _prefix_programme(_find_facility_faults(facility, built_sector_ids))
    for figure in site.figures:
        if isinstance(figure, Section):
            yield from _prefix_figure(figure.id, _find_section_faults(figure))


def find_programme_faults(programme: Programme) -> Iterator[str]:
    """Check the suites and rooms, which every kind of site has."""
    return _prefix_programme(_find_suite_faults(programme))


def _prefix_programme(problems: Iterable[str]) -> Iterator[str]:
    return (f"the programme: {problem}" for problem in problems)


def _prefix_figure(figure_id: str, problems: Iterable[str]) -> Iterator[str]:
    return (f'figure "{figure_id}": {problem}' for problem in problems)


def _list_room_ids(programme: Programme) -> list[str]:
    return [room.id for suite in programme.suites for room in suite.rooms]


def _find_missing_references(
    noun: str, referenced_ids: Iterable[str], known_ids: Iterable[str]
) -> Iterator[str]:
    known_set = set(known_ids)
    return (
        f'it names the {noun} "{name}", which is missing'
        for name in referenced_ids
        if name not in known_set
    )


def _find_duplicate_entries(noun: str, names: Iterable[str]) -> Iterator[str]:
    return (f'it lists the {noun} "{name}" twice' for name, n in Counter(names).items() if n > 1)


def _find_suite_faults(programme: Programme) -> Iterator[str]:
    rooms = [room for suite in programme.suites for room in suite.rooms]
    if not 0 < len(rooms) <= MAX_ROOMS or not all(suite.rooms for suite in programme.suites):
        yield f"it must have 1 to {MAX_ROOMS} rooms, and one or more in every suite"
    if not all(abs(suite.district) <= 100 for suite in programme.suites):
        yield "a suite's district must be from -100 to 100"
    ids = [room.id for room in rooms]
    yield from _find_duplicate_entries("room", ids)
    yield from _find_missing_references(
        "room", (name for room in rooms for name in room.adjacent_ids), ids
    )
    for room in (
        *rooms,
        *(room for cellar_rooms in programme.cellars.values() for room in cellar_rooms),
    ):
        has_valid_size = 0 < room.squares <= MAX_ROOM_SQUARES and 0 < room.zones <= MAX_ROOM_ZONES
        if not (has_valid_size and 0 <= room.people <= MAX_PEOPLE):
            yield (
                f'room "{room.id}" must have 1 to {MAX_ROOM_SQUARES} squares, '
                f"1 to {MAX_ROOM_ZONES} zones and 0 to {MAX_PEOPLE} people"
            )


def _is_connected_footprint(grid: str) -> bool:
    if not _DIVISIONS_PATTERN.fullmatch(grid):
        return False
    built_indices = [index for index, character in enumerate(grid) if character == "#"]
    edges = [
        (index, index + step)
        for index in built_indices
        for step in (1, 4)
        if index + step in built_indices
    ]
    return bool(edges) and len(set(graphs.label_components(built_indices, edges).values())) == 1


def _find_ship_faults(ship: Ship, rooms: Iterable[str]) -> Iterator[str]:
    if len(ship.areas) > MAX_AREAS or len(ship.berths) > MAX_BERTHS or len(ship.links) > MAX_LINKS:
        yield f"it has more than {MAX_AREAS} areas, {MAX_BERTHS} berths or {MAX_LINKS} links"
    if not ship.areas or any(map(is_blank, ship.areas)):
        yield "every area of the ship needs a name"
    if {berth.area for berth in ship.berths} != set(range(len(ship.areas))):
        yield "every room must be in one of the ship's areas, and every area must have a room"
    if not all(0 <= berth.deck < MAX_DECKS for berth in ship.berths):
        yield f"a berth's deck must be from 0 to {MAX_DECKS - 1}"
    berth_room_ids = [berth.room for berth in ship.berths]
    yield from _find_duplicate_entries("berth", berth_room_ids)
    yield from _find_missing_references("room", berth_room_ids, rooms)
    yield from _find_missing_references(
        "berth", (room for link in ship.links for room in link.rooms), berth_room_ids
    )
    if any(link.rooms[0] == link.rooms[1] for link in ship.links):
        yield "a link joins a room to itself"


def _find_spire_faults(spires: SpireAllocation, rooms: Iterable[str]) -> Iterator[str]:
    stacks = [stack.levels for stack in spires.stacks]
    if not (
        stacks and all(0 < len(levels) <= MAX_SPIRE_LEVELS and all(levels) for levels in stacks)
    ):
        yield f"it needs spires of 1 to {MAX_SPIRE_LEVELS} levels, with a room on each"
    placed_ids = [
        *spires.orbital,
        *(room for levels in stacks for level in levels for room in level),
    ]
    yield from _find_duplicate_entries("room", placed_ids)
    yield from _find_missing_references("room", placed_ids, rooms)


def _find_facility_faults(facility: Facility, built_sector_ids: Collection[str]) -> Iterator[str]:
    if not (facility.sectors and all(1 <= sector.row <= 20 for sector in facility.sectors)):
        yield "it needs sectors, each with a row from 1 to 20"
    for sector in facility.sectors:
        if sector.id not in built_sector_ids:
            yield f'the sector "{sector.id}" has no rooms'
        if not max(abs(sector.die.x), abs(sector.die.y)) <= MAX_DIE_COORDINATE:
            yield (
                f'the die of sector "{sector.id}" must lie '
                f"within {MAX_DIE_COORDINATE} of the corner"
            )
    exits = [exit_spec for sector in facility.sectors for exit_spec in sector.exits]
    ids = [exit_spec.id for exit_spec in exits]
    yield from _find_duplicate_entries("sector", (sector.id for sector in facility.sectors))
    yield from _find_duplicate_entries("exit", ids)
    yield from _find_missing_references(
        "exit", (name for exit_spec in exits for name in exit_spec.destination_ids), ids
    )
    linked_ids = [name for link in facility.links for name in link.exits]
    yield from _find_duplicate_entries("exit", linked_ids)
    yield from _find_missing_references("exit", linked_ids, ids)
    yield from (f'the exit "{name}" is in no link' for name in sorted(set(ids) - set(linked_ids)))


def _find_section_faults(section: Section) -> Iterator[str]:
    if not section.chambers:
        yield "it has no chambers"
    for route in section.routes:
        if route.public_style and is_blank(route.public_name):
            yield f'the public name of "{route.link}" is blank'


def _find_profile_faults(profile: Profile, site: Site) -> Iterator[str]:
    bands = [band for area in profile.areas for band in area.decks]
    if not (profile.areas and all(area.decks for area in profile.areas)):
        yield "it needs areas, each with decks"
    if not all(band.boxes for band in bands):
        yield "a deck has no boxes"
    decks = [band.level for band in bands]
    yield from _find_duplicate_entries("deck", decks)
    yield from _find_missing_references(
        "deck", decks, (lv.id for lv in site.levels if lv.kind == "floor" and lv.hull)
    )
    yield from _find_missing_references(
        "deck", (level for link in profile.links for level in link.levels), decks
    )
    boxes = [profile.above_box, profile.side_box]
    for ring in (profile.side_outline, *(area.outline for area in profile.areas)):
        xs, ys = zip(*ring or [(0, 0)], strict=True)
        boxes.append((min(xs), min(ys), max(xs), max(ys)))
    if not all(right - left >= 1 and bottom - top >= 1 for left, top, right, bottom in boxes):
        yield "its boxes and outlines must be a square or more across"
    coordinate_groups = [
        *boxes,
        *(box for band in bands for box in band.boxes),
        *(w.xs for w in profile.links),
    ]
    if not all(
        abs(number) <= MAX_PROFILE_COORDINATE
        for coordinates in coordinate_groups
        for number in coordinates
    ):
        yield f"it reaches further than {MAX_PROFILE_COORDINATE} squares"
