package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.api.ExpandRequest;
import io.davit.api.Expander;
import io.davit.api.Expansion;
import io.davit.api.GroupIdRange;
import io.davit.api.ObjectRef;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Sizes;
import io.davit.api.StoragePlugin;
import io.davit.api.VolumeRequest;
import jakarta.inject.Inject;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** A back end in memory, with group ids, an inline key, and faults on request. */
public final class MemoryPlugin implements StoragePlugin, Provisioner, Expander {
  static final Parameter<Integer> LAST_ID =
      Parameter.integer("lastId", 2000, 99999).withDefault("99999");
  static final Parameter<String> SERVER = Parameter.text("server").withDefault("main");
  static final Parameter<ObjectRef> KEY = Parameter.secret("key");

  /** What outlives a runtime. */
  static final class State {
    final Map<String, Long> sizes = new ConcurrentHashMap<>();
    final Map<String, String> recalled = new ConcurrentHashMap<>();

    /** By step, such as {@code "provision"}, which fails after its effect, or by server. */
    final Map<String, Runnable> faults = new ConcurrentHashMap<>();

    void fail(String step, ErrorKind kind) {
      faults.put(
          step,
          () -> {
            throw kind.error("planted fault in %s", step);
          });
    }

    private void pass(String step) {
      faults.getOrDefault(step, () -> {}).run();
    }
  }

  private final State state;

  @Inject
  MemoryPlugin(State state) {
    this.state = state;
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("memory").parameters(LAST_ID, SERVER, KEY).build();
  }

  @Override
  public Optional<GroupIdRange> groupIds(Parameters parameters) {
    return Optional.of(GroupIdRange.of(2000, parameters.get(LAST_ID)));
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    state.pass(request.parameters().get(SERVER));
    request.recall("shelf").ifPresent(shelf -> state.recalled.put(request.name(), shelf));
    request.remember("shelf", "\"top\".$");
    long size =
        state.sizes.computeIfAbsent(
            request.name(), name -> request.sizeBytes(Sizes.GIB, Sizes.GIB));
    state.pass("provision");
    return ProvisionResult.builder("v1:" + request.name(), size)
        .attribute("server", request.parameters().get(SERVER))
        .build();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    state.pass(request.parameters().get(SERVER));
    state.pass("abandon");
    state.sizes.remove(request.name());
  }

  @Override
  public void delete(VolumeRequest request) {
    state.pass("delete");
    state.sizes.remove(request.volume().handle().substring(3));
  }

  @Override
  public Expansion expand(ExpandRequest request) {
    long sizeBytes = request.sizeBytes();
    if (sizeBytes > 100 * Sizes.GIB) {
      throw ErrorKind.OUT_OF_RANGE.error("the most is 100Gi");
    }
    long size =
        state.sizes.merge(
            request.volume().handle().substring(3), Sizes.roundUp(sizeBytes, Sizes.GIB), Math::max);
    state.pass("expand");
    return Expansion.complete(size);
  }
}
