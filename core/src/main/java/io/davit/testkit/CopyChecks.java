package io.davit.testkit;

import static io.davit.testkit.ContractFixture.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Capability;
import io.davit.core.Intent;
import io.davit.core.Snapshots;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.lifecycle.Polling;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** The contract's tests of snapshots, restores and clones. */
final class CopyChecks {
  /** A copy of a test's few bytes that takes longer than this will never end. */
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  private final ContractFixture test;
  private final Contents contents;

  /** Empty until a test has begun to copy. */
  private Optional<Set<String>> snapshotsBefore = Optional.empty();

  CopyChecks(ContractFixture test) {
    this.test = test;
    contents = new Contents(test);
  }

  void aSnapshotKeepsItsMomentAndOutlivesItsSource() throws IOException {
    if (refusesSnapshots()) {
      return;
    }
    Volume source = filled("first");
    Snapshot snapshot = take(source);
    assertThat(snapshot.handle())
        .as("a handle starts with its format's version")
        .matches("v\\d+\\W.+");
    contents.write(source, "second");
    boolean sourceStays = !deleteUnlessRefused(source);
    test.restart();

    if (sourceStays) {
      contents.assertHolds(source, "second", "a source whose delete was refused");
    }
    if (test.can(Capability.LIST_SNAPSHOTS)) {
      assertThat(snapshots().exists(snapshot)).as("a snapshot after its source's delete").isTrue();
    }
    if (test.can(Capability.RESTORE)) {
      VolumeSpec spec = from(snapshot).toBuilder().sizeBytes(2 * source.sizeBytes()).build();
      Volume restored = provisionTwice(spec);
      contents.assertHolds(restored, "first", "a restored volume");
      contents.write(restored, "third");
      contents.assertHolds(test.provision(from(snapshot)), "first", "a second restored volume");
    } else {
      assertRefused(ErrorKind.UNSUPPORTED, () -> test.davit().provision(from(snapshot)));
    }
  }

  void deletingASnapshotLeavesEverythingElse() throws IOException {
    if (refusesSnapshots()) {
      return;
    }
    Volume source = filled("first");
    Snapshot deleted = take(source);
    Snapshot other = take(source);
    assertThat(other.handle()).as("the handle of a second snapshot").isNotEqualTo(deleted.handle());
    contents.write(source, "second");
    Optional<Volume> restored = restoreIfAble(deleted);
    test.restart();

    snapshots().delete(deleted);
    snapshots().delete(deleted);

    if (test.can(Capability.LIST_SNAPSHOTS)) {
      assertThat(snapshots().exists(deleted)).as("a deleted snapshot").isFalse();
      assertThat(listed()).contains(other.handle()).doesNotContain(deleted.handle());
    }
    contents.assertHolds(source, "second", "the source of a deleted snapshot");
    if (restored.isPresent()) {
      contents.assertHolds(restored.get(), "first", "a volume whose snapshot was deleted");
      contents.assertHolds(test.provision(from(other)), "first", "a volume from another snapshot");
      assertNoCopy(from(deleted), "a deleted snapshot");
    }
  }

  void anUnfinishedSnapshotIsFoundAgainOrAbandoned() throws IOException {
    if (refusesSnapshots()) {
      return;
    }
    Volume source = filled("first");
    snapshots().abandon(source, newName(), Intent.inMemory());
    String name = newName();
    Intent intent = Intent.inMemory();
    test.afterwards(() -> snapshots().abandon(source, name, intent));
    Snapshot first = await(() -> snapshots().take(source, name, intent));
    test.restart();

    assertThat(await(() -> snapshots().take(source, name, intent)))
        .as("a repeated snapshot")
        .isEqualTo(first);
    snapshots().abandon(source, name, intent);
    snapshots().abandon(source, name, intent);

    assertNoSnapshotIsLeft();
    contents.assertHolds(source, "first", "the source of an abandoned snapshot");
    if (test.can(Capability.RESTORE)) {
      assertNoCopy(from(first), "an abandoned snapshot");
    }
  }

  void aSnapshotIsFoundByItsHandleAndAVolumeIsNot() throws IOException {
    if (refusesSnapshots()) {
      return;
    }
    Volume source = filled("first");
    Volume other = filled("other");
    Snapshot snapshot = take(source);
    Snapshot forged = Snapshot.builder(other.handle(), source, Instant.EPOCH).build();

    // A refusal is right, and so is "there is no such snapshot".
    Optional.ofNullable(catchThrowable(() -> snapshots().delete(forged)))
        .ifPresent(error -> assertThat(error).isInstanceOf(StorageException.class));

    contents.assertHolds(other, "other", "a volume whose handle was deleted as a snapshot's");
    if (test.can(Capability.LIST)) {
      assertThat(test.davit().exists(other)).as("a volume that was deleted as a snapshot").isTrue();
      assertThat(test.davit().list(test.request("list")))
          .as("the list of volumes")
          .noneMatch(volume -> volume.handle().equals(snapshot.handle()));
    }
    if (test.can(Capability.LIST_SNAPSHOTS)) {
      VolumeSpec place = test.request("find");
      for (String text : List.of(source.handle(), "../" + source.handle(), "v1:", " ")) {
        assertThat(snapshots().findOnBackEnd(place, text))
            .as("the snapshot \"%s\"", text)
            .isEmpty();
      }
      Snapshot found = snapshots().findOnBackEnd(place, snapshot.handle()).orElseThrow();
      assertThat(found.source().handle()).isEqualTo(source.handle());
      assertThat(found.source().volumeMode()).isEqualTo(source.volumeMode());
      assertThat(found.sizeBytes()).isEqualTo(snapshot.sizeBytes());
      Optional<Volume> restored = restoreIfAble(found);
      if (restored.isPresent()) {
        contents.assertHolds(restored.get(), "first", "a volume from an imported snapshot");
      }
      snapshots().delete(found);
      assertThat(snapshots().exists(snapshot)).as("an imported snapshot after delete").isFalse();
    }
  }

  void aCloneIsWholeAndIndependent() throws IOException {
    if (refusesClones()) {
      return;
    }
    Volume source = filled("first");
    Volume clone =
        provisionTwice(from(source).toBuilder().sizeBytes(2 * source.sizeBytes()).build());
    assertThat(clone.handle()).isNotEqualTo(source.handle());
    assertNoSnapshotIsLeft();

    contents.write(source, "second");
    contents.assertHolds(clone, "first", "a clone whose source has changed");
    contents.write(clone, "third");
    contents.assertHolds(source, "second", "a source whose clone has changed");
    test.davit().delete(source);
    contents.assertHolds(clone, "third", "a clone whose source was deleted");
  }

  void anAbandonedCopyLeavesOnlyItsSource() throws IOException {
    if (cannotCopy()) {
      return;
    }
    Volume source = filled("first");
    List<VolumeSpec> copies = copiesOf(source);
    Set<String> volumes = test.backEndVolumes();
    Set<String> snapshots = listed();

    for (VolumeSpec spec : copies) {
      Intent intent = Intent.inMemory();
      try {
        test.davit().provision(spec, intent);
      } catch (CopyInProgressException stillRunning) {
        assertThat(stillRunning.kind()).isEqualTo(ErrorKind.BUSY);
      }
      test.restart();
      test.davit().abandon(spec, intent);
      test.davit().abandon(spec, intent);

      assertThat(test.backEndVolumes()).as("volumes after a copy's abandon").isEqualTo(volumes);
      assertThat(listed()).as("snapshots after a copy's abandon").isEqualTo(snapshots);
    }
    contents.assertHolds(source, "first", "the source of an abandoned copy");
    contents.write(source, "second");
  }

  void aLostSourceNeverGivesAnEmptyVolume() {
    if (cannotCopy()) {
      return;
    }
    Volume source = test.provision(test.request("lost"));
    test.davit().delete(source);

    if (test.can(Capability.CLONE)) {
      assertNoCopy(from(source), "a deleted volume");
    }
    if (test.can(Capability.SNAPSHOT)) {
      assertRefused(ErrorKind.NOT_FOUND, () -> take(source));
    }
  }

  void assertNoSnapshotIsLeft() {
    snapshotsBefore.ifPresent(
        before -> assertThat(listed()).as("snapshots on the back end").isEqualTo(before));
  }

  private boolean cannotCopy() {
    boolean noSnapshots = refusesSnapshots();
    return refusesClones() && noSnapshots;
  }

  private boolean refusesSnapshots() {
    if (test.refusesToProvision()) {
      return true;
    }
    if (begin(Capability.SNAPSHOT)) {
      return false;
    }
    Volume source = test.provision(test.request("refused"));
    assertRefused(ErrorKind.UNSUPPORTED, () -> take(source));
    if (!test.can(Capability.RESTORE)) {
      Snapshot madeUp = Snapshot.builder("v1:made-up", source, Instant.EPOCH).build();
      assertRefused(ErrorKind.UNSUPPORTED, () -> test.davit().provision(from(madeUp)));
    }
    return true;
  }

  private boolean refusesClones() {
    if (test.refusesToProvision()) {
      return true;
    }
    if (begin(Capability.CLONE)) {
      return false;
    }
    Volume source = test.provision(test.request("refused"));
    assertRefused(ErrorKind.UNSUPPORTED, () -> test.provision(from(source)));
    return true;
  }

  private boolean begin(Capability capability) {
    boolean able = test.can(capability) && test.canCopy();
    if (able && snapshotsBefore.isEmpty()) {
      snapshotsBefore = Optional.of(listed());
    }
    return able;
  }

  /** Returns a request for each kind of copy that the plugin has. */
  private List<VolumeSpec> copiesOf(Volume source) {
    List<VolumeSpec> specs = new ArrayList<>();
    if (test.can(Capability.CLONE)) {
      specs.add(from(source));
    }
    if (test.can(Capability.SNAPSHOT) && test.can(Capability.RESTORE)) {
      specs.add(from(take(source)));
    }
    return specs;
  }

  /** The caller keeps the intent, so that the second request reaches the plugin too. */
  private Volume provisionTwice(VolumeSpec spec) {
    Intent intent = Intent.inMemory();
    test.afterwards(() -> test.davit().abandon(spec, intent));
    Volume first = await(() -> test.davit().provision(spec, intent));
    test.afterwards(() -> test.davit().delete(first));
    test.restart();
    assertThat(await(() -> test.davit().provision(spec, intent)))
        .as("a repeated copy")
        .isEqualTo(first);
    return first;
  }

  private void assertNoCopy(VolumeSpec spec, String source) {
    assertThatThrownBy(() -> test.provision(spec), "a copy of %s", source)
        .isInstanceOfSatisfying(
            StorageException.class,
            e ->
                assertThat(e.kind())
                    .as("a copy of %s: %s", source, e.getMessage())
                    .isEqualTo(ErrorKind.NOT_FOUND));
  }

  /** Returns false if the back end keeps a volume for the sake of its snapshots. */
  private boolean deleteUnlessRefused(Volume source) {
    try {
      test.davit().delete(source);
      return true;
    } catch (StorageException e) {
      assertThat(e.kind()).as(e.getMessage()).isEqualTo(ErrorKind.IN_USE);
      assertThat(e.getMessage()).as("why the source stays").containsIgnoringCase("snapshot");
      return false;
    }
  }

  private Volume filled(String word) throws IOException {
    Volume volume = test.provision(test.request("source"));
    contents.write(volume, word);
    return volume;
  }

  private Snapshot take(Volume source) {
    Snapshot snapshot = snapshots().take(source, newName());
    test.afterwards(() -> snapshots().delete(snapshot));
    return snapshot;
  }

  private Optional<Volume> restoreIfAble(Snapshot snapshot) {
    return test.can(Capability.RESTORE)
        ? Optional.of(test.provision(from(snapshot)))
        : Optional.empty();
  }

  private VolumeSpec from(Snapshot snapshot) {
    return test.request("restored").toBuilder()
        .sizeBytes(snapshot.sizeBytes())
        .fromSnapshot(snapshot)
        .build();
  }

  private VolumeSpec from(Volume source) {
    return test.request("clone").toBuilder()
        .sizeBytes(source.sizeBytes())
        .fromVolume(source)
        .build();
  }

  private Set<String> listed() {
    return test.can(Capability.LIST_SNAPSHOTS)
        ? snapshots().listOnBackEnd(test.request("list")).stream()
            .map(ListedVolume::handle)
            .collect(Collectors.toSet())
        : Set.of();
  }

  private Snapshots snapshots() {
    return test.davit().snapshots();
  }

  private static <T> T await(Supplier<T> attempt) {
    return Polling.within(PATIENCE, attempt);
  }

  private static String newName() {
    return "snapshot-" + UUID.randomUUID();
  }
}
