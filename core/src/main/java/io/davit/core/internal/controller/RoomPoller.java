package io.davit.core.internal.controller;

import io.davit.api.StorageException;
import io.davit.core.Capability;
import io.davit.core.PluginStatus;
import io.davit.core.Room;
import io.davit.core.internal.controller.PolledRooms.Outcome;
import io.davit.core.internal.controller.PolledRooms.Reading;
import io.davit.core.internal.controller.RoomQuestion.Answer;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.support.Threads;
import io.davit.core.micrometer.PoolMetrics;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Keeps {@link PolledRooms}, the pools' metrics and {@link BackEndHealth} up to date.
 *
 * <p>One thread owns all the state, and wakes a few times a second to start what is due. Each
 * question runs on a thread of its own, outside the work queue, and in a {@link Lane}. So back ends
 * that hang take only a few threads, and hold up none that answers.
 */
final class RoomPoller implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RoomPoller.class);

  private final ReconcileContext context;
  private final TakeOver takeOver;
  private final Runnable roomsChanged;
  private final Consumer<String> classImproved;
  private final Timing timing;
  private final RoomSites sites;
  private final PoolMetrics metrics;
  private final BackEndHealth health;
  private final ScheduledExecutorService clock =
      Executors.newSingleThreadScheduledExecutor(Threads.named("controller-rooms"));
  private final ExecutorService askers = Threads.onDemand("controller-room");
  private final AtomicBoolean outdated = new AtomicBoolean(true);
  private final AtomicBoolean retryNodes = new AtomicBoolean();
  private final Set<Use> uses = ConcurrentHashMap.newKeySet();
  private final Set<String> changedClasses = new HashSet<>();
  private final Set<String> improvedClasses = new HashSet<>();
  private final Map<String, Long> toldAt = new HashMap<>();
  private final Set<Probe> running = new HashSet<>();
  private Map<String, List<Probe>> probes = Map.of();
  private long nextSurvey = System.nanoTime();

  /** A change to what a driver has promised, on a node if that is known. */
  private record Use(String driver, Optional<String> node) {}

  /** A kind of question, of which only so many run at once. */
  private enum Lane {
    /** A silent agent holds up only one question, and the others to its node fail at once. */
    NODES(16),
    ANSWERING(4),
    /** The back end has not been asked yet, or has failed. */
    DOUBTFUL(4);

    final int width;

    Lane(int width) {
      this.width = width;
    }
  }

  private static final class Probe {
    final RoomQuestion question;
    Reading reading;
    long due;
    long began;

    /** When a change may have it asked again, so that a burst keeps no back end busy. */
    long rested;

    boolean wanted;
    boolean dropped;
    int failures;

    Probe(RoomQuestion question, long now) {
      this.question = question;
      due = now;
      began = now;
      reading = Reading.of(question.site(), Outcome.PENDING);
    }

    Lane lane() {
      if (question.site().node().isPresent()) {
        return Lane.NODES;
      }
      return reading.outcome() == Outcome.ANSWERED && failures == 0
          ? Lane.ANSWERING
          : Lane.DOUBTFUL;
    }
  }

  /** Tells {@code classImproved} of each class whose back end is back, or has gained room. */
  RoomPoller(
      ReconcileContext context,
      TakeOver takeOver,
      Runnable roomsChanged,
      Consumer<String> classImproved) {
    this.context = context;
    this.takeOver = takeOver;
    this.roomsChanged = roomsChanged;
    this.classImproved = classImproved;
    timing = context.settings().timing();
    sites = new RoomSites(context, this::surveySoon);
    metrics = new PoolMetrics(context.settings().meters());
    health = new BackEndHealth(context.settings().meters(), context.events());
  }

  synchronized void start() {
    if (!clock.isShutdown()) {
      Future<?> unused =
          clock.scheduleWithFixedDelay(
              this::tick, 0, timing.roomTick().toMillis(), TimeUnit.MILLISECONDS);
    }
  }

  /** A node that has failed may be back. */
  void nodesChanged() {
    surveySoon();
    retryNodes.set(true);
  }

  /** Says that a class or a plugin has changed. */
  void surveySoon() {
    outdated.set(true);
  }

  /** Says that a volume was made, grown or deleted. Any class of its driver may share its pool. */
  void used(String driver, Optional<String> node) {
    uses.add(new Use(driver, node));
  }

  private void tick() {
    try {
      long now = System.nanoTime();
      if (outdated.getAndSet(false) || now - nextSurvey >= 0) {
        nextSurvey = now + timing.patience().toNanos();
        survey(now);
        nextSurvey = now + timing.roomPoll().toNanos();
      }
      List<Probe> all = probes.values().stream().flatMap(List::stream).toList();
      for (Use use : List.copyOf(uses)) {
        uses.remove(use);
        all.forEach(probe -> probe.wanted |= affects(use, probe.question));
      }
      if (retryNodes.getAndSet(false)) {
        all.stream()
            .filter(probe -> probe.failures > 0 && probe.question.site().node().isPresent())
            .forEach(probe -> probe.due = probe.rested);
      }
      all.forEach(probe -> giveUpWaiting(probe, now));
      all.stream()
          .filter(probe -> isDue(probe, now))
          .sorted(
              Comparator.<Probe, Boolean>comparing(probe -> probe.failures > 0)
                  .thenComparingLong(probe -> probe.due - now))
          .forEach(this::beginIfLaneIsFree);
      share();
    } catch (StorageException e) {
      // The rest of the controller reports an API server that does not answer.
      LOG.debug("cannot look for room: {}", EventRecorder.forOperator(e));
    } catch (RuntimeException e) {
      LOG.atLevel(clock.isShutdown() ? Level.DEBUG : Level.ERROR)
          .log("looking for room failed unexpectedly", e);
    }
  }

  /** Makes a probe for each site of each class, and keeps those that exist. */
  private void survey(long now) {
    Map<RoomQuestion, Probe> old = new HashMap<>();
    probes.values().forEach(ofClass -> ofClass.forEach(probe -> old.put(probe.question, probe)));
    Map<String, List<Probe>> fresh = new HashMap<>();
    for (ClassObject storageClass : context.state().classes.all()) {
      questions(storageClass)
          .ifPresent(
              questions ->
                  fresh.put(
                      storageClass.name(),
                      questions.stream()
                          .map(one -> old.containsKey(one) ? old.remove(one) : new Probe(one, now))
                          .toList()));
    }
    for (Probe probe : old.values()) {
      probe.dropped = true;
      metrics.forget(probe);
      health.forget(probe.question.backEnd());
    }
    changedClasses.addAll(probes.keySet());
    changedClasses.addAll(fresh.keySet());
    probes = fresh;
  }

  private Optional<List<RoomQuestion>> questions(ClassObject storageClass) {
    String provisioner = storageClass.provisioner();
    if (!context.serves(provisioner) && !takeOver.covers(provisioner)) {
      return Optional.empty();
    }
    Optional<PluginStatus> found =
        context
            .runtime()
            .findPlugin(provisioner)
            .filter(
                plugin -> reportsRoom(plugin) || plugin.capabilities().contains(Capability.LIST));
    if (found.isEmpty() || (takeOver.covers(provisioner) && takeOver.hasEnded(provisioner))) {
      return Optional.empty();
    }
    PluginStatus plugin = found.get();
    String driver = plugin.info().driverName();
    return sites
        .of(storageClass, plugin)
        .map(
            all ->
                all.stream()
                    .map(
                        site ->
                            new RoomQuestion(
                                storageClass, plugin.id(), driver, site, reportsRoom(plugin)))
                    .toList());
  }

  /** Returns the plugin of this name, if it can tell its room. */
  static Optional<PluginStatus> reporter(ReconcileContext context, String name) {
    return context.runtime().findPlugin(name).filter(RoomPoller::reportsRoom);
  }

  private static boolean reportsRoom(PluginStatus plugin) {
    return plugin.capabilities().contains(Capability.REPORT_CAPACITY);
  }

  /** A class that only feeds the metrics waits for the timer. */
  private static boolean affects(Use use, RoomQuestion question) {
    Optional<String> node = question.site().node();
    return question.reportsRoom()
        && use.driver().equals(question.driver())
        && (node.isPresent()
            ? use.node().isEmpty() || use.node().equals(node)
            : question.storageClass().waitsForConsumer());
  }

  private boolean isDue(Probe probe, long now) {
    return !running.contains(probe)
        && (now - probe.due >= 0
            || (probe.wanted && probe.failures == 0 && now - probe.rested >= 0));
  }

  private void giveUpWaiting(Probe probe, long now) {
    if (probe.reading.outcome() == Outcome.PENDING
        && now - probe.began > timing.patience().toNanos()) {
      show(probe, Reading.of(probe.question.site(), Outcome.LATE));
    }
  }

  private void beginIfLaneIsFree(Probe probe) {
    Lane lane = probe.lane();
    if (running.stream().filter(other -> other.lane() == lane).count() >= lane.width) {
      return;
    }
    running.add(probe);
    probe.wanted = false;
    probe.began = System.nanoTime();
    Future<?> unused =
        CompletableFuture.supplyAsync(() -> probe.question.ask(context), askers)
            .thenAcceptAsync(answer -> end(probe, answer), clock);
  }

  private void end(Probe probe, Answer answer) {
    long now = System.nanoTime();
    running.remove(probe);
    probe.failures = answer.hasFailed() ? probe.failures + 1 : 0;
    probe.rested = now + Math.max(timing.firstRetry().toNanos(), 4 * (now - probe.began));
    probe.due = now + pause(probe.failures, answer.timedOut()).toNanos();
    if (!probe.dropped) {
      answer.failure().ifPresent(failure -> log(probe, failure));
      show(probe, answer.reading());
      health.report(probe.question.backEnd(), answer.failure());
    }
  }

  private static void log(Probe probe, StorageException failure) {
    LOG.atLevel(probe.failures == 1 ? Level.INFO : Level.DEBUG)
        .log(
            "the room of class {}{} is not known: {}",
            probe.question.storageClass().name(),
            probe.question.site().where(),
            EventRecorder.forOperator(failure));
  }

  /** A call that hangs may keep its thread for good, so such a back end is asked ever less. */
  private Duration pause(int failures, boolean timedOut) {
    Duration backOff = timing.backOff(timing.patience(), failures);
    return failures > 0 && (timedOut || backOff.compareTo(timing.roomPoll()) < 0)
        ? backOff
        : timing.roomPoll();
  }

  private void show(Probe probe, Reading reading) {
    RoomQuestion question = probe.question;
    if (reading.improvesOn(probe.reading)) {
      improvedClasses.add(question.storageClass().name());
    }
    probe.reading = reading;
    metrics.report(
        probe,
        question.plugin(),
        question.site().node().orElse(""),
        reading.rooms().stream().map(Room::pool).toList());
    changedClasses.add(question.storageClass().name());
  }

  private void share() {
    PolledRooms rooms = context.state().rooms;
    for (String name : changedClasses) {
      List<Probe> ofClass = probes.get(name);
      if (ofClass == null || !reportsRoom(name)) {
        rooms.remove(name);
      } else {
        rooms.put(name, ofClass.stream().map(probe -> probe.reading).toList());
      }
    }
    if (!changedClasses.isEmpty()) {
      changedClasses.clear();
      roomsChanged.run();
    }
    tellOfImprovements();
  }

  /** A class with many nodes gains room somewhere all the time, so each is told only so often. */
  private void tellOfImprovements() {
    long now = System.nanoTime();
    toldAt.values().removeIf(time -> now - time > timing.memory().toNanos());
    for (String name : List.copyOf(improvedClasses)) {
      if (toldAt.putIfAbsent(name, now) == null) {
        improvedClasses.remove(name);
        classImproved.accept(name);
      }
    }
  }

  private boolean reportsRoom(String className) {
    return context
        .state()
        .classes
        .find(className)
        .flatMap(found -> reporter(context, found.provisioner()))
        .isPresent();
  }

  @Override
  public synchronized void close() {
    clock.shutdownNow();
    askers.shutdownNow();
    metrics.close();
    health.close();
  }
}
