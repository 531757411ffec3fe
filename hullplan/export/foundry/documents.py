"""Build Foundry documents with every field set, as its migrations require."""

import hashlib
from collections.abc import Sequence
from typing import Any

from hullplan.fonts import normalize_display_text
from hullplan.geometry.points import Point
from hullplan.model.base import METRES_PER_SQUARE
from hullplan.model.site import Opening
from hullplan.render.plan import LightSource

FoundryDocument = dict[str, Any]

_SCHEMA_FIELDS = {"_stats": {"coreVersion": "12.331"}, "flags": {}}
_GM_OWNERSHIP = {"ownership": {"default": 0}}
_RESTRICTION_NONE, _RESTRICTION_LIMITED, _RESTRICTION_FULL = 0, 10, 20


def compute_document_id(*key_parts: object) -> str:
    return hashlib.sha256(repr(key_parts).encode()).hexdigest()[:16]


def sanitize_name(name: str) -> str:
    """Return `name` without angle brackets, since Foundry inserts some names unescaped."""
    return normalize_display_text(name).replace("<", "‹").replace(">", "›").strip() or "Unnamed"


def build_base_document(id: str, name: str, sort: int = 0) -> FoundryDocument:
    return {"_id": id, "name": sanitize_name(name), "sort": sort, **_SCHEMA_FIELDS}


def build_folder(id: str, name: str, document_type: str) -> FoundryDocument:
    return {
        **build_base_document(id, name),
        "type": document_type,
        "folder": None,
        "sorting": "m",
        "color": None,
    }


def build_adventure(
    id: str, name: str, description: str, **contents: list[FoundryDocument]
) -> FoundryDocument:
    kinds = ("actors", "combats", "items", "tables", "macros", "cards", "playlists")
    return {
        **build_base_document(id, name),
        "img": None,
        "caption": "",
        "description": description,
        "folder": None,
        **{kind: [] for kind in kinds},
        **contents,
    }


def build_journal(
    id: str, name: str, sort: int, folder_id: str, pages: list[FoundryDocument]
) -> FoundryDocument:
    return {
        **build_base_document(id, name, sort),
        **_GM_OWNERSHIP,
        "folder": folder_id,
        "pages": pages,
    }


def build_page(id: str, name: str, sort: int, html: str) -> FoundryDocument:
    return {
        **build_base_document(id, name, sort),
        "type": "text",
        "title": {"show": True, "level": 1},
        "text": {"format": 1, "content": html},
        "ownership": {"default": -1},
    }


def build_scene(
    id: str, name: str, sort: int, image: str, size: tuple[int, int], px: int
) -> FoundryDocument:
    """Return an empty scene with global illumination off."""
    tone = {"hue": 0, "intensity": 0, "luminosity": 0, "saturation": 0, "shadows": 0}
    layers = ("drawings", "tokens", "lights", "notes", "sounds", "regions", "templates", "tiles")
    return {
        **build_base_document(id, name, sort),
        **_GM_OWNERSHIP,
        **{layer: [] for layer in (*layers, "walls")},
        **dict.fromkeys(("folder", "foreground", "thumb", "playlist", "playlistSound")),
        **dict.fromkeys(("journal", "journalEntryPage")),
        "active": False,
        "navigation": False,
        "navOrder": sort,
        "navName": "",
        "background": _build_texture(image, anchor=0),
        "foregroundElevation": 20,
        "width": size[0] * px,
        "height": size[1] * px,
        "padding": 0,
        "initial": {"x": None, "y": None, "scale": None},
        "backgroundColor": "#000000",
        "grid": {
            "type": 1,
            "size": px,
            "style": "solidLines",
            "thickness": 1,
            "color": "#000000",
            "alpha": 0.2,
            "distance": METRES_PER_SQUARE,
            "units": "m",
        },
        "tokenVision": True,
        "fog": {
            "exploration": True,
            "overlay": None,
            "colors": {"explored": None, "unexplored": None},
        },
        "environment": {
            "darknessLevel": 0.3,
            "darknessLock": False,
            "globalLight": {
                "enabled": False,
                "alpha": 0.5,
                "bright": False,
                "color": None,
                "coloration": 1,
                **dict.fromkeys(("luminosity", "saturation", "contrast", "shadows"), 0),
                "darkness": {"min": 0, "max": 1},
            },
            "cycle": True,
            "base": tone,
            "dark": {**tone, "hue": 257 / 360, "luminosity": -0.25},
        },
        "weather": "",
    }


def build_wall(
    endpoints: Sequence[Point],
    px: int,
    move: int = _RESTRICTION_FULL,
    sight: int = _RESTRICTION_FULL,
) -> FoundryDocument:
    return {
        "c": [round(value * px) for endpoint in endpoints for value in endpoint],
        "move": move,
        "sight": sight,
        "light": sight,
        "sound": move,
        "dir": 0,
        "door": 0,
        "ds": 0,
        "threshold": {"light": None, "sight": None, "sound": None, "attenuation": False},
    }


def build_obstacle(endpoints: Sequence[Point], px: int) -> FoundryDocument:
    """Return a wall that shows the obstacle, hides what is behind it and allows movement."""
    return build_wall(endpoints, px, move=_RESTRICTION_NONE, sight=_RESTRICTION_LIMITED)


def build_railing(endpoints: Sequence[Point], px: int) -> FoundryDocument:
    """Return a wall that blocks movement, but not sight, light or sound."""
    return {**build_wall(endpoints, px, sight=_RESTRICTION_NONE), "sound": _RESTRICTION_NONE}


def build_barricade(endpoints: Sequence[Point], px: int) -> FoundryDocument:
    """Return a locked door that blocks movement but not sight; the referee opens it to clear it."""
    return {**build_railing(endpoints, px), "door": 1, "ds": 2}


def build_opening(opening: Opening, px: int) -> FoundryDocument:
    if not opening.is_door:
        return build_wall(opening.endpoints, px, sight=_RESTRICTION_NONE)
    return {
        **build_wall(opening.endpoints, px),
        "door": 2 if opening.secret else 1,
        "ds": 2 if opening.locked else 0,
        "doorSound": "futuristicFast" if opening.kind == "door" else "futuristicHydraulic",
    }


def build_light(light: LightSource, px: int) -> FoundryDocument:
    radius_metres = light.radius * METRES_PER_SQUARE
    flicker = "torch" if light.failing else None
    return {
        **_convert_to_pixels(light.at, px),
        "rotation": 0,
        "walls": True,
        "vision": False,
        "hidden": False,
        "config": {
            "dim": round(radius_metres, 2),
            "bright": round(radius_metres * light.intensity * 0.75, 2),
            "angle": 360,
            "color": light.colour,
            "alpha": round(light.intensity * 0.1, 3),  # the picture has its own pools of light
            "animation": {"type": flicker, "speed": 5, "intensity": 5, "reverse": False},
        },
    }


def build_note(
    position: Point, px: int, text: str, journal_id: str, page_id: str
) -> FoundryDocument:
    return {
        **_convert_to_pixels(position, px),
        "entryId": journal_id,
        "pageId": page_id,
        "text": sanitize_name(text),
        "texture": {"src": "icons/svg/book.svg"},
        "iconSize": max(32, px // 2),
        "fontSize": min(128, max(24, px // 3)),
        "global": False,
    }


def build_hidden_tile(
    image: str, box: Sequence[float], px: int, sort: int, locked: bool
) -> FoundryDocument:
    left, top, right, bottom = box
    return {
        **_convert_to_pixels((left, top), px),
        "width": round((right - left) * px),
        "height": round((bottom - top) * px),
        "texture": _build_texture(image, anchor=0.5),
        "rotation": 0,
        "alpha": 1,
        "sort": sort,
        "hidden": True,
        "locked": locked,
    }


def build_region(
    id: str, name: str, box: Sequence[int], px: int, colour: str, is_visible: bool
) -> FoundryDocument:
    left, top, right, bottom = box
    size = {"width": (right - left) * px, "height": (bottom - top) * px}
    shape = {
        "type": "rectangle",
        **_convert_to_pixels((left, top), px),
        **size,
        "rotation": 0,
        "hole": False,
    }
    return {
        "_id": id,
        "name": sanitize_name(name),
        "color": colour,
        "shapes": [shape],
        "elevation": {"bottom": None, "top": None},
        "behaviors": [],
        "visibility": 2 if is_visible else 0,
        "locked": False,
        "flags": {},
    }


def build_teleport(
    id: str, scene_id: str, region_id: str, needs_confirmation: bool, disabled: bool
) -> FoundryDocument:
    return {
        "_id": id,
        "name": "Carry tokens",
        "type": "teleportToken",
        "system": {
            "destination": f"Scene.{scene_id}.Region.{region_id}",
            "choice": needs_confirmation,
        },
        "disabled": disabled,
        **_SCHEMA_FIELDS,
    }


def _convert_to_pixels(point: Point, px: int) -> FoundryDocument:
    return {"x": round(point[0] * px), "y": round(point[1] * px)}


def _build_texture(image: str, anchor: float) -> FoundryDocument:
    return {
        "src": image,
        "anchorX": anchor,
        "anchorY": anchor,
        "offsetX": 0,
        "offsetY": 0,
        "fit": "fill",
        "scaleX": 1,
        "scaleY": 1,
        "rotation": 0,
        "tint": "#ffffff",
        "alphaThreshold": 0,
    }
