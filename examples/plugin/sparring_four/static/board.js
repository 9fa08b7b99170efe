import { ask, button, element, ending } from "./page.js"; // sparring serves this one.

async function show(scene, request) {
  const reply = await ask("/advance", request);
  const cells = reply.cells.map((mark, move) => button(mark, () => show(scene, { move })));
  cells.forEach((cell) => (cell.disabled = cell.textContent !== "" || reply.payoff !== null));
  element("board").style.gridTemplateColumns = `repeat(${Math.sqrt(cells.length)}, 1fr)`;
  element("board").replaceChildren(...cells);
  element("news").textContent = reply.payoff === null ? `You are ${"XO"[scene.seat]}.` : ending(scene, reply);
}

element("next").onclick = async () => show(await ask("/next"));
show(await ask("/scene"));
