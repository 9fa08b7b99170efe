import { ask, button, element, ending } from "./page.js";

async function show(scene, request) {
  element("moves").replaceChildren();
  const reply = await ask("/advance", request);
  element("title").textContent = scene.players.join(" against ");
  element("text").textContent = reply.text;
  element("moves").replaceChildren(...reply.moves.map(([move, name]) => button(name, () => show(scene, { move }))));
  element("news").textContent = reply.payoff === null ? "" : ending(scene, reply);
  element("next").hidden = reply.payoff === null;
}

element("next").onclick = async () => show(await ask("/next"));
show(await ask("/scene"));
