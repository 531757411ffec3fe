"""Format 1 site files open as format 2, and site files record their version."""

import json
from pathlib import Path

import pytest

import hullplan
from hullplan.model.version import VERSION
from hullplan.storage.site_file import decode_site, encode_site, is_same_site
from tests.support.fuzzing import generate_shuttle

FORMAT_1_FILES = sorted((Path(__file__).parents[1] / "saved").rglob("*-1.json"))


def assert_contains(migrated, original):
    """Assert that `migrated` has every value of `original`; its objects may have more keys."""
    if isinstance(original, dict):
        for key, value in original.items():
            assert_contains(migrated[key], value)
    elif isinstance(original, list):
        for migrated_item, original_item in zip(migrated, original, strict=True):
            assert_contains(migrated_item, original_item)
    else:
        assert migrated == original


@pytest.mark.parametrize("path", FORMAT_1_FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_format_1_file_migrates_without_loss(path):
    original = json.loads(path.read_bytes())
    site = hullplan.load(path)
    migrated = json.loads(encode_site(site))
    assert (original.pop("format"), migrated["format"]) == (1, 2)
    assert migrated["hullplan_version"] == "0.1.0"
    assert_contains(migrated, original)
    assert not hullplan.check(site)
    assert decode_site(encode_site(site), None) == site


def test_site_file_records_version():
    document = json.loads(encode_site(generate_shuttle()))
    assert (document["format"], document["hullplan_version"]) == (2, VERSION)


def test_is_same_site_ignores_only_version():
    document = json.loads(encode_site(generate_shuttle()))
    for field, expected in (("hullplan_version", True), ("name", False)):
        changed = decode_site(json.dumps(document | {field: "9"}).encode(), None)
        assert is_same_site(generate_shuttle(), changed) == expected
