package io.davit.lab.claims;

import static io.davit.lab.csi.Pods.eventually;
import static io.davit.lab.support.Cluster.ADMIN_KUBECONFIG;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.Json;
import io.davit.lab.moves.Tripwire;
import io.davit.lab.support.AwkwardTree;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import io.davit.lab.support.SnapshotSupport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The commands on real nodes. Each test has a namespace of its own. */
class CommandsTest {
  @RegisterExtension
  static final AfterTestExecutionCallback TELL_AT_ONCE =
      test ->
          System.out.println(
              test.getDisplayName()
                  + test.getExecutionException().map(failure -> ": " + failure).orElse(" passed"));

  private static SnapshotSupport snapshots;
  @TempDir private Path folder;

  @BeforeAll
  static void install() {
    Tenant.install();
    snapshots = SnapshotSupport.install();
    Tenant.addSnapshotClass();
  }

  @AfterAll
  static void removeSnapshots() {
    snapshots.close();
  }

  private String inFolder(String script) {
    return Shell.bash("cd " + folder + "; " + script);
  }

  @Test
  void everyKindOfFileSurvivesAndACutStreamIsNoticed() throws IOException {
    Tenant tenant = Tenant.create("files");
    Cluster.kubectl("label", "ns/files", "pod-security.kubernetes.io/enforce=baseline").ok();
    Path source = Files.createDirectory(folder.resolve("source"));
    AwkwardTree.fill(source, folder);
    String tar = "tar --format=posix --acls --xattrs --numeric-owner --sparse";
    inFolder(tar + " -C source -cf in.tar .; head -c 300000 in.tar >cut.tar");
    assertThat(tenant.davit("create data 32Mi --class image").ok()).contains("created", "bound to");
    assertThat(tenant.davit("create data 32Mi --class image").ok()).contains("unchanged");
    String importing = "import data -f " + folder;

    assertThat(tenant.davit(importing + "/cut.tar").failed(1)).contains("cut short", "--restart");
    restart(tenant, importing + "/in.tar --restart");
    assertThat(tenant.davit(importing + "/cut.tar --restart").failed(1)).contains("is not empty");
    Shell.Result export = tenant.davit("export data -o " + folder.resolve("out.tar"));

    export.ok();
    assertThat(export.err()).doesNotContain("note");
    inFolder("mkdir copy; " + tar + " -C copy -xpf out.tar");
    assertThat(AwkwardTree.describe(folder.resolve("copy")))
        .isEqualTo(AwkwardTree.describe(source));
    tenant.assertOnly(1, "data");
  }

  @Test
  void aClaimGoesBackToItsSnapshot() throws IOException, GeneralSecurityException {
    Tenant tenant = Tenant.create("shop");
    tenant.davit("create data 32Mi --class image").ok();
    String uid = tenant.claim("data").uid();
    tenant.startPod("data");
    tenant.inPod("echo monday >/data/day; sync");
    String taken = tenant.davit("snapshot data monday -o json").ok();
    assertThat(Json.parse(taken).at("/status/readyToUse").asBoolean()).isTrue();
    assertThat(tenant.davit("snapshot data monday").ok()).contains("unchanged");
    tenant.inPod("echo tuesday >/data/day; sync");

    Shell.Result live = tenant.davit("export data -o " + folder.resolve("live.tar"));
    live.ok();
    assertThat(live.err()).contains("used by pod app", "not one point in time");
    assertThat(inFolder("tar -xOf live.tar ./day")).isEqualTo("tuesday");
    assertThat(tenant.davit("import data -f " + folder.resolve("live.tar")).failed(1))
        .contains("used by pod app");
    assertThat(tenant.davit("restore data monday").failed(1)).contains("used by pod app");
    tenant.stopPod();

    tenant.davit("create clone --from data").ok();
    assertThat(tenant.davit("restore clone monday").failed(2)).contains("taken of claim shop/data");
    // The first kill comes behind the closed gate, and the second in the swap.
    for (int writes : List.of(10, 8)) {
      assertThat(
              Tripwire.killAfter(
                  writes, config -> Shell.start(tenant.command(config, "restore data monday"), "")))
          .isPresent();
    }
    assertThat(tenant.davit("restore data monday").ok()).contains("restored to");

    assertThat(tenant.claim("data").uid()).isEqualTo(uid);
    tenant.startPod("data");
    assertThat(tenant.inPod("cat /data/day")).isEqualTo("monday");
    assertThat(tenant.davit("create data 64Mi").ok()).contains("grown to 64Mi");
    tenant.stopPod();
    tenant.davit("create old --from-snapshot monday").ok();
    assertThat(tenant.davit("delete snapshot monday").ok()).contains("deleted");
    assertThat(Cluster.API.list(ApiResource.SNAPSHOT_CONTENT, ""))
        .noneMatch(content -> content.toString().contains("\"shop\""));
    assertThat(tenant.davit("delete snapshot monday").err()).contains("nothing to delete");
    for (String claim : List.of("clone", "old")) {
      tenant.davit("export %s -o %s/%1$s.tar".formatted(claim, folder)).ok();
    }
    assertThat(inFolder("tar -xOf clone.tar ./day; tar -xOf old.tar ./day").lines())
        .containsExactly("tuesday", "monday");
    tenant.assertOnly(3, "data", "clone", "old");
  }

  @Test
  void aRawVolumeOfAClassThatWaitsForAPodAndRetains() {
    Tenant tenant = Tenant.create("raw");
    Cluster.apply(
        """
        ---
        {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: disk, namespace: raw},
         spec: {storageClassName: late, volumeMode: Block, accessModes: [ReadWriteOnce],
                resources: {requests: {storage: 32Mi}}}}
        """);
    assertThat(tenant.davit("create disk 32Mi").err()).contains("when a pod first uses");
    inFolder("head -c 32M /dev/urandom >in");

    tenant.davit("import disk -f " + folder.resolve("in")).ok();
    tenant.davit("snapshot disk full").ok();
    tenant.davit("export disk --snapshot full -o " + folder.resolve("snapshot")).ok();
    Shell.Result restored = tenant.davit("restore disk full");
    restored.ok();
    tenant.davit("export disk -o " + folder.resolve("restored")).ok();

    assertThat(restored.err()).contains("is kept, Released");
    assertThat(folder.resolve("snapshot")).hasSameBinaryContentAs(folder.resolve("in"));
    assertThat(folder.resolve("restored")).hasSameBinaryContentAs(folder.resolve("in"));
    tenant.assertOnly(2, "disk");
    assertThat(tenant.davit("delete snapshot full --forget").ok()).contains("forgotten");
    assertThat(tenant.names(ApiResource.SNAPSHOT)).isEmpty();
  }

  @Test
  void aKillAtEitherEndLeavesNothingAndIsNoSuccess() throws IOException, InterruptedException {
    Tenant tenant = Tenant.create("kills");
    tenant.davit("create data 1Gi --class folder").ok();
    inFolder("head -c 128M /dev/zero | tr '\\0' x >big; tar -cf in.tar big");

    Process importing = start(tenant, "import data");
    try {
      importing.getOutputStream().write(Files.readAllBytes(folder.resolve("in.tar")), 0, 20 << 20);
    } finally {
      importing.destroyForcibly().waitFor();
    }
    eventually(() -> assertThat(tenant.names(ApiResource.JOB)).isEmpty());
    assertThat(tenant.claim("data").annotations()).containsKey("davit.io/import-unfinished");
    restart(tenant, "import data --restart -f " + folder.resolve("in.tar"));

    Process exporting = start(tenant, "export data");
    try {
      assertThat(exporting.getInputStream().readNBytes(1 << 20)).hasSize(1 << 20);
      Cluster.kubectl("-n", "kills", "delete", "pods", "--all", "--timeout=60s").ok();
      assertThat(exporting.getInputStream().readAllBytes()).hasSizeLessThan(127 << 20);
      assertThat(exporting.waitFor()).isEqualTo(1);
      assertThat(folder.resolve("errors")).content().contains("the export failed");
    } finally {
      exporting.destroyForcibly();
    }
    tenant.assertOnly(1, "data");
  }

  /** Is refused first, and runs the command that the refusal ends with. */
  private static void restart(Tenant tenant, String line) {
    String refusal = tenant.davit(line).failed(1);
    assertThat(refusal).contains("is not erased");
    String command = refusal.split("repeat the import: kubectl ", 2)[1];
    Cluster.kubectl(command.lines().findFirst().orElseThrow().split(" ")).ok();
    tenant.davit(line).ok();
    assertThat(tenant.claim("data").annotations().keySet())
        .noneMatch(name -> name.startsWith("davit.io/import-"));
  }

  private Process start(Tenant tenant, String line) throws IOException {
    return new ProcessBuilder(tenant.command(ADMIN_KUBECONFIG, line))
        .redirectError(folder.resolve("errors").toFile())
        .start();
  }
}
