package io.davit.lab.gluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Hand-made volumes with Endpoints, which mount with no Heketi at all. */
class ExistingVolumeTest {
  private static final String ALL = "[{ip: 10.77.0.11}, {ip: 10.77.0.12}, {ip: 10.77.0.13}]";

  private final Path folder = Gluster.scratch();
  private final Path target = folder.resolve("target");
  private final Archive davit = new Archive(folder.resolve("home"));

  @BeforeAll
  static void makeVolume() {
    Gluster.script("create", "existing", "1");
  }

  @AfterAll
  static void removeVolume() {
    Gluster.script("remove", "existing");
  }

  private static String manifests(String name, String addresses, String path) {
    return """
        ---
        apiVersion: v1
        kind: Endpoints
        metadata: {name: %1$s}
        subsets: [{addresses: %2$s, ports: [{port: 1}]}]
        ---
        apiVersion: v1
        kind: PersistentVolume
        metadata: {name: %1$s}
        spec:
          capacity: {storage: 1Gi}
          accessModes: [ReadWriteMany]
          glusterfs: {endpoints: %1$s, path: %3$s}
        ---
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: %1$s}
        spec:
          volumeName: %1$s
          storageClassName: ""
          accessModes: [ReadWriteMany]
          resources: {requests: {storage: 1Gi}}
        """
        .formatted(name, addresses, path);
  }

  @Test
  void mountsWithOneServerDownEvenWhenThatOneIsPicked() {
    davit.apply(manifests("data", ALL, "existing")).ok();
    Gluster.whileDown(
        3,
        () -> {
          davit.run("mount", "data", target.toString()).ok();
          Shell.bash("echo kept >" + target.resolve("proof"));
          davit.run("unmount", target.toString()).ok();
          mountThroughTheDeadServer();
        });
    assertThat(Gluster.mountsBelow(folder)).isEmpty();
  }

  private void mountThroughTheDeadServer() {
    Volume volume =
        Volume.builder("glusterfs")
            .handle("v1:existing")
            .attribute("servers", "10.77.0.12,10.77.0.13")
            .attribute("path", "existing")
            .build();
    try (Davit runtime =
        Davit.builder().home(folder.resolve("api")).plugins(Archive.PLUGINS).build()) {
      Gluster.until(
          () -> {
            runtime.mount(volume, target);
            boolean pickedDead =
                Gluster.mountsBelow(folder).contains(target + " 10.77.0.13:existing");
            assertThat(target.resolve("proof")).hasContent("kept");
            runtime.unmount(target);
            return pickedDead;
          });
    }
  }

  @Test
  void aFailedMountSaysWhy() {
    davit
        .apply(
            manifests("volume", ALL, "mistyped")
                + manifests("directory", ALL, "existing/mistyped")
                + manifests("server", "[{ip: 10.77.0.2}]", "existing")
                + manifests("stopped", ALL, "existing"))
        .ok();
    assertThat(failure("volume")).contains("no such volume", "failed to fetch volume file");
    assertThat(failure("directory")).contains("no such directory");
    assertThat(failure("server")).contains("10.77.0.2: no server answered");
    Gluster.cli("volume stop existing");
    try {
      assertThat(failure("stopped")).contains("the volume is stopped");
    } finally {
      Gluster.cli("volume start existing");
    }
  }

  private String failure(String claim) {
    String error = davit.run("mount", claim, target.toString()).failed(1);
    assertThat(Gluster.mountsBelow(folder)).isEmpty();
    assertThat(target).doesNotExist();
    return error;
  }
}
