package io.davit.lab.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Clients;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.kubernetes.KubernetesController;
import io.davit.lab.support.Archive;
import io.davit.standin.heketi.Fault;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Growth, by a controller that this JVM starts as a host would. The tests stand in for kubelet. */
class ResizingTest extends ClusterFixture {
  private static final String PRE_RESIZE = "volume.alpha.kubernetes.io/pre-resize-capacity";
  private static final String REFUSED =
      "1Gi 10Pi ControllerResizeInfeasible Resizing ControllerResizeError";
  private static final KubernetesClient CLIENT = Clients.connect(Optional.of(KUBECONFIG));
  private static final MeterRegistry METERS = new SimpleMeterRegistry();

  private static KubernetesController controller;

  @BeforeAll
  static void startController() {
    DavitBuilder runtime =
        Davit.builder()
            .home(Replica.DAVIT.home())
            .plugins(Archive.PLUGINS)
            .plugin(OfflinePlugin.class);
    controller = KubernetesController.builder(CLIENT, runtime).meterRegistry(METERS).start();
  }

  @AfterAll
  static void stopController() {
    controller.close();
    CLIENT.close();
  }

  private static long expansions() {
    return METERS.find("davit.operations").tag("operation", "expand").timers().stream()
        .mapToLong(timer -> timer.count())
        .sum();
  }

  private String boundClaim(String className) {
    claim("data", className);
    return Meta.name(bound("data"));
  }

  private void setStatus(String status) {
    API.patchStatus(ApiResource.CLAIM, get(ApiResource.CLAIM, "data"), yaml(status));
  }

  private String capacityOf(String volume) {
    return get(ApiResource.VOLUME, volume).at("/spec/capacity/storage").asText();
  }

  @Test
  void theStepsComeInOrderAndOtherConditionsAreKeptThroughAnEdit() {
    String volume = boundClaim(glusterClass(""));
    setStatus("conditions: [{type: Audited, status: 'True'}]");
    heketi.jobs().hold();
    request("data", "1500Mi");
    awaitStatus("data", "1Gi 1500Mi ControllerResizeInProgress Audited Resizing");
    awaitEvent("data", "Resizing x1: .*1500Mi");
    assertThat(capacityOf(volume)).isEqualTo("1Gi");
    patch(ApiResource.CLAIM, "data", "metadata: {labels: {edited: meanwhile}}");
    heketi.jobs().release();
    awaitStatus("data", "2Gi 1500Mi - Audited");
    awaitEvent("data", "VolumeResizeSuccessful x1: .*2Gi");
    assertThat(capacityOf(volume)).isEqualTo("2Gi");
    assertThat(Meta.annotation(get(ApiResource.VOLUME, volume), PRE_RESIZE)).isEmpty();
    assertThat(
            Meta.annotation(
                get(ApiResource.CLAIM, "data"), "volume.kubernetes.io/node-expansion-not-required"))
        .isEqualTo("true");
    assertThat(events("data")).noneMatch(event -> event.startsWith("VolumeResizeFailed"));
  }

  @Test
  void theOldSizeStaysOnTheVolumeUntilKubeletHasCaughtUp() {
    String volume =
        boundClaim(storageClass("image", "local.davit.io", "parameters: {fsType: ext4}"));
    request("data", "2Gi");
    awaitStatus("data", "1Gi 2Gi NodeResizePending Resizing FileSystemResizePending");
    awaitEvent("data", "FileSystemResizeRequired x1: .*");
    request("data", "3Gi");
    awaitStatus("data", "1Gi 3Gi NodeResizePending Resizing FileSystemResizePending");
    assertThat(capacityOf(volume)).isEqualTo("3Gi");
    assertThat(Meta.annotation(get(ApiResource.VOLUME, volume), PRE_RESIZE)).isEqualTo("1Gi");

    long calls = expansions();
    controller.close();
    startController();
    eventually(() -> assertThat(controller.isReady()).isTrue());
    remains(() -> assertThat(expansions()).isEqualTo(calls));
    setStatus("{capacity: {storage: 3Gi}, conditions: null, allocatedResourceStatuses: null}");
    eventually(
        () -> assertThat(Meta.annotation(get(ApiResource.VOLUME, volume), PRE_RESIZE)).isEmpty());
  }

  @Test
  void aRequestMadeWhileNoControllerRunsIsServedAtTheStart() {
    boundClaim(glusterClass(""));
    controller.close();
    request("data", "2Gi");
    startController();
    awaitStatus("data", "2Gi 2Gi -");
  }

  @Test
  void aRefusedSizeIsRetriedSlowlyUntilTheRequestIsLowered() {
    boundClaim(glusterClass(""));
    long before = expansions();
    request("data", "10Pi");
    awaitStatus("data", REFUSED);
    awaitEvent("data", "VolumeResizeFailed x1: cannot grow to 10Pi.*");
    patch(ApiResource.CLAIM, "data", "metadata: {labels: {edit: other}}");
    remains(() -> assertThat(expansions()).isEqualTo(before + 1));

    patch(
        ApiResource.CLAIM,
        "data",
        "metadata: {annotations: {volume.kubernetes.io/storage-resizer: glusterfs.davit.io}}");
    awaitEvent("data", "VolumeResizeFailed x2: .*");
    awaitStatus("data", REFUSED);
    request("data", "2Gi");
    awaitStatus("data", "2Gi 2Gi -");
    assertThat(heketi.volumes()).singleElement().matches(volume -> volume.sizeGib() == 2);
  }

  @Test
  void aTryWithNoAnswerIsRetriedAtItsOwnSizeEvenAfterTheRequestIsLowered() {
    boundClaim(glusterClass(""));
    heketi.inject(Fault.answer(".*", 503, "down").times(Integer.MAX_VALUE));
    request("data", "5Gi");
    awaitEvent("data", "VolumeResizeFailed x(?!1:).*");
    awaitStatus("data", "1Gi 5Gi ControllerResizeInProgress Resizing");
    heketi.clearFaults();
    request("data", "3Gi");
    awaitStatus("data", "5Gi 5Gi -");
  }

  @Test
  void aVolumeInUseIsNotAskedAgainUntilItsLastPodEnds() {
    boundClaim(storageClass("offline", "offline.davit.io", ""));
    pod("first", "data");
    pod("second", "data");
    OfflinePlugin.IN_USE.set(true);
    request("data", "2Gi");
    awaitEvent("data", "VolumeResizeFailed x1: .*stop the pods.*");
    awaitStatus("data", "1Gi 2Gi ControllerResizeInProgress Resizing ControllerResizeError");
    OfflinePlugin.IN_USE.set(false);
    API.delete(ApiResource.POD, namespace, "first");
    remains(() -> assertThat(OfflinePlugin.EXPANSIONS).hasValue(1));
    API.patchStatus(ApiResource.POD, get(ApiResource.POD, "second"), yaml("phase: Succeeded"));
    awaitStatus("data", "2Gi 2Gi -");
  }

  @Test
  void aVolumeOfAnotherDriverOrAnotherClaimIsLeftAlone() {
    String className = storageClass("static", "kubernetes.io/no-provisioner", "");
    String volume =
        "spec: {storageClassName: %s, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: %s, volumeHandle: h}}";
    create(ApiResource.VOLUME, "foreign", volume.formatted(className, "other.example.com"));
    create(ApiResource.VOLUME, "taken", volume.formatted(className, "offline.davit.io"));
    List<String> names = List.of("foreign", "taken");
    names.forEach(
        name ->
            claim(
                name,
                className,
                claim -> claim.withObjectProperty("spec").put("volumeName", name)));
    names.forEach(this::bound);
    controller.close();
    names.forEach(name -> request(name, "2Gi"));
    patch(ApiResource.VOLUME, "taken", "spec: {claimRef: {uid: of-another-claim}}");
    long before = expansions();
    startController();
    eventually(() -> assertThat(controller.isLeader() && controller.isReady()).isTrue());
    remains(() -> assertThat(expansions()).isEqualTo(before));
    names.forEach(name -> assertThat(events(name)).isEmpty());
    names.forEach(name -> API.delete(ApiResource.VOLUME, "", name));
  }
}
