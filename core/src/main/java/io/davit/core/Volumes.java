package io.davit.core;

import io.davit.api.CopyInProgressException;
import io.davit.api.Expansion;
import io.davit.api.GroupIdRange;
import io.davit.api.ListedVolume;
import io.davit.api.SecretData;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;

/**
 * The operations on volumes. Each goes to the right plugin, can be repeated, has a deadline, and
 * fails with a {@link StorageException}. Davit implements this interface, which may gain default
 * methods.
 */
public interface Volumes {
  /** Checks a class's parameters, changing and contacting nothing. */
  void validate(String provisioner, Map<String, String> parameters);

  /** Checks a request, changing and contacting nothing. */
  void validate(VolumeSpec spec);

  /** Checks an existing volume's modes, options and attributes, changing and contacting nothing. */
  void validate(Volume volume);

  /** Returns the range from which the caller must reserve this volume's group id, if any. */
  Optional<GroupIdRange> groupIds(VolumeSpec spec);

  /**
   * Returns a request that is safe to store: keys written inline in its parameters are copied to a
   * Secret of the class, or with no class of this request, and replaced by references. That Secret
   * stays.
   */
  VolumeSpec withoutInlineSecrets(VolumeSpec spec);

  /**
   * Creates a volume, or returns the one that has this name. After a failure, call this again or
   * call {@link #abandon(VolumeSpec)}; a final failure has abandoned it already. The home keeps a
   * record of the volume until it is deleted; see {@link #provisioned}.
   *
   * @throws CopyInProgressException if a restore or a clone outlasts the deadline; call this again
   *     to go on
   */
  Volume provision(VolumeSpec spec);

  /**
   * Like {@link #provision(VolumeSpec)}, for a caller that has stored the intent itself. For a
   * restore or a clone it makes one try and does not wait, and that caller keeps the source from
   * being deleted meanwhile.
   */
  Volume provision(VolumeSpec spec, Intent intent);

  /**
   * Removes whatever an unfinished provision has made. A volume that was ever returned stays, and
   * so does one that had the name before. The request need not name a copy's source.
   */
  void abandon(VolumeSpec spec);

  /**
   * Removes what provisioning under this intent has made, data included, but never what it found.
   * The caller must know that it never handed the volume out, and name a copy's source again.
   */
  void abandon(VolumeSpec spec, Intent intent);

  /**
   * Grows a volume on its back end to a total size, and returns the real one. A size below the
   * recorded one is refused. {@link Node#expand} does the rest where it is mounted; {@link #grow}
   * does both.
   */
  Expansion expand(Volume volume, long sizeBytes);

  /**
   * Grows a volume on its back end, and then on this node if it is mounted here. Each of the two
   * steps has the deadline. After a failure, repeat it with the same size.
   *
   * @param sizeBytes the total size, not less than the volume's
   * @return the volume with its real size, which may be more than was asked for
   */
  default Volume grow(Volume volume, long sizeBytes) {
    throw NotImplemented.by(this, "grow");
  }

  /**
   * Deletes a volume and its data, unless it is mounted here, is being copied, or a CSI client of
   * this home has it attached. The caller must own it.
   */
  void delete(Volume volume);

  /**
   * Lets a node in, and returns what staging there needs. Does nothing if the plugin has no such
   * step.
   */
  Map<String, String> attach(Volume volume, NodeId node, boolean readOnly);

  /** Shuts out a node that has let go of the volume. */
  void detach(Volume volume, NodeId node);

  /** Shuts out a node that may still be writing, or fails if the back end cannot. */
  void fence(Volume volume, NodeId node);

  /** Attaches, stages and binds a volume, for reading and writing. */
  default void mount(Volume volume, Path target) {
    mount(volume, target, MountOptions.defaults());
  }

  /** Attaches, stages and binds a volume. A dead mount of it is repaired. */
  void mount(Volume volume, Path target, MountOptions options);

  /** Unmounts and removes a target. The volume's last one also unstages and detaches it. */
  void unmount(Path target);

  /** Returns the single steps of mounting, for a caller such as kubelet that orders them itself. */
  Node node();

  /** Returns the volumes that {@link #provision(VolumeSpec)} has made, to find them by name. */
  default ProvisionedVolumes provisioned() {
    throw NotImplemented.by(this, "provisioned");
  }

  /** Returns the operations on snapshots. */
  default Snapshots snapshots() {
    throw NotImplemented.by(this, "snapshots");
  }

  /** Returns the changing calls as futures, with this view's deadline, Secret and notices. */
  default AsyncVolumes async() {
    throw NotImplemented.by(this, "async");
  }

  /**
   * Turns an in-tree volume source into a volume, contacting nothing.
   *
   * @param field the source's field in a volume's spec, such as {@code iscsi}
   * @param source its fields, as a JSON or YAML parser gives them
   * @param volumeName the volume's name
   * @param namespace the one that references default to
   */
  Volume readSource(String field, Map<String, ?> source, String volumeName, String namespace);

  /**
   * Makes a volume from {@link #readSource} stand alone, with its servers and its class's settings
   * recorded. The back end is not changed; what will not work is told in notices.
   *
   * @param origin the class and claim that it was provisioned for, if it was and they are known
   * @param dryRun whether to skip copying inline keys to a Secret
   */
  Volume adopt(Volume volume, Optional<VolumeSpec> origin, boolean dryRun);

  /** Returns what this installation has made where a class points. The spec's name is not used. */
  List<ListedVolume> list(VolumeSpec spec);

  /**
   * Returns the room in each pool where a class would put a new volume, as seen from the spec's
   * first preferred place. The spec's name and size are not used.
   *
   * @throws StorageException {@link io.davit.api.ErrorKind#UNSUPPORTED} if the plugin cannot tell
   */
  default List<Room> room(VolumeSpec spec) {
    throw NotImplemented.by(this, "room");
  }

  /**
   * Returns the space that a volume's own data takes. One that is mounted here is measured as
   * {@code du} would; of any other, its plugin is asked.
   *
   * @return empty if the plugin cannot tell, or while a large directory is still being measured
   */
  default OptionalLong usedBytes(Volume volume) {
    throw NotImplemented.by(this, "usedBytes");
  }

  /** Returns whether the back end still has a volume. */
  boolean exists(Volume volume);

  /** Returns a view whose calls use this Secret in place of the one that the volume names. */
  Volumes withSecret(SecretData secret);

  /** Returns a view whose calls send their notices here rather than to the log. */
  Volumes withNotices(Consumer<String> notices);

  /** Returns a view whose calls have this deadline. */
  Volumes withTimeout(Duration timeout);
}
