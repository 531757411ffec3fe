"""Write the import instructions for each tabletop, with a site's file names and sizes.

They depend only on the site, so they are correct whichever formats were drawn.
"""

from collections.abc import Iterable, Sequence

from hullplan.export.file_names import (
    format_file_stem,
    format_image_name,
    format_module_name,
    format_reveal_module_name,
    format_scene_name,
)
from hullplan.export.splitting import PART_OVERLAP, ROLL20_SCALE, split_level
from hullplan.key.markdown import escape_markdown
from hullplan.model.base import METRES_PER_SQUARE
from hullplan.model.figure import Audience
from hullplan.model.site import Level
from hullplan.model.view import View

_TEMPLATE = """\
# {name} on a virtual tabletop

A square is {metres} m. {notice}
{split}
## Foundry VTT

Foundry needs a paid licence. Without one, MapTool is free and opens the `.dd2vtt` files.

1. Unzip `{module}` into Foundry's `Data/modules/` folder, and restart Foundry.
2. In your world, open Settings, Manage Modules, and enable **{name}**.
3. In the Compendium tab, open the adventure of that name and press Import.
4. Activate a scene and put down tokens that have vision.

| To | Do this |
| --- | --- |
{referee_actions}\
| Light the ground outside | Turn on Global Illumination in the scene's settings. |

The other way into Foundry is a `.dd2vtt` file and the Universal Battlemap Importer module. It
brings only walls, doors and lights.

## Universal VTT: Fantasy Grounds, MapTool and others

Import one `.dd2vtt` file for each scene. It holds the picture, the grid, walls, doors and lights.

{uvtt}

The sizes are the defaults. A level drawn with `--px` is one file at that scale.

{secret_doors}To use a hatch or a vent entry, move the token to the same place on the other level.

## Roll20

1. Make a page with the width and height below, in cells of {roll20_px} px, at {metres} m a cell.
2. Drop the image from `roll20/` on the map layer, set its dimensions to the pixels below, and
   move it into the page's corner.
3. Install the UniversalVTTImporter script. Paste the `.json` file of the same name into the map
   image's GM Notes, select the image, and type `!uvtt` in chat. Turn on Dynamic Lighting.

{roll20}

{roll20_overlays}\
Step 3 needs a paid plan: Pro for scripts, and at least Plus for Dynamic Lighting. On a free
account, stop after step 2 and uncover rooms with Fog of War.

## Owlbear Rodeo, and any other tabletop

1. Upload an image from {images} as a map.
   WebP is a small fraction of the size of PNG, which matters on a free plan.
2. If the grid is not found, enter the columns and rows that end the file's name.
{owlbear_overlays}
For walls and doors in Owlbear, import the `.dd2vtt` file with a Universal VTT importer extension.

These steps follow each tabletop's published formats. They were not tried in a running tabletop.
"""
_REFEREE_SECTIONS = {
    "notice": """\
This folder holds secrets: keep it from your players. If a file below is
missing, draw it with `hullplan draw site.json --as foundry,uvtt,roll20,webp` in the pack's folder.\
""",
    "referee_actions": """\
| Read the key | Turn on Notes and open a pin. Players see no pins. |
| Reveal a secret room | Open its secret door. On the Tiles layer, unhide the patch over the room. |
| Reveal a hatch or vent entry | On the Tiles layer, unhide its marker. |
| Let tokens use a concealed, guarded or high-security way | On the Regions layer, open its \
region and enable the behaviour. Other ways between levels work at once. |
| Show or remove an overlay | On the Tiles layer, unlock it, then unhide or delete it. |
""",
    "secret_doors": """\
A secret door is plain wall. When players find a hidden room, change to the `-reveal-` or
`-searched` copy of that level. """,
    "roll20_overlays": "Put overlays from `roll20/overlays/` on the GM layer, as in step 2.\n\n",
    "images": "`../player/`, or from `../reveal/` for the other levels,",
    "owlbear_overlays": """\
3. Lay an image from `../gm/overlays/` over it at the same size, and hide it from players.
""",
}
_EMPTY_SECTIONS = dict.fromkeys(_REFEREE_SECTIONS, "")
_SECTIONS: dict[Audience, dict[str, str]] = {
    "gm": _REFEREE_SECTIONS,
    "player": _EMPTY_SECTIONS
    | {"notice": "These are the players' copies.", "images": "`../player/`"},
    "reveal": _EMPTY_SECTIONS
    | {
        "notice": "Show players each of these maps only when they find what is on it.",
        "secret_doors": _REFEREE_SECTIONS["secret_doors"],
        "images": "`../`",
    },
}
_SPLIT_NOTICE = f"""
A large level comes in parts, lettered from the left and numbered from the top, as its
`-overview-` image shows. Neighbouring parts share {PART_OVERLAP} squares. In Foundry, a token that
steps on the last square of one part moves to the next; elsewhere, move it by hand.
"""


def format_instructions(maps: Sequence[tuple[View, Level]], audience: Audience) -> str:
    """Return the steps for `maps`, each a level with its view, as `audience` may read them."""
    uvtt, roll20 = [], []
    for view, level in maps:
        stem = format_file_stem(view, level)
        split = split_level(level.frame)
        for part in split.parts:
            name = f"{format_scene_name(stem, level, part)}.dd2vtt"
            uvtt.append((level, name, part.size, split.px))
        for part in split_level(level.frame, scales=[ROLL20_SCALE]).parts:
            roll20.append(
                (level, format_image_name(stem, level, part, "jpg"), part.size, ROLL20_SCALE)
            )
    view = maps[0][0]
    return _TEMPLATE.format(
        name=escape_markdown(view.name),
        metres=METRES_PER_SQUARE,
        split=_SPLIT_NOTICE if len(roll20) > len(maps) else "",
        module=format_reveal_module_name(view)
        if audience == "reveal"
        else format_module_name(view),
        uvtt=_format_file_table(uvtt),
        roll20=_format_file_table(roll20),
        roll20_px=ROLL20_SCALE,
        **_SECTIONS[audience],
    )


def _format_file_table(rows: Iterable[tuple[Level, str, tuple[int, int], int]]) -> str:
    lines = ["| Level | File | Squares | Pixels | To a square |", "| --- " * 5 + "|"]
    lines += [
        f"| {escape_markdown(level.name)} | `{file}` | {x} × {y} | {x * px} × {y * px} | {px} |"
        for level, file, (x, y), px in rows
    ]
    return "\n".join(lines)
