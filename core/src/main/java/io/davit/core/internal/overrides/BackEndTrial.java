package io.davit.core.internal.overrides;

import io.davit.api.ErrorKind;
import io.davit.api.PluginInfo;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.Volumes;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Looks for each volume with its new values. A server that is down may be right all the same, but
 * one that answers must have the data.
 */
final class BackEndTrial {
  private static final Duration PATIENCE = Duration.ofSeconds(20);

  /** No look begins after this long, since a class may have thousands of volumes. */
  private static final Duration LIMIT = Duration.ofSeconds(30);

  private static final int MOST_NAMED = 3;

  /** The changing volumes that name the same hosts. */
  private static final class Server {
    final Deque<PlannedOverride> waiting = new ArrayDeque<>();
    final List<PlannedOverride> missing = new ArrayList<>();
    boolean hasAny;
  }

  private final Volumes volumes;
  private final boolean isCluster;
  private final Consumer<String> notes;
  private final List<PlannedOverride> found = new ArrayList<>();
  private final long began = System.nanoTime();

  BackEndTrial(Davit runtime, boolean isCluster, Consumer<String> notes) {
    volumes = runtime.withTimeout(PATIENCE);
    this.isCluster = isCluster;
    this.notes = notes;
  }

  void run(List<PlannedOverride> changing) {
    Collection<Server> servers = byServer(changing);
    // They take turns, so that each is asked even if time runs out.
    Deque<Server> turns = new ArrayDeque<>(servers);
    while (!turns.isEmpty() && hasTime()) {
      Server server = turns.remove();
      lookForNext(server);
      if (!server.waiting.isEmpty()) {
        turns.add(server);
      }
    }
    servers.stream().filter(server -> !server.missing.isEmpty()).forEach(this::judgeMissing);
    if (!found.isEmpty()) {
      notes.accept("with the new values, the back end answers and has volume " + names(found, 1));
    }
    int left = turns.stream().mapToInt(server -> server.waiting.size()).sum();
    if (left > 0) {
      notes.accept(
          "%d of the volumes were not looked for within %d s".formatted(left, LIMIT.toSeconds()));
    }
  }

  private Collection<Server> byServer(List<PlannedOverride> changing) {
    Map<List<Object>, Server> servers = new LinkedHashMap<>();
    boolean anyOnANode = false;
    for (PlannedOverride item : changing) {
      Overridable after = item.after();
      if (isCluster && after.plugins().stream().anyMatch(PluginInfo::isNodeLocal)) {
        anyOnANode = true;
      } else {
        List<Object> key = List.of(after.volume().driver(), after.hosts());
        servers.computeIfAbsent(key, any -> new Server()).waiting.add(item);
      }
    }
    if (anyOnANode) {
      notes.accept("the new values are not tried: only its node can see a volume");
    }
    return servers.values();
  }

  private void lookForNext(Server server) {
    PlannedOverride item = server.waiting.remove();
    try {
      boolean exists = volumes.exists(item.after().volume());
      server.hasAny |= exists;
      (exists ? found : server.missing).add(item);
    } catch (StorageException e) {
      if (e.kind() == ErrorKind.DENIED) {
        throw refused(e.getMessage());
      }
      notes.accept("the new values could not be tried from here: " + e.getMessage());
      server.waiting.clear();
    }
  }

  /** A volume that was lost before must not stand in the way of its neighbours' repair. */
  private void judgeMissing(Server server) {
    String lack = "the back end answers, but lacks " + names(server.missing, MOST_NAMED);
    if (!server.hasAny || anyIsThereNow(server.missing)) {
      throw refused(lack);
    }
    notes.accept("with the new values, " + lack);
  }

  private boolean anyIsThereNow(List<PlannedOverride> items) {
    return items.stream()
        .collect(Collectors.groupingBy(item -> item.before().hosts()))
        .values()
        .stream()
        .anyMatch(this::oldServerHasAny);
  }

  /** Each server is asked at least once, even if the time has run out. */
  private boolean oldServerHasAny(List<PlannedOverride> items) {
    try {
      return items.stream()
          .takeWhile(item -> item.equals(items.get(0)) || hasTime())
          .anyMatch(item -> volumes.exists(item.before().volume()));
    } catch (StorageException oldServerHasGone) {
      return false;
    }
  }

  private boolean hasTime() {
    return System.nanoTime() - began < LIMIT.toNanos();
  }

  private static String names(List<PlannedOverride> items, int most) {
    return items.stream().limit(most).map(PlannedOverride::name).collect(Collectors.joining(", "))
        + (items.size() > most ? " and " + (items.size() - most) + " more" : "");
  }

  private static StorageException refused(String why) {
    return ErrorKind.INVALID.error(
        "with the new values: %s (to set them all the same, give --no-check)", why);
  }
}
