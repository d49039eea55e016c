package io.davit.core.internal.view;

import io.davit.api.ErrorKind;
import io.davit.core.Capability;
import io.davit.core.PluginStatus;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.LeaseObject;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.NodeObject;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Checks Davit's own parts: the leader, the agents and the drivers. */
record InstallationChecks(Scene scene) {
  private static final Duration USUAL_LEASE = Duration.ofSeconds(15);
  private static final Duration BETWEEN_LOOKS = Duration.ofMillis(500);

  void leader(CheckResult found) {
    String name = "the Lease " + Meta.key(scene.namespace(), WellKnownNames.LEASE);
    Optional<LeaseObject> lease = lease();
    found.saw(
        name
            + lease
                .map(LeaseObject::holder)
                .filter(holder -> !holder.isEmpty())
                .map(" (held by %s)"::formatted)
                .orElse(""));
    if (lease.isEmpty()) {
      found.problem(
          "no controller has run in the namespace %s: install the chart, or name its namespace with --davit-namespace"
              .formatted(scene.namespace()));
    } else if (lease.get().holder().isEmpty() || !isRenewed(lease.get())) {
      found.problem("no controller leads, so no volume is made, grown, attached or deleted");
    }
    pods("controller", found);
  }

  private Optional<LeaseObject> lease() {
    return scene
        .api
        .find(ApiResource.LEASE, scene.namespace(), WellKnownNames.LEASE)
        .map(LeaseObject::new);
  }

  /** This machine's clock may be off, so a Lease that seems to have expired is watched first. */
  private boolean isRenewed(LeaseObject lease) {
    Duration duration = lease.duration(USUAL_LEASE);
    Optional<Instant> renewed = renewalOf(lease);
    if (renewed
        .filter(time -> Duration.between(time, Instant.now()).abs().compareTo(duration) < 0)
        .isPresent()) {
      return true;
    }
    try {
      for (long looks =
              Math.min(duration.toMillis(), USUAL_LEASE.toMillis()) / BETWEEN_LOOKS.toMillis();
          looks > 0;
          looks--) {
        Thread.sleep(BETWEEN_LOOKS.toMillis());
        if (lease()
            .flatMap(InstallationChecks::renewalOf)
            .filter(time -> !renewed.equals(Optional.of(time)))
            .isPresent()) {
          return true;
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw ErrorKind.UNAVAILABLE.error("the check was interrupted");
    }
    return false;
  }

  private static Optional<Instant> renewalOf(LeaseObject lease) {
    return Json.text(lease.json().at("/spec/renewTime")).map(Instant::parse);
  }

  void agents(CheckResult found) {
    pods("node", found);
    Set<String> nodes = ClusterMounts.driversByNode(scene).keySet();
    found.saw(nodes.size(), "node with a driver of Davit's", "nodes with a driver of Davit's");
    if (nodes.isEmpty()) {
      found.problem("no node has an agent, so no pod can mount a volume");
    }
    scene.list(ApiResource.NODE, "").stream()
        .map(NodeObject::new)
        .filter(node -> nodes.contains(node.name()) && !node.isReady())
        .forEach(node -> found.problem("node " + node.name() + " is not Ready"));
  }

  private void pods(String component, CheckResult found) {
    found
        .gaps
        .ifAllowed(() -> scene.ownPods(component))
        .ifPresent(
            pods -> {
              found.saw(pods.size(), "pod", "pods");
              pods.stream()
                  .filter(pod -> !pod.isBeingDeleted())
                  .forEach(
                      pod ->
                          pod.whyNotReady()
                              .ifPresent(
                                  why ->
                                      found.problem(
                                          "%s is not ready (%s); see: kubectl -n %s logs %s"
                                              .formatted(
                                                  pod, why, scene.namespace(), pod.name()))));
            });
  }

  /** Looks at the drivers that a class or a volume names. */
  void drivers(CheckResult found) {
    Set<String> drivers = new TreeSet<>();
    scene.volumes().stream()
        .filter(scene::isOurs)
        .forEach(volume -> volume.driver().ifPresent(drivers::add));
    scene.classes().stream()
        .map(ClassObject::provisioner)
        .filter(scene::isOurs)
        .forEach(name -> mounterOf(name).ifPresent(drivers::add));
    found.saw(drivers.isEmpty() ? "no class or volume names one" : String.join(", ", drivers));
    Map<String, List<String>> registered = ClusterMounts.driversByNode(scene);
    for (String driver : drivers) {
      if (scene.csiDriver(driver).isEmpty()) {
        found.problem(
            "driver %s is in use, but the cluster has no CSIDriver of that name".formatted(driver));
      }
      List<String> lacking =
          registered.entrySet().stream()
              .filter(node -> !node.getValue().contains(driver))
              .map(Map.Entry::getKey)
              .toList();
      if (!lacking.isEmpty()) {
        found.problem(
            "driver %s is not registered on %s; the agent's log there says why"
                .formatted(driver, String.join(", ", lacking)));
      }
    }
  }

  /** A plugin that cannot mount makes volumes for another driver. */
  private Optional<String> mounterOf(String provisioner) {
    Optional<PluginStatus> plugin = scene.runtime().findPlugin(provisioner);
    return plugin.isEmpty()
        ? Optional.of(provisioner)
        : plugin
            .filter(one -> one.capabilities().contains(Capability.MOUNT))
            .map(one -> one.info().driverName());
  }
}
