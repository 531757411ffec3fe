// What can be done to a thing at one stroke.

import { about } from "./api.js";
import { byId, titled } from "./dom.js";
import { complain } from "./notices.js";
import { aim } from "./pointer.js";
import { set, state } from "./state.js";
import { thingAt } from "./things.js";
import { edit } from "./work.js";

const MOVERS = { piece: "move-furniture", mark: "change-mark" };
const REMOVERS = {
  room: "remove-room",
  door: "remove-door",
  piece: "remove-furniture",
  mark: "remove-mark",
  entry: "remove-entry",
};
const PAIRINGS = { "merge-rooms": ["Merge with…", "merge"], "swap-rooms": ["Swap with…", "swap"] };

/**
 * `fields` may be a function of the entity as it is once the earlier edits have been made. If
 * those edits removed the entity, this one is skipped.
 */
export function editThing(op, thing, fields = {}, onError = undefined) {
  const target = { op, [thing.type]: thing.id };
  if (typeof fields !== "function") return edit(titled(op), { ...target, ...fields }, onError);
  const path = `things?level=${encodeURIComponent(state.sheet)}`;
  const buildOperation = async (step) => {
    const entities = await (await about(step, path)).json();
    const current = entities.find(({ id, type }) => id === thing.id && type === thing.type);
    return current && { ...target, ...fields(current) };
  };
  return edit(titled(op), buildOperation, onError);
}

export const moverOf = (thing) => MOVERS[thing.type];

export const moveTo = (thing, at) => editThing(moverOf(thing), thing, { at });

export const moveBy = (thing, offset) =>
  editThing(moverOf(thing), thing, ({ at }) => ({ at: at.map((v, axis) => v + offset[axis]) }));

export function turn(thing) {
  if (thing.type !== "piece") return;
  editThing(MOVERS.piece, thing, ({ values }) => ({ turn: (values[MOVERS.piece].turn + 90) % 360 }));
}

function isRemovable({ type, kind }) {
  return type === "entry" ? ["vent", "hatch"].includes(kind) : type !== "room" || kind === "room";
}

export async function remove(thing) {
  if (!isRemovable(thing)) return;
  if (await editThing(REMOVERS[thing.type], thing, () => ({}))) byId("map").focus();
}

export function roomAt(place) {
  const room = thingAt(place, "room");
  if (!room) complain(new Error("There is no room there. Click inside one."));
  return room;
}

function askForPlace(tool) {
  const use = async (place) => (await tool.use(place)) && set({ tool: null });
  set({ tool: { ...tool, use } });
  aim();
}

function pairing(op, thing) {
  const use = (place) => {
    const other = roomAt(place);
    return other && editThing(op, thing, { other: other.id });
  };
  const [label, icon] = PAIRINGS[op];
  const hint = `Click the room to ${icon} with ${thing.name}.`;
  return { op, label, icon, run: () => askForPlace({ hint, use, wantsRoom: true }) };
}

/** Each is {op, label, icon, run}. */
export function actionsFor(thing) {
  const actions = [];
  if (thing.kind === "room") {
    const run = () => editThing("reroll-room", thing);
    actions.push({ op: "reroll-room", label: "Refurnish", icon: "dice", run });
    const rerollPurpose = () => editThing("reroll-purpose", thing);
    actions.push({ op: "reroll-purpose", label: "Roll purpose", icon: "dice", run: rerollPurpose });
    actions.push(...Object.keys(PAIRINGS).map((op) => pairing(op, thing)));
  }
  if (moverOf(thing)) {
    const tool = {
      hint: "Click its new place.",
      snaps: true,
      use: (place) => moveTo(thing, place),
    };
    actions.push({ op: moverOf(thing), label: "Move", icon: "move", run: () => askForPlace(tool) });
  }
  if (thing.type === "piece") {
    actions.push({ op: MOVERS.piece, label: "Turn", icon: "turn", run: () => turn(thing) });
  }
  if (isRemovable(thing)) {
    actions.push({
      op: REMOVERS[thing.type],
      label: "Remove",
      icon: "remove",
      run: () => remove(thing),
    });
  }
  return actions;
}
