package io.davit.core.internal.volumes;

import io.davit.api.CloneRequest;
import io.davit.api.Cloner;
import io.davit.api.CopySource;
import io.davit.api.ErrorKind;
import io.davit.api.Parameters;
import io.davit.api.ProvisionResult;
import io.davit.api.RestoreRequest;
import io.davit.api.Restorer;
import io.davit.api.Sizes;
import io.davit.api.Snapshot;
import io.davit.api.SnapshotRequest;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.Copies;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.Provisioners;
import io.davit.core.internal.lifecycle.NameGuard;
import io.davit.core.internal.lifecycle.OpenIntent;
import io.davit.core.internal.loading.PluginRegistry;
import io.davit.core.internal.node.FileSystems;
import java.util.Optional;

/** What a restore or a clone adds to the creation of a volume. The call holds the source's lock. */
final class VolumeCopy {
  private final PluginCall call;
  private final PluginRegistry plugins;
  private final VolumeSpec spec;
  private final Parameters parameters;
  private final Intent intent;
  private final UnfinishedCopy copy;

  VolumeCopy(
      PluginCall call,
      PluginRegistry plugins,
      VolumeSpec spec,
      Parameters parameters,
      Intent intent) {
    this.call = call;
    this.plugins = plugins;
    this.spec = spec;
    this.parameters = parameters;
    this.intent = intent;
    copy = UnfinishedCopy.ofVolume(call, spec);
  }

  /** Returns the volume whose content the request asks for, now or as a snapshot has it. */
  static Optional<Volume> originOf(VolumeSpec spec) {
    return spec.sourceSnapshot().map(Snapshot::source).or(spec::sourceVolume);
  }

  /** Refuses a request that cannot be a copy of its source. One with no source passes. */
  static void check(PluginCall call, PluginRegistry plugins, VolumeSpec spec) {
    if (originOf(spec).isEmpty()) {
      return;
    }
    Volume origin = originOf(spec).orElseThrow();
    Optional<Snapshot> snapshot = spec.sourceSnapshot();
    String source =
        snapshot.map(each -> "snapshot " + each.name()).orElse("volume " + origin.name());
    if (snapshot.isPresent()) {
      call.plugin().require(Restorer.class, "restore");
    } else {
      call.plugin().require(Cloner.class, "clone");
    }
    String maker = plugins.get(Provisioners.provisionerOf(origin)).id();
    if (!maker.equals(call.plugin().id())) {
      throw ErrorKind.UNSUPPORTED.error(
          "%s belongs to plugin %s, so plugin %s cannot copy it",
          source, maker, call.plugin().id());
    }
    if (snapshot.isEmpty() && origin.name().equals(spec.name())) {
      throw ErrorKind.INVALID.error("%s cannot be a clone of itself", source);
    }
    if (origin.volumeMode() != spec.volumeMode()) {
      throw ErrorKind.INVALID.error(
          "%s has volumeMode %s, so its copy cannot have %s",
          source, origin.volumeMode(), spec.volumeMode());
    }
    long least = snapshot.map(Snapshot::sizeBytes).orElse(origin.sizeBytes());
    if (spec.sizeBytes() < least) {
      throw ErrorKind.OUT_OF_RANGE.error(
          "%s has %s, so its copy cannot have only %s",
          source, Sizes.format(least), Sizes.format(spec.sizeBytes()));
    }
    if (spec.volumeMode() == VolumeMode.FILESYSTEM) {
      PluginProvisionRequest.askedFsType(spec)
          .ifPresent(asked -> checkFileSystem(source, origin.fsType(), asked));
    }
  }

  /** A device that names no file system was given the default one at its first mount. */
  private static void checkFileSystem(String source, Optional<String> held, String asked) {
    if (!asked.equals(held.orElse(FileSystems.DEFAULT_TYPE))) {
      throw ErrorKind.INVALID.error(
          "%s %s, so its copy cannot hold %s",
          source,
          held.map(type -> "holds " + type)
              .orElse("names no file system, which for a device means " + FileSystems.DEFAULT_TYPE),
          asked);
    }
  }

  /** Makes one try. */
  ProvisionResult make() {
    // A plugin finds a volume by its name, and might return the old one as the copy.
    if (NameGuard.answerIn(intent).equals(Optional.of(NameGuard.Before.TAKEN))) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "volume %s exists already, so it cannot become a copy: choose another name", spec.name());
    }
    if (intent instanceof OpenIntent open && !open.keepsItsSource()) {
      spec.sourceSnapshot().ifPresent(copy::keepFromDeletion);
      spec.sourceVolume().ifPresent(copy::keepFromDeletion);
    }
    thawLeftovers();
    call.scope().progress("copying");
    return copy.advance(
        () ->
            spec.sourceSnapshot().isPresent()
                ? call.plugin().require(Restorer.class, "restore").restore(new Restore())
                : call.plugin().require(Cloner.class, "clone").cloneVolume(new Clone()));
  }

  /** Has the plugin release what it holds on the source's side. */
  void abandon() {
    thawLeftovers();
    if (spec.sourceSnapshot().isPresent()) {
      call.plugin().find(Restorer.class).ifPresent(part -> part.abandonRestore(new Restore()));
    } else {
      call.plugin().find(Cloner.class).ifPresent(part -> part.abandonClone(new Clone()));
    }
  }

  /** Marks the new volume as a copy. */
  void describe(Volume.Builder volume, ProvisionResult result) {
    volume.attribute(Copies.SOURCE, Copies.sourceOf(spec).orElseThrow());
    if (!result.isNeverWritten()) {
      volume.attribute(Copies.HOLDS_DATA, "true");
    }
  }

  private void thawLeftovers() {
    spec.sourceVolume().map(this::live).ifPresent(PluginCopySource::thawLeftovers);
  }

  private PluginCopySource live(Volume source) {
    return new PluginCopySource(call, source, plugins.get(source.driver()).id(), copy, intent);
  }

  private final class Restore extends PluginProvisionRequest implements RestoreRequest {
    Restore() {
      super(call, spec, parameters, intent);
    }

    @Override
    public SnapshotRequest source() {
      return BackEndRequests.snapshot(call, spec.sourceSnapshot().orElseThrow());
    }
  }

  private final class Clone extends PluginProvisionRequest implements CloneRequest {
    Clone() {
      super(call, spec, parameters, intent);
    }

    @Override
    public CopySource source() {
      return live(spec.sourceVolume().orElseThrow());
    }
  }
}
