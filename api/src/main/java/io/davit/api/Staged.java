package io.davit.api;

import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Where a staged volume is, and so what the runtime still has to do. */
public final class Staged {
  private final @Nullable Path device;
  private final @Nullable Path directory;

  private Staged(@Nullable Path device, @Nullable Path directory) {
    this.device = device;
    this.directory = directory;
  }

  /** The plugin has mounted the volume at the staging path. */
  public static Staged mounted() {
    return new Staged(null, null);
  }

  /** The volume is a block device, which the runtime formats if blank and mounts, or uses raw. */
  public static Staged asDevice(Path device) {
    return new Staged(device, null);
  }

  /** The volume is a local directory, which the runtime binds or, without privileges, links. */
  public static Staged asDirectory(Path directory) {
    return new Staged(null, directory);
  }

  public Optional<Path> device() {
    return Optional.ofNullable(device);
  }

  public Optional<Path> directory() {
    return Optional.ofNullable(directory);
  }
}
