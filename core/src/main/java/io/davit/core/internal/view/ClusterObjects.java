package io.davit.core.internal.view;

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
import io.davit.core.internal.bundle.Redaction;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.clustermoves.MoveReports;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClaimView;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.ClassView;
import io.davit.core.internal.objects.ObjectView;
import io.davit.core.internal.objects.SnapshotClassObject;
import io.davit.core.internal.objects.SnapshotClassView;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.SnapshotView;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.objects.VolumeView;
import io.davit.core.moves.MoveInfo;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** A cluster's objects as hosts read them: typed, and with no secret value. */
final class ClusterObjects implements StoredObjects {
  private final Scene scene;
  private final Redaction redaction;
  private final Map<String, ClaimObject> claimsRead = new ConcurrentHashMap<>();

  ClusterObjects(Scene scene) {
    this.scene = scene;
    redaction = new Redaction(name -> scene.runtime().findPlugin(name));
  }

  @Override
  public Listing<ObjectRef, ClaimInfo> claims() {
    return new OfKind<>(ApiResource.CLAIM, json -> new ClaimView(new ClaimObject(json)));
  }

  /** Returns a claim of this listing without its masks, which would hide a Secret's name too. */
  ClaimObject unmasked(ClaimInfo claim) {
    return Optional.ofNullable(claimsRead.get(claim.ref().toString()))
        .orElseThrow(
            () -> ErrorKind.INVALID.error("claim %s was not read through this view", claim.ref()));
  }

  @Override
  public Listing<String, VolumeInfo> volumes() {
    return new OfKind<>(
        ApiResource.VOLUME,
        json -> {
          // Kubernetes' controller has yet to look at a Pending one.
          if (json.at("/status/phase").asText().equals("Pending")) {
            json.remove("status");
          }
          return new VolumeView(
              new VolumeObject(json),
              WellKnownNames.isOwned(json, scene.identifiedRuntime().installationId()));
        });
  }

  @Override
  public Listing<String, ClassInfo> classes() {
    return new OfKind<>(ApiResource.CLASS, json -> new ClassView(new ClassObject(json)));
  }

  @Override
  public Listing<ObjectRef, ObjectInfo> secrets() {
    return new OfKind<>(ApiResource.SECRET, ObjectView::new);
  }

  @Override
  public Listing<ObjectRef, ObjectInfo> endpoints() {
    return new OfKind<>(ApiResource.ENDPOINTS, ObjectView::new);
  }

  @Override
  public Listing<String, PlaceInfo> places() {
    throw ErrorKind.UNSUPPORTED.error("only a catalog remembers places; a cluster has none");
  }

  @Override
  public Listing<ObjectRef, SnapshotInfo> snapshots() {
    return new OfKind<>(
        installed(ApiResource.SNAPSHOT), json -> new SnapshotView(new SnapshotObject(json)));
  }

  @Override
  public Listing<String, SnapshotClassInfo> snapshotClasses() {
    return new OfKind<>(
        installed(ApiResource.SNAPSHOT_CLASS),
        json -> new SnapshotClassView(new SnapshotClassObject(json)));
  }

  @Override
  public List<MoveInfo> moves() {
    return List.copyOf(
        new MoveReports(scene.api)
            .open(
                scene.namespace(),
                (name, why) -> {
                  throw ErrorKind.FAILED.error("%s: %s", name, why);
                }));
  }

  private ApiResource installed(ApiResource kind) {
    if (!scene.api.has(kind)) {
      throw ErrorKind.UNSUPPORTED.error(
          "the cluster has no kind %s: install Kubernetes' snapshot CRDs and snapshot-controller",
          kind);
    }
    return kind;
  }

  /** An object's key is an {@link ObjectRef} or, if it has no namespace, its name. */
  private final class OfKind<K, T> implements Listing<K, T> {
    private final ApiResource kind;
    private final Function<ObjectNode, T> view;

    OfKind(ApiResource kind, Function<ObjectNode, T> view) {
      this.kind = kind;
      this.view =
          json -> {
            if (kind == ApiResource.CLAIM) {
              claimsRead.put(Meta.key(json), new ClaimObject(json));
            }
            return view.apply(redaction.object(json));
          };
    }

    @Override
    public Stream<T> list() {
      return list("");
    }

    @Override
    public Stream<T> list(String namespace) {
      return scene.list(kind, kind.namespaced() ? namespace : "").stream()
          .sorted(
              Comparator.<ObjectNode, String>comparing(Meta::namespace).thenComparing(Meta::name))
          .map(view);
    }

    @Override
    public Optional<T> find(K key) {
      if (key instanceof ObjectRef ref) {
        return scene.api.find(kind, ref.namespace(), ref.name()).map(view);
      }
      // The chart's account may list classes, but not get one.
      return scene.list(kind, "").stream()
          .filter(one -> Meta.name(one).equals(key))
          .findAny()
          .map(view);
    }

    @Override
    public T get(K key) {
      return find(key)
          .orElseThrow(() -> ErrorKind.NOT_FOUND.error("the cluster has no %s %s", kind, key));
    }
  }
}
