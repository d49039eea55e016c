package io.davit.testkit;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.Expansion;
import io.davit.api.ListedVolume;
import io.davit.api.Names;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.api.host.MountEntry;
import io.davit.core.Capability;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.Intent;
import io.davit.core.PluginStatus;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.host.MountTable;
import io.davit.core.internal.lifecycle.NameGuard;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * What every plugin must do. Extend it, say how to reach the plugin and what a class for it looks
 * like, and the tests follow from what the plugin declares: each capability is exercised, or its
 * refusal is. After each test nothing may be left mounted, recorded or on the back end.
 *
 * <p>It does not take a plugin's word that a volume is gone or has grown: it asks for the same name
 * again, and looks at what comes back.
 *
 * <p>It mounts on a {@link FakeNode} unless {@link #fakeNode} returns none.
 *
 * <p>It deletes its volumes after your {@code @AfterEach} methods have run. So stop the back end
 * with {@code @AutoClose} on its field, or in {@code @AfterAll}.
 */
public abstract class PluginContract {
  /** The largest volume that a test fills with data. */
  private static final long MAX_FILLED_BYTES = 64 * Sizes.MIB;

  /** On a smaller device, the file system's own records may take all that it has gained. */
  private static final long MIN_FILLED_DEVICE_BYTES = 8 * Sizes.MIB;

  private final List<Runnable> cleanUps = new ArrayList<>();
  private final NameProbe names =
      new NameProbe(this::provision, spec -> cleanUps.add(() -> davit().abandon(spec)));
  private final CopyChecks copies = new CopyChecks(this);
  private @Nullable Davit runtime;
  private @Nullable Path scratch;
  private Optional<FakeNode> node = Optional.empty();
  private Set<String> volumesBefore = Set.of();

  /**
   * Adds the plugin and what it needs. Called for each runtime, after {@code @BeforeEach} methods.
   */
  protected abstract void configure(DavitBuilder builder);

  /** Returns a valid request with this name. A group id is added if the plugin needs one. */
  protected abstract VolumeSpec.Builder spec(String name);

  /** Returns a node for one test, or empty to mount for real, which also checks the data. */
  protected Optional<FakeNode> fakeNode() {
    return Optional.of(new FakeNode());
  }

  /** Returns what the back end holds, in any terms. By default the plugin's own list is trusted. */
  protected Set<String> backEndVolumes() {
    return can(Capability.LIST) ? listedHandles() : Set.of();
  }

  /** Returns a volume that no other test has. A plugin that cannot provision overrides this. */
  protected Volume newVolume(String word) {
    return provision(request(word));
  }

  /**
   * Returns whether {@link #spec}'s volumes can be copied. Override it for a class whose back end
   * refuses the snapshots and clones that the plugin has elsewhere; the refusal is tested instead.
   */
  protected boolean canCopy() {
    return true;
  }

  /** Returns the runtime of the present test. */
  protected final Davit davit() {
    if (runtime == null) {
      node = fakeNode();
      restart();
      String[] programs = plugin().info().programs().toArray(String[]::new);
      node.ifPresent(fake -> fake.installed(programs));
      volumesBefore = backEndVolumes();
    }
    return requireNonNull(runtime);
  }

  @BeforeEach
  final void makeScratchFolder(@TempDir Path folder) throws IOException {
    scratch = folder.toRealPath();
  }

  @Test
  final void provisioningTwiceGivesOneVolume() {
    if (refusesToProvision()) {
      return;
    }
    VolumeSpec spec = request("twice");
    Volume first = provision(spec);
    Set<String> afterFirst = backEndVolumes();
    restart();

    assertThat(davit().provision(spec)).isEqualTo(first);
    assertThat(backEndVolumes()).isEqualTo(afterFirst);
    assertThat(first.sizeBytes()).isGreaterThanOrEqualTo(spec.sizeBytes());
    assertThat(first.handle())
        .as("a handle starts with its format's version")
        .matches("v\\d+\\W.+");
  }

  @Test
  final void anyNameMakesADistinctVolume() {
    if (refusesToProvision()) {
      return;
    }
    String tail = Names.digest(UUID.randomUUID().toString(), 8);
    List<String> texts =
        List.of("a.b-" + tail, "A_B-" + tail, "../-x $(y),\"z\"\n" + "n".repeat(100) + tail);

    assertThat(
            texts.stream()
                .map(name -> provision(withGroupId(spec(name).build())).handle())
                .distinct())
        .hasSize(3);
  }

  @Test
  final void aTakenNameIsRefusedForALargerSize() {
    if (refusesToProvision()) {
      return;
    }
    VolumeSpec spec = request("taken");
    Volume volume = provision(spec);

    assertRefused(
        ErrorKind.ALREADY_EXISTS, () -> davit().provision(NameProbe.twiceAsLarge(spec, volume)));
    assertThat(davit().provision(spec).sizeBytes()).isEqualTo(volume.sizeBytes());
  }

  @Test
  final void deletingTwiceSucceedsFromTheVolumeAlone() {
    if (refusesToProvision()) {
      return;
    }
    Volume volume = provision(request("delete"));
    restart();
    if (can(Capability.LIST)) {
      assertThat(davit().exists(volume)).isTrue();
      assertThat(listedHandles()).contains(volume.handle());
    }

    davit().delete(volume);
    davit().delete(volume);

    if (can(Capability.LIST)) {
      assertThat(davit().exists(volume)).isFalse();
    } else {
      assertRefused(ErrorKind.UNSUPPORTED, () -> davit().exists(volume));
    }
  }

  @Test
  final void abandoningRemovesWhatWasMadeAndCreatesNothing() {
    if (refusesToProvision()) {
      return;
    }
    davit().abandon(request("never-begun"));
    assertThat(backEndVolumes()).isEqualTo(volumesBefore);
    VolumeSpec spec = request("abandoned");
    Intent intent = Intent.inMemory();
    Volume volume = davit().provision(spec, intent);
    restart();

    davit().abandon(spec, intent);
    davit().abandon(spec, intent);

    assertThat(backEndVolumes()).as("volumes after abandon").isEqualTo(volumesBefore);
    names.provisionAfter("abandon", spec, volume);
  }

  @Test
  final void aDeletedVolumeIsGoneWithItsData() throws IOException {
    if (refusesToProvision()) {
      return;
    }
    VolumeSpec spec = request("gone");
    Volume volume = provision(spec);
    Path target = scratch("target");
    if (holdsFiles(volume)) {
      mount(volume, target);
      Files.writeString(target.resolve("proof"), "deleted");
      davit().unmount(target);
    }

    davit().delete(volume);
    restart();

    if (can(Capability.LIST)) {
      assertThat(listedHandles()).as("the list after delete").doesNotContain(volume.handle());
    }
    Optional<Volume> successor = names.provisionAfter("delete", spec, volume);
    if (successor.isPresent() && holdsFiles(volume)) {
      mount(successor.get(), target);
      assertThat(target.resolve("proof")).as("a file of the deleted volume").doesNotExist();
    }
  }

  @Test
  final void removingOneVolumeLeavesAnother() {
    if (refusesToProvision()) {
      return;
    }
    VolumeSpec spec = request("bystander");
    Volume bystander = provision(spec);

    davit().delete(provision(request("deleted")));
    names.assertStillThere("deleting another", spec, bystander);

    VolumeSpec abandoned = request("abandoned");
    Intent intent = Intent.inMemory();
    davit().provision(abandoned, intent);
    davit().abandon(abandoned, intent);
    names.assertStillThere("abandoning another", spec, bystander);
  }

  @Test
  final void anotherInstallationDoesNotListOurVolume() {
    if (refusesToProvision() || !can(Capability.LIST)) {
      return;
    }
    VolumeSpec spec = request("ours");
    Volume volume = provision(spec);
    // Closed meanwhile, since a plugin may not expect two instances in one class loader.
    davit().close();

    // The home is set again, in case configure has chosen one.
    try (Davit other = builder("other").home(scratch("other")).installation("other").build()) {
      assertThat(other.list(spec))
          .as("the list of another installation, whose audit would call our volume leaked")
          .noneMatch(listed -> listed.handle().equals(volume.handle()));
    } finally {
      runtime = builder("home").build();
    }
  }

  @Test
  final void aSecondIntentNeverAbandonsWhatTheFirstHandedOut() {
    if (refusesToProvision()) {
      return;
    }
    VolumeSpec spec = request("kept");
    Volume volume = davit().provision(spec, Intent.inMemory());
    cleanUps.add(() -> davit().delete(volume));
    Set<String> afterFirst = backEndVolumes();
    restart();

    davit().abandon(spec, Intent.inMemory());
    Intent second = Intent.inMemory();
    try {
      Volume found = davit().provision(spec, second);
      cleanUps.add(() -> davit().delete(found));
    } catch (StorageException e) {
      assertThat(e.kind()).as(e.getMessage()).isEqualTo(ErrorKind.ALREADY_EXISTS);
    }
    davit().abandon(spec, second);

    assertThat(backEndVolumes()).containsAll(afterFirst);
    if (can(Capability.LIST)) {
      assertThat(davit().exists(volume)).isTrue();
    }
  }

  @Test
  final void aNameIsTakenExactlyWhileItsVolumeExists() {
    if (refusesToProvision()) {
      return;
    }
    VolumeSpec spec = request("asked");
    NameGuard.Before atFirst = lookUp(spec);
    if (atFirst == NameGuard.Before.UNKNOWN) {
      // The plugin does not implement isNameTaken.
      return;
    }
    assertThat(atFirst).as("a new name").isEqualTo(NameGuard.Before.FREE);
    assertThat(backEndVolumes()).isEqualTo(volumesBefore);
    Volume volume = provision(spec);
    Set<String> withVolume = backEndVolumes();
    restart();

    assertThat(lookUp(spec)).as("a volume's name").isEqualTo(NameGuard.Before.TAKEN);
    assertThat(backEndVolumes()).isEqualTo(withVolume);

    davit().delete(volume);
    assertThat(lookUp(spec)).as("a deleted volume's name").isEqualTo(NameGuard.Before.FREE);
  }

  @Test
  final void expandingTwiceGrowsOnceAndNeverShrinks() {
    Volume volume = newVolume("expand");
    long wanted = 2 * volume.sizeBytes();
    if (!can(Capability.EXPAND)) {
      assertRefused(ErrorKind.UNSUPPORTED, () -> davit().expand(volume, wanted));
      return;
    }
    long grown = davit().expand(volume, wanted).sizeBytes();
    restart();

    assertThat(grown).isGreaterThanOrEqualTo(wanted);
    assertThat(davit().expand(volume, wanted).sizeBytes()).isEqualTo(grown);
    assertThat(davit().expand(volume, volume.sizeBytes()).sizeBytes())
        .as("after a stale request")
        .isEqualTo(grown);
    assertRefused(ErrorKind.INVALID, () -> davit().expand(volume, volume.sizeBytes() - 1));
  }

  @Test
  final void aGrownVolumeHasItsNewRoom() throws IOException {
    if (refusesToProvision() || !can(Capability.EXPAND)) {
      return;
    }
    VolumeSpec spec = request("grown");
    Volume volume = provision(spec);
    Expansion expansion = davit().expand(volume, 2 * volume.sizeBytes());
    long grown = expansion.sizeBytes();
    restart();

    // A back end may insist on either size: the present one, or the first one.
    Optional<Volume> found =
        names
            .provisionUnlessTaken(spec.toBuilder().sizeBytes(grown).build())
            .or(() -> names.provisionUnlessTaken(spec));
    assertThat(found.map(Volume::sizeBytes).orElse(0L))
        .as("the size that provision finds after expand")
        .isGreaterThanOrEqualTo(grown);
    boolean tinyDevice = expansion.nodeStepNeeded() && volume.sizeBytes() < MIN_FILLED_DEVICE_BYTES;
    if (holdsFiles(volume) && volume.sizeBytes() <= MAX_FILLED_BYTES && !tinyDevice) {
      Path target = scratch("target");
      mount(found.orElseThrow(), target);
      // Random, so that compression cannot make it fit.
      byte[] data = new byte[Math.toIntExact(volume.sizeBytes() + volume.sizeBytes() / 16)];
      new SplittableRandom(0).nextBytes(data);
      assertThatCode(() -> Files.write(target.resolve("large"), data))
          .as("writing more than the old size after expand")
          .doesNotThrowAnyException();
    }
  }

  @Test
  final void mountingAndUnmountingCanBeRepeated() throws IOException {
    Volume volume = newVolume("mount");
    if (refusesToMount(volume)) {
      return;
    }
    Path first = scratch("first");
    Path second = scratch("second");
    mount(volume, first);
    int mounted = mountsInScratch().size();
    mount(volume, first);
    assertThat(mountsInScratch()).hasSize(mounted);
    mount(volume, second);
    assertThat(davit().node().usage(volume.driver(), volume.handle(), second).totalBytes())
        .isPositive();
    if (holdsFiles(volume)) {
      Files.writeString(first.resolve("proof"), "kept");
    }
    restart();

    davit().unmount(first);
    davit().unmount(first);

    assertThat(first).doesNotExist();
    assertThat(davit().node().usage(volume.driver(), volume.handle(), second).problem()).isEmpty();
    if (holdsFiles(volume)) {
      assertThat(second.resolve("proof")).hasContent("kept");
    }
  }

  @Test
  final void aMountedVolumeIsNeitherDeletedNorCovered() {
    Volume volume = newVolume("mounted");
    if (refusesToMount(volume)) {
      return;
    }
    Volume other = newVolume("other");
    Path target = scratch("target");
    mount(volume, target);

    assertRefused(ErrorKind.IN_USE, () -> davit().delete(volume));
    assertRefused(ErrorKind.ALREADY_EXISTS, () -> davit().mount(other, target));
    assertThat(davit().node().usage(volume.driver(), volume.handle(), target).problem()).isEmpty();
  }

  @Test
  final void whatIsNotDeclaredIsRefused() {
    if (refusesToProvision()) {
      return;
    }
    VolumeSpec spec = request("refused");
    for (AccessMode mode : EnumSet.complementOf(EnumSet.copyOf(plugin().info().accessModes()))) {
      assertRefused(
          ErrorKind.UNSUPPORTED,
          () -> davit().provision(spec.toBuilder().accessModes(Set.of(mode)).build()));
    }
    for (VolumeMode mode : EnumSet.complementOf(EnumSet.copyOf(plugin().info().volumeModes()))) {
      assertRefused(
          ErrorKind.UNSUPPORTED,
          () -> davit().provision(spec.toBuilder().volumeMode(mode).build()));
    }
    assertRefused(
        ErrorKind.INVALID,
        () -> davit().provision(spec.toBuilder().parameter("noSuchParameter", "1").build()));
    assertThat(plugin().info().parameters())
        .allSatisfy(parameter -> assertThat(parameter.help()).as(parameter.name()).isNotBlank());
  }

  @Test
  final void aSnapshotKeepsItsMomentAndOutlivesItsSource() throws IOException {
    copies.aSnapshotKeepsItsMomentAndOutlivesItsSource();
  }

  @Test
  final void deletingASnapshotLeavesEverythingElse() throws IOException {
    copies.deletingASnapshotLeavesEverythingElse();
  }

  @Test
  final void anUnfinishedSnapshotIsFoundAgainOrAbandoned() throws IOException {
    copies.anUnfinishedSnapshotIsFoundAgainOrAbandoned();
  }

  @Test
  final void aSnapshotIsFoundByItsHandleAndAVolumeIsNot() throws IOException {
    copies.aSnapshotIsFoundByItsHandleAndAVolumeIsNot();
  }

  @Test
  final void aCloneIsWholeAndIndependent() throws IOException {
    copies.aCloneIsWholeAndIndependent();
  }

  @Test
  final void anAbandonedCopyLeavesOnlyItsSource() throws IOException {
    copies.anAbandonedCopyLeavesOnlyItsSource();
  }

  @Test
  final void aLostSourceNeverGivesAnEmptyVolume() {
    copies.aLostSourceNeverGivesAnEmptyVolume();
  }

  @AfterEach
  final void nothingIsLeftBehind() {
    try {
      Collections.reverse(cleanUps);
      cleanUps.forEach(Runnable::run);
      assertThat(mountsInScratch()).as("mounts").isEmpty();
      assertThat(davit().node().staged()).as("node records").isEmpty();
      assertThat(backEndVolumes()).as("volumes on the back end").isEqualTo(volumesBefore);
      copies.assertNoSnapshotIsLeft();
    } catch (StorageException e) {
      throw e.in("cleaning up after the test and its @AfterEach methods");
    } finally {
      Optional.ofNullable(runtime).ifPresent(Davit::close);
    }
  }

  /** Provisions a volume that is deleted after the test. */
  protected final Volume provision(VolumeSpec spec) {
    Volume volume = davit().provision(spec);
    cleanUps.add(() -> davit().delete(volume));
    return volume;
  }

  /** Mounts a volume until the end of the test. */
  protected final void mount(Volume volume, Path target) {
    cleanUps.add(() -> davit().unmount(target));
    davit().mount(volume, target);
  }

  /** Returns a valid request whose name starts with this word and is new. */
  protected final VolumeSpec request(String word) {
    return withGroupId(spec(word + "-" + Names.digest(UUID.randomUUID().toString(), 8)).build());
  }

  /** Returns a path in a folder that is removed after the test. */
  protected final Path scratch(String name) {
    return requireNonNull(scratch).resolve(name);
  }

  /** Replaces the runtime with a new one on the same home, so that nothing is known from memory. */
  protected final void restart() {
    Optional.ofNullable(runtime).ifPresent(Davit::close);
    runtime = builder("home").build();
  }

  /** Runs a step after the test, before those that were added earlier. */
  final void afterwards(Runnable step) {
    cleanUps.add(step);
  }

  private DavitBuilder builder(String home) {
    DavitBuilder builder = Davit.builder().home(scratch(home));
    node.ifPresent(fake -> fake.install(builder));
    configure(builder);
    return builder;
  }

  /** Abandoning a new intent makes the runtime ask about its name, and store the answer there. */
  private NameGuard.Before lookUp(VolumeSpec spec) {
    Intent intent = Intent.inMemory();
    davit().abandon(spec, intent);
    return NameGuard.answerIn(intent).orElseThrow();
  }

  private Set<String> listedHandles() {
    return davit().list(request("list")).stream()
        .map(ListedVolume::handle)
        .collect(Collectors.toSet());
  }

  private boolean holdsFiles(Volume volume) {
    return mountsForReal(volume) && volume.volumeMode() == VolumeMode.FILESYSTEM;
  }

  final boolean mountsForReal(Volume volume) {
    return node.isEmpty() && canMount(volume);
  }

  private boolean canMount(Volume volume) {
    return davit().plugin(volume.driver()).capabilities().contains(Capability.MOUNT);
  }

  final boolean refusesToProvision() {
    if (can(Capability.PROVISION)) {
      return false;
    }
    assertRefused(ErrorKind.UNSUPPORTED, () -> davit().provision(request("refused")));
    return true;
  }

  private boolean refusesToMount(Volume volume) {
    if (canMount(volume)) {
      return false;
    }
    assertRefused(ErrorKind.UNSUPPORTED, () -> davit().mount(volume, scratch("refused")));
    return true;
  }

  private VolumeSpec withGroupId(VolumeSpec spec) {
    if (!can(Capability.PROVISION)) {
      return spec;
    }
    return davit()
        .groupIds(spec)
        .filter(range -> spec.groupId().isEmpty())
        .map(range -> spec.toBuilder().groupId(range.min()).build())
        .orElse(spec);
  }

  private PluginStatus plugin() {
    return davit().plugin(spec("any").build().provisioner());
  }

  final boolean can(Capability capability) {
    return plugin().capabilities().contains(capability);
  }

  private List<Path> mountsInScratch() {
    return node
        .map(fake -> fake.mounts().table())
        .orElseGet(
            () ->
                MountTable.parse(PrivateFiles.readText(Path.of("/proc/self/mountinfo")).orElse("")))
        .stream()
        .map(MountEntry::target)
        .filter(target -> target.startsWith(scratch("")))
        .toList();
  }

  static void assertRefused(ErrorKind kind, Runnable call) {
    assertThatThrownBy(call::run)
        .isInstanceOfSatisfying(
            StorageException.class, e -> assertThat(e.kind()).as(e.getMessage()).isEqualTo(kind));
  }
}
