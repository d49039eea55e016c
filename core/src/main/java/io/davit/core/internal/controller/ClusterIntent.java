package io.davit.core.internal.controller;

import io.davit.api.CopyInProgressException;
import io.davit.core.internal.lifecycle.OpenIntent;
import io.davit.core.internal.node.CopyHolds;
import java.time.Duration;

/** What the intents of volumes and of snapshots have in common. */
abstract class ClusterIntent implements OpenIntent {
  final ReconcileContext context;
  final IntentEntry entry;

  ClusterIntent(ReconcileContext context, IntentEntry entry) {
    this.context = context;
    this.entry = entry;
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

  /**
   * Lets the source be written again, which an intent that is kept has not done. Call it after the
   * intent has gone: a copy that could go on without its hold might mix two points in time.
   */
  final void releaseHold(String key) {
    new CopyHolds(context.runtime().home()).release(key);
  }

  /** Tells how far a copy has come, now and then, and returns when to go on with it. */
  final Requeue poll(EventRecorder.Subject subject, String reason, CopyInProgressException copy) {
    Timing timing = context.settings().timing();
    if (entry.takeTurnToReport(timing)) {
      context.events().note(subject, reason, copy.getMessage());
    }
    return Requeue.after(timing.firstRetry());
  }
}
