package io.davit.core.internal.controller;

import io.davit.core.internal.controller.ClusterState.VolumeState;
import io.davit.core.internal.objects.GroupIds;
import io.davit.core.internal.objects.VolumeObject;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps each volume's group id taken. A migration or a move deletes a volume's object and makes it
 * again, perhaps under another name, so in between the id is held for whichever object brings it
 * back.
 */
record VolumeGroupIds(GroupIds groupIds, SummaryInformer<VolumeState> volumes) {
  private static final Logger LOG = LoggerFactory.getLogger(VolumeGroupIds.class);

  void volumeChanged(@Nullable VolumeState before, @Nullable VolumeState after) {
    if (before != null && after != null && haveSameId(before, after)) {
      return;
    }
    if (before != null) {
      if (before.swapping()
          && volumes.all().stream().noneMatch(other -> haveSameId(before, other))) {
        hold(standIn(before), before);
      }
      if (after == null || idOf(after).isEmpty()) {
        groupIds.release(before.name());
      }
    }
    if (after != null && !after.groupId().isEmpty()) {
      if (idOf(after).isEmpty()) {
        LOG.warn(
            "volume {} has the group id \"{}\", which is no number and is skipped",
            after.name(),
            after.groupId());
      }
      hold(after.name(), after);
      groupIds.release(standIn(after));
    }
  }

  private void hold(String holder, VolumeState volume) {
    idOf(volume).ifPresent(id -> groupIds.hold(volume.className(), holder, id));
  }

  private static OptionalInt idOf(VolumeState volume) {
    return VolumeObject.parseGroupId(volume.groupId());
  }

  private static boolean haveSameId(VolumeState one, VolumeState other) {
    return one.groupId().equals(other.groupId()) && one.className().equals(other.className());
  }

  /** Returns a holder's name that no volume can have. */
  private static String standIn(VolumeState volume) {
    return "swap/" + volume.className() + "/" + volume.groupId();
  }
}
