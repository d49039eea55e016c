package io.davit.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.core.internal.objects.Json;
import io.davit.lab.support.Archive;
import io.davit.lab.support.GlusterManifests;
import io.davit.lab.support.InProcess;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.HeketiStandIn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code set volumes} on a catalog, with the shipped plugins. */
class SetVolumesIT {
  private static final String LUNS =
      """
      apiVersion: v1
      kind: PersistentVolume
      metadata: {name: lun1, annotations: {davit.io/set.portal: typo}}
      spec:
        {storageClassName: san, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi},
         iscsi: {targetPortal: "127.0.0.5:3261", portals: [127.0.0.50], iqn: "iqn.2026-01.test:127.0.0.5", lun: 1}}
      ---
      apiVersion: v1
      kind: PersistentVolume
      metadata: {name: lun2, annotations: {davit.io/set.targetPortal: 127.0.0.5}}
      spec:
        {storageClassName: san, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi},
         iscsi: {targetPortal: 127.0.0.4, portals: [127.0.0.50], iqn: "iqn.2026-01.test:127.0.0.5", lun: 2}}
      """;

  @TempDir Path folder;

  private Shell.Result davit(String words) {
    String shared =
        words.contains("--home") ? "" : " --home " + folder + "/home --plugins " + Archive.PLUGINS;
    return InProcess.run(List.of((words + shared).split(" ")));
  }

  private Shell.Result apply(String manifests) throws IOException {
    return davit("apply -f " + Files.writeString(folder.resolve("in.yaml"), manifests));
  }

  private void runPrinted(String output) {
    List<String> commands = output.lines().filter(line -> line.startsWith("  davit ")).toList();
    assertThat(commands).isNotEmpty();
    commands.forEach(line -> davit(line.substring("  davit ".length())).ok());
  }

  private String volumes() {
    return davit("get volumes -o json").ok();
  }

  @Test
  void oneKeyMovesEveryAddressOfAClassAndSaysWhatTheClassNeeds() throws IOException {
    try (HeketiStandIn heketi =
            HeketiStandIn.builder()
                .cluster("a".repeat(32), 100, "127.0.0.1", "127.0.0.2", "127.0.0.3")
                .start();
        HeketiStandIn stranger = HeketiStandIn.builder().start()) {
      apply(
              GlusterManifests.heketiClass(heketi, Map.of())
                  + GlusterManifests.claim("a", "1Gi")
                  + GlusterManifests.claim("b", "1Gi")
                  + GlusterManifests.secret("next", "key", "new-key"))
          .ok();
      String before = volumes();
      String url = heketi.url().replace("127.0.0.1", "localhost");

      String plan = davit("set volumes --class gluster 127.0.0.1=localhost").ok();
      assertThat(plan)
          .containsPattern("default/a +resturl +" + heketi.url() + " +" + url)
          .containsPattern("default/b +servers +\\S+ +\\S*localhost")
          .contains("2 of 2 volumes and 0 snapshots would change", "back end answers")
          .contains("  resturl: \"" + url + "\"")
          .doesNotContain("  servers: ");
      assertThat(davit("set volumes --class gluster --apply resturl=" + stranger.url()).failed(2))
          .contains("the back end answers, but lacks pvc-", "--no-check");
      assertThat(davit("set volumes --class gluster --apply secretName=next").failed(2))
          .contains("with the new values");
      assertThat(davit("set volumes --class gluster secretName=nxt").failed(2))
          .contains("there is no Secret default/nxt");
      assertThat(davit("set volumes --class gluster restuserkey=hush").failed(2))
          .contains("is secret")
          .doesNotContain("hush");
      assertThat(davit("set volumes --class gluster server=x").failed(2))
          .contains("did you mean \"servers\"");
      assertThat(davit("set volumes --class gluster resturl=ftp://x").failed(2))
          .contains("http://");
      assertThat(davit("set volumes --class gluster servers=localhost").ok())
          .contains("resturl still names 127.0.0.1")
          .doesNotContain("Class gluster");
      assertThat(davit("set volumes a servers=x").failed(2))
          .contains("claim default/a has the volume pvc-");
      assertThat(volumes()).isEqualTo(before);

      runPrinted(plan);
      assertThat(volumes()).contains(url);
      assertThat(davit("set volumes --class gluster 127.0.0.1=localhost --apply").ok())
          .contains("0 of 2 volumes", "  resturl: \"" + url + "\"");
      heketi.rotateKey("new-key");
      assertThat(davit("set volumes --class gluster secretName=next --apply").ok())
          .contains("  secretName: \"next\"");
      davit("expand a 2Gi").ok();
      davit("delete claim a b").ok();
      assertThat(heketi.volumes()).isEmpty();
    }
  }

  @Test
  void aVolumeThatIsFoundDoesNotVouchForTheOthers() throws IOException {
    try (HeketiStandIn first = HeketiStandIn.builder().start();
        HeketiStandIn second = HeketiStandIn.builder().start()) {
      apply(GlusterManifests.heketiClass(first, Map.of()) + GlusterManifests.claim("a", "1Gi"))
          .ok();
      davit("delete class gluster").ok();
      apply(GlusterManifests.heketiClass(second, Map.of()) + GlusterManifests.claim("b", "1Gi"))
          .ok();
      String before = volumes();

      // Whichever is looked for first, one of these finds it.
      for (HeketiStandIn only : List.of(first, second)) {
        String url = only.url().replace("127.0.0.1", "localhost");
        assertThat(davit("set volumes --class gluster --apply resturl=" + url).failed(2))
            .contains("the back end answers, but lacks pvc-");
      }

      assertThat(volumes()).isEqualTo(before);
    }
  }

  @Test
  void anUndoGivesEachVolumeWhatItHadAndBadWordsChangeNothing() throws IOException {
    assertThat(apply(LUNS).err()).contains("(did you mean davit.io/set.portals?)");
    String before = volumes();

    Map.of(
            "--class san lun=3", "set it on one at a time",
            "--class san 127.0.0.6=127.0.0.7", "they have 127.0.0.5, 127.0.0.50",
            "--class san 127.0.0.5=127.0.0.300", "not a host name or an IP address",
            "--class san 127.0.0.5=127.0.0.50 127.0.0.50=127.0.0.7",
                "both an old and a new address",
            "--class san sshHost=x", "did you mean \"host.sshHost\"",
            "lun1 iqn=", "iqn is empty",
            "lun1 lun=many", "is not a LUN",
            "--class sam lun=1", "unknown class \"sam\"",
            "lun1 --class san lun=1", "either a class or the names",
            "lun1", "at least one KEY=VALUE")
        .forEach(
            (words, cause) ->
                assertThat(davit("set volumes --apply --no-check " + words).failed(2))
                    .contains(cause));
    assertThat(volumes()).isEqualTo(before);

    String done = davit("set volumes --class san 127.0.0.5=::1 --apply --no-check").ok();
    assertThat(volumes())
        .contains("set.targetPortal\": \"[::1]:3261\"", "set.targetPortal\": \"[::1]\"")
        .doesNotContain("set.iqn", "set.portals");
    runPrinted(done);
    assertThat(Json.parse(volumes())).isEqualTo(Json.parse(before));
    davit("set volumes lun1 portal- --apply --no-check").ok();
    assertThat(volumes()).doesNotContain("typo");
  }

  @Test
  void twoVolumesNeverComeToNameOneDisk() throws IOException {
    String volume =
        """
        apiVersion: v1
        kind: PersistentVolume
        metadata: {name: %s}
        spec:
          {storageClassName: san, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi},
           iscsi: {targetPortal: %s, iqn: "iqn.2026-01.test:disks", lun: %d}}
        """;
    apply(volume.formatted("a", "127.0.0.4", 1)).ok();
    apply(volume.formatted("b", "127.0.0.5", 1)).ok();
    apply(volume.formatted("c", "127.0.0.5", 2)).ok();
    String before = volumes();

    for (String words :
        List.of("--class san 127.0.0.4=127.0.0.5", "a targetPortal=127.0.0.5", "c lun=1")) {
      assertThat(davit("set volumes --apply --no-check " + words).failed(2))
          .contains("would then name the same data as volume b");
    }

    assertThat(volumes()).isEqualTo(before);
    davit("set volumes --apply --no-check --class san 127.0.0.5=127.0.0.6").ok();
  }

  @Test
  void oneAttributeDoesNotPointAVolumeAtAnothersData() throws IOException {
    String volume =
        """
        apiVersion: v1
        kind: PersistentVolume
        metadata: {name: %1$s}
        spec:
          {accessModes: [ReadWriteMany], capacity: {storage: 1Gi},
           csi: {driver: glusterfs.davit.io, volumeHandle: %1$s,
                 volumeAttributes: {servers: %2$s, path: vol_%1$s, heketiVolumeId: %3$s}}}
        """;
    apply(volume.formatted("a", "127.0.0.4", "a".repeat(32))).ok();
    apply(volume.formatted("b", "127.0.0.4", "b".repeat(32))).ok();
    apply(volume.formatted("c", "127.0.0.5", "c".repeat(32))).ok();
    String before = volumes();

    for (String words : List.of("heketiVolumeId=" + "b".repeat(32), "path=vol_b")) {
      assertThat(davit("set volumes --apply --no-check a " + words).failed(2))
          .contains("would then name the same data as volume b");
    }

    assertThat(volumes()).isEqualTo(before);
    davit("set volumes --apply --no-check a heketiVolumeId=" + "d".repeat(32)).ok();
    davit("set volumes --apply --no-check c path=vol_b").ok();
  }

  @Test
  void snapshotsFollowAlsoOnceTheirVolumeHasGone() throws IOException {
    Path old = Files.createDirectory(folder.resolve("old"));
    Files.createFile(old.resolve(".davit-pool"));
    Path moved = folder.resolve("moved");
    apply(GlusterManifests.storageClass("local", Map.of("path", old.toString()))).ok();
    for (String claim : List.of("data", "gone")) {
      davit("create %s 1Mi --class gluster --mount %s".formatted(claim, folder.resolve(claim)))
          .ok();
      Files.writeString(folder.resolve(claim + "/file"), "kept-" + claim);
      davit("unmount " + folder.resolve(claim)).ok();
      davit("snapshot %1$s of-%1$s".formatted(claim)).ok();
    }
    davit("delete claim gone").ok();
    Files.move(old, moved);

    JsonNode told =
        Json.parse(davit("set volumes --class gluster --apply -o json path=" + moved).ok());

    assertThat(told.at("/volumes/0/snapshots/0").asText()).isEqualTo("default/of-data");
    assertThat(told.at("/volumes/1/name").asText()).isEqualTo("snapshot/default/of-gone");
    assertThat(told.at("/classNeeds/gluster/path").asText()).isEqualTo(moved.toString());
    for (String claim : List.of("data", "gone")) {
      Path tar = folder.resolve(claim + ".tar");
      davit("export %1$s --snapshot of-%1$s -o %2$s".formatted(claim, tar)).ok();
      assertThat(tar).content().contains("kept-" + claim);
    }
    Shell.Result restored = davit("restore data of-data");
    assertThat(restored.ok() + restored.err()).contains("restored").doesNotContain("lacks");
    apply(GlusterManifests.storageClass("local", Map.of("path", moved.toString()))).ok();
    String place = davit("get places").ok().lines().toList().get(1).split(" ", -1)[0];
    davit("delete place " + place).ok();
    davit("audit").ok();
    davit("delete snapshot of-data of-gone").ok();
    davit("delete claim data").ok();
    davit("audit").ok();
    assertThat(Shell.bash("find " + moved + " -name file")).isEmpty();
    assertThat(old).doesNotExist();
  }
}
