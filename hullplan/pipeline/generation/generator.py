"""Generation of a furnished, audited `Site` from a `Brief`."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import fields, replace

from hullplan.audit import Fault, check
from hullplan.furnish.symbols import load_symbols
from hullplan.kinds import COMMON_OPTIONS, SITE_KINDS, SiteKind, get_site_kind
from hullplan.kinds.assets import AssetLibrary, derive_retry_seeds
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.errors import InputError, UnmetConstraintError, format_suggestion
from hullplan.model.programme import GUESS_RULE, Programme, RollRecord
from hullplan.model.site import Site
from hullplan.model.symbol import Symbol
from hullplan.pipeline.generation.postprocess import postprocess_site, remove_damage
from hullplan.rules.common_options import choose_kind, normalize_common_options
from hullplan.rules.constraints.purpose_inference import resolve_purpose_synonyms
from hullplan.rules.finds import list_find_table_names
from hullplan.rules.room_options import validate_constraints
from hullplan.rules.table_files import RawTables, read_raw_tables
from hullplan.storage.site_file import normalize_site

_MAX_PROGRAMME_ROLLS = 5
_MAX_LAYOUTS_PER_ROLL = 3

_MIN_ROOM_TOLERANCE = 3  # for the kinds whose `rooms` is approximate


def generate_site(brief: Brief, asset_paths: AssetPaths | None = None) -> Site:
    """Return the first candidate for `brief` that passes the audit, or raise InputError.

    Equal inputs give an equal site.
    """
    faults: list[Fault] = []
    for site in generate_candidates(brief, asset_paths or AssetPaths()):
        # Audit the intact version too, so that ruin never changes which candidate is chosen.
        versions = (remove_damage(site), site) if site.is_ruined else (site,)
        faults = [
            fault
            for version in versions
            for fault in check(version, load_symbols(include_fitted_art=False))
        ]
        if not faults:
            return site
    if unmet_messages := [fault.message for fault in faults if fault.rule == "wishes"]:
        problem = f"these constraints could not all be met: {'; '.join(unmet_messages)}"
        raise InputError(problem, "Relax a constraint, or change --seed.", field="room")
    cause = f": {faults[0].message}" if faults else ""
    raise InputError(f"generation failed{cause}", "Change --seed or remove options.")


def resolve_kind(brief: Brief, asset_paths: AssetPaths) -> tuple[Brief, list[RollRecord]]:
    """Return `brief` normalized and with its kind set, and the roll that decided it, if any.

    Raise InputError if no kind accepts all the options.
    """
    options = [
        field.encode_name
        for field in fields(Brief)
        if field.encode_name not in COMMON_OPTIONS and getattr(brief, field.name) != field.default
    ]
    if asset_paths.dice:
        options.append("dice")
    user_tables = read_raw_tables([Path(name) for name in asset_paths.tables])
    brief = normalize_common_options(replace(brief, finds=brief.finds or bool(user_tables.finds)))
    kinds = _find_kinds_accepting(options, brief.kind)
    if user_tables.others:
        kinds = _find_kinds_with_tables(kinds, user_tables.others)
    if brief.rest is not None and not brief.room:
        raise InputError("requires a room list", "List the rooms too.", field="rest")
    kinds = [kind for kind in kinds if kind.is_implied_by(brief)] or kinds
    kind_name, log = choose_kind([kind.name for kind in kinds], brief.seed)
    return replace(brief, kind=kind_name), log


def _find_kinds_accepting(options: Sequence[str], kind_name: str | None) -> list[SiteKind]:
    """Return the kinds that accept all `options`, or raise InputError if there is none.

    If `kind_name` is given, only that kind is considered.
    """
    kinds = [get_site_kind(kind_name)] if kind_name else list(SITE_KINDS.values())
    for option in options:
        if not (accepting_kinds := [kind for kind in kinds if option in kind.options]):
            expected = " or ".join(
                kind.name for kind in SITE_KINDS.values() if option in kind.options
            )
            actual = " or ".join(kind.name for kind in kinds)
            problem = f"is an option for a {expected}, not a {actual}"
            raise InputError(problem, "Leave it out, or roll that kind.", field=option)
        kinds = accepting_kinds
    return kinds


def _find_kinds_with_tables(kinds: Sequence[SiteKind], tables: RawTables) -> list[SiteKind]:
    """Return those of `kinds` that have the most of `tables`. Raise InputError if none has any."""
    names = {kind.name: kind.generator.list_table_names(kind.name) for kind in kinds}
    counts = {kind.name: len(tables.keys() & names[kind.name]) for kind in kinds}
    if not (max_count := max(counts.values())):
        name, (_, path) = next(iter(tables.items()))
        known_names = dict.fromkeys(itertools.chain(*names.values(), list_find_table_names()))
        fix = format_suggestion(name, known_names) or "Name it like a built-in table."
        raise InputError(f"is not a table of finds, or of a {' or '.join(names)}", fix, path, name)
    return [kind for kind in kinds if counts[kind.name] == max_count]


def roll_programme(brief: Brief, asset_paths: AssetPaths) -> tuple[Brief, Programme]:
    """Return the normalized `brief` and its programme. `brief.kind` must be set."""
    assert brief.kind
    brief, programme = get_site_kind(brief.kind).generator.roll_programme(brief, asset_paths)
    validate_constraints(programme)
    return brief, replace(programme, as_written=bool(brief.as_written))


def _generate_layouts(brief: Brief, assets: AssetLibrary) -> Iterator[Site]:
    brief, programme = roll_programme(brief, assets.paths)
    generator = get_site_kind(programme.kind).generator
    yield from generator.generate_layouts(brief, programme, assets, brief.seed)


def generate_candidates(brief: Brief, asset_paths: AssetPaths) -> Iterator[Site]:
    """Yield unaudited sites for `brief`. The first is nearly always valid."""
    brief, rolls = resolve_kind(brief, asset_paths)
    assets = AssetLibrary(asset_paths)
    generate_layouts = _generate_constrained_layouts if brief.room else _generate_layouts
    for site in generate_layouts(brief, assets):
        programme = replace(site.programme, log=(*rolls, *site.programme.log))
        yield normalize_site(postprocess_site(replace(site, programme=programme), asset_paths))


def collect_site_symbols(site: Site) -> Mapping[str, Symbol]:
    """Return the built-in symbols that the props of `site` use, and those stored in it."""
    built_in_symbols = load_symbols()
    used_names = {prop.symbol for level in site.levels for prop in level.props}
    return {
        name: built_in_symbols[name] for name in sorted(used_names) if name in built_in_symbols
    } | site.symbols


def _generate_constrained_layouts(brief: Brief, assets: AssetLibrary) -> Iterator[Site]:
    """Yield layouts of several rolled programmes, since a roll may conflict with `brief.room`.

    Raise the shortest UnmetConstraintError if more than half of the rolls raised one.
    """
    brief = resolve_purpose_synonyms(brief, assets.kits.kits)
    unmet_errors: list[UnmetConstraintError] = []
    # With user-defined links, another roll changes little.
    attempt_seeds = derive_retry_seeds(brief.seed, 2 if brief.link else _MAX_PROGRAMME_ROLLS)
    for seed in attempt_seeds:
        try:
            sites = _generate_layouts(replace(brief, seed=seed), assets)
            for site in itertools.islice(sites, _MAX_LAYOUTS_PER_ROLL):
                yield replace(site, brief=replace(site.brief, seed=brief.seed))
        except UnmetConstraintError as error:
            unmet_errors.append(error)
    if 2 * len(unmet_errors) > len(attempt_seeds):
        raise min(unmet_errors, key=lambda error: len(error.problem))


def list_generation_notes(site: Site) -> list[str]:
    """Return one message for all guessed purposes, and one if `rooms` could not be met."""
    programme, notes = site.programme, []
    guesses = [f'"{r.subject}" as {r.result}' for r in programme.log if r.rule == GUESS_RULE]
    if guesses:
        fix = 'To change one, give the room a purpose, such as purpose = "lounge".'
        notes.append(f"Guessed from their names: {', '.join(guesses)}. {fix}")
    if (requested := site.brief.rooms) is not None:
        generator = get_site_kind(programme.kind).generator
        count, unit = generator.count_rooms(programme), generator.room_count_unit
        tolerance = 0 if generator.has_exact_room_count else max(_MIN_ROOM_TOLERANCE, requested / 4)
        if abs(count - requested) > tolerance:
            notes.append(
                f"rooms={requested} gave {count} {unit}, the nearest that the choices allow."
            )
    return notes
