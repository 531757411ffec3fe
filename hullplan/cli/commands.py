"""All commands except `edit`.

Help must start without NumPy and Shapely, so the `hullplan` package loads its API on first use, and
a command that needs any other part of the pipeline imports it when it runs.
"""

from pathlib import Path

import click
from click.core import ParameterSource
from click.shell_completion import shell_complete

import hullplan
from hullplan.cli.app import app
from hullplan.cli.options import (
    PATH_TYPE,
    add_struct_options,
    force_option,
    jobs_option,
    output_directory_option,
    output_image_option,
)
from hullplan.cli.output import print_error, sanitize_text, show_progress
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.errors import InputError
from hullplan.model.text import format_count
from hullplan.pipeline.options import (
    RenderOptions,
    TrueScaleOptions,
    normalize_keywords,
    parse_options,
)
from hullplan.publish.zine.options import ZineOptions

_kind_argument = click.argument("kind", required=False)
_theme_option = click.option("--theme", default="ink", help="A theme's name or file. Default: ink.")

# The browser stores unsaved work by origin, so the default port is fixed.
DEFAULT_PORT = 8437


@add_struct_options(Brief, RenderOptions, AssetPaths)
@app.command()
@_kind_argument
@output_directory_option
@force_option
@jobs_option
def roll(
    kind: str | None, out: Path | None, force: bool, jobs: int | None, **options: object
) -> None:
    """Roll a site and write its maps.

    KIND is colony, station, ship or facility.
    """
    from hullplan.pipeline.packs.writer import choose_new_directory

    render_options = {
        name: options.pop(name) for name in RenderOptions.__struct_fields__ if name in options
    }
    notes: list[str] = []
    with show_progress("Drawing") as progress:
        site = hullplan.roll(kind, report=notes.append, **options)
        out = out or choose_new_directory(site)
        files = hullplan.draw(
            site,
            out,
            force=force,
            reset_style=True,
            jobs=jobs,
            progress=progress,
            report=notes.append,
            **render_options,
        )
    room_count = sum(len(suite.rooms) for suite in site.programme.suites)
    print(f"{site.name}: {', '.join(site.programme.facts).lower()}, {room_count} rooms")
    print(f"Seed: {site.brief.seed}")
    print(
        *map(sanitize_text, notes),
        f"Wrote {format_count(len(files), 'file', '0')} to {out}",
        sep="\n",
    )


@add_struct_options(RenderOptions)
@app.command()
@click.argument("site", metavar="SITE.json", type=PATH_TYPE)
@output_directory_option
@force_option
@jobs_option
@click.option("--reset-style", is_flag=True, help="Use the defaults, not the pack's saved style.")
def draw(
    site: Path,
    out: Path | None,
    force: bool,
    jobs: int | None,
    reset_style: bool,
    **options: object,
) -> None:
    """Draw a saved site again, in the style that its pack has saved.

    Files that an edit has outdated are redrawn with the options that made them.
    """
    notes: list[str] = []
    with show_progress("Drawing") as progress:
        files = hullplan.draw(
            site,
            out,
            force=force,
            reset_style=reset_style,
            jobs=jobs,
            progress=progress,
            report=notes.append,
            **options,
        )
    print(
        *map(sanitize_text, notes),
        f"Wrote {format_count(len(files), 'file', '0')} to {out or site.parent}",
        sep="\n",
    )


@app.command()
@click.argument("file", type=PATH_TYPE, default="maps.toml")
@output_directory_option
@force_option
@jobs_option
def build(file: Path, out: Path | None, force: bool, jobs: int | None) -> int:
    """Build every map in a maps.toml.

    By default they go into build/ beside it.
    """
    from hullplan.pipeline.projects.build import build_project

    code = 0
    with show_progress("Building") as progress:
        for result in build_project(file, out, force, jobs, progress):
            if isinstance(result, InputError):
                print_error(result)
                code = 2
            else:
                status_text = (
                    format_count(result.file_count, "file") if result.file_count else "up to date"
                )
                print(f"{result.directory}: {status_text}")
                for note in result.notes:
                    print(f"  {sanitize_text(note)}")
    return code


@app.command()
@click.argument("sites", metavar="SITE.json...", type=PATH_TYPE, nargs=-1, required=True)
def check(sites: tuple[Path, ...]) -> int:
    """Name each rule that a site breaks."""
    code = 0
    for site in sites:
        try:
            hullplan.load(site)
            faults = hullplan.check(site)
        except InputError as error:
            print_error(error)
            code = 2
            continue
        for line in [f"{fault.rule}: {fault.message}" for fault in faults] or ["ok"]:
            print(sanitize_text(f"{site}: {line}"))
        if faults:
            code = max(code, 1)
    return code


@add_struct_options(Brief, AssetPaths)
@app.command()
@_kind_argument
@output_image_option
@click.option("--count", default=12, help="How many sites. Default: 12.")
@_theme_option
@force_option
@jobs_option
def browse(
    kind: str | None,
    out: Path | None,
    count: int,
    theme: str,
    force: bool,
    jobs: int | None,
    **options: object,
) -> None:
    """Make a contact sheet of many seeds, to choose from by eye.

    KIND is colony, station, ship or facility.
    """
    from hullplan.pipeline.previews import write_seed_preview

    keywords = normalize_keywords({"kind": kind, **options}, Brief, AssetPaths)
    brief, asset_paths = parse_options(Brief, keywords), parse_options(AssetPaths, keywords)
    out = out or Path("sheet.png")
    with show_progress("Rolling") as progress:
        seeds = write_seed_preview(brief, asset_paths, count, theme, out, force, jobs, progress)
    print(f"Seeds: {' '.join(seeds)}")
    print(f"Wrote {out}. Roll a seed with the same choices to get its maps.")


@app.command()
@output_image_option
@click.option("--theme", multiple=True, help="A theme file to show as well.")
@force_option
def themes(out: Path | None, theme: tuple[str, ...], force: bool) -> None:
    """List the themes, and with -o show one map in each."""
    from hullplan.themes import BUILT_IN_THEMES, load_theme

    names = [*BUILT_IN_THEMES, *theme]
    for loaded_theme in list(map(load_theme, names)):
        print(sanitize_text(f"{loaded_theme.name:12} {loaded_theme.description}"))
    if out:
        from hullplan.pipeline.previews import write_theme_preview

        write_theme_preview(names, out, force)
        print(f"Wrote {out}")


@app.command()
@click.option(
    "--symbols",
    "symbol_files",
    multiple=True,
    metavar="LIST",
    help="Your own symbols, as TOML files.",
)
@output_image_option
@_theme_option
@force_option
def symbols(out: Path | None, theme: str, force: bool, symbol_files: tuple[str, ...]) -> None:
    """List the furniture symbols, or with -o draw them all."""
    from hullplan.furnish.symbols import load_symbols

    asset_paths = parse_options(AssetPaths, {"symbols": symbol_files})
    if (
        not out
        and click.get_current_context().get_parameter_source("theme") != ParameterSource.DEFAULT
    ):
        raise InputError(
            "has no effect on the list", "Add -o SHEET.png, or remove it.", field="theme"
        )
    if out:
        from hullplan.pipeline.previews import write_symbol_catalogue

        write_symbol_catalogue(asset_paths, theme, out, force)
        print(f"Wrote {out}")
        return
    for name, symbol in load_symbols([Path(name) for name in asset_paths.symbols]).items():
        print(sanitize_text(f"{name:22} {symbol.size[0]:4g} x {symbol.size[1]:<4g} {symbol.name}"))


@add_struct_options(TrueScaleOptions)
@app.command()
@click.argument("svg", metavar="MAP.svg", type=PATH_TYPE)
@output_directory_option
@force_option
def tile(svg: Path, out: Path | None, force: bool, **options: object) -> None:
    """Make true-scale tiles from a retouched SVG.

    MAP.svg is an exported map that you have edited. By default the tiles go beside it.
    """
    from hullplan.pipeline.formats.true_scale import write_svg_tiles
    from hullplan.pipeline.packs.option_scope import validate_poster_options

    keywords = normalize_keywords(options, TrueScaleOptions)
    render_options = parse_options(RenderOptions, keywords)
    validate_poster_options(keywords, render_options)
    print(sanitize_text(write_svg_tiles(svg, render_options, out or svg.parent, force)))


@app.command()
@click.option("--port", default=DEFAULT_PORT, help="The port to use; 0 takes any free one.")
@click.option("--open/--no-open", default=True, help="Open a browser.")
def studio(port: int, open: bool) -> None:
    """Roll, edit and download maps in a browser."""
    from hullplan.studio.server import run_server

    run_server(port, open)


@add_struct_options(ZineOptions)
@app.command()
@click.argument("file", type=PATH_TYPE)
@output_directory_option
@force_option
def zine(file: Path, out: Path | None, force: bool, **options: object) -> None:
    """Typeset sites and your prose as a booklet or a pamphlet.

    FILE is a zine's TOML file, or a site file by itself.
    """
    with show_progress("Typesetting") as progress:
        files = hullplan.zine(file, out, force=force, progress=progress, **options)
    for path in files:
        print(sanitize_text(f"Wrote {path}"))


@app.command()
def schema() -> None:
    """Print the JSON Schema of the site file."""
    from hullplan.storage.site_file import format_site_schema

    print(format_site_schema())


@app.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish", "powershell"], False))
def completion(shell: str) -> None:
    """Print the script that completes commands in a shell."""
    shell_complete(app, {}, "hullplan", "_HULLPLAN_COMPLETE", f"{shell}_source")
