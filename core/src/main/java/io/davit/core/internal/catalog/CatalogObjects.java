package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.ClassInfo;
import io.davit.core.claims.Listing;
import io.davit.core.claims.ObjectInfo;
import io.davit.core.claims.PlaceInfo;
import io.davit.core.claims.SnapshotClassInfo;
import io.davit.core.claims.SnapshotInfo;
import io.davit.core.claims.StoredObjects;
import io.davit.core.claims.VolumeInfo;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClaimView;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.ClassView;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.ObjectView;
import io.davit.core.internal.objects.SnapshotClassObject;
import io.davit.core.internal.objects.SnapshotClassView;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.SnapshotView;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.objects.VolumeView;
import io.davit.core.moves.MoveInfo;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** A catalog as hosts read it: typed, and with no secret value. */
public final class CatalogObjects implements StoredObjects {
  private final Catalog catalog;

  public CatalogObjects(Catalog catalog) {
    this.catalog = catalog;
  }

  @Override
  public Listing<ObjectRef, ClaimInfo> claims() {
    return new OfKind<>(Kind.CLAIM, Key::claim, json -> view(new ClaimObject(json)));
  }

  @Override
  public Listing<String, VolumeInfo> volumes() {
    return new OfKind<>(Kind.VOLUME, Key::volume, json -> view(new VolumeObject(json)));
  }

  @Override
  public Listing<String, ClassInfo> classes() {
    return new OfKind<>(
        Kind.CLASS, Key::storageClass, json -> new ClassView(new ClassObject(json)));
  }

  @Override
  public Listing<ObjectRef, ObjectInfo> secrets() {
    return new OfKind<>(Kind.SECRET, ref -> Key.of(Kind.SECRET, ref), ObjectView::new);
  }

  @Override
  public Listing<ObjectRef, ObjectInfo> endpoints() {
    return new OfKind<>(Kind.ENDPOINTS, ref -> Key.of(Kind.ENDPOINTS, ref), ObjectView::new);
  }

  @Override
  public Listing<String, PlaceInfo> places() {
    return new Places();
  }

  @Override
  public Listing<ObjectRef, SnapshotInfo> snapshots() {
    return new OfKind<>(
        Kind.SNAPSHOT, Key::snapshot, json -> new SnapshotView(new SnapshotObject(json)));
  }

  @Override
  public Listing<String, SnapshotClassInfo> snapshotClasses() {
    return new OfKind<>(
        Kind.SNAPSHOT_CLASS,
        Key::snapshotClass,
        json -> new SnapshotClassView(new SnapshotClassObject(json)));
  }

  @Override
  public List<MoveInfo> moves() {
    return List.copyOf(catalog.openMoves());
  }

  private ClaimInfo view(ClaimObject claim) {
    return new ClaimView(claim, MoveMark.classOf(catalog, claim));
  }

  private VolumeInfo view(VolumeObject volume) {
    return new VolumeView(volume, catalog.owns(volume.name()));
  }

  private final class OfKind<K, T> implements Listing<K, T> {
    private final Kind kind;
    private final Function<K, Key> keys;
    private final Function<ObjectNode, T> view;

    OfKind(Kind kind, Function<K, Key> keys, Function<ObjectNode, T> view) {
      this.kind = kind;
      this.keys = keys;
      this.view = view;
    }

    @Override
    public Stream<T> list() {
      return catalog.stream(kind).map(view);
    }

    @Override
    public Stream<T> list(String namespace) {
      return kind.isNamespaced()
          ? new ObjectPages(catalog.database, kind).in(namespace).map(view)
          : list();
    }

    @Override
    public Optional<T> find(K name) {
      return catalog.find(keys.apply(name)).map(view);
    }

    @Override
    public T get(K name) {
      return find(name).orElseThrow(() -> CatalogVolumes.missing(keys.apply(name)));
    }
  }

  /** Leaves out a place's request, which holds its keys. */
  private record PlaceView(String name, String provisioner, boolean holdsData)
      implements PlaceInfo {}

  private final class Places implements Listing<String, PlaceInfo> {
    @Override
    public Stream<PlaceInfo> list() {
      return catalog.places().all().stream()
          .map(
              place ->
                  new PlaceView(place.name(), place.request().provisioner(), place.holdsData()));
    }

    @Override
    public Stream<PlaceInfo> list(String namespace) {
      return list();
    }

    @Override
    public Optional<PlaceInfo> find(String name) {
      return list().filter(place -> place.name().equals(name)).findFirst();
    }

    @Override
    public PlaceInfo get(String name) {
      return find(name).orElseThrow(() -> ErrorKind.NOT_FOUND.error("there is no place %s", name));
    }
  }
}
