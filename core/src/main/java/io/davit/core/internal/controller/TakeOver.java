package io.davit.core.internal.controller;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.PluginStatus;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.loading.OtherDrivers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says when a class that was written for another provisioner is safe to serve. */
final class TakeOver {
  private static final Logger LOG = LoggerFactory.getLogger(TakeOver.class);

  /** In-tree provisioners, with the first minor version of Kubernetes that lacks them. */
  private static final Map<String, Integer> REMOVED_IN = Map.of("kubernetes.io/glusterfs", 26);

  /** In-tree provisioners, with the CSI driver to which Kubernetes hands their claims. */
  private static final Map<String, String> MIGRATED_TO =
      Map.of("kubernetes.io/azure-file", OtherDrivers.AZURE_FILES);

  private final Set<String> provisioners;
  private final ClusterApi api;
  private final SummaryInformer<String> drivers;
  private final Cache<String, Integer> version =
      Caffeine.newBuilder().expireAfterWrite(Duration.ofMinutes(1)).executor(Runnable::run).build();

  TakeOver(Set<String> provisioners, ClusterApi api, SummaryInformer<String> drivers) {
    this.provisioners = provisioners;
    this.api = api;
    this.drivers = drivers;
  }

  /** Refuses a name that no plugin has as an alias. */
  static void check(Set<String> provisioners, Davit runtime) {
    for (String name : provisioners) {
      awaitPlugin(name, runtime);
      if (runtime
          .findPlugin(name)
          .filter(plugin -> plugin.info().aliases().contains(name))
          .isEmpty()) {
        List<String> aliases =
            runtime.plugins().stream()
                .filter(plugin -> plugin.state() == PluginStatus.State.LOADED)
                .flatMap(plugin -> plugin.info().aliases().stream())
                .toList();
        throw ErrorKind.INVALID.error(
            "cannot take over \"%s\": the loaded plugins stand in for %s",
            name, aliases.isEmpty() ? "no other provisioner" : String.join(", ", aliases));
      }
    }
  }

  /**
   * Waits for plugins that are still loading. If the name is not found and a jar has not loaded,
   * rethrows the look-up's error, since that jar may be the one with this alias.
   */
  private static void awaitPlugin(String name, Davit runtime) {
    try {
      runtime.plugin(name);
    } catch (StorageException e) {
      if (!runtime.failedPlugins().isEmpty()) {
        throw e;
      }
    }
  }

  boolean covers(String provisioner) {
    return provisioners.contains(provisioner);
  }

  /** Returns why another controller would serve this provisioner's claims too. */
  Optional<String> obstacle(String provisioner) {
    Integer removedIn = REMOVED_IN.get(provisioner);
    if (removedIn != null) {
      int minor = version.get("minor", unused -> api.minorVersion());
      if (minor < removedIn) {
        return Optional.of(
            "not taking over %s: Kubernetes 1.%d serves it itself, until 1.%d"
                .formatted(provisioner, minor, removedIn));
      }
    }
    return otherDriver(provisioner)
        .flatMap(drivers::find)
        .map(
            driver ->
                "not taking over %s: the CSIDriver %s exists, and serves it"
                    .formatted(provisioner, driver));
  }

  /**
   * Returns whether work that was begun for this provisioner must now be given up: an obstacle has
   * appeared, or the take-over of another driver's classes has been turned off.
   */
  boolean hasEnded(String provisioner) {
    return covers(provisioner)
        ? obstacle(provisioner).isPresent()
        : otherDriver(provisioner).isPresent();
  }

  private static Optional<String> otherDriver(String provisioner) {
    return Optional.of(MIGRATED_TO.getOrDefault(provisioner, provisioner))
        .filter(OtherDrivers::includes);
  }

  void log() {
    for (String provisioner : provisioners) {
      obstacle(provisioner)
          .ifPresentOrElse(LOG::warn, () -> LOG.info("taking over {}", provisioner));
    }
  }
}
