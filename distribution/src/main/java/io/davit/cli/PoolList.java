package io.davit.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Pool;
import io.davit.api.StorageException;
import io.davit.core.claims.Claims;
import io.davit.core.claims.PoolInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What {@code get pools} prints: where classes put their data, and how full it is there. */
final class PoolList {
  private PoolList() {}

  static boolean isMeant(String word) {
    return word.equals("pools") || word.equals("pool");
  }

  static List<PoolInfo> read(DavitCommand davit) {
    try (Progress progress = new Progress(davit, "asking");
        Claims claims = progress.open(davit.builder())) {
      return claims.pools();
    }
  }

  static void print(List<PoolInfo> pools, Output output, DavitCommand davit) {
    if (output != Output.TABLE) {
      output.print(Json.array(pools.stream().map(PoolList::describe).toList()), davit.out());
    } else if (pools.isEmpty()) {
      davit.err().println("none found");
    } else {
      Table table =
          new Table(List.of("PLUGIN", "NAME", "CLASSES", "TOTAL", "FREE", "PROMISED", "NOTE"));
      pools.forEach(pool -> table.add(row(pool)));
      table.print(davit.out());
    }
  }

  /** Returns why pools are missing from the list, apart from those that no back end can tell. */
  static List<String> gaps(List<PoolInfo> pools) {
    return pools.stream()
        .flatMap(
            info ->
                info.failure().stream()
                    .filter(failure -> failure.kind() != ErrorKind.UNSUPPORTED)
                    .map(
                        failure ->
                            "class %s: %s"
                                .formatted(String.join(",", info.classes()), failure.getMessage())))
        .toList();
  }

  private static List<String> row(PoolInfo info) {
    return List.of(
        info.plugin(),
        Stream.concat(info.node().stream(), info.pool().map(Pool::name).stream())
            .collect(Collectors.joining(":")),
        String.join(",", info.classes()),
        cell(info, Pool::totalBytes),
        cell(info, Pool::freeBytes),
        cell(info, Pool::promisedBytes),
        info.failure().map(PoolList::problem).orElseGet(() -> note(info)));
  }

  private static String note(PoolInfo info) {
    List<String> notes = new ArrayList<>();
    info.pool().filter(PoolList::isOvercommitted).ifPresent(pool -> notes.add("overcommitted"));
    info.rooms()
        .forEach(
            (className, room) -> {
              long left = room.availableBytes().orElse(Long.MAX_VALUE);
              if (left < room.pool().freeBytes().orElse(0)) {
                notes.add("overcommit leaves %s for %s".formatted(Amounts.bytes(left), className));
              }
            });
    return String.join("; ", notes);
  }

  private static ObjectNode describe(PoolInfo info) {
    ObjectNode json =
        Json.object()
            .put("plugin", info.plugin())
            .put("name", info.pool().map(Pool::name).orElse(null));
    info.node().ifPresent(node -> json.put("node", node));
    json.set("classes", Json.array(info.classes()));
    json.put("totalBytes", figure(info, Pool::totalBytes).orElse(null))
        .put("freeBytes", figure(info, Pool::freeBytes).orElse(null))
        .put("promisedBytes", figure(info, Pool::promisedBytes).orElse(null))
        .put("largestVolumeBytes", figure(info, Pool::largestVolumeBytes).orElse(null))
        .put("thin", info.pool().map(Pool::isThin).orElse(null));
    ObjectNode rooms = json.putObject("rooms");
    info.rooms()
        .forEach(
            (className, room) ->
                rooms
                    .putObject(className)
                    .put("availableBytes", known(room.availableBytes()).orElse(null))
                    .put("largestVolumeBytes", known(room.largestVolumeBytes()).orElse(null)));
    info.failure()
        .ifPresent(
            failure ->
                json.put("problem", failure.getMessage())
                    .put("problemKind", Json.word(failure.kind())));
    return json;
  }

  private static String problem(StorageException failure) {
    return (failure.kind() == ErrorKind.UNSUPPORTED ? "unknown: " : "unreachable: ")
        + failure.getMessage();
  }

  private static boolean isOvercommitted(Pool pool) {
    return pool.promisedBytes().orElse(0) > pool.totalBytes().orElse(Long.MAX_VALUE);
  }

  private static String cell(PoolInfo info, Function<Pool, OptionalLong> which) {
    return figure(info, which).map(Amounts::bytes).orElse("");
  }

  private static Optional<Long> figure(PoolInfo info, Function<Pool, OptionalLong> which) {
    return info.pool().map(which).flatMap(PoolList::known);
  }

  private static Optional<Long> known(OptionalLong figure) {
    return figure.stream().boxed().findAny();
  }
}
