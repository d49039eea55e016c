package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.internal.Spelling;
import io.davit.core.claims.InputException;
import io.davit.core.internal.objects.Kind;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;

/** The words for kinds of object, as in kubectl. */
final class Kinds implements Iterable<String> {
  static Kind parse(String word, String... others) {
    for (Kind kind : Kind.values()) {
      if (kind.words().contains(word.toLowerCase(Locale.ROOT))) {
        return kind;
      }
    }
    List<String> known = new ArrayList<>();
    new Kinds().forEach(known::add);
    known.addAll(List.of(others));
    throw new InputException(ErrorKind.INVALID, Spelling.unknown("kind", word, known));
  }

  @Override
  public Iterator<String> iterator() {
    return List.of(
            "claim",
            "claims",
            "pvc",
            "volume",
            "volumes",
            "pv",
            "class",
            "classes",
            "sc",
            "secret",
            "secrets",
            "endpoints")
        .iterator();
  }
}
