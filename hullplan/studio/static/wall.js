// A wall of thumbnails to pick a site from.

import { json } from "./api.js";
import { button, byId, el, fill } from "./dom.js";
import { clearNotices, complain } from "./notices.js";
import { set, state } from "./state.js";
import { roll } from "./work.js";

const BATCH = 12;

let empty = []; // the cards that still want a picture
let painting = 0;

async function paint() {
  painting += 1;
  while (empty.length && state.screen === "wall") {
    const { card, choices } = empty.shift();
    try {
      const { seed, name, facts, image } = await json(`preview?theme=${state.theme}`, choices);
      const caption = [el("strong", {}, name), el("small", {}, facts.join(" · "))];
      fill(card, el("img", { src: image, alt: "" }), caption);
      card.addEventListener("click", () => roll({ ...choices, seed }));
      card.disabled = false;
    } catch (error) {
      if (card.isConnected) {
        for (const other of [{ card }, ...empty.splice(0)]) other.card.remove();
        complain(error);
      }
    }
  }
  painting -= 1;
}

export function showWall(choices) {
  const grid = el("div.cards");
  const more = () => {
    for (let made = 0; made < BATCH; made++) {
      const card = el("button.card", { type: "button", disabled: true });
      empty.push({ card, choices });
      grid.append(card);
    }
    for (let free = state.forms.painters - painting; free > 0; free--) paint();
  };
  const leave = button("Back", "back", () => set({ screen: state.site ? "map" : "start" }));
  const heading = el("h1", {}, `Pick a ${choices.kind}`);
  fill(byId("wall"), el("header", {}, leave, heading, button("Roll more", "dice", more)), grid);
  empty = [];
  clearNotices();
  set({ screen: "wall" });
  more();
}
