package io.davit.core.internal.node;

import io.davit.api.StorageException;
import io.davit.api.host.Commands;
import io.davit.core.internal.support.Threads;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Looks at many mounts with few programs, and waits only briefly for any.
 *
 * <p>One program looks at a whole batch. If it fails or takes long, each mount of the batch gets a
 * program of its own. A mount that proves broken or slow is <em>troubled</em>, and stays out of the
 * batches until it answers well. It has one look under way at most, and few troubled mounts are
 * looked at together, so a server that is down costs little however many volumes it has.
 */
final class MountLooks {
  private static final int BATCH = 32;
  private static final int TROUBLED_AT_ONCE = 16;
  private static final Probe.Reading SILENT = Probe.Reading.broken(Probe.NO_ANSWER, false);

  /** What is looked at. A new mount at the same path is another spot. */
  record Spot(Path path, String mountId, Kind kind) {
    Probe.Reading read(Commands commands) {
      return kind == Kind.DISK
          ? Probe.readDisk(commands, path)
          : Probe.read(commands, path, kind == Kind.RAW);
    }
  }

  enum Kind {
    SHARE,
    DISK,
    RAW
  }

  private final Commands commands;
  private final Duration prompt;
  private final Duration patience;
  private final Executor atOnce = Threads.onDemand("looks");
  private final Executor inTurn = Threads.atMost(TROUBLED_AT_ONCE, "troubled-looks");
  private final Map<Spot, Probe.Reading> troubled = new ConcurrentHashMap<>();
  private final Map<Spot, Future<Probe.Reading>> latest = new ConcurrentHashMap<>();

  /**
   * Takes two waits, both counted from the start of a reading.
   *
   * @param prompt how long a batch, or a troubled mount, is waited for
   * @param patience when a mount that has just left its batch counts as not answering
   */
  MountLooks(Commands commands, Duration prompt, Duration patience) {
    this.commands = commands;
    this.prompt = prompt;
    this.patience = patience;
  }

  /** Returns a reading for each spot. Neighbours in the list share a batch. */
  Map<Spot, Probe.Reading> read(List<Spot> spots) throws InterruptedException {
    long began = System.nanoTime();
    Set<Spot> wanted = Set.copyOf(spots);
    troubled.keySet().retainAll(wanted);
    latest.keySet().retainAll(wanted);

    Map<Spot, Future<Probe.Reading>> again = new HashMap<>();
    Map<Spot, Future<Probe.Reading>> first = new HashMap<>();
    List<Spot> sound = new ArrayList<>();
    for (Spot spot : spots) {
      if (troubled.containsKey(spot)) {
        again.put(spot, alone(spot, inTurn));
      } else if (spot.kind() == Kind.RAW) {
        first.put(spot, alone(spot, atOnce));
      } else {
        sound.add(spot);
      }
    }

    Map<Spot, Probe.Reading> readings = new HashMap<>();
    for (Map.Entry<List<Spot>, Future<List<Probe.Reading>>> batch : inBatches(sound).entrySet()) {
      List<Probe.Reading> all = await(batch.getValue(), began, prompt).orElse(List.of());
      for (int i = 0; i < batch.getKey().size(); i++) {
        Spot spot = batch.getKey().get(i);
        if (all.isEmpty()) {
          first.put(spot, alone(spot, atOnce));
        } else {
          readings.put(spot, all.get(i));
        }
      }
    }
    for (Map.Entry<Spot, Future<Probe.Reading>> look : first.entrySet()) {
      readings.put(look.getKey(), await(look.getValue(), began, patience).orElse(SILENT));
    }
    for (Map.Entry<Spot, Future<Probe.Reading>> look : again.entrySet()) {
      Probe.Reading last = troubled.getOrDefault(look.getKey(), SILENT);
      readings.put(look.getKey(), await(look.getValue(), began, prompt).orElse(last));
    }
    return readings;
  }

  /** Returns an answer, if it has come within a time after the beginning. */
  static <T> Optional<T> await(Future<T> answer, long began, Duration time)
      throws InterruptedException {
    try {
      return Optional.of(
          answer.get(began + time.toNanos() - System.nanoTime(), TimeUnit.NANOSECONDS));
    } catch (ExecutionException | TimeoutException e) {
      return Optional.empty();
    }
  }

  private Map<List<Spot>, Future<List<Probe.Reading>>> inBatches(List<Spot> spots) {
    Map<List<Spot>, Future<List<Probe.Reading>>> batches = new LinkedHashMap<>();
    for (int from = 0; from < spots.size(); from += BATCH) {
      List<Spot> batch = spots.subList(from, Math.min(from + BATCH, spots.size()));
      List<Path> paths = batch.stream().map(Spot::path).toList();
      List<Path> disks =
          batch.stream().filter(spot -> spot.kind() == Kind.DISK).map(Spot::path).toList();
      batches.put(
          batch,
          CompletableFuture.supplyAsync(
              () -> Probe.readAll(commands, paths, disks, prompt), atOnce));
    }
    return batches;
  }

  private Future<Probe.Reading> alone(Spot spot, Executor threads) {
    return latest.compute(
        spot,
        (unused, last) -> {
          if (last != null && !last.isDone()) {
            return last;
          }
          boolean wasSilent = SILENT.equals(troubled.putIfAbsent(spot, SILENT));
          return CompletableFuture.supplyAsync(() -> look(spot, wasSilent), threads);
        });
  }

  private Probe.Reading look(Spot spot, boolean wasSilent) {
    long began = System.nanoTime();
    Probe.Reading reading;
    try {
      // A program that waits in the kernel may outlive being killed, and others would join it.
      reading = wasSilent && Probe.isWaitingAt(spot.path()) ? SILENT : spot.read(commands);
    } catch (StorageException e) {
      reading = Probe.Reading.broken("it cannot be checked: " + e.getMessage(), false);
    }
    if (reading.problem().isEmpty() && System.nanoTime() - began < prompt.toNanos()) {
      troubled.remove(spot);
    } else {
      troubled.put(spot, reading);
    }
    return reading;
  }
}
