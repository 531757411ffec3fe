// Pan and zoom. A place is [x, y] in the sheet's own units.

import { byId } from "./dom.js";

const MARGIN = { top: 16, side: 16, bottom: 76 }; // the tools lie along the bottom
const SETTLE_MS = 140;
const MOST_PIXELS = 30000; // across the whole sheet
// Pixels to a square.
const CLOSE_SCALE = 16;
const WORKING_SCALE = 30;
const MOST_SCALE = 240;

const map = byId("map");
const world = byId("world");
const listeners = [];
let box = [0, 0, 1, 1];
let [x, y, scale, drawnScale] = [0, 0, 1, 1]; // x and y: where the box's corner is, in pixels
let fitted = true;
let settling;

const extent = () => [box[2] - box[0], box[3] - box[1]];

function apply() {
  const [width, height] = extent();
  x = Math.min(map.clientWidth * 0.6, Math.max(map.clientWidth * 0.4 - width * scale, x));
  y = Math.min(map.clientHeight * 0.6, Math.max(map.clientHeight * 0.4 - height * scale, y));
  world.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px) scale(${scale / drawnScale})`;
  const matrix = [scale, 0, 0, scale, x - box[0] * scale, y - box[1] * scale];
  for (const listener of listeners) listener(`matrix(${matrix})`);
}

/** While it moves, the picture is only stretched; drawing it again is slow. */
function redraw() {
  const [width, height] = extent();
  drawnScale = scale;
  world.style.width = `${width * scale}px`;
  world.style.height = `${height * scale}px`;
  apply();
}

function fittingScale() {
  const [width, height] = extent();
  const across = map.clientWidth - 2 * MARGIN.side;
  const down = map.clientHeight - MARGIN.top - MARGIN.bottom;
  return Math.max(0.01, Math.min(across / width, down / height));
}

export function fit() {
  const [width, height] = extent();
  fitted = true;
  scale = fittingScale();
  x = (map.clientWidth - width * scale) / 2;
  y = (map.clientHeight + MARGIN.top - MARGIN.bottom - height * scale) / 2;
  redraw();
}

/** Levels with the same frame lie over one another, so the view stays where it is. */
export function frame(newBox, refit) {
  const differs = String(newBox) !== String(box);
  box = newBox;
  if (differs || refit) fit();
}

export function pan(across, down) {
  [x, y, fitted] = [x + across, y + down, false];
  apply();
}

export const middle = () => [map.clientWidth / 2, map.clientHeight / 2];

export function zoom(factor, [aboutX, aboutY] = middle()) {
  const most = Math.min(MOST_SCALE, MOST_PIXELS / Math.max(...extent()));
  const ratio = Math.max(fittingScale() / 2, Math.min(most, scale * factor)) / scale;
  scale *= ratio;
  pan((x - aboutX) * (ratio - 1), (y - aboutY) * (ratio - 1));
  clearTimeout(settling);
  settling = setTimeout(redraw, SETTLE_MS);
}

export function pixelOf(event) {
  const { left, top } = map.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

export const placeAt = ([left, top]) => [box[0] + (left - x) / scale, box[1] + (top - y) / scale];

export const isClose = () => scale >= CLOSE_SCALE;

/** Brings an outline to the middle, near enough to work on. It stays if it is in plain sight. */
export function reveal(outline, always = false) {
  const spans = [0, 1].map((axis) => {
    const values = outline.map((point) => point[axis]);
    return [Math.min(...values), Math.max(...values)];
  });
  const [near, far] = [
    placeAt([0, 0]),
    placeAt([map.clientWidth, map.clientHeight - MARGIN.bottom]),
  ];
  const inSight = spans.every(([low, high], axis) => low >= near[axis] && high <= far[axis]);
  if (inSight && isClose() && !always) return;
  const fitting = spans.map(([low, high], axis) => (1.4 * middle()[axis]) / (high - low));
  scale = Math.min(Math.max(scale, WORKING_SCALE), ...fitting);
  [x, y] = spans.map(
    ([low, high], axis) => middle()[axis] - ((low + high) / 2 - box[axis]) * scale,
  );
  fitted = false;
  redraw();
}

export function onMove(listener) {
  listeners.push(listener);
}

let lastMiddle = [0, 0];
new ResizeObserver(() => {
  if (!map.clientWidth) return;
  if (fitted) fit();
  else pan(...middle().map((half, axis) => half - lastMiddle[axis]));
  lastMiddle = middle();
}).observe(map);
map.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    // A pinch on a touchpad arrives as a fine wheel with Ctrl held.
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 5 : 1);
    zoom(Math.exp(-Math.max(-150, Math.min(150, pixels)) / 450), pixelOf(event));
  },
  { passive: false },
);
