"""The studio's HTTP routes and their handlers."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from hullplan.fonts.face import load_face
from hullplan.furnish.symbols import load_symbols
from hullplan.model.brief import Brief
from hullplan.model.errors import InputError, LostWorkError
from hullplan.model.text import match_choice
from hullplan.pipeline.editing import apply_edits, parse_edit
from hullplan.pipeline.generation.dice_moves import move_dice
from hullplan.pipeline.generation.generator import generate_site
from hullplan.pipeline.options import normalize_keywords, parse_options
from hullplan.rules.names import generate_seed
from hullplan.storage.files import convert_input
from hullplan.storage.site_file import MAX_SITE_BYTES
from hullplan.storage.validation import describe_json_error
from hullplan.studio.downloads import INTERNAL_ERROR_MESSAGE, DownloadManager
from hullplan.studio.form_fields import format_error
from hullplan.studio.forms import build_forms
from hullplan.studio.player_screen import (
    FrameRequest,
    PlayerFrame,
    PlayerScreen,
    UnrevealedSheetError,
    render_player_frame,
)
from hullplan.studio.rendering import (
    PictureRequest,
    RenderedPicture,
    RenderPool,
    render_picture,
    render_preview,
    render_symbol,
)
from hullplan.studio.security import RequestTooLargeError, read_limited_body
from hullplan.studio.site_cache import CachedSite, SiteCache, SiteNotCachedError
from hullplan.studio.site_description import iter_selectables, summarize_site

T = TypeVar("T")

MAX_REQUEST_BYTES = 1_000_000

_STATIC_DIRECTORY = Path(__file__).with_name("static")
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_MEDIA_TYPES |= {".svg": "image/svg+xml", ".ttf": "font/ttf", ".webp": "image/webp"}
_FONTS = ("play-bold", "fira-sans", "fira-sans-bold")
_STATUS_BY_ERROR: dict[type[Exception], int] = {
    RequestTooLargeError: 413,
    SiteNotCachedError: 410,
    UnrevealedSheetError: 409,
}


class StudioServer:
    """The request handlers and their shared state."""

    def __init__(self) -> None:
        self.site_cache, self.downloads = SiteCache(), DownloadManager()
        # One thread, since the pipeline's caches and fonts are not safe in several.
        self.pipeline_executor = ThreadPoolExecutor(1)
        self.render_pool = RenderPool(_preload_caches)
        self.player_screen = PlayerScreen()

    def create_app(self) -> Starlette:
        # Each file has a separate route, so no URL is ever converted to a path.
        files = {
            f"/{path.name}": path
            for path in _STATIC_DIRECTORY.iterdir()
            if path.suffix in _MEDIA_TYPES
        }
        files |= {f"/{name}.ttf": load_face(name).path for name in _FONTS}
        files["/"] = files.pop("/index.html")
        files["/players"] = files.pop("/players.html")
        routes = [Route(name, functools.partial(_serve_file, path)) for name, path in files.items()]
        routes += [
            Route("/api/forms", self.get_forms),
            Route("/api/roll", self.roll_site, methods=["POST"]),
            Route("/api/preview", self.get_preview, methods=["POST"]),
            Route("/api/symbols/{name}", self.get_symbol_picture),
            Route("/api/sites", self.upload_site, methods=["POST"]),
            Route("/api/sites/{site}/file", self.get_site_file),
            Route("/api/sites/{site}/things", self.get_selectables),
            Route("/api/sites/{site}/picture", self.get_picture, methods=["POST"]),
            Route("/api/sites/{site}/edit", self.edit_site, methods=["POST"]),
            Route("/api/sites/{site}/dice", self.move_dice, methods=["POST"]),
            Route("/api/sites/{site}/players", self.send_player_frame, methods=["POST"]),
            Route("/api/players", self.clear_player_frame, methods=["DELETE"]),
            Route("/players/status", self.get_player_status),
            Route("/players/image", self.get_player_image),
            Route("/api/sites/{site}/downloads", self.start_download, methods=["POST"]),
            Route("/api/downloads/{job}", self.handle_job, methods=["GET", "DELETE"]),
            Route("/api/downloads/{job}/{index:int}", self.get_job_file),
        ]
        handlers = dict.fromkeys((InputError, HTTPException, Exception), _handle_error)
        return Starlette(routes=routes, exception_handlers=handlers, lifespan=self.run_lifespan)

    @contextlib.asynccontextmanager
    async def run_lifespan(self, _: Starlette) -> AsyncIterator[None]:
        self.pipeline_executor.submit(_preload_caches)
        yield
        self.downloads.close()
        self.pipeline_executor.shutdown(wait=False, cancel_futures=True)
        self.render_pool.close()

    async def run_in_pipeline(self, task: Callable[[], T]) -> T:
        """Return the result of `task`, run on the single pipeline thread."""
        return await asyncio.wrap_future(self.pipeline_executor.submit(task))

    async def get_cached_site(self, request: Request) -> CachedSite:
        return await self.run_in_pipeline(
            lambda: self.site_cache.get_site(request.path_params["site"])
        )

    async def create_summary_response(self, create_site: Callable[[], CachedSite]) -> Response:
        """Run `create_site` on the pipeline thread, and respond with the site's summary."""

        def create_summary() -> dict[str, object]:
            cached_site = create_site()
            return summarize_site(cached_site.id, cached_site.site)

        return _create_json_response(await self.run_in_pipeline(create_summary))

    async def get_forms(self, _: Request) -> Response:
        return _create_json_response(
            await self.run_in_pipeline(build_forms) | {"painters": self.render_pool.worker_count}
        )

    async def roll_site(self, request: Request) -> Response:
        brief = _parse_brief(await _read_json_body(request))
        return await self.create_summary_response(
            lambda: self.site_cache.add_site(generate_site(brief))
        )

    async def get_preview(self, request: Request) -> Response:
        brief = _parse_brief(await _read_json_body(request))
        theme = request.query_params.get("theme", "ink")
        return _create_json_response(
            await self.render_pool.run_task(functools.partial(render_preview, brief, theme))
        )

    async def get_symbol_picture(self, request: Request) -> Response:
        def draw_symbol() -> RenderedPicture:
            name = match_choice(request.path_params["name"], load_symbols(), "symbol")
            theme = request.query_params.get("theme", "ink")
            return render_symbol(name, load_symbols()[name], theme)

        return _create_svg_response(await self.run_in_pipeline(draw_symbol))

    async def upload_site(self, request: Request) -> Response:
        content = await read_limited_body(request, MAX_SITE_BYTES)
        return await self.create_summary_response(lambda: self.site_cache.add_site_file(content))

    async def get_site_file(self, request: Request) -> Response:
        return Response((await self.get_cached_site(request)).file, media_type="application/json")

    async def get_selectables(self, request: Request) -> Response:
        site = (await self.get_cached_site(request)).site
        levels = {level.id: level for level in site.levels}
        level = levels[match_choice(request.query_params.get("level", ""), levels, "level")]
        return _create_json_response(
            await self.run_in_pipeline(lambda: list(iter_selectables(site, level)))
        )

    async def get_picture(self, request: Request) -> Response:
        picture_request = convert_input(await _read_json_body(request), PictureRequest, None)
        render_task = functools.partial(
            render_picture, (await self.get_cached_site(request)).site, picture_request
        )
        if picture_request.finish == "full":
            return _create_svg_response(await self.render_pool.run_task(render_task))
        return _create_svg_response(await self.run_in_pipeline(render_task))

    async def edit_site(self, request: Request) -> Response:
        edit = parse_edit(await _read_json_body(request))
        site = (await self.get_cached_site(request)).site
        force = _is_forced(request)
        return await self.create_summary_response(
            lambda: self.site_cache.add_site(apply_edits(site, [edit], force=force))
        )

    async def move_dice(self, request: Request) -> Response:
        drop = _parse_brief(await _read_json_body(request)).drop
        site = (await self.get_cached_site(request)).site
        force = _is_forced(request)
        return await self.create_summary_response(
            lambda: self.site_cache.add_site(move_dice(site, drop, force=force))
        )

    async def send_player_frame(self, request: Request) -> Response:
        async def render_frame() -> PlayerFrame:
            options = convert_input(await _read_json_body(request), FrameRequest, None)
            site = (await self.get_cached_site(request)).site
            return await self.render_pool.run_task(
                functools.partial(render_player_frame, site, options)
            )

        await self.player_screen.publish_frame(render_frame())
        return await self.get_player_status(request)

    async def clear_player_frame(self, request: Request) -> Response:
        self.player_screen.clear_frame()
        return await self.get_player_status(request)

    async def get_player_status(self, _: Request) -> Response:
        return _create_json_response(self.player_screen.get_status())

    async def get_player_image(self, _: Request) -> Response:
        return Response(self.player_screen.frame.svg, media_type=_MEDIA_TYPES[".svg"])

    async def start_download(self, request: Request) -> Response:
        keywords, site = await _read_json_body(request), (await self.get_cached_site(request)).site
        return _create_json_response({"job": self.downloads.start_job(site, keywords)})

    async def handle_job(self, request: Request) -> Response:
        """Return the status of a download job, or cancel it for a DELETE request."""
        if request.method == "DELETE":
            self.downloads.cancel_job(request.path_params["job"])
            return _create_json_response({})
        return _create_json_response(
            self.downloads.get_job(request.path_params["job"]).get_status()
        )

    async def get_job_file(self, request: Request) -> Response:
        path = self.downloads.get_job(request.path_params["job"]).get_file_path(
            request.path_params["index"]
        )
        return FileResponse(path, media_type="application/octet-stream", filename=path.name)


def _preload_caches() -> None:
    """Load the tables, symbols and fonts while the browser starts."""
    site = generate_site(Brief(kind="colony", seed="warm", rooms=8))
    render_picture(site, PictureRequest(sheet=site.levels[0].id, theme="deck", finish="indoors"))


def _parse_brief(keywords: dict[str, Any]) -> Brief:
    return parse_options(Brief, {"seed": generate_seed(), **normalize_keywords(keywords, Brief)})


def _is_forced(request: Request) -> bool:
    return request.query_params.get("force") == "true"


async def _read_json_body(request: Request) -> dict[str, Any]:
    body = await read_limited_body(request, MAX_REQUEST_BYTES)
    try:
        return msgspec.json.decode(body, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        cause = describe_json_error(body, dict[str, Any])
        raise InputError(f"the request cannot be read: {cause}", "Type it again.") from None


async def _serve_file(path: Path, _: Request) -> Response:
    return FileResponse(path, media_type=_MEDIA_TYPES[path.suffix])


def _create_json_response(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")


def _create_svg_response(picture: RenderedPicture) -> Response:
    headers = {"x-facts": msgspec.json.encode(picture.metadata).decode()}
    return Response(picture.svg, headers=headers, media_type=_MEDIA_TYPES[".svg"])


async def _handle_error(_: Request, error: Exception) -> Response:
    if isinstance(error, InputError):
        losses = error.losses if isinstance(error, LostWorkError) else None
        content = {"error": format_error(error), "field": error.field, "losses": losses}
        return _create_json_response(content, _STATUS_BY_ERROR.get(type(error), 400))
    if isinstance(error, HTTPException):
        return _create_json_response({"error": f"{error.detail}."}, error.status_code)
    return _create_json_response({"error": INTERNAL_ERROR_MESSAGE}, 500)
