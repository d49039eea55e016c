package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Request;
import io.davit.api.Topology;
import io.davit.core.DavitBuilder;
import io.davit.core.ZonedPlugin;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.PersistentVolumes;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The places of volumes that are not node-local. */
class PlacementTest extends ControllerFixture {
  private static final String ZONED = "zoned.davit.io";
  private static final String DELAYED = "'volumeBindingMode':'WaitForFirstConsumer'";

  public static final class Zoned extends ZonedPlugin {
    @Override
    public Topology locateNode(Request request) {
      throw new AssertionError("the controller has no place");
    }
  }

  @Override
  DavitBuilder runtime() {
    return super.runtime().plugin(Zoned.class);
  }

  @Test
  void anyClassIsLimitedToItsZonesWithoutALookAtNodes() {
    storageClass("east", "{" + allowing("zone", "'a','b'") + "}");
    backEnd.fail("provision", ErrorKind.UNAVAILABLE);
    start();
    String volume = claim("data", "east");

    awaitCalls("provision", 1);
    assertThat(intents().get(0).spec().requisiteTopologies()).hasToString("[zone=a, zone=b]");
    backEnd.script.clear();

    assertThat(placesOf(provisioned(volume))).isEqualTo("[zone=a, zone=b]");
    assertThat(server.requests("GET (csi)?nodes/.*")).isEmpty();
  }

  @Test
  void aClassThatNoNodeCanMeetMakesNothing() {
    storageClass("nowhere", "{'allowedTopologies':[{}]}");
    start();
    claim("data", "nowhere");

    awaitEvent("ProvisioningFailed: .*allowedTopologies: no node can meet it.*");
    assertThat(backEnd.calls).isEmpty();
  }

  @Test
  void aPluginThatLocatesNodesIsOfferedEveryZoneWithTheSelectedNodesFirst() {
    startZoned(DELAYED);

    ObjectNode volume = provisioned(zonedClaim("data", "n2"));

    assertThat(PersistentVolumes.readCsi(volume).attributes())
        .isEqualTo(
            Map.of(
                "requisite", "[zone=a, zone=b, zone=c]", "preferred", "[zone=b, zone=c, zone=a]"));
    assertThat(placesOf(volume)).isEqualTo("[zone=b]");
  }

  @Test
  void aStatefulSetGoesRoundTheAllowedZonesAndAPodsClaimsStayTogether() {
    startZoned(allowing("zone", "'a','c'"));

    List<String> places =
        Stream.of("data-web-0", "logs-web-0", "data-web-1")
            .map(name -> placesOf(provisioned(zonedClaim(name, ""))))
            .toList();

    assertThat(places.get(0)).isEqualTo(places.get(1));
    assertThat(places.subList(1, 3)).containsExactlyInAnyOrder("[zone=a]", "[zone=c]");
  }

  @Test
  void aLabelThatThePluginDoesNotKnowIsJoinedByItsOwn() {
    startZoned(allowing("name", "'n3'"));

    assertThat(placesOf(provisioned(zonedClaim("data", "")))).isEqualTo("[name=n3,zone=c]");
  }

  @Test
  void aClaimOnANodeWithoutTheDriverGoesBackToTheScheduler() {
    readyNode("bare");
    startZoned(DELAYED);
    zonedClaim("data", "bare");

    awaitEvent("ProvisioningFailed: .*node bare does not run the driver zoned.davit.io.*");
    assertThat(new ClaimObject(get(ApiResource.CLAIM, "data")).selectedNode()).isEmpty();
    assertThat(intents()).isEmpty();
  }

  @Test
  void aBackEndThatStaysFullIsReportedOnceThoughItsFigureChanges() {
    AtomicInteger left = new AtomicInteger();
    backEnd.script.put(
        "provision",
        () -> {
          throw ErrorKind.NO_ROOM.error("%d bytes are left", left.incrementAndGet());
        });
    start();
    claim("data", "fast");
    awaitEvent("ProvisioningFailed: .*1 bytes are left");
    awaitCalls("abandoned", 1);

    patch(ApiResource.CLAIM, "data", "{'metadata':{'annotations':{'try':'again'}}}");
    awaitCalls("abandoned", 2);

    remains(() -> assertThat(events()).filteredOn(event -> event.contains("left")).hasSize(1));
  }

  private void startZoned(String classFields) {
    Map.of("n1", "a", "n2", "b", "n3", "c", "n4", "c").forEach(this::node);
    storageClass("zoned", "{'provisioner':'%s',%s}".formatted(ZONED, classFields));
    start();
  }

  private void node(String name, String zone) {
    readyNode(name);
    patch(
        ApiResource.NODE,
        name,
        "{'metadata':{'labels':{'zone':'%s','name':'%s'}}}".formatted(zone, name));
    create(
        ApiResource.CSI_NODE,
        name,
        "{'spec':{'drivers':[{'name':'%s','topologyKeys':['zone']}]}}".formatted(ZONED));
  }

  private String zonedClaim(String name, String node) {
    return claim(
        name,
        "zoned",
        claim ->
            claim
                .withObject("/metadata/annotations")
                .put(HAND_OFF, ZONED)
                .put(ClaimObject.SELECTED_NODE, node));
  }

  private static String placesOf(ObjectNode volume) {
    return PersistentVolumes.readCsi(volume).accessibleFrom().toString();
  }

  private static String allowing(String key, String values) {
    return "'allowedTopologies':[{'matchLabelExpressions':[{'key':'%s','values':[%s]}]}]"
        .formatted(key, values);
  }
}
