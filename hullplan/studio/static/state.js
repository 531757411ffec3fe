// Everything that more than one part of the page looks at.

export const state = {
  forms: null, // what the server offers
  screen: "start", // start, wall or map
  work: null, // a site's history; see work.js
  site: null, // the summary of its present step
  sheet: null, // the id of a level or a figure
  theme: "deck",
  names: false,
  asBuilt: false,
  pointed: null, // a thing that the pointer is over in a list
  hide: [], // layers
  layers: [],
  things: [], // what can be clicked on the sheet
  selected: null, // the id of one of them
  draftRevision: 0, // incremented when a draft has been applied or rejected; see drafts.js
  diceRevision: 0, // incremented when a die's move has been applied or rejected
  pendingEditCount: 0,
  tool: null, // what the next click on the map does; see tools.js
};

const watchers = [];

/** Calls back once for each `set` that names any of the keys. */
export function watch(keys, callback) {
  watchers.push({ keys: keys.split(" "), callback });
}

export function set(changes) {
  Object.assign(state, changes);
  for (const { keys, callback } of watchers) if (keys.some((key) => key in changes)) callback();
}

export const currentSheet = () => state.site?.sheets.find((sheet) => sheet.id === state.sheet);
export const selectedThing = () => state.things.find((thing) => thing.id === state.selected);
export const canEditMap = () => currentSheet()?.kind !== "figure";
