package io.davit.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.lab.support.InProcess;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code move} and {@code get moves} on a catalog, between two classes of directories. */
class MoveCommandTest {
  private static final String CLASS =
      "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: local}\n---\n";
  private static final String CLAIM =
      """
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {namespace: %s, name: %s, labels: {app: %s}}
      spec: {storageClassName: old, accessModes: [ReadWriteOnce], resources: {requests: {storage: 8Mi}}}
      ---
      """;

  @TempDir Path folder;

  private Shell.Result davit(String words) {
    return InProcess.run(
        Stream.concat(
                Stream.of("--home", folder.resolve("home").toString()), Stream.of(words.split(" ")))
            .toList());
  }

  private void applyManifests() throws IOException {
    String manifests =
        CLASS.formatted("old")
            + CLASS.formatted("new")
            + CLAIM.formatted("default", "a", "db")
            + CLAIM.formatted("default", "b", "web")
            + CLAIM.formatted("team", "c", "db");
    davit("apply -f " + Files.writeString(folder.resolve("in.yaml"), manifests)).ok();
  }

  private List<String> statuses(String words) {
    return Json.parse(davit(words + " -o json").ok())
        .path("claims")
        .valueStream()
        .map(entry -> entry.path("claim").asText() + " " + entry.path("status").asText())
        .toList();
  }

  /** Runs the printed command that ends with this option. */
  private static Shell.Result runPrinted(String text, String option) {
    List<String> words =
        List.of(
            text.lines()
                .filter(line -> line.startsWith("  davit ") && line.endsWith(option))
                .findFirst()
                .orElseThrow()
                .strip()
                .split(" "));
    return InProcess.run(words.subList(1, words.size()));
  }

  /** Replaces the text in claim a's one file, and returns what it held. */
  private String write(String text) throws IOException {
    Path file = folder.resolve("mnt/file");
    davit("mount a " + file.getParent()).ok();
    try {
      String before = Files.exists(file) ? Files.readString(file) : "";
      Files.writeString(file, text);
      return before;
    } finally {
      davit("unmount a").ok();
    }
  }

  @Test
  void thePrintedCommandsLeadFromThePlanToTheEnd() throws IOException {
    applyManifests();
    write("kept");
    JsonNode uid = Json.parse(davit("get claim a -o json").ok()).at("/metadata/uid");

    String plan = davit("move a --to new --size 16Mi --verify --bwlimit 50Mi/s").ok();
    assertThat(plan).containsPattern("default/a +old +new +\\S+ +16Mi +\\S+ +ready");
    assertThat(davit("get moves").err()).isEqualTo("none found in namespace default\n");

    Shell.Result moved = runPrinted(plan, "--apply");
    String applied = moved.ok();
    assertThat(moved.err()).contains("default/a: verifying").doesNotContain("nothing is mounted");
    assertThat(davit("get moves").ok()).containsPattern("\na +moved +old +new +pvc-\\S+ +\\S+ +20");
    assertThat(davit("get moves -A").ok()).containsPattern("\ndefault +a +moved");
    assertThat(davit("get moves -n team -o json").ok()).isEqualTo("[]\n");
    assertThat(davit("get move b").failed(1)).contains("claim default/b has no open move");

    runPrinted(applied, "--finish").ok();
    assertThat(runPrinted(applied, "--finish").ok()).contains("has no open move in the catalog");
    assertThat(davit("move typo --finish").failed(1)).contains("there is no claim default/typo");
    assertThat(davit("move typo --rollback").failed(1)).contains("there is no claim default/typo");
    assertThat(davit("get claim a").ok()).containsPattern("Bound +\\S+ +16Mi +RWO +new");
    assertThat(Json.parse(davit("get claim a -o json").ok()).at("/metadata/uid")).isEqualTo(uid);
    assertThat(write("")).isEqualTo("kept");
    assertThat(davit("move a --to new").ok()).contains("not-needed", "There is nothing to move");
  }

  @Test
  void aClassIsSelectedAsItWasBeforeItsOpenMoves() throws IOException {
    applyManifests();

    assertThat(statuses("move -A -l app=db --from-class old --to new --apply"))
        .containsExactly("default/a moved", "team/c moved");
    assertThat(statuses("move -A --from-class old --to new"))
        .containsExactly("default/a moved", "default/b ready", "team/c moved");
    assertThat(statuses("move -A --from-class new --finish")).isEmpty();
    assertThat(statuses("move -l app=web --finish")).isEmpty();
    assertThat(statuses("move -n team --from-class old --rollback"))
        .containsExactly("team/c rolled-back");
    assertThat(statuses("move -A -l app=db --finish")).containsExactly("default/a finished");
    assertThat(statuses("move -A --from-class old --to new"))
        .containsExactly("default/b ready", "team/c ready");
  }

  @Test
  void aMistypedSelectionIsNamed() throws IOException {
    applyManifests();

    assertThat(davit("move --from-class odl --to new --apply").err())
        .isEqualTo("there is no claim to move from class odl in namespace default\n");
    assertThat(davit("move -l app=(db --to new").failed(2)).contains("app=(db");
    assertThat(davit("move -l app=(db --finish").failed(2)).contains("app=(db");
  }

  @Test
  void oneBlockedClaimStartsNone() throws IOException {
    applyManifests();

    Shell.Result result = davit("move a typo --to new --apply");

    assertThat(result.failed(2)).contains("nothing was moved, since 1 of 2 claims is blocked");
    assertThat(result.out()).containsPattern("Blocked:\n  default/typo:\n.*no claim");
    assertThat(davit("get moves -o json").ok()).isEqualTo("[]\n");
  }

  @Test
  void aRollbackThatLosesWritesNeedsForce() throws IOException {
    applyManifests();
    write("monday");
    davit("move a --to new --apply").ok();
    write("tuesday");

    Shell.Result refused = davit("move a --rollback");
    assertThat(refused.exit()).isNotZero();
    assertThat(refused.err()).contains("--force");
    davit("move a --rollback --force").ok();

    assertThat(write("")).isEqualTo("monday");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "move --to new|name a claim, or give -l, --from-class or --from-node",
        "move --from-node n1|--from-node applies only to a cluster",
        "move a --to-node n1|--to-node applies only to a cluster",
        "move --cluster --from-node n1 --to-node n1|cannot go from node n1 to itself",
        "move --cluster a --to-node N/1|is not the name of a node",
        "move --cluster --from-node n1 --to-node n2 --finish|--to-node does not go with --finish",
        "move -A --finish|name a claim",
        "move a|give --to CLASS, --finish or --rollback",
        "move a -l app=db --to new|--selector does not go with the names",
        "move a -A --to new|--all-namespaces does not go with the names",
        "move --selector= --to new|--selector is empty",
        "move --from-class= --finish|--from-class is empty",
        "move -l app -A -n team --to new|--namespace does not go with --all-namespaces",
        "move My_Data --to new|not an object name",
        "move a --finish --rollback|--rollback does not go with --finish",
        "move a --finish --to new|--to does not go with --finish",
        "move a --finish --force|--force does not go with --finish",
        "move a --rollback --apply|--apply does not go with --rollback",
        "move a --rollback --verify|--verify does not go with --rollback",
        "move a --rollback --sync-paused|--sync-paused does not go with --rollback",
        "move a --to new --apply --force|--force applies only to --rollback",
        "move a --to new --evict|--evict applies only to a cluster",
        "move a --to new --image mine|--image applies only to a cluster",
        "move a --to new --size 5GB|--size: \"5GB\" is not a size",
        "move a --to new --size 100m|write 100Mi",
        "move a --to new --bwlimit 100|--bwlimit: a bandwidth limit must be at least 1Ki",
        "move a --to new --allow-loss modes,owner|--allow-loss: unknown word \"owner\" (did you mean \"owners\"",
        "move a --to new --kubeconfig missing|kubeconfig",
        "get moves --kubeconfig missing|kubeconfig",
        "doctor --kubeconfig missing|kubeconfig",
        "export data -o json|write ./json",
        "doctor --davit-namespace x|only to a cluster",
        "get moves --davit-namespace mine|--davit-namespace applies only to a cluster",
        "get claims --kubeconfig missing|kubeconfig",
        "get places --kubeconfig missing|a cluster has none",
        "doctor --kubeconfig missing --host-process 5|only to a home"
      })
  void badUsageExitsWithTwoAndOpensNothing(String words, String message) {
    Shell.Result result = davit(words);

    assertThat(result.failed(2)).contains(message).doesNotContain("\tat ");
    assertThat(result.out()).isEmpty();
    assertThat(folder.resolve("home")).doesNotExist();
  }
}
