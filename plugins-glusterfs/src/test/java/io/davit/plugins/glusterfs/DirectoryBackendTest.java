package io.davit.plugins.glusterfs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.SecretData;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DirectoryBackendTest extends DirectoryRig {
  private String directory(String name) {
    return "davit_" + runtime.installationId() + "_" + name;
  }

  @Test
  void aClaimGetsADirectoryWithItsGroupAndAQuotaThatHolds() {
    Volume volume = davit.provision(spec("v").size("2500k").parameter("sshUser", "ops").build());
    assertThat(volume.attribute("path")).contains("/pool/" + directory("v"));
    assertThat(volume.attributes().toString()).doesNotContain("canary");
    assertThat(pool.groupsByDirectory).isEqualTo(Map.of(directory("v"), "+2005"));
    assertThat(pool.limits).isEqualTo(Map.of(directory("v"), 3 * Sizes.MIB));
    assertThat(pool.options)
        .containsEntry("features.quota-deem-statfs", "on")
        .containsEntry("features.soft-timeout", "0")
        .containsEntry("features.hard-timeout", "0");
  }

  @Test
  void aCallersSecretWithNoKeyIsRefusedRatherThanPassedOver() {
    Volumes mistaken = davit.withSecret(SecretData.ofText(Map.of("key", "of Heketi")));
    fails(ErrorKind.INVALID, "ssh-privatekey", () -> mistaken.provision(spec("v").build()));
    assertThat(pool.log).isEmpty();
  }

  @Test
  void aStoredSecretWithNoKeyIsNamed() {
    store.secret("storage/ssh", Map.of("id_rsa", "the key"));
    fails(
        ErrorKind.INVALID,
        "Secret storage/ssh: the Secret has no value for \"ssh-privatekey\"",
        () -> davit.provision(spec("v").build()));
  }

  @Test
  void growthNeverLowersALimitOrPassesTheWholeVolume() {
    Volume volume = provision("v");
    assertThat(davit.expand(volume, Sizes.GIB).sizeBytes()).isEqualTo(Sizes.GIB);
    assertThat(davit.expand(volume, 20 * Sizes.MIB).sizeBytes()).isEqualTo(Sizes.GIB);
    fails(ErrorKind.NO_ROOM, "the whole of", () -> davit.expand(volume, 101 * Sizes.GIB));
    assertThat(pool.limits.values()).containsExactly(Sizes.GIB);
  }

  @Test
  void noQuotaChangesWhileAPeerIsDown() {
    Volume volume = provision("v");
    pool.peerDown = true;
    fails(ErrorKind.UNAVAILABLE, "peer g3 is down", () -> provision("w"));
    fails(ErrorKind.UNAVAILABLE, "peer g3 is down", () -> davit.expand(volume, Sizes.GIB));
    fails(ErrorKind.UNAVAILABLE, "peer g3 is down", () -> davit.delete(volume));
    assertThat(pool.limits).isEqualTo(Map.of(directory("v"), 10 * Sizes.MIB));
    assertThat(pool.groupsByDirectory).containsOnlyKeys(directory("v"));
    assertThat(davit.exists(volume)).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"1, 4", "2, 2"})
  void aPeerLostDuringAChangeIsGivenANewerVolumeToImport(
      int linesThatGlusterReads, int lonePeerChecks) {
    pool.linesRead = linesThatGlusterReads;
    provision("v");
    assertThat(pool.options).doesNotContainKey("user.davit-resync");
    pool.afterCommand = line -> pool.peerDown |= line.contains("limit-usage");
    provision("w");
    assertThat(pool.options).containsKey("user.davit-resync");
    assertThat(pool.lonePeerChecks).isEqualTo(lonePeerChecks);
    assertThat(notices).anyMatch(notice -> notice.contains("g3 went down"));
  }

  @Test
  void aPeerLostDuringABurstStopsTheChangesThatAreQueued() throws Exception {

    AtomicInteger changes = new AtomicInteger();
    pool.afterCommand =
        line -> pool.peerDown |= line.contains("limit-usage") && changes.incrementAndGet() == 5;
    List<Future<Throwable>> ends =
        threads.invokeAll(
            IntStream.range(0, 12)
                .<Callable<Throwable>>mapToObj(i -> () -> catchThrowable(() -> provision("v" + i)))
                .toList());
    List<Throwable> failures = new ArrayList<>();
    for (Future<Throwable> end : ends) {
      Optional.ofNullable(end.get()).ifPresent(failures::add);
    }
    assertThat(changes).hasValue(5);
    assertThat(failures).hasSize(7).allMatch(e -> e.getMessage().contains("peer g3 is down"));
  }

  @Test
  void waitsOutOtherTransactionsAndPassesOverADeadServer() {
    pool.lockedFor = 2;
    pool.unreachable.add("g1");
    provision("v");
    assertThat(pool.limits).hasSize(1);
  }

  @Test
  void waitsForGlusterdsOwnMountButNotForLong() {
    pool.helperDeadFor = 2;
    Volume volume = provision("v");
    pool.helperDeadFor = 2;
    davit.expand(volume, 2 * Sizes.GIB);
    pool.helperDeadFor = 9;

    fails(ErrorKind.FAILED, "could not remove the quota", () -> davit.delete(volume));

    assertThat(pool.helperDeadFor).isOne();
    assertThat(pool.limits).isEqualTo(Map.of(directory("v"), 2 * Sizes.GIB));
    assertThat(pool.directories()).hasSize(1);
  }

  @Test
  void whatCannotBeSeenIsNotGone() {
    Volume volume = provision("v");
    pool.afterCommand = line -> pool.mounted &= !line.startsWith("stat -f");
    fails(ErrorKind.UNAVAILABLE, "cannot be read", () -> davit.delete(volume));
    pool.mountable = false;
    fails(ErrorKind.UNAVAILABLE, "cannot be read", () -> davit.delete(volume));
    pool.unreachable.addAll(List.of("g1", "g2"));
    fails(ErrorKind.UNAVAILABLE, "g1, g2", () -> davit.delete(volume));
    assertThat(pool.limits).hasSize(1);
  }

  @Test
  void aMistypedVolumeIsNamedAndLeavesNothingToAbandon() {
    VolumeSpec spec = spec("v").parameter("volume", "pol").build();
    fails(ErrorKind.UNAVAILABLE, "volume pol does not exist", () -> davit.provision(spec));
    pool.log.clear();
    davit.abandon(spec);
    assertThat(pool.log).isEmpty();
  }

  @Test
  void anEditedVolumeCannotAimADeleteElsewhere() {
    Volume volume = provision("v");
    provision("w");
    pool.log.clear();
    for (String path : List.of("pool", "/pool/" + directory("w"), "/pool/" + directory("v/.."))) {
      Volume edited = volume.toBuilder().annotation("davit.io/set.path", path).build();
      fails(ErrorKind.INVALID, "path", () -> davit.delete(edited));
    }
    Volume forged =
        volume.toBuilder().handle("v1:directory:data").attribute("path", "pool/data").build();
    fails(ErrorKind.INVALID, "path", () -> davit.delete(forged));
    assertThat(pool.log).isEmpty();
  }

  @Test
  void aSmallerDirectoryOfTheSameNameIsRefusedAndNeverAbandoned() {
    pool.options.put("features.quota", "on");
    pool.groupsByDirectory.put(directory("v"), "+2005");
    pool.limits.put(directory("v"), Sizes.MIB);
    fails(ErrorKind.ALREADY_EXISTS, "another size", () -> provision("v"));
    davit.abandon(spec("v").build());
    assertThat(pool.groupsByDirectory).hasSize(1);
  }

  @Test
  void listsOnlyThisInstallationsDirectories() {
    pool.groupsByDirectory.putAll(Map.of("data", "0", "davit_0123456789ab_v", "0"));
    Volume ours = provision("$(x) ../y");
    assertThat(davit.list(spec("any").build()))
        .extracting(ListedVolume::handle)
        .containsExactly(ours.handle());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aConnectionLostAfterAnyCommandIsHealedByARetryOrAnAbandon(boolean retry) {
    for (int point = 1; ; point++) {
      pool.options.clear();
      pool.mounted = false;
      AtomicInteger left = new AtomicInteger(point);
      pool.afterCommand =
          line -> {
            if (left.decrementAndGet() <= 0) {
              throw ErrorKind.OUTCOME_UNKNOWN.error("the connection was lost");
            }
          };
      VolumeSpec spec = spec("v").build();
      Intent intent = Intent.inMemory();
      Throwable failure = catchThrowable(() -> davit.delete(davit.provision(spec, intent)));
      pool.afterCommand = line -> {};
      if (retry) {
        Volume volume = davit.provision(spec, failure == null ? Intent.inMemory() : intent);
        assertThat(pool.limits).isEqualTo(Map.of(directory("v"), 10 * Sizes.MIB));
        davit.delete(volume);
      } else {
        davit.abandon(spec, intent);
      }
      assertThat(pool.groupsByDirectory).isEmpty();
      assertThat(pool.limits).isEmpty();
      if (failure == null) {
        assertThat(point).isGreaterThan(20);
        return;
      }
    }
  }
}
