"""Write a Drawing as portable SVG: layers and shared definitions, without filters, masks or CSS."""

import base64
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from xml.etree.ElementTree import Element, SubElement, tostring

from msgspec.structs import replace

from hullplan.fonts import FontSet, normalize_display_text
from hullplan.fonts.face import UNITS_PER_EM
from hullplan.geometry.paths import Path
from hullplan.geometry.points import Point
from hullplan.render.backends.formatting import NumberFormatter, iter_glyphs, iter_text_runs
from hullplan.render.drawing import Drawing, Group, Item, Paint, Picture, Shape, StampInstance, Text

_NAMESPACES = {
    "xmlns": "http://www.w3.org/2000/svg",
    "xmlns:xlink": "http://www.w3.org/1999/xlink",
    "xmlns:inkscape": "http://www.inkscape.org/namespaces/inkscape",
}


def render_svg(
    drawing: Drawing, palette: Mapping[str, str], fonts: FontSet, live_text: bool = False
) -> bytes:
    """Return `drawing` as SVG. Text is converted to outlines unless `live_text` is true."""
    left, top, right, bottom = drawing.box
    width, height = right - left, bottom - top
    inches, number = drawing.points_per_unit / 72, NumberFormatter(4)
    root = Element(
        "svg",
        {
            **_NAMESPACES,
            "version": "1.1",
            "width": f"{number[width * inches]}in",
            "height": f"{number[height * inches]}in",
            "viewBox": number.format_values(left, top, width, height),
            "fill-rule": "evenodd",
        },
    )
    SubElement(root, "title").text = normalize_display_text(drawing.title)
    writer = _SvgWriter(SubElement(root, "defs"), palette, fonts, live_text)
    if drawing.background:
        page_outline = ((left, top), (right, top), (right, bottom), (left, bottom), ())
        writer.add_items(
            root, [Group((Shape(page_outline, Paint(fill=drawing.background)),), "background")]
        )
    writer.add_items(root, _hoist_layers(drawing.items))
    for child in root:
        child.tail = "\n"
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'.encode()


def _hoist_layers(items: Iterable[Item]) -> Iterator[Item]:
    """Yield `items` with nested layers moved to the top level, where editors look for them.

    Each enclosing unnamed group is repeated inside the layer.
    """
    for item in items:
        if not isinstance(item, Group) or item.name:
            yield item
            continue
        children = list(_hoist_layers(item.items))
        if not any(isinstance(child, Group) and child.name for child in children):
            yield item
            continue
        for child in children:
            if isinstance(child, Group) and child.name:
                yield Group((replace(item, items=(replace(child, name=""),)),), child.name)
            else:
                yield replace(item, items=(child,))


class _SvgWriter:
    """Appends drawing items to SVG elements, and stores shared content in `defs`."""

    def __init__(
        self, defs: Element, palette: Mapping[str, str], fonts: FontSet, live_text: bool
    ) -> None:
        self.defs, self.palette, self.fonts, self.live_text = defs, palette, fonts, live_text
        self.coordinate_format, self.factor_format = NumberFormatter(3), NumberFormatter(7)
        self.definition_ids: dict[Hashable, str] = {}
        self.paint_cache: dict[Paint, dict[str, str]] = {}
        self.layer_ids: set[str] = set()

    def add_items(self, parent: Element, items: Iterable[Item]) -> None:
        for item in items:
            match item:
                case Shape(path, paint):
                    if path:
                        SubElement(
                            parent, "path", self.encode_paint(paint), d=self.encode_path(path)
                        )
                case StampInstance():
                    self.add_stamp_instance(parent, item)
                case Group():
                    self.add_group(parent, item)
                case Text():
                    self.add_text(parent, item)
                case Picture():
                    self.add_picture(parent, item)

    def add_definition(self, key: Hashable, tag: str) -> Element:
        """Add a `tag` element to `defs` under `key` and return it."""
        # No layer's id starts with an underscore.
        self.definition_ids[key] = f"_{len(self.definition_ids):x}"
        return SubElement(self.defs, tag, id=self.definition_ids[key])

    def add_reference(self, parent: Element, key: Hashable, attributes: dict[str, str]) -> None:
        SubElement(parent, "use", {"xlink:href": f"#{self.definition_ids[key]}", **attributes})

    def add_stamp_instance(self, parent: Element, instance: StampInstance) -> None:
        key = "stamp", instance.stamp.name
        if key not in self.definition_ids:
            self.add_items(self.add_definition(key, "g"), instance.stamp.items)
        scale_x = -instance.scale if instance.mirror else instance.scale
        self.add_reference(
            parent,
            key,
            self.encode_transform(
                instance.position, instance.rotation_degrees, scale_x, instance.scale
            ),
        )

    def add_group(self, parent: Element, group: Group) -> None:
        attributes = self.register_layer(group.name) if group.name else {}
        attributes |= self.encode_transform(group.position, 0, group.scale, group.scale)
        if group.clip:
            key = "clip", group.clip
            if key not in self.definition_ids:
                outline = {"d": self.encode_path(group.clip), "clip-rule": "evenodd"}
                SubElement(self.add_definition(key, "clipPath"), "path", outline)
            attributes["clip-path"] = f"url(#{self.definition_ids[key]})"
        self.add_items(SubElement(parent, "g", attributes) if attributes else parent, group.items)

    def register_layer(self, name: str) -> dict[str, str]:
        """Reserve a unique id for the layer `name` and return the layer's attributes."""
        stem = re.sub(r"^[^a-z]+", "", re.sub(r"[^a-z0-9_]+", "-", name.lower())) or "layer"
        layer_id, count = stem, 1
        while layer_id in self.layer_ids:
            count += 1
            layer_id = f"{stem}-{count}"
        self.layer_ids.add(layer_id)
        label = normalize_display_text(name)
        label = label[:1].upper() + label[1:]
        return {"id": layer_id, "inkscape:groupmode": "layer", "inkscape:label": label}

    def add_text(self, parent: Element, text: Text) -> None:
        # Letters are set at size EM and scaled, since browsers round tiny font sizes.
        attributes = self.encode_transform(
            text.position, text.rotation_degrees, text.size / UNITS_PER_EM, text.size / UNITS_PER_EM
        )
        attributes |= self.encode_paint(Paint(fill=text.colour, opacity=text.opacity))
        line = SubElement(
            parent, "g", {"aria-label": normalize_display_text(text.text), **attributes}
        )
        if self.live_text and not text.outlined:
            for face, run, x in iter_text_runs(text, self.fonts):
                style = {
                    "x": str(round(x * UNITS_PER_EM)),
                    "font-family": f"'{face.family}', sans-serif",
                    "font-size": str(UNITS_PER_EM),
                    "font-weight": str(face.weight),
                    "letter-spacing": self.coordinate_format[text.tracking * UNITS_PER_EM],
                    "xml:space": "preserve",
                }
                SubElement(line, "text", style).text = run
            return
        for face, letter, x in iter_glyphs(text, self.fonts):
            if (face, letter) not in self.definition_ids:
                if not (outline := face.get_outline(letter)):
                    continue
                glyph = self.add_definition((face, letter), "path")
                glyph.attrib |= {"d": self.encode_path(outline), "fill-rule": "nonzero"}
            self.add_reference(line, (face, letter), {"x": str(round(x * UNITS_PER_EM))})

    def add_picture(self, parent: Element, picture: Picture) -> None:
        from hullplan.render.backends.image_encoding import encode_pixels  # slow; rarely needed

        key = "picture", id(picture.pixels)
        rows, columns = picture.pixels.shape[:2]
        if key not in self.definition_ids:
            data = base64.b64encode(encode_pixels(picture.pixels, "png")).decode()
            self.add_definition(key, "image").attrib |= {
                "width": str(columns),
                "height": str(rows),
                "xlink:href": f"data:image/png;base64,{data}",
            }
        left, top, right, bottom = picture.box
        scale_x, scale_y = (right - left) / columns, (bottom - top) / rows
        self.add_reference(parent, key, self.encode_transform((left, top), 0, scale_x, scale_y))

    def encode_transform(
        self, position: Point, rotation_degrees: float, scale_x: float, scale_y: float
    ) -> dict[str, str]:
        steps = []
        if position[0] or position[1]:
            steps.append(f"translate({self.coordinate_format.format_values(*position)})")
        if rotation_degrees:
            steps.append(f"rotate({self.coordinate_format[rotation_degrees]})")
        if scale_x != scale_y:
            steps.append(f"scale({self.factor_format.format_values(scale_x, scale_y)})")
        elif scale_x != 1:
            steps.append(f"scale({self.factor_format[scale_x]})")
        return {"transform": " ".join(steps)} if steps else {}

    def encode_paint(self, paint: Paint) -> dict[str, str]:
        if cached := self.paint_cache.get(paint):
            return cached
        style = {"fill": self.palette[paint.fill] if paint.fill else "none"}
        if paint.fill and paint.opacity != 1:
            style["fill-opacity"] = self.coordinate_format[paint.opacity]
        if paint.stroke and paint.width:
            style["stroke"] = self.palette[paint.stroke]
            style["stroke-width"] = self.coordinate_format[paint.width]
            if paint.opacity != 1:
                style["stroke-opacity"] = self.coordinate_format[paint.opacity]
            if paint.dash:
                style["stroke-dasharray"] = self.coordinate_format.format_values(*paint.dash)
            if paint.cap != "butt":
                style["stroke-linecap"] = paint.cap
            if paint.join != "miter":
                style["stroke-linejoin"] = paint.join
        self.paint_cache[paint] = style
        return style

    def encode_path(self, path: Path) -> str:
        number, parts = self.coordinate_format, []
        last_x = last_y = ""  # empty between subpaths
        for step in path:
            if len(step) == 2:
                x, y = number[step[0]], number[step[1]]
                if not last_x:
                    parts.append(f"M{x} {y}")
                elif y == last_y:
                    parts.append(f"H{x}")
                elif x == last_x:
                    parts.append(f"V{y}")
                else:
                    parts.append(f"L{x} {y}")
                last_x, last_y = x, y
            elif len(step) == 6:
                parts.append(f"C{number.format_values(*step)}")
                last_x, last_y = number[step[4]], number[step[5]]
            else:
                parts.append("" if step else "Z")
                last_x = ""
        return "".join(parts)
