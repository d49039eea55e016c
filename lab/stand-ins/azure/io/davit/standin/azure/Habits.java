package io.davit.standin.azure;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Behaviour that differs among Azure's clouds and subscriptions, or that its documents leave open.
 */
public final class Habits {
  /** How the reply to an account's creation says where to poll. */
  public enum Polling {
    LOCATION,
    LOCATION_ON_ANOTHER_HOST,
    ASYNC_OPERATION
  }

  public volatile Polling polling = Polling.LOCATION;

  /** Whether Resource Manager merges new metadata into a share's old, instead of replacing it. */
  public volatile boolean mergesMetadata;

  /** Whether a policy turns {@code allowSharedKeyAccess} off in each new account. */
  public volatile boolean policyTurnsKeysOff;

  /** Whether RA-GRS and RA-GZRS accounts can have large file shares. */
  public volatile boolean largeSharesWithReadAccess;

  /** Whether the limit of 10 writes a second holds. It makes the number of requests vary. */
  public volatile boolean limitsWritesPerSecond;

  public volatile String newestFilesApi = "2026-02-06";

  /** At which look a file's copy ends; 0 for at once, which one across accounts never does. */
  public volatile int pollsPerCopy;

  /** How the next pending copies end, {@code failed} or {@code aborted}; all others succeed. */
  public final Queue<String> copyEndings = new ConcurrentLinkedQueue<>();

  /** Whether the accounts' firewalls keep clients from the Files API. */
  public volatile boolean firewall;

  Habits() {}
}
