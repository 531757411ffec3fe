// The dialog that makes files.

import { Refusal, about, json, request } from "./api.js";
import { control, valuesOf } from "./controls.js";
import { button, el, fill, icon, openDialog, saveAs } from "./dom.js";
import { state } from "./state.js";
import { settled, stepOf } from "./work.js";

const POLL_MS = 250;
const BLANKS = {
  for: "Referee and players",
  level: "All",
  editions: "Screen and booklet",
  square: "1in",
  sheets: "No limit",
  pages: "As needed",
};
const EITHER_WAY = [
  ["true", "Show"],
  ["false", "Hide"],
];

const chosen = {}; // each format's settings, while the page is open
let format = "pdf";

const sizeOf = (bytes) =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

function settingControl(field) {
  const { sheets } = state.site;
  let value = chosen[format]?.[field.name];
  if (field.name === "level") {
    field = { ...field, type: "choices", options: sheets.map(({ id, name }) => [id, name]) };
    value = undefined;
  } else if (field.name === "for") {
    field = { ...field, type: "choice" };
  } else if (field.type === "flag" && field.default === undefined) {
    field = { ...field, type: "choice", options: EITHER_WAY };
  }
  return control(field, { value, blank: BLANKS[field.name] ?? "Automatic" });
}

function formatList(onchange) {
  const groups = Map.groupBy(Object.entries(state.forms.downloads), ([, offer]) => offer.group);
  const card = ([name, { title, summary }]) => {
    const radio = {
      type: "radio",
      name: "format",
      value: name,
      checked: name === format,
      autofocus: name === format,
    };
    return el(
      "label.offer",
      {},
      el("input", radio),
      el("strong", {}, title),
      el("small", {}, summary),
    );
  };
  const sets = [...groups].map(([group, offers]) => [el("h3", {}, group), offers.map(card)]);
  return el("div.offers", { role: "radiogroup", "aria-label": "Format", onchange }, sets);
}

/** Resolves to the job's last state, or to null if it was stopped. */
async function follow(job, signal, bar) {
  for (;;) {
    if (signal.aborted) return request(`downloads/${job}`, undefined, "DELETE").then(() => null);
    const news = await json(`downloads/${job}`);
    if (news.error) throw new Refusal(news);
    if (news.files) return news;
    if (news.total > 1) bar.value = (news.done + 0.2) / (news.total + 0.2);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

function outcome(job, { files, notes }, offer) {
  const link = ({ name, bytes }, index) => {
    const anchor = el("a", { href: `/api/downloads/${job}/${index}`, download: true }, name);
    return el("li", {}, anchor, el("small", {}, sizeOf(bytes)));
  };
  const name = files[0].name.split("/").at(-1);
  return [
    el("p.ready", { role: "status" }, icon("done"), `${name} is with your downloads.`),
    [offer.instructions, ...notes].map((note) => note && el("p.help", {}, note)),
    el("ul.files", {}, files.map(link)),
  ];
}

export function showDownloads() {
  const [settings, status] = [el("div.settings"), el("div.status")];
  const make = button("", null, null, { type: "submit", class: "primary" });
  let controls;
  let stopper;

  function showSettings() {
    const { title, settings: fields } = state.forms.downloads[format];
    controls = fields.map(settingControl);
    fill(
      settings,
      el("h3", {}, title),
      controls.map(({ node }) => node),
    );
    fill(make, icon("download"), `Download ${title}`);
    fill(status);
  }

  async function start(event) {
    event.preventDefault();
    const offer = state.forms.downloads[format];
    const order = { as: format, ...(chosen[format] = valuesOf(controls)) };
    const bar = el("progress", { "aria-label": "Progress" });
    const stop = button("Stop", null, () => stopper.abort());
    stopper = new AbortController();
    fill(status, el("div.working", {}, el("span", { role: "status" }, "Drawing…"), bar, stop));
    inputs.disabled = make.disabled = true;
    stop.focus();
    try {
      await settled();
      const { job } = await (await about(stepOf(), "downloads", order)).json();
      const result = await follow(job, stopper.signal, bar);
      fill(status, result && outcome(job, result, offer));
      if (result) saveAs(`/api/downloads/${job}/0`, "");
    } catch (error) {
      fill(status, el("p.notice.error", { role: "alert" }, error.message));
    }
    inputs.disabled = make.disabled = false;
    make.focus();
  }

  const choose = (event) => ((format = event.target.value), showSettings());
  const inputs = el("fieldset", {}, formatList(choose), settings);
  const form = el("form", { onsubmit: start }, inputs, status, make);
  showSettings();
  openDialog("Download", "downloads", form).addEventListener("close", () => stopper?.abort());
}
