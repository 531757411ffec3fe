// A facility's dice on their sheet, to be dragged or moved with the arrow keys.

import { svg } from "./dom.js";
import { ARROWS } from "./keys.js";
import { set, state } from "./state.js";
import { moveDie } from "./work.js";

const KEY_STEP = 10;
const KEY_PAUSE_MS = 700;
const RADIUS = 12.5; // on a sheet 200 wide
// Sides of its outline, degrees turned, and colour.
const LOOKS = {
  4: [3, -90, "#f0876a"],
  6: [4, 45, "#f2c75c"],
  8: [4, 0, "#8fd07c"],
  10: [5, 90, "#6fcfd6"],
  12: [5, -90, "#93aef5"],
  20: [6, -90, "#d3a2f2"],
};

// Moves that the site does not have yet, by work and die index. They outlive a redrawn sheet.
const pendingMoves = new WeakMap();

function shape(sides, radius) {
  const [corners, turn, fill] = LOOKS[sides];
  const reach = radius * (corners < 5 ? 1.2 : 1.05);
  const points = Array.from({ length: corners }, (_, index) => {
    const angle = ((turn + (360 * index) / corners) * Math.PI) / 180;
    return [reach * Math.cos(angle), reach * Math.sin(angle)];
  });
  return svg("polygon", { points: points.join(" "), fill });
}

export function diceSheet({ sheet: [width, height], drop }) {
  const { work } = state;
  if (!pendingMoves.has(work)) pendingMoves.set(work, new Map());
  const moves = pendingMoves.get(work);
  const dice = drop.map(({ die }, index) => ({ ...die, ...moves.get(index)?.position }));
  const radius =
    RADIUS * Math.min(1, Math.sqrt(20 / dice.length) * (Math.min(width, height) / 200));

  function scheduleMove(index, delayMs) {
    const position = { x: dice[index].x, y: dice[index].y };
    const commitMove = async () => {
      await moveDie(work, index, position);
      if (moves.get(index)?.position === position) moves.delete(index);
      if (work === state.work) set({ diceRevision: state.diceRevision + 1 });
    };
    clearTimeout(moves.get(index)?.timeout);
    moves.set(index, { position, timeout: delayMs && setTimeout(commitMove, delayMs) });
    if (!delayMs) commitMove();
  }

  function dieNode({ die: { sides, face }, number, name }, index) {
    const die = dice[index];
    const label = `Sector ${number}, ${name}: ${face} on a d${sides}`;
    const node = svg(
      "g",
      {
        class: "die",
        tabindex: 0,
        role: "button",
        "aria-label": label,
        "data-key": `die-${index}`,
      },
      svg("title", {}, label),
      shape(sides, radius),
      svg("text", { "font-size": radius * 0.95, y: radius * 0.33 }, String(face)),
      svg(
        "text",
        { class: "caption", "font-size": radius * 0.62, y: radius * 1.8 },
        String(number).padStart(2, "0"),
      ),
    );
    const place = (x, y) => {
      const within = (value, most) => Number(Math.max(0, Math.min(most, value)).toFixed(1));
      Object.assign(die, { x: within(x, width), y: within(y, height) });
      node.setAttribute("transform", `translate(${die.x} ${die.y})`);
    };
    node.setAttribute("transform", `translate(${die.x} ${die.y})`);

    let grip = null;
    const onSheet = (event) =>
      new DOMPoint(event.clientX, event.clientY).matrixTransform(sheet.getScreenCTM().inverse());
    node.addEventListener("pointerdown", (event) => {
      grip = { from: onSheet(event), x: die.x, y: die.y };
      node.setPointerCapture(event.pointerId);
    });
    node.addEventListener("pointermove", (event) => {
      const { x, y } = onSheet(event);
      if (grip) place(grip.x + x - grip.from.x, grip.y + y - grip.from.y);
    });
    node.addEventListener("lostpointercapture", () => {
      if (Math.hypot(die.x - grip.x, die.y - grip.y) > 1) scheduleMove(index, 0);
      grip = null;
    });
    node.addEventListener("keydown", (event) => {
      if (!ARROWS[event.key]) return;
      const [across, down] = ARROWS[event.key];
      event.preventDefault();
      place(die.x + across * KEY_STEP, die.y + down * KEY_STEP);
      scheduleMove(index, KEY_PAUSE_MS);
    });
    return node;
  }

  const edge = 2 * radius;
  const sheet = svg(
    "svg",
    {
      class: "dice",
      role: "group",
      "aria-label": "Dice",
      viewBox: [-edge, -edge, width + 2 * edge, height + 2 * edge],
    },
    svg("rect", { width, height }),
    drop.map(dieNode),
  );
  return sheet;
}
