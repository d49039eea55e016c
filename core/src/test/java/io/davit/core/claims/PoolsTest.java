package io.davit.core.claims;

import static io.davit.api.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.google.common.util.concurrent.Uninterruptibles;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Pool;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.Failures;
import io.davit.core.PuppetPlugin;
import io.davit.core.internal.volumes.ThinPool;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PoolsTest {
  private static final ObjectRef BIG = ObjectRef.of("default", "big");

  private final ThinPool.BackEnd backEnd = new ThinPool.BackEnd();
  private Claims claims;

  @BeforeEach
  void open(@TempDir Path home) {
    claims =
        Claims.open(new PuppetPlugin.Script().install(backEnd.install(Davit.builder().home(home))));
  }

  @AfterEach
  void close() {
    claims.close();
  }

  private void addClass(String name, String provisioner, String parameters) {
    claims.apply(
        Manifests.parse(
            "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: %s, parameters: {%s}}"
                .formatted(name, provisioner, parameters)));
  }

  private ClaimResult claim(String name, String size) {
    return claims
        .apply(
            Manifests.parse(
                "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s}, spec: {storageClassName: a, accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}}}"
                    .formatted(name, size)))
        .get(0);
  }

  @Test
  void classesShareARowAndOneThatFailsHasItsOwn() {
    addClass("a", "thin", "");
    addClass("b", "thin.davit.io", "overcommit: '2'");
    addClass("c", "thin", "pool: down");
    addClass("d", "thin", "pool: down");
    addClass("mute", "scripted", "");
    addClass("static", "kubernetes.io/no-provisioner", "");
    claim("one", "30Mi");
    backEnd.beforeLook =
        (pool, request) -> {
          if (pool.equals("down")) {
            throw ErrorKind.UNAVAILABLE.error("no answer");
          }
        };

    List<PoolInfo> pools = claims.pools();

    assertThat(pools)
        .extracting(
            PoolInfo::plugin,
            PoolInfo::classes,
            info -> info.pool().map(Pool::name).orElse(null),
            info -> info.failure().map(StorageException::kind).orElse(null))
        .containsExactly(
            tuple("scripted", List.of("mute"), null, ErrorKind.UNSUPPORTED),
            tuple("thin", List.of("a", "b"), "tank", null),
            tuple("thin", List.of("c"), null, ErrorKind.UNAVAILABLE),
            tuple("thin", List.of("d"), null, ErrorKind.UNAVAILABLE));
    assertThat(pools.get(1).pool().orElseThrow().promisedBytes()).hasValue(30 * MIB);
  }

  @Test
  void noBackEndWaitsForAnother() {
    for (int i = 0; i < 12; i++) {
      addClass("c" + i, "thin", "pool: p" + i);
    }
    CountDownLatch asked = new CountDownLatch(12);
    backEnd.beforeLook =
        (pool, request) -> {
          asked.countDown();
          assertThat(Uninterruptibles.awaitUninterruptibly(asked, Duration.ofSeconds(30))).isTrue();
        };

    assertThat(claims.pools()).hasSize(12).allMatch(info -> info.pool().isPresent());
  }

  @Test
  void aClaimThatFitsNowhereIsToldTheLargestRoom() {
    addClass("a", "thin", "overcommit: '1'");
    claim("one", "70Mi");

    assertThat(claim("big", "40Mi").problem().orElseThrow())
        .hasMessageEndingWith("to other volumes; the largest room on offer is 30Mi");
    claim("two", "10Mi");
    assertThat(claims.explain(BIG))
        .contains(
            "Davit will provision none: 40Mi fits nowhere; the largest room on offer is 20Mi");

    claims.deleteClaim(ObjectRef.of("default", "one"));
    assertThat(claims.diagnostics().explain(BIG).refusal()).isEmpty();
    assertThat(claim("big", "40Mi").problem()).isEmpty();
  }

  @Test
  void aBackEndsOwnRefusalGainsTheLargestRoom() {
    backEnd.thin = false;
    addClass("a", "thin", "overcommit: '5'");
    claim("one", "70Mi");

    Failures.assertFails(
            ErrorKind.NO_ROOM,
            () -> {
              throw claim("big", "40Mi").problem().orElseThrow();
            })
        .hasMessageEndingWith("the pool is full; the largest room on offer is 30Mi");
  }
}
