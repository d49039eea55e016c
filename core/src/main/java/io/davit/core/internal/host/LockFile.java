package io.davit.core.internal.host;

import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The one channel that this JVM has on a lock file. Closing any descriptor of a file drops all of
 * the process's locks on it, so runtimes share the channel, and it stays open while one of them
 * uses it or a lock is held.
 */
final class LockFile {
  /** By device and inode, since links and bind mounts give one file many paths. */
  private static final Map<Object, LockFile> OPEN = new HashMap<>();

  private final Path path;
  private final Object identity;
  private final FileChannel channel;
  private int users;

  private LockFile(Path path, Object identity, FileChannel channel) {
    this.path = path;
    this.identity = identity;
    this.channel = channel;
  }

  /** Returns the file's channel. Each call needs one call of {@link #leave}. */
  static LockFile join(Path path) {
    synchronized (OPEN) {
      try {
        LockFile file = Files.exists(path) ? OPEN.get(identity(path)) : null;
        if (file == null) {
          FileChannel channel =
              FileChannel.open(
                  path,
                  Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE),
                  PosixFilePermissions.asFileAttribute(
                      PosixFilePermissions.fromString("rw-------")));
          file = new LockFile(path, identity(path), channel);
          OPEN.put(file.identity, file);
        }
        file.users++;
        return file;
      } catch (IOException e) {
        throw PrivateFiles.failure("open", path, e);
      }
    }
  }

  void leave() {
    synchronized (OPEN) {
      if (--users == 0) {
        OPEN.remove(identity);
        try {
          channel.close();
        } catch (IOException e) {
          throw PrivateFiles.failure("close", path, e);
        }
      }
    }
  }

  /** Locks one byte, unless another process or another user in this JVM has it. */
  Optional<FileLock> tryLock(long position) {
    synchronized (OPEN) {
      try {
        Optional<FileLock> lock = Optional.ofNullable(channel.tryLock(position, 1, false));
        lock.ifPresent(held -> users++);
        return lock;
      } catch (OverlappingFileLockException e) {
        return Optional.empty();
      } catch (IOException e) {
        throw PrivateFiles.failure("lock", path, e);
      }
    }
  }

  void unlock(FileLock lock) {
    synchronized (OPEN) {
      if (lock.isValid()) {
        try {
          lock.release();
        } catch (IOException e) {
          throw PrivateFiles.failure("unlock", path, e);
        }
        leave();
      }
    }
  }

  private static Object identity(Path path) throws IOException {
    Object key = Files.readAttributes(path, BasicFileAttributes.class).fileKey();
    return key != null ? key : path.toRealPath();
  }
}
