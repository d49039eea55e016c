package io.davit.standin.azure;

import io.davit.api.ObjectRef;
import io.davit.api.SecretData;
import java.util.Map;
import java.util.TreeMap;

/** All that a StorageClass needs in order to use the stand-in: its parameters, and its Secret. */
public record Access(Map<String, String> parameters, Map<String, String> secret) {
  /** The namespace of the Secret that {@link #parameters} name. */
  public static final String NAMESPACE = "davit-system";

  public ObjectRef secretRef() {
    return ObjectRef.of(NAMESPACE, parameters.get("csi.storage.k8s.io/provisioner-secret-name"));
  }

  public SecretData secretData() {
    return SecretData.ofText(secret);
  }

  public Access with(String parameter, String value) {
    Map<String, String> more = new TreeMap<>(parameters);
    more.put(parameter, value);
    return new Access(more, secret);
  }

  /** Returns the Secret and a class that uses it, as two YAML documents. */
  public String manifests(String className) {
    return """
        apiVersion: v1
        kind: Secret
        metadata: {namespace: %s, name: %s}
        stringData: %s
        ---
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: %s}
        provisioner: azurefile.davit.io
        allowVolumeExpansion: true
        parameters: %s
        """
        .formatted(
            NAMESPACE,
            secretRef().name(),
            Reply.JSON.valueToTree(secret),
            className,
            Reply.JSON.valueToTree(parameters));
  }
}
