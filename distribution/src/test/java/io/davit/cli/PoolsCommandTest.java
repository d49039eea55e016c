package io.davit.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.davit.lab.support.InProcess;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code get pools}, and a local class on a path of its own. */
class PoolsCommandTest {
  @TempDir Path folder;
  private Path mark;

  private Shell.Result davit(String words, Object... more) {
    List<String> arguments = new ArrayList<>(List.of("--home", folder.resolve("home").toString()));
    arguments.addAll(List.of(words.split(" ")));
    Stream.of(more).map(String::valueOf).forEach(arguments::add);
    return InProcess.run(arguments);
  }

  @BeforeEach
  void addClass() throws IOException {
    mark = Files.createFile(Files.createDirectory(folder.resolve("disk")).resolve(".davit-pool"));
    String manifest =
        "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: local.davit.io, reclaimPolicy: Retain, parameters: {path: '%s'}}";
    davit(
            "apply -f",
            Files.writeString(folder.resolve("in.yaml"), manifest.formatted(mark.getParent())))
        .ok();
  }

  @Test
  void aPoolShowsItsFiguresAndAMissingDiskShowsNone() throws IOException {
    davit("create small 1Gi --class fast").ok();
    assertThat(davit("create huge 1Ei").err()).contains("has promised more than its size");

    JsonNode pools = new ObjectMapper().readTree(davit("get pools -o json").ok());
    assertThat(pools).hasSize(1);
    assertThat(pools.at("/0/plugin").asText()).isEqualTo("local");
    assertThat(pools.at("/0/classes")).map(JsonNode::asText).containsExactly("fast", "local");
    assertThat(pools.at("/0/totalBytes").asLong())
        .isEqualTo(Files.getFileStore(folder).getTotalSpace());
    assertThat(pools.at("/0/promisedBytes").asLong()).isEqualTo((1L << 60) + (1L << 30));
    assertThat(davit("get pools").ok())
        .containsPattern("local +/\\S* +fast,local .* overcommitted");

    Files.delete(mark);

    Shell.Result unreachable = davit("get pools");
    assertThat(unreachable.failed(1)).contains("class fast: ");
    assertThat(unreachable.out())
        .containsPattern("local +- +fast +- +- +- +unreachable: .*there is no \\S+/.davit-pool");
    JsonNode away = new ObjectMapper().readTree(davit("get pools -o json").out()).get(0);
    assertThat(List.of("name", "totalBytes", "freeBytes", "promisedBytes"))
        .allMatch(field -> away.get(field).isNull());
    assertThat(away.path("problem").asText()).contains(mark.toString());
    assertThat(away.path("problemKind").asText()).isEqualTo("unavailable");
  }

  @Test
  void aClassWhoseOvercommitLeavesLessThanIsFreeIsNamed() throws IOException {
    String manifest =
        "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: strict}, provisioner: local.davit.io, parameters: {overcommit: '1'}}";
    davit("apply -f", Files.writeString(folder.resolve("strict.yaml"), manifest)).ok();
    davit("create all 1Ei --class fast").ok();

    assertThat(davit("get pools").ok())
        .containsPattern("overcommitted; overcommit leaves 0\\w* for strict\n");
    JsonNode pools = new ObjectMapper().readTree(davit("get pools -o json").ok());
    assertThat(pools.at("/0/rooms/strict").toString())
        .isEqualTo("{\"availableBytes\":0,\"largestVolumeBytes\":0}");
    assertThat(pools.at("/0/rooms/fast/availableBytes").asLong()).isPositive();
    assertThat(pools.at("/0/rooms/fast/largestVolumeBytes").isNull()).isTrue();
  }

  @Test
  void anAuditSearchesAPathAfterItsClassAndVolumeHaveGone() {
    davit("create data 1Gi --class fast").ok();
    String volume = Json.parse(davit("get pvc data -o json").ok()).at("/spec/volumeName").asText();
    davit("audit").ok();
    davit("delete claim data").ok();
    davit("delete class fast").ok();
    davit("delete volume", volume).ok();

    Shell.Result audit = davit("audit");

    assertThat(audit.out()).containsPattern("unreferenced .*" + volume);
    assertThat(davit("get places").ok()).contains("local.davit.io");
  }

  @Test
  void aServersRootMustBeAbsolute() {
    for (String server :
        List.of(
            "csi --plugin local --endpoint unix://" + folder.resolve("csi.sock"),
            "node --node-name a --kubelet-dir " + folder,
            "controller --kubeconfig " + folder.resolve("none"))) {
      assertThat(davit(server + " --local-root disks").failed(2)).contains("not an absolute path");
    }
  }
}
