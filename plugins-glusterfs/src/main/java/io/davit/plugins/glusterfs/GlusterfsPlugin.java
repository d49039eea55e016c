package io.davit.plugins.glusterfs;

import io.davit.api.AccessMode;
import io.davit.api.Expander;
import io.davit.api.Lister;
import io.davit.api.Mounter;
import io.davit.api.PluginInfo;
import io.davit.api.Provisioner;
import io.davit.api.SourceReader;
import io.davit.api.StoragePlugin;
import io.davit.api.host.Addresses;
import io.davit.api.host.Caches;
import io.davit.api.host.Commands;
import io.davit.api.host.Host;
import io.davit.api.host.Http;
import io.davit.api.host.Locks;
import io.davit.api.host.Mounts;
import io.davit.api.host.Secrets;
import jakarta.inject.Inject;
import java.time.Clock;
import java.time.Duration;
import java.util.Optional;

/** The entry point: declares the plugin and wires its parts. */
public final class GlusterfsPlugin implements StoragePlugin {
  static final String IN_TREE_NAME = "kubernetes.io/glusterfs";

  private final Backends backends;
  private final GlusterMounter mounter;
  private final InTreeVolumes inTreeVolumes;

  @Inject
  public GlusterfsPlugin(
      Host host,
      Mounts mounts,
      Commands commands,
      Http http,
      Secrets secrets,
      Addresses addresses,
      Caches caches,
      Locks locks,
      Clock clock) {
    HeketiClients heketi = new HeketiClients(http, secrets, caches, clock);
    VolumeNames names = new VolumeNames(host);
    backends =
        new Backends(
            new HeketiBackend(heketi, names),
            new DirectoryBackend(
                commands, secrets, locks, names, caches.create(Duration.ofHours(1), 100)));
    mounter = new GlusterMounter(host, mounts, addresses);
    inTreeVolumes = new InTreeVolumes(heketi, addresses, caches);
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
        .build();
  }

  @Override
  public Optional<Provisioner> provisioner() {
    return Optional.of(backends);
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
  public Optional<Mounter> mounter() {
    return Optional.of(mounter);
  }

  @Override
  public Optional<SourceReader> sourceReader() {
    return Optional.of(inTreeVolumes);
  }
}
