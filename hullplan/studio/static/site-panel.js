// The panel while nothing is selected: the level's rooms, and edits to the whole site.

import { control, valuesOf } from "./controls.js";
import { diceSheet } from "./dice.js";
import { button, el, icon, refill } from "./dom.js";
import { runWhenReleased } from "./input-guards.js";
import { numbered, row, thingList } from "./lists.js";
import { currentSheet, state } from "./state.js";
import { fieldsOf } from "./things.js";
import { goToSheet } from "./viewbar.js";
import { edit } from "./work.js";

const DICE_HELP = "Drag a die to move its sector.";
const LEVEL_HELP = "Click a room or door to edit it. Zoom in to pick furniture.";

function rerolls() {
  const { options } = fieldsOf("reroll").find(({ name }) => name === "stage");
  const buttons = options.map(([stage, label]) =>
    button(label, "dice", () => edit(`Roll the ${stage} again`, { op: "reroll", stage })),
  );
  const group = { role: "group", "aria-label": "Roll again" };
  return [el("h3", {}, "Roll again, keeping the rest"), el("div.actions", group, buttons)];
}

function levelHazard() {
  const fields = fieldsOf("set-hazard").filter(({ name }) => !["room", "level"].includes(name));
  const controls = fields.map((field) => control(field));
  const apply = () =>
    edit("Set the hazard", { op: "set-hazard", level: state.sheet, ...valuesOf(controls) });
  const summary = el("summary", {}, "A hazard on the whole level");
  return el(
    "details",
    {},
    summary,
    controls.map(({ node }) => node),
    button("Apply", "done", apply),
  );
}

function levels() {
  const rows = state.site.sheets
    .filter(({ kind }) => kind === "floor")
    .map(({ id, name }, index) =>
      row(id, state.site.dice ? numbered(index + 1) : icon("layers"), name, "", () =>
        goToSheet(id),
      ),
    );
  return [el("h3", {}, "Open a level to edit it"), el("ul", {}, rows)];
}

function rooms() {
  const all = state.things.filter(({ type }) => type === "room");
  const keyed = all.filter(({ number }) => number).sort((a, b) => a.number - b.number);
  const labels = state.things.filter(({ type, rooms }) => type === "mark" && !rooms);
  const nearestRoom = ({ at: [x, y] }) => {
    const distance = ({ at }) => Math.hypot(at[0] - x, at[1] - y);
    const nearest = keyed.reduce((a, b) => (distance(b) < distance(a) ? b : a), keyed[0]);
    return nearest && `near ${nearest.name}`;
  };
  return [
    thingList("Rooms", keyed),
    thingList("Labels", labels),
    thingList(
      "Corridors and other places",
      all.filter(({ number }) => !number),
      nearestRoom,
    ),
  ];
}

function waivers() {
  const { waived } = state.site;
  const text = `Your edits set aside these rules of taste: ${waived.join(", ")}. The site is still sound.`;
  return waived.length > 0 && el("p.help", {}, text);
}

export function sitePanel() {
  const { name, kind } = currentSheet();
  const isLevel = kind !== "figure";
  const [dice, notes, list] = [el("div"), el("div"), el("div")];
  const hasDice = !isLevel && state.site.dice;
  const help = hasDice ? DICE_HELP : isLevel && LEVEL_HELP;
  const header = el("header", {}, el("h2", { tabindex: -1 }, name), help && el("small", {}, help));
  function update() {
    // The sheet is built on release, so that it includes the move that the release ends.
    if (hasDice) runWhenReleased(dice, () => refill(dice, diceSheet(state.site.dice)));
    refill(notes, waivers());
    refill(list, isLevel ? rooms() : levels());
  }
  return { nodes: [header, dice, rerolls(), notes, isLevel && levelHazard(), list], update };
}
