// What all pages share.

export const element = (id) => document.getElementById(id);

// The page's address holds the token that the server asks for.
export async function ask(path, request = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(request) };
  const response = await fetch(path + location.search, options).catch(() => fail("sparring has stopped."));
  const reply = await response.json();
  return response.ok ? reply : fail(reply.error);
}

function fail(reason) {
  element("news").textContent = reason;
  throw new Error(reason);
}

export function button(label, onClick) {
  const made = document.createElement("button");
  made.textContent = label;
  made.onclick = onClick;
  return made;
}

export function ending(scene, { payoff, saved, rating }) {
  const winner = payoff > 0.5 ? 0 : 1;
  const won = scene.seat === null ? `${scene.players[winner]} won.` : winner === scene.seat ? "You won." : "You lost.";
  return [
    payoff === 0.5 ? "A draw." : won,
    rating && `Your rating is ${rating.rating} ± ${rating.margin} after ${rating.games} games. The league's best is ${rating.best}.`,
    saved && `Recorded in ${saved}`,
  ].filter(Boolean).join("\n");
}
