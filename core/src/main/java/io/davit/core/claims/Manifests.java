package io.davit.core.claims;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ObjectRef;
import io.davit.core.internal.manifests.Manifest;
import io.davit.core.internal.manifests.ManifestReader;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.support.ModulePath;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Kubernetes objects in YAML or JSON: StorageClass, PersistentVolumeClaim, PersistentVolume,
 * VolumeSnapshot, VolumeSnapshotClass, Secret and Endpoints. Other kinds are skipped.
 */
public final class Manifests {
  static {
    ModulePath.readClassPath();
  }

  final List<Manifest> objects;
  private final List<Manifest> templates;
  private final List<String> skipped;

  private Manifests(ManifestReader reader) {
    objects = reader.manifests();
    templates = reader.templates();
    skipped = reader.notes();
  }

  /** Reads one file or folder, or fails with an {@link InputException}. */
  public static Manifests read(Path path) {
    return builder("default").add(path).build();
  }

  /** Reads text, or fails with an {@link InputException}. */
  public static Manifests parse(String text) {
    return builder("default").add("input", new ByteArrayInputStream(text.getBytes(UTF_8))).build();
  }

  /** Starts reading several sources, with the namespace for objects that name none. */
  public static Builder builder(String namespace) {
    return new Builder(namespace);
  }

  /** Returns how many objects will be applied. */
  public int size() {
    return objects.size();
  }

  /** Returns how many claim templates its workloads have. Those are checked, and not applied. */
  public int templateCount() {
    return templates.size();
  }

  List<Manifest> withTemplates() {
    return Stream.concat(objects.stream(), templates.stream()).toList();
  }

  /** Returns the claims, in the input's order. */
  public List<ObjectRef> claims() {
    return objects.stream()
        .map(Manifest::key)
        .filter(key -> key.kind() == Kind.CLAIM)
        .map(key -> ObjectRef.of(key.namespace(), key.name()))
        .toList();
  }

  /** Returns a sentence on each object of another kind. */
  public List<String> skipped() {
    return skipped;
  }

  /** Reads sources as they are added, and keeps their problems for {@link #build}. */
  public static final class Builder {
    private final ManifestReader reader;

    private Builder(String namespace) {
      reader = new ManifestReader(namespace);
    }

    /** Adds a file, or the .yaml, .yml and .json files directly in a folder. */
    public Builder add(Path path) {
      reader.read(path);
      return this;
    }

    /** Adds a stream, which is left open, under the name that errors will give it. */
    public Builder add(String name, InputStream in) {
      reader.read(name, in);
      return this;
    }

    /** Fails with an {@link InputException} that has a line for each problem. */
    public Manifests build() {
      return new Manifests(reader);
    }
  }
}
