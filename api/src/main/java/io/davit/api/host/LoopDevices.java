package io.davit.api.host;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.nio.file.Path;
import java.util.List;

/**
 * Loop devices, which show an image file as a block device. Changing one needs {@linkplain
 * Host#privileged privileges}. Each method runs {@code losetup}, so it may also fail as {@link
 * Commands#check} does.
 */
public interface LoopDevices {
  /**
   * Returns a writable device that shows all of a file. A device that an earlier call attached is
   * used again, and given the file's present size.
   *
   * @throws StorageException {@link ErrorKind#IN_USE} if the file only has devices that cannot be
   *     used: read-only ones, ones that show a part of it, or ones that are waiting to be detached
   */
  Path attach(Path file);

  /**
   * Returns every device on a file, whoever attached it. There are none if the file does not exist
   * or {@code losetup} is not installed.
   *
   * @throws StorageException {@link ErrorKind#FAILED} if {@code losetup} fails
   */
  List<Path> devicesOn(Path file);

  /**
   * Gives a device the present size of its file.
   *
   * @throws StorageException {@link ErrorKind#FAILED} if the device is not attached
   */
  void refreshSize(Path device);

  /**
   * Detaches each device that {@link #attach} could return for a file. Succeeds if there is none.
   *
   * @throws StorageException {@link ErrorKind#IN_USE} if a mount or a program still holds a device
   *     after two seconds. The kernel detaches it when that has ended.
   */
  void detachAll(Path file);

  /**
   * Detaches one device if it shows this file, or a file below this directory, and otherwise does
   * nothing: a remembered device may have passed to another file. Unlike {@link #detachAll}, this
   * works after the file has been removed.
   *
   * @throws StorageException {@link ErrorKind#INVALID} if the path is not absolute; otherwise as
   *     {@link #detachAll} does
   */
  void detachIfOn(Path device, Path fileOrDirectory);
}
