// Keeps clicks and keys from being dropped or misdirected while the page updates.

const deferredUpdates = new Map(); // container -> its latest update
let pressedTarget = null;

/**
 * Runs `update`, which replaces the children of `container`. While the pointer is pressed inside
 * `container` it is deferred, since replacing the pressed element would drop the click or drag.
 */
export function runWhenReleased(container, update) {
  deferredUpdates.delete(container);
  if (container.contains(pressedTarget)) deferredUpdates.set(container, update);
  else update();
}

function trackPointer() {
  let pressCount = 0;
  const handlePress = ({ target, button }) => {
    pressCount += 1;
    // A native menu swallows the release.
    pressedTarget = button === 0 && !target.closest("select") ? target : null;
  };
  const handleRelease = () => {
    const pressIndex = pressCount;
    // The timeout lets the click event be dispatched first.
    setTimeout(() => {
      if (pressIndex === pressCount) pressedTarget = null;
      for (const [container, update] of [...deferredUpdates]) runWhenReleased(container, update);
    });
  };
  addEventListener("pointerdown", handlePress, true);
  addEventListener("pointerup", handleRelease, true);
  addEventListener("pointercancel", handleRelease, true);
}

/** The second click of a double-click must not press a button that replaced the first one. */
function ignoreMisdirectedClicks() {
  let firstLabel;
  const handleClick = (event) => {
    const target = event.target.closest("button");
    const label = target?.ariaLabel ?? target?.textContent;
    if (event.detail === 1) firstLabel = label;
    else if (event.detail > 1 && target && label !== firstLabel) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  addEventListener("click", handleClick, true);
}

/** Esc restores the text that a field had when it was focused. drafts.js handles its own fields. */
function restoreTextOnEscape() {
  let initialText;
  addEventListener("focusin", ({ target }) => (initialText = target.value));
  const handleKey = (event) => {
    const { key, target, isComposing } = event;
    const isTextField = target.matches(":is(textarea, input:not([type])):not([data-draft])");
    if (key !== "Escape" || isComposing || !isTextField || target.value === initialText) return;
    event.preventDefault();
    event.stopPropagation();
    target.value = initialText;
    target.dispatchEvent(new Event("cancel"));
  };
  addEventListener("keydown", handleKey, true);
}

export function installInputGuards() {
  trackPointer();
  ignoreMisdirectedClicks();
  restoreTextOnEscape();
}
