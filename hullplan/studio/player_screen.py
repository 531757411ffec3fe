"""The state of the players' page: the one frame that the referee last sent.

The page receives only a `PlayerFrame`, which is rendered from the players' `View`. It is given no
site id, so it has nothing with which to request the referee's data.
"""

import secrets
from collections.abc import Awaitable

from hullplan.model.base import FrozenStruct
from hullplan.model.errors import InputError
from hullplan.model.figure import Audience
from hullplan.model.site import Site
from hullplan.model.text import match_choice
from hullplan.model.view import SEARCHED_SUFFIX
from hullplan.pipeline.generation.postprocess import remove_damage
from hullplan.pipeline.options import RenderOptions
from hullplan.pipeline.render_context import RenderContext
from hullplan.render.backends.svg import render_svg
from hullplan.studio.rendering import PictureRequest, draw_sheet, match_built_in_theme


class FrameRequest(FrozenStruct, frozen=True, kw_only=True):
    sheet: str  # the id of a level or a figure
    theme: str = "ink"
    names: bool = False
    as_built: bool = False
    show_secrets: bool = False  # draws the sheet's secret doors, hidden rooms and concealed entries
    reveal: bool = False  # the referee's consent to a copy from reveal/, such as the vents


class PlayerFrame(FrozenStruct, frozen=True, kw_only=True):
    title: str = ""
    svg: bytes = b""  # empty for a blank screen


class UnrevealedSheetError(InputError):
    """The request needs a copy from reveal/, and `FrameRequest.reveal` is false."""


def render_player_frame(site: Site, request: FrameRequest) -> PlayerFrame:
    """Render the copy of `request.sheet` that players get first, or the one with its secrets.

    Raise UnrevealedSheetError if that is a reveal copy and `request.reveal` is false.
    """
    render_options = RenderOptions(
        theme=match_built_in_theme(request.theme), grid=True, names=request.names
    )
    context = RenderContext(remove_damage(site) if request.as_built else site, render_options)
    names = {f.id: f.name for f in site.figures} | {lv.id: lv.name for lv in site.levels}
    sheet_id = match_choice(request.sheet, names, "level")
    audiences: tuple[Audience, ...] = ("reveal",) if request.show_secrets else ("player", "reveal")
    for audience in audiences:
        view = context.get_view(audience)
        titles = {f.id: f.name for f in view.figures} | {lv.id: lv.name for lv in view.levels}
        if sheet_id not in titles:
            continue
        if audience == "reveal" and not request.reveal:
            variant = " with its secrets" if request.show_secrets else ""
            problem = f'"{names[sheet_id]}"{variant} is not among the players\' maps'
            raise UnrevealedSheetError(problem)
        searched_id = sheet_id + SEARCHED_SUFFIX
        copy_id = searched_id if request.show_secrets and searched_id in titles else sheet_id
        drawing = draw_sheet(context, PictureRequest(sheet=copy_id, names=request.names), audience)
        palette = context.get_theme(on_paper=False).palette
        svg = render_svg(drawing, palette, context.get_fonts(on_paper=False))
        return PlayerFrame(title=f"{view.name}: {titles[sheet_id]}", svg=svg)
    raise InputError(f'"{names[sheet_id]}" has no players\' copy', "Send another level.")


class PlayerScreen:
    """The frame that the players' page displays. The latest request takes precedence."""

    def __init__(self) -> None:
        self._request_count = self._displayed_index = 0
        self.clear_frame()

    def clear_frame(self) -> None:
        """Blank the screen, and supersede any frame that is still being rendered."""
        self._request_count += 1
        self._set_frame(PlayerFrame(), self._request_count)

    async def publish_frame(self, pending_frame: Awaitable[PlayerFrame]) -> None:
        """Show `pending_frame` once it is rendered, unless a later request has superseded it."""
        self._request_count += 1
        request_index = self._request_count
        frame = await pending_frame
        if request_index > self._displayed_index:
            self._set_frame(frame, request_index)

    def get_status(self) -> dict[str, object]:
        image_url = f"/players/image?revision={self._revision}" if self.frame.svg else None
        return {"title": self.frame.title, "image_url": image_url}

    def _set_frame(self, frame: PlayerFrame, request_index: int) -> None:
        self._displayed_index = request_index
        # Random, so that it differs after a restart and is not derived from the site.
        self.frame, self._revision = frame, secrets.token_hex(8)
