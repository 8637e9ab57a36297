// Follows a person's game ply by ply, by asking for its page again, and sends their actions.

import { BASE } from "./base.js";
import { morph } from "./morph.js";
import { offer, say } from "./spots.js";

// All in milliseconds.
const PACE = matchMedia("(prefers-reduced-motion: reduce)").matches ? 20 : 500;
const [SHORTEST_WAIT, LONGEST_WAIT, ON_TURN] = [100, 1000, 5000];
const HURRY = 60000;

const main = document.querySelector("main");
const stale = document.querySelector("#stale");
const clock = document.querySelector("#clock");
const within = () => AbortSignal.timeout(15000);

let turn, deadline;
let answered = null; // the turn whose action has been sent, by its count of plies
let wait = SHORTEST_WAIT;
let wake = () => {};

function read() {
  turn = JSON.parse(document.querySelector("#turn").textContent);
  deadline = performance.now() + turn.left;
  if (turn.plies === answered) turn.legal = [];
  offer(turn, send);
}

async function send(action) {
  answered = turn.plies;
  read();
  let problem;
  try {
    const body = new URLSearchParams({ plies: turn.plies, action });
    const options = { method: "POST", body, headers: { accept: "text/plain" }, signal: within() };
    const response = await fetch(`${BASE}/play/${turn.id}/move`, options);
    problem = response.ok ? "" : await response.text();
  } catch {
    problem = "The move may not have reached the arena. If it is still your turn, try again.";
  }
  if (problem) {
    answered = null;
    read();
    say(problem);
  }
  wait = SHORTEST_WAIT;
  wake();
}

// Shows the next ply, if there is one. Returns false when another page takes this one's place.
async function advance() {
  const step = turn.skip ? "" : `?step=${turn.plies + 1}`;
  const response = await fetch(`${BASE}/play/${turn.id}${step}`, { signal: within() });
  if (response.status === 429 || response.status >= 500) throw new Error(response.statusText);
  const html = await response.text();
  const fresh = new DOMParser().parseFromString(html, "text/html").querySelector("main");
  if (fresh?.dataset.kind !== main.dataset.kind) {
    location.replace(response.redirected ? response.url : location.pathname);
    return false;
  }
  const before = turn.plies;
  morph(main, fresh);
  read();
  wait = turn.plies > before ? PACE : Math.min(1.5 * wait + 20, LONGEST_WAIT);
  return true;
}

function showClock() {
  const left = turn.legal.length ? Math.max(0, deadline - performance.now()) : Infinity;
  if (left < HURRY && !clock.textContent) say("You have less than a minute for this move.");
  clock.textContent = left < HURRY ? `${Math.ceil(left / 1000)} s left.` : "";
}

read();
setInterval(showClock, 500);
history.scrollRestoration = "manual";
document.querySelector(".table").scrollIntoView({ block: "nearest" });
for (let goesOn = true; goesOn && !turn.stopped; ) {
  const pause = turn.legal.length ? ON_TURN : turn.over ? 4 * PACE : wait;
  await new Promise((resolve) => setTimeout((wake = resolve), pause));
  try {
    goesOn = await advance();
    stale.hidden = true;
  } catch {
    [stale.hidden, wait] = [false, LONGEST_WAIT];
  }
}
