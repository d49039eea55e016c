package io.davit.core.internal.lifecycle;

import io.davit.api.Names;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Recognises a volume's name in what a back end calls it. */
public final class NameMatch {
  private NameMatch() {}

  /** Returns whether a handle or a back end's name is the name, perhaps after a prefix. */
  public static boolean endsWith(String text, String name) {
    return Stream.of(name, Names.safe(name, 63))
        .anyMatch(form -> text.matches("(?s)(.*[^A-Za-z0-9])?" + Pattern.quote(form)));
  }
}
