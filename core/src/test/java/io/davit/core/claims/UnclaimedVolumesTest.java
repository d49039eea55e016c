package io.davit.core.claims;

import static io.davit.core.Failures.assertFails;
import static io.davit.core.claims.Attachments.Sharing.EXCLUSIVE;
import static io.davit.core.claims.Attachments.Sharing.SHARED;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.AttachRequest;
import io.davit.api.Attacher;
import io.davit.api.ErrorKind;
import io.davit.api.ExpandRequest;
import io.davit.api.Expander;
import io.davit.api.Expansion;
import io.davit.api.GroupIdRange;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Request;
import io.davit.api.SecretData;
import io.davit.api.Sizes;
import io.davit.api.StoragePlugin;
import io.davit.api.Volume;
import io.davit.api.VolumeRequest;
import io.davit.core.Davit;
import io.davit.core.GuiceModules;
import io.davit.core.NodeId;
import io.davit.core.VolumeSpec;
import jakarta.inject.Inject;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Calls the catalog as a CSI server of someone else's would. */
class UnclaimedVolumesTest {
  private static final NodeId ONE = NodeId.of("one", "iqn.1");
  private static final NodeId TWO = NodeId.of("two", "iqn.2");

  private final BackEnd backEnd = new BackEnd();
  private @TempDir Path home;
  private Claims claims;
  private UnclaimedVolumes volumes;

  static final class BackEnd {
    final List<String> calls = new CopyOnWriteArrayList<>();
    volatile Optional<ErrorKind> attachFault = Optional.empty();
  }

  /** Notes each call, with the key that it was given. */
  public static final class DiskPlugin implements StoragePlugin, Provisioner, Expander, Attacher {
    private static final Parameter<String> SERVER = Parameter.text("server").withDefault("main");

    private final BackEnd backEnd;

    @Inject
    DiskPlugin(BackEnd backEnd) {
      this.backEnd = backEnd;
    }

    @Override
    public PluginInfo info() {
      return PluginInfo.builder("disk").parameters(SERVER).build();
    }

    @Override
    public Optional<GroupIdRange> groupIds(Parameters parameters) {
      return Optional.of(GroupIdRange.of(2000, 2999));
    }

    @Override
    public ProvisionResult provision(ProvisionRequest request) {
      note("provision", request);
      return ProvisionResult.builder("v1:" + request.name(), request.sizeBytes())
          .attribute("server", request.parameters().get(SERVER))
          .attribute("claim", request.claim().map(Object::toString).orElse("none"))
          .build();
    }

    @Override
    public void abandon(ProvisionRequest request) {
      note("abandon", request);
    }

    @Override
    public void delete(VolumeRequest request) {
      note("delete", request);
    }

    @Override
    public Expansion expand(ExpandRequest request) {
      note("expand", request);
      return Expansion.complete(request.sizeBytes());
    }

    @Override
    public String nodeIdentity() {
      return "iqn.0";
    }

    @Override
    public Map<String, String> attach(AttachRequest request) {
      note("attach", request);
      if (backEnd.attachFault.isPresent()) {
        throw backEnd.attachFault.get().error("planted fault");
      }
      return Map.of("ticket", request.nodeName());
    }

    @Override
    public void detach(AttachRequest request) {
      note("detach", request);
    }

    private void note(String step, Request request) {
      backEnd.calls.add(
          step + request.secret().map(data -> " " + data.get("key").reveal()).orElse(""));
    }
  }

  @BeforeEach
  void open() {
    claims =
        Claims.open(
            GuiceModules.install(
                Davit.builder().home(home).plugin(DiskPlugin.class),
                binder -> binder.bind(BackEnd.class).toInstance(backEnd)));
    volumes = claims.unclaimed();
  }

  @AfterEach
  void close() {
    claims.close();
  }

  @Test
  void aVolumeIsMadeOnceAndFoundAfterARestart() {
    Volume made = volumes.provision(spec("db").build());
    close();
    open();

    assertThat(volumes.provision(spec("db").build()).handle()).isEqualTo(made.handle());
    assertFails(ErrorKind.ALREADY_EXISTS, () -> volumes.provision(spec("db").size("5Gi").build()));
    assertThat(volumes.expand("db", 2 * Sizes.GIB).sizeBytes()).isEqualTo(2 * Sizes.GIB);
    assertThat(volumes.find("disk", "v1:db").map(Volume::sizeBytes)).contains(2 * Sizes.GIB);
    assertThat(volumes.find("disk.davit.io", "v1:db").map(Volume::name)).contains("db");
    assertThat(claims.list()).isEmpty();

    volumes.delete("db");
    volumes.delete("db");
    assertThat(volumes.find("disk", "v1:db")).isEmpty();
    assertThat(backEnd.calls).containsExactly("provision", "expand", "delete");
  }

  @Test
  void volumesAreListedInPages() {
    List.of("c", "a", "b").forEach(name -> volumes.provision(spec(name).build()));

    assertThat(volumes.list("disk", "", 2)).map(Volume::name).containsExactly("a", "b");
    assertThat(volumes.list("disk", "b", 2)).map(Volume::name).containsExactly("c");
    assertThat(volumes.list("local", "", 2)).isEmpty();
  }

  @Test
  void aMistakeIsNamedAndNeverReadsAsNoVolumes() {
    assertFails(ErrorKind.INVALID, () -> volumes.list("disk", "", 0)).hasMessageContaining("limit");
    assertFails(ErrorKind.UNAVAILABLE, () -> volumes.list("dsik", "", 1))
        .hasMessageContaining("dsik");
    assertFails(ErrorKind.UNAVAILABLE, () -> volumes.find("dsik", "v1:a"))
        .hasMessageContaining("dsik");
    assertFails(ErrorKind.NOT_FOUND, () -> volumes.expand("db", Sizes.GIB))
        .hasMessageContaining("db");
  }

  @Test
  void equalParametersShareGroupIdsWhateverClaimTheSidecarNames() {
    Volume first = volumes.provision(forClaim("a").build());
    Volume second = volumes.provision(forClaim("b").build());
    Volume elsewhere = volumes.provision(forClaim("c").parameter("server", "other").build());

    assertThat(List.of(first, second, elsewhere))
        .map(volume -> volume.annotations().get(Volume.GROUP_ID_ANNOTATION))
        .containsExactly("2000", "2001", "2000");
    assertThat(first.attribute("claim")).contains("shop/a");
  }

  @Test
  void aDescriptionGetsItsRecordUnlessItPointsToOtherData() {
    volumes.provision(spec("db").build());

    assertThat(volumes.recordOf(described("v1:db", "main")).map(Volume::name)).contains("db");
    assertThat(volumes.recordOf(described("v1:other", "main"))).isEmpty();
    assertFails(ErrorKind.ALREADY_EXISTS, () -> volumes.recordOf(described("v1:db", "elsewhere")))
        .hasMessageContainingAll("v1:db", "\"server\"");
  }

  @Test
  void anAttachedVolumeKeepsOtherNodesOutAndIsNotDeleted() {
    Volume volume = volumes.provision(spec("db").build());
    Attachments attachments = volumes.attachments();

    assertThat(attachments.attach(volume, ONE, false, EXCLUSIVE)).containsEntry("ticket", "one");
    assertFails(ErrorKind.IN_USE, () -> attachments.attach(volume, TWO, false, SHARED));
    assertFails(ErrorKind.ALREADY_EXISTS, () -> attachments.attach(volume, ONE, true, EXCLUSIVE));
    assertFails(ErrorKind.IN_USE, () -> volumes.delete("db")).hasMessageContaining("one");
    assertThat(attachments.nodesOf(volume)).containsExactly(ONE);

    attachments.detach(volume, ONE);
    volumes.delete("db");
    assertThat(backEnd.calls).containsExactly("provision", "attach", "detach", "delete");
  }

  @Test
  void nodesThatAllShareAVolumeAreAllLetIn() {
    Volume volume = volumes.provision(spec("db").build());

    volumes.attachments().attach(volume, ONE, true, SHARED);
    volumes.attachments().attach(volume, TWO, true, SHARED);

    assertThat(volumes.attachments().nodesOf(volume)).containsExactly(ONE, TWO);
  }

  @Test
  void ofNodesThatRaceForAVolumeOneIsLetIn() throws InterruptedException {
    Volume volume = volumes.provision(spec("db").build());
    List<Callable<Object>> attaches =
        IntStream.range(0, 8)
            .mapToObj(i -> NodeId.of("node" + i, "iqn." + i))
            .<Callable<Object>>map(
                node -> () -> volumes.attachments().attach(volume, node, false, EXCLUSIVE))
            .toList();
    ExecutorService threads = Executors.newFixedThreadPool(attaches.size());
    try {
      threads.invokeAll(attaches);
    } finally {
      threads.shutdown();
    }

    assertThat(backEnd.calls).containsExactly("provision", "attach");
    assertThat(volumes.attachments().nodesOf(volume)).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({"DENIED, 0", "OUTCOME_UNKNOWN, 1"})
  void aFailedAttachStaysOnRecordOnlyIfItMayStillHappen(ErrorKind kind, int nodes) {
    Volume volume = volumes.provision(spec("db").build());
    backEnd.attachFault = Optional.of(kind);

    assertFails(kind, () -> volumes.attachments().attach(volume, ONE, false, EXCLUSIVE));

    assertThat(volumes.attachments().nodesOf(volume)).hasSize(nodes);
  }

  @Test
  void aViewsSecretReachesEachOfItsCalls() {
    UnclaimedVolumes view = volumes.withSecret(SecretData.ofText(Map.of("key", "k")));

    Volume volume = view.provision(spec("db").build());
    view.attachments().attach(volume, ONE, false, EXCLUSIVE);
    view.attachments().detach(volume, ONE);
    view.expand("db", 2 * Sizes.GIB);
    volumes.delete("db");

    assertThat(backEnd.calls)
        .containsExactly("provision k", "attach k", "detach k", "expand k", "delete");
  }

  private static VolumeSpec.Builder spec(String name) {
    return VolumeSpec.builder(name, "disk");
  }

  private static VolumeSpec.Builder forClaim(String name) {
    return spec(name)
        .parameter("csi.storage.k8s.io/pvc/namespace", "shop")
        .parameter("csi.storage.k8s.io/pvc/name", name);
  }

  private static Volume described(String handle, String server) {
    return Volume.builder("disk.davit.io").handle(handle).attribute("server", server).build();
  }
}
