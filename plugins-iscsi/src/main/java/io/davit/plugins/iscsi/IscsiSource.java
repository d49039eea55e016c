package io.davit.plugins.iscsi;

import io.davit.api.InTreeSource;
import io.davit.api.Names;
import io.davit.api.SecretUse;
import io.davit.api.SourceReader;
import io.davit.api.Volume;
import io.davit.plugins.iscsi.lun.Lun;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads {@code spec.iscsi}. Its fields become attributes of the same names. */
final class IscsiSource implements SourceReader {
  @Override
  public String field() {
    return "iscsi";
  }

  @Override
  public void read(InTreeSource source, Volume.Builder volume) {
    Map<String, String> attributes = new HashMap<>();
    attributes.put(Lun.TARGET_PORTAL, source.requiredText(Lun.TARGET_PORTAL));
    attributes.put(Lun.PORTALS, String.join(",", source.texts(Lun.PORTALS)));
    attributes.put(Lun.IQN, source.requiredText(Lun.IQN));
    attributes.put(Lun.LUN, String.valueOf(source.number(Lun.LUN).orElse(0)));
    for (String field : List.of(Lun.INTERFACE, Lun.INITIATOR_NAME)) {
      source.text(field).ifPresent(value -> attributes.put(field, value));
    }
    for (String field : List.of(Lun.CHAP_DISCOVERY, Lun.CHAP_SESSION)) {
      attributes.put(field, source.flag(field) ? "true" : "");
    }
    attributes.values().removeIf(String::isEmpty);
    Lun lun = Lun.parse(name -> Optional.ofNullable(attributes.get(name)));

    // As in-tree, the first portal, the target and the LUN identify the disk.
    String disk = lun.portals().get(0) + " " + lun.target() + " " + lun.number();
    volume
        .handle("v1:lun:" + Names.digest(disk, 32))
        .attributes(attributes)
        .readOnly(source.flag("readOnly"));
    source.text("fsType").ifPresent(volume::fsType);
    source
        .reference("secretRef")
        .filter(secret -> lun.discoveryChap() || lun.sessionChap())
        .ifPresent(secret -> volume.secretRef(SecretUse.MOUNT, secret));
  }
}
