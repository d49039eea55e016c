package io.davit.plugins.iscsi;

import static io.davit.standin.iscsi.IscsiStandIn.POOL;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.ObjectRef;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.NodeId;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.standin.iscsi.IscsiStandIn;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProvisioningTest extends SimulatedCase {
  private static final long GROWN = 128 * Sizes.MIB;

  @Test
  void lioGrowsWhileMountedThroughEveryPathAndTheMap() {
    Volumes davit = start();
    Volume volume =
        davit.provision(
            spec("data", "lio")
                .parameter("portals", IscsiStandIn.PORTAL + "," + IscsiStandIn.SECOND_PORTAL)
                .build());
    davit.mount(volume, at("data"));

    assertThat(davit.expand(volume, GROWN - 1).sizeBytes()).isEqualTo(GROWN);

    assertThat(davit.node().expand("iscsi", volume.handle())).isEqualTo(GROWN);
    assertThat(san.host().content(file(volume, ".img")).fileSystemBytes()).isEqualTo(GROWN);
  }

  @Test
  void tgtGrowsOnlyWhileNoInitiatorIsConnected() {
    Volumes davit = start();
    Volume volume = davit.provision(spec("data", "tgt").build());
    davit.mount(volume, at("data"));

    assertRefused(ErrorKind.IN_USE, "is connected", () -> davit.expand(volume, GROWN));
    assertThat(san.host().imageSizes().values()).containsExactly(volume.sizeBytes());

    davit.unmount(at("data"));
    davit.expand(volume, GROWN);
    davit.mount(volume, at("data"));
    assertThat(san.host().content(file(volume, ".img")).fileSystemBytes()).isEqualTo(GROWN);
    assertThat(davit.expand(volume, GROWN).sizeBytes())
        .as("a repeat, while mounted")
        .isEqualTo(GROWN);
  }

  @ParameterizedTest
  @ValueSource(strings = {"lio", "tgt"})
  void twentyClaimsAtOnceGetTwentyDisksThoughOneIsInterrupted(String target) {
    Volumes davit = start();
    AtomicBoolean cut = new AtomicBoolean();
    san.host()
        .afterStep(
            step -> {
              if (step.get(0).equals("grow")
                  && step.get(1).endsWith("-claim-7.img")
                  && !cut.getAndSet(true)) {
                throw ErrorKind.OUTCOME_UNKNOWN.error("the connection was lost");
              }
            });

    List<CompletableFuture<Volume>> calls =
        IntStream.range(0, 20)
            .mapToObj(n -> spec("claim-" + n, target).build())
            .map(
                spec ->
                    CompletableFuture.supplyAsync(
                            () -> davit.provision(spec), work -> new Thread(work).start())
                        .exceptionally(failure -> davit.provision(spec)))
            .toList();
    List<Volume> volumes = calls.stream().map(CompletableFuture::join).toList();

    assertThat(cut).isTrue();
    assertThat(san.host().imageSizes()).hasSize(20);
    assertThat(volumes)
        .extracting(volume -> volume.requiredAttribute("wwid"))
        .doesNotHaveDuplicates();
    volumes.forEach(davit::delete);
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void aPoolThatIsNotMountedOrIsAnotherIsUnavailableAndNotEmpty() {
    Volumes davit = start();
    Volume volume = davit.provision(spec("data", "lio").build());

    san.host().setPoolMounted(false);
    assertRefused(ErrorKind.UNAVAILABLE, ".davit-pool", () -> davit.delete(volume));
    assertRefused(ErrorKind.UNAVAILABLE, ".davit-pool", () -> davit.exists(volume));
    assertRefused(
        ErrorKind.UNAVAILABLE, ".davit-pool", () -> davit.list(spec("any", "lio").build()));
    assertRefused(
        ErrorKind.UNAVAILABLE, ".davit-pool", () -> davit.provision(spec("new", "lio").build()));
    davit.abandon(spec("new", "lio").build());

    san.host().setPoolMounted(true);
    san.host().files().put(POOL + "/.davit-pool", "another");
    assertRefused(ErrorKind.UNAVAILABLE, "is not the pool", () -> davit.delete(volume));
  }

  @Test
  void theReserveIsKept() {
    Volumes davit = start();
    san.host().setFreeBytes(Sizes.GIB + 64 * Sizes.MIB);
    Volume volume = davit.provision(spec("fits", "tgt").build());

    assertRefused(
        ErrorKind.NO_ROOM,
        "reserve is 1Gi",
        () -> davit.provision(spec("large", "tgt").size("65Mi").build()));
    assertRefused(ErrorKind.NO_ROOM, "no room", () -> davit.expand(volume, GROWN + 1));
    san.host().setFreeBytes(0);
    assertThat(davit.provision(spec("fits", "tgt").build())).isEqualTo(volume);
  }

  @ParameterizedTest
  @ValueSource(strings = {"lio", "tgt"})
  void aLostFileIsNotMadeAgain(String target) {
    Volumes davit = start();
    Volume volume = davit.provision(spec("data", target).build());
    NodeId one = davit.node().id("iscsi");
    davit.attach(volume, one, false);
    san.host().loseImage(file(volume, ".img"));
    san.host().restart();

    assertThat(davit.exists(volume)).isFalse();
    assertRefused(ErrorKind.NOT_FOUND, "no longer has", () -> davit.mount(volume, at("data")));
    assertRefused(ErrorKind.NOT_FOUND, "no longer has", () -> davit.expand(volume, GROWN));
    assertThat(san.host().imageSizes()).isEmpty();
    davit.detach(volume, one);
    davit.delete(volume);
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void aLaterVolumeOfTheSameNameIsSafeFromTheEarlierOnesCalls() {
    Volumes davit = start();
    Volume earlier = davit.provision(spec("data", "lio").build());
    davit.delete(earlier);
    Volume later = davit.provision(spec("data", "lio").build());

    assertRefused(ErrorKind.NOT_FOUND, "no longer has", () -> davit.mount(earlier, at("data")));
    davit.delete(earlier);
    assertThat(davit.exists(later)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "format 2\ntarget iqn.2026-01.a:b", "attached"})
  void aRecordThatCannotBeReadStopsEverything(String text) {
    Volumes davit = start();
    Volume volume = davit.provision(spec("data", "tgt").build());
    san.host().files().put(file(volume, ".record"), text);

    assertRefused(ErrorKind.FAILED, "damaged", () -> davit.delete(volume));
    assertRefused(
        ErrorKind.FAILED, "damaged", () -> davit.attach(volume, davit.node().id("iscsi"), false));
    assertThat(san.host().imageSizes()).hasSize(1);
  }

  @Test
  void tgtVolumesShareAnAccountButNotAUserNameWithTwoPasswords() {
    Volumes davit = start();
    Volume first = davit.provision(specWithChap("first", "tgt").build());
    Volume second = davit.provision(specWithChap("second", "tgt").build());
    secrets.put("other", chap("node", "a-different-one"));

    assertRefused(
        ErrorKind.ALREADY_EXISTS,
        "another password",
        () ->
            davit.provision(
                specWithChap("third", "tgt").parameter("chapSecretName", "other").build()));
    davit.delete(first);
    davit.mount(second, at("second"));
    davit.unmount(at("second"));
    davit.delete(second);
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void onlyThisInstallationsVolumesAreListed() {
    Volume ours = start().provision(spec("data", "lio").build());
    Volume theirs = start(node, "second").provision(spec("data", "lio").build());

    assertThat(theirs.handle()).isNotEqualTo(ours.handle());
    assertThat(start().list(spec("any", "lio").build()))
        .extracting(ListedVolume::handle)
        .containsExactly(ours.handle());
  }

  @Test
  void nodesGetTheChapSecretAndNeverTheSshKey() {
    secrets.put("ssh", Map.of("ssh-privatekey", "the key"));
    VolumeSpec.Builder remote =
        specWithChap("data", "tgt")
            .parameters(
                Map.of(
                    "sshHost",
                    "san",
                    "sshUser",
                    "davit",
                    "sshHostKey",
                    "ssh-ed25519 AAAAC3",
                    "sshSecretName",
                    "ssh",
                    "sshSecretNamespace",
                    "default"));
    Volumes davit = start();

    Volume volume = davit.provision(remote.build());

    assertThat(volume.secretRef(SecretUse.MOUNT)).contains(ObjectRef.of("default", "chap"));
    assertThat(node.fake().commandLog())
        .allMatch(command -> command.toString().equals("sudo -n sh -s steps"));
    assertRefused(
        ErrorKind.INVALID,
        "cannot hold both",
        () -> davit.validate(remote.parameter("chapSecretName", "ssh").build()));
  }

  @Test
  void anXfsVolumeIsAtLeastAsLargeAsMkfsDemands() {
    assertThat(start().provision(spec("data", "lio").fsType("xfs").build()).sizeBytes())
        .isEqualTo(300 * Sizes.MIB);
  }

  private static String file(Volume volume, String suffix) {
    return POOL + "/" + volume.handle().substring("v1:".length()) + suffix;
  }
}
