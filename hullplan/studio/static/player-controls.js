// The referee's controls for the players' page.

import { about, request } from "./api.js";
import { requestConsent } from "./consent.js";
import { control } from "./controls.js";
import { button, el, fill } from "./dom.js";
import { clearNotices, complain, tell, whileBusy } from "./notices.js";
import { state } from "./state.js";
import { isWorking, settled, stepOf } from "./work.js";

const PAGE_PATH = "/players";
const STATUS_CONFLICT = 409;

const preview = el("figure.player-preview");
// Independent of the referee's own Room names layer, which must not reach the players.
const namesControl = control({ type: "flag", label: "Send room names too" });
let requestCount = 0;

function displayStatus({ title, image_url: imageUrl }) {
  const caption = imageUrl ? `Players see ${title}.` : "The players’ screen is blank.";
  fill(preview, imageUrl && el("img", { src: imageUrl, alt: "" }), el("figcaption", {}, caption));
  return caption;
}

async function refreshStatus() {
  const response = await fetch(`${PAGE_PATH}/status`).catch(() => null);
  if (response) displayStatus(await response.json());
  else fill(preview, el("figcaption", {}, "The studio has stopped."));
}

const REVEAL_LEVEL_QUESTION = {
  title: "Reveal this level?",
  advice: "Reveal it only if they have found it.",
  acceptLabel: "Reveal it",
};
const REVEAL_SECRETS_QUESTION = {
  title: "Reveal this level’s secrets?",
  advice:
    "Players will see all of its secret doors, hidden rooms and concealed entries. " +
    "Your notes, private labels and room numbers stay hidden.",
  acceptLabel: "Reveal them",
};

/** Sends the copy of the current sheet that has no secrets. */
export function sendToPlayers() {
  return sendSheet({ showSecrets: false });
}

/** Sends the current sheet, after any pending edits, unless a later request supersedes it. */
async function sendSheet({ showSecrets }) {
  const { work, sheet, theme, asBuilt } = state;
  const requestIndex = ++requestCount;
  const names = namesControl.get();
  const options = { sheet, theme, names, as_built: asBuilt, show_secrets: showSecrets };
  const sendFrame = (reveal) =>
    whileBusy("Sending to the players", async () => {
      if (requestIndex !== requestCount) return;
      const response = await about(stepOf(work), "players", { ...options, reveal });
      tell(displayStatus(await response.json()));
    });
  clearNotices();
  // A pending edit may be the one that hides a door, so nothing is sent if it fails.
  if (isWorking() && !(await settled())) return;
  try {
    await sendFrame(false);
  } catch (error) {
    if (error.status !== STATUS_CONFLICT) return complain(error);
    if (requestIndex !== requestCount) return;
    const { advice, ...labels } = showSecrets ? REVEAL_SECRETS_QUESTION : REVEAL_LEVEL_QUESTION;
    const question = { ...labels, text: `${error.message} ${advice}` };
    if (await requestConsent(question)) await sendFrame(true).catch(complain);
  }
}

async function clearPlayerScreen() {
  requestCount += 1;
  displayStatus(await (await request("players", undefined, "DELETE")).json());
}

function openPlayerWindow() {
  // Without noreferrer the window would be given this page's URL, which holds the seed.
  open(PAGE_PATH, "_blank", "popup,noreferrer,width=1100,height=720");
}

/** Returns the menu that controls the players' page; its id is "player-menu". */
export function createPlayerMenu() {
  const onbeforetoggle = (event) => event.newState === "open" && refreshStatus();
  return el(
    "div.menu",
    { id: "player-menu", popover: true, onbeforetoggle },
    preview,
    button("Send this level", "next", sendToPlayers, { class: "primary", title: "Send it (P)" }),
    button("Send with secrets found", "next", () => sendSheet({ showSecrets: true })),
    namesControl.node,
    button("Blank their screen", "close", clearPlayerScreen),
    button("Open the players’ window", "screen", openPlayerWindow),
    el("small", {}, `Or open ${location.origin}${PAGE_PATH} on this computer.`),
  );
}
