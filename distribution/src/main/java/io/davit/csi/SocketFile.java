package io.davit.csi;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.StorageException;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The path of a Unix socket, held against other processes by a lock. The socket is bound in a
 * private folder and then moved into place, so that nobody else can connect whatever the umask. The
 * lock and the folder have names with a leading dot, which kubelet ignores.
 */
final class SocketFile implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SocketFile.class);

  /** Linux allows one more, but Java does not. */
  private static final int MAX_PATH_BYTES = 106;

  /**
   * The lock files that this process has open. Closing any descriptor of a file drops the process's
   * lock on it, so a second claim must be refused before it opens one.
   */
  private static final Set<Path> OPEN_LOCKS = ConcurrentHashMap.newKeySet();

  private final Path path;
  private final Path lockFile;
  private final FileChannel lock;
  private @Nullable Object published;

  private SocketFile(Path path, Path lockFile, FileChannel lock) {
    this.path = path;
    this.lockFile = lockFile;
    this.lock = lock;
  }

  /** Returns whether a socket can have this path. */
  static boolean fits(Path path) {
    return Stream.of(path, privatePath(path))
        .allMatch(one -> one.toString().getBytes(UTF_8).length <= MAX_PATH_BYTES);
  }

  static SocketFile claim(Path path) {
    if (!fits(path)) {
      throw ErrorKind.INVALID.error(
          "%s is too long for a socket, whose path has at most %d bytes", path, MAX_PATH_BYTES);
    }
    try {
      Path folder = Files.createDirectories(path.resolveSibling(".")).toRealPath();
      Path lockFile = folder.resolve("." + path.getFileName() + ".lock");
      if (!OPEN_LOCKS.add(lockFile)) {
        throw inUse(path);
      }
      try {
        return locked(path, lockFile);
      } catch (IOException | RuntimeException e) {
        OPEN_LOCKS.remove(lockFile);
        throw e;
      }
    } catch (IOException e) {
      throw cannotListen(path, e);
    }
  }

  private static SocketFile locked(Path path, Path lockFile) throws IOException {
    FileChannel lock =
        FileChannel.open(
            lockFile,
            Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS),
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    try {
      return new SocketFile(path, lockFile, lock).prepared();
    } catch (IOException | RuntimeException e) {
      lock.close();
      throw e;
    }
  }

  private static StorageException inUse(Path path) {
    return ErrorKind.IN_USE.error("another process is serving %s", path);
  }

  static StorageException cannotListen(Path path, IOException cause) {
    return ErrorKind.UNAVAILABLE.error("cannot listen on %s: %s", path, cause).withCause(cause);
  }

  /** Returns where to bind before {@link #publish}. */
  Path privatePath() {
    return privatePath(path);
  }

  private static Path privatePath(Path path) {
    return path.resolveSibling("." + Names.digest(path.toString(), 5)).resolve("s");
  }

  void publish() throws IOException {
    Files.setPosixFilePermissions(privatePath(), PosixFilePermissions.fromString("rw-------"));
    Files.move(privatePath(), path, StandardCopyOption.ATOMIC_MOVE);
    published = attributes().map(BasicFileAttributes::fileKey).orElse(null);
    removePrivateFolder();
  }

  /** Returns false once the socket has been removed or replaced. */
  boolean isInPlace() {
    return attributes().filter(found -> found.fileKey().equals(published)).isPresent();
  }

  @Override
  public synchronized void close() {
    if (!lock.isOpen()) {
      return;
    }
    try (lock) {
      if (isInPlace()) {
        Files.deleteIfExists(path);
      }
      removePrivateFolder();
    } catch (IOException e) {
      LOG.warn("cannot remove {}", path, e);
    } finally {
      OPEN_LOCKS.remove(lockFile);
    }
  }

  private SocketFile prepared() throws IOException {
    if (!tryLock() || answers()) {
      throw inUse(path);
    }
    if (attributes().filter(found -> !found.isOther()).isPresent()) {
      throw ErrorKind.INVALID.error("%s exists and is not a socket", path);
    }
    removePrivateFolder();
    Files.createDirectory(
        privatePath().getParent(),
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    return this;
  }

  private boolean tryLock() throws IOException {
    try {
      return lock.tryLock() != null;
    } catch (OverlappingFileLockException heldByThisProcess) {
      return false;
    }
  }

  /** Finds a server that does not know of our lock, such as another vendor's driver. */
  private boolean answers() {
    try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(path))) {
      return channel.isConnected();
    } catch (IOException nobodyListens) {
      return false;
    }
  }

  private void removePrivateFolder() throws IOException {
    Files.deleteIfExists(privatePath());
    Files.deleteIfExists(privatePath().getParent());
  }

  private Optional<BasicFileAttributes> attributes() {
    try {
      return Optional.of(
          Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS));
    } catch (IOException absent) {
      return Optional.empty();
    }
  }
}
