package io.davit.core.internal.controller;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** What the leader keeps in memory of one intent. */
final class IntentEntry {
  final String backEnd;

  /** The handle of the volume or snapshot that it copies; empty text if it has no source. */
  final String sourceHandle;

  /** What it is for, such as "claim team/data". */
  final String description;

  /** False if the intent could not be read or was another installation's. */
  final boolean usable;

  /** Whether it may copy anything, since its source could not be read. */
  final boolean sourceUnknown;

  volatile String uid = "";

  /** When it was first stored, perhaps by an earlier leader. */
  volatile Instant began = Instant.now();

  /** Whether the last look for writers of its source has trusted the watch on pods. */
  volatile boolean trustedTheWatch;

  /** Where its calls go, if an agent runs them; known once it has been opened. */
  volatile Optional<Agent> agent = Optional.empty();

  private volatile Optional<String> nodeQueue = Optional.empty();
  private volatile long inDoubtUntil = System.nanoTime();
  private int progressReports;
  private long nextReportAt = System.nanoTime();

  record Agent(String node, String plugin) {}

  IntentEntry(String backEnd, String sourceHandle, String description) {
    this(backEnd, sourceHandle, description, true, false);
  }

  private IntentEntry(
      String backEnd,
      String sourceHandle,
      String description,
      boolean usable,
      boolean sourceUnknown) {
    this.backEnd = backEnd;
    this.sourceHandle = sourceHandle;
    this.description = description;
    this.usable = usable;
    this.sourceUnknown = sourceUnknown;
  }

  static IntentEntry unreadable(String place, boolean mayHaveSource) {
    String description = place + " (an intent that cannot be read, and so may copy anything)";
    return new IntentEntry("", "", description, false, mayHaveSource);
  }

  static IntentEntry foreign(String place, String sourceHandle) {
    String description = place + " (an intent of another installation)";
    return new IntentEntry("", sourceHandle, description, false, false);
  }

  boolean mayHaveSource() {
    return sourceUnknown || !sourceHandle.isEmpty();
  }

  boolean mayCopy(String handle) {
    return sourceUnknown || (mayHaveSource() && sourceHandle.equals(handle));
  }

  /** Returns true once, if its calls go to a node: they must wait in that node's queue. */
  boolean moveToItsNode() {
    boolean moves = nodeQueue.isEmpty() && agent.isPresent();
    nodeQueue = agent.map(its -> WorkQueue.onNode(backEnd, its.node()));
    return moves;
  }

  Optional<String> nodeQueue() {
    return nodeQueue;
  }

  void doubt(Duration time) {
    inDoubtUntil = System.nanoTime() + time.toNanos();
  }

  Duration inDoubtFor() {
    return Duration.ofNanos(Math.max(0, inDoubtUntil - System.nanoTime()));
  }

  /** Returns whether a try has said that its copy is in progress. */
  synchronized boolean isCopying() {
    return progressReports > 0;
  }

  /** Returns whether to report progress now. Each report is an event, so they grow rarer. */
  synchronized boolean takeTurnToReport(Timing timing) {
    if (System.nanoTime() - nextReportAt < 0) {
      return false;
    }
    progressReports++;
    nextReportAt = System.nanoTime() + timing.progressPause(progressReports).toNanos();
    return true;
  }
}
