package io.davit.core.internal.host;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.PublishedAddresses;
import io.davit.api.Secret;
import io.davit.api.SecretData;
import io.davit.core.ObjectStore;
import io.davit.core.internal.support.JsonFiles;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Keeps Secrets and address lists in the home, for a host with no catalog or cluster. */
final class FileStore implements ObjectStore {
  private final Path folder;

  FileStore(Path folder) {
    this.folder = folder;
  }

  @Override
  public Optional<SecretData> findSecret(ObjectRef ref) {
    return JsonFiles.read(file("secrets", ref))
        .map(
            stored -> {
              Map<String, Secret> entries = new HashMap<>();
              JsonFiles.map(stored.path("data"))
                  .forEach(
                      (key, text) -> entries.put(key, Secret.of(Base64.getDecoder().decode(text))));
              return SecretData.of(entries);
            });
  }

  @Override
  public void putSecret(ObjectRef ref, SecretData data) {
    ObjectNode stored = JsonFiles.create();
    ObjectNode entries = stored.putObject("data");
    data.entries().forEach((key, value) -> entries.put(key, value.revealBytes()));
    JsonFiles.write(file("secrets", ref), stored);
  }

  @Override
  public void removeSecret(ObjectRef ref) {
    PrivateFiles.delete(file("secrets", ref));
  }

  @Override
  public Optional<List<String>> findAddresses(ObjectRef ref) {
    return JsonFiles.read(file("addresses", ref))
        .map(stored -> JsonFiles.list(stored.path("addresses")));
  }

  @Override
  public void putAddresses(PublishedAddresses list) {
    ObjectNode stored = JsonFiles.create();
    list.addresses().forEach(stored.putArray("addresses")::add);
    stored.putObject("labels").put(list.labelName(), list.labelValue());
    JsonFiles.write(file("addresses", list.ref()), stored);
  }

  @Override
  public void removeAddresses(ObjectRef ref, String labelName) {
    Path file = file("addresses", ref);
    if (JsonFiles.read(file).filter(stored -> stored.path("labels").has(labelName)).isPresent()) {
      PrivateFiles.delete(file);
    }
  }

  private Path file(String kind, ObjectRef ref) {
    return folder.resolve(kind).resolve(ref.namespace()).resolve(ref.name());
  }
}
