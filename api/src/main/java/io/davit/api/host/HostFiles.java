package io.davit.api.host;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * Files on this machine, for a plugin that keeps volumes or their records on a local disk. Only the
 * owner can use what is created here. A file that cannot be read is an error, and is never taken to
 * be absent.
 */
public interface HostFiles {
  /**
   * Returns a file's content, or empty if there is no such file.
   *
   * @throws StorageException of a kind that {@link #failure} gives
   */
  Optional<byte[]> read(Path file);

  /**
   * Returns a directory's entries in order, without those whose names start with a dot. A directory
   * that does not exist has none, so first make sure that its disk is there.
   *
   * @throws StorageException of a kind that {@link #failure} gives
   */
  List<Path> list(Path directory);

  /**
   * Creates or replaces a file in one step, so that a power cut leaves the old content or the new.
   * Missing parents are created.
   *
   * @throws StorageException of a kind that {@link #failure} gives
   */
  void write(Path file, byte[] content);

  /**
   * Creates an empty file in a directory that exists, and returns once its name is on the disk. A
   * file that is there already stays as it is.
   *
   * @throws StorageException of a kind that {@link #failure} gives
   */
  void createFile(Path file);

  /**
   * Creates a directory and its missing parents. Succeeds if it exists.
   *
   * @throws StorageException of a kind that {@link #failure} gives
   */
  void createDirectories(Path directory);

  /**
   * Removes a file, or a directory with all that is in it. Succeeds if there is nothing. It is safe
   * for what a tenant has written: it follows no link, enters no mount, handles any depth and
   * read-only directories, and needs no free space.
   *
   * <p>It does not notice that the tree is bound elsewhere, or that a file in it has a loop device.
   * Ask {@link Mounts} and {@link LoopDevices} first.
   *
   * @throws StorageException {@link ErrorKind#IN_USE} if something is mounted at the root or below
   *     it. Nothing has then been removed, unless the mount appeared meanwhile. {@link
   *     ErrorKind#INVALID} if the path is not absolute, or its last name is "." or "..". Otherwise
   *     of a kind that {@link #failure} gives, and part of the tree may be gone.
   */
  void removeTree(Path root);

  /**
   * Returns the error to throw when your own work on a file has failed. It reads "cannot VERB PATH:
   * REASON". Its kind is {@link ErrorKind#DENIED} for a missing permission, {@link
   * ErrorKind#NO_ROOM} for a full disk or quota, and otherwise {@link ErrorKind#FAILED}.
   */
  StorageException failure(String verb, Path path, IOException cause);
}
