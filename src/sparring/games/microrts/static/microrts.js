// Plays or watches microRTS.

import { WORKER, draw, unitsOf } from "./board.js";
import { frame, game, isPlaying, run, show, view } from "./clock.js";
import { button, element } from "./page.js";

const KEYS = { Worker: "w", Light: "l", Heavy: "h", Ranged: "r", Base: "b", Barracks: "k" };
const canvas = element("board");

const ownUnits = () => unitsOf(frame()).filter((unit) => unit.owner === game.scene.seat);

function commands() {
  const types = new Set(ownUnits().filter((unit) => game.selected.has(unit.id)).map((unit) => unit.type));
  const found = game.scene.types.filter((type) => types.has(type.maker)).map((type) => ({
    label: `${type.name} for ${type.cost}`,
    key: KEYS[type.name],
    order: { kind: "make", product: type.name },
    needsPlace: type.maker === WORKER,
  }));
  if ([...types].some((type) => type >= WORKER)) {
    found.push({ label: "Advance", key: "a", order: { kind: "advance" }, needsPlace: true });
    found.push({ label: "Guard", key: "g", order: { kind: "guard" } });
  }
  return found;
}

function use(command) {
  command.needsPlace ? (game.aiming = command) : give(command.order);
  showCommands();
}

function showCommands() {
  canvas.style.cursor = game.aiming ? "crosshair" : "default";
  element("commands").replaceChildren(...commands().map((command) => {
    const made = button(`${command.label} (${command.key.toUpperCase()})`, () => use(command));
    made.setAttribute("aria-pressed", game.aiming?.key === command.key);
    return made;
  }));
}

function give(order) {
  game.orders.push({ ...order, units: [...game.selected] });
  game.aiming = null;
}

function pointOf(event) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  const along = (share, cells) => Math.min(Math.max(share * cells - 0.5, -0.49), cells - 0.51);
  return { x: along((event.clientX - left) / width, game.scene.width), y: along((event.clientY - top) / height, game.scene.height) };
}

canvas.oncontextmenu = (event) => event.preventDefault();
canvas.onpointerdown = (event) => {
  if (!game || !isPlaying()) return;
  const { x, y } = pointOf(event);
  // A unit is drawn between two cells as it walks, and is meant if the click is on it.
  const hit = unitsOf(frame()).find((unit) => Math.hypot(unit.drawnX - x, unit.drawnY - y) < 0.45);
  const cell = hit ? { x: hit.x, y: hit.y } : { x: Math.abs(Math.round(x)), y: Math.abs(Math.round(y)) };
  if (event.button === 2) {
    game.aiming ? (game.aiming = null) : give({ kind: "click", ...cell });
  } else if (game.aiming) {
    give({ ...game.aiming.order, ...cell });
  } else {
    game.box = { x, y, toX: x, toY: y };
    canvas.setPointerCapture(event.pointerId);
  }
  showCommands();
};
canvas.onpointermove = (event) => {
  if (!game?.box) return;
  ({ x: game.box.toX, y: game.box.toY } = pointOf(event));
  show();
};
canvas.onpointerup = (event) => {
  if (!game?.box) return;
  const { x, y, toX, toY } = game.box;
  const isBetween = (value, one, other) => Math.min(one, other) - 0.45 < value && value < Math.max(one, other) + 0.45;
  const inside = ownUnits().filter((unit) => isBetween(unit.drawnX, x, toX) && isBetween(unit.drawnY, y, toY));
  const movers = inside.filter((unit) => unit.type >= WORKER);
  game.selected = new Set([...(event.shiftKey ? game.selected : []), ...(movers.length ? movers : inside).map((unit) => unit.id)]);
  game.box = null;
  showCommands();
  show();
};

document.onkeydown = (event) => {
  if (!game || event.ctrlKey || event.metaKey || event.altKey) return;
  const command = commands().find(({ key }) => key === event.key.toLowerCase());
  if (command) use(command);
};

await run({
  begin() {
    Object.assign(game, { selected: new Set(), box: null, aiming: null });
    element("playing").hidden = !isPlaying();
    showCommands();
  },
  draw: () => draw(canvas, game.scene, frame(), { view: view(), selected: game.selected, box: game.box }),
  about: (seat) => `stock ${frame().stock[seat] ?? "?"}`,
});
