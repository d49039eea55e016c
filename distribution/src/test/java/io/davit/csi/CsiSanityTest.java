package io.davit.csi;

import static io.davit.csi.Served.code;
import static io.davit.lab.support.CsiClient.fileSystem;
import static io.grpc.Status.Code.ABORTED;
import static io.grpc.Status.Code.ALREADY_EXISTS;
import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.grpc.Status.Code.OK;
import static io.grpc.Status.Code.OUT_OF_RANGE;
import static io.grpc.Status.Code.UNIMPLEMENTED;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Sizes;
import io.davit.core.Davit;
import io.davit.csi.wire.CapacityRange;
import io.davit.csi.wire.CreateSnapshotRequest;
import io.davit.csi.wire.CreateVolumeRequest;
import io.davit.csi.wire.CsiVolume;
import io.davit.csi.wire.DeleteSnapshotRequest;
import io.davit.csi.wire.IdentityGrpc;
import io.davit.csi.wire.ListVolumesRequest;
import io.davit.csi.wire.ListVolumesResponse;
import io.davit.csi.wire.Nothing;
import io.davit.csi.wire.ValidateVolumeCapabilitiesRequest;
import io.davit.csi.wire.ValidateVolumeCapabilitiesResponse;
import io.davit.csi.wire.VolumeCapability;
import io.davit.csi.wire.VolumeContentSource;
import io.davit.lab.support.CsiClient;
import io.davit.lab.support.CsiClient.Handle;
import io.davit.lab.support.Shell;
import io.grpc.CallOptions;
import io.grpc.stub.ClientCalls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What the Kubernetes project's csi-sanity demands, on the {@code local} plugin without root. The
 * demands on attaching and on secrets, which {@code local} lacks, are in {@link CsiAttachTest}, and
 * most of those on snapshots in {@link CsiSnapshotsTest}.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class CsiSanityTest {
  private static final long SIZE = 10 * Sizes.GIB;
  private static final VolumeCapability WRITER = fileSystem("");
  private static final Nothing NOTHING = Nothing.getDefaultInstance();

  private Path folder;
  private Served served;
  private CsiClient csi;

  @BeforeAll
  void start(@TempDir Path temporary) throws IOException {
    folder = temporary.toRealPath();
    serve();
  }

  @AfterEach
  void deleteVolumes() {
    csi.listedIds().forEach(id -> csi.existing(id, Map.of(), WRITER).delete());
    assertThat(served.claims().runtime().node().staged()).isEmpty();
  }

  @AfterAll
  void stop() {
    served.close();
  }

  @Test
  void namesItselfAndAdvertisesOnlyWhatItCanDo() {
    assertThat(csi.identity().getPluginInfo(NOTHING).getName())
        .isEqualTo("local.davit.io")
        .matches("[a-z].{0,61}[a-z]");
    assertThat(csi.identity().probe(NOTHING).getReady().getValue()).isTrue();
    assertThat(csi.identity().getPluginCapabilities(NOTHING).getCapabilitiesList())
        .map(
            one ->
                one.hasService()
                    ? one.getService().getType().name()
                    : one.getVolumeExpansion().getType().name())
        .containsExactly("CONTROLLER_SERVICE", "VOLUME_ACCESSIBILITY_CONSTRAINTS", "ONLINE");
    assertThat(csi.controllerCapabilities())
        .map(Enum::name)
        .containsExactly(
            "CREATE_DELETE_VOLUME",
            "LIST_VOLUMES",
            "GET_CAPACITY",
            "CREATE_DELETE_SNAPSHOT",
            "LIST_SNAPSHOTS",
            "CLONE_VOLUME",
            "EXPAND_VOLUME",
            "SINGLE_NODE_MULTI_WRITER");
    assertThat(csi.nodeCapabilities())
        .map(Enum::name)
        .containsExactly(
            "STAGE_UNSTAGE_VOLUME",
            "GET_VOLUME_STATS",
            "EXPAND_VOLUME",
            "VOLUME_CONDITION",
            "SINGLE_NODE_MULTI_WRITER");
    assertThat(csi.nodeId()).isEqualTo("node1");
  }

  @Test
  void aMissingFieldIsInvalidEvenWithAnUnknownId() {
    Handle unknown = csi.existing("fake-vol-id", Map.of(), WRITER);
    Handle nameless = csi.existing("", Map.of(), WRITER);
    Handle incapable = unknown.using(VolumeCapability.getDefaultInstance());
    Path none = Path.of("");
    List<Runnable> calls =
        List.of(
            () -> create(request("")),
            () -> create(request("a").clearVolumeCapabilities()),
            nameless::delete,
            () -> nameless.expand(SIZE),
            () -> unknown.expand(0),
            () -> validate("", WRITER),
            () -> validate("fake-vol-id"),
            () -> nameless.stage(folder),
            () -> unknown.stage(none),
            () -> incapable.stage(folder),
            () -> unknown.using(WRITER.toBuilder().clearAccessMode().build()).stage(folder),
            () -> nameless.publish(folder, folder, false),
            () -> unknown.publish(folder, none, false),
            () -> incapable.publish(none, folder, false),
            () -> nameless.unpublish(folder),
            () -> unknown.unpublish(none),
            () -> nameless.unstage(folder),
            () -> unknown.unstage(none),
            () -> nameless.stats(folder),
            () -> unknown.stats(none),
            () -> nameless.expandOnNode(folder),
            () -> unknown.expandOnNode(none));
    assertThat(calls)
        .map(CsiClient::statusOf)
        .allSatisfy(
            status -> {
              assertThat(status.getCode()).isEqualTo(INVALID_ARGUMENT);
              assertThat(status.getDescription()).contains("is missing");
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"fake-vol-id", "fake-vol-id-9F3A61B07C", "v1:absent", "../../x"})
  void anUnknownIdIsGoneAndNeverInvalid(String id) {
    Handle unknown = csi.existing(id, Map.of(), WRITER);
    assertThat(code(unknown::delete)).isEqualTo(OK);
    List<Runnable> calls =
        List.of(
            () -> validate(id, WRITER),
            () -> unknown.expand(SIZE),
            () -> unknown.stage(folder.resolve("nowhere")),
            () -> unknown.stats(Path.of("some/path")),
            () -> unknown.expandOnNode(Path.of("some/path")));
    assertThat(calls).map(Served::code).containsOnly(NOT_FOUND);
  }

  @Test
  void anIdTooLongForAHandleIsUnknown() {
    assertThat(code(() -> csi.existing("x".repeat(200), Map.of(), WRITER).stage(folder)))
        .isEqualTo(NOT_FOUND);
  }

  @Test
  void aNameMayHave128CharactersOfAnyCase() {
    String name = "SANITY-0A1B-".repeat(11).substring(0, 128);
    assertThat(volume(name).id())
        .isEqualTo(volume(name).id())
        .hasSizeLessThanOrEqualTo(128)
        .isNotEqualTo(volume(name.toLowerCase(Locale.ROOT)).id());
  }

  @Test
  void createNeedsNoSizeAndCanBeRepeatedButNotChanged() {
    assertThat(create(request("unsized")).getCapacityBytes()).isEqualTo(Sizes.GIB);
    CsiVolume first = create(request("sized").setCapacityRange(exactly(SIZE)));
    assertThat(create(request("sized").setCapacityRange(exactly(SIZE)))).isEqualTo(first);
    assertThat(code(() -> create(request("sized").setCapacityRange(exactly(2 * SIZE)))))
        .isEqualTo(ALREADY_EXISTS);
    assertThat(code(() -> create(request("sized").putParameters("mode", "0700"))))
        .isEqualTo(ALREADY_EXISTS);
  }

  @Test
  void sizesAreExact() {
    assertThat(create(request("exact").setCapacityRange(exactly(SIZE))).getCapacityBytes())
        .isEqualTo(SIZE);
    assertThat(volume("exact").expand(SIZE + Sizes.GIB).getCapacityBytes())
        .isEqualTo(SIZE + Sizes.GIB);
    assertThat(volume("exact").expand(SIZE).getCapacityBytes()).isEqualTo(SIZE + Sizes.GIB);
    assertThat(
            create(
                    request("small")
                        .setCapacityRange(CapacityRange.newBuilder().setLimitBytes(4096)))
                .getCapacityBytes())
        .isEqualTo(4096);
    assertThat(code(() -> create(request("a").setCapacityRange(exactly(SIZE).setLimitBytes(1)))))
        .isEqualTo(OUT_OF_RANGE);
    assertThat(code(() -> create(request("a").setCapacityRange(exactly(-1)))))
        .isEqualTo(INVALID_ARGUMENT);
  }

  @Test
  void aLifeCycleCanRepeatEachStepAndNeedsOnlyTheIdLater() throws IOException {
    Path staging = Files.createDirectories(folder.resolve("staging"));
    Path target = folder.resolve("mount/target");
    Handle volume = volume("cycle");
    for (int i = 0; i < 10; i++) {
      volume.stage(staging);
      volume.publish(staging, target, false);
    }
    Files.writeString(target.resolve("file"), "data");

    // csi-sanity has no restart; a real node does.
    served.close();
    serve();
    Handle bare = csi.existing(volume.id(), Map.of(), WRITER);
    assertThat(bare.stats(target).getUsage(0).getTotal()).isPositive();
    assertThat(bare.stats(target).getUsage(0).getUsed())
        .asString()
        .isEqualTo(Shell.bash("du -sDB1 " + target + " | cut -f1").strip());
    assertThat(bare.stats(target).getVolumeCondition().getAbnormal()).isFalse();
    assertThat(code(() -> bare.stats(Path.of("some/path")))).isEqualTo(NOT_FOUND);
    assertThat(code(() -> bare.expandOnNode(target))).isEqualTo(OK);
    assertThat(code(bare::delete)).isEqualTo(FAILED_PRECONDITION);
    assertThat(code(() -> bare.unstage(staging))).isEqualTo(FAILED_PRECONDITION);
    assertThat(target.resolve("file")).hasContent("data");
    for (int i = 0; i < 2; i++) {
      bare.unpublish(target);
      assertThat(target.getParent()).isEmptyDirectory();
      bare.unstage(staging);
      bare.delete();
    }
    assertThat(csi.listedIds()).isEmpty();
  }

  @Test
  void aSnapshotWaitsForAnIdleDirectoryAndOutlivesIt() throws IOException {
    Path staging = Files.createDirectories(folder.resolve("copies"));
    Path target = folder.resolve("copy");
    Handle source = volume("source");
    CreateSnapshotRequest snapshot =
        CreateSnapshotRequest.newBuilder()
            .setName("nightly")
            .setSourceVolumeId(source.id())
            .build();
    source.stage(staging);
    source.publish(staging, target, false);
    Files.writeString(target.resolve("file"), "data");
    assertThat(code(() -> csi.controller().createSnapshot(snapshot)))
        .isEqualTo(FAILED_PRECONDITION);
    source.unpublish(target);
    source.unstage(staging);
    String id = csi.controller().createSnapshot(snapshot).getSnapshot().getSnapshotId();
    source.delete();

    CsiVolume made =
        create(request("restored").setVolumeContentSource(CsiSnapshotsTest.ofSnapshot(id)));
    csi.controller().deleteSnapshot(DeleteSnapshotRequest.newBuilder().setSnapshotId(id).build());

    Handle restored = csi.existing(made.getVolumeId(), made.getVolumeContextMap(), WRITER);
    restored.stage(staging);
    restored.publish(staging, target, false);
    assertThat(target.resolve("file")).hasContent("data");
    restored.unpublish(target);
    restored.unstage(staging);
  }

  @Test
  void cleaningUpWhatWasNeverPublishedSucceeds() {
    for (Handle volume : List.of(volume("idle"), csi.existing("fake-vol-id", Map.of(), WRITER))) {
      assertThat(code(() -> volume.unpublish(folder.resolve("never/target")))).isEqualTo(OK);
      assertThat(code(() -> volume.unstage(folder.resolve("never/staging")))).isEqualTo(OK);
    }
  }

  @Test
  void publishingNeedsStaging() {
    Handle volume = volume("unstaged");
    assertThat(code(() -> volume.publish(Path.of(""), folder.resolve("t"), false)))
        .isEqualTo(FAILED_PRECONDITION);
    assertThat(code(() -> volume.publish(folder.resolve("s"), folder.resolve("t"), false)))
        .isEqualTo(FAILED_PRECONDITION);
  }

  @Test
  void listingIsCurrentAndPagesWithoutGaps() {
    List<Handle> volumes = Stream.of("a", "b", "c", "d").map(this::volume).toList();
    ListVolumesResponse first = list("", 2);
    volumes.get(0).delete();
    ListVolumesResponse second = list(first.getNextToken(), 2);
    assertThat(
            Stream.of(first, second)
                .flatMap(page -> page.getEntriesList().stream())
                .map(ListVolumesResponse.Entry::getVolume))
        .isEqualTo(volumes.stream().map(Handle::volume).toList());
    assertThat(second.getNextToken()).isEmpty();
    assertThat(csi.listedIds()).hasSize(3).doesNotContain(volumes.get(0).id());
    assertThat(code(() -> list("invalid-token", 0))).isEqualTo(ABORTED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"GetSnapshot", "ControllerModifyVolume", "ControllerPublishVolume"})
  void whatIsNotAdvertisedIsUnimplemented(String call) {
    var method =
        IdentityGrpc.getProbeMethod().toBuilder()
            .setFullMethodName("csi.v1.Controller/" + call)
            .build();
    assertThat(
            code(
                () ->
                    ClientCalls.blockingUnaryCall(
                        csi.channel(), method, CallOptions.DEFAULT, NOTHING)))
        .isEqualTo(UNIMPLEMENTED);
  }

  @Test
  void whatCannotBeMadeIsRefusedAndLeavesNothing() {
    List<CreateVolumeRequest.Builder> requests =
        List.of(
            request("copy").setVolumeContentSource(VolumeContentSource.getDefaultInstance()),
            request("tuned").putModifiableParameters("iops", "1"),
            request("both").addVolumeCapabilities(CsiClient.block()),
            request("typo").putParameters("fsTipe", "xfs"));
    assertThat(requests).map(request -> code(() -> create(request))).containsOnly(INVALID_ARGUMENT);
    assertThat(csi.listedIds()).isEmpty();
    assertThat(served.unfinishedWork()).isEmpty();
  }

  @Test
  void validationConfirmsOnlyWhatTheVolumeCanDo() {
    String id = volume("checked").id();
    assertThat(validate(id, WRITER).getConfirmed().getVolumeCapabilitiesList())
        .containsExactly(WRITER);
    ValidateVolumeCapabilitiesResponse refusal = validate(id, WRITER, CsiClient.block());
    assertThat(refusal.hasConfirmed()).isFalse();
    assertThat(refusal.getMessage()).contains("not a Block one");
  }

  @Test
  void aSingleWriterVolumeHasOneTarget() throws IOException {
    Path staging = Files.createDirectories(folder.resolve("single"));
    Handle volume =
        volume("single")
            .using(CsiClient.withMode(WRITER, VolumeCapability.Mode.SINGLE_NODE_SINGLE_WRITER));
    volume.stage(staging);
    volume.publish(staging, folder.resolve("first"), false);
    assertThat(code(() -> volume.publish(staging, folder.resolve("second"), false)))
        .isEqualTo(FAILED_PRECONDITION);
    volume.unpublish(folder.resolve("first"));
    volume.publish(staging, folder.resolve("second"), false);
    volume.unpublish(folder.resolve("second"));
    volume.unstage(staging);
  }

  private void serve() {
    served =
        Served.start(
            Davit.builder().home(folder.resolve("home")).nodeName("node1").privileged(false),
            "local",
            folder.resolve("csi.sock"));
    csi = served.client();
  }

  private Handle volume(String name) {
    return csi.create(name, SIZE, WRITER, Map.of(), Map.of());
  }

  private CsiVolume create(CreateVolumeRequest.Builder request) {
    return csi.controller().createVolume(request.build()).getVolume();
  }

  private ListVolumesResponse list(String token, int most) {
    return csi.controller()
        .listVolumes(
            ListVolumesRequest.newBuilder().setStartingToken(token).setMaxEntries(most).build());
  }

  private ValidateVolumeCapabilitiesResponse validate(String id, VolumeCapability... capabilities) {
    return csi.controller()
        .validateVolumeCapabilities(
            ValidateVolumeCapabilitiesRequest.newBuilder()
                .setVolumeId(id)
                .addAllVolumeCapabilities(List.of(capabilities))
                .build());
  }

  private static CreateVolumeRequest.Builder request(String name) {
    return CreateVolumeRequest.newBuilder().setName(name).addVolumeCapabilities(WRITER);
  }

  private static CapacityRange.Builder exactly(long bytes) {
    return CapacityRange.newBuilder().setRequiredBytes(bytes).setLimitBytes(bytes);
  }
}
