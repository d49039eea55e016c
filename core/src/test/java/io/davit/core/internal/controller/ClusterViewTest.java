package io.davit.core.internal.controller;

import static io.davit.core.kubernetes.Health.FAILING;
import static io.davit.core.kubernetes.Health.OK;
import static io.davit.core.kubernetes.Health.UNKNOWN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.SnapshotInfo;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.StoredIntent;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.NodeSegment;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.kubernetes.ClaimHealth;
import io.davit.core.kubernetes.ClusterView;
import io.davit.core.kubernetes.Health;
import io.davit.core.kubernetes.KubernetesCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The view of a cluster whose agents have real homes, with the test as kubelet. */
class ClusterViewTest extends AgentFixture {
  private static final String RUNNING =
      "{'status':{'phase':'Running','containerStatuses':[{'name':'main','state':{'running':{'startedAt':'%s'}}}]}}";

  @Override
  DavitBuilder runtimeOn(String node) {
    return super.runtimeOn(node).privileged(false);
  }

  @BeforeEach
  void addDriver() {
    server.hasNodeCalls = true;
    admin.list(ApiResource.CLASS, "").stream()
        .map(Meta::name)
        .filter(name -> !name.equals(LOCAL))
        .forEach(name -> admin.delete(ApiResource.CLASS, "", name));
    create(ApiResource.CSI_DRIVER, LOCAL, "{'spec':{'attachRequired':false}}");
  }

  private <T> T view(Function<ClusterView, T> question) {
    try (ClusterView view =
        KubernetesCluster.of(client).withDavitNamespace("davit").view(runtime())) {
      return question.apply(view);
    }
  }

  private ClusterView.Survey<ClaimHealth> claims() {
    return view(view -> view.health(view.objects().claims().list().toList(), true));
  }

  private String lastStep(String claim) {
    return explain(claim).stream()
        .filter(line -> line.matches("(provisioning|scheduling|attachment|mount): .*"))
        .reduce((earlier, later) -> later)
        .orElseThrow();
  }

  private List<String> explain(String claim) {
    return view(view -> view.explain(ObjectRef.of("team", claim))).items();
  }

  /** Returns the problems and the gaps, each after the name of its check. */
  private List<String> doctor() {
    return view(ClusterView::checks).stream()
        .flatMap(
            check ->
                Stream.concat(
                        check.problems().stream(), check.gaps().stream().map("unknown: "::concat))
                    .map(text -> check.name() + ": " + text))
        .toList();
  }

  /** Makes a bound claim whose data is on a node, and a pod of the same name that waits there. */
  private Volume claimWithPod(String name, String node) {
    String volumeName = claim(name, LOCAL);
    Volume volume;
    try (Davit davit = runtimeOn(node).build()) {
      volume = davit.provision(VolumeSpec.builder(volumeName, LOCAL).sizeBytes(1 << 20).build());
    }
    ObjectNode object =
        PersistentVolumes.write(
            volume.toBuilder().node(node).accessibleFrom(List.of(NodeSegment.of(node))).build());
    PersistentVolumes.setClaim(object, ObjectRef.of("team", name), "");
    admin.create(ApiResource.VOLUME, object);
    bind(name, volumeName);
    create(
        ApiResource.POD,
        name,
        """
        {'spec':{'nodeName':'%s','containers':[{'name':'main','volumeMounts':[{'name':'v'}]}],
          'volumes':[{'name':'v','persistentVolumeClaim':{'claimName':'%s'}}]}}
        """
            .formatted(node, name));
    return volume;
  }

  private Path running(String name, String node) {
    Volume volume = claimWithPod(name, node);
    Path target = homes.resolve("pods/" + Meta.uid(get(ApiResource.POD, name)) + "/mount");
    try (Davit davit = runtimeOn(node).build()) {
      davit.mount(volume, target);
    }
    patch(ApiResource.VOLUME, volume.name(), "{'status':{'phase':'Bound'}}");
    patch(ApiResource.POD, name, RUNNING.formatted("2030-01-01T10:00:00Z"));
    return target;
  }

  private void warn(ApiResource kind, String name, String reason, String message) {
    ObjectNode event =
        ApiResource.EVENT.object(
            kind.namespaced() ? "team" : "default", UUID.randomUUID().toString());
    event
        .put("type", "Warning")
        .put("reason", reason)
        .put("message", message)
        .put("lastTimestamp", "2030-01-01T11:00:00Z");
    event
        .putObject("involvedObject")
        .put("kind", kind.toString())
        .put("uid", Meta.uid(get(kind, name)));
    admin.create(ApiResource.EVENT, event);
  }

  private void lease(Instant renewed, int seconds) {
    admin.patch(
        ApiResource.LEASE,
        ApiResource.LEASE.object("davit", WellKnownNames.LEASE),
        json(
            "{'spec':{'holderIdentity':'someone','renewTime':'%s','leaseDurationSeconds':%d}}"
                .formatted(renewed, seconds)));
  }

  @Test
  void agentsTellWhatWorksAndANodeThatIsDownSpoilsOnlyItsOwnRows() throws IOException {
    Files.write(running("full", "a").resolve("file"), new byte[100_000]);
    Files.move(running("lost", "a").toRealPath().getParent(), homes.resolve("taken"));
    running("remote", "b");
    patch(ApiResource.NODE, "b", "{'status':{'conditions':[]}}");

    ClusterView.Survey<ClaimHealth> claims = claims();

    assertThat(claims.items()).map(ClaimHealth::health).containsExactly(OK, FAILING, UNKNOWN);
    ClaimHealth full = claims.items().get(0);
    assertThat(full.usedBytes().orElseThrow()).isBetween(100_000L, 200_000L);
    assertThat(full.pods()).containsExactly("full");
    assertThat(full.nodes()).containsExactly("a");
    assertThat(full.location()).contains("a:home");
    assertThat(claims.gaps()).containsExactly("node b is not Ready");
    assertThat(view(view -> view.mounts(false)).items())
        .map(
            mount ->
                mount.node()
                    + " "
                    + mount.pod().map(ObjectRef::name).orElse("-")
                    + " "
                    + mount.health()
                    + " "
                    + mount.usedBytes().isPresent())
        .containsExactlyInAnyOrder("a full ok false", "a lost failing false", "b - unknown false");
    assertThat(doctor())
        .contains("agents: node b is not Ready", "mounts: unknown: node b is not Ready")
        .anyMatch(line -> line.startsWith("mounts: claim team/lost, pod lost on node a: "));
    assertThat(calls()).isEmpty();
  }

  @Test
  void aRunningPodWhoseMountIsOnNoRecordIsNotClean() {
    running("known", "a");
    patch(ApiResource.VOLUME, claimWithPod("web", "a").name(), "{'status':{'phase':'Bound'}}");
    String gap = "claim team/web, pod web on node a: the agent has no record of its mount";
    assertThat(doctor()).as("before it starts").noneMatch(line -> line.contains(gap));

    patch(ApiResource.POD, "web", RUNNING.formatted("2030-01-01T10:00:00Z"));

    assertThat(claims().gaps()).singleElement().asString().startsWith(gap);
    assertThat(doctor()).anyMatch(line -> line.startsWith("mounts: unknown: " + gap));
    assertThat(view(view -> view.mounts(false)).items())
        .map(mount -> mount.pod().orElseThrow().name() + " " + mount.health())
        .containsExactly("known ok", "web unknown");

    patch(ApiResource.POD, "web", "{'status':{'phase':'Succeeded'}}");
    assertThat(claims().gaps()).isEmpty();
    assertThat(doctor()).noneMatch(line -> line.contains(gap));
  }

  @Test
  void aContainerThatOutlivedItsMountFailsUntilItRestarts() {
    running("web", "a");
    warn(
        ApiResource.CLAIM,
        "web",
        "MountRepaired",
        "On node a, it is mounted again. These pods must restart to see the new mount: web-2.");
    assertThat(lastStep("web")).isEqualTo("mount: ok: pod web on node a: it answers");

    warn(
        ApiResource.CLAIM,
        "web",
        "MountRepaired",
        "On node a, it is mounted again. These pods must restart to see the new mount: api, web.");
    assertThat(lastStep("web")).startsWith("mount: failing: ").contains("repaired");

    patch(ApiResource.POD, "web", RUNNING.formatted("2030-01-01T12:00:00Z"));
    assertThat(lastStep("web")).startsWith("mount: ok");
  }

  @Test
  void anExplanationEndsAtTheStepThatFails() {
    claim("new", LOCAL);
    assertThat(lastStep("new")).isEqualTo("provisioning: unused: it waits for its first pod");
    warn(ApiResource.CLAIM, "new", "ProvisioningFailed", "the pool is full");
    assertThat(explain("new"))
        .noneMatch(line -> line.contains("can provision it"))
        .startsWith("claim team/new is Pending", "provisioning: failing: the pool is full")
        .endsWith("event at 2030-01-01T11:00:00Z: Warning ProvisioningFailed: the pool is full");
    claim("huge", LOCAL);
    warn(ApiResource.CLAIM, "huge", "NoRoom", "it fits nowhere");
    assertThat(lastStep("huge")).isEqualTo("provisioning: failing: it fits nowhere");
    assertThat(explain("huge")).noneMatch(line -> line.contains("can provision it"));

    String volume = claimWithPod("db", "a").name();
    warn(ApiResource.POD, "db", "FailedMount", "MountVolume.SetUp failed for volume \"settings\"");
    assertThat(lastStep("db")).startsWith("mount: waiting");
    warn(ApiResource.POD, "db", "FailedMount", "failed for volume \"" + volume + "\": wrong key");
    assertThat(lastStep("db")).startsWith("mount: failing: pod db on node a").endsWith("wrong key");

    patch(ApiResource.CSI_DRIVER, LOCAL, "{'spec':{'attachRequired':true}}");
    assertThat(lastStep("db")).isEqualTo("attachment: waiting: it is not attached to node a yet");
    create(
        ApiResource.ATTACHMENT,
        "one",
        "{'spec':{'nodeName':'a','source':{'persistentVolumeName':'%s'}},'status':{'attachError':{'message':'no route'}}}"
            .formatted(volume));
    assertThat(lastStep("db")).isEqualTo("attachment: failing: node a: no route");

    admin.delete(ApiResource.VOLUME, "", volume);
    assertThat(lastStep("db")).startsWith("provisioning: failing").endsWith("no longer exists");
  }

  @Test
  void aClaimWithNoRoomNamesTheReleasedVolumesOfItsClass() {
    String old = claimWithPod("old", "a").name();
    release("old", old);
    claim("new", LOCAL);
    storageClass("other", "{'provisioner':'%s'}".formatted(LOCAL));
    claim("elsewhere", "other");
    patch(ApiResource.VOLUME, old, "{'spec':{'storageClassName':'%s'}}".formatted(LOCAL));
    for (String claim : List.of("new", "elsewhere")) {
      warn(ApiResource.CLAIM, claim, "NoRoom", "the largest room on offer is 1Ki");
    }

    assertThat(lastStep("new")).endsWith("still take room: " + old + " (1Mi, from team/old)");
    assertThat(explain("elsewhere"))
        .anyMatch(line -> line.contains("released by team/old"))
        .noneMatch(line -> line.contains("take room") || line.contains("clear spec.claimRef"));
  }

  @Test
  void aPluginThatOnlyTheClusterHasIsAGapAndTheControllersVerdictCounts() {
    storageClass("custom", "{'provisioner':'custom.davit.io'}");
    claim("data", "custom");

    assertThat(explain("data"))
        .contains(
            "class custom is not checked, since this machine lacks the plugin of custom.davit.io");
    assertThat(doctor())
        .filteredOn(line -> line.startsWith("back ends"))
        .singleElement()
        .asString()
        .startsWith("back ends: unknown: class custom is not checked: this machine lacks");

    warn(ApiResource.CLASS, "custom", "BackEndUnreachable", "it is down");
    assertThat(doctor())
        .contains("back ends: class custom, as the controller last reported: it is down");
  }

  @Test
  void aMaskedAnnotationStillNamesItsSecret() {
    storageClass(
        "own-secret",
        """
        {'provisioner':'%s','parameters':{'csi.storage.k8s.io/secret-namespace':'${pvc.namespace}',
          'csi.storage.k8s.io/secret-name':'${pvc.annotations[\\u0027key\\u0027]}'}}
        """
            .formatted(LOCAL));
    claim(
        "named",
        "own-secret",
        claim -> claim.withObject("/metadata/annotations").put("key", "mine"));
    claim("unnamed", "own-secret");

    assertThat(claims().items()).map(ClaimHealth::health).containsExactly(Health.WAITING, FAILING);
  }

  @Test
  void snapshotsAreListedAndTheLackOfTheirKindIsNoEmptyList() {
    create(
        ApiResource.SNAPSHOT, "monday", "{'spec':{'source':{'persistentVolumeClaimName':'db'}}}");
    Function<ClusterView, List<SnapshotInfo>> list =
        view -> view.objects().snapshots().list("team").toList();

    server.hasSnapshotKinds = false;
    assertThatThrownBy(() -> view(list)).hasMessageContaining("has no kind VolumeSnapshot");

    server.hasSnapshotKinds = true;
    assertThat(view(list))
        .map(SnapshotInfo::claim)
        .containsExactly(Optional.of(ObjectRef.of("team", "db")));
  }

  @Test
  void eachMissingRightIsNamedAndNeverReadsAsHealthy() {
    running("web", "a");
    assertThat(claims().items()).map(ClaimHealth::health).containsExactly(OK);

    for (String plural : List.of("pods", "persistentvolumes", "nodes.*", "events")) {
      server.refuse("GET " + plural, 403, Integer.MAX_VALUE);
      ClusterView.Survey<ClaimHealth> claims = claims();
      assertThat(claims.gaps()).as(plural).singleElement().asString().contains("forbidden");
      assertThat(claims.items()).as(plural).map(ClaimHealth::health).containsExactly(UNKNOWN);
      server.heal();
    }
    server.barred = "nodecalls";
    assertThat(claims().gaps())
        .singleElement()
        .asString()
        .contains("the right to create nodecalls.davit.io");

    server.refuse("GET persistentvolumeclaims", 403, Integer.MAX_VALUE);
    assertThatThrownBy(this::claims).hasMessageContaining("cannot list PersistentVolumeClaim");
    assertThat(doctor()).anyMatch(line -> line.startsWith("claims: unknown: cannot list"));
  }

  @Test
  void theDoctorFindsEachPartAtFault() {
    running("web", "a");
    admin.create(ApiResource.LEASE, ApiResource.LEASE.object("davit", WellKnownNames.LEASE));
    lease(Instant.now(), 3600);
    assertThat(doctor()).isEmpty();
    assertThat(view(ClusterView::checks))
        .map(check -> check.name() + ": " + check.lookedAt())
        .contains(
            "drivers: local.davit.io",
            "back ends: class local.davit.io",
            "claims: 1 claim, 1 volume",
            "mounts: 1 mount");

    lease(Instant.EPOCH, 1);
    admin.delete(ApiResource.CSI_DRIVER, "", LOCAL);
    storageClass(
        "away",
        "{'provisioner':'%s','parameters':{'path':'%s'}}"
            .formatted(LOCAL, homes.resolve("absent")));
    claim(
        "old",
        "missing",
        claim ->
            claim.withObjectProperty("metadata").put("creationTimestamp", "2020-01-01T00:00:00Z"));
    claim("young", "missing");
    ObjectNode intent =
        new StoredIntent(
                VolumeSpec.builder("pvc-1", LOCAL).claim(ObjectRef.of("team", "old")).build(),
                "",
                Json.object(),
                Map.of(),
                false)
            .toConfigMap("davit");
    intent.withObjectProperty("metadata").put("creationTimestamp", "2020-01-01T00:00:00Z");
    admin.create(ApiResource.CONFIG_MAP, intent);

    assertThat(doctor())
        .map(line -> line.replaceFirst("^([^:]*: [^:,]*).*", "$1"))
        .containsExactly(
            "leader: no controller leads",
            "drivers: driver local.davit.io is in use",
            "back ends: class away",
            "back ends: class away",
            "claims: claim team/old",
            "intents: the volume of claim team/old has been unfinished since 2020-01-01T00");
  }

  @Test
  void aBundleReadsNoSecretAndShowsNone() {
    storageClass(
        "keyed",
        """
        {'provisioner':'%s','parameters':{'key':'canary-inline','kye':'canary-misspelt'},'mountOptions':['password=canary-option'],
         'metadata':{'name':'keyed','annotations':{'kubectl.kubernetes.io/last-applied-configuration':'canary-applied','tool/copy':'canary-copy'}}}
        """
            .formatted(ShelfPlugin.DRIVER));
    claim("data", "keyed");
    warn(
        ApiResource.CLAIM, "data", "ProvisioningFailed", "refused canary-inline and canary-option");
    admin.create(
        ApiResource.POD,
        ApiResource.POD
            .object("davit", "controller")
            .setAll(
                json(
                    "{'spec':{'containers':[{'env':[{'name':'LOGIN','value':'canary-variable'}]}]}}")));
    server.refuse("GET nodes", 403, Integer.MAX_VALUE);

    Map<String, String> files =
        view(view -> view.bundle(Map.of("doctor.txt", "tried canary-misspelt")));

    assertThat(files.toString()).doesNotContain("canary");
    assertThat(files.get("objects/storageclass.jsonl")).contains("keyed", "\"kye\":\"[hidden]\"");
    assertThat(files.get("objects/event.jsonl")).contains("refused [hidden] and [hidden]");
    assertThat(files.get("objects/pod-controller.jsonl")).contains("LOGIN");
    assertThat(files.get("missing.txt")).contains("cannot list Node");
    assertThat(server.requests(".*secrets.*")).isEmpty();
  }
}
