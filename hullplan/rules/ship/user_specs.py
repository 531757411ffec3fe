"""Parsing, repair and validation of user-defined room and link lists."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from hullplan.model.brief import Brief
from hullplan.model.constraints import LinkSpec, RoomSpec
from hullplan.model.errors import InputError
from hullplan.model.programme import GUESS_RULE
from hullplan.model.text import normalize_token
from hullplan.rules.common_options import normalize_line
from hullplan.rules.constraints.validation import (
    MAX_NAME_LENGTH,
    abbreviate_text,
    find_conflicting_adjacencies,
    find_room_index,
    parse_room_constraints,
    parse_size_scale,
    raise_problems,
)
from hullplan.rules.room_types import RoomListEntry, RoomType, assign_unique_names
from hullplan.rules.ship.links import (
    DeckLimitError,
    IndexedLink,
    LinkGraph,
    LinkMethod,
    RequiredLinks,
    UserLink,
    parse_link_method,
)
from hullplan.rules.ship.options import MAX_ROOMS_PER_AREA
from hullplan.rules.ship.tables import AREA_NAMES, ShipTables
from hullplan.rules.tables import Roller

MAX_DECKS = 12
MAX_LINKS = 500
_MAX_LINKS_PER_ROOM = {"doorways": 6, "links between decks": 6}

_LEADING_AREA_NAMES = ("Fore", "Bow", "Main hull", "Forward section", "Nose", "Prow")

# Takes a room's name and optional purpose. Returns its type, and whether that is a guess.
RoomTypeResolver = Callable[[str, str | None], tuple[RoomType | None, bool]]


def parse_ship_rooms(
    brief: Brief, resolve_type: RoomTypeResolver
) -> tuple[list[RoomListEntry], tuple[str, ...]]:
    """Return the entries of `brief.room` sorted by area, and the names of the areas."""
    if not brief.room:
        raise InputError("there are links but no rooms", "List the rooms too.", field="link")
    areas: dict[str, str] = {}
    area_indexes: list[int] = []
    # Rooms listed before the first `area` form an area of their own.
    named_areas = {normalize_token(spec.area) for spec in brief.room if spec.area is not None}
    unused_names = (
        name for name in _LEADING_AREA_NAMES if normalize_token(name) not in named_areas
    )
    area = next(unused_names, "Fore") if named_areas else AREA_NAMES[0][0]
    for number, spec in enumerate(brief.room, 1):
        area = _normalize_name(area if spec.area is None else spec.area, f"room {number}: area")
        areas.setdefault(normalize_token(area), area)
        if len(areas) > len(AREA_NAMES):
            problem = f"a ship has at most {len(AREA_NAMES)} areas"
            raise InputError(problem, "Merge some.", field=f"room {number}: area")
        index = list(areas).index(normalize_token(area))
        if area_indexes.count(index) == MAX_ROOMS_PER_AREA:
            fix = 'Start another area, with area = "Aft".'
            problem = f"an area has at most {MAX_ROOMS_PER_AREA} rooms"
            raise InputError(problem, fix, field=f"room {number}")
        area_indexes.append(index)
    indexed_entries = zip(parse_room_specs(brief.room, resolve_type), area_indexes, strict=True)
    entries = [replace(entry, area=area_index) for entry, area_index in indexed_entries]
    return sorted(entries, key=lambda entry: entry.area), tuple(areas.values())


def parse_room_specs(
    specs: Sequence[RoomSpec], resolve_type: RoomTypeResolver
) -> list[RoomListEntry]:
    """Return an entry with a unique name and a validated constraint for each of `specs`."""
    entries = assign_unique_names(
        [_parse_room_spec(spec, resolve_type, f"room {n}") for n, spec in enumerate(specs, 1)]
    )
    constraints = parse_room_constraints(
        specs, [e.name for e in entries], [e.type.purpose for e in entries]
    )
    return [
        replace(entry, constraint=constraint)
        for entry, constraint in zip(entries, constraints, strict=True)
    ]


def log_guesses(entries: Sequence[RoomListEntry], roller: Roller) -> None:
    for entry in entries:
        if entry.is_guess:
            roller.log_result(GUESS_RULE, entry.name, entry.type.purpose)


def _normalize_name(text: str, field: str) -> str:
    if len(name := normalize_line(text, field)) > MAX_NAME_LENGTH:
        raise InputError(f"is over {MAX_NAME_LENGTH} characters long", "Shorten it.", field=field)
    return name


def _parse_room_spec(spec: RoomSpec, resolve_type: RoomTypeResolver, field: str) -> RoomListEntry:
    name = _normalize_name(spec.name, f"{field}: name")
    purpose = (
        spec.purpose if spec.purpose is None else _normalize_name(spec.purpose, f"{field}: purpose")
    )
    room_type, is_guess = resolve_type(name, purpose)
    if room_type is None:
        fix = 'Remove the purpose, or use one such as "lounge" or "cargo".'
        raise InputError(f'purpose "{purpose}" is not a known kind of room', fix, field=field)
    description, contents = (
        text and text.strip() and normalize_line(text, f"{field}: {key}")
        for key, text in (("description", spec.description), ("contents", spec.contents))
    )
    return RoomListEntry(
        type=room_type,
        name=name,
        description=description or "",
        squares=spec.squares,
        scale=parse_size_scale(spec, field),
        contents=contents,
        is_guess=is_guess,
    )


def build_user_link_graphs(
    user_links: list[UserLink],
    entries: list[RoomListEntry],
    required_links: RequiredLinks,
    tables: ShipTables,
    roller: Roller,
) -> tuple[list[LinkGraph], list[IndexedLink]]:
    """Return each area's link graph, repaired by S10 to S12, and the links between areas."""
    names = [entry.name for entry in entries]
    cross_links = [link for link in user_links if entries[link.a].area != entries[link.b].area]
    _validate_cross_area_links(cross_links, entries)
    _validate_doorways([link for link in user_links if link.method.kind == "doorway"])
    _validate_link_counts(user_links, names)
    graphs = []
    for area in range(entries[-1].area + 1):
        rooms = required_links.exclude_nested_rooms(
            index for index, entry in enumerate(entries) if entry.area == area
        )
        graphs.append(graph := LinkGraph(rooms, names, tables, roller, MAX_DECKS))
        graph.add_required_links(required_links.same_deck)
        area_links = [link for link in user_links if link.a in rooms and link.b in rooms]
        # A link without a direction is added last, so that the others determine it.
        for link in sorted(area_links, key=lambda link: link.method.rise is None):
            _add_user_link(graph, link)
        try:
            graph.connect_components(roller.create_rng(f"links/{rooms[0]}"))
        except DeckLimitError:
            problem = f"the unlinked rooms do not fit in {MAX_DECKS} decks"
            raise InputError(problem, "Link every room.", field="link") from None
    for link in cross_links:
        roller.log_result("S4", graphs[0].format_subject(link.a, link.b), link.method, "chosen")
    return graphs, [IndexedLink(link.a, link.b, link.method.kind) for link in cross_links]


def _add_user_link(graph: LinkGraph, link: UserLink) -> None:
    """Add `link` to `graph`, choosing a direction if it has none.

    Raises InputError above MAX_DECKS.
    """
    a, b, method, description = link
    if method.rise is None:
        is_above = (
            graph.components[a] is graph.components[b] and graph.heights[b] > graph.heights[a]
        )
        method = LinkMethod(method.kind, 1 if is_above else -1)
    if not graph.can_link(a, b, method):
        problem = f"{description} gives the ship more than {MAX_DECKS} decks"
        raise InputError(problem, "Reverse some links, or make them level.", field="link")
    graph.roller.log_result("S8", graph.format_subject(a, b), method, "chosen")
    graph.add_link(a, b, method)


def parse_link_specs(specs: Sequence[LinkSpec], names: list[str]) -> list[UserLink]:
    """Resolve `specs` to indexes into `names`. Raises one InputError for all invalid links."""
    if len(specs) > MAX_LINKS:
        raise InputError(f"there are over {MAX_LINKS} links", "List fewer.", field="link")
    links_by_pair: dict[frozenset[int], UserLink] = {}
    problems: list[tuple[str, str]] = []
    for number, spec in enumerate(specs, 1):
        description = f"link {number} ({abbreviate_text(spec.start)} to {abbreviate_text(spec.to)})"
        try:
            a, b = find_room_index(spec.start, names), find_room_index(spec.to, names)
            if a == b:
                raise InputError("it links a room to itself", "Remove it, or change one end.")
            if duplicate := links_by_pair.get(frozenset((a, b))):
                raise InputError(
                    f"it repeats {duplicate.description}", "Links are two-way: keep one."
                )
            via = "corridor" if spec.via is None else abbreviate_text(spec.via)
            links_by_pair[frozenset((a, b))] = UserLink(a, b, parse_link_method(via), description)
        except InputError as error:
            problems.append((f"{description}: {error.problem}", error.fix))
    raise_problems(problems)
    return list(links_by_pair.values())


def _create_links_error(links: Sequence[UserLink], problem: str, fix: str) -> InputError:
    return InputError(f"{', '.join(link.description for link in links)}: {problem}", fix)


def _validate_cross_area_links(cross_links: list[UserLink], entries: list[RoomListEntry]) -> None:
    """Raise InputError for a link that skips an area, or for two links between the same areas."""

    def get_sorted_areas(link: UserLink) -> list[int]:
        return sorted((entries[link.a].area, entries[link.b].area))

    for link in cross_links:
        fore, aft = get_sorted_areas(link)
        if aft > fore + 1:
            raise _create_links_error(
                [link], "it skips an area", "Link each area only to the next."
            )
        if (
            len(
                parallel_links := [
                    other for other in cross_links if get_sorted_areas(other) == [fore, aft]
                ]
            )
            > 1
        ):
            raise _create_links_error(
                parallel_links, "two areas are joined by one link only", "Keep one."
            )


def _validate_doorways(doorways: list[UserLink]) -> None:
    """Raise InputError if the rooms joined by `doorways` cannot all share walls."""
    links_by_pair = {(link.a, link.b): link for link in doorways}
    if conflict := [
        links_by_pair[pair] for pair in find_conflicting_adjacencies(list(links_by_pair))
    ]:
        raise _create_links_error(
            conflict, "these rooms cannot all share walls", "Make one a corridor."
        )


def _validate_link_counts(user_links: list[UserLink], names: list[str]) -> None:
    for room, name in enumerate(names):
        room_links = [link for link in user_links if room in (link.a, link.b)]
        doorways = [link for link in room_links if link.method.kind == "doorway"]
        shafts = [link for link in room_links if link.method.rise != 0]
        for (description, max_count), links in zip(
            _MAX_LINKS_PER_ROOM.items(), (doorways, shafts), strict=True
        ):
            if len(links) > max_count:
                problem = f"{name} has space for at most {max_count} {description}"
                raise _create_links_error(links, problem, "Make some of them corridors.")
