package io.davit.core.internal.support;

/** Davit's version, as the build recorded it. */
public final class Version {
  public static final String CURRENT = Resources.text(Version.class, "version.txt").strip();

  private Version() {}
}
