package io.davit.lab.controller;

import io.davit.api.ErrorKind;
import io.davit.api.ExpandRequest;
import io.davit.api.Expander;
import io.davit.api.Expansion;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.StoragePlugin;
import io.davit.api.VolumeRequest;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** A plugin whose volumes grow only when a test says that they are not in use. */
public final class OfflinePlugin implements StoragePlugin, Provisioner, Expander {
  static final AtomicBoolean IN_USE = new AtomicBoolean();
  static final AtomicInteger EXPANSIONS = new AtomicInteger();

  private final Set<String> volumes = ConcurrentHashMap.newKeySet();

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("offline").build();
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    volumes.add(request.name());
    return ProvisionResult.builder(request.name(), request.sizeBytes()).build();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    volumes.remove(request.name());
  }

  @Override
  public void delete(VolumeRequest request) {
    volumes.remove(request.volume().handle());
  }

  @Override
  public Expansion expand(ExpandRequest request) {
    EXPANSIONS.incrementAndGet();
    if (!volumes.contains(request.volume().handle())) {
      throw ErrorKind.NOT_FOUND.error("there is no such volume");
    }
    if (IN_USE.get()) {
      throw ErrorKind.IN_USE.error("the volume is in use");
    }
    return Expansion.complete(request.sizeBytes());
  }
}
