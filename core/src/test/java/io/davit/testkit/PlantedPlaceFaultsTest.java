package io.davit.testkit;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.NodeLocator;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Request;
import io.davit.api.StoragePlugin;
import io.davit.api.Topology;
import io.davit.api.VolumeRequest;
import io.davit.core.DavitBuilder;
import io.davit.core.GuiceModules;
import io.davit.core.VolumeSpec;
import jakarta.inject.Inject;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The contract finds a locator that wanders, and a volume that its node cannot reach. */
class PlantedPlaceFaultsTest {
  enum Quirk {
    NONE,
    NODE_WANDERS,
    VOLUME_IS_ELSEWHERE,
    VOLUME_HAS_ANOTHER_KEY
  }

  @TempDir private Path folder;

  static final class Planted implements StoragePlugin, Provisioner, NodeLocator {
    private final Quirk quirk;
    private final String zone;

    @Inject
    Planted(Quirk quirk) {
      this.quirk = quirk;
      zone = quirk == Quirk.NODE_WANDERS ? UUID.randomUUID().toString() : "a";
    }

    @Override
    public PluginInfo info() {
      return PluginInfo.builder("planted").build();
    }

    @Override
    public Topology locateNode(Request request) {
      return Topology.of("zone", zone);
    }

    @Override
    public ProvisionResult provision(ProvisionRequest request) {
      Topology place =
          switch (quirk) {
            case VOLUME_IS_ELSEWHERE -> Topology.of("zone", "b");
            case VOLUME_HAS_ANOTHER_KEY -> Topology.of("rack", "1");
            default -> request.preferredTopologies().get(0);
          };
      return ProvisionResult.builder("v1:" + request.name(), request.sizeBytes())
          .accessibleFrom(List.of(place))
          .build();
    }

    @Override
    public void abandon(ProvisionRequest request) {}

    @Override
    public void delete(VolumeRequest request) {}
  }

  @Test
  void aSoundPluginPasses() throws IOException {
    check(Quirk.NONE);
  }

  @ParameterizedTest
  @CsvSource({
    "NODE_WANDERS,after a restart",
    "VOLUME_IS_ELSEWHERE,but it is needed in zone=a",
    "VOLUME_HAS_ANOTHER_KEY,the places of a volume for a node in zone=a"
  })
  void aFaultIsFound(Quirk quirk, String message) {
    assertThatThrownBy(() -> check(quirk)).hasMessageContaining(message);
  }

  private void check(Quirk quirk) throws IOException {
    PluginContract contract =
        new PluginContract() {
          @Override
          protected void configure(DavitBuilder builder) {
            GuiceModules.install(
                builder.plugin(Planted.class),
                binder -> binder.bind(Quirk.class).toInstance(quirk));
          }

          @Override
          protected VolumeSpec.Builder spec(String name) {
            return VolumeSpec.builder(name, "planted");
          }
        };
    contract.makeScratchFolder(folder);
    try {
      contract.aNodeKeepsItsPlace();
      contract.aVolumeForThisNodeIsWithinItsReach();
    } finally {
      contract.nothingIsLeftBehind();
    }
  }
}
