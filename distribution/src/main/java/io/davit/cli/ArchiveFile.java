package io.davit.cli;

import static java.util.Objects.requireNonNull;

import io.davit.api.ErrorKind;
import io.davit.core.claims.InputException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;

/**
 * An export's or a bundle's file. It is for its owner only, and gets its name once it is whole and
 * on disk.
 */
final class ArchiveFile implements AutoCloseable {
  private final Path file;
  private final Path folder;
  private final boolean replace;
  private final Path partial;
  private final FileChannel channel;

  ArchiveFile(Path wanted, boolean replace) throws IOException {
    this("-o", wanted, replace);
  }

  ArchiveFile(String option, Path wanted, boolean replace) throws IOException {
    file = wanted.toAbsolutePath();
    this.replace = replace;
    if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
      if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
        throw refusal(
            option,
            wanted
                + " is no regular file: name one"
                + (option.equals("-o") ? ", or redirect standard output" : ""));
      }
      if (!replace) {
        throw refusal(option, wanted + " exists: choose another name, or replace it with --force");
      }
    }
    folder = requireNonNull(file.getParent());
    if (!Files.isDirectory(folder) || !Files.isWritable(folder)) {
      throw refusal(option, folder + " is no directory that can be written");
    }
    partial = Files.createTempFile(folder, "davit-export-", ".partial");
    channel = FileChannel.open(partial, StandardOpenOption.WRITE);
  }

  FileChannel channel() {
    return channel;
  }

  void finish() throws IOException {
    channel.force(true);
    if (replace) {
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
    } else {
      // This form refuses a file that has appeared meanwhile.
      Files.move(partial, file);
    }
    try (FileChannel entries = FileChannel.open(folder)) {
      entries.force(true);
    }
  }

  @Override
  public void close() throws IOException {
    try (channel) {
      Files.deleteIfExists(partial);
    }
  }

  private static InputException refusal(String option, String message) {
    return new InputException(ErrorKind.INVALID, option + ": " + message);
  }
}
