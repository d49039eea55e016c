package io.davit.core.internal.controller;

import static java.util.Objects.requireNonNull;

import io.davit.api.CapacityReporter;
import io.davit.api.NodeLocator;
import io.davit.api.PluginInfo;
import io.davit.api.Pool;
import io.davit.api.PoolRequest;
import io.davit.api.Provisioner;
import io.davit.api.Request;
import io.davit.api.Sizes;
import io.davit.api.StoragePlugin;
import io.davit.api.Topology;
import io.davit.api.host.Host;
import io.davit.core.internal.controller.ScriptedPlugin.BackEnd;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Optional;

/**
 * A thin pool for each zone, or the one pool {@code all}. A pool's size is the back end's text of
 * that name, and asking for it reaches the step {@code pools NAME}. All volumes count in each pool.
 */
public class PooledPlugin implements StoragePlugin, CapacityReporter {
  static final String DRIVER = "pooled.davit.io";
  static final String ZONE = "example.test/zone";

  private final BackEnd backEnd;
  private final Provisioner provisioner;

  /** The same, with a pool that depends on the node. */
  public static final class Zoned extends PooledPlugin implements NodeLocator {
    @Inject
    Zoned(Host host) {
      super(host);
    }

    @Override
    public Topology locateNode(Request request) {
      return Topology.of(ZONE, "here");
    }
  }

  @Inject
  PooledPlugin(Host host) {
    backEnd = requireNonNull(ScriptedPlugin.BACK_ENDS.get(host.installationId()));
    provisioner = new ScriptedPlugin(host);
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("pooled").aliases("example.test/old").parameters(OVERCOMMIT).build();
  }

  @Override
  public Optional<Provisioner> provisioner() {
    return Optional.of(provisioner);
  }

  @Override
  public List<Pool> pools(PoolRequest request) {
    String name = request.topology().map(place -> place.segments().get(ZONE)).orElse("all");
    backEnd.reach("pools " + name);
    long size = Sizes.parse(requireNonNull(backEnd.texts.get(name)));
    long promised = backEnd.volumes.values().stream().mapToLong(Long::longValue).sum();
    return List.of(
        Pool.builder(name)
            .thin(true)
            .totalBytes(size)
            .freeBytes(size / 2)
            .promisedBytes(promised)
            .build());
  }
}
