"""Writing of a map pack: the site file and all files drawn from it."""

import contextlib
import itertools
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from hullplan.fonts.coverage import list_character_warnings
from hullplan.model.errors import InputError
from hullplan.model.site import Site
from hullplan.pipeline.formats import FORMATS
from hullplan.pipeline.options import RenderOptions
from hullplan.pipeline.packs.batches import BatchPlanner, RenderBatch
from hullplan.pipeline.packs.saved_style import is_partial, replace_missing_themes
from hullplan.pipeline.render_context import RenderContext, RenderTask
from hullplan.pipeline.workers import (
    ProgressCallback,
    choose_process_count,
    ignore_progress,
    run_calls,
)
from hullplan.storage.output_directory import Manifest, ManifestEntry, OutputDirectory
from hullplan.storage.site_file import encode_site, is_same_site, read_site
from hullplan.storage.slug import create_slug
from hullplan.storage.staging import (
    compute_sha256,
    create_staging_directory,
    stage_file,
    translate_write_errors,
)

SITE_FILE_NAME = "site.json"


def choose_new_directory(site: Site) -> Path:
    """Return a path, named after `site`, that does not exist yet."""
    names = (create_slug(site.name) + (f"-{n}" if n > 1 else "") for n in itertools.count(1))
    return next(path for path in map(Path, names) if not path.exists())


def write_pack(
    site: Site,
    style: RenderOptions,
    out: Path,
    *,
    explicit_options: Collection[str] = (),
    reset_style: bool = False,
    source: Path | None = None,
    input_hash: str = "",
    force: bool = False,
    jobs: int | None = 1,
    progress: ProgressCallback = ignore_progress,
    report: Callable[[str], None] | None = None,
) -> list[Path]:
    """Write the pack of `site` to `out`, and return the paths written.

    `explicit_options` names the options of `style` that the user gave. Each must affect an output.
    The others come from the pack's saved style, unless `reset_style` is true.

    `source` is the file that the site was read from, which is never written. An `input_hash` means
    that the site is reproducible, so an unedited earlier one may be replaced. `report` receives the
    sheet count of each printout, and notes on skipped, removed and kept files.
    """
    content = encode_site(site)
    sha256 = compute_sha256(content)
    with create_staging_directory(out) as staging_directory:
        directory = OutputDirectory(out, force)
        is_source_directory = source is not None and source.resolve().parent == out.resolve()
        source_name = source.name if source and is_source_directory else SITE_FILE_NAME
        is_site_in_pack = _contains_site(out / SITE_FILE_NAME, site, sha256)
        is_site_present = is_source_directory or is_site_in_pack
        new_entries: dict[str, ManifestEntry] = {}
        if not is_site_in_pack:
            _validate_site_overwrite(directory, sha256, is_replaceable=bool(input_hash))
        # An edited site file must stay unlisted or changed, or a build would replace it.
        is_listable = SITE_FILE_NAME not in directory.manifest.files or directory.is_managed(
            SITE_FILE_NAME
        )
        is_identical = is_listable and directory.hash_file(SITE_FILE_NAME) == sha256
        if not is_source_directory and (is_identical or not is_site_present):
            new_entries[SITE_FILE_NAME] = ManifestEntry(
                stage_file(staging_directory, SITE_FILE_NAME, content), "site", source_name, sha256
            )
        # A file in an earlier site format has other bytes than its site encodes to.
        current_hashes = {sha256, directory.hash_file(source_name) if is_site_present else sha256}
        outdated_files = {
            path: entry
            for path, entry in directory.manifest.files.items()
            if entry.source == source_name
            and entry.format in FORMATS
            and entry.source_sha256 not in current_hashes
        }
        style_directory = (
            directory if is_site_present or not source else OutputDirectory(source.parent, True)
        )
        inherits_style = not reset_style and (is_site_present or source is not None)
        if inherits_style or (is_site_present and outdated_files):
            _recover_options(style_directory, site)
        if reset_style or "theme" in explicit_options:
            directory.manifest = replace_missing_themes(directory.manifest, out, style)
        planner = BatchPlanner(site, style, explicit_options, out, reset_style)
        batches = planner.plan_batches(
            style_directory if inherits_style else None,
            {path: directory.manifest.files[path] for path in outdated_files}
            if is_site_present
            else {},
        )
        new_entries |= _draw_batches(
            batches, directory.manifest, staging_directory, source_name, sha256, jobs, progress
        )
        complete_formats = {
            b.format.name for b in batches if b.is_requested and not is_partial(b.options)
        }

        def is_obsolete(entry: ManifestEntry) -> bool:
            """Whether `entry` shows an earlier site, or a complete run of its format omits it."""
            if entry.source != source_name or entry.format not in FORMATS:
                return False
            is_superseded = entry.format in complete_formats and entry.options is not None
            return entry.source_sha256 not in current_hashes or (
                is_superseded and not is_partial(entry.options or {})
            )

        notes = [
            *planner.notes,
            *_describe_kept_files(directory, outdated_files, new_entries, planner.context),
        ]
        directory.manifest = replace(directory.manifest, style=planner.pack_style)
        directory.commit_files(staging_directory, new_entries, is_obsolete, input_hash)
    if report:
        # Only formats that have a theme set text in its fonts.
        if themed_batches := [b for b in batches if b.tasks and "theme" in b.format.options]:
            fonts = themed_batches[0].context.get_fonts(on_paper=True)
            notes += list_character_warnings(site, fonts)
        for note in [*sorted({t.note for b in batches for t in b.tasks if t.note}), *notes]:
            report(note)
    return [out / path for path in new_entries]


def _contains_site(path: Path, site: Site, sha256: str) -> bool:
    """Return whether the file at `path` holds `site`, in any site format."""
    with contextlib.suppress(InputError):
        return path.is_file() and (
            compute_sha256(path.read_bytes()) == sha256 or is_same_site(read_site(path), site)
        )
    return False


def _recover_options(directory: OutputDirectory, site: Site) -> None:
    """Fill in the options of the files that version 0.1 drew, which stored none."""
    if any(e.options is None and e.format in FORMATS for e in directory.manifest.files.values()):
        from hullplan.pipeline.packs.legacy import infer_manifest  # loads PDF and image readers

        with translate_write_errors(directory.path):
            directory.manifest = infer_manifest(directory, site)


def _draw_batches(
    batches: list[RenderBatch],
    manifest: Manifest,
    staging_directory: Path,
    source_name: str,
    source_sha256: str,
    jobs: int | None,
    progress: ProgressCallback,
) -> dict[str, ManifestEntry]:
    """Stage the files of `batches`, slowest task first, and return their manifest entries."""
    tasks = [(index, task) for index, batch in enumerate(batches) for task in batch.tasks]
    tasks.sort(key=lambda pair: -pair[1].estimated_seconds)
    calls = [
        partial(_run_task, t, batches[i].context, staging_directory / f".batch-{i}")
        for i, t in tasks
    ]
    process_count = choose_process_count(jobs, sum(task.estimated_seconds for _, task in tasks))
    results = zip(run_calls(calls, process_count, progress), tasks, strict=True)
    files = [
        (index, path, sha256)
        for file_hashes, (index, _) in results
        for path, sha256 in file_hashes.items()
    ]

    def compute_priority(file: tuple[int, str, str]) -> tuple[bool, bool, int]:
        """Of batches that draw one path, prefer this run's, then the one that last drew it."""
        batch, previous = batches[file[0]], manifest.files.get(file[1])
        is_owner = previous is not None and previous.options == batch.get_file_options(file[1])
        return batch.is_requested, is_owner, file[0]

    entries = {}
    for index, path, sha256 in sorted(files, key=compute_priority):
        (staging_directory / path).parent.mkdir(parents=True, exist_ok=True)
        (staging_directory / f".batch-{index}" / path).replace(staging_directory / path)
        options = batches[index].get_file_options(path)
        entries[path] = ManifestEntry(
            sha256, batches[index].format.name, source_name, source_sha256, options
        )
    return entries


def _describe_kept_files(
    directory: OutputDirectory,
    outdated_files: Collection[str],
    new_paths: Collection[str],
    context: RenderContext,
) -> Iterator[str]:
    """Yield a note for the files that this run keeps although they are outdated or secret."""
    retained_entries = {
        path: entry
        for path, entry in directory.manifest.files.items()
        if path not in new_paths and entry.format in FORMATS and (directory.path / path).is_file()
    }
    edited_paths = [
        path
        for path in retained_entries
        if path in outdated_files and not directory.is_managed(path)
    ]
    if edited_paths:
        yield f"Kept, since you edited them, but out of date: {', '.join(edited_paths)}"
    if context.is_player_only:
        directories = {
            path.split("/")[0]
            for path in [*retained_entries, *new_paths]
            if (entry := directory.manifest.files.get(path))
            and (path in retained_entries or path in outdated_files)
            and (entry.options or {}).get("for") != ["player"]
        } & {"gm", "vtt", "print"}
        if directories:
            listing = ", ".join(f"{directory}/" for directory in sorted(directories))
            yield f"Earlier runs left files with secrets in {listing}. Do not share those."


def _validate_site_overwrite(directory: OutputDirectory, sha256: str, is_replaceable: bool) -> None:
    """Raise InputError if the pack's site file differs from `sha256` and must be preserved."""
    if directory.hash_file(SITE_FILE_NAME) not in (None, sha256):
        if not is_replaceable:
            directory.reject_unless_forced(SITE_FILE_NAME, "holds a different site")
        directory.validate_writable(SITE_FILE_NAME, sha256)


def _run_task(task: RenderTask, context: RenderContext, staging_directory: Path) -> dict[str, str]:
    """Stage the files of `task`, and return their SHA-256 hashes by path."""
    return {
        name: stage_file(staging_directory, name, content) for name, content in task.render(context)
    }
