package io.davit.plugins.iscsi;

import static io.davit.standin.iscsi.IscsiStandIn.POOL;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.api.host.CommandResult;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.standin.iscsi.IscsiStandIn;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Snapshots, restores and clones, mostly in a pool with reflinks. */
class SnapshotTest extends SimulatedCase {
  private Volumes davit;

  @BeforeEach
  void startRuntime() {
    davit = start();
  }

  @ParameterizedTest
  @CsvSource({"lio,true", "tgt,true", "lio,false", "tgt,false"})
  void aSnapshotOutlivesItsSourceAndRestoresToALargerDiskOfItsOwn(String target, boolean reflinks) {
    san.host().copies().setReflinks(reflinks);
    Volume source = formatted(davit, spec("data", target));
    Snapshot snapshot = davit.snapshots().take(source, "monday");
    davit.delete(source);

    Volume copy =
        davit.provision(specWithChap("copy", target).size("128Mi").fromSnapshot(snapshot).build());
    davit.snapshots().delete(snapshot);
    davit.mount(copy, at("copy"));

    assertThat(copy.attribute("wwid")).isNotEqualTo(source.attribute("wwid"));
    assertThat(copy.requiredAttribute("iqn")).endsWith("-copy");
    assertThat(copy.secretRef(SecretUse.MOUNT)).isPresent();
    assertThat(diskOf(copy).timesFormatted()).isZero();
    assertThat(diskOf(copy).fileSystemBytes()).isEqualTo(128 * Sizes.MIB);
    davit.unmount(at("copy"));
    davit.delete(copy);
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void onlyTheReflinkHappensWhileFrozen() {
    List<String> events = new ArrayList<>();
    node.fake().installed("fsfreeze");
    Volumes watched =
        runtime(
            node,
            "home",
            intercept(
                (command, real) -> {
                  if (command.arguments().contains("freeze")) {
                    events.add("freeze");
                    return CommandResult.of(command, 0, "frozen", "");
                  }
                  if (command.toString().contains("/frozen/")) {
                    // It waits for a keeper, and there is none.
                    return CommandResult.of(command, 0, "", "");
                  }
                  if (command.arguments().contains("--unfreeze")) {
                    events.add("thaw");
                    return CommandResult.of(command, 0, "", "");
                  }
                  return real.run(command);
                }));
    Volume source = watched.provision(spec("data", "lio").build());
    watched.mount(source, at("data"));
    san.host().afterStep(step -> events.add(step.get(0)));

    watched.snapshots().take(source, "monday");
    assertThat(events)
        .containsSequence("copy_probe", "freeze", "copy_lock", "copy_reflink", "thaw");

    events.clear();
    watched.provision(spec("copy", "lio").fromVolume(source).build());
    assertThat(events)
        .containsSequence("copy_probe", "freeze", "copy_lock", "copy_reflink", "thaw");
  }

  @Test
  void onlyTheCopyOfADiskThatWasNeverWrittenIsFormatted() {
    Volume blank = davit.provision(spec("blank", "lio").build());
    Volume wiped = formatted(davit, spec("wiped", "lio"));
    diskOf(wiped).wipe();
    Snapshot snapshot = davit.snapshots().take(blank, "empty");

    Volume fresh = davit.provision(spec("fresh", "lio").fromSnapshot(snapshot).build());
    davit.mount(fresh, at("fresh"));
    Volume damaged = davit.provision(spec("damaged", "lio").fromVolume(wiped).build());

    assertThat(diskOf(fresh).timesFormatted()).isOne();
    assertRefused(ErrorKind.FAILED, "is a copy", () -> davit.mount(damaged, at("damaged")));
  }

  @Test
  void aRepeatFindsWhatWasMadeEvenWithoutItsSource() {
    Volume source = formatted(davit, spec("data", "tgt"));
    Intent taking = Intent.inMemory();
    Intent restoring = Intent.inMemory();
    Snapshot snapshot = davit.snapshots().take(source, "snapshot-1", taking);
    VolumeSpec spec = spec("copy", "tgt").fromSnapshot(snapshot).build();
    Volume copy = davit.provision(spec, restoring);

    davit.delete(source);
    assertThat(davit.snapshots().take(source, "snapshot-1", taking)).isEqualTo(snapshot);
    davit.snapshots().delete(snapshot);
    assertThat(davit.provision(spec, restoring)).isEqualTo(copy);
  }

  @Test
  void aNameThatHoldsSomethingElseIsRefusedAndLeftAlone() {
    Volume source = formatted(davit, spec("data", "lio"));
    Volume other = davit.provision(spec("other", "lio").build());
    davit.snapshots().take(source, "snapshot-1", Intent.inMemory());
    Intent cloning = Intent.inMemory();
    davit.provision(spec("copy", "lio").fromVolume(source).build(), cloning);
    Set<String> before = san.leftovers();

    Intent taking = Intent.inMemory();
    assertRefused(
        ErrorKind.ALREADY_EXISTS,
        "of another volume",
        () -> davit.snapshots().take(other, "snapshot-1", taking));
    davit.snapshots().abandon(other, "snapshot-1", taking);
    assertRefused(
        ErrorKind.ALREADY_EXISTS,
        "no copy of this source",
        () -> davit.provision(spec("copy", "lio").fromVolume(other).build(), cloning));
    assertRefused(
        ErrorKind.ALREADY_EXISTS,
        "that is a copy",
        () -> davit.provision(spec("copy", "lio").build(), Intent.inMemory()));

    assertThat(san.leftovers()).isEqualTo(before);
  }

  @ParameterizedTest
  @ValueSource(strings = {"FILESYSTEM", "BLOCK"})
  void anotherHomeFindsASnapshotByItsHandleAlone(VolumeMode mode) {
    VolumeSpec.Builder kind = spec("data", "lio").size("300Mi").volumeMode(mode);
    Volume source = davit.provision((mode == VolumeMode.BLOCK ? kind : kind.fsType("xfs")).build());
    Snapshot taken = davit.snapshots().take(source, "monday");
    davit.delete(source);
    Volumes other = start(node, "other");
    VolumeSpec inClass = spec("any", "lio").build();

    Snapshot found = other.snapshots().findOnBackEnd(inClass, taken.handle()).orElseThrow();

    assertThat(found.takenAt()).isEqualTo(taken.takenAt());
    assertThat(found.sizeBytes()).isEqualTo(300 * Sizes.MIB);
    assertThat(found.source())
        .extracting(Volume::driver, Volume::handle, Volume::volumeMode, Volume::fsType)
        .containsExactly(source.driver(), source.handle(), mode, source.fsType());
    assertThat(other.snapshots().listOnBackEnd(inClass)).isEmpty();
    other.delete(other.provision(kind.fromSnapshot(found).build()));
    other.snapshots().delete(found);
    assertThat(other.snapshots().findOnBackEnd(inClass, taken.handle())).isEmpty();
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void snapshotsAndVolumesNeverPassForEachOther() {
    Volume source = davit.provision(spec("data", "lio").build());
    Volume other = davit.provision(spec("other", "lio").build());
    Snapshot snapshot = davit.snapshots().take(source, "data", Intent.inMemory());
    VolumeSpec inClass = spec("any", "lio").build();
    Set<String> before = san.leftovers();

    assertThat(davit.list(inClass))
        .extracting(ListedVolume::handle)
        .containsExactly(source.handle(), other.handle());
    assertThat(davit.snapshots().listOnBackEnd(inClass))
        .singleElement()
        .extracting(ListedVolume::handle, ListedVolume::name)
        .containsExactly(snapshot.handle(), "data");
    for (String handle : List.of(other.handle(), snapshot.handle() + "/../x", "v1:snapshot.*")) {
      Snapshot forged = Snapshot.builder(handle, source, snapshot.takenAt()).build();
      assertThat(davit.snapshots().findOnBackEnd(inClass, handle)).isEmpty();
      assertRefused(ErrorKind.INVALID, "not the handle", () -> davit.snapshots().delete(forged));
      assertRefused(
          ErrorKind.INVALID,
          "not the handle",
          () -> davit.provision(spec("copy", "lio").fromSnapshot(forged).build()));
    }
    assertRefused(
        ErrorKind.INVALID,
        "not the handle",
        () -> davit.delete(source.toBuilder().handle(snapshot.handle()).build()));
    assertThat(san.leftovers()).isEqualTo(before);
  }

  @Test
  void aPoolThatIsAwayOrReplacedIsUnavailableAndALostFileIsMissing() {
    Snapshot snapshot = davit.snapshots().take(davit.provision(spec("data", "lio").build()), "s");
    VolumeSpec inClass = spec("any", "lio").build();

    san.host().setPoolMounted(false);
    assertUnavailable(snapshot, ".davit-pool");
    assertRefused(ErrorKind.UNAVAILABLE, "mount", () -> davit.snapshots().listOnBackEnd(inClass));
    assertRefused(
        ErrorKind.UNAVAILABLE,
        "mount",
        () -> davit.snapshots().findOnBackEnd(inClass, snapshot.handle()));
    san.host().setPoolMounted(true);
    String identity = san.host().files().put(POOL + "/.davit-pool", "another");
    assertUnavailable(snapshot, "is not the pool");
    san.host().files().put(POOL + "/.davit-pool", identity);
    assertThat(davit.snapshots().exists(snapshot)).isTrue();

    san.host().snapshotSizes().keySet().forEach(san.host()::loseImage);
    assertThat(davit.snapshots().exists(snapshot)).isFalse();
    assertThat(davit.snapshots().listOnBackEnd(inClass))
        .singleElement()
        .matches(listed -> listed.damage().isPresent());
    assertRefused(
        ErrorKind.NOT_FOUND,
        "no longer has",
        // Under the home's own intent, the unfinished delete above would be the refusal.
        () ->
            davit.provision(spec("copy", "lio").fromSnapshot(snapshot).build(), Intent.inMemory()));
  }

  @Test
  void whatCannotBeCopiedIsRefusedByNameAndLeavesNothing() {
    secrets.put("ssh", Map.of("ssh-privatekey", "key"));
    Volume source = formatted(davit, spec("data", "lio"));
    Volume foreign = existing(davit, 1, Map.of());
    davit.expand(source, 128 * Sizes.MIB);
    Set<String> before = san.leftovers();
    VolumeSpec elsewhere =
        spec("copy", "lio")
            .parameter("sshHost", "other.invalid")
            .parameter("sshHostKey", "ssh-ed25519 AAAA")
            .parameter("sshSecretName", "ssh")
            .parameter("sshSecretNamespace", "default")
            .fromVolume(source)
            .build();

    assertRefused(ErrorKind.UNSUPPORTED, "other.invalid", () -> davit.provision(elsewhere));
    assertRefused(
        ErrorKind.UNSUPPORTED,
        "lun-1 is an existing LUN",
        () -> davit.snapshots().take(foreign, "s"));
    assertRefused(
        ErrorKind.UNSUPPORTED,
        "lun-1 is an existing LUN",
        () -> davit.provision(spec("copy", "lio").fromVolume(foreign).build()));
    assertRefused(
        ErrorKind.OUT_OF_RANGE,
        "has 128Mi by now",
        () -> davit.provision(spec("copy", "lio").fromVolume(source).build()));
    assertRefused(
        ErrorKind.INVALID,
        "cannot hold xfs",
        () -> davit.provision(spec("copy", "lio").fsType("xfs").fromVolume(source).build()));
    san.host().setFreeBytes(Sizes.GIB);
    assertRefused(ErrorKind.NO_ROOM, "the reserve", () -> davit.snapshots().take(source, "s"));
    assertRefused(
        ErrorKind.NO_ROOM,
        "no room for 128Mi",
        () -> davit.provision(spec("copy", "lio").size("128Mi").fromVolume(source).build()));

    assertThat(san.leftovers()).isEqualTo(before);
    assertThat(davit.snapshots().unfinished()).isEmpty();
  }

  @Test
  void anotherPoolOfTheHostGetsASparseCopy() {
    Volume source = formatted(davit, spec("data", "lio"));
    VolumeSpec.Builder elsewhere = spec("copy", "tgt").parameter("pool", IscsiStandIn.SECOND_POOL);
    davit.mount(source, at("data"));
    assertRefused(
        ErrorKind.IN_USE,
        "mounted at",
        () -> davit.provision(elsewhere.fromVolume(source).build()));
    Snapshot snapshot = davit.snapshots().take(source, "monday");

    Volume copy =
        davit.provision(
            spec("copy", "tgt")
                .parameter("pool", IscsiStandIn.SECOND_POOL)
                .fromSnapshot(snapshot)
                .build());

    assertThat(copy.attribute("host.poolId")).isNotEqualTo(source.attribute("host.poolId"));
    assertThat(diskOf(copy).fileSystemBytes()).isEqualTo(64 * Sizes.MIB);
  }

  private void assertUnavailable(Snapshot snapshot, String cause) {
    assertRefused(ErrorKind.UNAVAILABLE, cause, () -> davit.snapshots().exists(snapshot));
    assertRefused(ErrorKind.UNAVAILABLE, cause, () -> davit.snapshots().delete(snapshot));
  }
}
