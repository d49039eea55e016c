package io.davit.core.internal.loading;

import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;

/** The forms in which PF4J packages a plugin. */
enum Packaging {
  JAR,
  ZIP,
  FOLDER;

  static final String CLASSES = "classes";
  static final String LIB = "lib";

  static Optional<Packaging> of(Path path) {
    if (Files.isDirectory(path)) {
      return Optional.of(FOLDER);
    }
    String name = PrivateFiles.name(path).toLowerCase(Locale.ROOT);
    if (name.endsWith(".jar")) {
      return Optional.of(JAR);
    }
    return name.endsWith(".zip") ? Optional.of(ZIP) : Optional.empty();
  }

  static boolean isJar(Path path) {
    return of(path).equals(Optional.of(JAR));
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
