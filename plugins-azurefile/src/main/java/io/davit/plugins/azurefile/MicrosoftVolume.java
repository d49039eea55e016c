package io.davit.plugins.azurefile;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Volume;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * A volume of Microsoft's driver. Its attributes, whose names ignore case, win over its handle,
 * which is {@code GROUP#ACCOUNT#SHARE#DISK#UUID#SECRET_NAMESPACE#SUBSCRIPTION} or any other text.
 */
final class MicrosoftVolume {
  /** Attributes that change how a volume is mounted, with the values that Davit can serve. */
  private static final Map<String, String> SERVED_VALUES =
      new TreeMap<>(
          Map.of(
              "protocol", "smb",
              "fsType", "smb|cifs",
              "diskName", "",
              "clientID", "",
              "mountWithManagedIdentity", "false",
              "mountWithOAuthToken", "false",
              "mountWithWorkloadIdentityToken", "false"));

  private static final Map<String, String> ATTRIBUTE_BY_PLACEHOLDER =
      Map.of(
          NameTemplate.CLAIM_NAME, "csi.storage.k8s.io/pvc/name",
          NameTemplate.CLAIM_NAMESPACE, "csi.storage.k8s.io/pvc/namespace",
          NameTemplate.VOLUME_NAME, "csi.storage.k8s.io/pv/name");

  private final Volume volume;
  private final Map<String, String> attributes = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final List<String> handle;

  private MicrosoftVolume(Volume volume) {
    this.volume = volume;
    attributes.putAll(volume.attributes());
    List<String> parts = List.of(volume.handle().split("#", -1));
    // A hand-written handle may have the same shape, and only stand-ins for the names.
    handle = parts.size() >= 3 && AzureNames.isAccount(parts.get(1)) ? parts : List.of();
  }

  static Optional<MicrosoftVolume> of(Volume volume) {
    return Optional.of(volume)
        .filter(it -> it.driver().equals(MicrosoftDriver.NAME))
        .map(MicrosoftVolume::new);
  }

  /** Returns an attribute, or the part of the handle that stands for it. */
  Optional<String> setting(String name) {
    return attribute(name)
        .or(
            () ->
                switch (name) {
                  case "resourceGroup" -> part(0);
                  case "storageAccount" -> part(1);
                  // A volume that Kubernetes has translated from an in-tree one has no group.
                  case "secretNamespace" -> part(part(0).isEmpty() ? 4 : 5);
                  case "subscriptionId" -> part(0).flatMap(group -> part(6));
                  default -> Optional.empty();
                });
  }

  /** Returns the share, perhaps with a folder after it. */
  String path() {
    // A provisioned volume keeps its class's shareName as written. The handle has it filled in.
    String share =
        attribute("shareName")
            .filter(name -> !name.contains("${") || part(2).isEmpty())
            .or(() -> part(2))
            .orElseThrow(
                () ->
                    ErrorKind.INVALID.error(
                        "it needs the attribute shareName, or a handle like GROUP#ACCOUNT#SHARE"));
    String folder = attribute("folderName").orElse("").replaceAll("^/+|/+$", "");
    return new NameTemplate(folder.isEmpty() ? share : share + "/" + folder)
        .fill(
            placeholder ->
                Optional.ofNullable(ATTRIBUTE_BY_PLACEHOLDER.get(placeholder))
                    .flatMap(this::attribute));
  }

  /** Returns the Secret that the driver would mount with if the volume refers to none. */
  Optional<ObjectRef> impliedSecret() {
    String namespace =
        setting("secretNamespace")
            .or(() -> attribute("csi.storage.k8s.io/pvc/namespace"))
            .orElse("default");
    return attribute("secretName")
        .or(() -> setting("storageAccount").map(AzureNames::secretFor))
        .map(name -> ObjectRef.of(namespace, name));
  }

  /** Refuses a volume that is not an SMB share, or is not to be mounted with a key. */
  void requireMountable() {
    SERVED_VALUES.forEach(
        (name, served) ->
            attribute(name)
                .filter(value -> !value.matches("(?i)" + served))
                .ifPresent(
                    value -> {
                      throw ErrorKind.UNSUPPORTED.error(
                          "Davit lacks %s=%.40s: it mounts only SMB shares, with an account key",
                          name, value);
                    }));
    if (part(3).filter(disk -> disk.endsWith(".vhd")).isPresent()) {
      throw ErrorKind.UNSUPPORTED.error(
          "Davit lacks VHD disks (diskName), and the handle names one");
    }
  }

  private Optional<String> attribute(String name) {
    return volume
        .attribute(name)
        .or(() -> Optional.ofNullable(attributes.get(name)))
        .filter(value -> !value.isEmpty());
  }

  private Optional<String> part(int index) {
    return handle.stream().skip(index).findFirst().filter(part -> !part.isEmpty());
  }
}
