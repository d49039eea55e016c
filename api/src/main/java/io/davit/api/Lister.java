package io.davit.api;

import java.util.List;

/** Reports what a back end holds, so that leaked and lost volumes can be found. */
public interface Lister {
  /**
   * Returns the volumes that this installation made where the class points. One of which only a
   * part is left is listed too, {@link ListedVolume#withDamage with its damage}.
   */
  List<ListedVolume> list(ListRequest request);

  /** Returns whether the back end has the volume; fails if the back end cannot be seen. */
  boolean exists(VolumeRequest request);
}
