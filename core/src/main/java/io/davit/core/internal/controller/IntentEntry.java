package io.davit.core.internal.controller;

import java.time.Duration;

/** What the leader keeps in memory of one intent. */
final class IntentEntry {
  final String backEnd;

  /** The handle of the volume or snapshot that it copies; empty text if it has no source. */
  final String sourceHandle;

  /** What it is for, such as "claim team/data". */
  final String description;

  volatile String uid = "";
  private volatile long inDoubtUntil = System.nanoTime();
  private int progressReports;
  private long nextReportAt = System.nanoTime();

  IntentEntry(String backEnd, String sourceHandle, String description) {
    this.backEnd = backEnd;
    this.sourceHandle = sourceHandle;
    this.description = description;
  }

  /** Returns the entry of an intent that cannot be read. */
  static IntentEntry unknown() {
    return new IntentEntry("", "", "");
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
