package io.davit.api;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/** A volume to make usable on this node. */
public interface StageRequest extends VolumeRequest {
  /** Returns a directory that exists and holds no mount. */
  Path stagingPath();

  /** Returns true if no user on this node may write. One user's read-only wish is not included. */
  boolean readOnly();

  /** Returns the user's mount options, one per entry. */
  List<String> mountOptions();

  /** Returns the group to mount for, if the plugin declares {@link FsGroupPolicy#MOUNT_OPTION}. */
  OptionalInt fsGroup();

  /** Returns what {@link Attacher#attach} returned for this node. */
  Map<String, String> attachment();
}
