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
import io.davit.api.host.Caches;
import io.davit.api.host.Host;
import io.davit.api.host.Http;
import io.davit.api.host.Locks;
import io.davit.api.host.Mounts;
import io.davit.api.host.Secrets;
import jakarta.inject.Inject;
import java.util.Map;
import java.util.Optional;

/** Azure Files shares as volumes, mounted over SMB. */
public class AzureFilePlugin implements StoragePlugin {
  private static final PluginInfo INFO =
      PluginInfo.builder("azurefile")
          .description("Azure Files shares, mounted over SMB.")
          .aliases("kubernetes.io/azure-file")
          .accessModes(
              AccessMode.READ_WRITE_ONCE, AccessMode.READ_ONLY_MANY, AccessMode.READ_WRITE_MANY)
          .programs("mount.cifs")
          .fsGroupPolicy(FsGroupPolicy.MOUNT_OPTION)
          .parameters(ClassParameters.ALL)
          .build();

  private final Connections connections;
  private final ShareService shares;
  private final SmbMounter mounter;

  @Inject
  public AzureFilePlugin(
      Host host, Http http, Secrets secrets, Caches caches, Locks locks, Mounts mounts) {
    this(host, http, secrets, caches, locks, mounts, System.getenv());
  }

  AzureFilePlugin(
      Host host,
      Http http,
      Secrets secrets,
      Caches caches,
      Locks locks,
      Mounts mounts,
      Map<String, String> environment) {
    CredentialSource credentials = new CredentialSource(host, secrets, environment);
    connections = new Connections(http, caches, locks, credentials);
    Parts parts =
        new Parts(
            host,
            locks,
            credentials,
            connections,
            new AccountPool(host, caches, locks),
            new ShareKeeper(host, locks));
    shares = new ShareService(parts);
    mounter = new SmbMounter(mounts, parts);
  }

  @Override
  public PluginInfo info() {
    return INFO;
  }

  @Override
  public Optional<Provisioner> provisioner() {
    return Optional.of(shares);
  }

  @Override
  public Optional<Expander> expander() {
    return Optional.of(shares);
  }

  @Override
  public Optional<Lister> lister() {
    return Optional.of(shares);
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
