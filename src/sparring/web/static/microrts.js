// Plays or watches microRTS. The page keeps the clock: the game advances only when asked to.

import { WORKER, draw, unitsOf } from "./board.js";
import { ask, button, element, ending } from "./page.js";

const CYCLES_AT_ONCE = 40;
const KEYS = { Worker: "w", Light: "l", Heavy: "h", Ranged: "r", Base: "b", Barracks: "k" };
const canvas = element("board");
let game;

const isPlaying = () => game.scene.seat !== null;
const frame = () => game.frames[Math.floor(game.at)];
const ownUnits = () => unitsOf(frame()).filter((unit) => unit.owner === game.scene.seat);

async function begin(path) {
  game = null;
  const scene = await ask(path);
  const next = { scene, frames: [], at: 0, end: null, orders: [], selected: new Set(), box: null, aiming: null };
  await fetchFrames(next, 0);
  game = Object.assign(next, { isPaused: scene.seat !== null, owed: 0 });
  element("playing").hidden = !isPlaying();
  element("watching").hidden = isPlaying();
  showCommands();
  show();
}

async function fetchFrames(into, cycles) {
  const reply = await ask("/advance", { cycles, orders: into.orders.splice(0, 64) });
  into.frames.push(...reply.frames);
  into.end = reply.payoff === null ? null : reply;
}

async function keepTime() {
  for (let last = performance.now(); ; await new Promise((done) => setTimeout(done, 20))) {
    const [now, current] = [performance.now(), game];
    // After a stall, or in a hidden tab, the game waits for the player.
    const seconds = document.hidden ? 0 : Math.min(now - last, 200) / 1000;
    last = now;
    if (!current) continue;
    const cycles = current.isPaused ? 0 : (seconds * element("speed").value) / current.scene.cycle_seconds;
    current.owed += cycles;
    const wanted = isPlaying() ? Math.floor(current.owed) : CYCLES_AT_ONCE;
    current.owed %= 1;
    const [before, isFetching] = [frame(), wanted && !current.end];
    if (isFetching) await fetchFrames(current, wanted);
    if (current !== game) continue;
    if (isPlaying()) game.frames = game.frames.slice(-1);
    game.at = Math.min(game.at + cycles, game.frames.length - 1);
    if (isFetching || frame() !== before) show();
  }
}

function show() {
  const [{ scene, selected, box }, shown] = [game, frame()];
  const view = isPlaying() ? scene.seat : element("view").value === "" ? null : Number(element("view").value);
  draw(canvas, scene, shown, { view, selected, box });
  const seconds = Math.floor(shown.cycle * scene.cycle_seconds);
  element("clock").textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  scene.players.forEach((name, seat) => {
    const estimate = shown.estimates?.[seat] ?? null;
    const hope = estimate === null ? "" : `, expects to win ${Math.round(100 * estimate)}%`;
    element(`side${seat}`).textContent = `${name}${seat === scene.seat ? " (you)" : ""}: stock ${shown.stock[seat] ?? "?"}${hope}`;
  });
  Object.assign(element("seek"), { max: game.frames.length - 1, value: game.at });
  element("pause").textContent = !game.isPaused ? "Pause" : shown.cycle ? "Resume" : "Start";
  element("news").textContent = game.end && game.at >= game.frames.length - 1 ? ending(scene, game.end) : "";
}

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

function togglePause() {
  game.isPaused = !game.isPaused;
  show();
}

document.onkeydown = (event) => {
  if (!game || event.ctrlKey || event.metaKey || event.altKey) return;
  const command = commands().find(({ key }) => key === event.key.toLowerCase());
  if (command) {
    use(command);
  } else if (event.key === " ") {
    document.activeElement.blur();
    event.preventDefault();
    togglePause();
  }
};
element("pause").onclick = () => game && togglePause();
element("next").onclick = () => game && begin("/next");
element("view").onchange = () => game && show();
element("seek").oninput = (event) => {
  game.at = Number(event.target.value);
  show();
};

await begin("/scene");
keepTime();
