package io.davit.lab.controller;

import io.davit.api.ErrorKind;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.StoragePlugin;
import io.davit.api.VolumeRequest;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.inject.Inject;

/** Takes its server's name from a ConfigMap, through the host's client, and counts that. */
public final class ConfigMapPlugin implements StoragePlugin, Provisioner {
  private final KubernetesClient cluster;
  private final Counter reads;

  @Inject
  ConfigMapPlugin(KubernetesClient cluster, MeterRegistry meters) {
    this.cluster = cluster;
    reads = meters.counter("configured.reads");
    meters.gauge("configured.up", this, plugin -> 1);
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("configured").build();
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    ConfigMap settings = cluster.configMaps().withName("configured").get();
    if (settings == null) {
      throw ErrorKind.UNAVAILABLE.error("its ConfigMap is missing");
    }
    reads.increment();
    return ProvisionResult.builder("v1:" + request.name(), request.sizeBytes())
        .attribute("server", settings.getData().get("server"))
        .build();
  }

  @Override
  public void abandon(ProvisionRequest request) {}

  @Override
  public void delete(VolumeRequest request) {}

  /** The controller must go on working with its client after this. */
  @Override
  public void close() {
    cluster.close();
  }
}
