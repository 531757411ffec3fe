// Starts the page.

import { json } from "./api.js";
import { setUpChooser } from "./chooser.js";
import { setUpHeader } from "./header.js";
import { installInputGuards } from "./input-guards.js";
import { setUpInspector } from "./inspector.js";
import { setUpKeys } from "./keys.js";
import { complain } from "./notices.js";
import { acceptDroppedFiles } from "./opening.js";
import { setUpPointer } from "./pointer.js";
import { explainPortChange } from "./ports.js";
import { setUpSheet } from "./sheet.js";
import { setUpStart } from "./start.js";
import { state, watch } from "./state.js";
import { setUpTools } from "./tools.js";
import { setUpViewbar } from "./viewbar.js";
import { followAddress, isWorking } from "./work.js";

addEventListener("unhandledrejection", (event) => complain(event.reason));
addEventListener("beforeunload", (event) => {
  if (isWorking()) event.preventDefault();
});
addEventListener("popstate", followAddress);
watch("screen", () => (document.body.dataset.screen = state.screen));

state.forms = await json("forms").catch((error) => {
  complain(error);
  throw error;
});
installInputGuards();
setUpHeader();
setUpChooser();
setUpStart();
setUpViewbar();
setUpSheet();
setUpPointer();
setUpTools();
setUpInspector();
setUpKeys();
acceptDroppedFiles();
explainPortChange();
followAddress();
