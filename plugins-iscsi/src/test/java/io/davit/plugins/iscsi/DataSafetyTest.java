package io.davit.plugins.iscsi;

import static io.davit.standin.iscsi.IscsiStandIn.POOL;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.Intent;
import io.davit.core.NodeId;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Lost files, reused names, edited copies and held devices. */
class DataSafetyTest extends SimulatedCase {
  private static final long GROWN = 128 * Sizes.MIB;

  @ParameterizedTest
  @CsvSource({
    "lio, removed, false", "lio, removed, true", "lio, cut, false", "lio, cut, true",
    "tgt, removed, false", "tgt, removed, true", "tgt, cut, false", "tgt, cut, true"
  })
  void aFileThatIsRemovedOrCutIsMissing(String target, String damage, boolean restarted) {
    Volumes davit = start();
    VolumeSpec spec = spec("data", target).build();
    Volume volume = davit.provision(spec);
    NodeId one = davit.node().id("iscsi");
    davit.attach(volume, one, false);
    if (damage.equals("cut")) {
      san.host().addImage(file(volume, ".img"), Sizes.MIB);
    } else {
      san.host().loseImage(file(volume, ".img"));
    }
    if (restarted) {
      san.host().restart();
    }

    assertThat(davit.list(spec)).singleElement().matches(listed -> listed.damage().isPresent());
    assertThat(davit.exists(volume)).isFalse();
    assertRefused(ErrorKind.NOT_FOUND, "no longer has", () -> davit.mount(volume, at("data")));
    assertRefused(ErrorKind.NOT_FOUND, "no longer has", () -> davit.expand(volume, GROWN));
    assertRefused(ErrorKind.NOT_FOUND, "has gone", () -> davit.provision(spec));
    assertThat(san.host().imageSizes().values()).allMatch(size -> size == Sizes.MIB);

    davit.detach(volume, one);
    davit.delete(volume);
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void dataWithoutItsRecordIsNeitherAdoptedNorAbandoned() {
    Volumes davit = start();
    VolumeSpec spec = spec("data", "lio").build();
    Volume volume = davit.provision(spec);
    san.host().content(file(volume, ".img")).withFileSystem("ext4");
    davit.mount(volume, at("data"));
    davit.unmount(at("data"));
    san.host().files().remove(file(volume, ".record"));
    Intent intent = Intent.inMemory();

    assertRefused(ErrorKind.ALREADY_EXISTS, "lost its record", () -> davit.provision(spec, intent));
    davit.abandon(spec, intent);

    assertThat(san.host().imageSizes()).containsOnlyKeys(file(volume, ".img"));
    assertThat(davit.list(spec)).singleElement().matches(listed -> listed.damage().isPresent());
  }

  /** Nobody asks whether a name made from a claim's UID is taken, so the plugin is on its own. */
  @ParameterizedTest
  @ValueSource(strings = {"lio", "tgt"})
  void aVolumeThatWasOnlyFoundIsNotAbandoned(String target) {
    Volumes davit = start();
    VolumeSpec spec = spec("pvc-1", target).claimUid("1").build();
    Volume volume = davit.provision(spec, Intent.inMemory());
    Intent second = Intent.inMemory();

    davit.provision(spec, second);
    davit.abandon(spec, second);

    assertThat(davit.exists(volume)).isTrue();
  }

  @Test
  void aCopyWithAnEditedHandleOrTargetChangesNothing() {
    Volumes davit = start();
    Volume original = davit.provision(spec("data", "lio").build());
    Volume other = davit.provision(spec("other", "lio").build());
    Volume newHandle = original.toBuilder().handle(original.handle() + "-copy").build();
    Volume newTarget =
        original.toBuilder().attribute("iqn", other.requiredAttribute("iqn")).build();

    for (Volume copy : new Volume[] {newHandle, newTarget}) {
      assertRefused(ErrorKind.INVALID, copy.handle(), () -> davit.delete(copy));
      assertRefused(
          ErrorKind.INVALID, copy.requiredAttribute("iqn"), () -> davit.expand(copy, GROWN));
    }

    assertThat(san.host().imageSizes().values()).containsExactly(64 * Sizes.MIB, 64 * Sizes.MIB);
  }

  @Test
  void aDiskThatAProgramHasOpenStaysConnected() {
    Volumes davit = start();
    davit.mount(raw(davit, "data"), at("data"));
    node.setDisksOpen(true);

    assertRefused(
        ErrorKind.IN_USE,
        "process 4711 (postgres) has /dev/sda open",
        () -> davit.unmount(at("data")));
    assertThat(node.sessions()).hasSize(1).noneMatch(session -> session.endsWith("down"));

    node.setDisksOpen(false);
    davit.unmount(at("data"));
    assertThat(node.sessions()).isEmpty();
  }

  @Test
  void aTargetWhoseDiskHasGoneNeverShowsTheNextDiskOfThatName() {
    Volumes davit = start();
    davit.mount(raw(davit, "first"), at("first"));
    Volume second = raw(davit, "second");
    node.dropSessions();

    assertRefused(
        ErrorKind.IN_USE, at("first").toString(), () -> davit.mount(second, at("second")));
    assertThat(node.fake().devices()).isEmpty();

    davit.unmount(at("first"));
    davit.mount(second, at("second"));
    assertThat(node.fake().devices()).hasSize(1);
  }

  private Volume raw(Volumes davit, String name) {
    return davit.provision(spec(name, "lio").volumeMode(VolumeMode.BLOCK).build());
  }

  private static String file(Volume volume, String suffix) {
    return POOL + "/" + volume.handle().substring("v1:".length()) + suffix;
  }
}
