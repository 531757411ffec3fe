// The keyboard.

import { moveBy, moverOf, remove, turn } from "./actions.js";
import { rollChosen } from "./chooser.js";
import { byId, el, openDialog } from "./dom.js";
import { showDownloads } from "./downloads.js";
import { showOpenDialog } from "./opening.js";
import { sendToPlayers } from "./player-controls.js";
import { SNAP, aim, clickAt, hoverAt } from "./pointer.js";
import { selectedThing, set, state } from "./state.js";
import { stepSheet } from "./viewbar.js";
import { fit, middle, pan, zoom } from "./viewport.js";
import { isWorking, saveFile, travel } from "./work.js";

export const ARROWS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

const PAN_PIXELS = 40;
const FINE_PAN_PIXELS = 6;

/** Every key press is queued, but the repeats of a held key would outrun the server. */
const isRepeatBacklog = (event) => event.repeat && isWorking();

const withSelected = (act) => () => selectedThing() && act(selectedThing());

const ANYWHERE = { r: () => rollChosen(), "?": showKeys, "ctrl o": showOpenDialog };
const WITH_A_SITE = {
  "ctrl z": (event) => travel(event.shiftKey ? 1 : -1),
  "ctrl y": () => travel(1),
  "ctrl s": saveFile,
  d: showDownloads,
  p: sendToPlayers,
  "[": () => stepSheet(-1),
  "]": () => stepSheet(1),
  "+": () => zoom(1.5),
  "=": () => zoom(1.5),
  "-": () => zoom(1 / 1.5),
  0: fit,
  t: withSelected(turn),
  delete: withSelected(remove),
  backspace: withSelected(remove),
  escape: () => set(state.tool ? { tool: null } : { selected: null }),
};

const HELP = [
  ["Drag, or arrows", "Pan; with Shift, finely"],
  ["Wheel, or + and −", "Zoom; 0 fits the map"],
  ["Double click", "Zoom to a room"],
  ["Click, or Enter", "Select, or use the tool; Enter acts on the crosshair"],
  ["Drag, or arrows", "Move the selected piece or label"],
  ["T", "Turn the selected piece"],
  ["Delete", "Remove what is selected"],
  ["Esc", "Cancel what you typed, put down the tool, or select nothing"],
  ["[ and ]", "Previous and next level"],
  ["P", "Send this level to the players’ window"],
  ["R", "Roll a new site"],
  ["D", "Download"],
  ["Ctrl+Z, Ctrl+Shift+Z", "Undo and redo"],
  ["Ctrl+O, Ctrl+S", "Open and save"],
];

export function showKeys() {
  const rows = HELP.map(([keys, effect]) => [el("dt", {}, keys), el("dd", {}, effect)]);
  openDialog("Keyboard and mouse", "keys", el("dl", {}, rows));
}

function onMapKey(event) {
  const way = ARROWS[event.key];
  const thing = !state.tool && selectedThing();
  if (event.altKey || !(way || event.key === "Enter")) return;
  event.preventDefault();
  aim();
  if (!way) return clickAt(middle());
  if (thing && moverOf(thing)) {
    const step = event.shiftKey ? SNAP : 2 * SNAP;
    const offset = way.map((sign) => sign * step);
    return isRepeatBacklog(event) || moveBy(thing, offset);
  }
  pan(...way.map((sign) => -sign * (event.shiftKey ? FINE_PAN_PIXELS : PAN_PIXELS)));
  hoverAt(middle());
}

function onKey(event) {
  if (event.altKey || document.querySelector("dialog[open], :popover-open")) return;
  const key = (event.ctrlKey || event.metaKey ? "ctrl " : "") + event.key.toLowerCase();
  const { target } = event;
  const isTyping = target.matches("textarea, input:not([type=checkbox])");
  if (isTyping || target.matches("select")) {
    // Text has its own undo, and a list picks by letter.
    const passes = ["ctrl s", "ctrl o", "escape", ...(isTyping ? [] : ["ctrl z", "ctrl y"])];
    if (!passes.includes(key)) return;
    byId("map").focus();
  }
  const act = ANYWHERE[key] ?? (state.screen === "map" && WITH_A_SITE[key]);
  if (!act) return;
  event.preventDefault();
  if (!isRepeatBacklog(event)) act(event);
}

export function setUpKeys() {
  byId("map").addEventListener("keydown", onMapKey);
  addEventListener("keydown", onKey);
}
