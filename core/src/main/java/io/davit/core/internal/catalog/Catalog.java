package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.Overrides;
import io.davit.core.internal.catalog.Database.Row;
import io.davit.core.internal.moving.OpenMove;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.SnapshotClassObject;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.VolumeIndex;
import io.davit.core.internal.objects.VolumeIndex.Slot;
import io.davit.core.internal.objects.VolumeMatcher;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.objects.VolumeSpecs;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The objects of one home. It loads no plugin, and reading an absent catalog creates none. */
public final class Catalog implements VolumeIndex, AutoCloseable {
  private static final Row<ObjectNode> OBJECT = row -> Json.parse(row.getString(1));
  private static final String BY_KEY = " WHERE kind = ? AND namespace = ? AND name = ?";
  private static final String VOLUMES =
      "SELECT object FROM volumes v CROSS JOIN objects o ON o.kind = 'PersistentVolume' AND o.namespace = '' AND o.name = v.name WHERE ";

  final Database database;
  final SqlIntentStore intents;
  final GroupIdTable groupIds;
  final MoveTable moves = new MoveTable(this);
  private final PlaceTable places;
  private final SnapshotTable snapshots;

  public Catalog(Path home) {
    database = new Database(home.resolve("catalog.db"));
    groupIds = new GroupIdTable(database);
    intents = new SqlIntentStore(database, groupIds);
    places = new PlaceTable(database, ref -> new CatalogStore(this).findSecret(ref));
    snapshots = new SnapshotTable(database);
  }

  public PlaceTable places() {
    return places;
  }

  public SnapshotTable snapshots() {
    return snapshots;
  }

  public Optional<SnapshotObject> snapshot(ObjectRef ref) {
    return find(Key.snapshot(ref)).map(SnapshotObject::new);
  }

  List<SnapshotClassObject> snapshotClasses() {
    return list(Kind.SNAPSHOT_CLASS).stream().map(SnapshotClassObject::new).toList();
  }

  /** Returns an object as people may see it, with every secret value masked. */
  public Optional<ObjectNode> find(Key key) {
    return database.first(OBJECT, "SELECT object FROM objects" + BY_KEY, columns(key));
  }

  /** Reads the objects of a kind as they are consumed; see {@link ObjectPages}. */
  public Stream<ObjectNode> stream(Kind kind) {
    return new ObjectPages(database, kind).all();
  }

  /** Returns the objects of a kind at one instant, by namespace and name. */
  public List<ObjectNode> list(Kind kind) {
    return database.query(
        OBJECT,
        "SELECT object FROM objects WHERE kind = ? ORDER BY namespace, name",
        kind.kubernetesName());
  }

  public List<ObjectNode> list(Kind kind, String namespace) {
    return database.query(
        OBJECT,
        "SELECT object FROM objects WHERE kind = ? AND namespace = ? ORDER BY name",
        kind.kubernetesName(),
        namespace);
  }

  public Optional<ClaimObject> claim(ObjectRef ref) {
    return find(Key.claim(ref)).map(ClaimObject::new);
  }

  @Override
  public Optional<VolumeObject> volume(String name) {
    return find(Key.volume(name)).map(VolumeObject::new);
  }

  public List<VolumeObject> volumes() {
    return list(Kind.VOLUME).stream().map(VolumeObject::new).toList();
  }

  /** Returns a class with its inline keys, which is not for showing. */
  public Optional<ClassObject> storageClass(String name) {
    return database.first(
        Catalog::wholeClass,
        "SELECT object, hidden FROM objects" + BY_KEY,
        columns(Key.storageClass(name)));
  }

  /** Returns the classes with their inline keys, which are not for showing. */
  public List<ClassObject> classes() {
    return database.query(
        Catalog::wholeClass,
        "SELECT object, hidden FROM objects WHERE kind = 'StorageClass' ORDER BY name");
  }

  /**
   * Returns whether this catalog provisioned the volume, and so may grow it and delete its data.
   */
  public boolean owns(String volumeName) {
    return database
        .first(
            row -> true, "SELECT 1 FROM volumes WHERE name = ? AND request IS NOT NULL", volumeName)
        .isPresent();
  }

  /** Returns what an owned volume was provisioned from. */
  public Optional<VolumeSpec> request(String volumeName) {
    return database
        .first(
            OBJECT,
            "SELECT request FROM volumes WHERE name = ? AND request IS NOT NULL",
            volumeName)
        .map(VolumeSpecs::read);
  }

  /** Returns the requests whose provisioning began and has been neither finished nor abandoned. */
  public List<VolumeSpec> unfinished() {
    return intents.all();
  }

  /** Returns the open moves, by namespace and name of their claims. */
  public List<OpenMove> openMoves() {
    return moves.all().stream().map(moves::view).toList();
  }

  @Override
  public Optional<Slot> ceiling(String bucket, Slot from) {
    return database.first(
        row -> new Slot(row.getLong(1), row.getString(2)),
        "SELECT size, name FROM shelves WHERE shelf = ? AND (size, name) >= (?, ?) ORDER BY size, name LIMIT 1",
        bucket,
        from.sizeBytes(),
        from.name());
  }

  @Override
  public void close() {
    database.close();
  }

  <T> T transaction(Supplier<T> work) {
    return database.transaction(work);
  }

  void atomically(Runnable work) {
    transaction(
        () -> {
          work.run();
          return true;
        });
  }

  boolean hasVolumes() {
    return database.first(row -> true, "SELECT 1 FROM volumes LIMIT 1").isPresent();
  }

  List<ClaimObject> pendingClaims() {
    return database
        .query(OBJECT, "SELECT object FROM objects WHERE pending ORDER BY namespace, name")
        .stream()
        .map(ClaimObject::new)
        .toList();
  }

  Optional<VolumeObject> volumeByHandle(String driver, String handle) {
    return volumesWhere(
            "driver = ? AND handle = ? ORDER BY request IS NULL, v.name LIMIT 1", driver, handle)
        .stream()
        .findFirst();
  }

  List<VolumeObject> volumesOf(ObjectRef claim) {
    return volumesWhere("claim = ?", claim.toString());
  }

  /** Returns the volumes whose deletion waits for that of their snapshots. */
  List<VolumeObject> waitingVolumes() {
    return volumesWhere("object ->> '$.status.reason' = ?", Statuses.WAITS_FOR_SNAPSHOTS);
  }

  List<VolumeObject> volumesMadeBy(String provisioner, String afterName, int limit) {
    return volumesWhere(
        "provisioner = ? AND v.name > ? ORDER BY v.name LIMIT ?", provisioner, afterName, limit);
  }

  /** Returns the part of an object that is not shown; empty if there is none. */
  ObjectNode hidden(Key key) {
    return database
        .first(OBJECT, "SELECT hidden FROM objects" + BY_KEY, columns(key))
        .orElseGet(Json::object);
  }

  void put(Key key, JsonNode object, JsonNode hidden) {
    if (key.kind() == Kind.CLASS) {
      ClassObject fresh = new ClassObject(object);
      find(key)
          .map(ClassObject::new)
          .filter(
              old ->
                  !old.provisioner().equals(fresh.provisioner())
                      || !old.parameters().equals(fresh.parameters()))
          .ifPresent(old -> rememberPlaceOf(key));
    }
    boolean pending = key.kind() == Kind.CLAIM && new ClaimObject(object).is(Phase.PENDING);
    database.update(
        "INSERT OR REPLACE INTO objects (kind, namespace, name, object, hidden, pending) VALUES (?, ?, ?, ?, ?, ?)",
        key.kind().kubernetesName(),
        key.namespace(),
        key.name(),
        Json.write(object),
        Json.write(hidden),
        pending);
  }

  void putClaim(JsonNode object) {
    put(Key.claim(new ClaimObject(object).ref()), object, Json.object());
  }

  /** Stores a volume and all that is derived from it. Whether it is owned stays as it was. */
  void putVolume(JsonNode object) {
    VolumeObject volume = new VolumeObject(object);
    JsonNode csi = volume.spec().path("csi");
    atomically(
        () -> {
          put(Key.volume(volume.name()), object, Json.object());
          database.update(
              "INSERT INTO volumes (name, driver, handle, claim) VALUES (?1, ?2, ?3, ?4) ON CONFLICT (name) DO UPDATE SET driver = ?2, handle = ?3, claim = ?4",
              volume.name(),
              csi.path("driver").textValue(),
              csi.path("volumeHandle").textValue(),
              volume.claim().map(ObjectRef::toString).orElse(null));
          database.update("DELETE FROM shelves WHERE name = ?", volume.name());
          long size = volume.capacityBytes();
          for (String bucket : VolumeMatcher.buckets(volume)) {
            database.update(
                "INSERT INTO shelves (shelf, size, name) VALUES (?, ?, ?)",
                bucket,
                size,
                volume.name());
          }
          if (!owns(volume.name())) {
            groupIds.release(volume.name());
            volume.groupId().ifPresent(id -> groupIds.hold(volume.className(), volume.name(), id));
          }
        });
  }

  /** Turns an intent into an owned volume, which keeps the intent's group id. */
  void putProvisioned(JsonNode object, VolumeSpec request) {
    atomically(
        () -> {
          database.update(
              "INSERT INTO volumes (name, provisioner, request) VALUES (?, ?, ?)",
              request.name(),
              new VolumeObject(object).provisionedBy().orElseThrow(),
              Json.write(VolumeSpecs.write(request)));
          putVolume(object);
          intents.finish(request.name());
        });
  }

  void editClaim(ObjectRef ref, Consumer<ObjectNode> change) {
    edit(Key.claim(ref), change.andThen(this::putClaim));
  }

  void editVolume(String name, Consumer<ObjectNode> change) {
    edit(Key.volume(name), change.andThen(this::putVolume));
  }

  void editSnapshot(ObjectRef ref, Consumer<ObjectNode> change) {
    Key key = Key.snapshot(ref);
    edit(key, change.andThen(object -> put(key, object, Json.object())));
  }

  /** Changes an object, if it still exists. */
  private void edit(Key key, Consumer<ObjectNode> changeAndStore) {
    atomically(() -> find(key).ifPresent(changeAndStore));
  }

  void remove(Key key) {
    atomically(
        () -> {
          rememberPlaceOf(key);
          database.update("DELETE FROM objects" + BY_KEY, columns(key));
          if (key.kind() == Kind.VOLUME) {
            database.update("DELETE FROM volumes WHERE name = ?", key.name());
            database.update("DELETE FROM shelves WHERE name = ?", key.name());
            groupIds.release(key.name());
          }
        });
  }

  /** Records the back end of a class or volume that is going, so that audits still check it. */
  private void rememberPlaceOf(Key key) {
    if (key.kind() == Kind.CLASS) {
      storageClass(key.name())
          .ifPresent(old -> places.rememberClass(old, Json.textMap(hidden(key)).keySet()));
    } else if (key.kind() == Kind.VOLUME) {
      Optional<VolumeObject> deleted = volume(key.name()).filter(VolumeObject::isBeingDeleted);
      request(key.name())
          .ifPresent(
              request ->
                  deleted.ifPresentOrElse(
                      volume -> rememberEmptiedPlace(request, volume.annotations()),
                      () -> rememberPlaceOf(request, true)));
    }
  }

  /** Leaves out what has overrides, since its request may name an address that has gone. */
  void rememberEmptiedPlace(VolumeSpec request, Map<String, String> annotations) {
    if (Overrides.in(annotations).isEmpty()) {
      rememberPlaceOf(request, false);
    }
  }

  /**
   * Remembers where a volume, finished or not, was asked for.
   *
   * @param holdsData false if its data has been deleted
   */
  void rememberPlaceOf(VolumeSpec request, boolean holdsData) {
    Optional<ClassObject> live = request.className().flatMap(this::storageClass);
    if (holdsData || live.filter(each -> PlaceTable.covers(each, request)).isEmpty()) {
      places.rememberVolume(request, holdsData);
    }
  }

  private List<VolumeObject> volumesWhere(String condition, Object... values) {
    return database.query(OBJECT, VOLUMES + condition, values).stream()
        .map(VolumeObject::new)
        .toList();
  }

  private static ClassObject wholeClass(ResultSet row) throws SQLException {
    ObjectNode object = Json.parse(row.getString(1));
    Json.parse(row.getString(2))
        .forEachEntry((name, key) -> object.withObjectProperty("parameters").set(name, key));
    return new ClassObject(object);
  }

  private static Object[] columns(Key key) {
    return new Object[] {key.kind().kubernetesName(), key.namespace(), key.name()};
  }
}
