package io.davit.api;

/** A volume as its back end knows it. */
public final class ListedVolume {
  private final String handle;
  private final String name;

  private ListedVolume(String handle, String name) {
    this.handle = handle;
    this.name = name;
  }

  /** Takes the handle that provisioning returned, and the name by which an operator finds it. */
  public static ListedVolume of(String handle, String name) {
    return new ListedVolume(handle, name);
  }

  public String handle() {
    return handle;
  }

  public String name() {
    return name;
  }

  @Override
  public String toString() {
    return name + " (" + handle + ")";
  }
}
