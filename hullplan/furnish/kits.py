"""Furniture kits: the library of loaded kits, and the reading and validation of kit files."""

import functools
import itertools
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import msgspec

from hullplan.furnish.kit_steps import FITTED_VERBS, MAIN_USES, KitStep, parse_step, validate_choice
from hullplan.furnish.partition_schemes import CompartmentKit, PartitionScheme, parse_fixture
from hullplan.furnish.pieces import (
    KitPiece,
    PieceMember,
    build_piece,
    has_overlap,
    join_back_to_back,
    join_in_front,
    join_side_by_side,
    rotate_piece,
    scale_piece,
)
from hullplan.furnish.symbols.fitted import load_fitted_styles
from hullplan.model.base import FrozenStruct
from hullplan.model.errors import ErrorCollector, InputError, format_suggestion
from hullplan.model.symbol import Symbol
from hullplan.storage.files import convert_input, normalize_key, read_builtin_toml, read_toml

OUTDOOR_KIT_NAME = "outside"  # the kit for the open ground
MAX_OFFSET = 30
MIN_SCALE = 0.5
MAX_MEMBERS = 200
MAX_ALTERNATIVES = 8

KitLine = Annotated[str, msgspec.Meta(max_length=500)]
KitLines = Annotated[tuple[KitLine, ...], msgspec.Meta(max_length=100)]

__all__ = ["KitLibrary", "load_kits", "read_built_in_files", "validate_kit_file"]

BUILT_IN_KIT_DIRECTORY = Path(__file__).with_name("built_in_kits")
MAX_ENTRIES = 500  # kits, areas, groups or sets in one user's file


class Kit(FrozenStruct, frozen=True, kw_only=True):
    """The steps that furnish rooms of one purpose. Field names are the keys of kit files."""

    first: KitLines = ()  # over the whole room, before its arrangement
    arrangements: dict[str, KitLines] = {}  # noqa: RUF012 (msgspec copies it)
    areas: KitLines = ()  # arrangements that the side areas of a hall may use
    divide: KitLines = ()  # in each side area, before its arrangement
    finish: KitLines = ()  # in each area, after its arrangement
    fill: KitLines = ()  # repeated while a large area has much open floor
    crowded: KitLines = ()  # replaces an arrangement that found too few beds or seats


class KitFile(FrozenStruct, frozen=True, kw_only=True):
    """The tables of one kit file."""

    kits: dict[str, Kit] = {}  # noqa: RUF012
    areas: dict[str, KitLines] = {}  # noqa: RUF012
    groups: dict[str, KitLines] = {}  # noqa: RUF012
    sets: dict[str, dict[str, KitLine]] = {}  # noqa: RUF012
    partitions: dict[str, dict[str, PartitionScheme]] = {}  # noqa: RUF012
    compartments: dict[str, CompartmentKit] = {}  # noqa: RUF012


class KitLibrary:
    """All loaded kits. Steps are parsed, and pieces built, on first use."""

    def __init__(self, symbols: Mapping[str, Symbol]) -> None:
        self.symbols = symbols
        self.kits: dict[str, Kit] = {}
        self.areas: dict[str, tuple[str, ...]] = {}
        self.groups: dict[str, tuple[str, ...]] = {}
        self.sets: dict[str, dict[str, str]] = {}
        self.partitions: dict[str, dict[str, PartitionScheme]] = {}
        self.compartments: dict[str, CompartmentKit] = {}
        self.get_step = functools.cache(parse_step)
        self.get_piece = functools.cache(self._parse_piece)

    def copy_with_symbols(self, symbols: Mapping[str, Symbol]) -> "KitLibrary":
        kit_library = KitLibrary(symbols)
        kit_library.merge_file(
            KitFile(
                kits=self.kits,
                areas=self.areas,
                groups=self.groups,
                sets=self.sets,
                partitions=self.partitions,
                compartments=self.compartments,
            )
        )
        return kit_library

    def merge_file(self, file: KitFile) -> None:
        """Merge the entries of `file`.

        Arrangements and sets are merged by key; the rest replace.
        """
        self.areas |= file.areas
        self.groups |= file.groups
        self.partitions |= file.partitions
        self.compartments |= file.compartments
        for name, by_use in file.sets.items():
            self.sets[name] = self.sets.get(name, {}) | by_use
        for purpose, kit in file.kits.items():
            existing = self.kits.get(purpose, Kit())
            merged = existing.arrangements | kit.arrangements
            self.kits[purpose] = Kit(
                first=kit.first or existing.first,
                arrangements={name: lines for name, lines in merged.items() if lines},
                areas=kit.areas or existing.areas,
                divide=kit.divide or existing.divide,
                finish=kit.finish or existing.finish,
                fill=kit.fill or existing.fill,
                crowded=kit.crowded or existing.crowded,
            )

    def get_kit(self, purpose: str) -> Kit:
        """Return the kit for `purpose`. Raise InputError if there is none."""
        if purpose not in self.kits:
            suggestion = format_suggestion(purpose, self.kits)
            fix = f"{suggestion} Add [kits.{purpose}.arrangements] to a kit file."
            raise InputError(f'no kit furnishes the purpose "{purpose}"', fix.strip())
        return self.kits[purpose]

    def get_symbol(self, name: str) -> Symbol:
        """Return the symbol `name`. Raise InputError if there is none."""
        if name not in self.symbols:
            fix = format_suggestion(name, self.symbols) or "`hullplan symbols` lists the symbols."
            raise InputError(f'"{name}" is not a symbol', fix)
        return self.symbols[name]

    def parse_steps(self, lines: Sequence[str]) -> list[KitStep]:
        return [self.get_step(line) for line in lines]

    def expand_choices(self, expression: str, use: str, rng: random.Random) -> list[str]:
        """Return the piece names of `expression` in the order to try, with sets expanded for `use`.

        "a|b>c" gives a and b shuffled, then c.
        """
        names: list[str] = []
        for tier in expression.split(">"):
            alternatives = tier.split("|")
            rng.shuffle(alternatives)
            for name in alternatives:
                if by_use := self.sets.get(name):
                    names += self.expand_choices(by_use.get(use, by_use["any"]), use, rng)
                else:
                    names.append(name)
        return names

    def _parse_piece(self, name: str, paired: bool = False) -> KitPiece:
        """Build the piece for `name`: a symbol, a group, or an expression with &, +, @ or *."""
        if paired:
            return join_back_to_back(self.get_piece(name))
        for operator, join in (("&", join_side_by_side), ("+", join_in_front)):
            if operator in name:
                parts = [self.get_piece(part) for part in name.split(operator)]
                if sum(len(part.members) for part in parts) > MAX_MEMBERS:
                    raise InputError(f'"{name}" has over {MAX_MEMBERS} members', "Split it up.")
                return functools.reduce(join, parts)
        if match := re.fullmatch(r"(.*)@(90|180|270)", name):
            return rotate_piece(self.get_piece(match[1]), int(match[2]))
        if match := re.fullmatch(r"([^*]*)\*([01]?\.[0-9]{1,3})", name):
            if float(match[2]) < MIN_SCALE:
                raise InputError(f'"{name}" is too small', f"Scale by at least {MIN_SCALE}.")
            return scale_piece(self.get_piece(match[1]), float(match[2]))
        if name in self.groups and name not in self.symbols:
            members: list[PieceMember] = []
            # A user's symbol may be larger than the built-in one that a group was drawn for.
            for member in map(self.parse_member, self.groups[name]):
                if not (
                    member.is_solid and any(m.is_solid and has_overlap(m, member) for m in members)
                ):
                    members.append(member)
            return build_piece(members)
        if name not in self.symbols:
            known_names = [*self.symbols, *self.groups, *self.sets]
            fix = (
                format_suggestion(name, known_names)
                if name not in self.sets
                else "A set cannot be joined."
            )
            fix = fix or "`hullplan symbols` lists the symbols."
            raise InputError(f'"{name}" is not a symbol or a group', fix)
        return build_piece([PieceMember((name,), (self.symbols[name],))])

    def parse_member(self, line: str) -> PieceMember:
        """Parse one `line` of a group: symbols, x, y and an optional rotation."""
        number_pattern = r"\s+([-+]?(?:\d+\.?\d*|\.\d+))"
        match = re.fullmatch(
            rf"\s*([^\s?]+)(\??){number_pattern}{number_pattern}(?:{number_pattern})?\s*", line
        )
        if not match or max(abs(float(match[3])), abs(float(match[4]))) > MAX_OFFSET:
            fix = (
                f'Give a symbol, x and y (at most {MAX_OFFSET}) and a rotation: "chair 0 0.5 180".'
            )
            raise InputError(f'"{line}" is not a member of a group', fix)
        names = tuple(normalize_key(match[1]).split("|"))
        if len(names) > MAX_ALTERNATIVES:
            raise InputError(f'"{line}" has over {MAX_ALTERNATIVES} choices', "Keep fewer.")
        symbols = tuple(map(self.get_symbol, names))
        rotation_degrees = float((match[5] or "0")[:12]) % 360
        return PieceMember(
            names, symbols, float(match[3]), float(match[4]), rotation_degrees, bool(match[2])
        )


@functools.cache
def read_built_in_files() -> dict[Path, KitFile]:
    return {
        path: read_builtin_toml(path, KitFile)
        for path in sorted(BUILT_IN_KIT_DIRECTORY.glob("*.toml"))
    }


def load_kits(symbols: Mapping[str, Symbol], files: Sequence[Path] = ()) -> KitLibrary:
    """Return the built-in kits with `files` merged over them in order, and validated."""
    kits = KitLibrary(symbols)
    user_files = {path: _read_user_file(path) for path in files}
    for file in read_built_in_files().values():
        kits.merge_file(file)
    # The built-in partitions of a purpose would leave a user's kit for it unused.
    kits.partitions |= {purpose: {} for file in user_files.values() for purpose in file.kits}
    for file in user_files.values():
        kits.merge_file(file)
    for path, file in user_files.items():
        validate_kit_file(kits, file, path)
    return kits


def _read_user_file(path: Path) -> KitFile:
    """Read a user's kit file and normalise the names in its areas and sets."""
    table = read_toml(path)
    for section in ("kits", "areas", "groups", "sets", "partitions", "compartments"):
        if isinstance(entries := table.get(section), dict) and len(entries) > MAX_ENTRIES:
            raise InputError(f"has over {MAX_ENTRIES} entries", "Split the file.", path, section)
    file = convert_input(table, KitFile, path)
    if file == KitFile():
        raise InputError("holds no kit", "Add a table such as [kits.mess.arrangements].", path)
    return msgspec.structs.replace(
        file,
        kits={
            purpose: msgspec.structs.replace(kit, areas=tuple(map(normalize_key, kit.areas)))
            for purpose, kit in file.kits.items()
        },
        sets={
            name: {
                use: "".join(text.lower().split()).replace("-", "_") for use, text in by_use.items()
            }
            for name, by_use in file.sets.items()
        },
    )


@contextmanager
def _add_error_context(path: Path, field: str) -> Iterator[None]:
    """Re-raise any InputError with `path` and `field` as its location."""
    try:
        yield
    except InputError as error:
        problem = f"{error.field}: {error.problem}" if error.field else error.problem
        raise InputError(problem, error.fix, path, field) from None


def validate_kit_file(kits: KitLibrary, file: KitFile, path: Path) -> None:
    """Raise an InputError that lists the errors in `file`, which `kits` must already contain."""
    errors = ErrorCollector(path)
    for name, lines in file.groups.items():
        with errors.collect_error(), _add_error_context(path, f"groups.{name}"):
            if not lines or name in kits.symbols:
                raise InputError("is empty or has a symbol's name", "Fill it in, or rename it.")
            _validate_no_overlaps([kits.parse_member(line) for line in lines])
    for name, by_use in file.sets.items():
        with errors.collect_error(), _add_error_context(path, f"sets.{name}"):
            if "any" not in kits.sets[name] or name in kits.symbols or name in kits.groups:
                fix = 'Add a line such as any = "crate|barrel", or rename it.'
                raise InputError('needs an "any" entry and a name that no symbol or group has', fix)
            for use, expression in by_use.items():
                validate_choice(use, ("any", *MAIN_USES), "main use")
                _validate_piece_names(kits, expression, allow_sets=False)
    errors.raise_errors()  # steps use groups and sets, and would repeat their errors
    for name, lines in file.areas.items():
        _validate_steps(kits, lines, errors, path, f"areas.{name}", is_outdoor_kit=False)
    for purpose, kit in file.kits.items():
        step_lists = {
            "first": kit.first,
            "divide": kit.divide,
            "finish": kit.finish,
            "fill": kit.fill,
            "crowded": kit.crowded,
        }
        step_lists |= {f"arrangements.{name}": lines for name, lines in kit.arrangements.items()}
        for name, lines in step_lists.items():
            _validate_steps(
                kits,
                lines,
                errors,
                path,
                f"kits.{purpose}.{name}",
                is_outdoor_kit=purpose == OUTDOOR_KIT_NAME,
            )
        arrangements = kits.kits[purpose].arrangements
        with errors.collect_error(), _add_error_context(path, f"kits.{purpose}"):
            if not arrangements:
                raise InputError("has no arrangement", f"Add [kits.{purpose}.arrangements].")
            known_names = [*arrangements, *kits.areas]
            for name in kit.areas:
                if name not in known_names:
                    fix = format_suggestion(name, known_names) or "Define it under [areas]."
                    raise InputError(f'"{name}" is not an area or an arrangement', fix)
    _validate_partitions(kits, file, errors, path)
    errors.raise_errors()


def _validate_partitions(
    kits: KitLibrary, file: KitFile, errors: ErrorCollector, path: Path
) -> None:
    for name, kit in file.compartments.items():
        line_lists = {f"arrangements.{key}": lines for key, lines in kit.arrangements.items()}
        for key, lines in (line_lists | {"finish": kit.finish}).items():
            for index, line in enumerate(lines):
                field = f"compartments.{name}.{key}[{index}]"
                with errors.collect_error(), _add_error_context(path, field):
                    _validate_piece_names(kits, parse_fixture(line).expression, allow_sets=True)
        field = f"compartments.{name}.steps"
        _validate_steps(kits, kit.steps, errors, path, field, is_outdoor_kit=False)
    for purpose, schemes in file.partitions.items():
        for name, scheme in schemes.items():
            with errors.collect_error(), _add_error_context(path, f"partitions.{purpose}.{name}"):
                kits.get_kit(purpose)
                kits.get_step(f"only {scheme.only}")
                for compartment in (*scheme.main, *scheme.extras):
                    validate_choice(compartment, tuple(kits.compartments), "compartment")
                for area in scheme.shared:
                    area_names = tuple(key for key, lines in kits.areas.items() if lines)
                    validate_choice(area, area_names, "name in [areas]")


def _validate_steps(
    kits: KitLibrary,
    lines: Sequence[str],
    errors: ErrorCollector,
    path: Path,
    field: str,
    is_outdoor_kit: bool,
) -> None:
    for index, line in enumerate(lines):
        with errors.collect_error(), _add_error_context(path, f"{field}[{index}]"):
            step = kits.get_step(line)
            if step.verb != "only" and (step.verb == "outside") != is_outdoor_kit:
                fix = (
                    f'The steps of [kits.{OUTDOOR_KIT_NAME}], and no others, start with "outside".'
                )
                raise InputError(f'"{step.verb}" cannot be used here', fix)
            for name in step.unless.split(",") if step.unless else ():
                if name not in load_fitted_styles():
                    kits.get_symbol(name)
            for expression in step.pieces:
                if step.verb in FITTED_VERBS:
                    _validate_fitted_names(kits, expression, is_link=step.verb == "link")
                    continue
                _validate_piece_names(kits, expression, allow_sets=True)
                if step.n in ("beds", "seats"):
                    _validate_capacity(kits, expression, str(step.n))


def _validate_fitted_names(kits: KitLibrary, expression: str, is_link: bool) -> None:
    """Raise InputError unless each name in `expression` is a style, with an optional +seat."""
    styles = tuple(name for name, style in load_fitted_styles().items() if style.is_link == is_link)
    for name in re.split(r"[|>]", expression):
        style_name, _, seat_name = name.partition("+")
        validate_choice(style_name, styles, "style of link" if is_link else "style of fitted run")
        if seat_name:
            kits.get_piece(seat_name)


def _validate_capacity(kits: KitLibrary, expression: str, unit: str) -> None:
    """Raise InputError if a piece in `expression` has none of `unit`, "beds" or "seats"."""
    for name in re.split(r"[|>]", expression):
        if name not in kits.sets:
            piece = kits.get_piece(name)
            if not (piece.beds if unit == "beds" else piece.seats):
                raise InputError(f'"{name}" has no {unit}', "Give n a number instead.")


def _validate_piece_names(kits: KitLibrary, expression: str, allow_sets: bool) -> None:
    for name in re.split(r"[|>]", expression):
        if name in kits.sets and not allow_sets:
            raise InputError(f'"{name}" is a set', "A set lists only symbols and groups.")
        if name not in kits.sets:
            kits.get_piece(name)


def _validate_no_overlaps(members: Sequence[PieceMember]) -> None:
    for (i, first), (j, second) in itertools.combinations(enumerate(members, 1), 2):
        if has_overlap(first, second):
            problem = f"{first.names[0]} (member {i}) overlaps {second.names[0]} (member {j})"
            raise InputError(problem, "Move them apart.")
