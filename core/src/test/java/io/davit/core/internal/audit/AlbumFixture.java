package io.davit.core.internal.audit;

import io.davit.api.ObjectRef;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.claims.Claims;
import io.davit.core.claims.Manifests;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A home whose claim "data" is on {@link AlbumPlugin}. */
abstract class AlbumFixture {
  static final ObjectRef DATA = ObjectRef.of("default", "data");

  @TempDir Path home;
  final AlbumPlugin.Album album = new AlbumPlugin.Album();
  Claims claims;
  Davit runtime;
  Volume data;

  @BeforeEach
  final void open() {
    claims = Claims.open(album.install(Davit.builder().home(home).localPlugin(false)));
    runtime = claims.runtime();
    claims.apply(
        Manifests.parse(
            "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: album}"));
    applyClaim("data", "");
    data = claims.volume(DATA);
  }

  @AfterEach
  final void close() {
    claims.close();
  }

  final void applyClaim(String name, String moreSpec) {
    claims.apply(
        Manifests.parse(
            """
            apiVersion: v1
            kind: PersistentVolumeClaim
            metadata: {name: %s}
            spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, %s}
            """
                .formatted(name, moreSpec)));
  }

  final void applySnapshot(String name) {
    claims.apply(
        Manifests.parse(
            """
            apiVersion: snapshot.storage.k8s.io/v1
            kind: VolumeSnapshot
            metadata: {name: %s}
            spec: {source: {persistentVolumeClaimName: data}}
            """
                .formatted(name)));
  }
}
