package io.davit.core.internal.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Files that only their owner can read, and that a crash leaves either old or new. */
public final class PrivateFiles {
  private static final String PARTIAL_SUFFIX = ".partial";

  private PrivateFiles() {}

  public static Path createDirectories(Path directory) {
    try {
      if (!Files.isDirectory(directory)) {
        Files.createDirectories(
            directory,
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      }
      return directory;
    } catch (IOException e) {
      throw failure("create", directory, e);
    }
  }

  /** Creates an empty file, unless there is one of this name. */
  public static void create(Path file) {
    try {
      Files.createFile(
          file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    } catch (IOException e) {
      if (!Files.exists(file)) {
        throw failure("create", file, e);
      }
    }
  }

  public static void write(Path file, byte[] content) {
    Path directory = createDirectories(requireNonNull(file.getParent()));
    try {
      Path partial = Files.createTempFile(directory, ".", PARTIAL_SUFFIX);
      try {
        try (FileOutputStream out = new FileOutputStream(partial.toFile())) {
          out.write(content);
          out.getFD().sync();
        }
        Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(partial);
      }
      sync(directory);
    } catch (IOException e) {
      throw failure("write", file, e);
    }
  }

  /** Gives a finished file its name, once its content is on the disk. */
  public static void replace(Path file, Path finished) {
    try {
      sync(finished);
      Files.move(finished, file, StandardCopyOption.ATOMIC_MOVE);
      sync(requireNonNull(file.getParent()));
    } catch (IOException e) {
      throw failure("write", file, e);
    }
  }

  /** Waits until a file's content, or a folder's entries, are on the disk. */
  public static void sync(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path)) {
      channel.force(true);
    }
  }

  public static Optional<byte[]> read(Path file) {
    try {
      return Optional.of(Files.readAllBytes(file));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    } catch (IOException e) {
      throw failure("read", file, e);
    }
  }

  public static Optional<String> readText(Path file) {
    return read(file).map(bytes -> new String(bytes, UTF_8).strip());
  }

  public static void delete(Path file) {
    try {
      Files.deleteIfExists(file);
    } catch (IOException e) {
      throw failure("remove", file, e);
    }
  }

  /** Returns a folder's entries in order, without hidden ones; none if it does not exist. */
  public static List<Path> list(Path directory) {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.filter(entry -> !name(entry).startsWith(".")).sorted().toList();
    } catch (NoSuchFileException e) {
      return List.of();
    } catch (IOException e) {
      throw failure("list", directory, e);
    }
  }

  /** Spells an absolute path as the kernel does: with links resolved, as far as it exists. */
  public static Path withoutLinks(Path path) {
    Path existing = path;
    while (!Files.exists(existing)) {
      existing = requireNonNull(existing.getParent());
    }
    try {
      return existing.toRealPath().resolve(existing.relativize(path));
    } catch (IOException e) {
      throw failure("resolve", existing, e);
    }
  }

  public static String name(Path path) {
    return String.valueOf(path.getFileName());
  }

  /** Gives a file error its kind, and a message that says more than the path. */
  public static StorageException failure(String verb, Path path, IOException cause) {
    String reason = cause instanceof FileSystemException e ? e.getReason() : cause.getMessage();
    ErrorKind kind = ErrorKind.FAILED;
    if (cause instanceof AccessDeniedException) {
      kind = ErrorKind.DENIED;
      reason = "permission denied";
    } else if (cause instanceof NoSuchFileException) {
      reason = cause.getMessage() + " does not exist";
    } else if (cause instanceof FileAlreadyExistsException
        || cause instanceof java.nio.file.NotDirectoryException) {
      reason = cause.getMessage() + " is not a directory";
    } else if (reason != null && reason.matches(".*(No space left|quota exceeded).*")) {
      kind = ErrorKind.NO_ROOM;
    }
    return kind.error("cannot %s %s: %s", verb, path, reason == null ? cause : reason)
        .withCause(cause);
  }
}
