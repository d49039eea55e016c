package io.davit.plugins.azurefile.copy;

import io.davit.api.ErrorKind;
import io.davit.plugins.azurefile.model.TreeCopier;
import io.davit.plugins.azurefile.model.TreeCopier.Entry;
import io.davit.plugins.azurefile.model.TreeCopier.Page;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The walk's place in one directory: a listing's marker, and how many entries after it are behind.
 * That stays true between calls, because a snapshot never changes.
 */
final class Level {
  final String name;
  String marker;
  int passed;
  private @Nullable Page page;

  Level(String name, String marker, int passed) {
    this.name = name;
    this.marker = marker;
    this.passed = passed;
  }

  /** Returns the first entry that has not been passed, if there is one. */
  Optional<Entry> peek(TreeCopier copier, String path) {
    while (true) {
      if (page == null) {
        page = copier.list(path, marker);
      }
      if (passed < page.entries().size()) {
        return Optional.of(page.entries().get(passed));
      }
      if (page.next().isEmpty()) {
        return Optional.empty();
      }
      if (page.next().equals(marker)) {
        throw ErrorKind.UNAVAILABLE.error("Azure's listing of a directory does not end");
      }
      // Azure may cut a page shorter than it did for an earlier call.
      passed -= page.entries().size();
      marker = page.next();
      page = null;
    }
  }
}
