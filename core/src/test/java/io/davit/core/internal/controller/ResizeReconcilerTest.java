package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class ResizeReconcilerTest extends ControllerFixture {
  private String volume = "";

  private void request(String size) {
    if (volume.isEmpty()) {
      start();
      volume = bound("data", "fast");
    }
    patch(
        ApiResource.CLAIM,
        "data",
        "{'spec':{'resources':{'requests':{'storage':'%s'}}}}".formatted(size));
  }

  /** Waits for the capacity, the allocated size, its stage and the conditions. */
  private void awaitStatus(String expected) {
    eventually(
        () -> {
          JsonNode status = get(ApiResource.CLAIM, "data").path("status");
          Stream<String> sizes =
              Stream.of("capacity", "allocatedResources", "allocatedResourceStatuses")
                  .map(field -> status.path(field).path("storage").asText("-"));
          assertThat(
                  Stream.concat(sizes, status.path("conditions").findValuesAsText("type").stream())
                      .collect(Collectors.joining(" ")))
              .isEqualTo(expected);
        });
  }

  private List<String> sizesAsked() {
    return backEnd.calls.stream()
        .filter(call -> call.startsWith("expand to "))
        .map(call -> call.substring(10))
        .distinct()
        .toList();
  }

  @Test
  void aConflictIsRetriedInSilence() {
    server.refuse("PATCH persistentvolumeclaims/data/status", 409, 3);
    request("2Gi");
    awaitStatus("2Gi 2Gi -");
    awaitEvent("VolumeResizeSuccessful: .*2Gi");
    assertThat(events()).noneMatch(event -> event.startsWith("VolumeResizeFailed"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"PATCH persistentvolumes/.*", "PATCH persistentvolumeclaims/data"})
  void aFailedWriteAfterTheBackEndIsReportedAndMadeGood(String write) {
    server.refuse(write, 500, 1);
    request("2Gi");
    awaitStatus("2Gi 2Gi -");
    awaitEvent("VolumeResizeFailed: .*API server.*");
    assertThat(backEnd.volumes).containsValue(2 * Sizes.GIB);
  }

  @Test
  void anUnknownOutcomeKeepsItsTargetThroughEdits() {
    backEnd.fail("expand", ErrorKind.OUTCOME_UNKNOWN);
    request("5Gi");
    awaitCalls("expand", 1);
    request("7Gi");
    awaitCalls("expand", (int) backEnd.count("expand") + 2);
    awaitStatus("1Gi 5Gi ControllerResizeInProgress Resizing");
    assertThat(sizesAsked()).containsExactly("5Gi");
    backEnd.script.clear();
    awaitStatus("7Gi 7Gi -");
  }

  @Test
  void aFinalErrorLetsTheRequestBeLowered() {
    backEnd.fail("expand", ErrorKind.FAILED);
    request("5Gi");
    awaitStatus("1Gi 5Gi ControllerResizeInProgress Resizing ControllerResizeError");
    request("2Gi");
    eventually(() -> assertThat(sizesAsked()).contains("2Gi"));
    backEnd.script.clear();
    awaitStatus("2Gi 2Gi -");
  }

  @ParameterizedTest
  @EnumSource(
      value = ErrorKind.class,
      names = {"NO_ROOM", "NOT_FOUND"})
  void aRefusedSizeIsInfeasibleAndNotAskedAgainSoon(ErrorKind kind) {
    backEnd.fail("expand", kind);
    request("10Pi");
    awaitStatus("1Gi 10Pi ControllerResizeInfeasible Resizing ControllerResizeError");
    remains(() -> assertThat(backEnd.count("expand")).isOne());
  }

  @Test
  void theNodesPartIsLeftToKubelet() {
    backEnd.growsOnNode = true;
    request("2Gi");
    awaitStatus("1Gi 2Gi NodeResizePending Resizing FileSystemResizePending");
    patch(
        ApiResource.CLAIM,
        "data",
        "{'status':{'allocatedResourceStatuses':{'storage':'NodeResizeInProgress'}}}");
    request("3Gi");
    remains(() -> assertThat(sizesAsked()).containsExactly("2Gi"));
    patch(
        ApiResource.CLAIM,
        "data",
        "{'status':{'capacity':{'storage':'2Gi'},'conditions':null,'allocatedResourceStatuses':null}}");
    awaitStatus("2Gi 3Gi NodeResizePending Resizing FileSystemResizePending");
    assertThat(Meta.annotation(get(ApiResource.VOLUME, volume), ResizeReconciler.PRE_RESIZE))
        .isEqualTo("2Gi");
    patch(
        ApiResource.CLAIM,
        "data",
        "{'status':{'capacity':{'storage':'3Gi'},'conditions':null,'allocatedResourceStatuses':null}}");
    eventually(
        () ->
            assertThat(
                    Meta.annotation(get(ApiResource.VOLUME, volume), ResizeReconciler.PRE_RESIZE))
                .isEmpty());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aVolumeInUseWaitsForItsPodsUnlessTheyAreNotWatched(boolean watched) {
    watchPods = watched;
    create(
        ApiResource.POD,
        "user",
        "{'spec':{'volumes':[{'name':'v','persistentVolumeClaim':{'claimName':'data'}}]}}");
    backEnd.fail("expand", ErrorKind.IN_USE);
    request("2Gi");
    if (watched) {
      awaitEvent("VolumeResizeFailed: .*stop the pods.*");
      backEnd.script.clear();
      remains(() -> assertThat(backEnd.count("expand")).isOne());
      patch(ApiResource.POD, "user", "{'status':{'phase':'Succeeded'}}");
    } else {
      awaitCalls("expand", 3);
      backEnd.script.clear();
      assertThat(server.requests("GET pods")).isEmpty();
    }
    awaitStatus("2Gi 2Gi -");
  }

  @Test
  void aResyncFindsWorkThatNoEditAnnounces() {
    resync = Duration.ofMillis(100);
    backEnd.growsOnNode = true;
    request("2Gi");
    awaitStatus("1Gi 2Gi NodeResizePending Resizing FileSystemResizePending");
    remains(() -> assertThat(backEnd.count("expand")).isOne());
    patch(
        ApiResource.CLAIM,
        "data",
        "{'status':{'conditions':null,'allocatedResourceStatuses':null}}");
    awaitStatus("1Gi 2Gi NodeResizePending Resizing FileSystemResizePending");
  }

  @Test
  void anotherInstallationsVolumeIsNotGrown() {
    request("1Gi");
    patch(
        ApiResource.VOLUME, volume, "{'metadata':{'annotations':{'davit.io/owner':'elsewhere'}}}");
    request("2Gi");
    awaitEvent("VolumeResizeFailed: .*did not provision.*annotate it davit.io/owner=.*");
    assertThat(sizesAsked()).isEmpty();
  }

  @Test
  void aLoweredRequestDoesNotWaitBehindTheRefusalOfTheOldOne() {
    backEnd.fail("expand", ErrorKind.OUTCOME_UNKNOWN);
    request("9Gi");
    awaitCalls("expand", 1);
    request("2Gi");
    awaitCalls("expand", (int) backEnd.count("expand") + 2);
    backEnd.script.put(
        "expand",
        () -> {
          backEnd.script.clear();
          throw ErrorKind.OUT_OF_RANGE.error("too large");
        });
    awaitStatus("2Gi 2Gi -");
  }
}
