package bot;

import java.util.Arrays;
import java.util.stream.IntStream;

/** Cells and actions. Cells are numbered 0 to 59 in reading order, in rows of 8 and 7. */
final class Board {
  static final int CELLS = 60;
  static final int EDGE = -1;

  /** Rows down, and half cells to the right. */
  enum Direction {
    EAST(0, 2),
    SOUTH_EAST(1, 1),
    SOUTH_WEST(1, -1),
    WEST(0, -2),
    NORTH_WEST(-1, -1),
    NORTH_EAST(-1, 1);

    final int down;
    final int right;

    Direction(int down, int right) {
      this.down = down;
      this.right = right;
    }
  }

  private Board() {}

  /** The next cell in a direction, or {@link #EDGE}. */
  static int step(int cell, Direction direction) {
    int row = row(cell) + direction.down;
    int x = x(cell) + direction.right;
    return row >= 0 && row < 8 && x >= 0 && x < 15 ? (15 * row + x) / 2 : EDGE;
  }

  /** The cells that touch a cell, water included. */
  static IntStream neighbours(int cell) {
    return Arrays.stream(Direction.values()).mapToInt(to -> step(cell, to)).filter(c -> c != EDGE);
  }

  /** From "a1" for cell 0 to "g8" for cell 59. */
  static String name(int cell) {
    return Character.toString('a' + x(cell) / 2) + (row(cell) + 1);
  }

  /** The code of a move. A placement has its cell as both source and target. */
  static int action(int source, int target) {
    return 100 * source + target;
  }

  static int source(int action) {
    return action / 100;
  }

  static int target(int action) {
    return action % 100;
  }

  private static int row(int cell) {
    return 2 * cell / 15;
  }

  /** The distance from the left in half cells, of which every row spans 15. */
  private static int x(int cell) {
    return 2 * cell % 15;
  }
}
