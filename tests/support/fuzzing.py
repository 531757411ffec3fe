"""Mutate each type of user-written file, and run hullplan on it in the current directory."""

import contextlib
import itertools
import json
import random
import shutil
import signal
from functools import cache, partial
from pathlib import Path

from PIL import Image

import hullplan
from hullplan.model.constraints import Die
from hullplan.pipeline.projects.build import build_project
from hullplan.storage.site_file import encode_site
from tests.support.mutations import group_paths_by_field, mutate_json, mutate_text
from tests.support.random_edits import OPERATION_NAMES, create_random_edit
from tests.support.sites import generate_cached_site

EXAMPLES_DIRECTORY = Path(__file__).parents[2] / "examples"
CPU_TIMEOUT_SECONDS = 20  # a valid file takes about one second
FACILITY_DICE = Die(sides=20, face=3, x=3, y=12), Die(sides=6, face=2, x=10, y=10)
SITE_OPTIONS = {
    "colony": {"rooms": 7, "condition": "infested", "finds": True, "underbelly": "both"},
    "station": {"kind": "station", "rooms": 9, "underbelly": "both"},
    "ship": {"kind": "ship", "type": "scout", "condition": "breached"},
    "facility": {"kind": "facility", "drop": FACILITY_DICE},
}
THEME_TOML = """
[elements]
stencil = { fill = "linen", opacity = 0.5 }
hull = { width = 0.25, dash = [0.5, 0.25] }
wall = [{ stroke = "ink", width = 0.3 }, { stroke = "paper", width = 0.15, round = true }]
grid = { stroke = "ink", dash = [0.1, 0.2], opacity = 1 }
leaf = []
[roles]
body = { fill = "ink", width = 0.02 }
[palette]
ink = "#123"
linen = "#c9a583"
[fonts]
title = "fira-sans"
fallback = ["play"]
[effects]
wear = 1
shadow = 0.5
light = 0.5
[floors]
corridor = { material = "tread", light = "linen", others = ["ink"] }
[grounds.space]
landform = "dunes"
"""
KITS_TOML = """
[groups]
tea_table = [
  "round_table 0 0",
  "armchair|chair? -0.75 0 270",
]
[sets.keepsake]
any = "aquarium|display_case>crate"
ore = "core_samples"
[kits.mess]
first = ["centre tea_table grow=2 face=door", "ring chair n=6 gap=0.5"]
finish = ["corner potted_plant n=4 chance=0.9", "scatter crate*0.9 n=3 upto=0.3"]
fill = ["wall keepsake n=fill walls=2 gap=0.5 min=3"]
crowded = ["rows bench@180 n=seats gap=0 aisle=1 paired=true"]
[kits.airlock]
first = [
  "wall desk+chair&crate n=2 at=far gap=0.1",
  "rows crate*1.5 per=14 gap=1 aisle=2 mix=true",
  "alcove keepsake max=80",
]
[kits.outside.arrangements]
yard = ["outside crate n=3 gap=1 at=door"]
"""
SYMBOLS_TOML = """
[chair]
size = [0.5, 0.5]
seats = 1
bulk = "low"
parts = '''
wood chamfer 0 0 .4 .4 .1 bevel
crate star 0 0 .2 .1 8
linen circle .1 0 .03 row 3 0 .1 mirror
metal ring 0 0 .2 .1
line arc 0 0 .2 10 90
paint sector 0 0 .2 .1 0 90
use papers 0 0 .3 turn 80
'''
[crate]
size = [1.4, 1.4]
round = true
parts = '''
soil blob 0 0 1 1 11
drab oval 0 0 .3 .4 dome scatter 7 .5 .5
metal tube .1 0 0 .3 0 .3 .3 soft .05
body twin 0 -.3 .2 0 0 .3 roll
hazard stripes 0 0 .5 .2 4 around 3 20
glass ngon 0 0 .1 5 grid 2 2 .2 .2
line curve 0 0 .2 .2 .4 0
line path "M-.6 .1 Q-.4 .5 0 .6 A.2 .2 0 0 1 .2 .4"
'''
"""
SHIP_TABLES_TOML = """
[ship_type]
dice = "1d2"
rows = [
  { roll = 1, result = "Tug", size = 2, needs = "Cargo Bay", hold = "cargo", names = "boat" },
  { roll = 2, result = "Skiff", size_min = 1, size_max = 3, also = ["gig"] },
]
[room_type]
rows = ["Lounge", { result = "Chapel", purpose = "lounge" }]
[connection_target]
rows = [{ result = "Next", offset = 1 }, { result = "Further", offset = 2 }]
[connection_method]
rows = ["Doorway", "Corridor", "Stairwell Up"]
"""
ZINE_MARKDOWN = """
## The hold

> The door is open,
> and the *snow* is **in**.

See [[ROOM]], [[ship: ROOM|the den]] and [the log](http://example.invalid/1).

- one `code`
  1. two
  2. three

| d6 | Find | Worth |
|---|:-:|--:|
| 1 | A [[ROOM|den]] | 20 |

```
LOG 12
```

![Plate 1](plate.png)

---

### [[ROOM]]

Thirty trays,&nbsp;all 30 full.
"""
ZINE_TOML = """
title = "Tern 2"
subtitle = "For 4 players"
author = "A. N. Author"
blurb = "Only *1* came back."
art_theme = "ink"
pages = 16
cover = "plate.png"
copyright = "text.md"
order = ["contents", "ship", "text.md", "plate.png", "notes", "credits"]
editions = ["screen"]
[[site]]
id = "ship"
file = "ship.json"
text = "text.md"
subtitle = "Deck 1"
level = ["deck-a"]
omit = ["plans", "art"]
maps = { deck-a = "plate.png" }
"""
MAPS_TOML = """
[defaults]
as = ["key", "png"]
px = 2
theme = "ink"
for = "gm"
[[map]]
kind = "colony"
name = "Tern 2"
folder = "tern"
seed = 7
rooms = 7
population = 12
level = "main"
with = ["garage:2"]
"""


class CpuTimeoutError(BaseException):
    """The CPU timeout expired. Not an `Exception`, which a build would report as one failed map."""


@contextlib.contextmanager
def limit_cpu_time():
    """Raise `CpuTimeoutError` if the block uses more than `CPU_TIMEOUT_SECONDS` of CPU time."""

    def raise_timeout(*_):
        raise CpuTimeoutError

    previous_handler = signal.signal(signal.SIGVTALRM, raise_timeout)
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_TIMEOUT_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous_handler)


def generate_small_site(kind):
    return generate_cached_site("a", **SITE_OPTIONS[kind])


def generate_shuttle():
    return generate_cached_site("zine", kind="ship", type="small transport shuttle")


def _draw_with_theme(path, rng):
    format = rng.choice(["svg", "pdf", "png", "uvtt", "tiles"])
    px = 8 if format in ("png", "uvtt") else None
    hullplan.draw(
        generate_shuttle(), "out", theme=path, as_=format, level="deck-a", for_="player", px=px
    )


def _roll_with_file(option, kind, formats, path, rng, **options):
    """Generate a site with `path` as the value of `option`, then draw and reload it."""
    site = hullplan.roll(kind, seed=rng.randrange(99), **{option: path}, **options)
    level = (site.figures or site.levels)[0].id if formats else None
    hullplan.draw(site, "out", as_=["key", *formats], for_="gm", level=level)
    assert hullplan.load("out/site.json") == site


def _write_zine_inputs():
    """Write the files that the zine refers to, and return the id of a keyed room."""
    room_id = next(space.id for space in generate_shuttle().levels[0].spaces if space.key)
    Path("ship.json").write_bytes(encode_site(generate_shuttle()))
    Image.new("RGB", (900, 1300), "red").save("plate.png")
    Path("text.md").write_text("Words.", "utf-8")
    return room_id


def _build_zine_with_markdown(path, rng):
    path.write_text(path.read_text("utf-8").replace("ROOM", _write_zine_inputs()), "utf-8")
    site_table = f'[[site]]\nfile = "ship.json"\ntext = "{path}"\nomit = ["art", "plans"]'
    Path("zine.toml").write_text(f'cover = "plate.png"\norder = ["{path}", "ship"]\n{site_table}')
    edition = rng.choice(["screen", "screen", "booklet"])
    hullplan.zine("zine.toml", "out", editions=edition, art_theme="ink")


def _build_zine(path, rng):
    _write_zine_inputs()
    hullplan.zine(path, "out")


def _build_maps(path, rng):
    for result in itertools.islice(build_project(path, Path("out")), 2):
        if isinstance(result, hullplan.InputError):
            assert "unexpectedly" not in result.problem
            raise result


def _read_example(name):
    return (EXAMPLES_DIRECTORY / name).read_text("utf-8")


_COLONY_OPTIONS = {"rooms": 7, "underbelly": "vents"}
TEXT_FILE_CASES = {
    "theme.toml": ('extends = "deck"' + THEME_TOML, _draw_with_theme),
    "kits.toml": (KITS_TOML, partial(_roll_with_file, "kits", "colony", [], **_COLONY_OPTIONS)),
    "symbols.toml": (
        SYMBOLS_TOML,
        partial(_roll_with_file, "symbols", "colony", ["svg"], **_COLONY_OPTIONS),
    ),
    "finds.toml": (
        _read_example("finds.toml"),
        partial(_roll_with_file, "tables", "colony", [], **_COLONY_OPTIONS),
    ),
    "contents.toml": (
        _read_example("tables.toml"),
        partial(_roll_with_file, "tables", "ship", [], size=2),
    ),
    "ships.toml": (SHIP_TABLES_TOML, partial(_roll_with_file, "tables", "ship", [])),
    "dice.csv": (
        "die,face,x,y\nd20,14,3.5,12\nd6,2,10.5,10\nd4,1,8,2",
        partial(_roll_with_file, "dice", "facility", ["svg"]),
    ),
    "mine.md": (ZINE_MARKDOWN, _build_zine_with_markdown),
    "zine.toml": (ZINE_TOML, _build_zine),
    "maps.toml": (MAPS_TOML, _build_maps),
}


@cache
def _encode_small_site(kind):
    """Return the JSON text of the small site of `kind`, and its key paths grouped by field."""
    text = encode_site(generate_small_site(kind)).decode()
    return text, group_paths_by_field(json.loads(text))


def _edit_and_draw(site, edit):
    hullplan.draw(hullplan.edit(site, [edit]), "out", as_="key", force=True)


def _exercise_site_file(kind, path, key_path, rng):
    """Load the site at `path`, draw the sheet mutated at `key_path`, and apply edits that use
    it.
    """
    site = hullplan.load(path)
    hullplan.check(site)
    is_in_sheet = key_path[0] in ("levels", "figures") and len(key_path) > 2
    sheet = getattr(site, key_path[0])[key_path[1]] if is_in_sheet else site.levels[0]
    formats = ["svg", "pdf"] + ["uvtt", "foundry", "tiles"] * (sheet in site.levels)
    draw = partial(hullplan.draw, site, "out")
    actions = [partial(draw, as_="key")]
    operation_names = rng.sample(OPERATION_NAMES, 2)
    if key_path[0] in ("programme", "brief") and len(key_path) > 2:
        operation_names.append("reroll layout")
    else:
        format = rng.choice(formats)
        px = 4 if format in ("uvtt", "foundry") else None
        actions.append(partial(draw, as_=format, level=sheet.id, theme="ink", px=px))
    edits = filter(
        None, [create_random_edit(generate_small_site(kind), name, rng) for name in operation_names]
    )
    actions += [partial(_edit_and_draw, site, edit) for edit in edits]
    if rng.random() < 0.15:
        level = site.levels[0].id
        actions.append(
            partial(hullplan.zine, site, "out", editions="screen", art_theme="ink", level=level)
        )
    for action in actions:
        with contextlib.suppress(hullplan.InputError):
            action()


def collect_rejections(name, seeds):
    """Return the `InputError`s from fuzzing the file `name` with each of `seeds`.

    Fail, naming the seed, on any other exception or on an error that lacks a cause or a location.
    """
    errors = []
    for seed in seeds:
        try:
            if error := run_fuzz_case(name, seed):
                assert error.problem and (error.file or error.field or error.fix)
                assert len(str(error)) < 3000
                errors.append(error)
        except BaseException as error:
            error.add_note(f"trial({name!r}, {seed})")
            raise
    return errors


def run_fuzz_case(name, seed):
    """Mutate the file `name` and run hullplan on it. A `seed` of None leaves a text file intact.

    Return the `InputError`, or None if the file was accepted. Other exceptions propagate.
    """
    rng, path = random.Random(f"{name}/{seed}"), Path(name)
    if name in TEXT_FILE_CASES:
        text, action = TEXT_FILE_CASES[name]
        text, action = text if seed is None else mutate_text(text, rng), partial(action, path, rng)
    else:
        text, paths_by_field = _encode_small_site(path.stem)
        text, key_path = mutate_json(text, paths_by_field[rng.choice(list(paths_by_field))], rng)
        action = partial(_exercise_site_file, path.stem, path, key_path, rng)
    path.write_text(text, "utf-8")
    shutil.rmtree("out", ignore_errors=True)
    try:
        with limit_cpu_time():
            action()
    except hullplan.InputError as error:
        return error
    return None
