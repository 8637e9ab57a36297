// The buttons that lie over a person's board: what each says, and choosing by pointer or by key.

const spots = [...document.querySelectorAll(".spots g")];
const floes = document.querySelectorAll(".board .cell");
const hint = document.querySelector("#hint");
const STEPS = { ArrowLeft: [-100, 0], ArrowRight: [100, 0], ArrowUp: [0, -87], ArrowDown: [0, 87] };

let turn, onAction;
let chosen = null; // the cell of the penguin that is to slide
let focused = 0;

const source = (action) => Math.floor(action / 100);
const target = (action) => action % 100;
const isPlacing = () => turn.legal.some((action) => source(action) === target(action));
const ownerOf = (cell) => turn.frame.penguins.findIndex((herd) => herd.includes(cell));
const isMovable = (cell) => !isPlacing() && turn.legal.some((action) => source(action) === cell);
const actionTo = (cell) =>
  turn.legal.find((action) => action === 100 * (isPlacing() ? cell : (chosen ?? -1)) + cell);

export function say(text) {
  hint.textContent = text;
}

// Offers the turn's legal actions, and calls `take` with the one that the person picks.
export function offer(next, take) {
  if (next.plies !== turn?.plies || !next.legal.length) {
    chosen = null;
    say("");
  }
  [turn, onAction] = [next, take];
  mark();
}

function label(cell) {
  const [name, fish, owner] = [turn.cells[cell][0], turn.frame.floes[cell], ownerOf(cell)];
  if (fish === "0") return `${name}, water`;
  const whose = owner === turn.seat ? "your penguin" : `penguin of ${turn.bots[owner]}`;
  const move = actionTo(cell) === undefined ? "" : isPlacing() ? "place here" : "slide here";
  return [name, `${fish} fish`, owner < 0 ? move : whose].filter(Boolean).join(", ");
}

function mark() {
  spots.forEach((spot, cell) => {
    const [movable, reached] = [isMovable(cell), actionTo(cell) !== undefined];
    spot.classList.toggle("movable", movable);
    spot.classList.toggle("target", reached);
    floes[cell].dataset.choice = cell === chosen ? "chosen" : movable ? "movable" : "";
    spot.setAttribute("aria-label", label(cell));
    spot.setAttribute("aria-disabled", !(movable || reached));
    if (movable) spot.setAttribute("aria-pressed", cell === chosen);
    else spot.removeAttribute("aria-pressed");
    const isStop = chosen === null ? reached || movable : reached;
    spot.tabIndex = isStop || (!turn.legal.length && cell === focused) ? 0 : -1;
  });
}

function choose(cell) {
  chosen = cell;
  mark();
  const count = turn.legal.filter((action) => source(action) === cell).length;
  const where = count === 1 ? "the marked floe" : `one of the ${count} marked floes`;
  say(cell === null ? "" : `Now pick ${where}.`);
}

function whyNot(cell) {
  if (isPlacing()) return "A penguin starts on a free floe with one fish. Those are marked.";
  if (ownerOf(cell) === turn.seat) return "That penguin has nowhere to go.";
  if (chosen === null) return "First pick one of your penguins. Those on gold can slide.";
  return "The penguin cannot get there in a straight line over free ice. Pick a marked floe.";
}

function pick(cell) {
  const action = actionTo(cell);
  if (action !== undefined) onAction(action);
  else if (isMovable(cell)) choose(cell === chosen ? null : cell);
  else if (turn.legal.length) say(whyNot(cell));
}

function pickByKey(cell) {
  pick(cell);
  if (cell === chosen) document.querySelector(".spots .target").focus();
}

function letGo() {
  spots[chosen]?.focus();
  choose(null);
}

// Rows are offset by half a cell, so up and down go left and right by turns.
function neighbour(cell, [dx, dy]) {
  const [, x, y] = turn.cells[cell];
  const at = (left) => turn.cells.findIndex(([, a, b]) => a === left && b === y + dy);
  const lefts = dy ? (x % 100 ? [x - 50] : [x + 50, x - 50]) : [x + dx];
  return lefts.map(at).find((found) => found >= 0) ?? cell;
}

spots.forEach((spot, cell) => {
  spot.addEventListener("click", () => pick(cell));
  spot.addEventListener("focus", () => (focused = cell));
  spot.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in STEPS) spots[neighbour(cell, STEPS[event.key])].focus();
    else if (event.key === "Escape") letGo();
    else if (![" ", "Enter"].includes(event.key)) return;
    else if (!event.repeat) pickByKey(cell);
    event.preventDefault();
  });
});
