package io.davit.lab.backends;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.davit.api.FileFeature;
import io.davit.api.ObjectRef;
import io.davit.core.Davit;
import io.davit.core.MountOptions;
import io.davit.core.claims.Claims;
import io.davit.core.claims.Manifests;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Guest;
import io.davit.lab.support.GuestJvm;
import io.davit.lab.support.Samba;
import io.davit.lab.support.Shell;
import io.davit.standin.azure.AzureStandIn;
import io.davit.standin.azure.AzureStandIn.Way;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.assertj.core.api.junit.jupiter.SoftAssertionsExtension;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

/** One claim goes from Gluster to iSCSI to Azure Files and back, on the guest's command line. */
@ExtendWith(SoftAssertionsExtension.class)
class RoundTripTest {
  private static final String HOME = "/run/catalog";
  private static final String MOUNT = "/run/data";
  private static final ObjectRef DATA = ObjectRef.of("default", "data");
  private static final String CLAIM =
      """
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec: {storageClassName: gluster, accessModes: [ReadWriteOnce], resources: {requests: {storage: 64Mi}}}
      """;

  /**
   * Each command loads its plugins anew, which is slow there. All but the moves go through this.
   */
  private static @Nullable Claims inGuest;

  @Test
  @Timeout(value = 20, unit = TimeUnit.MINUTES)
  void everyKindOfFileIsKeptButForWhatThePlanNames(SoftAssertions softly) throws IOException {
    try (AzureStandIn azure = Samba.startAzure()) {
      String manifests = classes(azure) + "---\n" + CLAIM;
      GuestJvm.run(
          () -> {
            inGuest = Claims.open(Davit.builder().home(Path.of(HOME)).plugins(Archive.PLUGINS));
            claims().apply(Manifests.parse(manifests));
            // The first SSH login of a cold JVM can run out of time there.
            claims().apply(Manifests.parse(manifests));
          });
      JsonNode uid = json("get claim data").at("/metadata/uid");
      mount("fuse.glusterfs");
      Facts.fill(MOUNT);
      unmount();
      Facts original = facts("fuse.glusterfs");
      softly
          .assertThat(original.lines().keySet())
          .containsAll(Stream.of(FileFeature.values()).map(String::valueOf).toList());
      softly.assertThat(original.about("names")).hasSize(7);
      softly.assertThat(original.about("special-files")).hasSize(3);
      softly.assertThat(original.about("holes")).containsExactly("holes sparse");
      softly.assertThat(original.about("modes")).contains("modes 4755 plain/tool");

      assertThat(move("--to san --verify")).isEmpty();
      softly.assertThat(facts("ext4").lines()).isEqualTo(original.lines());

      Shell.Result refused = davit("move data --to azure --apply");
      refused.failed(2);
      assertThat(azure.subscription().shares()).isEmpty();
      String words = refused.out().replaceFirst("(?s).*--allow-loss (\\S+).*", "$1");
      List<String> named = move("--to azure --verify --allow-loss " + words);
      Facts onAzure = facts("cifs");
      // Samba may keep holes, which Azure does not.
      softly
          .assertThat(onAzure.differingFrom(original))
          .as("from %s to %s", original, onAzure)
          .isSubsetOf(named)
          .containsAll(named.stream().filter(word -> !word.equals("holes")).toList());

      assertThat(move("--to gluster --verify")).isEmpty();
      Facts back = facts("fuse.glusterfs");
      // A run of zeros may become a hole again.
      softly
          .assertThat(back.differingFrom(onAzure))
          .as("from %s to %s", onAzure, back)
          .isSubsetOf("holes");
      assertThat(json("get claim data").at("/metadata/uid")).isEqualTo(uid);

      GuestJvm.run(
          () -> {
            claims().apply(Manifests.parse(manifests));
            claims().deleteClaim(DATA);
          });
      assertThat(json("get volumes").path("items")).isEmpty();
      assertThat(azure.subscription().shares()).isEmpty();
      assertThat(Shell.bash("find " + Archive.labState("tgt/pool") + " -size +1M")).isEmpty();
      assertThat(Guest.bash("cat /proc/mounts")).doesNotContain("cifs", "glusterfs", "ext4");
      assertThat(Guest.run("iscsiadm -m session").out()).isEmpty();
    }
  }

  private static String classes(AzureStandIn azure) throws IOException {
    return azure.access(Way.ACCOUNT_KEY).manifests("azure")
        + overSsh(
            "gluster",
            "sshd-gluster",
            "provisioner: glusterfs.davit.io, mountOptions: [acl], parameters: {servers: 10.77.0.11, volume: claims")
        + overSsh(
            "san",
            "sshd-tgt",
            "provisioner: iscsi.davit.io, parameters: {target: tgt, portals: 10.78.0.1, sshHost: 10.78.0.1, reserve: 64Mi, pool: "
                + Archive.labState("tgt/pool"));
  }

  private static String overSsh(String name, String sshd, String fields) throws IOException {
    Path keys = Archive.labState(sshd);
    return """
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: %1$s}, data: {ssh-privatekey: "%2$s"}}
        ---
        {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %1$s}, %3$s,
          sshSecretName: %1$s, sshSecretNamespace: default, sshHostKey: "%4$s"}}
        """
        .formatted(
            name,
            Base64.getEncoder().encodeToString(Files.readAllBytes(keys.resolve("id"))),
            fields,
            Files.readString(keys.resolve("host.pub")).strip());
  }

  /** Moves the claim for good, and returns the losses that its plan named. */
  private static List<String> move(String options) throws IOException {
    JsonNode entry = json("move data --apply " + options).at("/claims/0");
    assertThat(entry.path("status").asText()).isEqualTo("moved");
    davit("move data --finish").ok();
    assertThat(json("get volumes").path("items")).hasSize(1);
    return entry.path("lostFeatures").valueStream().map(JsonNode::asText).toList();
  }

  /** Mounts the claim afresh, so that no cache answers. */
  private static Facts facts(String fileSystem) {
    mount(fileSystem);
    Facts facts = Facts.of(MOUNT);
    unmount();
    return facts;
  }

  private static void mount(String fileSystem) {
    GuestJvm.run(() -> claims().mount(DATA, Path.of(MOUNT), MountOptions.defaults()));
    assertThat(Guest.bash("findmnt -no FSTYPE " + MOUNT)).isEqualTo(fileSystem);
  }

  private static void unmount() {
    GuestJvm.run(() -> claims().runtime().unmount(Path.of(MOUNT)));
  }

  private static Claims claims() {
    return requireNonNull(inGuest);
  }

  private static JsonNode json(String words) throws IOException {
    return new ObjectMapper().readTree(davit(words + " -o json").ok());
  }

  private static Shell.Result davit(String words) {
    Shell.Result result = GuestJvm.davit(HOME, "", words.split(" "));
    System.out.print("davit " + words + "\n" + result.err());
    return result;
  }
}
