package io.davit.core.claims;

import io.davit.api.ObjectRef;
import java.io.InputStream;
import java.io.OutputStream;

/**
 * Turns a claim's volume into a stream and back: its files as a tar archive, or a raw volume's
 * bytes. Davit implements this interface, which may gain default methods.
 *
 * <p>In a catalog, each call mounts the volume on this machine while it lasts, and needs GNU tar.
 * The streaming has no deadline, and ends if the thread is interrupted. No call closes its stream.
 */
public interface Archives {
  /**
   * Writes a claim's content. If the volume can be written meanwhile, a notice says that this is
   * not one point in time.
   *
   * @throws io.davit.api.StorageException if it is not whole; discard what has been written
   */
  void exportClaim(ObjectRef claim, OutputStream out);

  /**
   * Writes the content of one of a claim's snapshots, by way of a temporary volume. The claim may
   * have been deleted since.
   *
   * @param snapshot its name, in the claim's namespace
   * @throws io.davit.api.StorageException if it is not whole; discard what has been written
   */
  void exportSnapshot(ObjectRef claim, String snapshot, OutputStream out);

  /**
   * Fills a claim's volume, which must be empty and not mounted. No entry reaches outside it.
   *
   * @throws InputException if the stream is of the wrong kind; nothing has changed
   * @throws io.davit.api.StorageException of another type if it is refused or has failed. Once
   *     writing has begun, go on with {@link ImportOptions#withRestart}.
   */
  void importInto(ObjectRef claim, InputStream in, ImportOptions options);
}
