"""Regeneration of a site with moved dice, preserving the user's edits."""

import itertools
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hullplan.editor import preservation
from hullplan.editor.operations import select_outcome
from hullplan.editor.site_editor import SiteEditor
from hullplan.editor.successors import strip_contents, transfer_to_successors
from hullplan.editor.validation import EditValidator
from hullplan.kinds import get_site_kind
from hullplan.kinds.assets import AssetLibrary
from hullplan.kinds.site_generator import DiceMove
from hullplan.model.brief import AssetPaths
from hullplan.model.constraints import Die
from hullplan.model.errors import LostWorkError
from hullplan.model.site import Site
from hullplan.pipeline.generation.postprocess import refresh_after_edit
from hullplan.storage.site_file import normalize_site

_MAX_LAYOUTS = 2


def move_dice(site: Site, drop: Sequence[Die], *, force: bool = False) -> Site:
    """Return `site` with its dice at `drop`, which lists them in their original order.

    Raise LostWorkError if an earlier edit cannot be carried over, unless `force` is true.
    """
    assets = AssetLibrary(AssetPaths())
    assets.add_site_symbols(site.symbols)
    kind = get_site_kind(site.programme.kind)
    source_editor = SiteEditor(site, assets.kits, kind.edit_policy)
    preservation.record_secrecy(source_editor)
    move = kind.generator.move_dice(source_editor.site, tuple(drop), assets.paths)
    validator = EditValidator(site, assets.symbols, refresh_after_edit)
    try:
        result = select_outcome(_generate_outcomes(site, move, assets), None, validator, force)
    except LostWorkError as error:
        raise LostWorkError([*move.losses, *error.losses]) from None
    if move.losses and not force:
        raise LostWorkError(list(move.losses))
    return normalize_site(replace(result, symbols=assets.select_used_user_symbols(result.levels)))


def _generate_outcomes(site: Site, move: DiceMove, assets: AssetLibrary) -> Iterator[SiteEditor]:
    """Yield an editor for each layout of `move`, with the edits of `site` transferred."""
    kind = get_site_kind(site.programme.kind)
    layouts = kind.generator.generate_layouts(move.brief, move.programme, assets, move.brief.seed)
    for new_site in itertools.islice(layouts, _MAX_LAYOUTS):
        new_site = replace(strip_contents(new_site), name=site.name, brief=move.brief)
        editor = SiteEditor(new_site, assets.kits, kind.edit_policy)
        editor.record_successors(move.successors)
        transfer_to_successors(editor, site, site.levels, keep_numbers=False)
        yield editor
