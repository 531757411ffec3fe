"""Time whole processes on fresh seeds, alternating with the peer, and print medians.

run.py PEER_PYTHON [--runs N] [--only peer,build,raster,scale]
"""

import argparse
import random
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from PIL import Image
from timing import COMMAND, ProcessCost, measure_call, measure_process, summarize_costs

import hullplan

BENCHMARK_DIRECTORY = Path(__file__).parent


class BenchmarkSuite:
    """The benchmarks. Each one's docstring is printed as its title."""

    def __init__(self, peer_python: str, run_count: int, temporary_directory: Path) -> None:
        self.peer_python, self.run_count = peer_python, run_count
        self.output_directory = temporary_directory / "pack"

    def generate_seeds(self, max_count: int | None = None) -> list[str]:
        return [
            str(random.randrange(10**6))
            for _ in range(min(self.run_count, max_count or self.run_count))
        ]

    def measure_roll(self, options: str, seed: str) -> ProcessCost:
        shutil.rmtree(self.output_directory, ignore_errors=True)
        return measure_process(
            [*COMMAND, "roll", *options.split(), "--seed", seed, "-o", str(self.output_directory)]
        )

    def time_peer(self) -> None:
        """Time rolling, checking and drawing a small colony against 20 rooms by dungeongen."""
        for format in ("svg", "png"):
            hullplan_costs, peer_costs = [], []
            for seed in self.generate_seeds():
                drawing_options = f"--as {format} --theme ink --for gm --level main"
                hullplan_costs.append(
                    self.measure_roll(f"colony --size small {drawing_options}", seed)
                )
                images = [
                    Image.open(path).size for path in self.output_directory.glob("gm/*-main-*.png")
                ]
                megapixels = max((w * h / 1e6 for w, h in images), default=25)
                arguments = [
                    "20",
                    seed,
                    str(self.output_directory / f"peer.{format}"),
                    str(megapixels),
                ]
                peer_costs.append(
                    measure_process(
                        [self.peer_python, str(BENCHMARK_DIRECTORY / "peer.py"), *arguments]
                    )
                )
            cost, peer_cost = summarize_costs(hullplan_costs), summarize_costs(peer_costs)
            ratio = peer_cost.seconds / cost.seconds
            print(f"{format}: {cost}; dungeongen {peer_cost}; {ratio:.2f}x faster")

    def time_raster(self) -> None:
        """Time the rasteriser against CairoSVG on an SVG of the same drawing, in one process."""
        # Imported here, since this process's memory counts towards that of the commands it runs.
        import cairosvg

        from hullplan.pipeline.options import RenderOptions
        from hullplan.pipeline.render_context import RenderContext
        from hullplan.render.backends.raster import render_image
        from hullplan.render.backends.svg import render_svg
        from hullplan.render.bare_map import draw_bare_map

        def time_rasterizers(theme: str, seed: str) -> tuple[float, float]:
            context = RenderContext(
                hullplan.roll("colony", size="small", seed=seed), RenderOptions(theme=theme)
            )
            view, fonts = context.get_view("gm"), context.get_fonts(on_paper=True)
            loaded_theme = context.get_theme(on_paper=True)
            drawing = draw_bare_map(
                view, view.levels[0], loaded_theme, context.create_plan_options("gm", True)
            )
            svg = render_svg(drawing, loaded_theme.palette, fonts)
            width = view.levels[0].frame[0] * 100
            return (
                measure_call(
                    lambda: render_image(drawing, loaded_theme.palette, fonts, 100, "png")
                ),
                measure_call(lambda: cairosvg.svg2png(svg, output_width=width)),
            )

        for theme in ("ink", "deck"):
            timings = [time_rasterizers(theme, seed) for seed in self.generate_seeds(3)]
            seconds, peer_seconds = map(statistics.median, zip(*timings, strict=True))
            ratio = peer_seconds / seconds
            print(f"{theme}: {seconds:.2f} s; CairoSVG {peer_seconds:.2f} s; {ratio:.1f}x faster")

    def time_scale(self) -> None:
        """Time rolling and checking through the API, per rolled zone."""

        def measure_ms_per_zone(kind: str, seed: str, **choices: object) -> float:
            start = time.perf_counter()
            site = hullplan.roll(kind, seed=seed, underbelly="both", **choices)
            return 1000 * (time.perf_counter() - start) / sum(site.programme.zones.values())

        for kind in ("colony", "station"):
            medium, largest = (
                statistics.median(
                    measure_ms_per_zone(kind, seed, **choices) for seed in self.generate_seeds(5)
                )
                for choices in ({"size": "medium"}, {"population": 332, "bunks": "normal"})
            )
            print(
                f"{kind}: medium {medium:.1f} ms, largest {largest:.1f} ms; {largest / medium:.2f}x"
            )

    def time_build(self) -> None:
        """Time the build that `make maps` runs."""
        build_command = [
            *COMMAND,
            "build",
            str(BENCHMARK_DIRECTORY.parent / "maps.toml"),
            "-o",
            str(self.output_directory),
        ]
        costs = []
        for jobs in ("1", "2"):
            shutil.rmtree(self.output_directory, ignore_errors=True)
            costs.append(measure_process([*build_command, "--jobs", jobs]))
        serial, parallel = costs
        print(
            f"one process {serial}; two {parallel}; {serial.seconds / parallel.seconds:.2f}x faster"
        )
        for title, command in (
            ("again, with nothing changed", build_command),
            ("--help", [*COMMAND, "--help"]),
        ):
            print(title, summarize_costs([measure_process(command) for _ in range(self.run_count)]))


BENCHMARKS = {
    "peer": BenchmarkSuite.time_peer,
    "build": BenchmarkSuite.time_build,
    "raster": BenchmarkSuite.time_raster,
    "scale": BenchmarkSuite.time_scale,
}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("peer")
    parser.add_argument("--runs", type=int, default=21)
    parser.add_argument("--only", default=",".join(BENCHMARKS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        suite = BenchmarkSuite(arguments.peer, arguments.runs, Path(temporary_directory))
        for name in arguments.only.split(","):
            benchmark = BENCHMARKS[name]
            print(f"\n{benchmark.__doc__}", flush=True)
            benchmark(suite)


if __name__ == "__main__":
    main()
