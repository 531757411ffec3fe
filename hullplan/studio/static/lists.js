// Lists of things, which are how the keyboard reaches them.

import { el, icon } from "./dom.js";
import { set } from "./state.js";
import { reveal } from "./viewport.js";

export function select(thing) {
  set({ selected: thing?.id ?? null, tool: null });
  if (thing) reveal(thing.outline);
}

export function row(key, badge, name, detail, onclick, pointed = null) {
  const inside = [badge, el("span", {}, name), detail && el("small", {}, detail)];
  const [point, leave] = [() => set({ pointed }), () => set({ pointed: null })];
  const listeners = {
    onclick,
    onpointerenter: point,
    onfocus: point,
    onpointerleave: leave,
    onblur: leave,
  };
  return el("li", {}, el("button.row", { type: "button", "data-key": key, ...listeners }, inside));
}

export const numbered = (number) => el("b", {}, String(number));

export function thingList(heading, things, detailOf = () => "") {
  const rows = things.map((thing) => {
    const badge = thing.number ? numbered(thing.number) : icon(thing.type);
    return row(thing.id, badge, thing.name, detailOf(thing), () => select(thing), thing);
  });
  return rows.length > 0 && [el("h3", {}, heading), el("ul", {}, rows)];
}
