package io.davit.core.internal.clustermoves;

import io.davit.api.VolumeMode;
import io.davit.core.internal.mirror.Pass;
import io.davit.core.internal.ssh.relay.RelayEnd;
import java.util.List;
import java.util.Optional;

/**
 * The two pods of a pass between nodes. The target's runs the pass, and reads through the source's.
 *
 * @param claim the claim to copy from; empty for a pair that only tries the network
 * @param beside where a pod can mount the old volume
 */
record PodPair(
    MoveEntry entry,
    CopyImage image,
    CopyImage relayImage,
    VolumeMode mode,
    Optional<String> claim,
    List<String> command,
    CopyPlacement beside) {

  CopyPod source() {
    return new CopyPod(
        entry,
        image,
        mode,
        claim,
        Pass.serving(CopyPod.SOURCE, CopyRelay.LINK),
        entry.fromNode().map(beside::on).orElse(beside).despiteTaints(),
        Optional.of(new CopyRelay(RelayEnd.SOURCE, relayImage, "")));
  }

  CopyPod target(String sourceAddress) {
    return new CopyPod(
        entry,
        image,
        mode,
        Optional.empty(),
        command,
        new CopyPlacement(entry.placement()).on(entry.toNode().orElseThrow()),
        Optional.of(new CopyRelay(RelayEnd.TARGET, relayImage, sourceAddress)));
  }

  /** Returns a pair that mounts the new volume, and finds out whether its pods reach each other. */
  static PodPair probing(
      MoveEntry entry, CopyImage image, CopyImage relay, VolumeMode mode, CopyPlacement beside) {
    return new PodPair(
        entry, image, relay, mode, Optional.empty(), Pass.probing(CopyRelay.LINK), beside);
  }
}
