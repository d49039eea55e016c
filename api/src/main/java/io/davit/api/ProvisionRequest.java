package io.davit.api;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/** A volume to create. The runtime has checked its modes and parameters against the plugin's. */
public interface ProvisionRequest extends Request {
  /** Returns the key of this volume: every retry has the same. It is any text of 1 to 253 bytes. */
  String name();

  /** Returns the least size that will do. */
  long sizeBytes();

  /**
   * Returns the size to create: at least {@code minimumBytes}, rounded up to whole units. Fails
   * with {@link ErrorKind#OUT_OF_RANGE} if that is more than the caller allows.
   */
  long sizeBytes(long unitBytes, long minimumBytes);

  Set<AccessMode> accessModes();

  VolumeMode volumeMode();

  /** Returns the file system that the caller or {@code csi.storage.k8s.io/fstype} asks for. */
  Optional<String> fsType();

  Parameters parameters();

  /** Returns the name by which the class asked for this plugin, which may be an alias. */
  String provisioner();

  /** Returns the claim that the volume is for. */
  Optional<ObjectRef> claim();

  Optional<String> claimUid();

  /** Returns the id reserved from {@link Provisioner#groupIds}. */
  OptionalInt groupId();

  /** Returns the node that will use the volume first. */
  Optional<String> selectedNode();

  /**
   * Returns the places of which at least one must reach the volume; empty if any will do. A volume
   * whose result {@linkplain ProvisionResult.Builder#accessibleFrom names no place} is tied to
   * these.
   */
  default List<Topology> requisiteTopologies() {
    return List.of();
  }

  /** Returns the places to try first, in order. */
  default List<Topology> preferredTopologies() {
    return List.of();
  }

  /** Returns the Secret that the class names for a use. The volume will refer to it too. */
  Optional<ObjectRef> secretRef(SecretUse use);

  /**
   * Stores a choice durably, for retries and {@link Provisioner#abandon}. Never store a secret.
   * Keys that start with {@code davit.io/} are Davit's own.
   *
   * @throws StorageException if the choice could not be stored, such as {@link ErrorKind#NO_ROOM}
   *     on a full disk or {@link ErrorKind#UNAVAILABLE} without the API server. Let it pass, and do
   *     not act on the choice.
   */
  void remember(String key, String value);

  /** Returns what this or an earlier try stored. */
  Optional<String> recall(String key);
}
