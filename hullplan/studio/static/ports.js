// The browser stores work by origin, so a studio on another port lists none of it. Cookies are
// shared between ports, so one cookie records the last port on which work was edited.

import { showBanner } from "./notices.js";
import { storedWorks } from "./storage.js";

const COOKIE_NAME = "hullplan-port";
const COOKIE_MAX_AGE_SECONDS = 400 * 24 * 60 * 60;

export const CURRENT_PORT = location.port || "80";
export const PORT_HELP =
  `This browser keeps work separately for each port, and this studio is on port ${CURRENT_PORT}. ` +
  "For work made on another, start the studio on that port, or open a site file saved there.";

export function recordPort() {
  document.cookie = `${COOKIE_NAME}=${CURRENT_PORT}; max-age=${COOKIE_MAX_AGE_SECONDS}; samesite=strict`;
}

/** Shows a banner if the last edit was made on another port, and otherwise records this one. */
export async function explainPortChange() {
  const lastPort = document.cookie.match(new RegExp(`(?:^|; )${COOKIE_NAME}=(\\d+)`))?.[1];
  if (!lastPort) {
    const works = await storedWorks().catch(() => []);
    if (works.some((work) => work.steps.length > 1)) recordPort();
  } else if (lastPort !== CURRENT_PORT) {
    showBanner(
      `Your last edits were made on port ${lastPort}, and this studio is on port ${CURRENT_PORT}. ` +
        "The browser still has them, but keeps work separately for each port. " +
        `To get them back, run: hullplan studio --port ${lastPort}`,
    );
  }
}
