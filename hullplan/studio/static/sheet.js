// Keeps the picture, and the things on it, up to date with the site and the view.

import { about, picture } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { complain, whileBusy } from "./notices.js";
import { currentSheet, set, state, watch } from "./state.js";
import { frame } from "./viewport.js";
import { stepOf } from "./work.js";

const MOST_CACHED = 30;
const FADE_MS = 300;

const world = byId("world");
const cache = new Map();
let wanted; // {step, look, key, place, work}
let shown = {};

/** Runs one job at a time; of those that arrive meanwhile, only the last. */
function lane(job) {
  let next;
  let running = false;
  return async (order) => {
    next = order;
    if (running) return;
    running = true;
    while (next) {
      const current = next;
      next = null;
      if (current === wanted) await job(current).catch((error) => failed(current, error));
    }
    running = false;
  };
}

function failed(order, error) {
  if (order !== wanted) return;
  clear();
  complain(error);
}

function clear() {
  fill(world);
  delete world.dataset.finish;
  shown = { work: shown.work };
}

async function fetched(order, finish) {
  const key = `${finish} ${order.key}`;
  if (!cache.has(key)) {
    cache.set(key, await picture(await about(order.step, "picture", { ...order.look, finish })));
    if (cache.size > MOST_CACHED) {
      const [oldest] = cache.keys();
      URL.revokeObjectURL(cache.get(oldest).url);
      cache.delete(oldest);
    }
  }
  return cache.get(key);
}

function fadeIn(image) {
  const sketch = world.lastChild;
  world.append(image);
  image.animate({ opacity: [0, 1] }, FADE_MS).onfinish = () => sketch.remove();
}

async function display(order, finish) {
  const { url, box, layers } = await fetched(order, finish);
  const image = el("img", { src: url, alt: currentSheet().name, draggable: "false" });
  await image.decode();
  if (order !== wanted) return;
  // After an edit, the old ground stays under the new building until its own is ready.
  const ground = finish === "indoors" && String(box) === String(shown.box) && shown.ground;
  const isSketched =
    finish === "full" && world.dataset.finish === "sketch" && shown.key === order.key;
  if (isSketched) fadeIn(image);
  else fill(world, ground, image);
  world.dataset.finish = finish;
  frame(box, order.work !== shown.work);
  shown = { ...order, box, ground: finish === "full" ? image : ground };
  set({ layers });
}

const paintFully = lane((order) => display(order, "full"));

const paintQuickly = lane(async (order) => {
  const isLevel = currentSheet().kind !== "figure";
  const isSlow = isLevel && state.forms.themes[order.look.theme].painted;
  const isEdit = shown.place === order.place && shown.work === order.work;
  const isDone = cache.has(`full ${order.key}`);
  const finish = isSlow && !isDone ? (isEdit ? "indoors" : "sketch") : "full";
  await whileBusy("Drawing", () => display(order, finish));
  if (order !== wanted) return;
  if (finish !== "full") paintFully(order);
});

let thingsKey;

async function loadThings() {
  const { site, sheet } = state;
  const key = `${site.id} ${sheet} ${state.work.key}`;
  if (key === thingsKey && state.things.length) return;
  thingsKey = key;
  const path = `things?level=${encodeURIComponent(sheet)}`;
  const things = currentSheet().kind === "figure" ? [] : await (await about(stepOf(), path)).json();
  if (key === thingsKey) set({ things });
}

export function setUpSheet() {
  watch("site sheet theme names asBuilt hide", () => {
    if (!state.site) return;
    const { sheet, theme, names, hide, work } = state;
    const look = { sheet, theme, names, hide, as_built: state.asBuilt };
    const place = JSON.stringify([sheet, theme, hide.includes("ground")]);
    const key = JSON.stringify([state.site.id, look]);
    if (key !== wanted?.key || work !== wanted.work || !world.firstChild) {
      paintQuickly((wanted = { step: stepOf(), look, key, place, work }));
    }
    loadThings().catch(complain);
  });
}
