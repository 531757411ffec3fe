"""Ruin, keycards and finds, which are added to every kind of site after layout."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from hullplan.furnish.symbols import load_symbols
from hullplan.gameplay.keycards import place_keycards
from hullplan.gameplay.marks import place_marks
from hullplan.gameplay.ruin import apply_ruin, remove_ruin
from hullplan.kinds import get_site_kind
from hullplan.model.breaches import update_breaches
from hullplan.model.brief import AssetPaths
from hullplan.model.site import Site
from hullplan.model.symbol import Symbol
from hullplan.model.walls import is_barricade
from hullplan.rules.common_options import parse_condition
from hullplan.rules.finds import load_find_tables, roll_finds


def postprocess_site(
    site: Site, asset_paths: AssetPaths | None = None, seed: str | None = None
) -> Site:
    """Return `site` with its ruin applied and new keycards and finds.

    `seed` defaults to the site's. Ruin, which players see, always uses the site's seed.
    """
    seed, symbols = seed or site.brief.seed, _get_available_symbols(site)
    levels = (
        replace(lv, marks=tuple(m for m in lv.marks if not (m.key or m.source == "finds")))
        for lv in site.levels
    )
    site = _apply_condition(replace(site, levels=tuple(levels)), symbols)
    site = _place_site_keycards(site, symbols, seed)
    if site.brief.finds:
        site = _add_finds(site, symbols, asset_paths.tables if asset_paths else (), seed)
    return update_breaches(site)


def refresh_after_edit(site: Site) -> Site:
    """Return `site` with ruin applied to new spaces, and unusable keycards moved."""
    symbols = _get_available_symbols(site)
    site = _place_site_keycards(_apply_condition(site, symbols), symbols, site.brief.seed)
    return update_breaches(site)


def remove_damage(site: Site) -> Site:
    """Return `site` as built: without ruin, and without user-placed breaches and barricades."""
    levels = (
        replace(
            level,
            props=tuple(p for p in level.props if not (is_barricade(p) or p.source == "ruin")),
            marks=tuple(mark for mark in level.marks if mark.kind != "breach"),
        )
        for level in remove_ruin(site).levels
    )
    return replace(site, levels=tuple(levels))


def _place_site_keycards(site: Site, symbols: Mapping[str, Symbol], seed: str) -> Site:
    one_card_per_area = get_site_kind(site.programme.kind).one_card_per_area
    return place_keycards(site, symbols, seed, one_card_per_area=one_card_per_area)


def _get_available_symbols(site: Site) -> Mapping[str, Symbol]:
    built_in_symbols: Any = load_symbols(include_fitted_art=False)
    return ChainMap(site.symbols, built_in_symbols)


def _apply_condition(site: Site, symbols: Mapping[str, Symbol]) -> Site:
    """Return `site` ruined or restored to match the condition in its brief."""
    condition = parse_condition(site.brief)
    if not condition and not site.is_ruined:
        return site
    return apply_ruin(site, condition, symbols) if condition else remove_ruin(site)


def _add_finds(
    site: Site, symbols: Mapping[str, Symbol], table_paths: Sequence[str], seed: str
) -> Site:
    finds = roll_finds(site, load_find_tables([Path(name) for name in table_paths]), seed)
    levels = []
    for level in site.levels:
        new_marks = place_marks(level, symbols, finds, f"{seed}/finds").marks[len(level.marks) :]
        find_marks = (replace(mark, id=f"find-{mark.id}", source="finds") for mark in new_marks)
        levels.append(replace(level, marks=(*level.marks, *find_marks)))
    return replace(site, levels=tuple(levels))
