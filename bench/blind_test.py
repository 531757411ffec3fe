"""Draw 40 shuffled, unlabelled room crops and a separate answer file, for a blind test.

blind_test.py SEED CROPS_DIRECTORY ANSWERS.json
"""

import json
import random
import sys
from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

import hullplan
from hullplan.geometry.paths import convert_to_path
from hullplan.pipeline.options import RenderOptions
from hullplan.pipeline.render_context import RenderContext
from hullplan.render.backends.raster import render_image
from hullplan.render.bare_map import draw_bare_map
from hullplan.render.drawing import Group

seed, output_directory, answer_file = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
rng = random.Random(seed)
rooms = defaultdict(list)
for number in range(12):
    site = hullplan.roll("colony", seed=f"{seed}-{number}", size=("small", "medium")[number % 2])
    for space in site.levels[0].spaces:
        if space.kind == "room":
            rooms[space.purpose].append((site, space.id))

# Sample the purpose first, since uniformly sampled rooms would mostly be bedrooms.
output_directory.mkdir(parents=True)
answers = {}
for number, purpose in enumerate(rng.choices(sorted(rooms), k=40), 1):
    site, room = rng.choice(rooms[purpose])
    context = RenderContext(site, RenderOptions(theme=("ink", "deck")[number % 2]))
    view, theme = context.get_view("reveal"), context.get_theme(on_paper=False)
    shape = next(s for s in view.levels[0].spaces if s.id == room).to_polygon().buffer(0.5)
    level_drawing = draw_bare_map(
        view, view.levels[0], theme, context.create_plan_options("reveal", on_paper=False)
    )
    crop = replace(
        level_drawing,
        box=shape.bounds,
        items=(Group(level_drawing.items, clip=convert_to_path(shape)),),
    )
    px = min(90, 900 / max(crop.box[2] - crop.box[0], crop.box[3] - crop.box[1]))
    image = render_image(crop, theme.palette, context.get_fonts(on_paper=False), px, "png")
    (output_directory / f"{number:02}.png").write_bytes(image)
    answers[number] = purpose
answer_file.write_text(json.dumps(answers))
(output_directory / "purposes.txt").write_text("\n".join(sorted(rooms)))
