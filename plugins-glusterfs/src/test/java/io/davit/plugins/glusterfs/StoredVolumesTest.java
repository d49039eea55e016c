package io.davit.plugins.glusterfs;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.api.host.Commands;
import io.davit.api.host.MountCall;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.standin.gluster.FakeGlusterServers;
import io.davit.standin.heketi.HeketiVolume;
import io.davit.testkit.FakeNode;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Volumes as release 0.1.0 stores them. Never edit a sample: a new format gets one of its own. */
class StoredVolumesTest extends Rig {
  private static final String ID = "5f1e0c7a9b3d4e6f8a2c1b0d9e8f7a6b";
  private static final String DIRECTORY = "davit_af2bdbe1aa9b_data";
  private static final String ENDPOINTS = "glusterfs-dynamic-213441ba-6b86-42ac-ae24-085bb9b773aa";

  private static final Volume FROM_HEKETI =
      Volume.builder("glusterfs.davit.io")
          .handle("v1:heketi:5f1e0c7a9b3d4e6f8a2c1b0d9e8f7a6b")
          .attribute("path", "davit_af2bdbe1aa9b_data")
          .attribute("servers", "10.77.0.11,10.77.0.12,10.77.0.13")
          .attribute("heketiVolumeId", "5f1e0c7a9b3d4e6f8a2c1b0d9e8f7a6b")
          .attribute("resturl", "http://127.0.0.1:8081")
          .attribute("restuser", "admin")
          .attribute("secretName", "heketi")
          .attribute("secretNamespace", "storage")
          .build();

  private static final Volume MIGRATED =
      Volume.builder("glusterfs.davit.io")
          .handle("v1:heketi:5f1e0c7a9b3d4e6f8a2c1b0d9e8f7a6b")
          .attribute("path", "dept_default_data_1")
          .attribute("servers", "10.77.0.12,10.77.0.11")
          .attribute("heketiVolumeId", "5f1e0c7a9b3d4e6f8a2c1b0d9e8f7a6b")
          .attribute("resturl", "http://127.0.0.1:8081")
          .attribute("restuser", "admin")
          .attribute("secretName", "heketi")
          .attribute("secretNamespace", "storage")
          .attribute(
              "davit.io/addresses",
              "default/glusterfs-dynamic-213441ba-6b86-42ac-ae24-085bb9b773aa"
                  + "=gluster.kubernetes.io/provisioned-for-pvc")
          .build();

  private static final Volume IN_A_DIRECTORY =
      Volume.builder("glusterfs.davit.io")
          .handle("v1:directory:davit_af2bdbe1aa9b_data")
          .attribute("path", "/pool/davit_af2bdbe1aa9b_data")
          .attribute("servers", "g1,g2")
          .attribute("volume", "pool")
          .attribute("sshUser", "ops")
          .attribute("sshPort", "2222")
          .attribute("sshHostKey", "ssh-ed25519 AAAA")
          .attribute("sshSecretName", "ssh")
          .attribute("sshSecretNamespace", "storage")
          .build();

  private final FakeNode node = new FakeNode().installed("mount.glusterfs");
  private final FakeGlusterServers pool = new FakeGlusterServers();
  @TempDir Path targets;

  @Override
  DavitBuilder builder() {
    store.secret("storage/ssh", Map.of("ssh-privatekey", "the key"));
    return node.install(super.builder())
        .installation("sample")
        .decorate(Commands.class, pool::around);
  }

  @Test
  void aHeketiVolumeIsMountedGrownAndDeleted() {
    heketi.addVolume(ID, DIRECTORY, 1);
    Volume volume = atTheStandIn(FROM_HEKETI);

    assertThat(mount(volume).source()).matches("10\\.77\\.0\\.1[123]:" + DIRECTORY);
    growAndDeleteInHeketi(volume);
  }

  @Test
  void aMigratedVolumeIsMountedGrownAndDeletedWithItsEndpoints() {
    heketi.addVolume(ID, "dept_default_data_1", 1);
    store.endpoints(
        "default/" + ENDPOINTS, "gluster.kubernetes.io/provisioned-for-pvc", "10.77.0.66");
    Volume volume = atTheStandIn(MIGRATED);

    assertThat(mount(volume).source()).matches("10\\.77\\.0\\.1[12]:dept_default_data_1");
    growAndDeleteInHeketi(volume);
    assertThat(store.endpoints).isEmpty();
  }

  @Test
  void aDirectoryIsMountedGrownAndDeleted() {
    pool.options.put("features.quota", "on");
    pool.groupsByDirectory.put(DIRECTORY, "+2000");
    pool.limits.put(DIRECTORY, Sizes.GIB);

    assertThat(mount(IN_A_DIRECTORY).source()).matches("g[12]:/pool/" + DIRECTORY);
    davit.expand(IN_A_DIRECTORY, 3 * Sizes.GIB);
    assertThat(pool.limits).isEqualTo(Map.of(DIRECTORY, 3 * Sizes.GIB));
    davit.delete(IN_A_DIRECTORY);
    assertThat(pool.groupsByDirectory).isEmpty();
    assertThat(pool.limits).isEmpty();
  }

  /** A reader passes over a name that it does not know, so a renamed default shows only here. */
  @Test
  void newVolumesAreWrittenAsTheSamplesAre() {
    Volume made = provision("data");
    assertThat(made.attributes()).containsOnlyKeys(FROM_HEKETI.attributes().keySet());

    Volume directory =
        davit.provision(
            VolumeSpec.builder("data", "glusterfs")
                .size("1Gi")
                .groupId(2000)
                .parameters(FakeGlusterServers.PARAMETERS)
                .parameter("sshUser", "ops")
                .parameter("sshPort", "2222")
                .build());
    assertThat(directory.handle()).isEqualTo(IN_A_DIRECTORY.handle());
    assertThat(directory.attributes()).isEqualTo(IN_A_DIRECTORY.attributes());
  }

  @Test
  void aMigrationWritesWhatTheSampleHolds() {
    heketi.addVolume(ID, "dept_default_data_1", 1);
    store.endpoints("default/" + ENDPOINTS, Servers.LABEL, "10.77.0.12", "10.77.0.11");
    Map<String, String> source = Map.of("endpoints", ENDPOINTS, "path", "dept_default_data_1");
    Volume inTree =
        davit.readSource("glusterfs", source, "pvc-" + UID, "default").toBuilder()
            .sizeBytes(Sizes.GIB)
            .annotation("gluster.kubernetes.io/heketi-volume-id", ID)
            .build();

    Volume adopted = davit.adopt(inTree, Optional.of(claim("data").build()), false);

    assertThat(adopted.handle()).isEqualTo(MIGRATED.handle());
    assertThat(adopted.attributes()).isEqualTo(atTheStandIn(MIGRATED).attributes());
  }

  /** The stand-in's port differs in each run. */
  private Volume atTheStandIn(Volume sample) {
    return sample.toBuilder().attribute("resturl", heketi.url()).build();
  }

  private MountCall mount(Volume volume) {
    davit.mount(volume, targets.resolve("target"));
    davit.unmount(targets.resolve("target"));
    return node.mountLog().get(0);
  }

  private void growAndDeleteInHeketi(Volume volume) {
    davit.expand(volume, 3 * Sizes.GIB);
    assertThat(heketi.volumes()).extracting(HeketiVolume::sizeGib).containsExactly(3L);
    davit.delete(volume);
    assertThat(heketi.volumes()).isEmpty();
  }
}
