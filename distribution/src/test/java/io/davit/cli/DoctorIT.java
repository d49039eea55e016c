package io.davit.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.davit.lab.support.Archive;
import io.davit.lab.support.InProcess;
import io.davit.lab.support.Shell;
import io.davit.lab.support.Zips;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code doctor}, {@code explain} and {@code get mounts} on a home, with the shipped plugins. */
class DoctorIT {
  @TempDir Path folder;

  private Path home() {
    return folder.resolve("home");
  }

  private Shell.Result davit(String words, Object... more) {
    List<String> arguments =
        new ArrayList<>(
            List.of("--home", home().toString(), "--plugins", Archive.PLUGINS.toString()));
    arguments.addAll(List.of(words.split(" ")));
    Stream.of(more).map(String::valueOf).forEach(arguments::add);
    return InProcess.run(arguments);
  }

  private Shell.Result apply(String manifests) throws IOException {
    return davit("apply -f", Files.writeString(folder.resolve("in.yaml"), manifests));
  }

  @Test
  void whatAnUnusedPluginLacksIsANoteUntilAClassUsesIt() throws IOException {
    davit("create data 1Gi").ok();
    assumeFalse(
        Files.readString(Path.of("/proc/net/unix"), ISO_8859_1).contains("ISCSIADM"),
        "this machine runs iscsid");
    String needs = "(?m)^%splugin iscsi: ";

    assertThat(davit("doctor").ok())
        .containsPattern(needs.formatted("note: "))
        .endsWith(
            "no problems found; looked at 4 plugins and 0 mounts on this machine, and the catalog in "
                + home().toRealPath()
                + "\n");

    apply(
            """
            ---
            {apiVersion: v1, kind: PersistentVolume, metadata: {name: lun},
             spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
               iscsi: {targetPortal: "127.0.0.1:9", iqn: "iqn.2020-01.com.example:a", lun: 0}}}
            """)
        .ok();
    Shell.Result used = davit("doctor");
    used.failed(1);
    assertThat(used.out()).containsPattern(needs.formatted(""));
  }

  @Test
  void explainGivesTheLastFailedMountUntilOneSucceeds() throws IOException {
    davit("create data 1Gi").ok();
    Path volumes = home().resolve("plugins/local/volumes");
    Path away = Files.move(volumes, folder.resolve("away"));
    Path target = folder.resolve("data");
    String error = davit("mount data", target).failed(1).strip().replaceFirst("(?s).*davit: ", "");

    assertThat(davit("explain data").ok()).contains("its last mount failed", error);

    Files.deleteIfExists(volumes);
    Files.move(away, volumes);
    davit("mount data", target).ok();
    try {
      assertThat(davit("explain data").ok())
          .contains("it is mounted at " + target)
          .doesNotContain("failed");
      assertThat(davit("get mounts -o json").ok()).contains("usedBytes");
      assertThat(davit("get mounts -o json --no-usage").ok())
          .contains("default/data")
          .doesNotContain("usedBytes");
    } finally {
      davit("unmount", target).ok();
    }
  }

  @Test
  void aBundleHasTheObjectsAndLogsAndNoSecret() throws IOException {
    apply(
            """
            apiVersion: storage.k8s.io/v1
            kind: StorageClass
            metadata:
              name: gluster
              annotations: {kubectl.kubernetes.io/last-applied-configuration: canary-applied}
            provisioner: glusterfs.davit.io
            parameters: {resturl: "http://127.0.0.1:9", restuser: admin, restuserkey: canary-inline}
            mountOptions: [password=canary-option]
            ---
            {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {word: canary-stored}}
            """)
        .ok();
    Files.writeString(
        Files.createDirectories(home().resolve("plugins/glusterfs/logs")).resolve("a.log"),
        "E [client] sent canary-inline, canary-option, canary-stored and token=canary-logged\n");
    Path bundle = folder.resolve("report.zip");

    assertThat(davit("doctor --bundle", bundle).err()).contains("wrote " + bundle);

    Map<String, String> files = Zips.read(bundle);
    assertThat(files.toString()).doesNotContain("canary", "Y2FuYXJ5");
    assertThat(files.get("logs/glusterfs/a.log")).startsWith("E [client] sent [hidden], ");
    assertThat(files.get("objects/storageclass.jsonl")).contains("http://127.0.0.1:9");
    assertThat(files.get("versions.txt")).contains("plugin glusterfs");
    assertThat(files.get("doctor.txt")).contains("looked at");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(bundle)))
        .isEqualTo("rw-------");
  }

  @Test
  void aClusterThatIsDownIsNamedAndGivesNoResult() throws IOException {
    Path kubeconfig =
        Files.writeString(
            folder.resolve("config"),
            """
            clusters: [{name: a, cluster: {server: 'https://127.0.0.1:9'}}]
            contexts: [{name: a, context: {cluster: a}}]
            current-context: a
            """);

    Shell.Result result = davit("doctor --kubeconfig", kubeconfig);

    assertThat(result.failed(1)).contains("is not available", "at 127.0.0.1:9: ", "Connect");
    assertThat(result.out()).isEmpty();
  }

  @Test
  void aFailedBundleLeavesNoFile() throws IOException {
    assertThat(davit("doctor --bundle", folder.resolve("absent/a.zip")).failed(2))
        .contains("--bundle: ", "no directory");
    assertThat(davit("doctor --bundle", folder).failed(2)).contains("no regular file");
    davit("doctor --bundle", folder.resolve("a.zip"), "--kubeconfig", folder.resolve("none"))
        .failed(2);

    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void aClusterAtHandIsPointedOutAndKubectlNeverTouchesTheHome() {
    List<String> environment =
        List.of(
            "env",
            "KUBECONFIG=" + folder.resolve("none"),
            "DAVIT_HOME=" + home(),
            "DAVIT_CLASS_CACHE=off");
    Function<String, Shell.Result> run =
        words ->
            Shell.run(
                Stream.concat(
                        environment.stream(),
                        Stream.of((Archive.FOLDER + "/bin/" + words).split(" ")))
                    .toList(),
                "");

    assertThat(run.apply("kubectl-davit mount data /nowhere").failed(2))
        .contains("mount works on one machine");
    assertThat(home()).doesNotExist();
    assertThat(run.apply("davit audit").failed(0))
        .contains("compared the catalog in " + home(), "add --cluster");
  }
}
