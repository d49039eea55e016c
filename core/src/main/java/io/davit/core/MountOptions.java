package io.davit.core;

import io.davit.api.ErrorKind;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.Consumer;

/** How one user wants a volume mounted. Each {@code with} method returns a changed copy. */
public final class MountOptions {
  // Set only on a fresh copy, before it is returned.
  private boolean readOnly;
  private OptionalInt fsGroup = OptionalInt.empty();
  private boolean onRootMismatch;
  private Map<String, String> attachment = Map.of();

  private MountOptions() {}

  public static MountOptions defaults() {
    return new MountOptions();
  }

  public MountOptions withReadOnly(boolean value) {
    return copy(changed -> changed.readOnly = value);
  }

  /** Asks for the files to be usable by a group, in the way that the plugin declares. */
  public MountOptions withFsGroup(int group) {
    if (group < 0) {
      throw ErrorKind.INVALID.error("fsGroup %d is negative", group);
    }
    return copy(changed -> changed.fsGroup = OptionalInt.of(group));
  }

  /**
   * Skips the change of ownership when the top directory already fits, as {@code OnRootMismatch}.
   */
  public MountOptions withFsGroupOnRootMismatch(boolean value) {
    return copy(changed -> changed.onRootMismatch = value);
  }

  /** Hands the result of {@link Volumes#attach} to {@link Node#stage}. */
  public MountOptions withAttachment(Map<String, String> value) {
    return copy(changed -> changed.attachment = Map.copyOf(value));
  }

  public boolean readOnly() {
    return readOnly;
  }

  public OptionalInt fsGroup() {
    return fsGroup;
  }

  public boolean fsGroupOnRootMismatch() {
    return onRootMismatch;
  }

  public Map<String, String> attachment() {
    return attachment;
  }

  private MountOptions copy(Consumer<MountOptions> change) {
    MountOptions copy = new MountOptions();
    copy.readOnly = readOnly;
    copy.fsGroup = fsGroup;
    copy.onRootMismatch = onRootMismatch;
    copy.attachment = attachment;
    change.accept(copy);
    return copy;
  }
}
