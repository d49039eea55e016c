package com.example.host;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.ProvisionedVolume;
import io.davit.core.ProvisionedVolume.State;
import io.davit.core.VolumeSpec;
import jakarta.annotation.PostConstruct;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Service;

/** Keeps one mounted volume for each tenant. It stores nothing: Davit's home has the records. */
@Service
class Tenants {
  private static final Logger LOG = LoggerFactory.getLogger(Tenants.class);
  private static final Pattern NAME = Pattern.compile("[a-z0-9][a-z0-9-]{0,62}");

  private final Davit davit;
  private final String defaultPlugin;

  Tenants(Davit davit, @Value("${plugin}") String defaultPlugin) {
    this.davit = davit;
    this.defaultPlugin = defaultPlugin;
  }

  /** Mounts outlive the service but not a reboot, and a crash may have cut a delete short. */
  @PostConstruct
  void resume() {
    for (ProvisionedVolume found : list()) {
      try {
        if (found.state() == State.DELETING) {
          davit.delete(found.volume());
        } else if (found.state() != State.DISPLACED) {
          davit.mount(found.volume(), folder(found.name()));
        }
      } catch (StorageException e) {
        LOG.warn("tenant {} has no working volume: {}", found.name(), e.getMessage());
      }
    }
  }

  CompletableFuture<Volume> create(String tenant, String size) {
    Path folder = folder(tenant);
    // A tenant stays with its plugin when the default changes, or it would get a second volume.
    String plugin =
        davit.provisioned().find(tenant).map(ProvisionedVolume::pluginId).orElse(defaultPlugin);
    VolumeSpec spec = VolumeSpec.builder(tenant, plugin).size(size).build();
    return davit
        .async()
        .provision(spec)
        .thenCompose(volume -> davit.async().mount(volume, folder).thenApply(done -> volume));
  }

  List<ProvisionedVolume> list() {
    return davit.provisioned().list();
  }

  ProvisionedVolume find(String tenant) {
    return davit
        .provisioned()
        .find(tenant)
        .orElseThrow(() -> ErrorKind.NOT_FOUND.error("tenant %s has no volume", tenant));
  }

  Volume grow(String tenant, String size) {
    return davit.grow(find(tenant).volume(), Sizes.parse(size));
  }

  void delete(String tenant) {
    ProvisionedVolume found = find(tenant);
    if (found.state() == State.UNFINISHED) {
      davit.abandon(VolumeSpec.builder(tenant, found.pluginId()).build());
    } else {
      Volume volume = found.volume();
      davit.unmount(folder(tenant));
      davit.delete(volume);
    }
  }

  /** The name becomes part of a path, so it is checked here. */
  Path folder(String tenant) {
    if (!NAME.matcher(tenant).matches()) {
      throw ErrorKind.INVALID.error(
          "a tenant's name has 1 to 63 of a-z, 0-9 and -, and does not start with -");
    }
    return davit.home().resolve("tenants").resolve(tenant);
  }
}
