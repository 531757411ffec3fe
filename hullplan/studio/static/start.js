// The empty page.

import { rollChosen } from "./chooser.js";
import { button, byId, el, fill } from "./dom.js";
import { chooseFile, recentRows } from "./opening.js";
import { state, watch } from "./state.js";

const MOST_RECENT = 4;
const ABOUT = {
  colony: "An outpost on a hostile world, with vents above and a basement below.",
  station: "A spire in orbit: stacked decks, lifts and docks.",
  ship: "From a scout to a deep-space ark, deck by deck.",
  facility: "Secret sectors underground, dug wherever the dice fall.",
};

function card(kind) {
  return el(
    "button.card",
    { type: "button", onclick: () => rollChosen(kind) },
    el("img", { src: `/${kind}.webp`, alt: "" }),
    el("strong", {}, `Roll a ${kind}`),
    el("small", {}, ABOUT[kind]),
  );
}

export function setUpStart() {
  const recent = el("div");
  const open = button("open a site file", null, chooseFile, { class: "link" });
  fill(
    byId("start"),
    el("h1", {}, "Where is tonight’s game?"),
    el(
      "p",
      {},
      "Roll a site, make it your own, and print it or take it to your tabletop. Or ",
      open,
      ".",
    ),
    el("div.cards", {}, Object.keys(state.forms.kinds).map(card)),
    recent,
  );
  watch("screen", async () => {
    if (state.screen !== "start") return;
    const rows = (await recentRows()).slice(0, MOST_RECENT);
    fill(recent, rows.length > 0 && [el("h3", {}, "Carry on with"), el("ul.recent", {}, rows)]);
  });
}
