package io.davit.core.internal.nodecalls;

import java.time.Duration;

/**
 * How a process calls the agents.
 *
 * @param namespace the controller's, which the agents watch
 * @param pickUp how long an agent may take to show that it has seen a call
 */
public record CallerSettings(String namespace, boolean isController, Duration pickUp) {
  /** Returns the settings of an operator's command. */
  public static CallerSettings ofTool(String namespace) {
    return new CallerSettings(namespace, false, Duration.ofSeconds(10));
  }

  String role() {
    return isController ? "controller" : "audit";
  }

  /** Returns how often an agent shows that it is still at work. */
  Duration beat() {
    return pickUp.dividedBy(2);
  }

  /** Returns the silence that ends a call once it is under way, when more is lost by ending it. */
  Duration longestSilence() {
    return pickUp.multipliedBy(3);
  }
}
