package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.core.claims.InputException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;

/** The kinds of object that {@code get} and {@code delete} take, under kubectl's words too. */
enum Kind {
  CLAIM("claim claims pvc", "persistentvolumeclaim persistentvolumeclaims"),
  VOLUME("volume volumes pv", "persistentvolume persistentvolumes"),
  CLASS("class classes sc", "storageclass storageclasses"),
  SNAPSHOT("snapshot snapshots vs", "volumesnapshot volumesnapshots"),
  SNAPSHOTCLASS(
      "snapshotclass snapshotclasses vsclass",
      "volumesnapshotclass volumesnapshotclasses vsclasses"),
  SECRET("secret secrets", ""),
  ENDPOINTS("endpoints", "ep");

  private final String offered;
  private final String understood;

  /** Takes the words that completion and errors offer, and those that are merely understood. */
  Kind(String offered, String understood) {
    this.offered = offered;
    this.understood = understood;
  }

  /** Reads a kind; {@code others} are the command's other words, for the error to name. */
  static Kind parse(String word, String... others) {
    String lower = word.toLowerCase(Locale.ROOT);
    for (Kind kind : values()) {
      if (split(kind.offered).contains(lower) || split(kind.understood).contains(lower)) {
        return kind;
      }
    }
    List<String> known = words();
    known.addAll(List.of(others));
    throw new InputException(ErrorKind.INVALID, UnknownWord.message("kind", word, known));
  }

  static List<String> words() {
    List<String> words = new ArrayList<>();
    for (Kind kind : values()) {
      words.addAll(split(kind.offered));
    }
    return words;
  }

  private static List<String> split(String words) {
    return words.isEmpty() ? List.of() : List.of(words.split(" "));
  }

  boolean isNamespaced() {
    return this != CLASS && this != SNAPSHOTCLASS && this != VOLUME;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** The candidates for completion. */
  static final class Words implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return words().iterator();
    }
  }
}
