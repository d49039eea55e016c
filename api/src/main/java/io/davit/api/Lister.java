package io.davit.api;

import java.util.List;

/** Reports what a back end holds, so that leaked and lost volumes can be found. */
public interface Lister {
  /** Returns the volumes that this installation made where a class with these parameters points. */
  List<ListedVolume> list(Request request, Parameters parameters);

  /** Returns whether the back end has the volume; fails if the back end cannot be seen. */
  boolean exists(VolumeRequest request);
}
