package io.davit.standin.azure;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.Map;

/** Resource Manager's request limits, and the pauses that clients have been told to keep. */
final class Throttling {
  private enum Budget {
    LISTS(100, Duration.ofMinutes(5)),
    READS(800, Duration.ofMinutes(5)),
    WRITES(1200, Duration.ofHours(1)),
    WRITES_AT_ONCE(10, Duration.ofSeconds(1));

    final int requests;
    final Duration window;

    Budget(int requests, Duration window) {
      this.requests = requests;
      this.window = window;
    }
  }

  private final Map<Budget, Deque<Instant>> spent = new EnumMap<>(Budget.class);
  private final Map<Call, Instant> pausedUntil = new EnumMap<>(Call.class);
  private final Habits habits;
  private boolean limited = true;

  Throttling(Habits habits) {
    this.habits = habits;
  }

  synchronized void liftLimits() {
    limited = false;
  }

  synchronized Refusal pause(Call call, int seconds) {
    pausedUntil.put(call, Instant.now().plusSeconds(seconds));
    return new Refusal(429, "TooManyRequests", seconds);
  }

  synchronized void checkPause(Call call) {
    refuseBefore(pausedUntil.getOrDefault(call, Instant.MIN));
  }

  synchronized void charge(Call call) {
    Budget budget =
        switch (call) {
          case LIST_ACCOUNTS, LIST_KEYS -> Budget.LISTS;
          case GET_ACCOUNT, POLL_CREATION, GET_SHARE, GET_SNAPSHOT, LIST_SHARES -> Budget.READS;
          default -> Budget.WRITES;
        };
    if (budget == Budget.WRITES && habits.limitsWritesPerSecond) {
      spend(Budget.WRITES_AT_ONCE);
    }
    spend(budget);
  }

  private void spend(Budget budget) {
    Deque<Instant> times = spent.computeIfAbsent(budget, unused -> new ArrayDeque<>());
    if (limited && times.size() >= budget.requests) {
      refuseBefore(times.getFirst().plus(budget.window));
      times.removeFirst();
    }
    times.addLast(Instant.now());
  }

  private static void refuseBefore(Instant time) {
    Instant now = Instant.now();
    if (now.isBefore(time)) {
      throw new Refusal(429, "TooManyRequests", Duration.between(now, time).toSeconds() + 1);
    }
  }
}
