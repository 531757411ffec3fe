// Text fields whose text is stored as a draft from the first keystroke until it has been applied.

import { button, el, fill } from "./dom.js";
import { set, state } from "./state.js";

const pendingTexts = new Map(); // storage key -> the text whose edit is queued

/**
 * Binds `input` to a draft in localStorage.
 *
 * `fieldId` identifies the field within the current work. `applyText(text, onError)` resolves to
 * whether the edit was made. Returns {node, displayValue}: `node` describes an unapplied draft,
 * and `displayValue(value)` displays the site's value unless there is a draft.
 */
export function bindDraft(input, fieldId, applyText) {
  const node = el("div.draft", { hidden: true });
  let storageKey;
  let siteValue;
  let isTyping = false;

  // A fork changes the work's key, but keeps its drafts.
  const buildKey = () => `draft ${state.work.originKey ?? state.work.key} ${fieldId}`;
  const readDraft = (key = storageKey) => JSON.parse(localStorage.getItem(key));
  const writeDraft = (draft, key = storageKey) => localStorage.setItem(key, JSON.stringify(draft));

  function discardDraft() {
    localStorage.removeItem(storageKey);
    input.value = pendingTexts.get(storageKey) ?? siteValue;
    isTyping = false;
    updateStatus();
  }

  async function applyDraft() {
    const [key, text] = [storageKey, input.value];
    isTyping = false;
    // If another site has been opened meanwhile, the text stays a draft of its own site.
    if (key !== buildKey() || !readDraft() || pendingTexts.get(key) === text) return;
    pendingTexts.set(key, text);
    updateStatus();
    let reason;
    const isApplied = await applyText(text, (error) => (reason = error.message));
    if (pendingTexts.get(key) === text) pendingTexts.delete(key);
    // The draft differs if the user has typed again since.
    if (readDraft(key)?.text === text) {
      if (isApplied) localStorage.removeItem(key);
      else if (text.trim()) writeDraft({ text, reason }, key);
      else if (key === storageKey) discardDraft();
      else localStorage.removeItem(key);
    }
    set({ draftRevision: state.draftRevision + 1 });
  }

  const message = el("span");
  fill(
    node,
    message,
    button("Apply", null, applyDraft, { class: "link" }),
    button("Discard", null, discardDraft, { class: "link" }),
  );

  function updateStatus() {
    const draft = readDraft();
    node.hidden = !draft || pendingTexts.has(storageKey) || (isTyping && node.hidden);
    input.classList.toggle("unapplied", !node.hidden);
    if (!isTyping) fill(message, `Draft, not applied. ${draft?.reason ?? ""}`);
  }

  function displayValue(value) {
    const key = buildKey();
    if (key !== storageKey) isTyping = false;
    const hasChanged = key !== storageKey || (value ?? "") !== siteValue;
    [storageKey, siteValue] = [key, value ?? ""];
    if (hasChanged && !isTyping) input.value = readDraft()?.text ?? siteValue;
    updateStatus();
  }

  // Blurring the input would apply the text before Discard is clicked.
  node.addEventListener("mousedown", (event) => event.preventDefault());
  input.dataset.draft = "";
  input.addEventListener("input", () => {
    isTyping = true;
    writeDraft({ text: input.value });
  });
  input.addEventListener("blur", () => isTyping && applyDraft());
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Enter" && input.matches("input")) applyDraft();
    if (event.key === "Escape" && readDraft() && pendingTexts.get(storageKey) !== input.value) {
      event.stopPropagation();
      discardDraft();
    }
  });
  return { node, displayValue };
}
