// The form for a room, a door, a piece of furniture or a mark.

import { actionsFor, editThing } from "./actions.js";
import { control } from "./controls.js";
import { button, el, fill, refill, titled } from "./dom.js";
import { bindDraft } from "./drafts.js";
import { select, thingList } from "./lists.js";
import { selectedThing, state } from "./state.js";
import { captionOf, fieldsOf } from "./things.js";

const LABELS = {
  "describe text": "Description",
  "note text": "Referee’s note",
  "set-hazard name": "Called",
  "set-hazard text": "Effect",
};
const BLANKS = { "note text": "Only you see this, in the key." };
const CONTENTS = {
  door: "Doors and windows",
  entry: "Ways up and down",
  mark: "Contents",
  piece: "Furniture",
};

/** The fields of one operation, each applied as soon as it changes. */
function settings(thing, op) {
  let last = {}; // the values in the site
  const fields = fieldsOf(op).filter(
    ({ name, type }) => name in thing.values[op] && type !== "place",
  );
  const needed = fields.filter((field) => field.required);
  const controls = fields.map((field) => {
    const applyValue = (value, onError) => {
      const change = { [field.name]: value };
      const keepsOthers = needed.length && !field.required;
      const merge = (current) => ({ ...current.values[op], ...change });
      return editThing(op, thing, keepsOthers ? merge : change, onError);
    };
    const isText = ["text", "prose"].includes(field.type);
    const changed = async () => {
      if (!isText && !(await applyValue(made.get() ?? ""))) made.put(last[field.name]);
    };
    const key = `${op} ${field.name}`;
    const made = control(field, { label: LABELS[key], blank: BLANKS[key], changed });
    const draft = isText && bindDraft(made.input, `${thing.id} ${key}`, applyValue);
    if (draft) made.node.append(draft.node);
    return { ...made, draft };
  });
  function update() {
    const values = selectedThing().values?.[op] ?? {};
    const isOff = needed.some(({ name, options }) => options && values[name] === "none");
    for (const { field, node, put, draft } of controls) {
      if (draft) draft.displayValue(values[field.name]);
      else if (values[field.name] !== last[field.name]) put(values[field.name]);
      node.hidden = isOff && !field.required;
    }
    last = values;
  }
  return { nodes: controls.map(({ node }) => node), update };
}

function related(thing) {
  if (thing.type !== "room") {
    return thingList(
      thing.type === "door" ? "Between" : "In",
      state.things.filter(({ id }) => thing.rooms?.includes(id)),
    );
  }
  const inside = state.things.filter(({ rooms }) => rooms?.includes(thing.id));
  const beyond = (one) => {
    const other = one.rooms.find((id) => id !== thing.id);
    return (
      one.type === "door" && `to ${state.things.find(({ id }) => id === other)?.name ?? "outside"}`
    );
  };
  return Object.entries(CONTENTS).map(([type, heading]) =>
    thingList(
      heading,
      inside.filter((one) => one.type === type),
      beyond,
    ),
  );
}

export function thingPanel(first) {
  const [heading, detail] = [el("h2", { tabindex: -1 }), el("small")];
  const [actions, lists] = [el("div.actions"), el("div")];
  const forms = Object.keys(first.values ?? {}).map((op) => settings(first, op));
  const back = button("All rooms", "back", () => select(null), { class: "link" });

  function update() {
    const thing = selectedThing();
    fill(heading, captionOf(thing));
    fill(detail, thing.detail || titled(thing.kind));
    for (const form of forms) form.update();
    const buttons = actionsFor(thing).map(({ op, label, icon, run }) =>
      button(label, icon, run, { title: state.forms.operations[op].help, "data-key": label }),
    );
    refill(actions, buttons);
    refill(lists, related(thing));
  }

  const header = el("header", {}, back, heading, detail);
  return { nodes: [header, forms.map(({ nodes }) => nodes), actions, lists], update };
}
