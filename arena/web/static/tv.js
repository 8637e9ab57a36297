// Runs /tv. It fetches each scene and changes the page in place, so an outage only makes it wait.

import { morph } from "./morph.js";

const [PAUSE, RETRY] = [15, 2]; // seconds
const REMEMBERED = 2000; // games
const KEYS = { Home: "first", ArrowLeft: "back", ArrowRight: "next", End: "last" };

const main = document.querySelector("main");
const stale = document.querySelector("#stale");
const paused = document.querySelector("#paused");

let seen = history.state?.seen ?? []; // the games that were shown, oldest first
let latest = 0; // counts the calls of `show`, of which only the latest goes on

const links = () => main.querySelector("#tv").dataset;
const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

async function load(address) {
  const response = await fetch(address, { signal: AbortSignal.timeout(15000) });
  if (response.status === 401) location.reload(); // which asks for a token
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok || !page.querySelector("#tv")) throw new Error(response.statusText);
  return { address, page };
}

// Returns the scene at an address. If that is a choice of games, it returns a game instead: any
// that has not been shown, or else the one that was shown longest ago.
async function scene(address) {
  const first = await load(address);
  const offered = [];
  for (let { page } = first; page.querySelector("#choices"); ) {
    const { live, stored, older } = JSON.parse(page.querySelector("#choices").textContent);
    for (const games of [live, stored]) {
      const unseen = games.filter((game) => !seen.includes(game));
      if (unseen.length) return gameScene(first, unseen[Math.floor(Math.random() * unseen.length)]);
    }
    offered.push(...live, ...stored);
    if (!older || !stored.length || offered.length >= REMEMBERED) break;
    ({ page } = await load(older));
  }
  const again = seen.find((game) => offered.includes(game));
  return again ? gameScene(first, again) : first;
}

function gameScene({ page }, game) {
  const address = new URL(page.querySelector("#tv").dataset.next, location);
  address.searchParams.set("game", game);
  return load(address);
}

function remember(address) {
  const game = main.querySelector("[data-game]")?.dataset.game;
  if (game) seen = [...seen.filter((each) => each !== game), game].slice(-REMEMBERED);
  try {
    history.replaceState({ seen }, "", address);
  } catch {
    // Browsers limit how often the address may change.
  }
}

// Shows an address after some seconds, and goes on from there. A scene that was asked for by a key
// stays for a pause.
async function show(address, seconds, byKey = false) {
  const call = ++latest;
  const due = sleep(seconds);
  let found;
  while (!(found = await scene(address).catch(() => null))) {
    stale.hidden = false;
    await sleep(RETRY);
    if (call !== latest) return;
  }
  stale.hidden = true;
  await due;
  if (call !== latest) return;
  morph(main, found.page.querySelector("main"));
  document.title = found.page.title;
  remember(found.address);
  goOn(byKey);
}

function goOn(pauses) {
  paused.hidden = !pauses;
  show(links().next, pauses ? PAUSE : Number(links().seconds));
}

document.addEventListener("keydown", (event) => {
  const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (modified || event.target.matches("input, button")) return;
  if (event.key === " ") goOn(paused.hidden);
  else if (links()[KEYS[event.key]]) show(links()[KEYS[event.key]], 0, true);
  else return;
  event.preventDefault();
});

remember(location.href);
if (main.querySelector("#choices")) show(links().next, 0);
else goOn(false);
