package io.davit.plugins.azurefile;

import io.davit.api.AccessMode;
import io.davit.api.CapacityReporter;
import io.davit.api.Cloner;
import io.davit.api.Expander;
import io.davit.api.FileFeature;
import io.davit.api.FsGroupPolicy;
import io.davit.api.Lister;
import io.davit.api.Mounter;
import io.davit.api.PluginInfo;
import io.davit.api.Provisioner;
import io.davit.api.Restorer;
import io.davit.api.SnapshotLister;
import io.davit.api.Snapshotter;
import io.davit.api.SourceReader;
import io.davit.api.StoragePlugin;
import io.davit.api.UsageReporter;
import jakarta.inject.Inject;
import java.util.Optional;

/** Azure Files shares as volumes, mounted over SMB. */
public final class AzureFilePlugin implements StoragePlugin {
  static final PluginInfo INFO =
      PluginInfo.builder("azurefile")
          .description("Azure Files shares, mounted over SMB.")
          .aliases("kubernetes.io/azure-file", MicrosoftDriver.NAME)
          .accessModes(
              AccessMode.READ_WRITE_ONCE, AccessMode.READ_ONLY_MANY, AccessMode.READ_WRITE_MANY)
          // Symbolic links are kept, by the mount option mfsymlinks.
          .cannotKeep(
              FileFeature.OWNERS,
              FileFeature.MODES,
              FileFeature.HARD_LINKS,
              FileFeature.SPECIAL_FILES,
              FileFeature.ACLS,
              FileFeature.XATTRS,
              FileFeature.HOLES,
              FileFeature.NAMES)
          .programs("mount.cifs")
          .fsGroupPolicy(FsGroupPolicy.MOUNT_OPTION)
          .parameters(ClassParameters.ALL)
          .attributes(ShareVolume.attributes())
          .unsupportedParameters(MicrosoftDriver.LACKED_PARAMETERS.toArray(String[]::new))
          .build();

  private final ShareProvisioner provisioner;
  private final ShareExpander expander;
  private final ShareLister lister;
  private final ShareSnapshotter snapshotter;
  private final ShareSnapshotLister snapshotLister;
  private final ShareCopier copier;
  private final ShareReporter reporter;
  private final SmbMounter mounter;
  private final Connections connections;

  @Inject
  AzureFilePlugin(
      ShareProvisioner provisioner,
      ShareExpander expander,
      ShareLister lister,
      ShareSnapshotter snapshotter,
      ShareSnapshotLister snapshotLister,
      ShareCopier copier,
      ShareReporter reporter,
      SmbMounter mounter,
      Connections connections) {
    this.provisioner = provisioner;
    this.expander = expander;
    this.lister = lister;
    this.snapshotter = snapshotter;
    this.snapshotLister = snapshotLister;
    this.copier = copier;
    this.reporter = reporter;
    this.mounter = mounter;
    this.connections = connections;
  }

  @Override
  public PluginInfo info() {
    return INFO;
  }

  @Override
  public Optional<Provisioner> provisioner() {
    return Optional.of(provisioner);
  }

  @Override
  public Optional<Expander> expander() {
    return Optional.of(expander);
  }

  @Override
  public Optional<Lister> lister() {
    return Optional.of(lister);
  }

  @Override
  public Optional<Snapshotter> snapshotter() {
    return Optional.of(snapshotter);
  }

  @Override
  public Optional<SnapshotLister> snapshotLister() {
    return Optional.of(snapshotLister);
  }

  @Override
  public Optional<Restorer> restorer() {
    return Optional.of(copier);
  }

  @Override
  public Optional<Cloner> cloner() {
    return Optional.of(copier);
  }

  @Override
  public Optional<CapacityReporter> capacityReporter() {
    return Optional.of(reporter);
  }

  @Override
  public Optional<UsageReporter> usageReporter() {
    return Optional.of(reporter);
  }

  @Override
  public Optional<Mounter> mounter() {
    return Optional.of(mounter);
  }

  @Override
  public Optional<SourceReader> sourceReader() {
    return Optional.of(new AzureFileSource());
  }

  @Override
  public void close() {
    connections.close();
  }
}
