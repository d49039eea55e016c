package com.example.sample;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.Secret;
import io.davit.api.host.HostFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.NullMarked;

/**
 * The storage: replace this code with calls to yours. Here a volume is {@code ROOT/NAME/data}, with
 * its size in {@code ROOT/NAME/size}. If there is a file {@code ROOT/token}, callers must know what
 * it holds, as they must know a server's password.
 */
@NullMarked
final class BackEnd {
  private final Path root;
  private final HostFiles files;

  BackEnd(Path root, HostFiles files) {
    // Without this check, a missing disk would make every volume seem to be gone.
    if (!Files.isDirectory(root)) {
      throw ErrorKind.UNAVAILABLE.error("there is no folder %s", root);
    }
    this.root = root;
    this.files = files;
  }

  BackEnd logIn(Optional<Secret> token) {
    Optional<Secret> expected = read(root.resolve("token")).map(Secret::of);
    if (expected.isPresent() && !expected.equals(token)) {
      throw ErrorKind.DENIED.error("the token for %s is wrong or missing", root);
    }
    return this;
  }

  List<String> names() {
    return files.list(root).stream().map(entry -> entry.getFileName().toString()).toList();
  }

  boolean isWhole(String name) {
    return read(sizeFile(name)).isPresent() && Files.isDirectory(data(name));
  }

  /** Makes a volume unless it exists, and returns its real size. */
  long create(String name, long sizeBytes) {
    if (read(sizeFile(name)).isEmpty()) {
      try {
        Files.createDirectories(data(name));
      } catch (IOException e) {
        throw files.failure("create", data(name), e);
      }
      resize(name, sizeBytes);
    }
    return size(name);
  }

  long size(String name) {
    requireWhole(name);
    return Long.parseLong(read(sizeFile(name)).orElseThrow());
  }

  void resize(String name, long sizeBytes) {
    files.write(sizeFile(name), Long.toString(sizeBytes).getBytes(UTF_8));
  }

  /** Returns the folder with a volume's files. */
  Path open(String name) {
    requireWhole(name);
    return data(name);
  }

  /** Removes a volume, or what there is of it. */
  void remove(String name) {
    // The size goes last, or after a crash a new volume of this name could inherit the data.
    files.removeTree(data(name));
    files.removeTree(root.resolve(name));
  }

  private void requireWhole(String name) {
    if (!isWhole(name)) {
      throw ErrorKind.NOT_FOUND.error("volume %s, or a part of it, is missing from %s", name, root);
    }
  }

  private Path data(String name) {
    return root.resolve(name).resolve("data");
  }

  private Path sizeFile(String name) {
    return root.resolve(name).resolve("size");
  }

  private Optional<String> read(Path file) {
    return files.read(file).map(bytes -> new String(bytes, UTF_8).strip());
  }
}
