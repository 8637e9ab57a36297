package bot;

import arena.v1.Game.Ending;
import arena.v1.Game.Player;
import arena.v1.Game.SeatResult;
import arena.v1.Referee.GameEnd;
import arena.v1.Referee.GameStart;
import arena.v1.Referee.PlayResponse;
import arena.v1.Referee.Reply;
import arena.v1.Referee.Turn;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** A Fish Arena bot: it answers turns with the strategy and prints how its games end. */
public final class Main {
  /** The running games, by id. They outlive any one stream. */
  private static final Map<String, GameStart> games = new HashMap<>();

  private Main() {}

  public static void main(String[] args) throws InterruptedException, IOException {
    try {
      var connection = new Connection(Main::receive);
      warmUp();
      connection.play();
    } catch (Connection.Refused refusal) {
      System.err.println(refusal.getMessage());
      System.exit(1);
    }
  }

  /** Plays a made-up first turn, so that classes load before any clock runs. */
  private static void warmUp() throws IOException {
    var turn = Turn.newBuilder().setGameId("warm-up").setTimeLeftMs(200);
    var player = Player.newBuilder().setUnplaced(4);
    var position = turn.getPositionBuilder().addPlayers(player).addPlayers(player);
    for (int cell = 0; cell < Board.CELLS; cell++) {
      int fish = cell % 2 == 0 ? 1 : cell % 3 == 0 ? 3 : 2;
      position.addFloes(fish);
      if (fish == 1) {
        turn.addLegalActions(Board.action(cell, cell));
      }
    }
    byte[] frame = PlayResponse.newBuilder().addTurns(turn).build().toByteArray();
    receive(PlayResponse.parseFrom(frame)).forEach(Reply::toByteArray);
  }

  private static List<Reply> receive(PlayResponse frame) {
    frame.getStartsList().forEach(start -> games.put(start.getGameId(), start));
    List<Reply> replies = frame.getTurnsList().stream().map(Main::answer).toList();
    for (GameEnd end : frame.getEndsList()) {
      // An end can come again after a reconnect.
      GameStart start = games.remove(end.getGameId());
      if (start != null) {
        System.out.println("Game " + end.getGameId() + " " + outcome(start, end));
      }
    }
    frame.getNoticesList().forEach(System.out::println);
    return replies;
  }

  private static Reply answer(Turn turn) {
    var reply = Reply.newBuilder().setTurnId(turn.getId());
    try {
      reply.setAction(Strategy.choose(turn));
    } catch (Throwable failure) {
      // No action forfeits this game, but the bot stays for the next.
      failure.printStackTrace();
    }
    return reply.build();
  }

  private static String outcome(GameStart start, GameEnd end) {
    if (end.getAborted()) {
      return "was interrupted by the arena.";
    }
    SeatResult mine = end.getResults(start.getSeat());
    if (mine.getEnding() != Ending.ENDING_FINISHED) {
      return "forfeited. " + mine.getExplanation();
    }
    var fish = new StringJoiner(", ");
    for (int seat = 0; seat < end.getResultsCount(); seat++) {
      fish.add(start.getBots(seat) + " " + end.getResults(seat).getFish());
    }
    return "ended at rank " + mine.getRank() + ": " + fish;
  }
}
