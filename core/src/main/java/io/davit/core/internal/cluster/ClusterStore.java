package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.PublishedAddresses;
import io.davit.api.Secret;
import io.davit.api.SecretData;
import io.davit.api.StorageException;
import io.davit.core.ObjectStore;
import io.davit.core.internal.objects.Json;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A cluster's Secrets and Endpoints. Secrets are fetched by name, and never listed or watched. */
public final class ClusterStore implements ObjectStore {
  private final ClusterApi reader;
  private final ClusterApi writer;

  public ClusterStore(ClusterApi api) {
    this(api, () -> {});
  }

  /** Makes one that runs a check before each write, and writes nothing if the check throws. */
  public ClusterStore(ClusterApi api, Runnable beforeWrite) {
    reader = api;
    writer = api.guardedBy(beforeWrite);
  }

  @Override
  public Optional<SecretData> findSecret(ObjectRef ref) {
    return find(ApiResource.SECRET, ref).map(ClusterStore::entries);
  }

  @Override
  public void putSecret(ObjectRef ref, SecretData data) {
    ObjectNode patch = ClusterApi.newPatch();
    ObjectNode encoded = patch.putObject("data");
    data.entries()
        .forEach(
            (key, value) ->
                encoded.put(key, Base64.getEncoder().encodeToString(value.revealBytes())));
    ObjectNode secret = ApiResource.SECRET.object(ref.namespace(), ref.name()).setAll(patch);
    secret.withObject("/metadata/labels").put(WellKnownNames.MANAGED_BY, WellKnownNames.DAVIT);
    // Reading first lets a Secret that is already right do without the right to write.
    Optional<ObjectNode> existing =
        find(ApiResource.SECRET, ref).or(() -> createOrFind(ApiResource.SECRET, secret));
    if (existing.isPresent()
        && !entries(existing.get()).entries().entrySet().containsAll(data.entries().entrySet())) {
      writer.patch(ApiResource.SECRET, existing.get(), patch);
    }
  }

  @Override
  public void removeSecret(ObjectRef ref) {
    find(ApiResource.SECRET, ref)
        .filter(
            secret ->
                Meta.label(secret, WellKnownNames.MANAGED_BY)
                    .equals(Optional.of(WellKnownNames.DAVIT)))
        .ifPresent(secret -> writer.deleteIfUnchanged(ApiResource.SECRET, secret));
  }

  @Override
  public Optional<List<String>> findAddresses(ObjectRef ref) {
    return find(ApiResource.ENDPOINTS, ref)
        .map(
            endpoints -> {
              Set<String> addresses = new LinkedHashSet<>();
              for (JsonNode subset : endpoints.path("subsets")) {
                subset.path("addresses").forEach(one -> addresses.add(one.path("ip").asText()));
              }
              return List.copyOf(addresses);
            });
  }

  @Override
  public void putAddresses(PublishedAddresses list) {
    ObjectNode endpoints = labelled(ApiResource.ENDPOINTS, list);
    if (!list.addresses().isEmpty()) {
      ObjectNode subset = endpoints.putArray("subsets").addObject();
      list.addresses()
          .forEach(ip -> subset.withArrayProperty("addresses").addObject().put("ip", ip));
      addPort(subset);
    }
    createOrFind(ApiResource.ENDPOINTS, endpoints)
        .ifPresent(
            existing -> {
              if (Meta.label(existing, list.labelName()).isEmpty()) {
                throw ErrorKind.ALREADY_EXISTS.error(
                    "Endpoints %s exists, and was not made for this volume", list.ref());
              }
              ObjectNode patch = ClusterApi.newPatch().set("subsets", endpoints.get("subsets"));
              writer.patchIfUnchanged(ApiResource.ENDPOINTS, existing, patch);
            });
    // Kubernetes removes Endpoints that have no Service when its controller manager restarts.
    ObjectNode service = labelled(ApiResource.SERVICE, list);
    addPort(service.putObject("spec"));
    createOrFind(ApiResource.SERVICE, service);
  }

  @Override
  public void removeAddresses(ObjectRef ref, String labelName) {
    for (ApiResource kind : List.of(ApiResource.ENDPOINTS, ApiResource.SERVICE)) {
      find(kind, ref)
          .filter(object -> Meta.label(object, labelName).isPresent())
          .ifPresent(object -> writer.deleteIfUnchanged(kind, object));
    }
  }

  private Optional<ObjectNode> find(ApiResource kind, ObjectRef ref) {
    return reader.find(kind, ref.namespace(), ref.name());
  }

  /** Returns empty if the object was created, and otherwise the one that has its name. */
  private Optional<ObjectNode> createOrFind(ApiResource kind, ObjectNode object) {
    try {
      writer.create(kind, object);
      return Optional.empty();
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.ALREADY_EXISTS) {
        throw e;
      }
      return Optional.of(
          reader.find(kind, Meta.namespace(object), Meta.name(object)).orElseThrow(() -> e));
    }
  }

  private static ObjectNode labelled(ApiResource kind, PublishedAddresses list) {
    ObjectNode object = kind.object(list.ref().namespace(), list.ref().name());
    object.withObject("/metadata/labels").put(list.labelName(), list.labelValue());
    return object;
  }

  /** Both kinds must have a port, though nothing uses it. */
  private static void addPort(ObjectNode owner) {
    owner.putArray("ports").addObject().put("port", 1).put("protocol", "TCP");
  }

  private static SecretData entries(JsonNode secret) {
    Map<String, Secret> entries = new HashMap<>();
    Json.textMap(secret.path("data"))
        .forEach((key, value) -> entries.put(key, Secret.of(Base64.getDecoder().decode(value))));
    return SecretData.of(entries);
  }
}
