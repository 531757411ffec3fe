// The bar above the map: sheet, audience, theme and layers.

import { control } from "./controls.js";
import { button, byId, el, fill, iconButton, press, refill, titled } from "./dom.js";
import { clearNotices } from "./notices.js";
import { createPlayerMenu } from "./player-controls.js";
import { currentSheet, set, state, watch } from "./state.js";
import { fit, zoom } from "./viewport.js";

const MOST_TABS = 3;
const LAYERS = {
  zones: "Zone limits",
  light: "Light and shadow",
  marks: "Public marks",
  hazard: "Hazards",
  basement: "Basement below",
  labels: "Numbers and labels",
};
// Without these there is no map.
const FIXED = ["hull", "floors", "walls", "outdoors"];

export function goToSheet(sheet) {
  clearNotices();
  set({ sheet, things: [], selected: null, tool: null });
}

export function stepSheet(by) {
  const { sheets } = state.site;
  goToSheet(sheets.at((sheets.findIndex(({ id }) => id === state.sheet) + by) % sheets.length).id);
}

function sheetPicker() {
  const { sheets } = state.site;
  if (sheets.length <= MOST_TABS) {
    const tab = (sheet) => {
      const attributes = { "aria-pressed": String(sheet.id === state.sheet), "data-key": sheet.id };
      return button(sheet.name, null, () => goToSheet(sheet.id), attributes);
    };
    return el("div.segments", { role: "group", "aria-label": "Level" }, sheets.map(tab));
  }
  const options = sheets.map((sheet) =>
    el("option", { value: sheet.id, selected: sheet.id === state.sheet }, sheet.name),
  );
  const onchange = (event) => goToSheet(event.target.value);
  return [
    el("select", { "aria-label": "Level", "data-key": "level", onchange }, options),
    iconButton("Previous level", "back", () => stepSheet(-1), { "data-key": "back" }),
    el("small", {}, `${sheets.indexOf(currentSheet()) + 1} of ${sheets.length}`),
    iconButton("Next level", "next", () => stepSheet(1), { "data-key": "next" }),
  ];
}

function themePicker() {
  const { themes } = state.forms;
  const options = Object.entries(themes).map(([name, { help }]) =>
    el("option", { value: name, title: help }, `${titled(name)} theme`),
  );
  const onchange = () => {
    set({ theme: picker.value });
    localStorage.setItem("theme", picker.value);
  };
  const picker = el("select.theme", { "aria-label": "Theme", title: "Theme", onchange }, options);
  const liked = localStorage.getItem("theme");
  if (Object.hasOwn(themes, liked)) state.theme = liked;
  picker.value = state.theme;
  return picker;
}

function layerSwitches() {
  const flag = (label, value, put) => {
    const made = control({ type: "flag", label }, { value, changed: () => put(made.get()) });
    made.input.dataset.key = label;
    return made.node;
  };
  const show = (name, shown) =>
    set({ hide: shown ? state.hide.filter((other) => other !== name) : [...state.hide, name] });
  // A quick picture has no ground or light, which should not drop off the list meanwhile.
  const painted = state.forms.themes[state.theme].painted ? ["light"] : [];
  const layers = [...new Set(["ground", ...painted, ...state.layers])];
  return [
    flag("Room names", state.names, (names) => set({ names })),
    state.site.ruined &&
      flag("As built, before its ruin", state.asBuilt, (asBuilt) => set({ asBuilt })),
    layers
      .filter((name) => !FIXED.includes(name))
      .map((name) =>
        flag(LAYERS[name] ?? titled(name), !state.hide.includes(name), (on) => show(name, on)),
      ),
  ];
}

function createMenuButton(label, iconName, menu) {
  const menuButton = button(label, iconName, null, { popovertarget: menu.id });
  menu.addEventListener("beforetoggle", () => {
    const { right, bottom } = menuButton.getBoundingClientRect();
    menu.style.inset = `${bottom + 6}px ${innerWidth - right}px auto auto`;
  });
  return menuButton;
}

export function setUpViewbar() {
  const sheets = el("div.sheets");
  const layers = el("div.menu", { id: "layers", popover: true });
  const opener = createMenuButton("Layers", "layers", layers);
  const playerMenu = createPlayerMenu();
  const playerButton = createMenuButton("Players", "screen", playerMenu);
  fill(byId("viewbar"), sheets, themePicker(), opener, layers, playerButton, playerMenu);
  fill(
    byId("zoom"),
    iconButton("Zoom in", "plus", () => zoom(1.5)),
    iconButton("Zoom out", "minus", () => zoom(1 / 1.5)),
    iconButton("Fit the map", "fit", fit),
  );
  watch("site sheet", () => refill(sheets, sheetPicker()));
  watch("layers", () => {
    opener.disabled = !state.layers.length;
    refill(layers, layerSwitches());
  });
}
