// Watches the MOBA.

import { frame, game, run, view } from "./clock.js";
import { element } from "./page.js";
import { COLOURS, style, write } from "./pen.js";

const [SOLDIER, TOWER, ANCIENT] = [5, 7, 8];
const PIXELS = 1600;
const canvas = element("board");

// Between two frames, units glide.
function unitsNow() {
  const later = new Map((game.frames[Math.floor(game.at) + 1]?.units ?? []).map((unit) => [unit[0], unit]));
  return frame().units.map(([serial, side, kind, x, y, health, isSeen, target]) => {
    const [, , , toX = x, toY = y] = later.get(serial) ?? [];
    return { serial, side, kind, x: x + (toX - x) * (game.at % 1), y: y + (toY - y) * (game.at % 1), health, isSeen, target };
  });
}

function draw() {
  const { scene } = game;
  const [length, width] = [2 * scene.fountain + 7, 2 * scene.width + 3];
  [canvas.width, canvas.height] = [PIXELS, Math.round((PIXELS * width) / length)];
  const pen = canvas.getContext("2d");
  pen.setTransform(PIXELS / length, 0, 0, PIXELS / length, canvas.width / 2, canvas.height / 2);
  const units = unitsNow().filter((unit) => view() === null || unit.side === view() || unit.isSeen);
  drawGround(pen, scene, length, width);
  if (view() !== null) {
    style(pen, "#00000048").fillRect(-length / 2, -width / 2, length, width);
    pen.save();
    for (const { x, y, kind } of units.filter((unit) => unit.side === view())) {
      pen.moveTo(x, y);
      pen.arc(x, y, scene.kinds[kind].sight, 0, 2 * Math.PI);
    }
    pen.clip();
    drawGround(pen, scene, length, width);
    pen.restore();
  }
  for (const unit of units.filter(({ kind }) => kind < SOLDIER || kind >= TOWER)) {
    const target = units.find(({ serial }) => serial === unit.target);
    if (!target) continue;
    style(pen, COLOURS[unit.side], 0.12).moveTo(unit.x, unit.y);
    pen.lineTo(target.x, target.y);
    pen.stroke();
  }
  units.sort((one, other) => other.kind - one.kind).forEach((unit) => drawUnit(pen, scene, unit));
  element("heroes").replaceChildren(...frame().heroes.filter(({ side }) => view() !== 1 - side).map(rowOf));
}

function drawGround(pen, scene, length, width) {
  style(pen, "#dfe8d5").fillRect(-length / 2, -width / 2, length, width);
  for (const y of scene.lanes) {
    const straight = scene.ancient - scene.bend;
    style(pen, "#f4efe0", 4.5).lineJoin = "round";
    [[-scene.ancient, 0], [-straight, y], [straight, y], [scene.ancient, 0]].forEach((point) => pen.lineTo(...point));
    pen.stroke();
  }
  COLOURS.forEach((colour, side) => {
    style(pen, `${colour}30`).arc((2 * side - 1) * scene.fountain, 0, 3, 0, 2 * Math.PI);
    pen.fill();
  });
}

function drawUnit(pen, scene, { side, kind, x, y, health }) {
  const radius = kind === ANCIENT ? 1.6 : kind >= SOLDIER && kind < TOWER ? 0.38 : 0.95;
  style(pen, COLOURS[side], 0.12).strokeStyle = "white";
  kind >= TOWER ? pen.roundRect(x - radius, y - radius, 2 * radius, 2 * radius, 0.25) : pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
  pen.stroke();
  if (kind < SOLDIER || kind === TOWER) write(pen, scene.kinds[kind].name[0].toUpperCase(), x, y, 1.15, "white");
  style(pen, "#d00000").fillRect(x - radius, y - radius - 0.4, 2 * radius, 0.22);
  style(pen, "#2ca02c").fillRect(x - radius, y - radius - 0.4, 2 * radius * health, 0.22);
}

function rowOf(hero) {
  const { kinds, items } = game.scene;
  const owned = hero.items.flatMap((count, item) => (count ? [items[item] + (count > 1 ? ` ×${count}` : "")] : []));
  const row = document.createElement("tr");
  for (const text of [kinds[hero.kind].name + (hero.is_dead ? " (dead)" : ""), hero.level, ...hero.counts, hero.gold, owned.join(", ")]) {
    row.insertCell().textContent = text;
  }
  row.cells[0].style.color = COLOURS[hero.side];
  return row;
}

const killsBy = (side) => frame().heroes.filter((hero) => hero.side !== side).reduce((sum, hero) => sum + hero.counts[1], 0);

await run({ draw, glides: true, about: (side) => `score ${killsBy(side)}` });
