// Opening a site file, or work that this browser has kept.

import { button, el, fill, icon, iconButton, openDialog } from "./dom.js";
import { PORT_HELP } from "./ports.js";
import { discard, storedWorks } from "./storage.js";
import { isUnsaved, openFile, resume, stepOf } from "./work.js";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function chooseFile() {
  const input = el("input", { type: "file", accept: ".json,application/json" });
  input.addEventListener("change", () => openFile(input.files[0]));
  input.click();
}

export function acceptDroppedFiles() {
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    const [file] = event.dataTransfer.files;
    if (!file) return;
    event.preventDefault();
    openFile(file);
  });
}

/** Unsaved work first. */
export async function recentRows(leave = () => {}) {
  const works = await storedWorks();
  return [...works.filter(isUnsaved), ...works.filter((work) => !isUnsaved(work))].map((work) => {
    const { name, kind, facts } = stepOf(work).site;
    const remove = async () => {
      if (isUnsaved(work) && !confirm(`Discard ${name}? Its edits are in no file.`)) return;
      await discard(work.key);
      row.remove();
    };
    const opener = el(
      "button.row",
      { type: "button", onclick: () => (leave(), resume(work.key)) },
      icon(kind),
      el("strong", {}, name),
      el("small", {}, facts[0]),
      work.originKey && el("span.badge", {}, "Copy from a second tab"),
      isUnsaved(work) && el("span.badge", {}, "Unsaved edits"),
      el("small.when", {}, WHEN.format(work.time)),
    );
    const row = el("li", {}, opener, iconButton(`Discard ${name}`, "remove", remove));
    return row;
  });
}

export async function showOpenDialog() {
  const leave = () => dialog.close();
  const list = el("ul.recent");
  const choose = button("Choose a site file", "open", () => (leave(), chooseFile()), {
    class: "primary",
    autofocus: true,
  });
  const dialog = openDialog(
    "Open",
    "opening",
    el("div.choose", {}, choose, el("small", {}, "or drop one anywhere on the page")),
    list,
    el("p.help", {}, PORT_HELP),
  );
  const rows = await recentRows(leave);
  if (rows.length) fill(list, rows).before(el("h3", {}, "Kept in this browser"));
}
