package io.davit.lab.migration;

import static io.davit.lab.migration.Stranded.API;
import static io.davit.lab.migration.Stranded.soon;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.Davit;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterStore;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.migration.KubernetesMigrationApi;
import io.davit.core.internal.migration.MigrationApi;
import io.davit.core.internal.migration.MigrationOptions;
import io.davit.core.internal.migration.Migrator;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.kubernetes.MigrationReport;
import io.davit.lab.migration.Stranded.Pair;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.standin.heketi.HeketiStandIn;
import io.davit.standin.heketi.HeketiVolume;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/**
 * Stops a run after each of its writes, beside the real controller manager and Davit's controller.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class Interruptions {
  private static final String CLASS = "interrupted";
  private static final Set<String> WRITES = Set.of("create", "update", "delete");

  private final HeketiStandIn heketi = HeketiStandIn.builder().start();
  private final MigrationApi cluster = new KubernetesMigrationApi(Cluster.CLIENT);
  private final Davit runtime =
      Davit.builder()
          .home(Archive.labState("interrupted"))
          .plugins(Archive.PLUGINS)
          .installation(API.installation())
          .store(new ClusterStore(API))
          .build();

  private static final class Crash extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  /** One case, given a new volume and a number of writes; returns whether the run was stopped. */
  private interface Case {
    boolean test(Pair pair, int writes);
  }

  @BeforeAll
  void start() {
    Stranded.addClass(CLASS, heketi);
    Stranded.startController();
  }

  /** Deleting the claims shows that a reclaimer was ready to act all along. */
  @AfterAll
  void reclaimEverything() {
    try (heketi;
        runtime) {
      API.list(ApiResource.CLAIM, CLASS)
          .forEach(claim -> API.delete(ApiResource.CLAIM, CLASS, Meta.name(claim)));
      for (ObjectNode volume : API.list(ApiResource.VOLUME, "")) {
        VolumeObject view = new VolumeObject(volume);
        if (view.className().equals(CLASS)
            && view.reclaimPolicy().equals("Delete")
            && (view.spec().has("csi") || API.minorVersion() < 26)) {
          soon(view.name() + " to be reclaimed")
              .until(() -> API.find(ApiResource.VOLUME, "", view.name()).isEmpty());
          assertThat(heketi.volumes())
              .extracting(HeketiVolume::id)
              .doesNotContain(Meta.annotation(volume, "gluster.kubernetes.io/heketi-volume-id"));
        }
      }
      for (ObjectNode volume : API.list(ApiResource.VOLUME, "")) {
        if (new VolumeObject(volume).className().equals(CLASS)) {
          ObjectNode retained =
              API.patch(
                  ApiResource.VOLUME,
                  volume,
                  Stranded.json("{'spec': {'persistentVolumeReclaimPolicy': 'Retain'}}"));
          API.delete(ApiResource.VOLUME, "", Meta.name(retained));
          soon("the volume to go")
              .until(() -> API.find(ApiResource.VOLUME, "", Meta.name(volume)).isEmpty());
        }
      }
      API.delete(ApiResource.CLASS, "", CLASS);
    }
  }

  @Test
  void aRerunFinishes() {
    afterEachWrite(
        "rerun",
        (pair, writes) -> {
          boolean stopped = stop(pair, false, writes);
          finish(pair, false);
          assertBound(pair, "csi");
          return stopped;
        });
  }

  @Test
  void aRollbackRestores() {
    afterEachWrite(
        "undo",
        (pair, writes) -> {
          JsonNode before = pair.volume().spec();
          boolean stopped = stop(pair, false, writes);
          finish(pair, true);
          assertBound(pair, "glusterfs");
          assertThat(pair.volume().spec()).isEqualTo(before);
          return stopped;
        });
  }

  @Test
  void aStoppedRollbackFinishes() {
    afterEachWrite(
        "back",
        (pair, writes) -> {
          finish(pair, false);
          boolean stopped = stop(pair, true, writes);
          finish(pair, true);
          assertBound(pair, "glusterfs");
          return stopped;
        });
  }

  @Test
  void aClaimDeletedMeanwhileLeavesItsData() {
    List<Pair> retained = new ArrayList<>();
    afterEachWrite(
        "drop",
        (pair, writes) -> {
          boolean stopped = stop(pair, false, writes);
          if (!pair.hasVolume() || pair.volume().reclaimPolicy().equals("Retain")) {
            pair.release();
            finish(pair, false);
            soon("the release").until(() -> pair.volume().phase().equals("Released"));
            assertThat(pair.volume().reclaimPolicy()).isEqualTo("Retain");
            assertThat(pair.volume().annotation("davit.io/former-reclaim-policy"))
                .contains("Delete");
            retained.add(pair);
          }
          return stopped;
        });
    assertThat(retained).hasSizeGreaterThanOrEqualTo(6);
  }

  /** Goes on until a run ends before it is stopped, so a new step needs no change here. */
  private void afterEachWrite(String stem, Case testCase) {
    heketi.clearRequests();
    int writes = 1;
    while (testCase.test(
        Stranded.carryOver(CLASS, heketi, stem + writes + "-", 1).get(0), writes)) {
      writes++;
    }
    assertThat(writes).isGreaterThan(7);
    assertThat(heketi.count("(DELETE|POST) .*")).isZero();
  }

  private static void assertBound(Pair pair, String source) {
    VolumeObject volume = pair.volume();
    assertThat(volume.sourceFields()).containsExactly(source);
    assertThat(volume.reclaimPolicy()).isEqualTo("Delete");
    assertThat(volume.isBeingDeleted()).isFalse();
    assertThat(volume.claimUid()).isEqualTo(pair.claim().uid());
    assertThat(pair.claim().volumeName()).contains(pair.volumeName());
    soon("the claim to be Bound").until(() -> pair.claim().phase().equals("Bound"));
  }

  private void finish(Pair pair, boolean rollback) {
    MigrationReport report = carryOut(cluster, pair, rollback);
    assertThat(report.isComplete()).as(report::toString).isTrue();
  }

  private boolean stop(Pair pair, boolean rollback, int writes) {
    AtomicInteger left = new AtomicInteger(writes);
    Object doomed =
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {MigrationApi.class},
            (proxy, method, arguments) -> {
              Object result;
              try {
                result = method.invoke(cluster, arguments);
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
              if (WRITES.contains(method.getName()) && left.decrementAndGet() == 0) {
                throw new Crash();
              }
              return result;
            });
    try {
      carryOut((MigrationApi) doomed, pair, rollback);
      return false;
    } catch (Crash expected) {
      return true;
    }
  }

  private MigrationReport carryOut(MigrationApi api, Pair pair, boolean rollback) {
    MigrationOptions options =
        new MigrationOptions(Set.of(), Set.of(), Set.of(pair.volumeName()), true, false, false);
    Migrator migration = new Migrator(api, runtime, Stranded.OWN, options, Duration.ofMinutes(1));
    return (rollback ? migration.planRollback() : migration.plan()).apply();
  }
}
