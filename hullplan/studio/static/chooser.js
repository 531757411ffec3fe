// The panel of choices, with Roll and Browse.

import { control, valuesOf } from "./controls.js";
import { button, byId, el, fill, iconButton, press, titled } from "./dom.js";
import { state, watch } from "./state.js";
import { showWall } from "./wall.js";
import { roll, stepOf } from "./work.js";

// Whatever is not named here goes under "More choices".
const USUAL = "type size use shape construction spire arrangement hull sets world underbelly condition with finds".split(
  " ",
);
const BLANKS = { condition: "Intact", with: "Anything", without: "Nothing", name: "Rolled" };

const fields = el("div.scroll");
const seed = el("input", { id: "seed", placeholder: "Any text", autocomplete: "off" });
const keepSeed = iconButton("Keep this seed for the next roll", "lock", () => lock(!locked));
const byKind = new Map();
let kind = "colony";
let locked = false;

function lock(value) {
  press(keepSeed, (locked = value));
}

function formFor(name) {
  const made = (field) => control(field, { blank: BLANKS[field.name] ?? "Any" });
  const controls = state.forms.kinds[name].map(made);
  const usual = USUAL.map((one) => controls.find(({ field }) => field.name === one)).filter(
    Boolean,
  );
  const others = controls.filter((one) => !usual.includes(one)).map(({ node }) => node);
  const more = el("details", {}, el("summary", {}, "More choices"), others);
  const tab = button(titled(name), name, () => choose(name));
  return { controls, usual, more, tab };
}

function choose(name, choices) {
  kind = name;
  for (const [other, { tab }] of byKind) press(tab, other === kind);
  const { controls, usual, more } = byKind.get(kind);
  if (choices) {
    for (const { field, put } of controls) put(choices[field.name]);
    more.open ||= controls.some((one) => !usual.includes(one) && choices[one.field.name]);
  }
  const clear = button("Clear choices", null, () => choose(kind, {}), { class: "link" });
  fill(
    fields,
    usual.map(({ node }) => node),
    more,
    clear,
  );
}

const chosen = () => ({ kind, ...valuesOf(byKind.get(kind).controls) });

export async function rollChosen(name = kind) {
  if (name !== kind) choose(name);
  await roll({ ...chosen(), ...(locked && seed.value.trim() && { seed: seed.value }) });
}

export function setUpChooser() {
  for (const name in state.forms.kinds) byKind.set(name, formFor(name));
  seed.addEventListener("input", () => lock(seed.value !== ""));
  let wasLocked;
  seed.addEventListener("focus", () => (wasLocked = locked));
  seed.addEventListener("cancel", () => lock(wasLocked));
  const kinds = [...byKind.values()].map(({ tab }) => tab);
  const form = el(
    "form",
    { onsubmit: (event) => (event.preventDefault(), rollChosen()) },
    el("div.kinds", { role: "group", "aria-label": "Kind of site" }, kinds),
    fields,
    el(
      "footer",
      {},
      el("div.seed", {}, el("label", { for: "seed" }, "Seed"), seed, keepSeed),
      button("Roll", "dice", null, {
        type: "submit",
        class: "primary",
        title: "Roll a new site (R)",
      }),
      button("Browse", "wall", () => showWall(chosen()), {
        title: "Pick from a wall of thumbnails",
      }),
    ),
  );
  fill(byId("chooser"), form);
  choose(kind);
  lock(false);

  let followed;
  watch("work", () => {
    if (followed === state.work) return;
    followed = state.work;
    const { site, choices } = stepOf();
    seed.value = site.seed;
    // A drop carries the site's name along, which the next site should not have.
    choose(site.kind, choices?.drop ? { ...choices, name: undefined } : (choices ?? {}));
  });
}
