package io.davit.core.internal.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.host.MountEntry;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads procfs and sysfs, whose files may vanish or be closed to us at any moment. */
final class KernelFiles {
  private KernelFiles() {}

  /** Returns where a kernel file system is mounted. A stand-in's mount table has none. */
  static Optional<Path> root(List<MountEntry> table, String type) {
    return table.stream()
        .filter(entry -> entry.type().equals(type) && entry.root().equals("/"))
        .map(MountEntry::target)
        .min(Comparator.comparingInt(Path::getNameCount));
  }

  static List<Path> processes(Optional<Path> proc) {
    return proc.stream()
        .flatMap(root -> list(root).stream())
        .filter(entry -> Character.isDigit(PrivateFiles.name(entry).charAt(0)))
        .toList();
  }

  static Optional<String> text(Path file) {
    try {
      return Optional.of(new String(Files.readAllBytes(file), UTF_8).strip());
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  static String link(Path link) {
    try {
      return Files.readSymbolicLink(link).toString();
    } catch (IOException e) {
      return "";
    }
  }

  static List<Path> list(Path folder) {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.toList();
    } catch (IOException | UncheckedIOException e) {
      return List.of();
    }
  }
}
