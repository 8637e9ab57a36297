// Shows one ply of a game, in the elements that the server has drawn.

const LETTERS = "ABCD";

const one = (selector) => document.querySelector(selector);
const all = (selector) => document.querySelectorAll(selector);

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
}

export function draw(game, ply) {
  const frame = game.frames[ply];
  drawIce(frame);
  drawPenguins(game, frame);
  drawMove(".last-move", game.cells, frame.move);
  drawBetterMove(game.cells, game.better?.[ply]);
  all(".score").forEach((score, seat) => {
    score.classList.toggle("on-turn", frame.turn === seat);
    score.querySelector(".catch").textContent = frame.fish[seat];
    const floes = frame.taken[seat];
    score.querySelector(".floes").textContent = `${floes} floe${floes === 1 ? "" : "s"}`;
  });
  const [last, across] = [game.frames.length - 1, `${(100 * ply) / (game.width || 1)}%`];
  for (const cursor of all(".cursor")) set(cursor, { x1: across, x2: across });
  Object.assign(one(".controls input"), { max: last, value: ply });
  Object.assign(one("#ply"), { href: `?ply=${ply}`, textContent: `${ply} / ${last}` });
  one(".moves [aria-current]")?.removeAttribute("aria-current");
  one(`.moves li [data-ply="${ply}"]`)?.setAttribute("aria-current", "step");
}

// Scrolls the list of moves alone, since the page must stay where it is.
export function revealMove() {
  const [list, move] = [one(".moves ol"), one(".moves [aria-current]")];
  list.scrollTop = move ? move.offsetTop - (list.clientHeight - move.offsetHeight) / 2 : 0;
}

function drawIce({ floes, owners }) {
  all(".cell").forEach((cell, number) => {
    cell.classList.toggle("sunk", floes[number] === "0");
    cell.dataset.owner = owners[number];
    cell.querySelector(".owner").textContent = LETTERS[owners[number]] ?? "";
  });
}

function drawPenguins({ frames, cells }, frame) {
  for (const penguin of all(".board .penguin")) {
    const [seat, index] = [Number(penguin.dataset.seat), Number(penguin.dataset.index)];
    const placed = index < frame.penguins[seat].length;
    // One that is not placed yet waits, unseen, on the floe where it will be.
    const when = placed ? frame : frames.find((each) => index < each.penguins[seat].length);
    const [, x, y] = cells[when.penguins[seat][index]];
    penguin.style.transform = `translate(${x}px, ${y}px)`;
    penguin.classList.toggle("gone", !placed);
    penguin.classList.toggle("out", frame.out.includes(seat));
  }
}

function drawMove(marks, cells, move) {
  one(marks).classList.toggle("gone", !move);
  if (!move) return;
  const [[, x1, y1], [, x2, y2]] = move.map((cell) => cells[cell]);
  set(one(`${marks} line`), { x1, y1, x2, y2 });
  set(one(`${marks} circle`), { cx: x1, cy: y1 });
  set(one(`${marks} use`), { x: x2, y: y2 });
}

function drawBetterMove(cells, move) {
  drawMove(".better-move", cells, move);
  const [, x, y] = cells[move?.[1] ?? 0];
  set(one(".better-label"), { x, y });
  one(".better-label").classList.toggle("gone", !move);
}
