package io.davit.core.internal.cluster;

/**
 * The finalizers that the stock CSI sidecars leave behind. Once the controller serves their driver,
 * nothing else would remove them.
 */
public final class SidecarFinalizers {
  /** On a volume: its data is to be deleted before the object goes. */
  public static final String PROVISIONER = "external-provisioner.volume.kubernetes.io/finalizer";

  private SidecarFinalizers() {}

  /** Returns the one on a driver's attachments and their volumes. */
  public static String attacher(String driver) {
    return "external-attacher/" + driver.replaceAll("[^a-zA-Z0-9-]", "-");
  }
}
