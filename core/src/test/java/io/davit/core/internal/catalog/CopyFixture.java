package io.davit.core.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.DavitBuilder;
import io.davit.core.GuiceModules;
import io.davit.core.claims.ClaimSpec;
import io.davit.core.claims.InputException;
import io.davit.core.claims.SnapshotInfo;
import io.davit.core.internal.objects.SnapshotClassObject;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;

/** A catalog with the claim "db", which holds "one", on a back end that can copy. */
abstract class CopyFixture extends CatalogFixture {
  static final ObjectRef DB = ref("db");
  final CopyingPlugin.Store store = new CopyingPlugin.Store();

  @Override
  DavitBuilder builder() {
    return GuiceModules.install(
        super.builder().plugin(CopyingPlugin.class),
        binder -> binder.bind(CopyingPlugin.Store.class).toInstance(store));
  }

  @BeforeEach
  void makeTheSource() {
    bind(copyingClass(""), claim("db", "1Gi"));
    write("db", "one");
  }

  void write(String claim, String text) {
    assertThat(store.volumes.replace(claims.volume(ref(claim)).handle(), text)).isNotNull();
  }

  String read(String claim) {
    return String.valueOf(store.volumes.get(claims.volume(ref(claim)).handle()));
  }

  String restored(String snapshot) {
    claims.create(ClaimSpec.builder(ref("from-" + snapshot)).fromSnapshot(snapshot).build());
    return read("from-" + snapshot);
  }

  List<String> snapshotNames() {
    return claims.objects().snapshots().list().map(SnapshotInfo::name).toList();
  }

  /** Runs a call whose step gets no further than its effect, and leaves its intent open. */
  void cutShort(String step, ThrowingCallable call) {
    store.fail(step, ErrorKind.UNAVAILABLE);
    fails(ErrorKind.UNAVAILABLE, "planted fault", call);
    store.faults.clear();
    restart();
  }

  /** Checks that input is refused, and that nothing has changed. */
  void refused(String cause, ThrowingCallable call) {
    String before = state();
    assertThatThrownBy(call).isInstanceOf(InputException.class).hasMessageContaining(cause);
    assertThat(state()).isEqualTo(before);
  }

  String state() {
    return everything()
        + catalog.unfinished()
        + catalog.snapshots().all()
        + store.volumes
        + store.snapshots;
  }

  static void fails(ErrorKind kind, String cause, ThrowingCallable call) {
    assertThatThrownBy(call)
        .hasMessageContaining(cause)
        .isInstanceOfSatisfying(
            StorageException.class, failure -> assertThat(failure.kind()).isEqualTo(kind));
  }

  static String copyingClass(String fields) {
    return growable("fast").replace("memory", "copying") + "\n" + fields;
  }

  /** Adds an override to a volume's exported object. */
  static String withOverride(String volume, String name, String value) {
    return volume.replace(
        "\"annotations\":{",
        "\"annotations\":{\"%s%s\":\"%s\",".formatted(Volume.OVERRIDE_PREFIX, name, value));
  }

  static String snapshot(String name, String claim, String spec) {
    return "apiVersion: snapshot.storage.k8s.io/v1\nkind: VolumeSnapshot\nmetadata: {name: %s}\nspec: {source: {persistentVolumeClaimName: %s}, %s}"
        .formatted(name, claim, spec);
  }

  static String snapshotClass(String name, boolean isDefault, String fields) {
    return "apiVersion: snapshot.storage.k8s.io/v1\nkind: VolumeSnapshotClass\nmetadata: {name: %s, annotations: {%s: '%s'}}\ndriver: copying.davit.io\n%s"
        .formatted(name, SnapshotClassObject.DEFAULT_ANNOTATION, isDefault, fields);
  }

  static String ofSnapshot(String name) {
    return "storageClassName: fast, dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: %s}"
        .formatted(name);
  }

  static String ofClaim(String name) {
    return "storageClassName: fast, dataSourceRef: {kind: PersistentVolumeClaim, name: %s}"
        .formatted(name);
  }
}
