package io.davit.core.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.GuiceModules;
import io.davit.core.claims.ClaimResult;
import io.davit.core.claims.Claims;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.claims.Manifests;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.VolumeObject;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A home with claims open on it, and short ways to write manifests. */
abstract class CatalogFixture {
  @TempDir Path folder;
  final MemoryPlugin.State backEnd = new MemoryPlugin.State();
  final List<String> told = new CopyOnWriteArrayList<>();
  Claims claims;
  Catalog catalog;

  @BeforeEach
  void open() {
    claims =
        Claims.open(
            builder(),
            new ClaimsListener() {
              @Override
              public void changed(String line) {
                told.add(line);
              }

              @Override
              public void notice(String line) {
                told.add(line);
              }
            });
    catalog = new Catalog(home());
  }

  @AfterEach
  void close() {
    claims.close();
    catalog.close();
  }

  void restart() {
    close();
    open();
  }

  Path home() {
    // Characters that mean something in a JDBC URL.
    return folder.resolve("my home?x=1#%41");
  }

  DavitBuilder builder() {
    DavitBuilder builder =
        Davit.builder().home(home()).nodeName("here").privileged(false).plugin(MemoryPlugin.class);
    return GuiceModules.install(
        builder, binder -> binder.bind(MemoryPlugin.State.class).toInstance(backEnd));
  }

  List<ClaimResult> apply(String... documents) {
    return claims.apply(Manifests.parse(String.join("\n---\n", documents)));
  }

  /** Applies documents that hold one claim, which must end up bound, and returns its volume. */
  String bind(String... documents) {
    ClaimResult result = apply(documents).get(0);
    assertThat(result.problem()).isEmpty();
    return result.volumeName().orElseThrow();
  }

  StorageException problem(String... documents) {
    return apply(documents).get(0).problem().orElseThrow();
  }

  ClaimObject stored(String claim) {
    return catalog.claim(ref(claim)).orElseThrow();
  }

  VolumeObject storedVolume(String name) {
    return catalog.volume(name).orElseThrow();
  }

  int groupOf(String claim) {
    return storedVolume(stored(claim).volumeName().orElseThrow()).groupId().orElseThrow();
  }

  String export(Key key) {
    return Json.write(catalog.find(key).orElseThrow());
  }

  String everything() {
    return Stream.of(Kind.values())
        .flatMap(kind -> catalog.list(kind).stream())
        .map(Json::write)
        .collect(Collectors.joining("\n"));
  }

  static ObjectRef ref(String claim) {
    return ObjectRef.of("default", claim);
  }

  static String storageClass(String name, String fields) {
    return "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: %s}\nprovisioner: memory\n%s"
        .formatted(name, fields);
  }

  static String growable(String name) {
    return storageClass(name, "allowVolumeExpansion: true");
  }

  static String claim(String name, String size, String spec) {
    return "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: %s}\nspec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}, %s}"
        .formatted(name, size, spec);
  }

  static String claim(String name, String size) {
    return claim(name, size, "storageClassName: fast");
  }

  static String volume(String name, String size, String spec) {
    return "apiVersion: v1\nkind: PersistentVolume\nmetadata: {name: %1$s}\nspec: {accessModes: [ReadWriteOnce], capacity: {storage: %2$s}, csi: {driver: local.davit.io, volumeHandle: 'v1:%1$s'}, %3$s}"
        .formatted(name, size, spec);
  }
}
