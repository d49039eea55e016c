package io.davit.csi;

import static io.davit.csi.Served.code;
import static io.davit.lab.support.CsiClient.fileSystem;
import static io.davit.lab.support.CsiClient.statusOf;
import static io.grpc.Status.Code.ABORTED;
import static io.grpc.Status.Code.ALREADY_EXISTS;
import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.grpc.Status.Code.OK;
import static io.grpc.Status.Code.OUT_OF_RANGE;
import static io.grpc.Status.Code.RESOURCE_EXHAUSTED;
import static io.grpc.Status.Code.UNIMPLEMENTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.Sizes;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.UnclaimedVolumes;
import io.davit.csi.wire.CapacityRange;
import io.davit.csi.wire.ControllerGrpc;
import io.davit.csi.wire.CreateSnapshotRequest;
import io.davit.csi.wire.CreateVolumeRequest;
import io.davit.csi.wire.CsiSnapshot;
import io.davit.csi.wire.CsiVolume;
import io.davit.csi.wire.DeleteSnapshotRequest;
import io.davit.csi.wire.DeleteVolumeRequest;
import io.davit.csi.wire.ListSnapshotsRequest;
import io.davit.csi.wire.ListSnapshotsResponse;
import io.davit.csi.wire.ListVolumesRequest;
import io.davit.csi.wire.ListVolumesResponse;
import io.davit.csi.wire.VolumeContentSource;
import io.grpc.Status;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Snapshots, restores and clones over CSI: what csi-sanity demands, and what it leaves out. */
class CsiSnapshotsTest {
  private static final long SIZE = 2 * Sizes.GIB;

  @TempDir Path folder;
  private final CopyingSharePlugin.Filer filer = new CopyingSharePlugin.Filer();
  private Served served;
  private ControllerGrpc.ControllerBlockingStub controller;
  private String data;

  @BeforeEach
  void start() {
    CopyingSharePlugin.backEnd = filer;
    serve("copying");
    data = create(volume("data")).getVolumeId();
    filer.contents.put(data, "monday");
  }

  @AfterEach
  void stop() {
    served.close();
  }

  @Test
  void aSnapshotKeepsItsContentAndACopyNamesItsSource() {
    CsiSnapshot taken = take(snapshot("nightly", data));
    filer.contents.put(data, "tuesday");
    VolumeContentSource fromSnapshot = ofSnapshot(taken.getSnapshotId());
    CsiVolume restored = create(copy("restored", fromSnapshot).clearCapacityRange());
    CsiVolume clone = create(copy("clone", ofVolume(data)).setCapacityRange(atLeast(2 * SIZE)));

    assertThat(taken.getSourceVolumeId()).isEqualTo(data);
    assertThat(taken.getSizeBytes()).isEqualTo(SIZE);
    assertThat(taken.getReadyToUse()).isTrue();
    assertThat(taken.getCreationTime().getSeconds())
        .isEqualTo(CopyingSharePlugin.TAKEN_AT.getEpochSecond());
    assertThat(filer.contents)
        .containsEntry(restored.getVolumeId(), "monday")
        .containsEntry(clone.getVolumeId(), "tuesday");
    assertThat(restored.getCapacityBytes()).isEqualTo(SIZE);
    assertThat(clone.getCapacityBytes()).isEqualTo(2 * SIZE);
    assertThat(restored.getContentSource()).isEqualTo(fromSnapshot);
    assertThat(clone.getContentSource()).isEqualTo(ofVolume(data));
    assertThat(controller.listVolumes(ListVolumesRequest.getDefaultInstance()).getEntriesList())
        .map(ListVolumesResponse.Entry::getVolume)
        .filteredOn(CsiVolume::hasContentSource)
        .containsExactly(clone, restored);
  }

  @Test
  void aRepeatGetsTheSameAnswerEvenAfterItsSourceHasGone() {
    CreateSnapshotRequest.Builder request = snapshot("SANITY-0A1B-".repeat(11).substring(4), data);
    CsiSnapshot taken = take(request);
    CreateVolumeRequest.Builder restore = copy("restored", ofSnapshot(taken.getSnapshotId()));
    CreateVolumeRequest.Builder clone = copy("clone", ofVolume(data)).clearCapacityRange();
    List<CsiVolume> copies = List.of(create(restore), create(clone));
    assertThat(take(request)).isEqualTo(taken);

    deleteVolume(data);
    assertThat(take(request)).isEqualTo(taken);
    deleteSnapshot(taken.getSnapshotId());
    assertThat(List.of(create(restore), create(clone))).isEqualTo(copies);
    assertThat(code(() -> create(clone.setCapacityRange(atLeast(2 * SIZE)))))
        .isEqualTo(ALREADY_EXISTS);
    assertThat(filer.contents).containsOnlyKeys("v1:restored", "v1:clone");
  }

  @Test
  void aRepeatThatADeleteOvertakesCopiesTheRealSource() {
    String id = take(snapshot("nightly", data)).getSnapshotId();
    UnclaimedVolumes volumes = served.claims().unclaimed();
    Davit runtime = served.claims().runtime();
    Driver driver = new Driver(runtime, runtime.plugin("copying"));

    for (VolumeContentSource source : List.of(ofSnapshot(id), ofVolume(data))) {
      CreateVolumeRequest.Builder request = copy("copy", source);
      String first = create(request).getVolumeId();
      VolumeSpec repeat =
          new ContentSources(driver, volumes)
              .addTo(CreateRequests.read(request.build(), driver.info()), request.build());
      deleteVolume(first);

      assertThatThrownBy(() -> volumes.provision(repeat.toBuilder().sizeBytes(SIZE - 1).build()))
          .hasMessageContaining("has 2Gi, so its copy cannot have only");
      assertThat(filer.contents.get(volumes.provision(repeat).handle())).isEqualTo("monday");
      deleteVolume(first);
    }
  }

  @Test
  void aNameIsTakenWhateverTheOtherSource() {
    String other = create(volume("other")).getVolumeId();
    String id = take(snapshot("nightly", data)).getSnapshotId();
    create(copy("clone", ofVolume(data)));

    assertCodes(
        ALREADY_EXISTS,
        () -> take(snapshot("nightly", other)),
        () -> create(copy("clone", ofVolume(other))),
        () -> create(copy("clone", ofSnapshot(id))),
        () -> create(volume("clone")),
        () -> create(copy("other", ofSnapshot(id))));
  }

  @Test
  void badRequestsAreRefusedAndLeaveNothing() {
    String id = take(snapshot("nightly", data)).getSnapshotId();
    CapacityRange.Builder smallLimit = CapacityRange.newBuilder().setLimitBytes(SIZE - 1);

    assertCodes(
        INVALID_ARGUMENT,
        () -> take(snapshot("", "testId")),
        () -> take(snapshot("name", "")),
        () -> take(snapshot("name", data).putParameters("incremental", "true")),
        () -> deleteSnapshot(""),
        () -> create(copy("a", VolumeContentSource.getDefaultInstance())),
        () -> create(copy("a", ofSnapshot(""))),
        () -> create(copy("a", ofVolume(""))));
    assertCodes(
        NOT_FOUND,
        () -> take(snapshot("name", "fake-vol-id")),
        () -> take(snapshot("name", id)),
        () -> create(copy("a", ofSnapshot("non-existing-snapshot-id"))),
        () -> create(copy("a", ofSnapshot(data))),
        () -> create(copy("a", ofVolume("x".repeat(200)))),
        () -> create(copy("a", ofVolume(id))));
    assertCodes(
        OUT_OF_RANGE,
        () -> create(copy("a", ofSnapshot(id)).setCapacityRange(atLeast(SIZE - 1))),
        () -> create(copy("a", ofVolume(data)).setCapacityRange(smallLimit)));
    filer.full = true;
    assertCodes(
        RESOURCE_EXHAUSTED,
        () -> take(snapshot("name", data)),
        () -> create(copy("a", ofSnapshot(id))));

    assertThat(filer.contents).containsOnlyKeys(data, id);
    assertThat(served.unfinishedWork()).isEmpty();
    assertThat(served.claims().objects().snapshots().list()).hasSize(1);
  }

  @Test
  void anIdOfTheWrongKindDeletesNothing() {
    String id = take(snapshot("nightly", data)).getSnapshotId();

    Status refusal = statusOf(() -> deleteSnapshot(data));

    assertThat(refusal.getCode()).isEqualTo(INVALID_ARGUMENT);
    assertThat(refusal.getDescription()).contains("is the id of volume data");
    assertCodes(OK, () -> deleteVolume(id), () -> deleteSnapshot("reallyfakesnapshotid"));
    assertThat(filer.contents).containsOnlyKeys(data, id);
  }

  @Test
  void listingFiltersAndPagesWithoutGaps() {
    String other = create(volume("other")).getVolumeId();
    List<CsiSnapshot> ofData = Stream.of("a", "b").map(name -> take(snapshot(name, data))).toList();
    CsiSnapshot ofOther = take(snapshot("c", other));
    String id = ofOther.getSnapshotId();

    assertThat(listed(list().setSourceVolumeId(data))).hasSameElementsAs(ofData);
    assertThat(listed(list().setSnapshotId(id))).containsExactly(ofOther);
    assertThat(listed(list().setSnapshotId(id).setSourceVolumeId(data))).isEmpty();
    assertThat(listed(list().setSnapshotId("none-exist-id"))).isEmpty();
    assertThat(listed(list().setSourceVolumeId("fake-vol-id"))).isEmpty();
    assertThat(code(() -> listed(list().setStartingToken("invalid-token")))).isEqualTo(ABORTED);

    List<CsiSnapshot> all = listed(list());
    String token = controller.listSnapshots(list().setMaxEntries(2).build()).getNextToken();
    assertThat(listed(list().setMaxEntries(2))).isEqualTo(all.subList(0, 2));
    deleteSnapshot(all.get(0).getSnapshotId());
    assertThat(listed(list().setStartingToken(token))).containsExactly(all.get(2));
    assertThat(listed(list())).isEqualTo(all.subList(1, 3));
  }

  @Test
  void aShortCopyNeedsOneCall() {
    filer.triesInProgress.set(1);
    String id = take(snapshot("nightly", data)).getSnapshotId();
    filer.triesInProgress.set(1);

    assertThat(filer.contents.get(create(copy("a", ofSnapshot(id))).getVolumeId()))
        .isEqualTo("monday");
  }

  @Test
  void longCopiesShowProgressKeepTheirSourcesAndSurviveARestart() {
    String id = take(snapshot("first", data)).getSnapshotId();
    filer.triesInProgress.set(Integer.MAX_VALUE);
    List<Runnable> copies =
        List.of(() -> take(snapshot("slow", data)), () -> create(copy("a", ofSnapshot(id))));
    for (Runnable copy : copies) {
      Status status = untilAnswered(copy);
      assertThat(status.getCode()).isEqualTo(ABORTED);
      assertThat(status.getDescription()).contains("still copying: 1Gi of 2Gi");
    }
    served.close();
    serve("copying");

    assertCodes(FAILED_PRECONDITION, () -> deleteVolume(data), () -> deleteSnapshot(id));
    assertThat(listed(list())).hasSize(1);
    filer.triesInProgress.set(0);
    copies.forEach(Runnable::run);
    assertThat(filer.contents.values()).hasSize(4).containsOnly("monday");
    assertCodes(OK, () -> deleteVolume(data), () -> deleteSnapshot(id));
  }

  @Test
  void eachCallsSecretsReachThePluginAndTheSidecarsKeysPass() {
    String id =
        take(snapshot("nightly", data)
                .putParameters("csi.storage.k8s.io/volumesnapshot/name", "nightly")
                .putSecrets("key", "one"))
            .getSnapshotId();
    create(copy("a", ofSnapshot(id)).putSecrets("key", "two"));
    controller.deleteSnapshot(
        DeleteSnapshotRequest.newBuilder().setSnapshotId(id).putSecrets("key", "three").build());

    assertThat(filer.keysSeen).containsExactly("snapshot one", "restore two", "delete three");
  }

  @Test
  void aPluginWithoutCopiesOffersNoneAndNeverGivesAnEmptyVolume() {
    List<String> ofCopies = List.of("CREATE_DELETE_SNAPSHOT", "LIST_SNAPSHOTS", "CLONE_VOLUME");
    assertThat(served.client().controllerCapabilities()).map(Enum::name).containsAll(ofCopies);
    served.close();
    SharePlugin.backEnd = new SharePlugin.BackEnd();
    serve("share");
    String plain = create(volume("plain")).getVolumeId();

    assertThat(served.client().controllerCapabilities())
        .map(Enum::name)
        .doesNotContainAnyElementsOf(ofCopies);
    assertCodes(
        UNIMPLEMENTED,
        () -> take(snapshot("nightly", plain)),
        () -> deleteSnapshot(plain),
        () -> listed(list()));
    Map.of(ofVolume(plain), "clone volumes", ofSnapshot("s1:any"), "restore snapshots")
        .forEach(
            (source, ability) -> {
              Status refusal = statusOf(() -> create(copy("a", source)));
              assertThat(refusal.getCode()).isEqualTo(INVALID_ARGUMENT);
              assertThat(refusal.getDescription()).endsWith("share.davit.io cannot " + ability);
            });
    assertThat(SharePlugin.backEnd.shares).containsExactly("plain");
  }

  /** Repeats a call as a sidecar does, with a longer deadline if a slow machine has missed one. */
  private Status untilAnswered(Runnable call) {
    for (long millis = 500; ; millis *= 2) {
      controller = served.client().controller().withDeadlineAfter(millis, TimeUnit.MILLISECONDS);
      Status status = statusOf(call);
      boolean overlapped = String.valueOf(status.getDescription()).contains("an earlier call");
      if (status.getCode() != Status.Code.DEADLINE_EXCEEDED && !overlapped) {
        return status;
      }
    }
  }

  private void serve(String plugin) {
    served =
        Served.start(
            Davit.builder()
                .home(folder.resolve("home"))
                .localPlugin(false)
                .plugin(CopyingSharePlugin.class)
                .plugin(SharePlugin.class),
            plugin,
            folder.resolve("csi.sock"));
    controller = served.client().controller();
  }

  private static void assertCodes(Status.Code expected, Runnable... calls) {
    assertThat(List.of(calls)).map(Served::code).containsOnly(expected);
  }

  private CsiSnapshot take(CreateSnapshotRequest.Builder request) {
    return controller.createSnapshot(request.build()).getSnapshot();
  }

  private CsiVolume create(CreateVolumeRequest.Builder request) {
    return controller.createVolume(request.build()).getVolume();
  }

  private void deleteSnapshot(String id) {
    controller.deleteSnapshot(DeleteSnapshotRequest.newBuilder().setSnapshotId(id).build());
  }

  private void deleteVolume(String id) {
    controller.deleteVolume(DeleteVolumeRequest.newBuilder().setVolumeId(id).build());
  }

  private List<CsiSnapshot> listed(ListSnapshotsRequest.Builder request) {
    return controller.listSnapshots(request.build()).getEntriesList().stream()
        .map(ListSnapshotsResponse.Entry::getSnapshot)
        .toList();
  }

  private static ListSnapshotsRequest.Builder list() {
    return ListSnapshotsRequest.newBuilder();
  }

  private static CreateSnapshotRequest.Builder snapshot(String name, String sourceId) {
    return CreateSnapshotRequest.newBuilder().setName(name).setSourceVolumeId(sourceId);
  }

  private static CreateVolumeRequest.Builder volume(String name) {
    return CreateVolumeRequest.newBuilder()
        .setName(name)
        .addVolumeCapabilities(fileSystem(""))
        .setCapacityRange(atLeast(SIZE));
  }

  private static CreateVolumeRequest.Builder copy(String name, VolumeContentSource source) {
    return volume(name).setVolumeContentSource(source);
  }

  private static CapacityRange.Builder atLeast(long bytes) {
    return CapacityRange.newBuilder().setRequiredBytes(bytes);
  }

  static VolumeContentSource ofSnapshot(String id) {
    return VolumeContentSource.newBuilder()
        .setSnapshot(VolumeContentSource.SnapshotSource.newBuilder().setSnapshotId(id))
        .build();
  }

  private static VolumeContentSource ofVolume(String id) {
    return VolumeContentSource.newBuilder()
        .setVolume(VolumeContentSource.VolumeSource.newBuilder().setVolumeId(id))
        .build();
  }
}
