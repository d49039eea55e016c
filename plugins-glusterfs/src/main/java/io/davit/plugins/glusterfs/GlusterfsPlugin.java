package io.davit.plugins.glusterfs;

import io.davit.api.AccessMode;
import io.davit.api.CapacityReporter;
import io.davit.api.Cloner;
import io.davit.api.Expander;
import io.davit.api.Lister;
import io.davit.api.Mounter;
import io.davit.api.PluginInfo;
import io.davit.api.Provisioner;
import io.davit.api.SourceReader;
import io.davit.api.StoragePlugin;
import io.davit.api.UsageReporter;
import jakarta.inject.Inject;
import java.util.Optional;

/** The entry point: declares the plugin and hands out its capabilities. */
public final class GlusterfsPlugin implements StoragePlugin {
  static final String IN_TREE_NAME = "kubernetes.io/glusterfs";

  private final Backends backends;
  private final DirectoryCloner cloner;
  private final Reports reports;
  private final GlusterMounter mounter;
  private final InTreeVolumes inTreeVolumes;

  @Inject
  GlusterfsPlugin(
      Backends backends,
      DirectoryCloner cloner,
      Reports reports,
      GlusterMounter mounter,
      InTreeVolumes inTreeVolumes) {
    this.backends = backends;
    this.cloner = cloner;
    this.reports = reports;
    this.mounter = mounter;
    this.inTreeVolumes = inTreeVolumes;
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("glusterfs")
        .description("GlusterFS volumes from Heketi, or directories with a quota on one volume.")
        .aliases(IN_TREE_NAME)
        .accessModes(
            AccessMode.READ_WRITE_ONCE, AccessMode.READ_ONLY_MANY, AccessMode.READ_WRITE_MANY)
        .programs("mount.glusterfs")
        .parameters(ClassParameters.ALL)
        .attributes(ClassParameters.ATTRIBUTES)
        .build();
  }

  @Override
  public Optional<Provisioner> provisioner() {
    return Optional.of(backends);
  }

  @Override
  public Optional<Cloner> cloner() {
    return Optional.of(cloner);
  }

  @Override
  public Optional<Expander> expander() {
    return Optional.of(backends);
  }

  @Override
  public Optional<Lister> lister() {
    return Optional.of(backends);
  }

  @Override
  public Optional<CapacityReporter> capacityReporter() {
    return Optional.of(reports);
  }

  @Override
  public Optional<UsageReporter> usageReporter() {
    return Optional.of(reports);
  }

  @Override
  public Optional<Mounter> mounter() {
    return Optional.of(mounter);
  }

  @Override
  public Optional<SourceReader> sourceReader() {
    return Optional.of(inTreeVolumes);
  }
}
