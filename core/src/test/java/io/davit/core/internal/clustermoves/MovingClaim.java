package io.davit.core.internal.clustermoves;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.FileFeature;
import io.davit.api.ObjectRef;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.StoragePlugin;
import io.davit.api.VolumeRequest;
import io.davit.core.Davit;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.moves.MoveInfo;
import io.davit.core.moves.MoveListener;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MoveProgress;
import io.davit.core.moves.MoveRequest;
import io.davit.core.moves.RollbackOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/** A cluster in memory, where an application writes to the claim shop/data of the class slow. */
public abstract class MovingClaim {
  static final String OWN = "davit-system";
  static final ObjectRef CLAIM = ObjectRef.of("shop", "data");
  static final MoveRequest EVICTING = to("fast").build();
  static final RollbackOptions FORCED = RollbackOptions.defaults().withForce(true).withEvict(true);

  private static Davit runtime;

  final List<String> lines = new ArrayList<>();
  final List<MoveProgress> steps = new ArrayList<>();
  MemoryCluster cluster = new MemoryCluster();
  MoverSettings settings = new MoverSettings(OWN, Optional.empty(), Optional.empty(), false);
  MoveRequest request = EVICTING;
  String claimUid = "";
  ObjectNode original = Json.object();

  final MoveListener listener =
      new MoveListener() {
        @Override
        public void changed(String line) {
          lines.add(line);
        }

        @Override
        public void notice(String line) {
          lines.add(line);
        }

        @Override
        public void progress(MoveProgress progress) {
          steps.add(progress);
        }
      };

  /** How the cluster behaves, and which path the move takes through it. */
  enum Setting {
    PLAIN,
    /** Kubernetes acts only when the move waits. */
    LAGGING,
    /** A raw volume, and a class that waits for a consumer and has the policy Retain. */
    RAW_TO_DELAYED_RETAIN,
    /** Both classes tie their volumes to a node, and the claim leaves its own. */
    BETWEEN_NODES
  }

  /** A back end for one node, which keeps no owners. */
  public static final class PlainPlugin implements StoragePlugin, Provisioner {
    @Override
    public PluginInfo info() {
      return PluginInfo.builder("plain").cannotKeep(FileFeature.OWNERS).build();
    }

    @Override
    public ProvisionResult provision(ProvisionRequest request) {
      throw new AssertionError("a move provisions through a claim");
    }

    @Override
    public void delete(VolumeRequest request) {
      throw new AssertionError("a move deletes through a reclaim policy");
    }

    @Override
    public void abandon(ProvisionRequest request) {
      throw new AssertionError("a move deletes through a reclaim policy");
    }
  }

  @BeforeAll
  static void startRuntime(@TempDir Path home) {
    runtime = Davit.builder().home(home).plugin(PlainPlugin.class).installation("test").build();
  }

  @AfterAll
  static void stopRuntime() {
    runtime.close();
  }

  static MoveRequest.Builder to(String className) {
    return MoveRequest.to(className).evict(true).timeout(Duration.ofMinutes(1));
  }

  static ObjectNode json(String text) {
    return Json.parse(text.replace('\'', '"'));
  }

  void begin(Setting setting) {
    boolean raw = setting == Setting.RAW_TO_DELAYED_RETAIN;
    begin(
        spec -> spec.put("volumeMode", raw ? "Block" : "Filesystem"),
        fast -> {
          if (raw) {
            fast.put("volumeBindingMode", "WaitForFirstConsumer").put("reclaimPolicy", "Retain");
          }
        });
    cluster.eager = setting != Setting.LAGGING;
    if (setting == Setting.BETWEEN_NODES) {
      spreadOverNodes("other");
      request = to("fast").fromNode(MemoryNode.NAME).build();
    }
  }

  /** Adds nodes, and ties the claim's volume and those to come to one. */
  void spreadOverNodes(String... others) {
    Stream.concat(Stream.of(MemoryNode.NAME), Stream.of(others))
        .map(
            name ->
                json(
                    """
                    {'metadata': {'name': '%s', 'labels': {'example.com/host': 'id-%<s'}},
                     'status': {'conditions': [{'type': 'Ready', 'status': 'True'}]}}"""
                        .formatted(name)))
        .forEach(node -> cluster.add(ApiResource.NODE, node));
    for (String name : List.of("slow", "fast")) {
      cluster.edit(
          ApiResource.CLASS, name, one -> one.putObject("parameters").put("onOneNode", "yes"));
    }
    editVolume(volume -> MemoryControllers.tie(volume, MemoryNode.NAME));
    original = volume().json().deepCopy();
  }

  void begin(Consumer<ObjectNode> claimSpec, Consumer<ObjectNode> fastClass) {
    cluster = new MemoryCluster();
    request = EVICTING;
    lines.clear();
    addClass("slow", "slow.example.com", slow -> slow.put("allowVolumeExpansion", true));
    addClass("fast", "fast.example.com", fastClass);
    cluster.add(
        ApiResource.DEPLOYMENT,
        json(
            """
            {'metadata': {'namespace': 'davit-system', 'name': 'davit-controller',
                          'labels': {'app.kubernetes.io/name': 'davit'}},
             'spec': {'template': {'spec': {'containers': [
               {'name': 'controller', 'image': 'davit:test', 'imagePullPolicy': 'Never'}]}}}}"""));
    ObjectNode claim = ApiResource.CLAIM.object("shop", "data");
    ObjectNode spec =
        json(
            """
            {'storageClassName': 'slow', 'accessModes': ['ReadWriteOnce'],
             'resources': {'requests': {'storage': '1Gi'}}}""");
    claimSpec.accept(spec);
    claimUid = Meta.uid(cluster.add(ApiResource.CLAIM, claim.set("spec", spec)));
    cluster.settle();
    original = volume().json().deepCopy();
  }

  void addClass(String name, String provisioner, Consumer<ObjectNode> change) {
    ObjectNode object = ApiResource.CLASS.object("", name).put("provisioner", provisioner);
    change.accept(object);
    cluster.add(ApiResource.CLASS, object);
  }

  ClusterMover mover() {
    return new ClusterMover(cluster, runtime, settings);
  }

  MoveInfo apply() {
    return mover().apply(CLAIM, request, listener).orElseThrow();
  }

  void finish() {
    mover().finish(CLAIM, listener);
  }

  void rollBack() {
    mover().rollBack(CLAIM, FORCED, listener);
  }

  Optional<MovePhase> phase() {
    return cluster.all(ApiResource.CONFIG_MAP).stream()
        .map(entry -> ClusterJournal.read(entry).phase())
        .findFirst();
  }

  /** Runs something once, at the move's first wait in a phase. */
  void whenWaitingIn(MovePhase phase, Runnable action) {
    cluster.onSleep =
        () -> {
          if (phase().equals(Optional.of(phase))) {
            cluster.onSleep = () -> {};
            action.run();
          }
        };
  }

  ClaimObject claim() {
    return new ClaimObject(cluster.get(ApiResource.CLAIM, "shop/data").orElseThrow());
  }

  VolumeObject volume() {
    return new VolumeObject(
        cluster.get(ApiResource.VOLUME, claim().volumeName().orElseThrow()).orElseThrow());
  }

  void editVolume(Consumer<ObjectNode> change) {
    cluster.edit(ApiResource.VOLUME, volume().name(), change);
  }

  void deleteClaim() {
    cluster.node.replicated = false;
    cluster.get(ApiResource.POD, "shop/db-0").ifPresent(p -> cluster.remove(ApiResource.POD, p));
    cluster.remove(ApiResource.CLAIM, cluster.get(ApiResource.CLAIM, "shop/data").orElseThrow());
  }

  /** Returns the classes of the volumes whose data exists. */
  List<String> disks() {
    return cluster.controllers.disks.keySet().stream()
        .map(key -> key.replaceAll(":.*", ""))
        .toList();
  }

  /** Checks that the application runs on a volume of this class, and that no gate is left. */
  void assertRunsOn(String className) {
    cluster.settle();
    assertThat(cluster.harm).isEmpty();
    assertThat(claim().uid()).isEqualTo(claimUid);
    assertThat(claim().phase()).isEqualTo("Bound");
    assertThat(claim().annotations()).isEmpty();
    assertThat(volume().className()).isEqualTo(className);
    assertThat(volume().reclaimPolicy())
        .isEqualTo(
            new ClassObject(cluster.get(ApiResource.CLASS, className).orElseThrow())
                .reclaimPolicy());
    assertThat(cluster.node.applicationHas(volume().handle())).isTrue();
  }

  void assertNoWriteIsLost() {
    assertThat(cluster.controllers.disks.get(volume().handle()))
        .isNotEmpty()
        .isEqualTo(cluster.node.acknowledged);
  }

  /** Checks that all that is left is the application and the data of these classes. */
  void assertNothingLeftBut(String... classNames) {
    cluster.settle();
    assertThat(cluster.harm).isEmpty();
    assertThat(disks()).containsExactlyInAnyOrder(classNames);
    assertThat(cluster.all(ApiResource.VOLUME))
        .hasSize(classNames.length)
        .allSatisfy(
            volume ->
                assertThat(new VolumeObject(volume).annotations().keySet())
                    .noneMatch(key -> key.startsWith("davit.io/")));
    for (ApiResource kind :
        List.of(
            ApiResource.CONFIG_MAP,
            ApiResource.JOB,
            ApiResource.CLAIM,
            ApiResource.POD,
            ApiResource.SECRET)) {
      assertThat(cluster.all(kind).stream().map(Meta::name)).isSubsetOf("data", "db-0");
    }
  }

  void assertEndedOn(String className) {
    assertRunsOn(className);
    assertNoWriteIsLost();
    assertNothingLeftBut(className);
  }

  /** Calls a case with 1, 2 and on, up to the number of writes that an undisturbed run makes. */
  void forEachWrite(Runnable setUp, Runnable run, IntConsumer testCase) {
    setUp.run();
    int before = cluster.writes.size();
    run.run();
    int writes = cluster.writes.size() - before;
    assertThat(writes).isGreaterThanOrEqualTo(3);
    for (int count = 1; count <= writes; count++) {
      setUp.run();
      try {
        testCase.accept(count);
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError(
            "at write %d after %d: %s%n%s".formatted(count, before, e, cluster.writes), e);
      }
    }
  }
}
