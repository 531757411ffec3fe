"""The list of downloads, and export jobs, each in its own process so that it can be cancelled."""

import contextlib
import secrets
import shutil
import signal
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, get_args

from hullplan import api
from hullplan.model.errors import InputError, format_suggestion
from hullplan.model.site import Site
from hullplan.model.text import match_choice
from hullplan.pipeline.formats import SELECTABLE_FORMATS
from hullplan.pipeline.formats.output_format import DownloadGroup, DownloadOffer
from hullplan.pipeline.packs.writer import SITE_FILE_NAME
from hullplan.storage.slug import create_slug
from hullplan.storage.staging import translate_write_errors
from hullplan.studio.form_fields import format_error
from hullplan.studio.rendering import match_built_in_theme

INTERNAL_ERROR_MESSAGE = (
    "hullplan had an internal error. The terminal that runs it has the details."
)
MAX_RETAINED_JOBS = 12
_MAX_CONCURRENT_JOBS = 2


BOOKLET_FORMAT = "booklet"  # a zine; every other download is a format of --as
_BOOKLET_OFFER = DownloadOffer(
    group="Print",
    sort_index=1,
    title="Booklet",
    summary="A zine: cover, maps and key",
    settings=("editions", "paper", "theme", "pages", "flip", "colour", "level"),
    instructions="Read the screen edition. "
    "Print the booklet edition on both sides, fold and staple.",
)


def _collect_offers() -> dict[str, DownloadOffer]:
    """Return the downloads by format name, in the order of the page."""
    offers = [(name, f.download) for name, f in SELECTABLE_FORMATS.items() if f.download]
    offers.append((BOOKLET_FORMAT, _BOOKLET_OFFER))
    groups = get_args(DownloadGroup)
    return dict(sorted(offers, key=lambda item: (groups.index(item[1].group), item[1].sort_index)))


DOWNLOAD_FORMATS = _collect_offers()


class DownloadJob:
    """One export, with its progress and its output directory."""

    def __init__(self, directory: Path, site: Site, format: str, settings: dict[str, Any]) -> None:
        self.directory, self.is_cancelled = directory, False
        self._export_arguments = site, format, settings
        self._status: dict[str, Any] = {"done": 0, "total": 0}

    def run_process(self) -> None:
        """Run the export in a child process, and collect its status until it ends."""
        if self.is_cancelled:
            return
        context = get_context("spawn")
        connection, sender = context.Pipe(duplex=False)
        process = context.Process(
            target=_run_export, args=(sender, self.directory, *self._export_arguments)
        )
        process.start()
        sender.close()
        with connection, contextlib.suppress(EOFError, BrokenPipeError):
            while not self.is_cancelled:
                if connection.poll(0.1):
                    self._status = self._status | connection.recv()
        process.terminate()
        process.join()
        if self.is_cancelled:
            shutil.rmtree(self.directory, ignore_errors=True)
        elif "files" not in self._status:
            self._status = {"error": INTERNAL_ERROR_MESSAGE} | self._status

    def cancel_export(self) -> None:
        self.is_cancelled = True
        shutil.rmtree(self.directory, ignore_errors=True)

    def get_status(self) -> dict[str, Any]:
        return self._status

    def get_file_path(self, index: int) -> Path:
        files = self._status.get("files", [])
        if index >= len(files):
            raise InputError("there is no such file", "Make the download again.")
        return Path(self.directory, files[index]["name"])


class DownloadManager:
    """Queues download jobs, and retains the latest in a temporary directory."""

    def __init__(self) -> None:
        self._directory = tempfile.TemporaryDirectory(
            prefix="hullplan-", ignore_cleanup_errors=True
        )
        self._executor = ThreadPoolExecutor(_MAX_CONCURRENT_JOBS)
        self._jobs: dict[str, DownloadJob] = {}

    def start_job(self, site: Site, keywords: dict[str, Any]) -> str:
        """Queue an export of `site` and return its job id.

        Raise InputError for an unsupported option.
        """
        settings = dict(keywords)
        format = match_choice(str(settings.pop("as", "")), DOWNLOAD_FORMATS, "as")
        # Other options could name files, which the browser must not access.
        allowed_settings = DOWNLOAD_FORMATS[format].settings
        for name in settings:
            if name not in allowed_settings:
                raise InputError(
                    f"is not an option of {format}",
                    format_suggestion(name, allowed_settings),
                    None,
                    name,
                )
        if "theme" in settings:
            settings["theme"] = match_built_in_theme(str(settings["theme"]))
        if len(self._jobs) >= MAX_RETAINED_JOBS:
            self.cancel_job(next(iter(self._jobs)))
        name = secrets.token_hex(8)
        self._jobs[name] = DownloadJob(Path(self._directory.name, name), site, format, settings)
        self._executor.submit(self._jobs[name].run_process)
        return name

    def get_job(self, job_id: str) -> DownloadJob:
        if job_id not in self._jobs:
            raise InputError("the studio no longer has that download", "Make it again.")
        return self._jobs[job_id]

    def cancel_job(self, job_id: str) -> None:
        self.get_job(job_id).cancel_export()
        del self._jobs[job_id]

    def close(self) -> None:
        for name in list(self._jobs):
            self.cancel_job(name)
        self._executor.shutdown()
        self._directory.cleanup()


def _run_export(
    connection: Connection,
    output_directory: Path,
    site: Site,
    format: str,
    settings: dict[str, Any],
) -> None:
    """Export `site`, and send progress and then the file list or an error through `connection`."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    notes: list[str] = []

    def send_progress(done: int, total: int) -> None:
        connection.send({"done": done, "total": total})

    try:
        if format == BOOKLET_FORMAT:
            files = api.zine(site, output_directory, progress=send_progress, **settings)
        else:
            files = api.draw(
                site,
                output_directory,
                as_=format,
                progress=send_progress,
                report=notes.append,
                **settings,
            )
        # The site file contains every secret, and has a separate download button.
        files = [file for file in files if file != output_directory / SITE_FILE_NAME]
        with translate_write_errors(output_directory):
            files = _bundle_files(files, output_directory, site, format)
    except InputError as error:
        connection.send({"error": format_error(error), "field": error.field})
        return
    file_entries = [
        {"name": f.relative_to(output_directory).as_posix(), "bytes": f.stat().st_size}
        for f in files
    ]
    connection.send({"files": file_entries, "notes": notes})


def _bundle_files(files: list[Path], output_directory: Path, site: Site, format: str) -> list[Path]:
    """Return `files` with the main download first: the only file, the module, or a zip of all."""
    files = sorted(files, key=lambda file: (file.suffix != ".zip", file))
    if len(files) == 1 or files[0].suffix == ".zip":
        return files
    archive_path = output_directory / f"{create_slug(site.name)}-{format}.zip"
    with zipfile.ZipFile(archive_path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for file in files:
            archive.write(file, file.relative_to(output_directory))
    return [archive_path, *files]
