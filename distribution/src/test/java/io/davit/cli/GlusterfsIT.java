package io.davit.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Archive;
import io.davit.lab.support.GlusterManifests;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.HeketiStandIn;
import io.davit.standin.heketi.HeketiVolume;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** GlusterFS claims through the built archive, on the Heketi stand-in. */
class GlusterfsIT {
  private final HeketiStandIn heketi = HeketiStandIn.builder().start();
  private Archive davit;

  @BeforeEach
  void makeHome(@TempDir Path home) {
    davit = new Archive(home);
  }

  @AfterEach
  void stopHeketi() {
    heketi.close();
  }

  private static String claim(String name) {
    return GlusterManifests.claim(name, "1Gi");
  }

  private List<Long> groupIds() {
    return heketi.volumes().stream().map(HeketiVolume::gid).toList();
  }

  @Test
  void aVolumeIsDeletedThoughItsClassHasGoneAndWasNamedOnlyByTheBetaAnnotation() {
    String annotated =
        claim("old")
            .replace("  storageClassName: gluster\n", "")
            .replace(
                "old}", "old, annotations: {volume.beta.kubernetes.io/storage-class: gluster}}");
    davit.apply(GlusterManifests.heketiClass(heketi, Map.of()) + annotated).ok();
    assertThat(heketi.volumes()).hasSize(1);
    davit.run("delete", "class", "gluster").ok();
    davit.run("delete", "claim", "old").ok();
    assertThat(heketi.volumes()).isEmpty();
  }

  @Test
  void aGroupIdIsFreeOnlyOnceItsVolumeIsGone() {
    davit.apply(GlusterManifests.heketiClass(heketi, Map.of("gidMax", "2002")) + claim("a")).ok();
    davit.apply(claim("b")).ok();
    List<Shell.Running> racing =
        Stream.of("c", "d")
            .map(name -> Shell.start(davit.command("apply", "-f", "-"), claim(name)))
            .toList();
    List<Shell.Result> ends = racing.stream().map(Shell.Running::finish).toList();
    assertThat(ends).extracting(Shell.Result::exit).containsExactlyInAnyOrder(0, 1);
    int loser = ends.get(0).exit() == 1 ? 0 : 1;
    assertThat(ends.get(loser).err()).contains("range used up");
    assertThat(groupIds()).containsExactly(2000L, 2001L, 2002L);

    heketi.jobs().failNext("peer is down");
    davit.run("delete", "claim", "a").failed(1);
    String waiting = claim(loser == 0 ? "c" : "d");
    assertThat(davit.apply(waiting).failed(1)).contains("range used up");
    davit.run("delete", "claim", "a").ok();
    davit.apply(waiting).ok();
    assertThat(groupIds()).containsExactly(2001L, 2002L, 2000L);
  }

  @Test
  void claimsThatTheInTreePluginRefusedAreRefusedWithTheirCause() {
    String gluster = GlusterManifests.heketiClass(heketi, Map.of());
    assertThat(davit.apply(gluster + claim("a") + "  volumeMode: Block\n").err()).contains("Block");
    assertThat(davit.apply(gluster + claim("b") + "  selector: {matchLabels: {a: b}}\n").err())
        .contains("selector");
    assertThat(heketi.requests()).isEmpty();
  }

  /** The in-tree plugin took only its own type. Heketi makes nothing without the key. */
  @Test
  void anOpaqueSecretGivesHeketisKey() {
    String manifests =
        GlusterManifests.heketiClass(heketi, Map.of())
            .replace("kind: Secret\n", "kind: Secret\ntype: Opaque\n");
    assertThat(manifests).contains("type: Opaque");
    davit.apply(manifests + claim("data")).ok();
    assertThat(heketi.volumes()).hasSize(1);
  }

  @Test
  void withoutItsJarTheErrorNamesThePluginAndWithItBackTheClaimBinds(@TempDir Path plugins)
      throws IOException {
    List<String> apply = davit.command("--plugins", plugins.toString(), "apply", "-f", "-");
    String manifests = GlusterManifests.heketiClass(heketi, Map.of()) + claim("data");
    assertThat(Shell.run(apply, manifests).failed(1)).contains("plugin", "glusterfs");
    assertThat(heketi.requests()).isEmpty();
    Files.copy(Archive.PLUGINS.resolve("davit-glusterfs.jar"), plugins.resolve("glusterfs.jar"));
    Shell.run(apply, manifests).ok();
    assertThat(heketi.volumes()).hasSize(1);
  }
}
