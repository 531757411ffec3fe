"""Name tabletop files uniquely, since tabletops store uploads in one directory."""

from hullplan.export.splitting import ScenePart
from hullplan.model.site import Level
from hullplan.model.view import View
from hullplan.storage.slug import create_slug


def format_scene_name(stem: str, level: Level, part: ScenePart) -> str:
    return "-".join(filter(None, (stem, create_slug(level.id), part.name)))


def format_image_name(stem: str, level: Level, part: ScenePart, extension: str) -> str:
    """Return a file name that ends in the columns and rows, which tabletops parse."""
    columns, rows = part.size
    return f"{format_scene_name(stem, level, part)}-{columns}x{rows}.{extension}"


def format_file_stem(view: View, level: Level) -> str:
    """Return the site's slug, with "-reveal" for a floor that also has a players' copy."""
    is_second_copy = view.audience == "reveal" and level.kind == "floor" and not level.secret
    slug = create_slug(view.name)
    return f"{slug}-reveal" if is_second_copy else slug


def format_module_name(view: View) -> str:
    return f"{create_slug(view.name)}-foundry.zip"


def format_reveal_module_name(view: View) -> str:
    return f"{create_slug(view.name)}-reveal-foundry.zip"
