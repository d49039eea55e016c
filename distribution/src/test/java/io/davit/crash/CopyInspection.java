package io.davit.crash;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ObjectRef;
import io.davit.api.Volume;
import io.davit.core.internal.calls.Copies;

/** Holds a site against what must be true once a step of {@link Step#COPYING} is done. */
record CopyInspection(Site site) {
  void expectDone(Step step) {
    switch (step) {
      case SNAPSHOT, SNAPSHOT_MOUNTED -> {
        expectCounts(1, 1);
        expectData(Site.CLAIM, true);
        assertThat(site.freezer.timesFrozen() > 0)
            .as("whether it was frozen")
            .isEqualTo(step == Step.SNAPSHOT_MOUNTED);
        expectSnapshotWhole();
      }
      case RESTORE -> {
        expectCounts(2, 1);
        expectData(Site.COPY, true);
        expectData(Site.CLAIM, false);
      }
      case ROLL_BACK -> {
        expectData(Site.CLAIM, true);
        // A back end may keep the old volume for its snapshot's sake, and then it is on record.
        expectCounts(volumesOnRecord(), 1);
      }
      case CLONE -> {
        expectCounts(2, 0);
        expectData(Site.COPY, true);
        expectData(Site.CLAIM, true);
      }
      case DELETE_CLONE, DELETE_SNAPSHOT -> expectOnlyTheSource(step);
      case DELETE_SOURCE -> {
        assertThat(site.claims().list()).as("the claims").isEmpty();
        expectCounts(volumesOnRecord(), 1);
        expectSnapshotWhole();
      }
      case DELETE_LAST_SNAPSHOT -> expectCounts(0, 0);
      default -> throw new IllegalArgumentException(step.name());
    }
  }

  /** Whatever became of a step, deleting its copies leaves the source as it was, and thawed. */
  void expectOnlyTheSource(Step step) {
    assertThat(site.freezer.frozen()).as("frozen file systems").isEmpty();
    if (step != Step.ROLL_BACK && step != Step.DELETE_SOURCE && step != Step.DELETE_LAST_SNAPSHOT) {
      expectCounts(1, 0);
      expectData(Site.CLAIM, !step.history().contains(Step.SNAPSHOT));
    }
  }

  /** A claim that is being put back has its old volume or its new one, and never a part of one. */
  void expectClaimOnBackEnd() {
    Volume volume = site.claims().volume(Site.CLAIM);
    expectData(Site.CLAIM, volume.attributes().containsKey(Copies.SOURCE));
  }

  private void expectSnapshotWhole() {
    site.perform(Step.RESTORE);
    expectData(Site.COPY, true);
    site.perform(Step.DELETE_CLONE);
  }

  private void expectCounts(int volumes, int snapshots) {
    assertThat(site.backEnd.volumes()).as("doubled or lost volumes").hasSize(volumes);
    assertThat(site.backEnd.snapshots()).as("doubled or lost snapshots").hasSize(snapshots);
  }

  private void expectData(ObjectRef claim, boolean present) {
    assertThat(site.backEnd.hasData(site.claims().volume(claim)))
        .as("whether %s has the data", claim)
        .isEqualTo(present);
  }

  private int volumesOnRecord() {
    return (int) site.claims().objects().volumes().list().count();
  }
}
