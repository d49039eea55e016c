package io.davit.testkit;

import static io.davit.testkit.ContractFixture.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.Names;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.Capability;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.lifecycle.NameGuard;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/** The contract's tests of making, finding and removing volumes. */
record ProvisionChecks(ContractFixture test) {
  void provisioningTwiceGivesOneVolume() {
    if (test.refusesToProvision()) {
      return;
    }
    VolumeSpec spec = test.request("twice");
    Volume first = test.provision(spec);
    Set<String> afterFirst = test.backEndVolumes();
    test.restart();

    assertThat(test.davit().provision(spec)).isEqualTo(first);
    assertThat(test.backEndVolumes()).isEqualTo(afterFirst);
    assertThat(first.sizeBytes()).isGreaterThanOrEqualTo(spec.sizeBytes());
    assertThat(first.handle())
        .as("a handle starts with its format's version")
        .matches("v\\d+\\W.+");
  }

  void anyNameMakesADistinctVolume() {
    if (test.refusesToProvision()) {
      return;
    }
    String tail = Names.digest(UUID.randomUUID().toString(), 8);
    List<String> texts =
        List.of("a.b-" + tail, "A_B-" + tail, "../-x $(y),\"z\"\n" + "n".repeat(100) + tail);

    assertThat(
            texts.stream()
                .map(name -> test.provision(test.withGroupId(test.spec(name).build())).handle())
                .distinct())
        .hasSize(3);
  }

  void aTakenNameIsRefusedForALargerSize() {
    if (test.refusesToProvision()) {
      return;
    }
    VolumeSpec spec = test.request("taken");
    Volume volume = test.provision(spec);

    assertRefused(
        ErrorKind.ALREADY_EXISTS,
        () -> test.davit().provision(NameProbe.twiceAsLarge(spec, volume)));
    assertThat(test.davit().provision(spec).sizeBytes()).isEqualTo(volume.sizeBytes());
  }

  void deletingTwiceSucceedsFromTheVolumeAlone() {
    if (test.refusesToProvision()) {
      return;
    }
    Volume volume = test.provision(test.request("delete"));
    test.restart();
    if (test.can(Capability.LIST)) {
      assertThat(test.davit().exists(volume)).isTrue();
      assertThat(test.listedHandles()).contains(volume.handle());
    }

    test.davit().delete(volume);
    test.davit().delete(volume);

    if (test.can(Capability.LIST)) {
      assertThat(test.davit().exists(volume)).isFalse();
    } else {
      assertRefused(ErrorKind.UNSUPPORTED, () -> test.davit().exists(volume));
    }
  }

  void abandoningRemovesWhatWasMadeAndCreatesNothing() {
    if (test.refusesToProvision()) {
      return;
    }
    test.davit().abandon(test.request("never-begun"));
    assertThat(test.backEndVolumes()).isEqualTo(test.volumesBefore());
    VolumeSpec spec = test.request("abandoned");
    Intent intent = Intent.inMemory();
    Volume volume = test.davit().provision(spec, intent);
    test.restart();

    test.davit().abandon(spec, intent);
    test.davit().abandon(spec, intent);

    assertThat(test.backEndVolumes()).as("volumes after abandon").isEqualTo(test.volumesBefore());
    test.names().provisionAfter("abandon", spec, volume);
  }

  void aDeletedVolumeIsGoneWithItsData() throws IOException {
    if (test.refusesToProvision()) {
      return;
    }
    VolumeSpec spec = test.request("gone");
    Volume volume = test.provision(spec);
    Path target = test.scratch("target");
    if (test.holdsFiles(volume)) {
      test.mount(volume, target);
      Files.writeString(target.resolve("proof"), "deleted");
      test.davit().unmount(target);
    }

    test.davit().delete(volume);
    test.restart();

    if (test.can(Capability.LIST)) {
      assertThat(test.listedHandles()).as("the list after delete").doesNotContain(volume.handle());
    }
    Optional<Volume> successor = test.names().provisionAfter("delete", spec, volume);
    if (successor.isPresent() && test.holdsFiles(volume)) {
      test.mount(successor.get(), target);
      assertThat(target.resolve("proof")).as("a file of the deleted volume").doesNotExist();
    }
  }

  void removingOneVolumeLeavesAnother() {
    if (test.refusesToProvision()) {
      return;
    }
    VolumeSpec spec = test.request("bystander");
    Volume bystander = test.provision(spec);

    test.davit().delete(test.provision(test.request("deleted")));
    test.names().assertStillThere("deleting another", spec, bystander);

    VolumeSpec abandoned = test.request("abandoned");
    Intent intent = Intent.inMemory();
    test.davit().provision(abandoned, intent);
    test.davit().abandon(abandoned, intent);
    test.names().assertStillThere("abandoning another", spec, bystander);
  }

  void anotherInstallationDoesNotListOurVolume() {
    if (test.refusesToProvision() || !test.can(Capability.LIST)) {
      return;
    }
    VolumeSpec spec = test.request("ours");
    Volume volume = test.provision(spec);

    List<ListedVolume> theirs = test.asAnotherInstallation(other -> other.list(spec));

    assertThat(theirs)
        .as("the list of another installation, whose audit would call our volume leaked")
        .noneMatch(listed -> listed.handle().equals(volume.handle()));
  }

  void aSecondIntentNeverAbandonsWhatTheFirstHandedOut() {
    if (test.refusesToProvision()) {
      return;
    }
    VolumeSpec spec = test.request("kept");
    Volume volume = test.davit().provision(spec, Intent.inMemory());
    test.afterwards(() -> test.davit().delete(volume));
    Set<String> afterFirst = test.backEndVolumes();
    test.restart();

    test.davit().abandon(spec, Intent.inMemory());
    Intent second = Intent.inMemory();
    try {
      Volume found = test.davit().provision(spec, second);
      test.afterwards(() -> test.davit().delete(found));
    } catch (StorageException e) {
      assertThat(e.kind()).as(e.getMessage()).isEqualTo(ErrorKind.ALREADY_EXISTS);
    }
    test.davit().abandon(spec, second);

    assertThat(test.backEndVolumes()).containsAll(afterFirst);
    if (test.can(Capability.LIST)) {
      assertThat(test.davit().exists(volume)).isTrue();
    }
  }

  void aNameIsTakenExactlyWhileItsVolumeExists() {
    if (test.refusesToProvision()) {
      return;
    }
    VolumeSpec spec = test.request("asked");
    NameGuard.Before atFirst = lookUp(spec);
    if (atFirst == NameGuard.Before.UNKNOWN) {
      // The plugin does not implement isNameTaken.
      return;
    }
    assertThat(atFirst).as("a new name").isEqualTo(NameGuard.Before.FREE);
    assertThat(test.backEndVolumes()).isEqualTo(test.volumesBefore());
    Volume volume = test.provision(spec);
    Set<String> withVolume = test.backEndVolumes();
    test.restart();

    assertThat(lookUp(spec)).as("a volume's name").isEqualTo(NameGuard.Before.TAKEN);
    assertThat(test.backEndVolumes()).isEqualTo(withVolume);

    test.davit().delete(volume);
    assertThat(lookUp(spec)).as("a deleted volume's name").isEqualTo(NameGuard.Before.FREE);
  }

  void whatIsNotDeclaredIsRefused() {
    if (test.refusesToProvision()) {
      return;
    }
    VolumeSpec spec = test.request("refused");
    for (AccessMode mode :
        EnumSet.complementOf(EnumSet.copyOf(test.plugin().info().accessModes()))) {
      assertRefused(
          ErrorKind.UNSUPPORTED,
          () -> test.davit().provision(spec.toBuilder().accessModes(Set.of(mode)).build()));
    }
    for (VolumeMode mode :
        EnumSet.complementOf(EnumSet.copyOf(test.plugin().info().volumeModes()))) {
      assertRefused(
          ErrorKind.UNSUPPORTED,
          () -> test.davit().provision(spec.toBuilder().volumeMode(mode).build()));
    }
    assertRefused(
        ErrorKind.INVALID,
        () -> test.davit().provision(spec.toBuilder().parameter("noSuchParameter", "1").build()));
    assertThat(test.plugin().info().parameters())
        .allSatisfy(parameter -> assertThat(parameter.help()).as(parameter.name()).isNotBlank());
  }

  /** Abandoning a new intent makes the runtime ask about its name, and store the answer there. */
  private NameGuard.Before lookUp(VolumeSpec spec) {
    Intent intent = Intent.inMemory();
    test.davit().abandon(spec, intent);
    return NameGuard.answerIn(intent).orElseThrow();
  }
}
