package io.davit.core.internal.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.Optional;

/**
 * The file {@code HOME/expected}, which outlives a lost catalog. It is empty until the catalog has
 * held something, and then names it. A home that only release 0.1.0 has used lacks it.
 */
public final class HomeMark {
  private final Path file;

  public HomeMark(Path home) {
    file = home.resolve("expected");
  }

  public Path file() {
    return file;
  }

  /** Returns whether the home must have a catalog; empty if it has no mark. */
  public Optional<Boolean> expectsCatalog() {
    return PrivateFiles.readText(file).map(text -> !text.isEmpty());
  }

  /** Marks the home as expecting nothing, unless it has a mark. */
  public void create() {
    PrivateFiles.create(file);
  }

  public void expect(Path catalog) {
    PrivateFiles.write(file, (PrivateFiles.name(catalog) + "\n").getBytes(UTF_8));
  }
}
