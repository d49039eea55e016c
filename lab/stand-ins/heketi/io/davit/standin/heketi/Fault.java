package io.davit.standin.heketi;

import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;

/** Something that goes wrong with the next matching request. */
public final class Fault {
  enum Effect {
    ANSWER,
    LOSE_REQUEST,
    LOSE_ANSWER,
    ENDLESS,
    HANG
  }

  private final Pattern line;
  private final Effect effect;
  private final Reply reply;
  private final AtomicInteger left = new AtomicInteger(1);

  private Fault(String line, Effect effect, Reply reply) {
    this.line = Pattern.compile(line);
    this.effect = effect;
    this.reply = reply;
  }

  /**
   * Answers without doing the work.
   *
   * @param line a regular expression for the whole of {@code METHOD PATH}
   */
  public static Fault answer(String line, int status, String body) {
    return new Fault(line, Effect.ANSWER, new Reply(status, Map.of(), body));
  }

  /** Answers with a {@code Location} header, without doing the work. */
  public static Fault redirect(String line, int status, String location) {
    return new Fault(line, Effect.ANSWER, Reply.located(status, location));
  }

  /** Closes the connection without doing the work. */
  public static Fault loseRequest(String line) {
    return new Fault(line, Effect.LOSE_REQUEST, null);
  }

  /** Does the work, then closes the connection. */
  public static Fault loseAnswer(String line) {
    return new Fault(line, Effect.LOSE_ANSWER, null);
  }

  /** Sends a body that never ends. */
  public static Fault endless(String line) {
    return new Fault(line, Effect.ENDLESS, null);
  }

  /** Keeps the connection open and says nothing. */
  public static Fault hang(String line) {
    return new Fault(line, Effect.HANG, null);
  }

  /** Applies the fault to this many requests rather than one. */
  public Fault times(int count) {
    left.set(count);
    return this;
  }

  boolean strikes(String requestLine) {
    return line.matcher(requestLine).matches() && left.getAndUpdate(n -> Math.max(0, n - 1)) > 0;
  }

  Effect effect() {
    return effect;
  }

  Reply reply() {
    return reply;
  }
}
