package io.davit.core.internal.calls;

import java.util.Optional;

/** What a call is about, as its events tell it. */
public record Subject(String text, Optional<String> volumeName) {
  public static Subject volume(String name) {
    return new Subject(name, Optional.of(name));
  }

  /** Returns a subject that belongs to no known volume, such as a plugin or a class. */
  public static Subject other(String text) {
    return new Subject(text, Optional.empty());
  }
}
