package io.davit.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.lab.support.Archive;
import io.davit.lab.support.InProcess;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The commands in this process, on the built-in plugin. */
class CommandLineTest {
  private static final String QUICK_START =
      Archive.ROOT.resolve("examples/quickstart.yaml").toString();

  @TempDir Path folder;

  private Shell.Result davit(String words, Object... more) {
    List<String> arguments = new ArrayList<>(List.of("--home", folder.resolve("home").toString()));
    arguments.addAll(List.of(words.split(" ")));
    Stream.of(more).map(String::valueOf).forEach(arguments::add);
    return InProcess.run(arguments);
  }

  private Path quickStartWith(String from, String to) throws IOException {
    return Files.writeString(
        folder.resolve("in.yaml"), Files.readString(Path.of(QUICK_START)).replace(from, to));
  }

  @Test
  void aClaimIsAppliedMountedGrownAndDeleted() throws IOException {
    Path target = folder.resolve("volumes/data");
    Shell.Result applied = davit("apply -f", QUICK_START, "--mount", target.getParent());
    try {
      assertThat(applied.ok()).contains("claim default/data mounted at " + target);
      assertThat(applied.err()).contains("not enforced");
      Files.writeString(target.resolve("file"), "kept");
      assertThat(davit("get mounts").ok()).containsPattern("data +default/data +pvc-\\S+ +rw +ok");
      assertThat(davit("expand data 2Gi").ok()).isEqualTo("claim default/data has 2Gi\n");
      assertThat(davit("expand data 1Gi").failed(2)).contains("cannot shrink from 2Gi to 1Gi");
      assertThat(davit("get pvc").ok()).containsPattern("data +Bound +pvc-\\S+ +2Gi +RWO +local");
      assertThat(davit("delete claim data").failed(1)).contains("unmount it first");
      assertThat(target.resolve("file")).hasContent("kept");
    } finally {
      davit("unmount", target).ok();
    }
    davit("delete pvc data").ok();
    assertThat(Json.parse(davit("get pv -o json").ok()).path("items")).isEmpty();
    assertThat(davit("delete pvc data").ok()).isEmpty();
  }

  @Test
  void aClaimIsCreatedAndMountedTwiceWithNoManifest() throws IOException {
    Path target = folder.resolve("mine");
    try {
      assertThat(davit("create data 1Gi -n team --mount", target).ok())
          .contains("claim team/data bound to", "claim team/data mounted at " + target);
      Files.writeString(target.resolve("file"), "kept");

      String json = davit("create team/data 1Gi -o json --mount", target).ok();

      assertThat(json).isEqualTo(davit("get claim team/data -o json").ok());
      assertThat(davit("create team/data 1Mi").failed(2)).contains("cannot shrink");
      assertThat(davit("create team/data 1Gi --class fast").failed(2)).contains("class local");
      assertThat(target.resolve("file")).hasContent("kept");
    } finally {
      davit("unmount", target).ok();
    }
  }

  @Test
  void aClaimIsSnapshottedCopiedAndRestored() throws IOException {
    davit("create data 1Gi").ok();
    write("data", "monday");
    assertThat(davit("snapshot data monday").ok()).startsWith("snapshot default/monday taken at");
    write("data", "tuesday");
    davit("create old --from-snapshot monday").ok();
    davit("create twin 2Gi --from data").ok();
    assertThat(davit("create small 1Mi --from data").failed(2)).contains("cannot have only 1Mi");
    assertThat(davit("get snapshots").ok()).containsPattern("monday +Ready +data +1Gi +- +20");

    assertThat(davit("restore data monday").ok()).contains("what was written to it since is gone");
    davit("delete snapshot monday").ok();
    assertThat(write("data", "")).isEqualTo("monday");
    assertThat(write("old", "")).isEqualTo("monday");
    assertThat(write("twin", "")).isEqualTo("tuesday");
    davit("delete claim data old twin").ok();
    assertThat(Json.parse(davit("get pv -o json").ok()).path("items")).isEmpty();
    davit("audit").ok();
  }

  @Test
  void aMountedDirectoryIsNeitherCopiedNorRestored() throws IOException {
    Path target = folder.resolve("mine");
    Path manifest = folder.resolve("snapshot.yaml");
    davit("create data 1Gi").ok();
    Files.writeString(
        manifest, davit("snapshot data first -o yaml").ok().replace("first", "second"));
    try {
      davit("mount data", target).ok();
      assertThat(davit("snapshot data").failed(1)).contains("mounted at");
      assertThat(davit("create copy --from data").failed(1)).contains("mounted at");
      assertThat(davit("restore data first").failed(1)).contains("unmount it first");
      assertThat(davit("get claims").ok()).hasLineCount(2);
      assertThat(davit("get snapshots").ok()).hasLineCount(2);
      assertThat(davit("apply -f", manifest).failed(1))
          .contains("snapshot default/second is not taken");
      assertThat(davit("get vs").ok()).containsPattern("second +Pending .*mounted at");
    } finally {
      davit("unmount", target).ok();
    }
    assertThat(davit("apply -f", manifest).ok()).contains("snapshot default/second taken at");
  }

  /** Replaces the text in a claim's one file, and returns what it held. */
  private String write(String claim, String text) throws IOException {
    Path file = folder.resolve(claim).resolve("file");
    davit("mount " + claim, file.getParent()).ok();
    try {
      String before = Files.exists(file) ? Files.readString(file) : "";
      Files.writeString(file, text);
      return before;
    } finally {
      davit("unmount", file.getParent()).ok();
    }
  }

  @Test
  void aFailedMountSaysThatTheClaimExists() throws IOException {
    Path file = Files.createFile(folder.resolve("file"));
    assertThat(davit("create data 1Gi --mount", file).failed(2)).contains("is not a directory");
    assertThat(davit("get claims").ok()).isEmpty();

    assertThat(davit("create data 1Gi --mount", file.resolve("below")).failed(1))
        .contains("claim default/data exists, but is not mounted");
    assertThat(davit("get claims").ok()).containsPattern("data +Bound");
  }

  @Test
  void createHidesNoFiles() throws IOException {
    Path full = Files.createDirectory(folder.resolve("full"));
    Path file = Files.writeString(full.resolve("file"), "mine");
    try {
      assertThat(davit("create data 1Gi --mount", full).failed(2)).contains("is not empty");
      assertThat(davit("get claims").ok()).isEmpty();

      davit("create data 1Gi").ok();
      assertThat(davit("create data 2Gi --mount", full).failed(2)).contains("is not empty");
      assertThat(davit("get claims").ok()).contains("1Gi");
      assertThat(file).hasContent("mine");
    } finally {
      davit("unmount", full).ok();
    }
  }

  @Test
  void createTakesAnEmptyFolderAndKnowsItsOwnMountBehindALink() throws IOException {
    Path target = Files.createDirectory(folder.resolve("empty"));
    Path linked = Files.createSymbolicLink(folder.resolve("link"), folder).resolve("empty");
    try {
      davit("create data 1Gi --mount", linked).ok();
      Files.writeString(target.resolve("file"), "kept");

      davit("create data 1Gi --mount", linked).ok();
      davit("create data 1Gi --mount", target).ok();
      assertThat(davit("create other 1Gi --mount", target).failed(2)).contains("is not empty");
    } finally {
      davit("unmount", target).ok();
    }
  }

  @Test
  void theQuickStartsManifestsAgreeWithCreate() {
    davit("create data 1Gi").ok();
    assertThat(davit("apply -f", QUICK_START).ok()).contains("class local unchanged");
  }

  @Test
  void aSizeWithAPlusIsAdded() {
    davit("create data 1Gi").ok();

    assertThat(davit("expand data +100Mi").ok()).isEqualTo("claim default/data has 1124Mi\n");
    assertThat(davit("expand data +2Gi").ok()).isEqualTo("claim default/data has 3172Mi\n");
    assertThat(davit("expand data +9223372036854775807").failed(2)).contains("too much to add");
    assertThat(davit("expand typo +1Gi").failed(1)).contains("there is no claim default/typo");
  }

  @Test
  void aClaimThatIsAppliedAgainIsToldOfItsReleasedVolume() throws IOException {
    Path retaining = quickStartWith("allowVolumeExpansion: true", "reclaimPolicy: Retain");
    assertThat(davit("apply -f", retaining).err()).doesNotContain("Released");
    String old = Json.parse(davit("get claim data -o json").ok()).at("/spec/volumeName").asText();
    write("data", "kept");
    davit("delete claim data").ok();

    assertThat(davit("apply -f", retaining).err()).contains("in the Released volume " + old);

    // The steps of docs/operations.md.
    davit("delete claim data").ok();
    ObjectNode volume = (ObjectNode) Json.parse(davit("get volume " + old + " -o json").ok());
    volume.withObject("/spec/claimRef").remove("uid");
    davit("apply -f", Files.writeString(folder.resolve("volume.json"), volume.toString())).ok();
    assertThat(davit("apply -f", retaining).ok()).contains("bound to " + old);
    assertThat(write("data", "")).isEqualTo("kept");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "ReadWriteOnce|1Gi|",
        "ReadWriteOnce|5GB|spec.resources.requests.storage: \"5GB\" is not a size",
        "ReadWriteOnse|1Gi|did you mean \"ReadWriteOnce\""
      })
  void aWorkloadsClaimTemplatesAreCheckedAndNotStored(
      String access, String size, @Nullable String problem) throws IOException {
    String template =
        "{metadata: {name: data}, spec: {storageClassName: local, accessModes: [%s], resources: {requests: {storage: %s}}}}"
            .formatted(access, size);
    Path set =
        Files.writeString(
            folder.resolve("set.yaml"),
            "apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: db}\nspec: {volumeClaimTemplates: [%s]}"
                .formatted(template));
    Path pod =
        Files.writeString(
            folder.resolve("pod.yaml"),
            "apiVersion: v1\nkind: Pod\nspec: {volumes: [{name: tmp, ephemeral: {volumeClaimTemplate: %s}}]}"
                .formatted(template));

    if (problem == null) {
      assertThat(davit("validate -f", set).ok()).isEqualTo("1 claim template is valid\n");
      assertThat(davit("validate -f", set, pod, QUICK_START).ok())
          .isEqualTo("2 objects and 2 claim templates are valid\n");
      davit("apply -f", set, pod, QUICK_START).ok();
      assertThat(davit("get claims").ok()).hasLineCount(2);
    } else {
      assertThat(davit("validate -f", set, QUICK_START).failed(2))
          .contains("StatefulSet \"db\": spec.volumeClaimTemplates[0]: ", problem);
      assertThat(davit("apply -f", pod, QUICK_START).failed(2))
          .contains("volume \"tmp\": ephemeral.volumeClaimTemplate: ", problem);
      assertThat(davit("get classes").ok()).isEmpty();
    }
  }

  @Test
  void namespacesWorkAsInKubectl() {
    davit("apply -n team -f", QUICK_START).ok();

    assertThat(davit("get claims").ok()).isEmpty();
    assertThat(davit("get claims -A").ok()).containsPattern("NAMESPACE +NAME.*\nteam +data");
    assertThat(
            Json.parse(davit("get claim data -n team -o json").ok()).at("/status/phase").asText())
        .isEqualTo("Bound");
    assertThat(davit("get claim team/data -o yaml").ok())
        .startsWith("apiVersion: v1\nkind: PersistentVolumeClaim\n");
    assertThat(davit("get claim data").failed(1))
        .isEqualTo("davit: there is no claim default/data\n");
  }

  @Test
  void aPendingClaimExitsWithOneAndIsExplained() throws IOException {
    assertThat(
            davit("apply -f", quickStartWith("storageClassName: local", "storageClassName: other"))
                .failed(1))
        .isEqualTo("davit: claim default/data is Pending: there is no class \"other\"\n");
    assertThat(davit("explain data").ok()).contains("is Pending", "there is no class \"other\"");
    assertThat(davit("mount data", folder.resolve("data")).failed(1))
        .contains("is Pending: there is no class");
  }

  @Test
  void validatingAndReadingCreateNoHome() throws IOException {
    assertThat(davit("validate -f", QUICK_START).ok()).isEqualTo("2 objects are valid\n");
    Path wrong = quickStartWith("allowVolumeExpansion: true", "parameters: {fsTyp: ext4}");
    assertThat(davit("validate -f", wrong).failed(2))
        .contains(wrong + ":5: StorageClass \"local\"", "did you mean \"fsType\"")
        .hasLineCount(1);
    davit("get claims").ok();
    davit("plugins").ok();

    assertThat(folder.resolve("home")).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "aply|did you mean \"apply\"",
        "get clams|did you mean \"claims\"",
        "get claims -o xml|--output",
        "create data|SIZE",
        "create My_Data 1Gi|not an object name",
        "create data 5GB|write 5Gi or 5G",
        "create copy --from a --from-snapshot b|not both",
        "create copy --from team/data|not in the namespace",
        "create copy 1Gi --allow-loss owners|is for a copy",
        "create copy --from data --allow-loss ownrs|did you mean \"owners\"",
        "snapshot data My_Name|not an object name",
        "restore data team/monday|not in the namespace",
        "restore data|SNAPSHOT",
        "create data 0|more than zero",
        "create data 1Gi --class Fast|--class: \"Fast\" is not an object name",
        "create data 1Gi --class locl|did you mean \"local\"",
        "apply|--filename",
        "apply -f missing.yaml|missing.yaml: there is no such file",
        "expand data 5GB|write 5Gi or 5G",
        "get claims -n Team|not a namespace",
        "mount data dir --fs-group=-1|negative",
        "mount data|give a CLAIM and a DIR, or else --all",
        "mount data --all|give a CLAIM and a DIR, or else --all",
        "mount --all --read-only|does not go with --all",
        "detach data --node gone|--force",
        "delete claim data --forget|only to volumes",
        "--timeout 0 get claims|not a time",
        "--plugins /nonexistent plugins|not a directory",
        "--bar-range 127.0.0.0/99 plugins|127.0.0.0/99",
        "explain data --kubeconfig missing|kubeconfig",
        "completion fish|bash"
      })
  void badUsageExitsWithTwo(String words, String message) {
    Shell.Result result = davit(words);
    assertThat(result.failed(2)).contains(message).doesNotContain("\tat ");
    assertThat(result.out()).isEmpty();
  }

  @Test
  void aStackTraceNeedsVerbose() {
    assertThat(davit("get claim none -v").failed(1)).contains("\tat io.davit");
  }

  @Test
  void aPluginDescribesItsCsiDriver() {
    assertThat(davit("plugins describe local.davit.io -o csidriver").ok())
        .contains(
            "kind: CSIDriver",
            "name: local.davit.io",
            "attachRequired: false",
            "fsGroupPolicy: File");
  }

  @Test
  void fencingIsRefusedWhereTheBackEndCannotDoIt() {
    davit("apply -f", QUICK_START).ok();
    assertThat(davit("detach data --node gone --force").failed(1)).contains("local");
  }

  @ParameterizedTest
  @CsvSource({"90,PT90S", "500ms,PT0.5S", "1h30m,PT90M"})
  void timesAreRead(String text, Duration expected) {
    assertThat(Durations.parse(text)).isEqualTo(expected);
  }
}
