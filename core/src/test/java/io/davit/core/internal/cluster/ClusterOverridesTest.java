package io.davit.core.internal.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Volume;
import io.davit.core.internal.calls.Overrides;
import io.davit.core.internal.objects.PersistentVolumes;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ClusterOverridesTest {
  private static ObjectNode volume(String name, String handle) {
    ObjectNode object = ApiResource.VOLUME.object("", name);
    object.withObject("/spec/capacity").put("storage", "1Gi");
    object.withObject("/spec/csi").put("driver", "test.davit.io").put("volumeHandle", handle);
    return object;
  }

  private static Volume planned(String name, String handle) {
    return Overrides.with(PersistentVolumes.readCsi(volume(name, handle)), Map.of("path", "/old"));
  }

  @Test
  void otherDataUnderAPlannedNameGetsNoOverride() throws IOException {
    try (FakeApiServer server = new FakeApiServer();
        KubernetesClient client = server.client("davit")) {
      ClusterApi api = new ClusterApi(client);
      api.create(ApiResource.VOLUME, volume("a", "first"));
      api.create(ApiResource.VOLUME, volume("b", "restored"));
      ClusterOverrides store = new ClusterOverrides(api);

      assertThatThrownBy(
              () -> store.write(List.of(planned("a", "first"), planned("b", "second")), List.of()))
          .hasMessageContainingAll("1 of 2", "volume b has been replaced");

      assertThat(store.volumes())
          .extracting(one -> one.annotation(Volume.OVERRIDE_PREFIX + "path").orElse("none"))
          .containsExactly("/old", "none");
    }
  }
}
