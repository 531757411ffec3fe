from hullplan.fonts import load_font_set
from hullplan.model.site import HullShell, Level, Opening, Space
from hullplan.model.view import View
from hullplan.render.backends.raster import render_pixels as to_pixels
from hullplan.render.drawing import Drawing, Group, StampInstance
from hullplan.render.plan import PlanOptions, draw_plan
from hullplan.themes import load_theme


def create_rectangle_ring(left, top, right, bottom):
    return ((left, top), (right, top), (right, bottom), (left, bottom))


def build_two_room_view(*openings, connectors=(), purposes=("store", "store")):
    """Build a GM view of two adjacent rooms whose shared wall is at x = 8."""
    rings = {"a": create_rectangle_ring(3, 3, 8, 8), "b": create_rectangle_ring(8, 3, 13, 8)}
    spaces = tuple(
        Space(id=name, kind="room", purpose=purpose, name=name, outline=ring, zones=(ring,))
        for (name, ring), purpose in zip(rings.items(), purposes, strict=True)
    )
    level = Level(
        id="main",
        name="Main level",
        kind="floor",
        height=0,
        frame=(16, 11),
        hull=(HullShell(outline=create_rectangle_ring(2.5, 2.5, 13.5, 8.5)),),
        spaces=spaces,
        openings=openings,
        connectors=connectors,
    )
    return View(
        name="Hut", audience="gm", facts=(), world="rock", texture="t", levels=(level,), symbols={}
    )


def create_door(**fields):
    defaults = {"id": "d", "kind": "door", "endpoints": ((8, 5), (8, 6)), "spaces": ("a", "b")}
    return Opening(**defaults | fields)


def draw_layers(view, theme="ink", level="main", **options):
    """Draw the plan of `level` and return its layers by name."""
    plan = draw_plan(view, view.get_level(level), load_theme(theme), PlanOptions(**options))
    return {layer.name: layer for layer in plan}


def create_drawing(items, bounds):
    return Drawing(title="Plan", box=bounds, points_per_unit=20, items=tuple(items))


def render_pixels(items, bounds, theme="ink", px=10):
    loaded_theme = load_theme(theme)
    return to_pixels(
        create_drawing(items, bounds), loaded_theme.palette, load_font_set(loaded_theme.fonts), px
    ).astype(int)


def get_frame_bounds(view):
    return (0, 0, *view.levels[0].frame)


def iter_leaf_items(items):
    for item in items:
        if isinstance(item, Group | StampInstance):
            yield from iter_leaf_items(item.items if isinstance(item, Group) else item.stamp.items)
        else:
            yield item
