package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.function.Function;
import java.util.stream.Stream;

/** A home that lasts for one command, so that merely asking plugins leaves nothing behind. */
final class ScratchHome implements AutoCloseable {
  final Path path;

  ScratchHome() {
    try {
      path = Files.createTempDirectory("davit-");
    } catch (IOException e) {
      throw ErrorKind.FAILED.error("cannot make a temporary directory: %s", e).withCause(e);
    }
  }

  /** Asks a runtime that has the command's plugins. Nothing may be mounted through it. */
  static <T> T ask(DavitCommand davit, Function<Davit, T> question) {
    DavitBuilder builder = davit.builder();
    try (ScratchHome home = new ScratchHome();
        Davit runtime = builder.home(home.path).build()) {
      return question.apply(runtime);
    }
  }

  @Override
  public void close() {
    try (Stream<Path> files = Files.walk(path)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
