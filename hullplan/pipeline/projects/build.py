"""Building of the maps and zines of a maps.toml that are not up to date.

Generation and drawing are imported only to build something, so an up-to-date build starts quickly.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hullplan.model.errors import InputError
from hullplan.pipeline.config_files import add_error_context
from hullplan.pipeline.projects.config import (
    MapConfig,
    ZineBuildConfig,
    read_project,
)
from hullplan.pipeline.workers import (
    ProgressCallback,
    choose_process_count,
    create_killed_worker_error,
    ignore_progress,
    run_calls,
)
from hullplan.pipeline.zine_config import hash_zine_inputs, read_zine_config
from hullplan.storage.output_directory import OutputDirectory
from hullplan.storage.staging import translate_write_errors

_ESTIMATED_SECONDS_PER_MAP = 2
_ESTIMATED_SECONDS_PER_ZINE = 10


class BuildResult(NamedTuple):
    """The outcome of building one map or zine."""

    directory: Path
    file_count: int  # 0 if it was up to date
    notes: tuple[str, ...] = ()


def build_project(
    project_path: Path,
    out: Path | None = None,
    force: bool = False,
    jobs: int | None = 1,
    progress: ProgressCallback = ignore_progress,
) -> Iterator[BuildResult | InputError]:
    """Yield a result or an InputError for each map and zine. One failure stops no other."""
    out = out or project_path.parent / "build"
    maps: list[MapConfig] = []
    zines: list[ZineBuildConfig] = []
    # Hashed only in this process: a struct may encode differently after pickling.
    input_hashes: dict[str, str] = {}
    for config in read_project(project_path):
        if isinstance(config, InputError):
            yield config
            continue
        try:
            input_hashes[config.directory_name] = _hash_config_inputs(config)
            if _is_up_to_date(
                out / config.directory_name, input_hashes[config.directory_name], force
            ):
                yield BuildResult(out / config.directory_name, 0)
            elif isinstance(config, ZineBuildConfig):
                zines.append(config)
            else:
                maps.append(config)
        except Exception as error:
            yield _convert_to_input_error(config, error)
    process_count = choose_process_count(
        jobs, _ESTIMATED_SECONDS_PER_MAP * len(maps) + _ESTIMATED_SECONDS_PER_ZINE * len(zines)
    )
    # Schedule zines and large maps first, to balance the load of the processes.
    maps.sort(
        key=lambda config: {"small": 2, "medium": 1}.get((config.brief.size or "").lower(), 0)
    )
    jobs_per_map = jobs if len(maps) == 1 and not zines else 1
    calls = [
        partial(_build_zine, c, out / c.directory_name, input_hashes[c.directory_name], force)
        for c in zines
    ]
    calls += [
        partial(
            _build_map,
            c,
            out / c.directory_name,
            input_hashes[c.directory_name],
            force,
            jobs_per_map,
        )
        for c in maps
    ]

    def report_killed_worker(index: int) -> BuildResult | InputError:
        error = create_killed_worker_error()
        labels = [config.label for config in zines] + [config.label for config in maps]
        return InputError(error.problem, error.fix, project_path, labels[index])

    yield from run_calls(calls, process_count, progress, report_killed_worker)


def _convert_to_input_error(config: MapConfig | ZineBuildConfig, error: Exception) -> InputError:
    """Return `error` as an InputError, so that even an internal error fails only one map."""
    if isinstance(error, InputError):
        return error
    problem = f"failed unexpectedly ({type(error).__name__}: {error})"
    fix = "Try another seed, and report this as a bug in hullplan."
    return InputError(problem, fix, config.project_path, config.label)


def _hash_config_inputs(config: MapConfig | ZineBuildConfig) -> str:
    if isinstance(config, MapConfig):
        return config.hash_inputs()
    with add_error_context(config.project_path, config.label):
        return hash_zine_inputs(read_zine_config(config.source_path, config.options))


def _is_up_to_date(path: Path, input_hash: str, force: bool) -> bool:
    """Return whether `path` was built from `input_hash` and has all its files, edited or not."""
    with translate_write_errors(path):
        manifest = OutputDirectory(path, force).manifest
        has_all_files = all((path / name).is_file() for name in manifest.files)
    return manifest.input_hash == input_hash and has_all_files and not force


def _build_map(
    config: MapConfig, output_directory: Path, input_hash: str, force: bool, jobs: int | None
) -> BuildResult | InputError:
    from hullplan.pipeline.generation.generator import generate_site, list_generation_notes
    from hullplan.pipeline.packs.batches import restrict_defaults
    from hullplan.pipeline.packs.writer import write_pack

    notes: list[str] = []
    try:
        with add_error_context(config.project_path, config.label):
            site = generate_site(config.brief, config.asset_paths)
            notes += list_generation_notes(site)
            style = restrict_defaults(site, config.style, config.explicit_options)
            files = write_pack(
                site,
                style,
                output_directory,
                explicit_options=config.explicit_options,
                reset_style=True,
                input_hash=input_hash,
                force=force,
                jobs=jobs,
                report=notes.append,
            )
    except Exception as error:
        return _convert_to_input_error(config, error)
    return BuildResult(output_directory, len(files), tuple(notes))


def _build_zine(
    config: ZineBuildConfig, output_directory: Path, input_hash: str, force: bool
) -> BuildResult | InputError:
    from hullplan.pipeline.zine import write_zine

    try:
        with add_error_context(config.project_path, config.label):
            zine = read_zine_config(config.source_path, config.options)
            files = write_zine(zine, output_directory, input_hash=input_hash, force=force)
    except Exception as error:
        return _convert_to_input_error(config, error)
    return BuildResult(output_directory, len(files))
