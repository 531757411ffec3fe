// Errors, confirmations and the sign of work in hand.

import { byId, el, fill, iconButton } from "./dom.js";

const NOTICE_MS = 5000;

export function clearNotices() {
  fill(byId("notices"));
}

export function tell(text) {
  const notice = el("p.notice", { role: "status" }, text);
  fill(byId("notices"), notice);
  setTimeout(() => notice.remove(), NOTICE_MS);
}

/** It stays until it is dismissed, or the next thing is tried. */
export function complain(error) {
  const text = el("span", { role: "alert" }, error.message);
  fill(
    byId("notices"),
    el("p.notice.error", {}, text, iconButton("Dismiss", "close", clearNotices)),
  );
}

/** Shows `text` above the page until it is dismissed. Returns the banner's element. */
export function showBanner(text) {
  const dismissButton = iconButton("Dismiss", "close", () => banner.remove());
  const banner = el("p.notice", {}, el("span", { role: "status" }, text), dismissButton);
  byId("banners").append(banner);
  return banner;
}

const inHand = [];

export async function whileBusy(label, work) {
  const task = { label };
  const show = () => {
    byId("busy").hidden = !inHand.length;
    fill(byId("busy"), inHand[0]?.label);
  };
  inHand.push(task);
  show();
  try {
    return await work();
  } finally {
    inHand.splice(inHand.indexOf(task), 1);
    show();
  }
}
