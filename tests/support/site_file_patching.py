import json
from pathlib import Path

from hullplan.storage.site_file import encode_site
from tests.support.mutations import get_value_at
from tests.support.svg_input import require_cairo as require_cairo


def write_patched_site(site, key_path, value):
    """Write `site` to site.json with `value` at the dotted `key_path`; return the file name."""
    document = json.loads(encode_site(site))
    keys = [int(key) if key.isdigit() else key for key in key_path.split(".")]
    get_value_at(document, keys[:-1])[keys[-1]] = value
    Path("site.json").write_text(json.dumps(document))
    return "site.json"
