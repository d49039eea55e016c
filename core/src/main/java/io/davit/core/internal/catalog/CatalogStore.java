package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.PublishedAddresses;
import io.davit.api.Secret;
import io.davit.api.SecretData;
import io.davit.core.ObjectStore;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The catalog's Secrets and Endpoints, as the runtime reads and publishes them. */
final class CatalogStore implements ObjectStore {
  private static final String PUBLISHED = "published";
  private static final String ORPHAN = "orphan";

  private final Catalog catalog;

  CatalogStore(Catalog catalog) {
    this.catalog = catalog;
  }

  /** Masks a Secret's values in place, and returns them as its hidden part. */
  static ObjectNode hideData(ObjectNode secret) {
    ObjectNode data = secret.withObjectProperty("data");
    ObjectNode hidden = Json.object().set("data", data.deepCopy());
    Json.textMap(data).keySet().forEach(key -> data.put(key, Secret.MASK));
    return hidden;
  }

  @Override
  public Optional<SecretData> findSecret(ObjectRef ref) {
    JsonNode data = catalog.hidden(Key.of(Kind.SECRET, ref)).path("data");
    Map<String, Secret> entries = new HashMap<>();
    data.forEachEntry(
        (key, value) -> entries.put(key, Secret.of(Base64.getDecoder().decode(value.asText()))));
    return data.isObject() ? Optional.of(SecretData.of(entries)) : Optional.empty();
  }

  @Override
  public void putSecret(ObjectRef ref, SecretData data) {
    Key key = Key.of(Kind.SECRET, ref);
    catalog.atomically(
        () -> {
          ObjectNode before = catalog.hidden(key);
          ObjectNode entries = before.withObjectProperty("data").deepCopy();
          data.entries()
              .forEach(
                  (name, value) ->
                      entries.put(name, Base64.getEncoder().encodeToString(value.revealBytes())));
          Optional<ObjectNode> existing = catalog.find(key);
          if (existing.isEmpty() || before.has(ORPHAN) || !entries.equals(before.path("data"))) {
            ObjectNode secret =
                existing.orElseGet(() -> Statuses.created(key.newObject())).set("data", entries);
            boolean ours = existing.isEmpty() || before.path(PUBLISHED).asBoolean();
            catalog.put(key, secret, hideData(secret).put(PUBLISHED, ours));
          }
        });
  }

  @Override
  public void removeSecret(ObjectRef ref) {
    Key key = Key.of(Kind.SECRET, ref);
    catalog.atomically(
        () -> {
          ObjectNode hidden = catalog.hidden(key);
          if (!hidden.path(PUBLISHED).asBoolean()) {
            return;
          }
          if (catalog.snapshots().needs(ref)) {
            catalog.put(key, catalog.find(key).orElseThrow(), hidden.put(ORPHAN, true));
          } else {
            catalog.remove(key);
          }
        });
  }

  /** Removes the Secrets that have outlived their volumes for snapshots which have gone since. */
  void removeOrphans() {
    catalog
        .database
        .query(
            row -> ObjectRef.of(row.getString(1), row.getString(2)),
            "SELECT namespace, name FROM objects WHERE kind = 'Secret' AND hidden ->> ?",
            ORPHAN)
        .forEach(this::removeSecret);
  }

  @Override
  public Optional<List<String>> findAddresses(ObjectRef ref) {
    return catalog
        .find(Key.of(Kind.ENDPOINTS, ref))
        .map(
            endpoints ->
                endpoints
                    .path("subsets")
                    .valueStream()
                    .flatMap(subset -> subset.path("addresses").valueStream())
                    .map(address -> address.path("ip").asText())
                    .distinct()
                    .toList());
  }

  @Override
  public void putAddresses(PublishedAddresses published) {
    Key key = Key.of(Kind.ENDPOINTS, published.ref());
    ObjectNode endpoints = Statuses.created(key.newObject());
    endpoints
        .withObjectProperty("metadata")
        .putObject("labels")
        .put(published.labelName(), published.labelValue());
    ArrayNode addresses = endpoints.putArray("subsets").addObject().putArray("addresses");
    published.addresses().forEach(ip -> addresses.addObject().put("ip", ip));
    catalog.put(key, endpoints, Json.object());
  }

  @Override
  public void removeAddresses(ObjectRef ref, String labelName) {
    Key key = Key.of(Kind.ENDPOINTS, ref);
    catalog.atomically(
        () ->
            catalog
                .find(key)
                .filter(endpoints -> endpoints.path("metadata").path("labels").has(labelName))
                .ifPresent(endpoints -> catalog.remove(key)));
  }
}
