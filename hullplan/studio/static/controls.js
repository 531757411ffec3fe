// A labelled control for each field that the server describes.
// A control is {node, field, get, put}; `get` gives undefined where nothing is chosen.

import { el, fill, iconButton } from "./dom.js";

let count = 0;

const option = ([value, label]) => el("option", { value }, label);

function typed(input, parse = (text) => text) {
  return {
    input,
    get: () => (input.value === "" ? undefined : parse(input.value)),
    put: (value) => (input.value = value ?? ""),
  };
}

function text(field, blank) {
  const tag = field.type === "prose" ? "textarea" : "input";
  return typed(el(tag, { placeholder: blank, autocomplete: "off" }));
}

function number(field, blank) {
  const input = el("input", { inputmode: "decimal", placeholder: blank, autocomplete: "off" });
  // Anything else goes as typed, for the server to name the fault.
  return typed(input, (value) => (Number.isFinite(Number(value)) ? Number(value) : value));
}

function size(field, blank) {
  const input = el("input", { placeholder: `${blank}, or 6 x 4`, autocomplete: "off" });
  return typed(input, (value) => value.trim().split(/[\sx×,]+/i));
}

function flag(field) {
  const input = el("input", { type: "checkbox" });
  const usual = Boolean(field.default);
  return {
    input,
    get: () => input.checked,
    put: (value) => (input.checked = value === undefined ? usual : String(value) === "true"),
  };
}

function choice(field, blank) {
  const open = blank && !field.required && !field.default;
  const input = el("select", {}, open && option(["", blank]), field.options.map(option));
  const put = (value) => {
    // A value may be valid without being on offer, as a name in another spelling is.
    if (value && ![...input.options].some((one) => one.value === String(value))) {
      input.append(option([value, value]));
    }
    input.value = value ?? field.default ?? input.options[0].value;
  };
  return { ...typed(input), put };
}

function choices(field, blank, changed) {
  const input = el("select", {}, option(["", blank]), field.options.map(option));
  const chips = el("div.chips");
  const labels = new Map(field.options);
  let values = [];
  const chip = (value) => {
    const label = labels.get(value) ?? value;
    const remove = () => (put(values.filter((other) => other !== value)), input.focus(), changed());
    return el("span.chip", {}, label, iconButton(`Remove ${label}`, "close", remove));
  };
  const put = (given) => {
    values = [...new Set(given ?? [])];
    input.value = "";
    input.options[0].text = values.length ? "Add another" : blank;
    fill(chips, values.map(chip));
  };
  input.addEventListener("change", () => put([...values, input.value].filter(Boolean)));
  return { input, after: chips, get: () => (values.length ? values : undefined), put };
}

const MAKERS = { number, size, flag, choice, choices };

/** `blank` is what to call an empty choice. */
export function control(
  field,
  { blank = "", value, label = field.label, changed = () => {} } = {},
) {
  const made = (MAKERS[field.type] ?? text)(field, blank, changed);
  const { input } = made;
  input.id = `field-${++count}`;
  input.addEventListener("change", changed);
  made.put(value);
  const caption = el("label", { for: input.id }, label);
  const attributes = { title: field.help, "data-type": field.type };
  return { ...made, field, node: el("div.field", attributes, caption, input, made.after) };
}

/** Those that differ from their defaults. */
export function valuesOf(controls) {
  const given = controls.map(({ field, get }) => [field, get()]);
  const chosen = given.filter(([field, value]) => value !== undefined && value !== field.default);
  return Object.fromEntries(chosen.map(([field, value]) => [field.name, value]));
}
