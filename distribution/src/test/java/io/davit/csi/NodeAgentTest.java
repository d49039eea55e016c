package io.davit.csi;

import static io.davit.csi.Served.code;
import static io.davit.lab.support.CsiClient.fileSystem;
import static io.davit.lab.support.CsiClient.withGroup;
import static io.davit.lab.support.CsiClient.withMode;
import static io.grpc.Status.Code.ALREADY_EXISTS;
import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.grpc.Status.Code.OK;
import static io.grpc.Status.Code.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.MountCall;
import io.davit.api.host.SshTarget;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.PluginStatus;
import io.davit.csi.wire.InfoRequest;
import io.davit.csi.wire.NodeGetVolumeStatsResponse;
import io.davit.csi.wire.Nothing;
import io.davit.csi.wire.RegistrationGrpc;
import io.davit.csi.wire.RegistrationInfo;
import io.davit.csi.wire.RegistrationStatus;
import io.davit.csi.wire.VolumeCapability;
import io.davit.lab.support.CsiClient;
import io.davit.lab.support.CsiClient.Handle;
import io.davit.testkit.FakeNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The agent as kubelet sees it, with a stand-in plugin on a fake node. */
class NodeAgentTest {
  private static final String CONTEXT = "context=\"system_u:object_r:container_file_t:s0:c1,c2\"";

  private final SharePlugin.BackEnd backEnd = new SharePlugin.BackEnd();
  private final FakeNode node = new FakeNode();
  private volatile Optional<Volume> recorded = Optional.empty();
  private Path kubelet;
  private Path announcement;
  private Path endpoint;
  private Path staging;
  private Path target;
  private DavitBuilder builder;
  private NodeAgent agent;
  private CsiClient csi;
  private Handle volume;

  @BeforeEach
  void start(@TempDir Path folder) throws IOException {
    SharePlugin.backEnd = backEnd;
    kubelet = folder.toRealPath();
    announcement = kubelet.resolve("plugins_registry/share.davit.io-reg.sock");
    endpoint = kubelet.resolve("plugins/share.davit.io/csi.sock");
    staging = kubelet.resolve("globalmount");
    target = kubelet.resolve("pods/1/volumes/kubernetes.io~csi/pv/mount");
    builder =
        node.install(
            Davit.builder()
                .home(kubelet.resolve("home"))
                .nodeName("node1")
                .localPlugin(false)
                .plugin(SharePlugin.class));
    agent = NodeAgent.start(builder, kubelet, told -> recorded, Duration.ofMillis(50));
    csi = new CsiClient(endpoint);
    volume =
        csi.existing(
            "v1:a",
            Map.of("server", "filer", "csi.storage.k8s.io/pod.name", "web"),
            fileSystem(""));
  }

  @AfterEach
  void stop() {
    csi.close();
    agent.close();
  }

  @Test
  void registersWithAKubeletThatSendsThePathAsAuthority() {
    try (CsiClient old = new CsiClient(announcement, announcement.toString())) {
      var registration = RegistrationGrpc.newBlockingStub(old.channel());
      RegistrationInfo info = registration.getInfo(InfoRequest.getDefaultInstance());
      assertThat(
              List.of(
                  info.getType(), info.getName(), info.getEndpoint(), info.getSupportedVersions(0)))
          .containsExactly("CSIPlugin", "share.davit.io", endpoint.toString(), "1.0.0");
      assertThat(
              csi.identity()
                  .getPluginCapabilities(Nothing.getDefaultInstance())
                  .getCapabilitiesList())
          .isEmpty();

      assertThat(agent.isReady()).isFalse();
      registration.notifyRegistrationStatus(
          RegistrationStatus.newBuilder().setPluginRegistered(true).build());
      assertThat(agent.isReady()).isTrue();
      registration.notifyRegistrationStatus(RegistrationStatus.newBuilder().setError("no").build());
      assertThat(agent.whyNotReady())
          .containsExactly("kubelet has not accepted share.davit.io (plugin share)");
    }
  }

  @ParameterizedTest
  @CsvSource({"true", "false"})
  void aSecondVolumeWithTheSameHandleIsRefused(boolean onRecord) {
    recorded = Optional.of(record().build()).filter(unused -> onRecord);
    volume.stage(staging);
    Handle twin = csi.existing("v1:a", Map.of("server", "elsewhere"), fileSystem(""));

    assertThatThrownBy(() -> twin.stage(staging)).hasMessageContainingAll("ALREADY_EXISTS", "v1:a");
    assertThatThrownBy(() -> twin.publish(staging, target, false))
        .hasMessageContainingAll("ALREADY_EXISTS", "v1:a");

    assertThat(node.mounts().at(target)).isEmpty();
    volume.using(fileSystem("", "noexec")).publish(staging, target, false);
    assertThat(node.mounts().at(target).orElseThrow().options()).contains("noexec");
  }

  @Test
  void aSecondAgentIsRefusedAndTheFirstKeepsItsSockets() {
    assertThatThrownBy(() -> NodeAgent.start(builder, kubelet, VolumeLookup.NONE))
        .hasMessage("another process is serving " + endpoint);
    assertThat(announcement).exists();
    assertThat(csi.nodeId()).isEqualTo("node1/initiator-1");
  }

  @Test
  void socketsComeBackWhenRemovedAndGoAtTheEndWhileMountsStay() throws IOException {
    volume.stage(staging);
    Files.delete(announcement);
    await().atMost(Duration.ofMinutes(1)).until(() -> Files.exists(announcement));
    Files.delete(endpoint);
    await().atMost(Duration.ofMinutes(1)).until(() -> Files.exists(endpoint));
    agent.close();
    assertThat(List.of(announcement, endpoint)).noneMatch(Files::exists);
    assertThat(node.mounts().at(staging)).isPresent();
  }

  @Test
  void aNodeWithoutAnIdentityRegistersAgainOnceItHasOne() throws IOException {
    backEnd.identity = "";
    assertThat(csi.nodeId()).isEqualTo("node1");
    // The link keeps the old socket's inode from being used again.
    Path old = Files.createLink(kubelet.resolve("old"), announcement);
    backEnd.identity = "late";
    await()
        .atMost(Duration.ofMinutes(1))
        .ignoreExceptions()
        .until(() -> !Files.isSameFile(old, announcement));
    assertThat(csi.nodeId()).isEqualTo("node1/late");
  }

  @Test
  void flagsTheSeLinuxContextAndTheGroupReachTheMount() {
    volume.using(withGroup(fileSystem("", "noatime,hard", CONTEXT), "2000")).stage(staging);
    assertThat(node.mountLog().get(0).options())
        .containsExactly("noatime", "hard", CONTEXT, "gid=2000");
    assertThat(code(() -> volume.using(withGroup(fileSystem(""), "0,uid=0")).stage(staging)))
        .isEqualTo(INVALID_ARGUMENT);
    assertThat(code(() -> volume.stage(Path.of("relative")))).isEqualTo(INVALID_ARGUMENT);
  }

  @Test
  void readOnlyAppliesToOneTargetAndCannotChange() {
    Path reader = kubelet.resolve("reader");
    volume.stage(staging);
    volume.publish(staging, reader, true);
    volume.publish(staging, target, false);
    assertThat(List.of(staging, reader, target))
        .map(this::isReadOnly)
        .containsExactly(false, true, false);
    assertThat(code(() -> volume.publish(staging, reader, false))).isEqualTo(ALREADY_EXISTS);
    assertThat(code(() -> volume.publish(kubelet.resolve("elsewhere"), target, false)))
        .isEqualTo(FAILED_PRECONDITION);
  }

  @ParameterizedTest
  @CsvSource({"READ_ONLY_MANY, true", "READ_WRITE_MANY, false"})
  void aReadersModeForbidsWritingOnlyIfTheVolumeHasNoOther(AccessMode second, boolean readOnly) {
    recorded =
        Optional.of(record().accessModes(List.of(AccessMode.READ_ONLY_MANY, second)).build());
    Handle first =
        volume.using(withMode(fileSystem(""), VolumeCapability.Mode.MULTI_NODE_READER_ONLY));
    first.stage(staging);
    first.publish(staging, target, false);
    assertThat(isReadOnly(target)).isEqualTo(readOnly);
  }

  @Test
  void theMountFlagRoMakesOneTargetReadOnly() {
    Path second = kubelet.resolve("second");
    volume.stage(staging);

    volume.using(fileSystem("", "noexec,ro")).publish(staging, target, false);
    volume.publish(staging, second, false);

    assertThat(isReadOnly(target)).isTrue();
    assertThat(isReadOnly(second)).isFalse();
  }

  @Test
  void aStageVouchesOnlyForTheNextPublishFromItsPath() {
    try (Davit davit = builder.copy().home(kubelet.resolve("other")).build()) {
      StagedVolumes volumes =
          new StagedVolumes(new Driver(davit, davit.plugins().get(0)), VolumeLookup.NONE);

      volumes.staged("v1:a", staging);
      assertThat(volumes.takeJustStaged("v1:a", kubelet.resolve("elsewhere"))).isFalse();
      assertThat(volumes.takeJustStaged("v1:a", staging)).isFalse();

      volumes.staged("v1:a", staging);
      assertThat(volumes.takeJustStaged("v1:a", staging)).isTrue();
      assertThat(volumes.takeJustStaged("v1:a", staging)).isFalse();

      volumes.staged("v1:a", staging);
      volumes.unstaged("v1:a");
      assertThat(volumes.takeJustStaged("v1:a", staging)).isFalse();
    }
  }

  @Test
  void aBrokenMountIsReportedAndTheNextPublishRepairsItWithTodaysServers() {
    volume.withSecrets(Map.of("key", "k")).stage(staging);
    volume.publish(staging, target, false);
    NodeGetVolumeStatsResponse before = volume.stats(target);
    node.breakMount(staging);
    NodeGetVolumeStatsResponse stats = volume.stats(target);
    assertThat(stats.getVolumeCondition().getAbnormal()).isTrue();
    assertThat(stats.getUsageList()).isNotEmpty().isEqualTo(before.getUsageList());

    recorded = Optional.of(record().annotation("davit.io/set.server", "moved").build());
    volume.publish(staging, kubelet.resolve("second"), false);
    assertThat(node.mountLog())
        .map(MountCall::source)
        .containsExactly("filer:/v1:a", "moved:/v1:a");
    assertThat(backEnd.keysSeen).containsExactly("stage k", "stage k");
    assertThat(volume.stats(target).getVolumeCondition().getAbnormal()).isFalse();
  }

  @Test
  void usageIsGivenAtKubeletsOwnPathForADevice() {
    Path devices = kubelet.resolve("plugins/kubernetes.io/csi/volumeDevices");
    volume.stage(staging);
    volume.publish(staging, devices.resolve("publish/pv/pod"), false);
    assertThat(code(() -> volume.stats(devices.resolve("pv/dev/pod")))).isEqualTo(OK);
    assertThat(code(() -> volume.stats(devices.resolve("pv/dev/other")))).isEqualTo(NOT_FOUND);
  }

  @Test
  void aBrokenMountCanBeUnmounted() {
    volume.stage(staging);
    volume.publish(staging, target, false);
    node.breakMount(staging);
    volume.unpublish(target);
    volume.unstage(staging);
    assertThat(node.mounts().table()).noneMatch(entry -> entry.target().startsWith(kubelet));
  }

  @Test
  void anIdWithNoRecordAndNoContextIsNotFound() {
    assertThat(code(() -> csi.existing("v1:b", Map.of(), fileSystem("")).stage(staging)))
        .isEqualTo(NOT_FOUND);
  }

  @Test
  void unpublishingAlsoRemovesTheMountOfAMigratedPodButNoData() throws IOException {
    Path inTree = Files.createDirectories(kubelet.resolve("pods/1/volumes/kubernetes.io~share/pv"));
    Path neighbour = Files.createDirectories(inTree.resolveSibling("other"));
    node.mounts().mount(MountCall.of("nfs", "filer:/a", inTree));
    node.mounts().mount(MountCall.of("nfs", "filer:/b", neighbour));
    volume.unpublish(target);
    assertThat(inTree).doesNotExist();
    assertThat(node.mounts().at(inTree)).isEmpty();
    assertThat(node.mounts().at(neighbour)).isPresent();

    Path file = Files.writeString(Files.createDirectory(inTree).resolve("file"), "data");
    volume.unpublish(target);
    assertThat(file).hasContent("data");
  }

  @Test
  void aRepairThatFailsIsMadeByALaterPublishWithThatCallsSecret() {
    volume.withSecrets(Map.of("key", "old")).stage(staging);
    node.mounts().unmount(staging);
    backEnd.beforeEachCall =
        step -> {
          throw ErrorKind.UNAVAILABLE.error("down");
        };
    assertThat(code(() -> volume.publish(staging, target, false))).isEqualTo(UNAVAILABLE);

    backEnd.beforeEachCall = step -> {};
    volume.withSecrets(Map.of("key", "new")).publish(staging, target, false);

    assertThat(node.mounts().at(target)).isPresent();
    assertThat(backEnd.keysSeen).last().isEqualTo("stage new");
  }

  @Test
  void aJarThatCannotLoadKeepsTheAgentFromBeingReady() throws IOException {
    agent.close();
    Path jar =
        Files.writeString(
            Files.createDirectory(kubelet.resolve("jars")).resolve("broken.jar"), "no");
    agent =
        NodeAgent.start(
            Davit.builder()
                .home(kubelet.resolve("home"))
                .localPlugin(false)
                .plugins(jar.getParent()),
            kubelet,
            VolumeLookup.NONE,
            Duration.ofMillis(50));
    assertThat(agent.whyNotReady()).singleElement().asString().contains("plugin broken");

    Files.delete(jar);
    await().atMost(Duration.ofMinutes(1)).until(agent::isReady);
  }

  @Test
  void aDisabledPluginDoesNotKeepTheAgentFromBeingReady() throws IOException {
    agent.close();
    Path folder = Files.createDirectory(kubelet.resolve("jars"));
    Files.writeString(
        Files.createDirectories(folder.resolve("old/classes")).resolveSibling("plugin.properties"),
        "plugin.id=old\nplugin.version=1.0.0\n");
    Files.writeString(folder.resolve("disabled.txt"), "old\n");
    DavitBuilder runtime =
        Davit.builder().home(kubelet.resolve("home")).localPlugin(false).plugins(folder);
    try (Davit davit = runtime.build()) {
      assertThat(davit.plugins())
          .map(PluginStatus::state)
          .containsExactly(PluginStatus.State.DISABLED);
    }

    agent = NodeAgent.start(runtime, kubelet, VolumeLookup.NONE);

    assertThat(agent.isReady()).isTrue();
  }

  @Test
  void isReadyOnlyWhileTheHostHasWhatEveryMountNeeds() {
    agent.close();
    Set<String> absent = ConcurrentHashMap.newKeySet();
    absent.addAll(List.of("umount", "mount.glusterfs"));
    DavitBuilder runtime =
        Davit.builder()
            .home(kubelet.resolve("home"))
            .localPlugin(false)
            .decorate(Commands.class, real -> new Lacking(real, absent));
    agent = NodeAgent.start(runtime, kubelet, VolumeLookup.NONE, Duration.ofMillis(50));
    assertThat(agent.whyNotReady()).singleElement().asString().contains("the host lacks umount:");

    absent.remove("umount");
    await().atMost(Duration.ofMinutes(1)).until(agent::isReady);

    absent.add("mount");
    await().atMost(Duration.ofMinutes(1)).until(() -> !agent.isReady());
    assertThat(agent.isAlive()).isTrue();
  }

  private record Lacking(Commands real, Set<String> absent) implements Commands {
    @Override
    public CommandResult run(Command command) {
      return real.run(command);
    }

    @Override
    public boolean has(String program) {
      return !absent.contains(program);
    }

    @Override
    public Commands over(SshTarget target) {
      return real.over(target);
    }
  }

  private boolean isReadOnly(Path path) {
    return node.mounts().at(path).orElseThrow().readOnly();
  }

  private static Volume.Builder record() {
    return Volume.builder("share.davit.io").handle("v1:a").name("pv").attribute("server", "filer");
  }
}
