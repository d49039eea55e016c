package io.davit.core.internal.objects;

/**
 * CSI drivers whose names a plugin has as aliases. In a cluster their volumes stay theirs, and so
 * do their classes unless the operator asks for a take-over.
 */
public final class OtherDrivers {
  public static final String AZURE_FILES = "file.csi.azure.com";

  private OtherDrivers() {}

  public static boolean includes(String name) {
    return name.equals(AZURE_FILES);
  }
}
