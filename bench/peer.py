"""Draw one map with dungeongen, the closest Python peer, in its own virtual environment.

peer.py ROOMS SEED OUT.svg or OUT.png MEGAPIXELS
"""

import math
import sys

from dungeongen.layout import DungeonGenerator, GenerationParams
from dungeongen.webview.adapter import convert_dungeon


def main(room_count: str, seed: str, output_path: str, megapixels: str) -> None:
    parameters = GenerationParams(room_count=(int(room_count), int(room_count)))
    dungeon_map = convert_dungeon(DungeonGenerator(parameters).generate(seed=int(seed)))
    aspect = dungeon_map.bounds.width / dungeon_map.bounds.height
    height = math.sqrt(float(megapixels) * 1e6 / aspect)
    render = (
        dungeon_map.render_to_png if output_path.endswith(".png") else dungeon_map.render_to_svg
    )
    render(output_path, round(height * aspect), round(height))


main(*sys.argv[1:])
