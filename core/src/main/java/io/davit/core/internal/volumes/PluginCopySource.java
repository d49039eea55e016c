package io.davit.core.internal.volumes;

import io.davit.api.CopySource;
import io.davit.api.ErrorKind;
import io.davit.api.SecretUse;
import io.davit.api.Volume;
import io.davit.core.Intent;
import io.davit.core.internal.calls.Copies;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.PluginRequest;
import io.davit.core.internal.lifecycle.OpenIntent;
import io.davit.core.internal.node.CopyHolds;
import io.davit.core.internal.node.SourceWriters;
import java.nio.file.Path;
import java.util.Optional;

/** The source of a snapshot or a clone, as its plugin sees it. The call holds the source's lock. */
class PluginCopySource extends PluginRequest.ForVolume implements CopySource {
  private final PluginCall call;
  private final String mounterId;
  private final UnfinishedCopy copy;
  private final Intent intent;

  PluginCopySource(
      PluginCall call, Volume volume, String mounterId, UnfinishedCopy copy, Intent intent) {
    super(call, volume, SecretUse.PROVISION);
    this.call = call;
    this.mounterId = mounterId;
    this.copy = copy;
    this.intent = intent;
  }

  /**
   * Comes before each try and each abandon, which may find the work done and never freeze again.
   */
  final void thawLeftovers() {
    writers().thawLeftovers();
  }

  @Override
  public Optional<Path> stagingPath() {
    return writers().stagingPath();
  }

  @Override
  public void whileFrozen(Runnable cut) {
    writers().whileFrozen(cut);
  }

  @Override
  public void excludeWriters() {
    Optional<String> writer = knownToTheStore().or(this::mountedHere).or(this::attached);
    if (writer.isPresent()) {
      throw ErrorKind.IN_USE.error(
          "volume %s can be copied only while nothing can write to it, and it is %s",
          volume().name(), writer.get());
    }
    copy.hold(CopyHolds.Against.WRITING, Copies.idOf(volume()));
  }

  private SourceWriters writers() {
    return new SourceWriters(call, mounterId, volume());
  }

  private Optional<String> knownToTheStore() {
    return intent instanceof OpenIntent open ? open.writerOfSource() : Optional.empty();
  }

  private Optional<String> mountedHere() {
    return writers().any().map(path -> "mounted at " + path);
  }

  private Optional<String> attached() {
    return new AttachmentRecords(call.host().home(), mounterId)
        .read(volume().handle()).entrySet().stream()
            .filter(node -> !node.getValue().readOnly())
            .findFirst()
            .map(node -> "attached to " + node.getKey());
  }
}
