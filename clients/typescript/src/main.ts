// A Fish Arena bot: it answers turns with the strategy and prints how its games end.

import { play } from "./connection.js";
import type { GameEnd, GameStart, PlayResponse, Reply, Turn } from "./messages.js";
import { choose } from "./strategy.js";

/** The running games, by id. They outlive any one stream. */
const games = new Map<string, GameStart>();

function receive(frame: PlayResponse): Reply[] {
  for (const start of frame.starts) games.set(start.gameId, start);
  const replies = frame.turns.map(answer);
  for (const end of frame.ends) {
    // An end can come again after a reconnect.
    const start = games.get(end.gameId);
    if (start) console.log(`Game ${end.gameId} ${outcome(start, end)}`);
    games.delete(end.gameId);
  }
  for (const notice of frame.notices) console.log(notice);
  return replies;
}

function answer(turn: Turn): Reply {
  try {
    return { turnId: turn.id, action: choose(turn) };
  } catch (error) {
    // No action forfeits this game, but the bot stays for the next.
    console.error("The strategy failed:", error);
    return { turnId: turn.id };
  }
}

function outcome(start: GameStart, end: GameEnd): string {
  if (end.aborted) return "was interrupted by the arena.";
  const mine = end.results[start.seat];
  if (mine.ending !== "ENDING_FINISHED") return `forfeited. ${mine.explanation}`;
  const fish = end.results.map((result, seat) => `${start.bots[seat]} ${result.fish}`);
  return `ended at rank ${mine.rank}: ${fish.join(", ")}`;
}

try {
  await play(receive);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
