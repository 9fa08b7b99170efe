import { ask, button, element, ending } from "./page.js";

const NAMES = { k: "king", q: "queen", r: "rook", b: "bishop", n: "knight", p: "pawn" };
const REPLY_MILLISECONDS = 500;
let scene, state, selected;

async function begin(path) {
  scene = await ask(path);
  element("title").textContent = scene.players.join(" against ");
  show(await ask("/advance"));
}

function show(next) {
  [state, selected] = [next, null];
  element("text").textContent = state.text;
  element("news").textContent = state.payoff === null ? "" : ending(scene, state);
  element("promotions").replaceChildren();
  const names = [..."87654321"].flatMap((rank) => [..."abcdefgh"].map((file) => file + rank));
  element("squares").replaceChildren(...(scene.seat ? names.reverse() : names).map(square));
}

function square(name) {
  const piece = state.pieces[name];
  const isWhite = piece && piece !== piece.toLowerCase();
  const made = button("", () => choose(name));
  if (piece) made.style.backgroundImage = `url("data:image/svg+xml,${encodeURIComponent(scene.images[piece])}")`;
  made.id = name;
  made.setAttribute("aria-label", piece ? `${name}, ${isWhite ? "white" : "black"} ${NAMES[piece.toLowerCase()]}` : name);
  made.classList.toggle("dark", (name.charCodeAt(0) + Number(name[1])) % 2 === 0);
  made.classList.toggle("last", [state.last.slice(0, 2), state.last.slice(2, 4)].includes(name));
  made.classList.toggle("check", state.check === name);
  made.onpointerdown = () => canMove(name) && choose(name);
  made.onpointerup = (event) => {
    const target = document.elementFromPoint(event.clientX, event.clientY)?.id;
    if (selected && target !== selected && movesTo(target).length) choose(target);
  };
  return made;
}

const canMove = (name) => state.moves.some((move) => move.startsWith(name));
const movesTo = (name) => state.moves.filter((move) => move.startsWith(`${selected}${name}`));

function choose(name) {
  const moves = movesTo(name);
  if (moves.length === 1) return play(moves[0]);
  element("promotions").replaceChildren(...moves.reverse().map((move) => button(NAMES[move[4]], () => play(move))));
  if (moves.length) return;
  selected = canMove(name) ? name : null;
  for (const each of element("squares").children) {
    each.classList.toggle("selected", each.id === selected);
    each.classList.toggle("target", movesTo(each.id).length > 0);
  }
}

async function play(move) {
  const [action, from, to] = [state.moves.indexOf(move), move.slice(0, 2), move.slice(2, 4)];
  const { [from]: piece, ...others } = state.pieces;
  show({ ...state, pieces: { ...others, [to]: piece }, moves: [], last: move, check: "" });
  const current = scene;
  const [reply] = await Promise.all([ask("/advance", { move: action }), new Promise((done) => setTimeout(done, REPLY_MILLISECONDS))]);
  if (current === scene) show(reply);
}

element("next").onclick = () => begin("/next");
await begin("/scene");
