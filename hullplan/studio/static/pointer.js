// Clicking, dragging and hovering on the map, and the outlines that answer them.

import { moveTo, moverOf } from "./actions.js";
import { byId, fill, svg } from "./dom.js";
import { canEditMap, selectedThing, set, state, watch } from "./state.js";
import { captionOf, thingAt } from "./things.js";
import { onMove, pan, pixelOf, placeAt, reveal, zoom } from "./viewport.js";

const SLOP = 4; // pixels that a click may wander
export const SNAP = 0.25; // squares

const map = byId("map");
const tip = byId("tip");
const hover = svg("polygon", { class: "hover" });
const chosen = svg("polygon", { class: "chosen" });
const ghost = svg("g", { class: "ghost" });
const layer = svg("g", {}, hover, chosen, ghost);
const touches = new Map();
let drag = null;
let pendingToolPixel = null; // where a tool was used, until its edit has finished
let hasFirstClickUsedTool = false;

const outline = (polygon, thing) => polygon.setAttribute("points", thing?.outline.join(" ") ?? "");
const snapped = (length) => Math.round(length / SNAP) * SNAP;

/** Gives the keyboard to the map, with its crosshair showing until the pointer moves. */
export function aim() {
  map.classList.add("keyed");
  map.focus();
}

/** A repeated click or Enter on the same pixel uses a tool once; a click elsewhere is queued. */
export async function clickAt(pixel) {
  if (!canEditMap()) return;
  const place = placeAt(pixel);
  if (!state.tool) return set({ selected: thingAt(place)?.id ?? null });
  if (pendingToolPixel?.every((value, axis) => Math.abs(value - pixel[axis]) <= SLOP)) return;
  pendingToolPixel = pixel;
  try {
    await state.tool.use(state.tool.snaps ? place.map(snapped) : place);
  } finally {
    if (pendingToolPixel === pixel) pendingToolPixel = null;
  }
}

export function hoverAt(pixel) {
  const { tool } = state;
  const place = pixel && canEditMap() && placeAt(pixel);
  const thing = place && (!tool || tool.wantsRoom) && thingAt(place, tool && "room");
  outline(hover, thing || null);
  tip.hidden = !thing;
  if (thing) {
    fill(tip, captionOf(thing));
    const left = Math.min(pixel[0] + 14, map.clientWidth - tip.offsetWidth - 4);
    tip.style.translate = `${left}px ${pixel[1] + 18}px`;
  }
  const movable = thing && thing.id === state.selected && moverOf(thing);
  map.dataset.cursor = tool ? "place" : movable ? "move" : thing ? "pick" : "";
  fill(ghost, place && tool?.ghost?.(place.map(snapped)));
}

function down(event) {
  if (event.button > 1) return;
  const pixel = pixelOf(event);
  const thing = selectedThing();
  const grabbed = !state.tool && thing && moverOf(thing) && thingAt(placeAt(pixel)) === thing;
  touches.set(event.pointerId, pixel);
  drag = { start: pixel, thing: grabbed && touches.size === 1 && thing, moved: touches.size > 1 };
  map.setPointerCapture(event.pointerId);
}

function shiftTo(pixel) {
  const [from, to] = [placeAt(drag.start), placeAt(pixel)];
  return to.map((end, axis) => snapped(end - from[axis]));
}

function move(event) {
  map.classList.remove("keyed");
  const pixel = pixelOf(event);
  const last = touches.get(event.pointerId);
  if (!last) return hoverAt(pixel);
  const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  drag.moved ||= apart(pixel, drag.start) > SLOP;
  if (!drag.moved) return;
  hoverAt(null);
  const other = [...touches].find(([id]) => id !== event.pointerId)?.[1];
  if (other) zoom(apart(pixel, other) / apart(last, other), other);
  else if (drag.thing) chosen.setAttribute("transform", `translate(${shiftTo(pixel)})`);
  else pan(pixel[0] - last[0], pixel[1] - last[1]);
  touches.set(event.pointerId, pixel);
}

async function up(event) {
  if (!touches.delete(event.pointerId)) return;
  const pixel = pixelOf(event);
  const { thing, moved } = drag;
  if (event.type === "pointerup" && !moved && event.button === 0) clickAt(pixel);
  if (event.type === "pointerup" && moved && thing) {
    const shift = shiftTo(pixel);
    if (
      shift.some(Boolean) &&
      (await moveTo(
        thing,
        thing.at.map((at, axis) => at + shift[axis]),
      ))
    )
      return;
  }
  chosen.removeAttribute("transform");
}

export function setUpPointer() {
  fill(byId("overlay"), layer);
  onMove((transform) => layer.setAttribute("transform", transform));
  map.addEventListener("pointerdown", down);
  map.addEventListener("pointermove", move);
  map.addEventListener("pointerup", up);
  map.addEventListener("pointercancel", up);
  map.addEventListener("pointerleave", () => hoverAt(null));
  map.addEventListener("mousedown", (event) => {
    if (event.detail === 1) hasFirstClickUsedTool = Boolean(state.tool);
  });
  map.addEventListener("dblclick", (event) => {
    if (hasFirstClickUsedTool) return;
    const room = canEditMap() && !state.tool && thingAt(placeAt(pixelOf(event)), "room");
    if (room) reveal(room.outline, true);
    else zoom(2, pixelOf(event));
  });
  watch("pointed", () => outline(hover, state.pointed));
  watch("things selected tool", () => {
    hoverAt(null);
    outline(chosen, selectedThing());
    chosen.removeAttribute("transform");
  });
}
