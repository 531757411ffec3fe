"""Moving a die never silently restores a checkpoint that the user removed or merged."""

import pytest
from msgspec.structs import replace

import hullplan
from hullplan.kinds import SITE_KINDS
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.errors import LostWorkError
from hullplan.model.site import Site
from hullplan.pipeline.generation.dice_moves import move_dice
from tests.support.sites import generate_cached_site

GENERATOR = SITE_KINDS["facility"].generator


def list_dice(site):
    return [row["die"] for row in GENERATOR.describe_dice(site)["drop"]]


def remove_checkpoint(seed, sector_count, operation):
    """Return a facility whose first checkpoint `operation` has removed."""
    site = generate_cached_site(seed, kind="facility", rooms=sector_count)
    room_ids = (room.id for suite in site.programme.suites for room in suite.rooms)
    checkpoint_id = next(room_id for room_id in room_ids if room_id.endswith("-post"))
    fields = {"room": checkpoint_id}
    if operation == "merge-rooms":
        fields = {"room": checkpoint_id.removesuffix("-post"), "other": checkpoint_id}
    return hullplan.edit(site, operation, **fields)


@pytest.mark.parametrize("seed", range(12))
def test_links_do_not_change_if_no_die_moves(seed):
    brief = Brief(kind="facility", seed=str(seed), rooms=6, with_=("bunker",) * (seed % 2))
    brief, programme = GENERATOR.roll_programme(brief, AssetPaths())
    site = Site(format=2, name="Site", brief=brief, programme=programme, levels=())
    move = GENERATOR.move_dice(site, tuple(list_dice(site)), AssetPaths())
    assert move.programme.facility == programme.facility


@pytest.mark.slow
def test_merged_checkpoint_is_listed_as_a_loss():
    site = remove_checkpoint(1, 6, "merge-rooms")
    with pytest.raises(LostWorkError, match="the removal of a checkpoint in"):
        move_dice(site, list_dice(site))


def test_checkpoint_of_a_replaced_exit_is_listed_as_a_loss():
    site = remove_checkpoint(4, 5, "remove-room")
    first, second, *others = list_dice(site)
    drop = [replace(first, x=second.x, y=second.y), replace(second, x=first.x, y=first.y), *others]
    (loss,) = GENERATOR.move_dice(site, tuple(drop), AssetPaths()).losses
    assert loss.startswith("the removal of a checkpoint in")
