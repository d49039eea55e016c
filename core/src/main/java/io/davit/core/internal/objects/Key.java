package io.davit.core.internal.objects;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;

/** What identifies an object. The namespace is empty for kinds that have none. */
public record Key(Kind kind, String namespace, String name) {
  public Key {
    namespace = kind.isNamespaced() ? namespace : "";
  }

  public static Key of(Kind kind, ObjectRef ref) {
    return new Key(kind, ref.namespace(), ref.name());
  }

  public static Key claim(ObjectRef ref) {
    return of(Kind.CLAIM, ref);
  }

  public static Key volume(String name) {
    return new Key(Kind.VOLUME, "", name);
  }

  public static Key storageClass(String name) {
    return new Key(Kind.CLASS, "", name);
  }

  public static Key snapshot(ObjectRef ref) {
    return of(Kind.SNAPSHOT, ref);
  }

  public static Key snapshotClass(String name) {
    return new Key(Kind.SNAPSHOT_CLASS, "", name);
  }

  /** Returns the namespace and name, for a kind that has namespaces. */
  public ObjectRef ref() {
    return ObjectRef.of(namespace, name);
  }

  /** Returns an object of this kind and name, and nothing more. */
  public ObjectNode newObject() {
    ObjectNode object =
        Json.object().put("apiVersion", kind.apiVersion()).put("kind", kind.kubernetesName());
    ObjectNode metadata = object.putObject("metadata").put("name", name);
    if (kind.isNamespaced()) {
      metadata.put("namespace", namespace);
    }
    return object;
  }

  /** Returns {@code NAMESPACE/NAME}, or the name alone for a kind that has no namespaces. */
  public String fullName() {
    return namespace.isEmpty() ? name : namespace + "/" + name;
  }

  @Override
  public String toString() {
    return kind + " " + fullName();
  }
}
