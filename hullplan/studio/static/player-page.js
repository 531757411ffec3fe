// The players' page. It requests only /players/status and the image that the status names, and
// must not import the modules that read the referee's work.

import { byId, el, fill, iconButton } from "./dom.js";
import { fit, frame, pan, zoom } from "./viewport.js";

const POLL_INTERVAL_MS = 300;
const ZOOM_FACTOR = 1.5;
const DEFAULT_TITLE = document.title;

const map = byId("map");
let displayedUrl = null;

async function displayFrame({ title, image_url: imageUrl }) {
  const image = imageUrl && el("img", { src: imageUrl, alt: title, draggable: "false" });
  await image?.decode();
  map.hidden = !image;
  byId("placeholder").hidden = Boolean(image);
  fill(byId("world"), image);
  // A level that is sent again keeps its pan and zoom.
  if (image) frame([0, 0, image.naturalWidth, image.naturalHeight], title !== document.title);
  fill(byId("title"), title);
  document.title = title || DEFAULT_TITLE;
  displayedUrl = imageUrl;
}

async function pollStatus() {
  try {
    const status = await (await fetch("/players/status")).json();
    if (status.image_url !== displayedUrl) await displayFrame(status);
    byId("connection").hidden = true;
  } catch {
    byId("connection").hidden = false;
  }
  setTimeout(pollStatus, POLL_INTERVAL_MS);
}

function enablePanning() {
  let previousEvent;
  map.addEventListener("pointerdown", (event) => {
    map.setPointerCapture(event.pointerId);
    previousEvent = event;
  });
  map.addEventListener("pointermove", (event) => {
    if (!map.hasPointerCapture(event.pointerId)) return;
    if (event.pointerId !== previousEvent.pointerId) return;
    pan(event.clientX - previousEvent.clientX, event.clientY - previousEvent.clientY);
    previousEvent = event;
  });
}

function toggleFullscreen() {
  if (document.fullscreenElement) document.exitFullscreen();
  else document.documentElement.requestFullscreen();
}

fill(
  byId("zoom"),
  iconButton("Zoom in", "plus", () => zoom(ZOOM_FACTOR)),
  iconButton("Zoom out", "minus", () => zoom(1 / ZOOM_FACTOR)),
  iconButton("Fit the map", "fit", fit),
  iconButton("Full screen", "screen", toggleFullscreen),
);
enablePanning();
pollStatus();
