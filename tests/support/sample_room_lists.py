import functools
import tomllib
from pathlib import Path

from hullplan.model.brief import Brief
from hullplan.pipeline.generation.generator import generate_site
from hullplan.pipeline.options import normalize_keywords, parse_options

ROOM_LIST_PATHS = sorted((Path(__file__).parents[1] / "room_lists").glob("*.toml"))


def parse_brief(**keywords):
    return parse_options(Brief, normalize_keywords({"seed": "a", **keywords}, Brief))


def read_room_list(path):
    (table,) = tomllib.loads(path.read_text())["map"]
    return parse_brief(**{key: value for key, value in table.items() if key != "as"})


@functools.cache
def generate_room_list(stem):
    return generate_site(read_room_list(ROOM_LIST_PATHS[0].with_stem(stem)))
