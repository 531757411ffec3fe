"""Regeneration of one room or one stage of a site, preserving the rest."""

import contextlib
import itertools
from collections.abc import Iterator

from msgspec.structs import replace

from hullplan.editor.preservation import record_secrecy
from hullplan.editor.repair import refurnish_spaces
from hullplan.editor.site_editor import SiteEditor, is_user_defined
from hullplan.editor.successors import strip_contents, transfer_to_successors
from hullplan.kinds import get_site_kind
from hullplan.kinds.assets import AssetLibrary, derive_retry_seeds
from hullplan.kinds.site_generator import SiteGenerator
from hullplan.model import edits, labels
from hullplan.model.base import create_rng
from hullplan.model.errors import InputError, NoFitError
from hullplan.model.marks import Mark
from hullplan.model.site import Site
from hullplan.pipeline.generation.postprocess import postprocess_site
from hullplan.storage.site_file import encode_site
from hullplan.storage.staging import compute_sha256

_MAX_LAYOUTS = 4
_PURPOSE_ROLL_COUNT = 12


def reroll_room(editor: SiteEditor, edit: edits.RerollRoom) -> None:
    """Replace the furniture of the room that `edit` names."""
    level, space = editor.get_space(edit.room)
    if space.purpose == "duct":
        raise InputError(
            f"{labels.format_space_title(space)} has no furniture", "Name a room.", field="room"
        )
    refurnish_spaces(
        editor, level.id, [space.id], _resolve_seed(editor.site, edit.seed), move_vents=False
    )


def roll_purpose_edits(
    assets: AssetLibrary, editor: SiteEditor, edit: edits.RerollPurpose
) -> list[edits.SetPurpose]:
    """Return an edit for each different purpose that the room's table gives, in rolling order."""
    site, (level, room) = editor.site, editor.get_room(edit.room)
    rng = create_rng(_resolve_seed(site, edit.seed), f"purpose/{room.id}")
    rolled_purposes = dict.fromkeys(
        _get_generator(site).roll_purpose(site, level, assets.paths, rng)
        for _ in range(_PURPOSE_ROLL_COUNT)
    )
    excluded = {room.purpose}.union(
        *(c.purposes for c in site.programme.count_constraints if not c.min_count)
    )
    return [edits.SetPurpose(edit.room, name) for name in rolled_purposes if name not in excluded]


def reroll_stage(
    assets: AssetLibrary, editor: SiteEditor, edit: edits.Reroll
) -> Iterator[SiteEditor]:
    """Yield candidate editors with `edit.stage` regenerated. Raise InputError if none fits."""
    stages = {
        "layout": _reroll_layout,
        "furniture": _reroll_furniture,
        "underbelly": _reroll_underbelly,
        "contents": _reroll_contents,
    }
    if edit.stage in ("layout", "underbelly"):
        _get_generator(editor.site).validate_programme(editor.site.programme)
    has_candidate = False
    for candidate in stages[edit.stage](assets, editor, _resolve_seed(editor.site, edit.seed)):
        has_candidate = True
        yield candidate
    if not has_candidate:
        fix = "Try another seed, or remove a room that you added."
        raise InputError(f"no new {edit.stage} fits these rooms", fix)


def _get_generator(site: Site) -> SiteGenerator:
    return get_site_kind(site.programme.kind).generator


def _resolve_seed(site: Site, explicit_seed: str | None) -> str:
    """Return `explicit_seed` or a hash of `site`, so that rerolls differ yet are reproducible."""
    return explicit_seed or compute_sha256(encode_site(site))[:12]


def _reroll_furniture(assets: AssetLibrary, editor: SiteEditor, seed: str) -> Iterator[SiteEditor]:
    for attempt_seed in derive_retry_seeds(seed):
        candidate = editor.copy()
        for level in (level for level in editor.site.levels if level.kind != "vents"):
            refurnish_spaces(candidate, level.id, None, attempt_seed, move_vents=False)
        yield candidate


def _reroll_layout(assets: AssetLibrary, editor: SiteEditor, seed: str) -> Iterator[SiteEditor]:
    """Yield editors with a new layout of the same programme and the user's edits preserved."""
    record_secrecy(editor)
    site = editor.site
    generator = _get_generator(site)
    with contextlib.suppress(NoFitError):
        brief = generator.create_layout_brief(site)
        # A programme that was saved as format 1 does not record `as_written`.
        programme = replace(site.programme, as_written=bool(site.brief.as_written))
        layouts = generator.generate_layouts(brief, programme, assets, seed)
        for new_site in itertools.islice(layouts, _MAX_LAYOUTS):
            new_site = replace(strip_contents(new_site), name=site.name, brief=site.brief)
            candidate = editor.with_site(new_site)
            transfer_to_successors(candidate, site, site.levels)
            yield candidate


def _reroll_underbelly(assets: AssetLibrary, editor: SiteEditor, seed: str) -> Iterator[SiteEditor]:
    """Yield editors with new underbelly levels.

    A basement that the kind's underbelly stage does not build is only refurnished.
    """
    site, generator = editor.site, _get_generator(editor.site)
    if all(level.kind == "floor" for level in site.levels):
        fix = "Give a room a vent entry with add-vent first."
        raise InputError("this site has no vents or basement", fix, field="stage")
    level_kinds = generator.underbelly_level_kinds
    removed_levels = [level for level in site.levels if level.kind in level_kinds]
    removed_connector_ids = {
        connector.id for level in removed_levels for connector in level.connectors
    }
    retained_levels = [
        replace(
            level,
            connectors=tuple(
                e for e in level.connectors if removed_connector_ids.isdisjoint(e.destination_ids)
            ),
        )
        for level in site.levels
        if level not in removed_levels
    ]
    basement_areas = {level.area for level in removed_levels if level.kind == "basement"}
    floors = [
        level
        for level in retained_levels
        if level.kind == "floor"
        and (level.area in basement_areas or editor.find_layer("vents", level))
    ]
    level_indices = {level.id: index for index, level in enumerate(site.levels)}
    for attempt_seed in derive_retry_seeds(seed):
        try:
            new_levels = generator.add_underbelly(
                floors, site.programme, site.figures, assets, attempt_seed
            )
        except NoFitError:
            continue
        candidate = editor.copy()
        levels = ({lv.id: lv for lv in (*retained_levels, *new_levels)}).values()
        candidate.site = replace(
            site,
            levels=tuple(
                sorted(levels, key=lambda lv: level_indices.get(lv.id, len(level_indices)))
            ),
        )
        for level in (level for level in retained_levels if level.kind == "basement"):
            refurnish_spaces(candidate, level.id, None, attempt_seed, move_vents=False)
        transfer_to_successors(candidate, site, removed_levels)
        yield candidate


def _reroll_contents(assets: AssetLibrary, editor: SiteEditor, seed: str) -> Iterator[SiteEditor]:
    """Yield `editor` with new contents, finds and keycards."""
    site = editor.site
    user_texts = {" ".join((spec.contents or "").split()) for spec in site.brief.room}

    def is_preserved(mark: Mark) -> bool:
        is_user_work = is_user_defined(mark) or mark.text in user_texts
        return is_user_work or mark.kind == "label" or mark.source == "ruin"

    for level in site.levels:
        editor.update_level(level.id, marks=tuple(filter(is_preserved, level.marks)))
    editor.site = _get_generator(site).reroll_contents(editor.site, assets, seed, user_texts)
    editor.site = postprocess_site(editor.site, assets.paths, seed)
    # Postprocessing replaces all finds and keycards, so restore those that the user edited.
    for level in site.levels:
        for mark in filter(is_user_defined, level.marks):
            for other_level in editor.site.levels:
                editor.remove_entities(other_level.id, [mark])
            editor.put_entities(level.id, mark)
    yield editor
