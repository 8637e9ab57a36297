// Cells and actions. Cells are numbered 0 to 59 in reading order, in rows of 8 and 7.

/** Rows down, and half cells to the right. */
export type Direction = readonly [down: number, right: number];

export const DIRECTIONS: readonly Direction[] = [
  [0, 2],
  [1, 1],
  [1, -1],
  [0, -2],
  [-1, -1],
  [-1, 1],
];

/** A cell's row and its distance from the left in half cells, of which every row spans 15. */
function locate(cell: number): [row: number, x: number] {
  return [Math.floor((2 * cell) / 15), (2 * cell) % 15];
}

/** The next cell in a direction, or undefined at the edge. */
export function step(cell: number, [down, right]: Direction): number | undefined {
  const [fromRow, fromX] = locate(cell);
  const [row, x] = [fromRow + down, fromX + right];
  return row >= 0 && row < 8 && x >= 0 && x < 15 ? (15 * row + x) / 2 : undefined;
}

/** The cells that touch a cell, water included. */
export function neighbours(cell: number): number[] {
  return DIRECTIONS.flatMap((direction) => step(cell, direction) ?? []);
}

/** From "a1" for cell 0 to "g8" for cell 59. */
export function name(cell: number): string {
  const [row, x] = locate(cell);
  return `${"abcdefgh"[Math.floor(x / 2)]}${row + 1}`;
}

/** The code of a move. A placement has its cell as both source and target. */
export function action(source: number, target: number): number {
  return 100 * source + target;
}

export function source(action: number): number {
  return Math.floor(action / 100);
}

export function target(action: number): number {
  return action % 100;
}
