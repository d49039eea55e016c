package io.davit.api;

import java.util.Optional;

/**
 * Makes a volume usable on this node. A volume is staged once; the runtime binds it to each target,
 * and unmounts it. The {@linkplain io.davit.api package's description} has the rules that hold for
 * every error.
 */
public interface Mounter {
  /**
   * Checks a volume's attributes without contacting anything. It runs before each mount, and when a
   * volume that someone wrote by hand is applied.
   *
   * @throws StorageException {@link ErrorKind#INVALID} if an attribute is missing or malformed, or
   *     {@link ErrorKind#UNSUPPORTED} if the volume asks for what the plugin cannot do. After any
   *     kind Davit refuses the volume, and does not call {@link #stage}.
   */
  default void validate(Volume volume) {}

  /**
   * Says where a volume's data is, in a few words for a table, such as {@code server:/export}. It
   * reads only the volume, and returns no secret. With none, Davit shows the volume's handle.
   *
   * @throws StorageException {@link ErrorKind#INVALID} if an attribute is missing or malformed.
   *     After any kind Davit shows the handle.
   */
  default Optional<String> location(Volume volume) {
    return Optional.empty();
  }

  /**
   * Mounts the volume at the staging path, or names the device or directory that holds it.
   *
   * <p>Davit calls it for the volume's first user on this node, and again to repair a mount that
   * has died. What an earlier try set up, such as a session, may still be there. Davit has checked
   * that the plugin's {@linkplain PluginInfo#programs programs} are installed. If you return {@link
   * Staged#mounted} and nothing is mounted, it fails the call with {@link ErrorKind#FAILED}.
   *
   * @throws StorageException {@link ErrorKind#UNAVAILABLE} if the back end cannot be reached,
   *     {@link ErrorKind#DENIED} if it refuses the credentials or this process lacks a privilege,
   *     {@link ErrorKind#NOT_FOUND} if the volume's data is gone, {@link ErrorKind#IN_USE} if
   *     something else holds it, {@link ErrorKind#INVALID} for a mount option that is not allowed,
   *     or {@link ErrorKind#FAILED} if the mount failed in another way.
   *     <p>Davit treats every kind alike. It unmounts the staging path, calls {@link #unstage} and
   *     reports your error. If the deadline has passed or the volume has other users on this node,
   *     it leaves that clean-up to a later call.
   */
  Staged stage(StageRequest request);

  /**
   * Keeps the unmount of a device from hanging, as by failing I/O that waits for a lost path. Davit
   * calls it when a volume that was {@linkplain Staged#asDevice staged as a device} has no user
   * left, before it unmounts that device. It calls it again on each retry, when the mount may be
   * gone. The device must stay, since the unmount still writes to it.
   *
   * @throws StorageException {@link ErrorKind#FAILED} if the device could not be prepared. After
   *     any kind Davit gives a notice, and unmounts all the same.
   */
  default void beforeUnmount(UnstageRequest request) {}

  /**
   * Releases what {@link #stage} set up besides the mount, which Davit has already removed.
   * Succeeds if there is nothing. It is also called when staging has failed at any point, and
   * before a dead device is staged again.
   *
   * @throws StorageException {@link ErrorKind#NOT_FOUND} if the volume is gone, which Davit takes
   *     for success.
   *     <p>{@link ErrorKind#IN_USE} if something still holds the device, or {@link
   *     ErrorKind#FAILED} if it could not be released. After these and any other kind the unmount
   *     fails, the node stays attached, and a later unmount or delete calls this method again. If
   *     Davit was cleaning up after a failed mount, it reports the mount's error, and this one as a
   *     notice.
   */
  default void unstage(UnstageRequest request) {}
}
