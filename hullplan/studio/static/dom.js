// Making elements. Strings only ever become text nodes.

import { ICONS } from "./icons.js";
import { runWhenReleased } from "./input-guards.js";

export const byId = (id) => document.getElementById(id);

/** An attribute is left out if it is false or null, and `onclick` and the like are listeners. */
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** `el("p.note", {...}, ...)` is a paragraph of class "note". */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const named = { class: classes.join(" ") || null, ...attributes };
  return filled(document.createElement(tag), named, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function icon(name) {
  const attributes = { class: "icon", viewBox: "0 0 20 20", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: ICONS[name] }));
}

export function button(label, iconName, onclick, attributes = {}) {
  const inside = [iconName && icon(iconName), el("span", {}, label)];
  return el("button", { type: "button", onclick, ...attributes }, inside);
}

export function iconButton(label, iconName, onclick, attributes = {}) {
  const named = { "aria-label": label, title: label, ...attributes };
  return el("button.plain", { type: "button", onclick, ...named }, icon(iconName));
}

export function press(node, pressed) {
  node.setAttribute("aria-pressed", String(pressed));
}

/** Refills a node. The focus stays with whatever has the same `data-key`. */
export function refill(node, ...children) {
  runWhenReleased(node, () => {
    const key = node.contains(document.activeElement) && document.activeElement.dataset.key;
    fill(node, children);
    if (key) node.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
  });
}

export function openDialog(title, className, ...children) {
  const close = iconButton("Close", "close", () => dialog.close());
  const dialog = el(
    `dialog.${className}`,
    { "aria-label": title, onclose: () => dialog.remove() },
    el("header", {}, el("h2", {}, title), close),
    children,
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function saveAs(href, name) {
  el("a", { href, download: name }).click();
}

export const titled = (word) => word[0].toUpperCase() + word.slice(1).replace(/[-_]/g, " ");
