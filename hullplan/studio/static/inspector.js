// The panel beside the map: a tool's settings, the selected thing, or the site as a whole.
// A panel is {nodes, update}. It is updated in place, so that an edit never interrupts typing.

import { byId, fill } from "./dom.js";
import { sitePanel } from "./site-panel.js";
import { selectedThing, state, watch } from "./state.js";
import { thingPanel } from "./thing-panel.js";

export function setUpInspector() {
  const inspector = byId("inspector");
  let subject;
  let panel;
  let displayedWork;
  let workKey; // unlike `state.work.key`, it is the same after a fork
  watch("site sheet things selected tool draftRevision diceRevision", () => {
    const thing = selectedThing();
    const tool = state.tool?.panel && state.tool;
    if (state.work !== displayedWork) [displayedWork, workKey] = [state.work, crypto.randomUUID()];
    const wanted = tool || JSON.stringify([workKey, state.sheet, thing?.id, thing?.type]);
    if (wanted === subject) return panel.update?.();
    const hadFocus = inspector.contains(document.activeElement);
    subject = wanted;
    if (hadFocus) document.activeElement.blur(); // which applies what was typed
    panel = tool ? { nodes: tool.panel } : thing ? thingPanel(thing) : sitePanel();
    panel.update?.();
    fill(inspector, panel.nodes).scrollTop = 0;
    if (hadFocus) inspector.querySelector("h2")?.focus();
  });
}
