package io.davit.csi;

import static io.davit.csi.Served.code;
import static io.davit.lab.support.CsiClient.fileSystem;
import static io.davit.lab.support.CsiClient.withMode;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.api.AccessMode;
import io.davit.api.CapacityReporter;
import io.davit.api.ErrorKind;
import io.davit.api.Mounter;
import io.davit.api.Parameter;
import io.davit.api.PluginInfo;
import io.davit.api.Pool;
import io.davit.api.PoolRequest;
import io.davit.api.Sizes;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StoragePlugin;
import io.davit.core.Davit;
import io.davit.csi.wire.CsiTopology;
import io.davit.csi.wire.GetCapacityRequest;
import io.davit.csi.wire.GetCapacityResponse;
import io.davit.csi.wire.VolumeCapability;
import io.grpc.Status;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** GetCapacity and the pools' metrics, on the {@code local} plugin. */
class CsiCapacityTest {
  private static final Map<String, String> LIMITED = Map.of("overcommit", "2");

  @TempDir Path folder;
  private Served served;
  private long diskBytes;

  @BeforeEach
  void serve() throws IOException {
    diskBytes = Files.getFileStore(folder).getTotalSpace();
    served =
        Served.start(
            Davit.builder().home(folder.resolve("home")).nodeName("node1"),
            "local",
            folder.resolve("csi.sock"));
  }

  @AfterEach
  void stop() {
    served.close();
  }

  @Test
  void aLimitedClassHasWhatIsNotYetPromised() {
    assertThat(ask(with(LIMITED))).isEqualTo(room(2 * diskBytes, 2 * diskBytes));

    create(LIMITED);

    long left = 2 * diskBytes - Sizes.GIB;
    assertThat(ask(with(LIMITED))).isEqualTo(room(left, left));
  }

  @Test
  void aClassWithNoLimitHasTheFreeSpaceAndTakesAnySize() {
    GetCapacityResponse room = ask(GetCapacityRequest.newBuilder());

    assertThat(room.getAvailableCapacity()).isBetween(1L, diskBytes);
    assertThat(room.getMaximumVolumeSize().getValue()).isEqualTo(Long.MAX_VALUE);
  }

  @Test
  void onlyThisNodeHasRoom() {
    GetCapacityResponse all = room(2 * diskBytes, 2 * diskBytes);
    assertThat(ask(on("node1"))).isEqualTo(all);
    assertThat(ask(on("node2"))).isEqualTo(room(0, 0));
    assertThat(ask(using(VolumeCapability.Mode.SINGLE_NODE_WRITER))).isEqualTo(all);
    assertThat(ask(using(VolumeCapability.Mode.UNKNOWN))).isEqualTo(all);
  }

  @Test
  void roomThatIsUnknownBlocksOnlyAnAccessModeThatIsNotOffered() {
    serveRemote();
    assertThat(ask(using(VolumeCapability.Mode.MULTI_NODE_MULTI_WRITER))).isEqualTo(room(0, 0));
    assertThat(ask(with(Map.of("server", "old")))).isEqualTo(room(0, Long.MAX_VALUE));
    assertThat(ask(with(Map.of()))).as("no server is named").isEqualTo(room(0, Long.MAX_VALUE));
  }

  @Test
  void aFailureIsAnErrorUnlessTheClientHoldsASecretBack() {
    assertThat(code(() -> ask(with(Map.of("overcommit", "lots")))))
        .isEqualTo(Status.Code.INVALID_ARGUMENT);
    assertThat(code(() -> ask(on("no label")))).isEqualTo(Status.Code.INVALID_ARGUMENT);

    serveRemote();
    Map<String, String> missing = Map.of("server", "down");
    assertThat(code(() -> ask(with(missing)))).isEqualTo(Status.Code.UNAVAILABLE);
    GetCapacityRequest.Builder withSecret =
        with(missing)
            .putParameters("csi.storage.k8s.io/provisioner-secret-name", "key")
            .putParameters("csi.storage.k8s.io/provisioner-secret-namespace", "ops");
    assertThat(ask(withSecret)).isEqualTo(room(0, Long.MAX_VALUE));
  }

  @Test
  void metricsFollowTheDefaultPool() {
    PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    served.server().publishPools(registry, Duration.ofMillis(20));

    create(Map.of());

    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () ->
                assertThat(registry.scrape().lines().filter(line -> !line.startsWith("#")))
                    .allMatch(line -> line.contains("{node=\"node1\",plugin=\"local\",pool="))
                    .anyMatch(line -> line.matches("davit_pool_promised_bytes.* 1.073741824E9"))
                    .anyMatch(line -> line.startsWith("davit_pool_free_bytes"))
                    .anyMatch(
                        line ->
                            line.startsWith("davit_pool_size_bytes")
                                && line.endsWith(" " + (double) diskBytes)));
    served.server().close();
    assertThat(registry.scrape()).isEmpty();
  }

  @Test
  void metricsShowAPoolThatAClientHasAskedFor() {
    serveRemote();
    PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    served.server().publishPools(registry, Duration.ofDays(1));

    assertThat(ask(with(Map.of("server", "new")))).isEqualTo(room(7, 7));

    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () ->
                assertThat(registry.scrape().lines().filter(line -> !line.startsWith("#")))
                    .as("only the figure that is known")
                    .containsExactly(
                        "davit_pool_free_bytes{node=\"\",plugin=\"remote\",pool=\"new\"} 7.0"));
  }

  private void serveRemote() {
    served.close();
    served =
        Served.start(
            Davit.builder().home(folder.resolve("other")).plugin(Remote.class),
            "remote",
            folder.resolve("csi.sock"));
  }

  /** A plugin for one node at a time, of whose servers only the new one can tell its room. */
  public static final class Remote implements StoragePlugin, CapacityReporter, Mounter {
    private static final Parameter<String> SERVER =
        Parameter.choice("server", "old", "new", "down").required().withHelp("Which.");

    @Override
    public PluginInfo info() {
      return PluginInfo.builder("remote")
          .parameters(SERVER)
          .accessModes(AccessMode.READ_WRITE_ONCE)
          .build();
    }

    @Override
    public List<Pool> pools(PoolRequest request) {
      return switch (request.parameters().get(SERVER)) {
        case "old" -> throw ErrorKind.UNSUPPORTED.error("this server is too old to tell");
        case "down" -> throw ErrorKind.UNAVAILABLE.error("this server is down");
        default -> List.of(Pool.builder("new").freeBytes(7).build());
      };
    }

    @Override
    public Staged stage(StageRequest request) {
      throw ErrorKind.UNAVAILABLE.error("it has no volumes");
    }
  }

  private void create(Map<String, String> parameters) {
    served.client().create("data", Sizes.GIB, fileSystem(""), parameters, Map.of());
  }

  private GetCapacityResponse ask(GetCapacityRequest.Builder request) {
    return served.client().controller().getCapacity(request.build());
  }

  private static GetCapacityRequest.Builder with(Map<String, String> parameters) {
    return GetCapacityRequest.newBuilder().putAllParameters(parameters);
  }

  private static GetCapacityRequest.Builder on(String node) {
    return with(LIMITED)
        .setAccessibleTopology(
            CsiTopology.newBuilder().putSegments("topology.davit.io/node", node));
  }

  private static GetCapacityRequest.Builder using(VolumeCapability.Mode mode) {
    return with(LIMITED).addVolumeCapabilities(withMode(fileSystem(""), mode));
  }

  private static GetCapacityResponse room(long availableBytes, long largestBytes) {
    return GetCapacityResponse.newBuilder()
        .setAvailableCapacity(availableBytes)
        .setMaximumVolumeSize(GetCapacityResponse.Size.newBuilder().setValue(largestBytes))
        .build();
  }
}
