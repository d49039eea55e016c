package io.davit.core.internal.controller;

import static java.util.Objects.requireNonNull;

import io.davit.api.AttachRequest;
import io.davit.api.Attacher;
import io.davit.api.ErrorKind;
import io.davit.api.ExpandRequest;
import io.davit.api.Expander;
import io.davit.api.Expansion;
import io.davit.api.GroupIdRange;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Sizes;
import io.davit.api.StoragePlugin;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Host;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** A back end in memory that a test can make fail or wait, before or after any effect. */
public final class ScriptedPlugin implements StoragePlugin, Provisioner, Expander, Attacher {
  static final String DRIVER = "scripted.davit.io";

  private static final Parameter<String> POOL =
      Parameter.choice("pool", "a", "b").withDefault("a").withHelp("Where.");

  /** By installation, which differs for each test. */
  static final Map<String, BackEnd> BACK_ENDS = new ConcurrentHashMap<>();

  private final BackEnd backEnd;

  static final class BackEnd {
    /** Sizes by handle, which is {@code POOL/NAME}. */
    final Map<String, Long> volumes = new ConcurrentHashMap<>();

    final Set<String> admitted = ConcurrentHashMap.newKeySet();
    final Set<String> fenced = ConcurrentHashMap.newKeySet();

    /** What each attach tells its caller. */
    final List<String> notices = new CopyOnWriteArrayList<>();

    final List<String> calls = new CopyOnWriteArrayList<>();

    /** What runs at a step, such as {@code provision}, or {@code provisioned} after its effect. */
    final Map<String, Runnable> script = new ConcurrentHashMap<>();

    /** What {@link CopyingPlugin}'s volumes and snapshots hold, by handle. */
    final Map<String, String> texts = new ConcurrentHashMap<>();

    volatile boolean growsOnNode;
    volatile boolean copiesOnlyAtRest;

    void fail(String step, ErrorKind kind) {
      script.put(
          step,
          () -> {
            throw kind.error("scripted failure").withDetail("words of the back end");
          });
    }

    long count(String step) {
      return calls.stream().filter(step::equals).count();
    }

    void reach(String step) {
      calls.add(step);
      script.getOrDefault(step, () -> {}).run();
    }
  }

  @Inject
  ScriptedPlugin(Host host) {
    backEnd = requireNonNull(BACK_ENDS.get(host.installationId()));
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("scripted")
        .aliases("kubernetes.io/glusterfs", "kubernetes.io/azure-file")
        .parameters(POOL)
        .build();
  }

  @Override
  public Optional<GroupIdRange> groupIds(Parameters parameters) {
    return Optional.of(GroupIdRange.of(2000, 2002));
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    backEnd.reach("provision");
    String handle = request.parameters().get(POOL) + "/" + request.name();
    request.remember("handle", handle);
    long size = backEnd.volumes.computeIfAbsent(handle, unused -> request.sizeBytes());
    backEnd.reach("provisioned");
    ProvisionResult.Builder result = ProvisionResult.builder(handle, size);
    request.selectedNode().ifPresent(result::node);
    return result.build();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    backEnd.reach("abandon");
    request.recall("handle").ifPresent(backEnd.volumes::remove);
    backEnd.reach("abandoned");
  }

  @Override
  public void delete(VolumeRequest request) {
    backEnd.reach("delete");
    backEnd.volumes.remove(request.volume().handle());
  }

  @Override
  public Expansion expand(ExpandRequest request) {
    long sizeBytes = request.sizeBytes();
    backEnd.calls.add("expand to " + Sizes.format(sizeBytes));
    backEnd.reach("expand");
    long size = backEnd.volumes.merge(request.volume().handle(), sizeBytes, Math::max);
    return backEnd.growsOnNode ? Expansion.pendingOnNode(size) : Expansion.complete(size);
  }

  @Override
  public String nodeIdentity() {
    return "here";
  }

  @Override
  public Map<String, String> attach(AttachRequest request) {
    backEnd.admitted.add(who(request));
    backEnd.fenced.remove(who(request));
    backEnd.notices.forEach(request::notice);
    backEnd.reach("attached");
    return Map.of("lun", "7");
  }

  @Override
  public void detach(AttachRequest request) {
    if (request.forced()) {
      backEnd.reach("fence");
      backEnd.fenced.add(who(request));
    } else {
      backEnd.reach("detach");
      backEnd.fenced.remove(who(request));
    }
    backEnd.admitted.remove(who(request));
  }

  private static String who(AttachRequest request) {
    return request.nodeName() + "=" + request.nodeIdentity().orElse("");
  }
}
