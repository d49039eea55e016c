package io.davit.lab.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Sizes;
import io.davit.lab.support.Archive;
import io.davit.lab.support.CsiClient;
import io.davit.lab.support.GlusterManifests;
import io.davit.lab.support.Shell;
import io.davit.standin.azure.AzureStandIn;
import io.davit.standin.heketi.Fault;
import io.davit.standin.heketi.HeketiVolume;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** The release's plugin jars, not rebuilt, under this build's runtime. */
class ReleasedPluginsTest extends UpgradeFixture {
  private static final List<String> CLASSES = List.of("gluster", "iscsi", "azure");

  private final Build mixed = current.withReleasedPlugins();

  private static String iscsiClass() throws IOException {
    return GlusterManifests.secret(
            "target-host", "ssh-privatekey", Files.readString(Archive.labState("sshd-tgt/id")))
        + storageClass(
            "iscsi",
            "iscsi.davit.io",
            "target: tgt, pool: '%s', portals: 10.78.0.1, sshHost: 10.78.0.1, sshHostKey: '%s', sshSecretName: target-host, sshSecretNamespace: default"
                .formatted(
                    Archive.labState("tgt/pool"),
                    Files.readString(Archive.labState("sshd-tgt/host.pub")).strip()));
  }

  @Test
  void eachProvisionsListsGrowsAndDeletes() throws IOException {
    String targets = Archive.ROOT + "/lab/servers/tgt.sh exec tgtadm --mode target --op show";
    try (AzureStandIn azure = AzureStandIn.start()) {
      StringBuilder manifests =
          new StringBuilder(glusterClass + iscsiClass() + "---\n")
              .append(azure.access(AzureStandIn.Way.RESOURCE_MANAGER).manifests("azure"))
              .append("\n");
      CLASSES.forEach(name -> manifests.append(claim(name, name, "Filesystem")));
      mixed.apply(manifests.toString()).ok();
      assertThat(mixed.run("audit").ok()).isEqualTo("clean: 3 confirmed\n");

      CLASSES.forEach(name -> mixed.run("expand " + name + " 2Gi").ok());
      assertThat(heketi.volumes()).map(HeketiVolume::sizeGib).containsExactly(2L);
      assertThat(Shell.bash(targets)).contains("Size: 2147 MB");
      assertThat(azure.subscription().shares().values())
          .singleElement()
          .matches(share -> share.quotaGib() == 2);

      mixed.run("delete claim " + String.join(" ", CLASSES)).ok();
      assertThat(heketi.volumes()).isEmpty();
      assertThat(Shell.bash(targets)).doesNotContain("Backing store path: /");
      assertThat(azure.subscription().shares()).isEmpty();
    }
  }

  /** Creates a volume through CSI, forgets it, and fails to create one of its name. */
  private void keepThenFail(Build creator, Build failer) {
    serve(creator, this::create);
    creator.run("delete volume data --forget").ok();
    assertThat(heketi.volumes()).hasSize(1);
    heketi.inject(
        Fault.answer("POST /volumes", 500, "Failed to allocate new volume: planted").times(100));
    serve(
        failer,
        csi ->
            assertThat(CsiClient.statusOf(() -> create(csi)).getDescription())
                .contains("could not plan"));
  }

  private void create(CsiClient csi) {
    csi.create("data", Sizes.GIB, CsiClient.fileSystem(""), inlineKey, Map.of());
  }

  private void serve(Build build, Consumer<CsiClient> calls) {
    Path socket = folder.resolve("csi.sock");
    try (Shell.Running unused = build.start("csi --plugin glusterfs --endpoint " + socket, "");
        CsiClient csi = new CsiClient(socket).awaitReady()) {
      calls.accept(csi);
    }
  }

  @Test
  void aKeptVolumeSurvivesAFailedProvisionOfItsName() {
    keepThenFail(mixed, mixed);

    assertThat(heketi.volumes()).hasSize(1);
    assertThat(mixed.run("audit").out()).endsWith("0 confirmed, 1 unreferenced\n");
  }

  @Test
  void soDoesOneThatTheReleaseKept() {
    keepThenFail(released, mixed);

    assertThat(heketi.volumes()).hasSize(1);
  }

  /** Shows that the planted fault is one that leads to a clean-up. */
  @Test
  void theReleasesOwnRuntimeDeletesIt() {
    keepThenFail(released, released);

    assertThat(heketi.volumes()).isEmpty();
  }
}
