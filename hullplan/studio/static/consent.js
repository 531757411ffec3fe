// Dialogs that ask before an action that discards work or reveals a secret.

import { button, el, openDialog } from "./dom.js";

const ACCEPTED = "accepted";

/** The user declined, so the change was not made. It is not reported as an error. */
export class DeclinedError extends Error {}

/** Resolves to true if the user accepts. Cancel has the focus, so a stray Enter declines. */
export function requestConsent({ title, text, items = [], acceptLabel }) {
  const listItems = items.map((item) => el("li", {}, item));
  const cancelButton = button("Cancel", null, () => dialog.close(), { autofocus: true });
  const acceptButton = button(acceptLabel, null, () => dialog.close(ACCEPTED), {
    class: "primary",
  });
  const dialog = openDialog(
    title,
    "consent",
    el("p", {}, text),
    items.length > 0 && el("ul", {}, listItems),
    el("footer", {}, cancelButton, acceptButton),
  );
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === ACCEPTED));
  });
}

/** Calls `sendRequest(force)`, and again with force=true if the user accepts the listed losses. */
export async function sendWithConsent(label, sendRequest) {
  try {
    return await sendRequest(false);
  } catch (error) {
    if (!error.losses) throw error;
    const isAccepted = await requestConsent({
      title: `${label}?`,
      text: "This would discard the following work of yours. Undo can bring it back.",
      items: error.losses,
      acceptLabel: "Discard and continue",
    });
    if (!isAccepted) throw new DeclinedError("You cancelled the change.");
    return sendRequest(true);
  }
}
