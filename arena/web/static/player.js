// Plays a game's page: by buttons, keys and the slider, or live.

import { draw, revealMove } from "./drawing.js";

const PACE = 650; // milliseconds a ply
const [LIVE_PACE, CATCHING_UP] = [350, 80];

const parameters = new URLSearchParams(location.search);
const button = document.querySelector(".play");
const read = () => JSON.parse(document.querySelector("#game").textContent);

let game = read();
let ply = game.ply;
let watchingLive = game.live && !parameters.has("ply");
let playing = false;
let timer;

const last = () => game.frames.length - 1;

function go(to) {
  ply = Math.max(0, Math.min(to, last()));
  draw(game, ply);
  revealMove();
}

function play(on) {
  playing = on;
  button.setAttribute("aria-pressed", on);
  clearTimeout(timer);
  const livePace = last() - ply > 2 ? CATCHING_UP : LIVE_PACE;
  if (on) timer = setTimeout(advance, watchingLive ? livePace : PACE);
}

function advance() {
  if (ply < last()) go(ply + 1);
  watchingLive ||= game.live && ply === last();
  play(game.live || ply < last());
}

// Stops at a ply, and puts it in the address. Browsers limit how often that may change.
function seek(to) {
  watchingLive = false;
  play(false);
  go(to);
  timer = setTimeout(() => {
    parameters.set("ply", ply);
    history.replaceState(null, "", `?${parameters}`);
  }, 150);
}

const actions = {
  first: () => seek(0),
  back: () => seek(ply - 1),
  step: () => seek(ply + 1),
  last() {
    seek(last());
    if (game.live) play(true);
  },
  toggle() {
    if (playing) return seek(ply);
    go(ply === last() && !game.live ? 0 : ply + 1);
    play(true);
  },
};
const KEYS = { Home: "first", ArrowLeft: "back", ArrowRight: "step", End: "last", " ": "toggle" };

const modified = (event) => event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;

document.addEventListener("keydown", (event) => {
  const pressesButton = event.key === " " && event.target.matches("button:focus-visible");
  if (KEYS[event.key] && !modified(event) && !pressesButton) {
    event.preventDefault();
    actions[KEYS[event.key]]();
  }
});

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-do], [data-ply]");
  if (control && !modified(event)) {
    event.preventDefault();
    if (control.dataset.do) actions[control.dataset.do]();
    else seek(Number(control.dataset.ply));
    if (event.detail) control.blur(); // after a click by mouse, Space plays and pauses again
  }
});

document.addEventListener("input", (event) => seek(event.target.valueAsNumber));

document.addEventListener("refreshed", () => {
  game = read();
  ply = Math.min(ply, last());
  draw(game, ply);
});

go(ply);
play(watchingLive);
