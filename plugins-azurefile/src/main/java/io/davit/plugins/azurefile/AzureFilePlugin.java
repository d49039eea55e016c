package io.davit.plugins.azurefile;

import io.davit.api.AccessMode;
import io.davit.api.Expander;
import io.davit.api.FsGroupPolicy;
import io.davit.api.Lister;
import io.davit.api.Mounter;
import io.davit.api.PluginInfo;
import io.davit.api.Provisioner;
import io.davit.api.SourceReader;
import io.davit.api.StoragePlugin;
import jakarta.inject.Inject;
import java.util.Optional;

/** Azure Files shares as volumes, mounted over SMB. */
public final class AzureFilePlugin implements StoragePlugin {
  private static final PluginInfo INFO =
      PluginInfo.builder("azurefile")
          .description("Azure Files shares, mounted over SMB.")
          .aliases("kubernetes.io/azure-file", MicrosoftDriver.NAME)
          .accessModes(
              AccessMode.READ_WRITE_ONCE, AccessMode.READ_ONLY_MANY, AccessMode.READ_WRITE_MANY)
          .programs("mount.cifs")
          .fsGroupPolicy(FsGroupPolicy.MOUNT_OPTION)
          .parameters(ClassParameters.ALL)
          .unsupportedParameters(MicrosoftDriver.LACKED_PARAMETERS.toArray(String[]::new))
          .build();

  private final ShareProvisioner provisioner;
  private final ShareExpander expander;
  private final ShareLister lister;
  private final SmbMounter mounter;
  private final Connections connections;

  @Inject
  AzureFilePlugin(
      ShareProvisioner provisioner,
      ShareExpander expander,
      ShareLister lister,
      SmbMounter mounter,
      Connections connections) {
    this.provisioner = provisioner;
    this.expander = expander;
    this.lister = lister;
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
