package io.davit.core.internal.controller;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;

/** What a claim can be a copy of, with the finalizer that the stock provisioner holds it by. */
enum SourceKind {
  CLAIM(ApiResource.CLAIM, "cloning-protection"),
  SNAPSHOT(ApiResource.SNAPSHOT, "volumesnapshot-as-source-protection");

  final ApiResource resource;
  final String finalizer;

  SourceKind(ApiResource resource, String finalizer) {
    this.resource = resource;
    this.finalizer = "provisioner.storage.kubernetes.io/" + finalizer;
  }

  static SourceKind of(Key source) {
    return source.kind() == Kind.SNAPSHOT ? SNAPSHOT : CLAIM;
  }

  /** Returns how messages and indexes name the source that has this {@code NAMESPACE/NAME}. */
  String describe(String key) {
    return resource + " " + key;
  }
}
