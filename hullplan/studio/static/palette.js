// The furniture to choose from.

import { picture, request } from "./api.js";
import { el, press, svg } from "./dom.js";
import { aim } from "./pointer.js";
import { state } from "./state.js";

const pathOf = (symbol) => `symbols/${encodeURIComponent(symbol)}?theme=deck`;

export function symbolPalette() {
  let chosen;
  let art;
  const tiles = Object.entries(state.forms.symbols).map(([symbol, name]) => {
    const onclick = async (event) => {
      if (!event.detail) aim(); // by keyboard, the map is hundreds of tiles away
      [chosen, art] = [symbol, null];
      for (const other of tiles) press(other, other === tile);
      const drawn = await picture(await request(pathOf(symbol)));
      if (chosen === symbol) art = drawn;
    };
    const image = el("img", { loading: "lazy", src: `/api/${pathOf(symbol)}`, alt: "" });
    const tile = el(
      "button",
      { type: "button", title: name, onclick },
      image,
      el("span", {}, name),
    );
    return tile;
  });
  const oninput = () => {
    const wanted = search.value.trim().toLowerCase();
    for (const tile of tiles) tile.hidden = !tile.title.toLowerCase().includes(wanted);
  };
  const label = "Search the furniture";
  const search = el("input", { type: "search", placeholder: label, "aria-label": label, oninput });
  const image = svg("image");

  function ghost(place, turn) {
    if (!art) return null;
    const [x, y, right, bottom] = art.box;
    const transform = `translate(${place}) rotate(${Number(turn) || 0})`;
    const wanted = { href: art.url, x, y, width: right - x, height: bottom - y, transform };
    for (const [name, value] of Object.entries(wanted)) {
      if (image.getAttribute(name) !== String(value)) image.setAttribute(name, value);
    }
    return image;
  }

  return { node: el("div.palette", {}, search, el("div", {}, tiles)), chosen: () => chosen, ghost };
}
