// The site in hand, and its history.
//
// A work is {key, steps, at, saved, time}, and a fork also has `originKey`. A step is {key, label,
// site, choices, file}, where `site` is the server's summary and `file` the site file, or a
// promise of it.

import { addressOf, choicesIn } from "./address.js";
import { Refusal, about, json, request } from "./api.js";
import { DeclinedError, sendWithConsent } from "./consent.js";
import { saveAs } from "./dom.js";
import { clearNotices, complain, showBanner, tell, whileBusy } from "./notices.js";
import { recordPort } from "./ports.js";
import { set, state, watch } from "./state.js";
import { retrieve, store, storedWorks } from "./storage.js";

const MOST_STEPS = 100;

export const stepOf = (work = state.work) => work.steps[work.at];
const getFileId = ({ site }) => site.fileId ?? site.id;
export const isUnsaved = (work) => work.steps.length > 1 && getFileId(stepOf(work)) !== work.saved;

let queue = Promise.resolve();
let waiting = 0;

/** Changes run one at a time, in order. It resolves to whether this one was made. */
function inTurn(label, change, onError) {
  const earlier = queue;
  waiting += 1;
  clearNotices();
  queue = whileBusy(label, () => earlier.then(change))
    .then(
      () => true,
      (error) => {
        if (!(error instanceof DeclinedError)) complain(error);
        onError?.(error);
        return false;
      },
    )
    .finally(() => (waiting -= 1));
  return queue;
}

export const settled = () => queue;
export const isWorking = () => waiting > 0;

function newStep(label, site, choices) {
  const file = request(`sites/${site.id}/file`).then((response) => response.blob());
  return { key: crypto.randomUUID(), label, site, choices, file };
}

function show(work, changes = {}) {
  const { site } = stepOf(work);
  const wanted = "sheet" in changes ? changes.sheet : state.sheet;
  const sheet = site.sheets.some(({ id }) => id === wanted) ? wanted : site.first;
  set({ screen: "map", ...changes, work, site, sheet });
}

async function keep(work) {
  const isForked = await store(work).catch((error) => {
    complain(new Error(`This browser cannot keep your work (${error.message}). Use Save.`));
  });
  if (work.steps.length > 1) recordPort();
  if (isForked) {
    showBanner(
      "Another tab has changed this site since this tab opened it. This tab now has a separate " +
        "copy, without those changes. Both versions are under Open.",
    );
  }
  remember();
}

let warningBanner;

/** Shows the warnings of `site` that `previousSite` did not have, until the next change. */
function showNewWarnings(site, previousSite) {
  const warnings = site.warnings.filter((warning) => !previousSite?.warnings?.includes(warning));
  warningBanner?.remove();
  if (warnings.length) warningBanner = showBanner(warnings.join("\n"));
}

function remember() {
  const { work, sheet, screen } = state;
  if (screen !== "map") return;
  history.replaceState({ work: work.key, sheet }, "", addressOf(stepOf(work).choices));
}

const FRESH_VIEW = { sheet: null, things: [], selected: null, tool: null, asBuilt: false };

async function begin(site, choices, newEntry = true) {
  const left = state.work;
  const work = { key: crypto.randomUUID(), steps: [newStep("", site, choices)], at: 0 };
  if (newEntry) history.pushState(null, "");
  show(work, FRESH_VIEW);
  showNewWarnings(site);
  if (left && isUnsaved(left)) tell(`Your edits to ${stepOf(left).site.name} are kept under Open.`);
  await keep(work);
}

async function advance(work, label, site, choices) {
  if (site.id === stepOf(work).site.id) return;
  showNewWarnings(site, stepOf(work).site);
  const step = newStep(label, site, choices);
  await step.file;
  work.steps = [...work.steps.slice(0, work.at + 1), step].slice(-MOST_STEPS);
  work.at = work.steps.length - 1;
  await keep(work);
  if (work === state.work) show(work, { screen: state.screen });
}

async function rolled(choices, newEntry) {
  const site = await json("roll", choices);
  await begin(site, { kind: site.kind, seed: site.seed, ...choices }, newEntry);
}

let pendingRoll = null; // the choices of the roll that is queued, as JSON

/** A double-click rolls once. A roll with other choices is queued. */
export async function roll(choices) {
  const rollKey = JSON.stringify(choices);
  if (rollKey === pendingRoll) return;
  pendingRoll = rollKey;
  await inTurn("Rolling", () => rolled(choices, true));
  if (rollKey === pendingRoll) pendingRoll = null;
}

async function queueEdit(label, change, onError) {
  set({ pendingEditCount: state.pendingEditCount + 1 });
  const isApplied = await inTurn(label, change, onError);
  set({ pendingEditCount: state.pendingEditCount - 1 });
  return isApplied;
}

async function postEdit(label, step, path, body) {
  const sendRequest = (force) => about(step, `${path}?force=${force}`, body);
  return (await sendWithConsent(label, sendRequest)).json();
}

/**
 * Queues an edit of the work that is displayed now, even if a roll is ahead of it in the queue.
 * `operation` may be a function of the step that it will apply to, returning undefined to skip.
 */
export function edit(label, operation, onError) {
  const { work } = state;
  const applyEdit = async () => {
    const step = stepOf(work);
    const body = typeof operation === "function" ? await operation(step) : operation;
    if (body) await advance(work, label, await postEdit(label, step, "edit", body), step.choices);
  };
  return queueEdit(label, applyEdit, onError);
}

/** Moves the die at `index` to `position`. The other dice stay where earlier moves left them. */
export function moveDie(work, index, position) {
  return queueEdit("Digging the facility again", async () => {
    const step = stepOf(work);
    const { dice, name } = step.site;
    const drop = dice.drop.map(({ die }, i) => (i === index ? { ...die, ...position } : die));
    const site = await postEdit("Move the die", step, "dice", { kind: "facility", drop });
    await advance(work, "Move dice", site, { ...dice.choices, kind: "facility", name, drop });
  });
}

export function travel(steps) {
  return inTurn(steps < 0 ? "Undo" : "Redo", async () => {
    const { work } = state;
    if (!work?.steps[work.at + steps]) return;
    work.at += steps;
    await keep(work);
    show(work);
  });
}

export function openFile(file) {
  return inTurn("Opening", async () => {
    const site = await json("sites", file).catch((error) => {
      throw error.status ? new Refusal({ error: `${file.name}: ${error.message}` }) : error;
    });
    await begin(site, null);
  });
}

export function saveFile() {
  return inTurn("Saving", async () => {
    const { work, site } = state;
    const name = `${site.slug}.json`;
    saveAs(URL.createObjectURL(await stepOf().file), name);
    work.saved = getFileId(stepOf());
    await keep(work);
    set({ work });
    tell(`Saved as ${name}, with your downloads.`);
  });
}

async function resumed(key, view) {
  const work = await retrieve(key);
  if (work) show(work, { ...FRESH_VIEW, ...view });
  return Boolean(work);
}

export function resume(key) {
  return inTurn("Opening", () => {
    history.pushState(null, "");
    return resumed(key);
  });
}

export function goHome() {
  history.pushState(null, "", "/");
  clearNotices();
  set({ screen: "start" });
}

/** Shows what the address stands for: the work that was there, or else what its seed rolls. */
export function followAddress() {
  return inTurn("Opening", async () => {
    const { work: key, sheet } = history.state ?? {};
    if (key && (await resumed(key, { sheet }))) return;
    if (!location.search) return set({ screen: "start" });
    const choices = choicesIn(location.search);
    const same = (work) =>
      isUnsaved(work) && addressOf(stepOf(work).choices) === addressOf(choices);
    const unsaved = (await storedWorks().catch(() => [])).find(same);
    await (unsaved ? resumed(unsaved.key) : rolled(choices, false));
  });
}

watch("site sheet", remember);
