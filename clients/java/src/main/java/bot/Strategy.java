package bot;

import arena.v1.Game.Position;
import arena.v1.Referee.Turn;
import java.util.Collections;
import java.util.Comparator;

/** How the bot plays. This is the file to edit. */
final class Strategy {
  private Strategy() {}

  /** Returns one of the turn's legal actions, within {@code turn.getTimeLeftMs()}. */
  static int choose(Turn turn) {
    return Collections.max(
        turn.getLegalActionsList(),
        Comparator.comparingInt(action -> worth(turn.getPosition(), Board.target(action))));
  }

  /** Land on the richest floe. Among equals, take the one with the most fish around it. */
  private static int worth(Position position, int cell) {
    return 100 * position.getFloes(cell) + Board.neighbours(cell).map(position::getFloes).sum();
  }
}
