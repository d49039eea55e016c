package io.davit.lab.csi;

import static io.davit.lab.csi.Pods.AT_DATA;
import static io.davit.lab.csi.Pods.eventually;
import static io.davit.lab.csi.Pods.exec;
import static io.davit.lab.csi.Pods.field;
import static io.davit.lab.support.Node.NODE1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.CsiClient;
import io.davit.lab.support.Node;
import io.davit.lab.support.PluginJars;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.HeketiStandIn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/**
 * Real pods, all on the first node, after one {@code helm install}. The last tests upgrade the
 * release to add {@code local}.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class InstalledChartTest {
  private static final String AGENT = ".*io\\.davit\\.cli\\.Main node .*";
  private static final String CONTROLLER = ".*io\\.davit\\.cli\\.Main controller .*";
  private static final String FUSE_CLIENT = "\\S*/glusterfs .*/globalmount.*";

  private static HeketiStandIn heketi;

  @BeforeAll
  static void install() {
    heketi = HeketiStandIn.builder().address(Cluster.ADDRESS, 0).realGluster().start();
    Cluster.kubectl("cordon", "node2").ok();
    Release.install();
    Cluster.kubectl(
            "-n",
            Release.NAMESPACE,
            "create",
            "secret",
            "generic",
            "heketi",
            "--type=kubernetes.io/glusterfs",
            "--from-literal=key=" + HeketiStandIn.KEY)
        .ok();
    Pods.storageClass(
        "gluster",
        "glusterfs.davit.io",
        "resturl: \"%s\", restuser: admin, secretName: heketi, secretNamespace: %s, gidMin: \"40000\""
            .formatted(heketi.url(), Release.NAMESPACE));
  }

  @AfterAll
  static void restore() {
    Cluster.kubectl("uncordon", "node2").ok();
    heketi.close();
  }

  @AfterEach
  void deletingLeavesNoMountAndNoVolume() {
    Cluster.kubectl("delete", "pods,pvc", "--all", "--wait=false").ok();
    eventually(
        () -> {
          assertThat(Cluster.kubectl("get", "pods,pvc,pv", "-l", "!kept", "-o", "name").ok())
              .isEmpty();
          assertThat(NODE1.csiMounts()).isEmpty();
          assertThat(NODE1.processes(FUSE_CLIENT)).isEmpty();
        });
    assertThat(heketi.volumes()).isEmpty();
    assertThat(Shell.bash("losetup --list"))
        .doesNotContain(Archive.labState("davit-home").toString());
  }

  @Test
  @Order(1)
  void usersShareAGlusterVolumeThroughItsGroupId() {
    Pods.claim("shared", "gluster", "ReadWriteMany", "1Gi", "");
    Pods.run("writer", "shared", "runAsUser: 1001, runAsGroup: 1001, fsGroup: 5000", AT_DATA);
    exec("writer", "umask 027; echo hello >/data/greeting").ok();
    assertThat(exec("writer", "stat -c %g /data /data/greeting").ok().lines())
        .as("fsGroup is never applied")
        .containsOnly("40000");

    Pods.run("reader", "shared", "runAsUser: 1002, runAsGroup: 1002", AT_DATA);
    assertThat(exec("reader", "cat /data/greeting").ok()).isEqualTo("hello\n");
    assertThat(only(FUSE_CLIENT).isAlive()).as("one client serves both pods").isTrue();
    assertThat(Node.procFile(only(CONTROLLER), "status")).containsPattern("Uid:\\s+65532");
    assertThat(Release.controllerField("/status/podIP")).startsWith("10.244.");
    awaitUsage("shared");
    assertThat(NODE1.bash("curl -fsS --noproxy '*' 127.0.0.1:9871/metrics"))
        .contains("operation=\"stage\"");
  }

  @Test
  @Order(2)
  void aDroppedJarBecomesADriverAndIsUpgradedWithNoRestart() throws IOException {
    List<ProcessHandle> before = List.of(only(AGENT), only(CONTROLLER));
    Path jar =
        Files.copy(
            Archive.ROOT.resolve("examples/plugin-tmpfs/target/davit-tmpfs.jar"),
            Release.EXTRA_PLUGINS.resolve("davit-tmpfs.jar"));
    Release.declareDriver("tmpfs");
    Pods.storageClass("scratch", "tmpfs.davit.io", "");
    Pods.claim("scratch", "scratch", "ReadWriteOnce", "16Mi", "");
    Pods.run("scratch", "scratch", "", AT_DATA);
    assertThat(exec("scratch", "grep ' /data ' /proc/mounts").ok())
        .contains("tmpfs", "size=16384k");

    exec("scratch", "echo kept >/data/file").ok();
    List<String> mounts = NODE1.csiMounts();
    Files.write(
        jar,
        Files.readAllBytes(
            PluginJars.withVersion(jar, "99.0.0", Archive.labState("upgraded.jar"))));
    for (String pod :
        List.of(
            Release.agentField(NODE1, "/metadata/name"),
            Release.controllerField("/metadata/name"))) {
      eventually(
          () ->
              assertThat(Cluster.kubectl("-n", Release.NAMESPACE, "logs", pod).ok())
                  .contains("davit-tmpfs.jar) is loaded, version 99.0.0"));
    }
    assertThat(NODE1.csiMounts()).isNotEmpty().isEqualTo(mounts);
    assertThat(exec("scratch", "cat /data/file").ok()).isEqualTo("kept\n");

    deletingLeavesNoMountAndNoVolume();
    assertThat(registeredDrivers()).contains("tmpfs.davit.io");
    Files.delete(jar);
    eventually(
        () ->
            assertThat(registeredDrivers())
                .containsExactlyInAnyOrder(
                    "azurefile.davit.io", "glusterfs.davit.io", "iscsi.davit.io"));
    assertThat(List.of(only(AGENT), only(CONTROLLER))).isEqualTo(before);
  }

  @Test
  @Order(3)
  void aHandMadeVolumeFollowsItsAnnotationToEndpointsInALargeCluster() {
    Shell.run(Archive.ROOT.resolve("lab/servers/gluster.sh").toString(), "create", "handmade", "1")
        .ok();
    Cluster.apply(
        Pods.yaml(
            "{apiVersion: v1, kind: Endpoints, metadata: {name: moved}, subsets: [{addresses: [{ip: 10.77.0.12}], ports: [{port: 1}]}]}"));
    // More than the agent reads at once, and all before the one that it needs.
    for (int i = 0; i < 120; i++) {
      keep(handMade("a-" + i).build());
    }
    keep(handMade("wanted").annotation("davit.io/set.endpoints", "default/moved").build());
    Pods.claim("wanted", "", "ReadWriteMany", "1Gi", "volumeName: wanted");
    Pods.run("user", "wanted", "", AT_DATA);
    assertThat(exec("user", "grep ' /data ' /proc/mounts").ok()).startsWith("10.77.0.12:");
  }

  @Test
  @Order(5)
  void aWriterOutlivesTheAgentsPodAndADeadClientIsRepaired() {
    Pods.claim("busy", "gluster", "ReadWriteMany", "1Gi", "");
    String loop =
        "exec 3>>/data/lines; n=0; while :; do n=$((n+1)); { echo $n >&3 && echo $n >/data/last; } 2>>/tmp/errors || echo $n >>/tmp/errors; done";
    Pods.run(
        "writer", "busy", "", AT_DATA + ", command: [sh, -c, '" + loop.replace("$", "$$") + "']");
    eventually(() -> assertThat(linesWritten()).isPositive());
    ProcessHandle client = only(FUSE_CLIENT);
    ProcessHandle agent = only(AGENT);
    assertThat(Node.procFile(client, "cgroup"))
        .isEqualTo(Shell.run("cat", "/proc/" + NODE1.hostProcess() + "/cgroup").ok());

    Cluster.kubectl(
            "-n", Release.NAMESPACE, "delete", "pod", Release.agentField(NODE1, "/metadata/name"))
        .ok();
    assertThat(Node.procFile(agent, "cmdline")).isEmpty();
    long written = linesWritten();
    eventually(
        () ->
            assertThat(Release.agentField(NODE1, "/status/containerStatuses/0/ready"))
                .isEqualTo("true"));
    eventually(() -> assertThat(linesWritten()).isGreaterThan(written));
    assertThat(
            exec(
                    "writer",
                    "cat /tmp/errors; head -n "
                        + linesWritten()
                        + " /data/lines | awk '$1 != NR && !gap++ { print \"gap at \" NR }'")
                .ok())
        .isEmpty();
    assertThat(only(FUSE_CLIENT)).isEqualTo(client);

    String volume = field("pvc/busy", ".spec.volumeName");
    Path target =
        Path.of(
            "/var/lib/kubelet/pods",
            field("pod/writer", ".metadata.uid"),
            "volumes/kubernetes.io~csi",
            volume,
            "mount");
    try (CsiClient csi =
        new CsiClient(Archive.labState("node1/lib/kubelet/plugins/glusterfs.davit.io/csi.sock"))) {
      CsiClient.Handle handle =
          csi.existing(
              field("pv/" + volume, ".spec.csi.volumeHandle"), Map.of(), CsiClient.fileSystem(""));
      assertThat(handle.stats(target).getVolumeCondition().getAbnormal()).isFalse();
      client.destroyForcibly();
      eventually(
          () ->
              assertThat(Cluster.kubectl("events", "--for=pvc/busy").ok())
                  .containsPattern("MountDead .*not connected")
                  .containsPattern("MountRepaired .*must restart to see the new mount: writer\\."));
      assertThat(handle.stats(target).getVolumeCondition().getAbnormal()).isFalse();
    }
    Pods.run("successor", "busy", "", AT_DATA);
    assertThat(exec("successor", "head -n 1 /data/lines; touch /data/more").ok()).isEqualTo("1\n");
  }

  @Test
  @Order(6)
  void anXfsClaimGrowsUnderItsPodAndARawClaimWorks() {
    Release.install("local.enabled=true");
    Pods.storageClass("xfs", "local.davit.io", "fsType: xfs");
    Pods.storageClass("plain", "local.davit.io", "");
    Pods.claim("disk", "xfs", "ReadWriteOncePod", "320Mi", "");
    Pods.claim("raw", "plain", "ReadWriteOnce", "16Mi", "volumeMode: Block");
    Pods.claim("folder", "plain", "ReadWriteOnce", "16Mi", "");
    Pods.run("disk", "disk", "runAsUser: 1001, fsGroup: 5000", AT_DATA);
    assertThat(exec("disk", "echo kept >/data/file; stat -c %g /data/file").ok())
        .isEqualTo("5000\n");

    grow("disk", "640Mi");
    eventually(() -> assertThat(field("pvc/disk", ".status.capacity.storage")).isEqualTo("640Mi"));
    eventually(
        () ->
            assertThat(Cluster.kubectl("events", "--for=pvc/disk").ok())
                .contains("FileSystemResizeRequired"));
    assertThat(Long.parseLong(exec("disk", "stat -f -c '%b*%S' /data | bc").ok().strip()))
        .isGreaterThan(500 * Sizes.MIB);
    assertThat(exec("disk", "cat /data/file").ok()).isEqualTo("kept\n");
    assertThat(field("pod/disk", ".status.containerStatuses[0].restartCount")).isEqualTo("0");

    Pods.run("raw", "raw", "", "volumeDevices: [{name: data, devicePath: /dev/disk}]");
    assertThat(
            exec("raw", "echo block | dd of=/dev/disk conv=fsync 2>/dev/null; head -c 6 /dev/disk")
                .ok())
        .isEqualTo("block\n");
    awaitUsage("raw");
    grow("raw", "32Mi");
    eventually(
        () ->
            assertThat(exec("raw", "blockdev --getsize64 /dev/disk").ok().strip())
                .isEqualTo("" + 32 * Sizes.MIB));

    // The agent must be able to delete what another user has hidden.
    Pods.run("folder", "folder", "runAsUser: 1001, fsGroup: 5000", AT_DATA);
    exec("folder", "mkdir -m 1700 /data/private; touch /data/private/file").ok();
  }

  @Test
  @Order(7)
  void anAgentThatSeesOtherFoldersThanItsHostIsRefused() throws IOException {
    // The node has a /var/log of its own.
    Shell.Result refusal =
        new Archive(Files.createDirectory(Archive.labState("shared-home")))
            .run(
                "node",
                "--node-name=node1",
                "--kubelet-dir=/var/log",
                "--host-process=" + NODE1.hostProcess());
    assertThat(refusal.failed(2)).contains("/var/log is not the host's folder");
  }

  /** The agent's container never sees the flag that makes a host's bind read-only. */
  @Test
  @Order(8)
  void aFolderAndARawDeviceAreGivenToReadersReadOnly() {
    Release.install("local.enabled=true");
    Pods.storageClass("readers", "local.davit.io", "");
    Pods.claim("read-folder", "readers", "ReadOnlyMany", "16Mi", "");
    Pods.claim("read-raw", "readers", "ReadOnlyMany", "16Mi", "volumeMode: Block");
    Pods.run("read-folder", "read-folder", "", AT_DATA);
    Pods.run("read-raw", "read-raw", "", "volumeDevices: [{name: data, devicePath: /dev/disk}]");

    assertThat(exec("read-folder", "touch /data/file").err()).contains("Read-only file system");
    assertThat(exec("read-raw", "blockdev --getro /dev/disk").ok()).isEqualTo("1\n");
    Cluster.kubectl("delete", "pod,pvc", "read-folder", "read-raw").ok();
  }

  private static void awaitUsage(String claim) {
    String metric =
        "kubelet_volume_stats_capacity_bytes{namespace=\"default\",persistentvolumeclaim=\""
            + claim
            + "\"}";
    eventually(
        () ->
            assertThat(
                    Cluster.kubectl("get", "--raw", "/api/v1/nodes/node1/proxy/metrics")
                        .ok()
                        .lines())
                .anyMatch(line -> line.startsWith(metric)));
  }

  private static void grow(String claim, String size) {
    Cluster.kubectl(
            "patch",
            "pvc",
            claim,
            "-p",
            "{\"spec\": {\"resources\": {\"requests\": {\"storage\": \"" + size + "\"}}}}")
        .ok();
  }

  private static Volume.Builder handMade(String name) {
    return Volume.builder("glusterfs.davit.io")
        .name(name)
        .handle("by hand: " + name)
        .sizeBytes(Sizes.GIB)
        .accessModes(Set.of(AccessMode.READ_WRITE_MANY))
        .attribute("endpoints", "default/gone")
        .attribute("path", "handmade");
  }

  private static void keep(Volume volume) {
    ObjectNode object = PersistentVolumes.write(volume);
    object.withObject("/metadata/labels").put("kept", "true");
    Cluster.API.create(ApiResource.VOLUME, object);
  }

  private static long linesWritten() {
    return Long.parseLong(exec("writer", "wc -l </data/lines").ok().strip());
  }

  private static List<String> registeredDrivers() {
    return List.of(field("csinode/node1", ".spec.drivers[*].name").split(" "));
  }

  /**
   * Leaves out forks, such as Gluster's unmounter, which have the same command line but one thread.
   */
  private static ProcessHandle only(String pattern) {
    Node node =
        pattern.equals(CONTROLLER) ? Node.named(Release.controllerField("/spec/nodeName")) : NODE1;
    List<ProcessHandle> found =
        node.processes(pattern).stream()
            .filter(process -> !Node.procFile(process, "status").contains("Threads:\t1\n"))
            .toList();
    assertThat(found).as(pattern).hasSize(1);
    return found.get(0);
  }
}
