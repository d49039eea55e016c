package io.davit.core.internal.host;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Secret;
import io.davit.api.SecretData;
import io.davit.api.StorageException;
import io.davit.api.internal.Masking;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** One call's deadline, its notices and progress, and the secrets that it has seen. */
public final class CallScope {
  private static final Pattern NAMELESS = Pattern.compile("the Secret('s| has) ");

  /** Secrets also hold names, which an error must be able to mention. */
  private static final Pattern NAME_KEY =
      Pattern.compile("(?i).*(name|name_in|user|hostkey|[-_.]id|clientid|tenantid)");

  /** Masking anything shorter would garble messages, and give the value away by doing so. */
  private static final int SHORTEST_MASKED = 4;

  private final Duration timeout;
  private final long deadline;
  private final Consumer<String> notices;
  private final Consumer<Step> progress;
  private final Set<Secret> secrets = ConcurrentHashMap.newKeySet();
  private final Set<ObjectRef> secretsRead = ConcurrentHashMap.newKeySet();

  // Used only on the call's own thread.
  private final RecentTable recentTable = new RecentTable();
  private boolean runningToTheEnd;
  private boolean interruptPending;

  /** A report of progress. */
  public record Step(String text, OptionalLong doneBytes, OptionalLong totalBytes) {}

  public CallScope(Duration timeout, Consumer<String> notices) {
    this(timeout, notices, step -> {});
  }

  public CallScope(Duration timeout, Consumer<String> notices, Consumer<Step> progress) {
    this.progress = progress;
    this.timeout = timeout;
    this.deadline = System.nanoTime() + timeout.toNanos();
    this.notices = notices;
  }

  public Duration remaining() {
    return Duration.ofNanos(Math.max(0, deadline - System.nanoTime()));
  }

  /** Returns the limit, or the time left if that is less. */
  public Duration within(Duration limit) {
    Duration left = remaining();
    return limit.compareTo(left) < 0 ? limit : left;
  }

  public void pause(Duration duration) {
    if (duration.compareTo(remaining()) >= 0) {
      throw timedOut();
    }
    try {
      TimeUnit.NANOSECONDS.sleep(duration.toNanos());
    } catch (InterruptedException e) {
      throw interrupted();
    }
  }

  /**
   * Runs work whose programs must not be cut short: not by the deadline, an interrupt or the end of
   * this process. The caller gets "outcome unknown" on time, and the call keeps its lock meanwhile.
   */
  public void runToTheEnd(Runnable work) {
    if (Thread.currentThread().isInterrupted()) {
      throw interrupted();
    }
    if (remaining().isZero()) {
      throw timedOut();
    }
    runningToTheEnd = true;
    try {
      work.run();
    } finally {
      runningToTheEnd = false;
      if (interruptPending) {
        Thread.currentThread().interrupt();
      }
    }
  }

  RecentTable recentTable() {
    return recentTable;
  }

  boolean isRunningToTheEnd() {
    return runningToTheEnd;
  }

  /** Notes an interrupt, which takes effect when {@link #runToTheEnd} returns. */
  void deferInterrupt() {
    interruptPending = true;
  }

  public StorageException timedOut() {
    return ErrorKind.OUTCOME_UNKNOWN.error("not finished within %s", describe(timeout));
  }

  /** Restores the thread's flag, which catching the exception has cleared. */
  public static StorageException interrupted() {
    Thread.currentThread().interrupt();
    return ErrorKind.OUTCOME_UNKNOWN.error("interrupted before it had finished");
  }

  public static String describe(Duration duration) {
    return duration.toMillis() < 2000 ? duration.toMillis() + " ms" : duration.toSeconds() + " s";
  }

  public void notice(String message) {
    notices.accept(mask(message));
  }

  public void progress(String step) {
    progress.accept(new Step(mask(step), OptionalLong.empty(), OptionalLong.empty()));
  }

  /** Figures that cannot be right are corrected, since a report must never fail its call. */
  public void progress(String step, long doneBytes, long totalBytes) {
    long done = Math.max(0, doneBytes);
    OptionalLong total =
        totalBytes > 0 ? OptionalLong.of(Math.max(done, totalBytes)) : OptionalLong.empty();
    progress.accept(new Step(mask(step), OptionalLong.of(done), total));
  }

  public SecretData saw(SecretData data) {
    data.entries()
        .forEach(
            (key, value) -> {
              if (!NAME_KEY.matcher(key).matches()) {
                saw(value);
              }
            });
    return data;
  }

  public void saw(Secret secret) {
    if (secret.reveal().strip().length() >= SHORTEST_MASKED) {
      secrets.add(secret);
    }
  }

  public Set<ObjectRef> secretsRead() {
    return secretsRead;
  }

  /** A Secret's entries come with no name, so an error about one can only say "the Secret". */
  public StorageException withSecretNamed(StorageException error) {
    String message = String.valueOf(error.getMessage());
    List<String> names = secretsRead.stream().map(ObjectRef::toString).sorted().toList();
    return !names.isEmpty()
            && NAMELESS.matcher(message).find()
            && names.stream().noneMatch(message::contains)
        ? error.in("Secret " + String.join(" or ", names))
        : error;
  }

  public String mask(String text) {
    return Masking.mask(text, secrets);
  }
}
