// Finding the things on a level, and naming them.

import { state } from "./state.js";
import { isClose } from "./viewport.js";

function holds(outline, [x, y]) {
  let inside = false;
  outline.forEach(([ax, ay], index) => {
    const [bx, by] = outline.at(index - 1);
    if (ay > y !== by > y && x < ax + ((y - ay) * (bx - ax)) / (by - ay)) inside = !inside;
  });
  return inside;
}

/** From afar, a click on furniture is meant for its room. */
const isInReach = ({ type, id }) =>
  type !== "piece" || id === state.selected || (isClose() && !state.hide.includes("furniture"));

/** The topmost, or the topmost of one type. */
export function thingAt(place, type) {
  const suits = (thing) => (type ? thing.type === type : isInReach(thing));
  return state.things.findLast((thing) => suits(thing) && holds(thing.outline, place));
}

export const captionOf = (thing) => (thing.number ? `${thing.number} · ${thing.name}` : thing.name);

export const fieldsOf = (op) => state.forms.operations[op].fields;
