package io.davit.lab.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.davit.standin.heketi.HeketiStandIn;
import java.util.Base64;
import java.util.Map;
import java.util.TreeMap;

/** Manifests for GlusterFS. Each starts a document, so they can be joined. */
public final class GlusterManifests {
  private GlusterManifests() {}

  /** Returns a class of the in-tree provisioner, with its Secret. */
  public static String heketiClass(HeketiStandIn heketi, Map<String, String> more) {
    Map<String, String> parameters = new TreeMap<>(more);
    parameters.putAll(
        Map.of(
            "resturl", heketi.url(),
            "restuser", "admin",
            "secretName", "heketi",
            "secretNamespace", "default"));
    return secret("heketi", "key", HeketiStandIn.KEY)
        + storageClass("kubernetes.io/glusterfs", parameters);
  }

  /** Returns the class {@code gluster}. */
  public static String storageClass(String provisioner, Map<String, String> parameters) {
    return """
        ---
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: gluster}
        provisioner: %s
        allowVolumeExpansion: true
        parameters: %s
        """
        .formatted(provisioner, new ObjectMapper().valueToTree(parameters).toString());
  }

  public static String secret(String name, String key, String value) {
    return """
        ---
        apiVersion: v1
        kind: Secret
        metadata: {name: %s}
        data: {%s: "%s"}
        """
        .formatted(name, key, Base64.getEncoder().encodeToString(value.getBytes(UTF_8)));
  }

  public static String claim(String name, String size) {
    return """
        ---
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: %s}
        spec:
          storageClassName: gluster
          accessModes: [ReadWriteMany]
          resources: {requests: {storage: %s}}
        """
        .formatted(name, size);
  }
}
