"""Edits preserve user work, or list its loss, on stations, ships and facilities."""

import pytest

from tests.support.random_edits import OPERATION_NAMES
from tests.support.user_work import (
    assert_work_is_kept_or_listed,
    build_edited_site,
    create_edit,
    prepare_site,
)

# The ship has no free floor area, and a sector has no level below it.
INAPPLICABLE_CASES = {("ship", "add-room"), ("ship", "add-furniture"), ("facility", "add-hatch")}
CASES = [(kind, name) for kind in ("station", "ship", "facility") for name in OPERATION_NAMES]


@pytest.mark.parametrize(
    ("kind", "name"), [case for case in CASES if case not in INAPPLICABLE_CASES]
)
def test_every_operation_keeps_or_lists_the_users_work(kind, name):
    site = prepare_site(build_edited_site(kind), name)
    assert_work_is_kept_or_listed(site, create_edit(site, name, 0))
