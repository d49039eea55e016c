package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.core.moves.MoveInfo;
import java.io.PrintWriter;
import java.time.temporal.ChronoUnit;
import java.util.List;

/** What {@code get moves} prints: the moves that are neither finished nor rolled back. */
final class MoveList {
  private static final List<String> HEADINGS =
      List.of("NAMESPACE", "CLAIM", "PHASE", "FROM", "TO", "OLD VOLUME", "NEW VOLUME", "STARTED");

  private MoveList() {}

  static boolean isMeant(String word) {
    return word.equals("moves") || word.equals("move");
  }

  static MoveInfo of(ObjectRef claim, List<MoveInfo> moves) {
    return moves.stream()
        .filter(move -> move.claim().equals(claim))
        .findFirst()
        .orElseThrow(() -> ErrorKind.NOT_FOUND.error("claim %s has no open move", claim));
  }

  static void printTable(List<MoveInfo> moves, boolean allNamespaces, PrintWriter out) {
    int first = allNamespaces ? 0 : 1;
    Table table = new Table(HEADINGS.subList(first, HEADINGS.size()));
    for (MoveInfo move : moves) {
      List<String> cells =
          List.of(
              move.claim().namespace(),
              move.claim().name() + (move.claimDeleted() ? " (deleted)" : ""),
              move.phase().toString(),
              MoveText.place(move.fromClass().orElse(""), move.fromNode()),
              MoveText.place(move.toClass(), move.toNode()),
              move.oldVolume(),
              move.newVolume().orElse(""),
              startOf(move));
      table.add(cells.subList(first, cells.size()));
    }
    table.print(out);
  }

  static String startOf(MoveInfo move) {
    return move.startedAt().truncatedTo(ChronoUnit.SECONDS).toString();
  }
}
