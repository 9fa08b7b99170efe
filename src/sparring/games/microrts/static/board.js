// Draws one frame of microRTS.

import { COLOURS, style, write } from "./pen.js";

const LETTERS = " BKWLHR";
const RADII = [0.42, 0.46, 0.4, 0.27, 0.33, 0.42, 0.33];
const [MOVE, PRODUCE, ATTACK] = [1, 4, 5];
const PIXELS = 1280;
export const WORKER = 3;

export function unitsOf(frame) {
  return frame.units.map(([id, type, owner, x, y, hp, load, seenBy, action, aimX, aimY, progress]) => {
    const walked = action === MOVE ? progress : 0;
    const [drawnX, drawnY] = walked ? [x + (aimX - x) * walked, y + (aimY - y) * walked] : [x, y];
    return { id, type, owner, x, y, hp, load, seenBy, action, aimX, aimY, progress, drawnX, drawnY };
  });
}

export function draw(canvas, scene, frame, { view, selected, box }) {
  const cell = Math.max(4, Math.floor(PIXELS / Math.max(scene.width, scene.height)));
  [canvas.width, canvas.height] = [cell * scene.width, cell * scene.height];
  const pen = canvas.getContext("2d");
  // One unit is a cell, and whole numbers are cells' centres.
  pen.setTransform(cell, 0, 0, cell, cell / 2, cell / 2);
  const units = unitsOf(frame).filter((unit) => view === null || (unit.seenBy >> view) & 1);
  drawGround(pen, scene, units.filter((unit) => unit.owner === view), view !== null && scene.fog);
  units.forEach((unit) => drawAction(pen, unit));
  units.forEach((unit) => drawUnit(pen, scene, unit, selected.has(unit.id), frame.queued?.[unit.id]));
  (frame.cameras ?? []).forEach((camera, seat) => camera && drawCamera(pen, scene, camera, seat, view));
  if (box) {
    style(pen, "#1c1c1c", 0.02).strokeRect(box.x, box.y, box.toX - box.x, box.toY - box.y);
  }
}

function drawGround(pen, scene, watchers, hasFog) {
  for (let y = 0; y < scene.height; y++) {
    for (let x = 0; x < scene.width; x++) {
      const isSeen = !hasFog || watchers.some((unit) => Math.hypot(unit.x - x, unit.y - y) <= scene.types[unit.type].sight);
      const shades = isSeen ? ["#f4f1e8", "#ece8db"] : ["#b9b7b0", "#b3b1aa"];
      style(pen, scene.terrain[y * scene.width + x] === "1" ? "#4a4a44" : shades[(x + y) % 2]).fillRect(x - 0.5, y - 0.5, 1, 1);
    }
  }
}

function drawAction(pen, unit) {
  if (unit.action === PRODUCE) {
    style(pen, COLOURS[unit.owner], 0.08).arc(unit.aimX, unit.aimY, 0.25, -Math.PI / 2, (2 * unit.progress - 0.5) * Math.PI);
    pen.stroke();
  } else if (unit.action > MOVE) {
    style(pen, unit.action === ATTACK ? "#d00000" : "#009e73", 0.07).moveTo(unit.x, unit.y);
    pen.lineTo(unit.aimX, unit.aimY);
    pen.stroke();
  }
}

function drawUnit(pen, scene, unit, isSelected, queued) {
  const [x, y, radius] = [unit.drawnX, unit.drawnY, RADII[unit.type]];
  style(pen, COLOURS[unit.owner] ?? "#009e73", 0.07);
  unit.type < WORKER ? pen.roundRect(x - radius, y - radius, 2 * radius, 2 * radius, 0.1) : pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
  if (isSelected) {
    pen.strokeStyle = "#f0c400";
    pen.stroke();
  }
  write(pen, unit.type ? LETTERS[unit.type] + (queued ? `+${queued}` : "") : unit.load, x, y, 0.34, "white");
  if (unit.type && unit.load) {
    style(pen, "#009e73").fillRect(x + 0.14, y + 0.14, 0.18, 0.18);
  }
  const health = unit.hp / scene.types[unit.type].hp;
  if (health < 1) {
    style(pen, "#d00000").fillRect(x - 0.4, y - 0.5, 0.8, 0.08);
    style(pen, "#2ca02c").fillRect(x - 0.4, y - 0.5, 0.8 * health, 0.08);
  }
}

function drawCamera(pen, scene, [x, y, width, height], seat, view) {
  if (view === seat) {
    style(pen, "#00000030").rect(-0.5, -0.5, scene.width, scene.height);
    pen.rect(x - 0.5, y - 0.5, width, height);
    pen.fill("evenodd");
  }
  const inset = 0.04 + 0.07 * seat;
  style(pen, COLOURS[seat], 0.05, [0.25, 0.15]).strokeRect(x - 0.5 + inset, y - 0.5 + inset, width - 2 * inset, height - 2 * inset);
}
