package io.davit.core.internal.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.Parameter;
import io.davit.api.StorageException;
import io.davit.api.host.Host;
import io.davit.api.host.HostFiles;
import jakarta.inject.Inject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

/** The directories that classes name: which are allowed, which are there, and which are in use. */
record LocalPaths(Host host, HostFiles files) {
  private static final String MARK = ".davit-pool";

  static final Parameter<Path> PATH =
      Parameter.of("path", "absolute path", LocalPaths::parse)
          .withHelp(
              "A directory for the volumes, as on a disk of their own. It must hold a file named "
                  + MARK
                  + ". Without it they are kept in the home.");

  @Inject
  LocalPaths {}

  static Path parse(String text) {
    if (!text.startsWith("/") || !text.matches("\\P{Cntrl}*") || (text + "/").contains("/../")) {
      throw ErrorKind.INVALID.error(
          "\"%s\" is not an absolute path without \"..\", such as /mnt/fast", text);
    }
    return Path.of(text).normalize();
  }

  /** Looks at no disk, since a controller has none of them. */
  void requireAllowed(Path path) {
    host.localRoots()
        .filter(roots -> roots.stream().noneMatch(path::startsWith))
        .ifPresent(
            roots -> {
              throw outside("the path " + path + " is", roots);
            });
  }

  /** Fails if links lead from a file, which need not exist, to outside the roots. */
  void requireConfined(Path file) {
    host.localRoots()
        .ifPresent(
            roots -> {
              Path real = real(file);
              // Only the file's own roots are looked at, as another may be on a disk that hangs.
              if (roots.stream()
                  .filter(file::startsWith)
                  .map(this::real)
                  .noneMatch(real::startsWith)) {
                throw outside(file + " leads to " + real + ", which is", roots);
              }
            });
  }

  /** Fails unless the path is allowed and its disk is there. */
  void requireUsable(Path path) {
    requireAllowed(path);
    requireConfined(path);
    if (!Files.isDirectory(path) || files.read(path.resolve(MARK)).isEmpty()) {
      throw ErrorKind.UNAVAILABLE.error(
          "there is no %s on %s: mount the disk or, for a new pool, create that file",
          path.resolve(MARK), host.nodeName());
    }
  }

  /** Notes a path before its first volume, so that its promises count in its pool. */
  void remember(Path path) {
    String real = real(path).toString();
    Path note = notes().resolve(Names.digest(real, 12));
    if (!Files.exists(note)) {
      host.writeFile(note, real.getBytes(UTF_8));
    }
  }

  /** Returns, without links, the paths on which this home has made volumes. */
  List<Path> known() {
    return files.list(notes()).stream()
        .flatMap(note -> files.read(note).stream())
        .map(content -> Path.of(new String(content, UTF_8)))
        .toList();
  }

  /** Returns a file's path without links, as far as it exists. */
  Path real(Path file) {
    Path existing = existing(file);
    try {
      return existing.toRealPath().resolve(existing.relativize(file));
    } catch (IOException e) {
      throw files.failure("read", file, e);
    }
  }

  /** Returns a file or, if it has yet to be made, the nearest directory above it. */
  static Path existing(Path file) {
    Path parent = file.getParent();
    return parent != null && !Files.exists(file) ? existing(parent) : file;
  }

  private Path notes() {
    return host.directory().resolve("paths");
  }

  private static StorageException outside(String what, List<Path> roots) {
    return ErrorKind.INVALID.error(
        "%s not below a directory that --local-root allows: %s",
        what,
        roots.isEmpty()
            ? "there is none"
            : roots.stream().map(Path::toString).collect(Collectors.joining(", ")));
  }
}
