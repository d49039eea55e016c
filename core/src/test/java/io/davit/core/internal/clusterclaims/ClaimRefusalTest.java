package io.davit.core.internal.clusterclaims;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.core.claims.ClaimSpec;
import io.davit.core.internal.cluster.ApiResource;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Which failures end the wait of {@code create}, and which are waited out. */
class ClaimRefusalTest extends ClaimsCluster {
  private static final String MARK = "{'davit.io/refused':'true'}";

  ClaimRefusalTest() throws IOException {}

  @Test
  void aRefusalEndsItUntilThereIsALaterTry() {
    addPendingClaim();
    event("2022", "ProvisioningFailed", "the server is down", "{}");
    assertEndsWith("gave up");

    event("2023", "ProvisioningFailed", "unknown parameter colour", MARK);
    event("2024", "ExternalProvisioning", "waiting for a volume", "{}");
    assertEndsWith("the new volume is refused: unknown parameter colour");

    event("2025", "Provisioning", "provisioning volume", "{}");
    assertEndsWith("gave up");
  }

  @Test
  void anotherDriversRefusalCountsUntilTheClassIsReplaced() {
    addPendingClaim();
    event("2023", "ProvisioningFailed", "rpc error: code = InvalidArgument desc = no", "{}");
    assertEndsWith("the new volume is refused: rpc error");

    patch(ApiResource.CLASS, "fast", madeIn("2024"));
    assertEndsWith("gave up");
  }

  @Test
  void aRefusedGrowthCountsOnlyForItsSize() {
    addBoundClaim("data", "ours");
    event("2023", "VolumeResizeFailed", "too large", MARK);
    String status =
        """
        {'status':{'allocatedResources':{'storage':'%s'},
          'allocatedResourceStatuses':{'storage':'ControllerResizeInfeasible'}}}
        """;
    patch(ApiResource.CLAIM, "data", status.formatted("9Gi"));
    assertEndsWith("gave up");

    patch(ApiResource.CLAIM, "data", status.formatted("2Gi"));
    assertEndsWith("the new size is refused: too large");
  }

  private void addPendingClaim() {
    create(
        ApiResource.CLAIM,
        "data",
        "{'spec':{'storageClassName':'fast','resources':{'requests':{'storage':'2Gi'}}}}");
  }

  private void event(String year, String reason, String message, String annotations) {
    create(
        ApiResource.EVENT,
        year,
        "{'reason':'%s','message':'%s','lastTimestamp':'%s-01-01T00:00:00Z'}"
            .formatted(reason, message, year));
    patch(ApiResource.EVENT, year, "{'metadata':{'annotations':%s}}".formatted(annotations));
  }

  /** With no time to wait, it looks once. */
  private void assertEndsWith(String words) {
    ClaimContext hasty =
        new ClaimContext(api, context.settings(), Duration.ZERO, context.listener());
    assertThatThrownBy(new ClusterCreation(hasty, ClaimSpec.builder(DATA).size("2Gi").build())::run)
        .hasMessageContaining(words);
  }
}
