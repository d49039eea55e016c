package io.davit.plugins.glusterfs;

import io.davit.api.ObjectRef;
import io.davit.api.PublishedAddresses;
import io.davit.api.SecretData;
import io.davit.core.ObjectStore;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Secrets and Endpoints that a test can set and see. */
final class MemoryStore implements ObjectStore {
  final Map<ObjectRef, SecretData> secrets = new ConcurrentHashMap<>();
  final Map<ObjectRef, PublishedAddresses> endpoints = new ConcurrentHashMap<>();

  void secret(String ref, Map<String, String> entries) {
    putSecret(ObjectRef.parse(ref), SecretData.ofText(entries));
  }

  void endpoints(String ref, String label, String... addresses) {
    putAddresses(PublishedAddresses.of(ObjectRef.parse(ref), List.of(addresses), label, "x"));
  }

  @Override
  public Optional<SecretData> findSecret(ObjectRef ref) {
    return Optional.ofNullable(secrets.get(ref));
  }

  @Override
  public void putSecret(ObjectRef ref, SecretData data) {
    secrets.put(ref, data);
  }

  @Override
  public void removeSecret(ObjectRef ref) {
    secrets.remove(ref);
  }

  @Override
  public Optional<List<String>> findAddresses(ObjectRef ref) {
    return Optional.ofNullable(endpoints.get(ref)).map(PublishedAddresses::addresses);
  }

  @Override
  public void putAddresses(PublishedAddresses addresses) {
    endpoints.put(addresses.ref(), addresses);
  }

  @Override
  public void removeAddresses(ObjectRef ref, String labelName) {
    endpoints.computeIfPresent(ref, (key, old) -> old.labelName().equals(labelName) ? null : old);
  }
}
