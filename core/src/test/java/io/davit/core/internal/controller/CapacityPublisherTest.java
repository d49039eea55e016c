package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.Sizes;
import io.davit.core.DavitBuilder;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.ClaimObject;
import io.micrometer.core.instrument.search.Search;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

/** What the scheduler is told, and when. */
class CapacityPublisherTest extends ControllerFixture {
  private static final String WRITES = "(POST|PATCH|DELETE) (csistoragecapacities|csidrivers).*";
  private static final String LIMITED = "'parameters':{'overcommit':'1'}";

  private Class<? extends PooledPlugin> plugin = PooledPlugin.class;

  @Override
  DavitBuilder runtime() {
    return super.runtime().plugin(plugin);
  }

  @BeforeEach
  void installDriver() {
    create(ApiResource.CSI_DRIVER, PooledPlugin.DRIVER, "{'spec':{'storageCapacity':false}}");
    backEnd.texts.putAll(Map.of("all", "10Gi", "east", "10Gi", "west", "4Gi", "north", "2Gi"));
  }

  @Test
  void objectsComeBeforeTheFlagAndGoAfterIt() {
    delayed("late", LIMITED);
    storageClass("now", "{'provisioner':'pooled.davit.io'}");
    start();

    awaitHeeded(true);
    assertThat(offers()).containsExactly("late * 10Gi 10Gi");
    JsonNode object = admin.list(ApiResource.CAPACITY, "davit").get(0);
    assertThat(object.path("nodeTopology")).as("every node").hasToString("{}");
    assertThat(object.at("/metadata/ownerReferences/0/uid").asText())
        .isEqualTo(Meta.uid(get(ApiResource.CSI_DRIVER, PooledPlugin.DRIVER)));

    admin.delete(ApiResource.CLASS, "", "late");
    awaitOffers();
    assertThat(server.requests(WRITES))
        .map(request -> request.replaceAll("/.*", ""))
        .containsExactly(
            "POST csistoragecapacities",
            "PATCH csidrivers",
            "PATCH csidrivers",
            "DELETE csistoragecapacities");
    awaitHeeded(false);
  }

  @Test
  void theTimerBringsNewFiguresAndWritesNoEqualOnes() {
    firstRetry = Duration.ofMillis(5);
    delayed("late", LIMITED);
    start();
    awaitHeeded(true);
    awaitCalls("pools all", 3);
    assertThat(server.requests(WRITES)).hasSize(2);
    assertThat(gauges()).containsExactly("all free 5Gi", "all promised 0", "all size 10Gi");

    backEnd.texts.put("all", "20Gi");
    awaitOffers("late * 20Gi 20Gi");

    backEnd.fail("pools all", ErrorKind.UNAVAILABLE);
    awaitOffers("late * 1Ei -");
    assertThat(gauges()).isEmpty();
  }

  @Test
  void aVolumeThatComesGrowsOrGoesIsShownWithoutTheTimer() {
    firstRetry = Duration.ofSeconds(1);
    start();
    delayed("late", LIMITED);
    awaitOffers("late * 10Gi 10Gi");

    backEnd.volumes.put("v", Sizes.GIB);
    create(
        ApiResource.VOLUME,
        "v",
        "{'spec':{'capacity':{'storage':'1Gi'},'csi':{'driver':'pooled.davit.io','volumeHandle':'v'}}}");
    awaitOffers("late * 9Gi 9Gi");

    backEnd.volumes.put("v", 3 * Sizes.GIB);
    patch(ApiResource.VOLUME, "v", "{'spec':{'capacity':{'storage':'3Gi'}}}");
    awaitOffers("late * 7Gi 7Gi");

    backEnd.volumes.clear();
    admin.delete(ApiResource.VOLUME, "", "v");
    awaitOffers("late * 10Gi 10Gi");
  }

  @Test
  void eachAllowedZoneWithTheDriverHasAnObject() {
    plugin = PooledPlugin.Zoned.class;
    node("a", "east");
    node("b", "east");
    readyNode("without-the-driver");
    delayed("thin", "'parameters':{}");
    delayed(
        "western",
        "'allowedTopologies':[{'matchLabelExpressions':[{'key':'example.test/zone','values':['west']}]}]");
    start();
    awaitOffers("thin east 1Ei 5Gi");

    node("c", "west");
    awaitOffers("thin east 1Ei 5Gi", "thin west 2Gi 2Gi", "western west 1Ei 2Gi");

    admin.delete(ApiResource.NODE, "", "a");
    admin.delete(ApiResource.CSI_NODE, "", "b");
    awaitOffers("thin west 1Ei 2Gi", "western west 1Ei 2Gi");
    assertThat(gauges()).hasSize(3).allMatch(gauge -> gauge.startsWith("west"));
  }

  @Test
  void aZoneThatHangsHoldsUpNoOtherZoneAndNoClaim() {
    plugin = PooledPlugin.Zoned.class;
    node("a", "east");
    node("b", "west");
    CountDownLatch east = holdAt("pools east");
    delayed("late", LIMITED);
    start();

    awaitHeeded(true);
    awaitOffers("late east 0 -", "late west 4Gi 4Gi");
    provisioned(claim("first", "fast"));
    node("c", "north");
    awaitOffers("late east 0 -", "late north 1Gi 1Gi", "late west 3Gi 3Gi");
    assertThat(backEnd.count("pools east")).isEqualTo(1);

    east.countDown();
    awaitOffers("late east 9Gi 9Gi", "late north 1Gi 1Gi", "late west 3Gi 3Gi");
  }

  @Test
  void manyClassesThatHangTakeFewThreadsAndBlockNoPod() {
    CountDownLatch all = holdAt("pools all");
    List<String> classes = IntStream.range(0, 10).mapToObj(number -> "late" + number).toList();
    classes.forEach(name -> delayed(name, LIMITED));
    start();

    awaitOffers(classes.stream().map(name -> name + " * 1Ei -").toArray(String[]::new));
    awaitCalls("pools all", 4);
    assertThat(backEnd.count("pools all")).isEqualTo(4);

    all.countDown();
    awaitOffers(classes.stream().map(name -> name + " * 10Gi 10Gi").toArray(String[]::new));
  }

  @Test
  void aClaimThatFitsNowhereIsToldOnce() {
    plugin = PooledPlugin.Zoned.class;
    node("a", "east");
    node("b", "west");
    delayed("late", LIMITED);
    start();
    awaitOffers("late east 10Gi 10Gi", "late west 4Gi 4Gi");

    sized("fits", "10Gi");
    sized("large", "11Gi");
    awaitEvent("NoRoom.*");
    backEnd.texts.put("east", "8Gi");
    awaitEvent("NoRoom.*10Gi: .*");

    remains(
        () ->
            assertThat(events())
                .containsExactly(
                    "NoRoom: class \"late\" has no room for 10Gi: the largest room on offer is 8Gi in example.test/zone=east",
                    "NoRoom: class \"late\" has no room for 11Gi: the largest room on offer is 10Gi in example.test/zone=east"));
    assertThat(server.requests(".* events.*")).hasSize(2);
  }

  @Test
  void aThinPoolsOfferRisesOnlyForAPodThatItHoldsUp() {
    plugin = PooledPlugin.Zoned.class;
    firstRetry = Duration.ofMillis(5);
    node("a", "east");
    node("b", "west");
    delayed("late", "'parameters':{}");
    sized("pinned", "3Gi");
    sized("hungry", "4Gi");
    sized("without-a-pod", "5Gi");
    unschedulable("hungry", "2 Insufficient memory");
    start();
    awaitOffers("late east 1Ei 5Gi", "late west 2Gi 2Gi");

    unschedulable("pinned", "1 node(s) did not have enough free storage");
    awaitOffers("late east 1Ei 5Gi", "late west 3Gi 2Gi");

    admin.delete(ApiResource.POD, "team", "pinned");
    awaitOffers("late east 1Ei 5Gi", "late west 2Gi 2Gi");

    server.refuse("GET pods.*", 403, Integer.MAX_VALUE);
    awaitOffers("late east 1Ei 5Gi", "late west 5Gi 2Gi");
  }

  private void unschedulable(String claim, String why) {
    create(
        ApiResource.POD,
        claim,
        """
        {'spec':{'volumes':[{'name':'v','persistentVolumeClaim':{'claimName':'%s'}}]},
         'status':{'phase':'Pending','conditions':[{'type':'PodScheduled','status':'False',
           'reason':'Unschedulable','message':'0/2 nodes are available: %s.'}]}}"""
            .formatted(claim, why));
  }

  @Test
  void aClaimThatIsSentBackAndThenFitsNowhereGetsOneWarning() {
    delayed("late", LIMITED);
    readyNode("a");
    backEnd.script.put(
        "provision",
        () -> {
          backEnd.texts.put("all", "512Mi");
          throw ErrorKind.NO_ROOM.error("the pool is full");
        });
    start();
    awaitOffers("late * 10Gi 10Gi");

    claim(
        "data",
        "late",
        claim ->
            claim
                .withObject("/metadata/annotations")
                .put(HAND_OFF, PooledPlugin.DRIVER)
                .put(ClaimObject.SELECTED_NODE, "a"));
    awaitEvent("NoRoom: .* is 512Mi");
    patch(
        ApiResource.CLAIM,
        "data",
        "{'metadata':{'annotations':{'%s':'a'}}}".formatted(ClaimObject.SELECTED_NODE));
    awaitCalls("abandoned", 2);

    remains(
        () ->
            assertThat(admin.list(ApiResource.EVENT, "team"))
                .filteredOn(event -> event.path("type").asText().equals("Warning"))
                .hasSize(1));
  }

  @Test
  void aNewLeaderKeepsWhatIsRightAndRemovesOnlyItsOwnLeftovers() {
    delayed("late", LIMITED);
    delayed("gone", LIMITED);
    Supervisor first = start();
    awaitHeeded(true);
    first.close();
    admin.delete(ApiResource.CLASS, "", "gone");
    ObjectNode theirs = ApiResource.CAPACITY.object("davit", "theirs");
    theirs.withObject("/metadata/labels").put("csi.storage.k8s.io/drivername", PooledPlugin.DRIVER);
    admin.create(ApiResource.CAPACITY, theirs.put("storageClassName", "theirs"));
    int before = server.requests(WRITES).size();

    start();

    awaitOffers("late * 10Gi 10Gi", "theirs * - -");
    remains(() -> assertThat(server.requests(WRITES)).hasSize(before + 1));
  }

  @Test
  void aClassThatTheSchedulerCannotTieToADriverGetsNoObject() {
    create(ApiResource.CSI_DRIVER, ScriptedPlugin.DRIVER, "{'spec':{'storageCapacity':true}}");
    storageClass("cannot-tell", "{'volumeBindingMode':'WaitForFirstConsumer'}");
    for (String name : List.of("pooled", "example.test/old")) {
      storageClass(
          Names.safe(name, 63),
          "{'provisioner':'%s','volumeBindingMode':'WaitForFirstConsumer'}".formatted(name));
    }
    start("example.test/old");

    eventually(() -> assertThat(gauges()).as("the class that was taken over").hasSize(3));
    eventually(() -> assertThat(isHeeded(ScriptedPlugin.DRIVER)).isFalse());
    remains(() -> assertThat(server.requests(WRITES)).hasSize(1));
  }

  @Test
  void anObjectThatIsRefusedClearsTheFlagAndALostAnswerIsMadeGood() {
    delayed("late", LIMITED);
    server.loseAnswer("POST csistoragecapacities");
    start();
    awaitHeeded(true);

    server.refuse("POST csistoragecapacities", 403, Integer.MAX_VALUE);
    delayed("next", LIMITED);
    awaitHeeded(false);

    server.heal();
    awaitHeeded(true);
    assertThat(offers()).containsExactly("late * 10Gi 10Gi", "next * 10Gi 10Gi");
  }

  @Test
  void withTheRoleOfTheFirstReleaseItProvisionsAndSaysOnceWhatItLacks() {
    firstRetry = Duration.ofMillis(5);
    server.refuse("\\w+ (csistoragecapacities|csidrivers).*", 403, Integer.MAX_VALUE);
    delayed("late", LIMITED);
    ListAppender<ILoggingEvent> lines = logged();
    Supervisor controller = start();

    provisioned(claim("first", "fast"));
    eventually(() -> assertThat(server.requests("GET csistoragecapacities")).hasSizeGreaterThan(2));
    controller.close();

    assertThat(lines.list)
        .singleElement()
        .asString()
        .contains("csistoragecapacities", "upgrade the chart");
    assertThat(server.requests(WRITES)).isEmpty();
  }

  @Test
  void aCsiDriverThatWasMadeByHandGetsItsOwnAdvice() {
    firstRetry = Duration.ofMillis(5);
    server.refuse("PATCH csidrivers.*", 403, Integer.MAX_VALUE);
    delayed("late", LIMITED);
    ListAppender<ILoggingEvent> lines = logged();
    Supervisor controller = start();

    eventually(() -> assertThat(lines.list).isNotEmpty());
    controller.close();

    assertThat(lines.list.toString())
        .contains("extraPlugins.drivers")
        .doesNotContain("upgrade the chart");
  }

  private ListAppender<ILoggingEvent> logged() {
    Logger log = (Logger) LoggerFactory.getLogger(CapacityPublisher.class);
    ListAppender<ILoggingEvent> lines = new ListAppender<>();
    lines.list = new CopyOnWriteArrayList<>();
    lines.start();
    log.addAppender(lines);
    toClose.add(() -> log.detachAppender(lines));
    return lines;
  }

  private void delayed(String name, String fields) {
    storageClass(
        name,
        "{'provisioner':'pooled.davit.io','volumeBindingMode':'WaitForFirstConsumer',%s}"
            .formatted(fields));
  }

  private void sized(String name, String size) {
    claim(name, "late", claim -> claim.withObject("/spec/resources/requests").put("storage", size));
  }

  private void node(String name, String zone) {
    readyNode(name);
    patch(
        ApiResource.NODE,
        name,
        "{'metadata':{'labels':{'example.test/zone':'%s'}}}".formatted(zone));
    create(
        ApiResource.CSI_NODE,
        name,
        "{'spec':{'drivers':[{'name':'pooled.davit.io','topologyKeys':['example.test/zone']}]}}");
  }

  /** Returns each object as its class, zone, largest volume and capacity. */
  private List<String> offers() {
    return admin.list(ApiResource.CAPACITY, "davit").stream()
        .map(
            object ->
                String.join(
                    " ",
                    object.path("storageClassName").asText(),
                    object.at("/nodeTopology/matchLabels").path(PooledPlugin.ZONE).asText("*"),
                    object.path("maximumVolumeSize").asText("-"),
                    object.path("capacity").asText("-")))
        .sorted()
        .toList();
  }

  private void awaitOffers(String... expected) {
    eventually(() -> assertThat(offers()).containsExactly(expected));
  }

  private boolean isHeeded(String driver) {
    return get(ApiResource.CSI_DRIVER, driver).at("/spec/storageCapacity").asBoolean();
  }

  private void awaitHeeded(boolean expected) {
    eventually(() -> assertThat(isHeeded(PooledPlugin.DRIVER)).isEqualTo(expected));
  }

  private List<String> gauges() {
    return Search.in(meters).name(name -> name.startsWith("davit.pool.")).gauges().stream()
        .map(
            gauge ->
                String.join(
                    " ",
                    gauge.getId().getTag("pool"),
                    gauge.getId().getName().replace("davit.pool.", ""),
                    Sizes.format((long) gauge.value())))
        .sorted()
        .toList();
  }
}
