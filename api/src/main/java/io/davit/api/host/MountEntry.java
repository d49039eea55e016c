package io.davit.api.host;

import java.nio.file.Path;
import java.util.List;

/** One line of the kernel's mount table. */
public interface MountEntry {
  Path target();

  /** Returns the device or server path, as the file system reports it. */
  String source();

  String type();

  /** Returns {@code MAJOR:MINOR}, which a mount shares with its binds. */
  String deviceNumber();

  /** Returns the path inside the file system that is mounted; not "/" for some binds. */
  String root();

  /** Returns the options of this mount, then those of its file system. */
  List<String> options();

  default boolean readOnly() {
    return options().contains("ro");
  }
}
