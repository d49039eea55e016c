package io.davit.core.internal.controller;

import io.davit.api.CopyInProgressException;
import io.davit.core.Intent;
import io.davit.core.internal.cluster.IntentData;
import io.davit.core.internal.lifecycle.Creation;
import io.davit.core.internal.lifecycle.IntentRunner;
import io.davit.core.internal.lifecycle.OpenIntent;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** One intent's ConfigMap, of a volume or of a snapshot, while a reconciler is working on it. */
abstract class ClusterIntent<S extends IntentData<S>> implements OpenIntent {
  final ReconcileContext context;
  final IntentEntry entry;
  private final IntentStore<S, ?> store;
  private S stored;
  private String version;

  /** Whether the back end has finished or abandoned it, and so has let go of its source. */
  private volatile boolean settled;

  ClusterIntent(
      ReconcileContext context,
      IntentStore<S, ?> store,
      IntentEntry entry,
      S stored,
      String version) {
    this.context = context;
    this.store = store;
    this.entry = entry;
    this.stored = stored;
    this.version = version;
  }

  /** Returns what looks for writers of its source, if that is a volume. */
  abstract Optional<VolumeWriters> writers();

  /** Returns why somebody may be using what it has made. */
  abstract Optional<String> possibleUser();

  /** Fails if an agent may have begun it, and this controller calls none. */
  abstract void requireReach();

  /** Notes the node that its calls go to, if an agent runs them. */
  final void runsOn(Optional<String> node, String plugin) {
    entry.agent =
        node.filter(any -> context.agents().filter(view -> view.isNodeLocal(plugin)).isPresent())
            .map(name -> new IntentEntry.Agent(name, plugin));
  }

  @Override
  public final Optional<String> reasonToKeep() {
    return possibleUser()
        .or(
            () ->
                entry.agent.flatMap(
                    agent -> context.agents().orElseThrow().nodes().writeOff(agent.node())));
  }

  final synchronized S stored() {
    return stored;
  }

  @Override
  public final Map<String, String> choices() {
    return stored().choices();
  }

  @Override
  public final synchronized void remember(String key, String value) {
    Map<String, String> more = new TreeMap<>(stored.choices());
    more.put(key, value);
    save(stored.with(more, stored.abandoned()));
  }

  @Override
  public final boolean isAbandoning() {
    return stored().abandoned();
  }

  @Override
  public final synchronized void markAbandoning() {
    save(stored.with(stored.choices(), true));
  }

  /** Writes nothing: a new leader assumes that every inherited intent had a try under way. */
  @Override
  public final void beforeTry() {}

  @Override
  public final void afterFailure(boolean answered) {
    if (!answered) {
      entry.doubt(context.settings().timing().doubt());
    }
  }

  @Override
  public final Duration inDoubtFor() {
    return entry.inDoubtFor();
  }

  /** A long copy asks at each poll, so the watch on pods answers between its start and its end. */
  @Override
  public final Optional<String> writerOfSource() {
    entry.trustedTheWatch =
        entry.isCopying()
            && context.settings().watchPods()
            && context.state().pods.start().isDone();
    return writers().flatMap(writers -> writers.any(entry.trustedTheWatch));
  }

  /** Returns a runner that does not call a copy finished on the word of a watch, which may lag. */
  final <R> IntentRunner<R> runner(Creation<R> creation) {
    return new IntentRunner<>(
        this,
        new Creation<R>() {
          @Override
          public R create(Intent intent) {
            requireReach();
            R made = creation.create(intent);
            settled = true;
            if (entry.trustedTheWatch) {
              writers().ifPresent(VolumeWriters::requireNone);
              entry.trustedTheWatch = false;
            }
            return made;
          }

          @Override
          public void abandon(Intent intent) {
            requireReach();
            creation.abandon(intent);
            settled = true;
          }
        });
  }

  /**
   * An intent that is kept still holds its source. That hold goes before the ConfigMap, the only
   * way back to it after a crash, and after the mark, since a copy that went on without its hold
   * might mix two points in time.
   */
  @Override
  public final void end() {
    String name = stored().name();
    boolean heldOnNode = !settled && entry.agent.isPresent() && entry.mayHaveSource();
    if (heldOnNode || store.holdsItsSource(name)) {
      markAbandoning();
      store.releaseOnNode(context, name);
      store.releaseSource(name);
    }
    store.remove(name);
  }

  /** Tells how far a copy has come, now and then, and returns when to go on with it. */
  final Requeue poll(EventRecorder.Subject subject, String reason, CopyInProgressException copy) {
    Timing timing = context.settings().timing();
    if (entry.takeTurnToReport(timing)) {
      context.events().note(subject, reason, copy.getMessage());
    }
    return Requeue.after(timing.firstRetry());
  }

  private void save(S changed) {
    if (!changed.equals(stored)) {
      version = store.update(changed, version);
      stored = changed;
    }
  }
}
