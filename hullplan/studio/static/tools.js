// The tools that add things to the map.
//
// `state.tool` is {hint, use(place)}, and may have a `panel` of settings, a `ghost(place)` to draw
// under the pointer, `snaps`, and `wantsRoom`.

import { roomAt } from "./actions.js";
import { control, valuesOf } from "./controls.js";
import { button, byId, el, fill, press, titled } from "./dom.js";
import { complain } from "./notices.js";
import { symbolPalette } from "./palette.js";
import { aim } from "./pointer.js";
import { canEditMap, set, state, watch } from "./state.js";
import { fieldsOf } from "./things.js";
import { edit } from "./work.js";

const TOOLS = {
  "add-door": { name: "Door", icon: "door", hint: "Click a wall to put a door in it." },
  "add-room": {
    name: "Room",
    icon: "room",
    hint: "Click beside the building, where it should go.",
  },
  "add-furniture": {
    name: "Furniture",
    icon: "piece",
    hint: "Choose a piece, then click its place.",
  },
  "add-label": { name: "Label", icon: "label", hint: "Write the words, then click their place." },
  "add-content": {
    name: "Contents",
    icon: "mark",
    hint: "Say what it is, then click inside a room.",
  },
  "add-vent": { name: "Vent", icon: "entry", hint: "Click inside a room." },
  "add-hatch": { name: "Hatch", icon: "hatch", hint: "Click inside a room or corridor." },
};
// The click, or the palette, answers these.
const FROM_THE_MAP = ["at", "level", "room", "to", "beside", "symbol"];
const FIRST_VALUES = { purpose: "store" };

let known = null; // the ids before an addition, until the new thing has been selected

function makeTool(op, { hint }) {
  const fields = fieldsOf(op);
  const takes = (wanted) => fields.find((field) => field.name === wanted);
  const controls = fields
    .filter((field) => !FROM_THE_MAP.includes(field.name))
    .map((field) =>
      control(field, { blank: field.required ? "" : "Automatic", value: FIRST_VALUES[field.name] }),
    );
  for (const { input } of controls) {
    input.addEventListener(
      "keydown",
      (event) => event.key === "Enter" && input.matches("input") && aim(),
    );
  }
  const palette = takes("symbol") && symbolPalette();
  const wantsRoom = takes("room")?.required;

  async function use(place) {
    const empty = controls.find(({ field, get }) => field.required && get() === undefined);
    if (empty || (palette && !palette.chosen())) {
      complain(new Error(hint));
      return empty?.input.focus();
    }
    const room = wantsRoom ? roomAt(place) : null;
    if (wantsRoom && !room) return;
    const operation = {
      op,
      ...valuesOf(controls),
      at: place.map((length) => Math.max(0, Number(length.toFixed(2)))),
      room: room?.id,
      level: takes("level") && state.sheet,
      symbol: palette?.chosen(),
    };
    const before = new Set(state.things.map(({ id }) => id));
    if (await edit(titled(op), operation)) {
      known = before;
      if (state.tool?.op === op) set({ tool: null });
    }
  }

  const panel = [
    el("header", {}, el("h2", {}, titled(op))),
    controls.map(({ node }) => node),
    palette?.node,
  ];
  const ghost = palette && ((place) => palette.ghost(place, valuesOf(controls).turn));
  return { op, hint, use, panel, ghost, wantsRoom, snaps: Boolean(palette) };
}

/** A new room comes with doors and furniture, and is listed before them. */
function selectWhatIsNew() {
  const before = known;
  known = null;
  const added = before && state.things.find(({ id }) => !before.has(id));
  if (added) set({ selected: added.id });
}

export function setUpTools() {
  const made = {};
  const pick = (op) => {
    set({ tool: op && (made[op] ??= makeTool(op, TOOLS[op])), selected: null });
    if (op) byId("inspector").querySelector("input, select")?.focus();
    if (op && !byId("inspector").contains(document.activeElement)) aim();
  };
  const buttons = new Map([[undefined, button("Select", "select", () => pick(null))]]);
  for (const [op, { name, icon }] of Object.entries(TOOLS)) {
    buttons.set(
      op,
      button(name, icon, () => pick(op), { title: titled(op) }),
    );
  }
  fill(byId("tools"), [...buttons.values()]);
  watch("things", selectWhatIsNew);
  watch("tool sheet", () => {
    const { tool } = state;
    for (const [op, node] of buttons) press(node, op === tool?.op);
    byId("tools").hidden = !canEditMap();
    byId("hint").hidden = !tool;
    fill(
      byId("hint"),
      tool?.hint,
      button("Cancel", null, () => set({ tool: null }), { class: "link" }),
    );
  });
}
