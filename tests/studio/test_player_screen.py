"""The players' window shows a level's secrets only when the referee sends them."""

import re

import pytest

import hullplan
from hullplan.studio.player_screen import FrameRequest, UnrevealedSheetError, render_player_frame
from tests.support.sites import generate_cached_site


def render_frame(site, **options):
    return render_player_frame(site, FrameRequest(names=True, **options))


@pytest.mark.parametrize("level_id", ["main", "basement"])
def test_hidden_room_is_sent_only_with_show_secrets_and_consent(level_id):
    site = generate_cached_site("found", rooms=8, underbelly="basement")
    site = hullplan.edit(
        site, "add-room", purpose="store", name="Quisling", level=level_id, secret=True
    )
    site = hullplan.edit(site, "add-label", text="Traitor", at=(3, 3), level=level_id)

    with pytest.raises(UnrevealedSheetError):
        render_frame(site, sheet=level_id, show_secrets=True)
    first_frame = render_frame(site, sheet=level_id, reveal=True)
    searched_frame = render_frame(site, sheet=level_id, show_secrets=True, reveal=True)

    assert not re.search(rb"(?i)quisling|traitor", first_frame.svg)
    assert re.search(rb"(?i)quisling", searched_frame.svg)
    assert not re.search(rb"(?i)traitor", searched_frame.svg)
    assert searched_frame.title == first_frame.title  # so the window keeps its pan and zoom
