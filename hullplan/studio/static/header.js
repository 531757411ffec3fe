// The bar along the top: the site's name, undo and redo, and the ways in and out.

import { button, byId, el, fill, iconButton } from "./dom.js";
import { showDownloads } from "./downloads.js";
import { bindDraft } from "./drafts.js";
import { showKeys } from "./keys.js";
import { showOpenDialog } from "./opening.js";
import { state, watch } from "./state.js";
import { edit, goHome, isUnsaved, saveFile, stepOf, travel } from "./work.js";

const NARROW = matchMedia("(max-width: 1150px)");

function nameField() {
  const input = el("input", {
    "aria-label": "Site name",
    title: "Rename the site",
    spellcheck: "false",
  });
  const draft = bindDraft(input, "site name", (name, onError) =>
    edit("Rename the site", { op: "rename-site", name }, onError),
  );
  input.addEventListener("keydown", (event) => event.key === "Enter" && byId("map").focus());
  watch("site draftRevision", () => draft.displayValue(state.site.name));
  return [input, draft.node];
}

function panelToggle() {
  const show = (shown) => {
    byId("chooser").hidden = !shown;
    const hadFocus = [fold, unfold].includes(document.activeElement);
    [fold.hidden, unfold.hidden] = [!shown, shown];
    if (hadFocus) (shown ? fold : unfold).focus();
  };
  const fold = iconButton("Hide the choices", "panel", () => show(false));
  const unfold = button("New", "dice", () => show(true), { title: "Show the choices" });
  show(true);
  watch("screen", () => (state.screen === "start" ? show(true) : NARROW.matches && show(false)));
  return [fold, unfold];
}

export function setUpHeader() {
  const facts = el("small");
  const undo = iconButton("Undo", "undo", () => travel(-1));
  const redo = iconButton("Redo", "redo", () => travel(1));
  const save = button("Save", "save", saveFile, { title: "Save the site file (Ctrl+S)" });
  const logo = el("img", { src: "/logo.svg", alt: "" });
  const home = el(
    "button.home",
    { type: "button", title: "Start page", onclick: goHome },
    logo,
    "hullplan",
  );
  fill(
    byId("top"),
    el("div.brand", {}, home, panelToggle()),
    el("div.title.of-site", {}, nameField(), facts),
    el("div.history.of-site", {}, undo, redo),
    button("Open", "open", showOpenDialog),
    el(
      "div.of-site",
      {},
      save,
      button("Download", "download", showDownloads, { class: "primary" }),
    ),
    iconButton("Keyboard and mouse", "help", showKeys),
  );
  watch("work pendingEditCount", () => {
    const { work, site, pendingEditCount } = state;
    const next = work.steps[work.at + 1];
    undo.disabled = work.at === 0 && pendingEditCount === 0;
    redo.disabled = !next;
    undo.title = work.at ? `Undo: ${stepOf().label} (Ctrl+Z)` : "Undo";
    redo.title = next ? `Redo: ${next.label} (Ctrl+Shift+Z)` : "Redo";
    save.classList.toggle("unsaved", isUnsaved(work));
    fill(facts, site.facts.join(" · "));
    document.title = `${site.name} · hullplan`;
  });
}
