package io.davit.testkit;

import io.davit.api.Volume;
import io.davit.core.Capability;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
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
  private final ContractFixture fixture = new ContractFixture(this);
  private final ProvisionChecks provisioning = new ProvisionChecks(fixture);
  private final GrowthChecks growth = new GrowthChecks(fixture);
  private final PlaceChecks places = new PlaceChecks(fixture);
  private final PoolChecks pools = new PoolChecks(fixture);
  private final MountChecks mounting = new MountChecks(fixture);
  private final UsageChecks usage = new UsageChecks(fixture);
  private final CopyChecks copies = new CopyChecks(fixture);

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
    return fixture.can(Capability.LIST) ? fixture.listedHandles() : Set.of();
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
    return fixture.davit();
  }

  /** Provisions a volume that is deleted after the test. */
  protected final Volume provision(VolumeSpec spec) {
    return fixture.provision(spec);
  }

  /** Mounts a volume until the end of the test. */
  protected final void mount(Volume volume, Path target) {
    fixture.mount(volume, target);
  }

  /** Returns a valid request whose name starts with this word and is new. */
  protected final VolumeSpec request(String word) {
    return fixture.request(word);
  }

  /** Returns a path in a folder that is removed after the test. */
  protected final Path scratch(String name) {
    return fixture.scratch(name);
  }

  /** Replaces the runtime with a new one on the same home, so that nothing is known from memory. */
  protected final void restart() {
    fixture.restart();
  }

  @BeforeEach
  final void makeScratchFolder(@TempDir Path folder) throws IOException {
    fixture.begin(folder);
  }

  @AfterEach
  final void nothingIsLeftBehind() {
    fixture.end(copies::assertNoSnapshotIsLeft);
  }

  @Test
  final void provisioningTwiceGivesOneVolume() {
    provisioning.provisioningTwiceGivesOneVolume();
  }

  @Test
  final void anyNameMakesADistinctVolume() {
    provisioning.anyNameMakesADistinctVolume();
  }

  @Test
  final void aTakenNameIsRefusedForALargerSize() {
    provisioning.aTakenNameIsRefusedForALargerSize();
  }

  @Test
  final void deletingTwiceSucceedsFromTheVolumeAlone() {
    provisioning.deletingTwiceSucceedsFromTheVolumeAlone();
  }

  @Test
  final void abandoningRemovesWhatWasMadeAndCreatesNothing() {
    provisioning.abandoningRemovesWhatWasMadeAndCreatesNothing();
  }

  @Test
  final void aDeletedVolumeIsGoneWithItsData() throws IOException {
    provisioning.aDeletedVolumeIsGoneWithItsData();
  }

  @Test
  final void removingOneVolumeLeavesAnother() {
    provisioning.removingOneVolumeLeavesAnother();
  }

  @Test
  final void anotherInstallationDoesNotListOurVolume() {
    provisioning.anotherInstallationDoesNotListOurVolume();
  }

  @Test
  final void aSecondIntentNeverAbandonsWhatTheFirstHandedOut() {
    provisioning.aSecondIntentNeverAbandonsWhatTheFirstHandedOut();
  }

  @Test
  final void aNameIsTakenExactlyWhileItsVolumeExists() {
    provisioning.aNameIsTakenExactlyWhileItsVolumeExists();
  }

  @Test
  final void expandingTwiceGrowsOnceAndNeverShrinks() {
    growth.expandingTwiceGrowsOnceAndNeverShrinks();
  }

  @Test
  final void aGrownVolumeHasItsNewRoom() throws IOException {
    growth.aGrownVolumeHasItsNewRoom();
  }

  @Test
  final void aNodeKeepsItsPlace() {
    places.aNodeKeepsItsPlace();
  }

  @Test
  final void aVolumeForThisNodeIsWithinItsReach() {
    places.aVolumeForThisNodeIsWithinItsReach();
  }

  @Test
  final void aPoolCountsWhatItHasPromised() {
    pools.aPoolCountsWhatItHasPromised();
  }

  @Test
  final void overcommitIsNeverPassed() {
    pools.overcommitIsNeverPassed();
  }

  @Test
  final void mountingAndUnmountingCanBeRepeated() throws IOException {
    mounting.mountingAndUnmountingCanBeRepeated();
  }

  @Test
  final void aMountedVolumeIsNeitherDeletedNorCovered() {
    mounting.aMountedVolumeIsNeitherDeletedNorCovered();
  }

  @Test
  final void usageIsTheVolumesOwnOrUnknown() {
    usage.usageIsTheVolumesOwnOrUnknown();
  }

  @Test
  final void whatIsNotDeclaredIsRefused() {
    provisioning.whatIsNotDeclaredIsRefused();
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
}
