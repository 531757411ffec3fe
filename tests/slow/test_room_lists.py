"""Every realistic room list builds with its first seed, and has all its rooms."""

from collections import Counter

import pytest

from tests.support.sample_room_lists import ROOM_LIST_PATHS, generate_room_list


@pytest.mark.parametrize("path", ROOM_LIST_PATHS, ids=lambda path: path.stem)
def test_room_list_builds(path):
    site = generate_room_list(path.stem)
    names = {space.name for level in site.levels for space in level.spaces}
    assert site.brief.room
    for name, count in Counter(room.name for room in site.brief.room).items():
        numbered_names = {f"{name} {index + 1}" for index in range(count)}
        assert ({name} if count == 1 else numbered_names) <= names
    assert all(level.kind != "basement" for level in site.levels) or site.brief.rest != "none"
