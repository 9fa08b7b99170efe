// Runs a real-time game. The page keeps the clock: the game advances only when asked to.

import { ask, element, ending } from "./page.js";

const CYCLES_AT_ONCE = 40;
export let game;
let page;

export const isPlaying = () => game.scene.seat !== null;
export const frame = () => game.frames[Math.floor(game.at)];
export const view = () => (isPlaying() ? game.scene.seat : element("view").value === "" ? null : Number(element("view").value));

// `own` has begin() for each new game, draw(), and about(seat) for the line beside a player's name.
export async function run(own) {
  page = own;
  element("pause").onclick = () => game && togglePause();
  element("next").onclick = () => game && begin("/next");
  element("view").onchange = () => game && show();
  element("seek").oninput = (event) => {
    game.at = Number(event.target.value);
    show();
  };
  document.addEventListener("keydown", (event) => {
    if (!game || event.key !== " ") return;
    document.activeElement.blur();
    event.preventDefault();
    togglePause();
  });
  await begin("/scene");
  keepTime();
}

async function begin(path) {
  game = null;
  const scene = await ask(path);
  const next = { scene, frames: [], at: 0, end: null, orders: [] };
  await fetchFrames(next, 0);
  game = Object.assign(next, { isPaused: scene.seat !== null, owed: 0 });
  element("watching").hidden = isPlaying();
  page.begin?.();
  show();
}

async function fetchFrames(into, cycles) {
  const reply = await ask("/advance", into.orders.length ? { cycles, orders: into.orders.splice(0, 64) } : { cycles });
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
    const [before, wasAt, isFetching] = [frame(), current.at, wanted && !current.end];
    if (isFetching) await fetchFrames(current, wanted);
    if (current !== game) continue;
    if (isPlaying()) game.frames = game.frames.slice(-1);
    game.at = Math.min(game.at + cycles, game.frames.length - 1);
    if (isFetching || frame() !== before || (page.glides && game.at !== wasAt)) show();
  }
}

export function show() {
  const [{ scene }, shown] = [game, frame()];
  page.draw();
  const seconds = Math.floor(shown.cycle * scene.cycle_seconds);
  element("clock").textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  scene.players.forEach((name, seat) => {
    const estimate = shown.estimates?.[seat] ?? null;
    const hope = estimate === null ? "" : `, expects to win ${Math.round(100 * estimate)}%`;
    element(`side${seat}`).textContent = `${name}${seat === scene.seat ? " (you)" : ""}: ${page.about(seat)}${hope}`;
  });
  Object.assign(element("seek"), { max: game.frames.length - 1, value: game.at });
  element("pause").textContent = !game.isPaused ? "Pause" : shown.cycle ? "Resume" : "Start";
  element("news").textContent = game.end && game.at >= game.frames.length - 1 ? ending(scene, game.end) : "";
}

function togglePause() {
  game.isPaused = !game.isPaused;
  show();
}
