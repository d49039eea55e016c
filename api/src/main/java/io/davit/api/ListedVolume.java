package io.davit.api;

import java.util.Optional;

/** A volume or a snapshot as its back end knows it. */
public final class ListedVolume {
  private final String handle;
  private final String name;
  private final Optional<String> damage;

  private ListedVolume(String handle, String name, Optional<String> damage) {
    this.handle = handle;
    this.name = name;
    this.damage = damage;
  }

  /** Takes the handle that provisioning returned, and the name by which an operator finds it. */
  public static ListedVolume of(String handle, String name) {
    return new ListedVolume(handle, name, Optional.empty());
  }

  /**
   * Returns a copy for a volume of which only a part is left. An audit then asks {@link
   * Lister#exists} if the volume is on record, and otherwise reports it with this description.
   */
  public ListedVolume withDamage(String description) {
    return new ListedVolume(handle, name, Optional.of(description));
  }

  public String handle() {
    return handle;
  }

  public String name() {
    return name;
  }

  /** Says what is wrong with the volume, if the listing showed that it is not whole. */
  public Optional<String> damage() {
    return damage;
  }

  @Override
  public String toString() {
    return name + " (" + handle + ")";
  }
}
