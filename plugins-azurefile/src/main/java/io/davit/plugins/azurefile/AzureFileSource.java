package io.davit.plugins.azurefile;

import io.davit.api.InTreeSource;
import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.api.SecretUse;
import io.davit.api.SourceReader;
import io.davit.api.Volume;

/** Reads Kubernetes' in-tree {@code azureFile} volume source. */
final class AzureFileSource implements SourceReader {
  static final String HANDLE_PREFIX = "v1:source-";

  @Override
  public String field() {
    return "azureFile";
  }

  @Override
  public void read(InTreeSource source, Volume.Builder volume) {
    String share = AzureNames.sharePath(source.requiredText("shareName"));
    String namespace =
        source.text("secretNamespace").filter(text -> !text.isEmpty()).orElseGet(source::namespace);
    ObjectRef secret = ObjectRef.of(namespace, source.requiredText("secretName"));
    boolean readOnly = source.flag("readOnly");
    // Two volumes on one share are staged apart, since their options may differ.
    String identity = String.join("\n", secret.toString(), share, source.volumeName());
    volume
        .handle(HANDLE_PREFIX + Names.digest(identity + "\n" + readOnly, 32))
        .attribute(ClassParameters.SHARE.name(), share)
        .secretRef(SecretUse.MOUNT, secret)
        .readOnly(readOnly);
  }
}
