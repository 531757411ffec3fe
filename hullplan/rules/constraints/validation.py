"""Parsing and validation of room constraints, and the clusters of rooms that they connect."""

import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec.structs import replace

from hullplan.geometry.graph import KeyedGraph
from hullplan.model.brief import Brief
from hullplan.model.constraints import RoomConstraint, RoomSpec
from hullplan.model.errors import InputError, UnmetConstraintError, format_suggestion
from hullplan.model.programme import ProgrammeRoom
from hullplan.model.text import match_choice, normalize_token
from hullplan.rules.common_options import normalize_line

MIN_ROOM_AREA = 12  # squares
MAX_NAME_LENGTH = 60
MAX_NEIGHBOURS = 6
_MAX_REPORTED_PROBLEMS = 8  # in one message
_SIZE_SCALES = {"tiny": 0.5, "small": 0.7, "medium": 1.0, "large": 1.6, "huge": 2.5}

RoomIndexPair = tuple[int, int]
ProblemAndFix = tuple[str, str]


def should_roll_other_rooms(
    brief: Brief, should_roll: bool, dependent_options: Mapping[str, object]
) -> bool:
    """Return whether rooms are rolled besides the listed ones: `brief.rest`, or else `should_roll`.

    If not, raises InputError when `rooms`, `with` or one of `dependent_options` is set.
    """
    if brief.rest is not None:
        should_roll = match_choice(brief.rest, ("rolled", "none"), "rest") == "rolled"
    for field, value in {"rooms": brief.rooms, "with": brief.with_, **dependent_options}.items():
        if value and not should_roll:
            fix = 'Leave it out, or add rest = "rolled".'
            raise InputError("cannot be used with only your own rooms", fix, field=field)
    return should_roll


def parse_size_scale(spec: RoomSpec, field: str) -> float | None:
    """Return the area factor for the named size of `spec`, or None if it has none."""
    if spec.size is None:
        return None
    if spec.squares:
        raise InputError("has both a size and squares", "Keep one.", field=field)
    return _SIZE_SCALES[match_choice(spec.size, _SIZE_SCALES, f"{field}: size")]


def raise_problems(entries: Sequence[ProblemAndFix], field: str = "") -> None:
    """Raise one InputError that lists the problems of `entries`, if there are any."""
    if entries:
        message = "; ".join(problem for problem, _ in entries[:_MAX_REPORTED_PROBLEMS])
        if len(entries) > _MAX_REPORTED_PROBLEMS:
            message += f"; and {len(entries) - _MAX_REPORTED_PROBLEMS} more"
        raise InputError(message, entries[0][1], field=field)


def abbreviate_text(text: str) -> str:
    """Return `text` on one line, truncated for an error message."""
    return " ".join(text.split())[: 2 * MAX_NAME_LENGTH]


def find_room_index(text: str, names: Sequence[str]) -> int:
    """Return the index in `names` of the room `text`. Raises InputError if unknown or ambiguous."""
    normalized_names, target = (
        [normalize_token(name) for name in names],
        normalize_token(normalize_line(text, "")),
    )
    if target in normalized_names:
        return normalized_names.index(target)
    if numbered_names := [
        name for name in names if normalize_token(name.rstrip("0123456789")) == target
    ]:
        raise InputError(
            f'"{abbreviate_text(text)}" is ambiguous', f"Use {' or '.join(numbered_names)}."
        )
    raise InputError(
        f'"{abbreviate_text(text)}" is not one of the rooms',
        format_suggestion(abbreviate_text(text), names),
    )


def parse_room_constraints(
    specs: Sequence[RoomSpec], names: list[str], purposes: list[str]
) -> list[RoomConstraint]:
    """Return one constraint for each of `specs`.

    Raises InputError for unknown or conflicting ones.
    """
    problems: list[ProblemAndFix] = []

    def resolve_names(name: str, relation: str, references: Sequence[str]) -> Iterator[str]:
        for reference in references:
            try:
                if (other := names[find_room_index(reference, names)]) == name:
                    raise InputError("that is the room itself", "Name another room.")
                yield other
            except InputError as error:
                problems.append(
                    (f"{name} {relation} {abbreviate_text(reference)}: {error.problem}", error.fix)
                )

    constraints = []
    for spec, name, purpose in zip(specs, names, purposes, strict=True):
        parent_names = [] if spec.through is None else [spec.through]
        constraints.append(
            RoomConstraint(
                name=name,
                purpose=purpose,
                key=spec.key,
                next_to=tuple(dict.fromkeys(resolve_names(name, "next to", spec.next_to))),
                through=next(resolve_names(name, "only through", parent_names), None),
                secret=spec.secret,
            )
        )
    raise_problems(problems, "room")
    raise_problems(
        [
            *_find_duplicate_keys(constraints),
            *_find_access_cycles(constraints),
            *_find_impossible_adjacencies(constraints),
        ],
        "room",
    )
    return constraints


def _find_duplicate_keys(constraints: list[RoomConstraint]) -> Iterator[ProblemAndFix]:
    for key in dict.fromkeys(constraint.key for constraint in constraints if constraint.key):
        if (
            len(
                room_names := [
                    constraint.name for constraint in constraints if constraint.key == key
                ]
            )
            > 1
        ):
            yield f"{' and '.join(room_names)} have the same key, {key}", "Give each its own."


def list_access_chain(
    constraint: RoomConstraint, constraints: Sequence[RoomConstraint]
) -> list[RoomConstraint]:
    """Return `constraint`, that of the room it is entered through, and so on outwards."""
    by_name, chain = {other.name: other for other in constraints}, [constraint]
    while (parent := by_name.get(chain[-1].through or "")) and parent not in chain:
        chain.append(parent)
    return chain


def is_hidden(constraint: RoomConstraint, constraints: Sequence[RoomConstraint]) -> bool:
    """Return whether the room is secret or is entered only through a secret room."""
    return any(room.secret for room in list_access_chain(constraint, constraints))


def _find_access_cycles(constraints: list[RoomConstraint]) -> Iterator[ProblemAndFix]:
    for constraint in constraints:
        chain = list_access_chain(constraint, constraints)
        if chain[-1].through == constraint.name and constraint is min(chain, key=constraints.index):
            description = ", ".join(f"{room.name} only through {room.through}" for room in chain)
            yield (
                f"{description}: none of these could be entered",
                "Remove one of these constraints.",
            )


def find_required_adjacencies(constraints: Sequence[RoomConstraint]) -> dict[RoomIndexPair, str]:
    """Return the index pairs of rooms that must share a wall, each with its constraint's text."""
    index = {constraint.name: number for number, constraint in enumerate(constraints)}
    adjacencies: dict[RoomIndexPair, str] = {}
    for a, constraint in enumerate(constraints):
        others = [*constraint.next_to, *filter(None, [constraint.through])]
        for other, description in zip(
            others, constraint.describe_layout_constraints(), strict=False
        ):
            adjacencies[min(a, index[other]), max(a, index[other])] = description
    return adjacencies


def _find_impossible_adjacencies(constraints: list[RoomConstraint]) -> Iterator[ProblemAndFix]:
    """Yield a problem if a room has too many neighbours or the rooms cannot all share walls."""
    adjacencies = find_required_adjacencies(constraints)
    for room, constraint in enumerate(constraints):
        if (
            len(
                descriptions := [
                    description for pair, description in adjacencies.items() if room in pair
                ]
            )
            > MAX_NEIGHBOURS
        ):
            problem = f"{constraint.name} has walls for at most {MAX_NEIGHBOURS} neighbours"
            yield f"{', '.join(descriptions[:12])}: {problem}", "Remove some of these constraints."
            return
    if conflict := find_conflicting_adjacencies(list(adjacencies)):
        description = ", ".join(adjacencies[pair] for pair in conflict)
        yield (
            f"{description}: these rooms cannot all share walls",
            "Remove one of these constraints.",
        )


def find_conflicting_adjacencies(pairs: list[RoomIndexPair]) -> list[RoomIndexPair]:
    """Return a minimal subset of `pairs` that cannot all share walls; empty if all can."""

    def is_feasible(edges: list[RoomIndexPair]) -> bool:
        graph = KeyedGraph(edges=edges)
        # No rectangle can touch all three of a trio that touch each other.
        neighbours = {room: set(graph.get_neighbours(room)) for edge in edges for room in edge}
        return graph.is_planar() and not any(
            d in neighbours[c]
            for a, b in edges
            for c, d in itertools.combinations(neighbours[a] & neighbours[b], 2)
        )

    if is_feasible(pairs):
        return []
    for pair in list(pairs):
        if not is_feasible(remaining := [other for other in pairs if other != pair]):
            pairs = remaining
    return pairs


def validate_hidden_rooms(
    constraints: Sequence[RoomConstraint], exterior_purposes: Collection[str]
) -> None:
    """Raise InputError for hidden rooms of `exterior_purposes`, which are visible from outside."""
    problems = []
    for constraint in (
        constraint
        for constraint in constraints
        if constraint.purpose in exterior_purposes and is_hidden(constraint, constraints)
    ):
        description = (
            "secret" if constraint.secret else f"only through {constraint.through}, which is hidden"
        )
        problem = (
            f"{constraint.name} {description}: it opens to the outside, so it cannot be hidden"
        )
        problems.append((problem, "Remove that constraint, or give it another purpose."))
    raise_problems(problems, "room")


def apply_room_constraint(
    room: ProgrammeRoom, constraint: RoomConstraint, constraints: Sequence[RoomConstraint]
) -> ProgrammeRoom:
    """Return `room` with the layout fields that `constraint` implies.

    All `constraints` need room ids.
    """
    neighbours = [
        other
        for other in constraints
        if other.name in (*constraint.next_to, constraint.through)
        or constraint.name in (*other.next_to, other.through)
    ]
    is_constrained = bool(neighbours or constraint.secret or constraint.squares)
    return replace(
        room,
        secret=constraint.secret,
        allows_through_route=room.allows_through_route
        and not (constraint.through or constraint.secret),
        windows=room.windows and not is_hidden(constraint, constraints),
        dome=room.dome and not is_constrained,
        is_constrained=is_constrained,
        has_fixed_size=bool(constraint.squares),
        adjacent_ids=tuple(other.room for other in neighbours),
        parent_id=next(
            (other.room for other in neighbours if other.name == constraint.through), ""
        ),
    )


def find_room_clusters(rooms: Sequence[ProgrammeRoom]) -> list[list[ProgrammeRoom]]:
    """Return the connected components of `rooms` under `beside`, in input order.

    Each must be laid out as a unit. A room without neighbours is a cluster by itself.
    """
    rooms_by_id = {room.id: room for room in rooms}
    edges = ((room.id, other_id) for room in rooms for other_id in room.adjacent_ids)
    components = KeyedGraph(rooms_by_id, edges).find_components()
    return [[rooms_by_id[room_id] for room_id in component] for component in components]


def create_unmet_error(rooms: Sequence[ProgrammeRoom]) -> UnmetConstraintError:
    """Return the error that lists the constraints of the unplaced clusters of `rooms`."""
    descriptions = []
    for index, room in enumerate(rooms):
        for other in rooms:
            if other.id == room.parent_id:
                descriptions.append(f"{room.name} only through {other.name}")
            elif (
                other.id in room.adjacent_ids
                and other.parent_id != room.id
                and other in rooms[index:]
            ):
                descriptions.append(f"{room.name} next to {other.name}")
        if room.secret:
            descriptions.append(f"{room.name} secret")
        if room.has_fixed_size:
            descriptions.append(f"{room.name} of {room.squares} squares")
    problem = f"these constraints could not all be met: {'; '.join(descriptions)}"
    return UnmetConstraintError(
        problem, "Remove one, or enlarge the most connected room.", field="room"
    )
