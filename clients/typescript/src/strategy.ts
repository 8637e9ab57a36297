// How the bot plays. This is the file to edit.

import * as board from "./board.js";
import type { Turn } from "./messages.js";

/** Returns one of `turn.legalActions`, within `turn.timeLeftMs`. */
export function choose(turn: Turn): number {
  const floes = turn.position?.floes ?? [];

  // Land on the richest floe. Among equals, take the one with the most fish around it.
  function worth(action: number): number {
    const cell = board.target(action);
    const around = board.neighbours(cell).reduce((fish, next) => fish + floes[next], 0);
    return 100 * floes[cell] + around;
  }
  return turn.legalActions.reduce((best, action) => (worth(action) > worth(best) ? action : best));
}
