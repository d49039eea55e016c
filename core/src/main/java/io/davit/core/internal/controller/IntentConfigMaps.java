package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import java.util.Optional;

/** Reads and writes this installation's intents, of volumes and of snapshots. */
record IntentConfigMaps(ClusterApi api, String namespace, String installationId) {
  Optional<ObjectNode> find(String name) {
    return api.find(ApiResource.CONFIG_MAP, namespace, name);
  }

  ObjectNode create(ObjectNode configMap) {
    return api.create(ApiResource.CONFIG_MAP, owned(configMap));
  }

  /** Replaces an intent unless it has changed since this version, and returns the new version. */
  String update(ObjectNode configMap, String version) {
    configMap.withObjectProperty("metadata").put("resourceVersion", version);
    return Meta.version(api.update(ApiResource.CONFIG_MAP, owned(configMap)));
  }

  void delete(String name) {
    api.delete(ApiResource.CONFIG_MAP, namespace, name);
  }

  /**
   * Refuses another installation's intent. Restored from that cluster's backup, it may have been
   * finished there since, and abandoning it would delete live data.
   */
  void requireOwn(JsonNode configMap) {
    if (!Meta.annotation(configMap, WellKnownNames.OWNER).equals(installationId)) {
      throw ErrorKind.UNSUPPORTED.error(
          "ConfigMap %s is an intent of another installation; delete it", Meta.key(configMap));
    }
  }

  private ObjectNode owned(ObjectNode configMap) {
    configMap.withObject("/metadata/annotations").put(WellKnownNames.OWNER, installationId);
    return configMap;
  }
}
