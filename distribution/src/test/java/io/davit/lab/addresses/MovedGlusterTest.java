package io.davit.lab.addresses;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.core.Davit;
import io.davit.core.MountOptions;
import io.davit.core.claims.Claims;
import io.davit.lab.support.Archive;
import io.davit.lab.support.GlusterManifests;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A real Gluster server loses the address that 50 volumes have recorded. */
class MovedGlusterTest {
  private static final String OLD = "10.77.0.31";
  private static final String NEW = "10.77.0.41";
  private static final List<ObjectRef> CLAIMS =
      IntStream.range(0, 50).mapToObj(i -> ObjectRef.of("default", "claim" + i)).toList();

  private final Archive davit = new Archive(Archive.labState("moved/home"));

  private static void address(String verb, String address) {
    Shell.run("ip", "-n", "davit-gluster1", "address", verb, address + "/24", "dev", "gluster")
        .ok();
  }

  private static String storageClass(String server) throws IOException {
    return GlusterManifests.storageClass(
        "glusterfs.davit.io",
        Map.of(
            "servers", server,
            "volume", "shared",
            "sshHostKey", Files.readString(Archive.labState("sshd-gluster/host.pub")).strip(),
            "sshSecretName", "ssh",
            "sshSecretNamespace", "default"));
  }

  private static Path target(ObjectRef claim) {
    return Archive.labState("moved/" + claim.name());
  }

  @Test
  void oneCommandMovesFiftyVolumesWhichThenMountAndGrow() throws Exception {
    address("add", OLD);
    String key = Files.readString(Archive.labState("sshd-gluster/id"));
    StringBuilder manifests =
        new StringBuilder(
            GlusterManifests.secret("ssh", "ssh-privatekey", key) + storageClass(OLD));
    CLAIMS.forEach(claim -> manifests.append(GlusterManifests.claim(claim.name(), "5Mi")));
    davit.apply(manifests.toString()).ok();
    Path first = target(CLAIMS.get(0));
    davit.run("mount", "claim0", first.toString()).ok();
    Files.writeString(first.resolve("old"), "kept");
    davit.run("unmount", "claim0").ok();
    address("del", OLD);
    address("add", NEW);
    assertThat(davit.run("expand", "claim0", "10Mi").failed(1)).contains(OLD);

    String told =
        davit.run("set", "volumes", "--class", "gluster", OLD + "=" + NEW, "--apply").ok();

    assertThat(told)
        .contains("50 of 50 volumes", "the back end answers and has", "servers: \"" + NEW + "\"");
    ExecutorService threads = Executors.newFixedThreadPool(4);
    try (Claims claims = Claims.open(Davit.builder().home(davit.home()).plugins(Archive.PLUGINS))) {
      List<Callable<Object>> work =
          CLAIMS.stream()
              .map(claim -> Executors.callable(() -> mountAndGrow(claims, claim)))
              .toList();
      for (Future<Object> done : threads.invokeAll(work)) {
        done.get();
      }
    } finally {
      threads.shutdownNow();
    }
    davit.run("mount", "claim0", first.toString()).ok();
    assertThat(first.resolve("old")).hasContent("kept");
    davit.run("unmount", "claim0").ok();
    davit.apply(storageClass(NEW)).ok();
    assertThat(davit.run("set", "volumes", "--class", "gluster", OLD + "=" + NEW, "--apply").ok())
        .contains("0 of 50 volumes")
        .doesNotContain("Class gluster");
  }

  private static void mountAndGrow(Claims claims, ObjectRef claim) {
    Path target = target(claim);
    claims.expand(claim, 10 * Sizes.MIB);
    claims.mount(claim, target, MountOptions.defaults());
    try {
      assertThat(Shell.bash("findmnt -no SOURCE " + target)).startsWith(NEW + ":");
      assertThat(Shell.bash("df -B1M --output=size " + target + " | tail -1").strip())
          .isEqualTo("10");
      Shell.bash("dd if=/dev/zero of=" + target + "/more bs=1M count=7 conv=fsync status=none");
    } finally {
      claims.runtime().unmount(target);
    }
  }
}
