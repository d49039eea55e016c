package io.davit.csi;

import io.davit.api.AccessMode;
import io.davit.api.AttachRequest;
import io.davit.api.Attacher;
import io.davit.api.ErrorKind;
import io.davit.api.FsGroupPolicy;
import io.davit.api.Mounter;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Request;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StoragePlugin;
import io.davit.api.Volume;
import io.davit.api.VolumeRequest;
import io.davit.api.host.MountCall;
import io.davit.api.host.Mounts;
import jakarta.inject.Inject;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** A stand-in for a network file system that lets nodes in one by one, and wants a key. */
public final class SharePlugin implements StoragePlugin, Provisioner, Attacher, Mounter {
  /** The back end. Tests replace it before they start a runtime. */
  static volatile BackEnd backEnd = new BackEnd();

  static final class BackEnd {
    final Set<String> shares = ConcurrentHashMap.newKeySet();
    final Set<String> admitted = ConcurrentHashMap.newKeySet();
    final List<String> keysSeen = new CopyOnWriteArrayList<>();
    volatile Consumer<String> beforeEachCall = step -> {};
    volatile String identity = "initiator-1";
  }

  private final BackEnd server = backEnd;
  private final Mounts mounts;

  @Inject
  SharePlugin(Mounts mounts) {
    this.mounts = mounts;
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("share")
        .aliases("kubernetes.io/share")
        .accessModes(
            AccessMode.READ_WRITE_ONCE, AccessMode.READ_ONLY_MANY, AccessMode.READ_WRITE_MANY)
        .fsGroupPolicy(FsGroupPolicy.MOUNT_OPTION)
        .build();
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    heard("provision", request);
    server.shares.add(request.name());
    return ProvisionResult.builder("v1:" + request.name(), request.sizeBytes())
        .attribute("server", "filer")
        .build();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    server.shares.remove(request.name());
  }

  @Override
  public void delete(VolumeRequest request) {
    heard("delete", request);
    server.shares.remove(request.volume().name());
  }

  @Override
  public String nodeIdentity() {
    if (server.identity.isEmpty()) {
      throw ErrorKind.UNAVAILABLE.error("no initiator is installed");
    }
    return server.identity;
  }

  @Override
  public Map<String, String> attach(AttachRequest request) {
    heard("attach", request);
    server.admitted.add(request.nodeIdentity().orElseThrow());
    return Map.of("ticket", request.nodeName());
  }

  @Override
  public void detach(AttachRequest request) {
    heard("detach", request);
    server.admitted.remove(request.nodeIdentity().orElseThrow());
  }

  @Override
  public void validate(Volume volume) {
    volume.requiredAttribute("server");
  }

  @Override
  public Staged stage(StageRequest request) {
    heard("stage", request);
    List<String> options = new ArrayList<>(request.mountOptions());
    request.fsGroup().ifPresent(group -> options.add("gid=" + group));
    request.attachment().forEach((key, value) -> options.add(key + "=" + value));
    String source = request.volume().requiredAttribute("server") + ":/" + request.volume().handle();
    mounts.mount(MountCall.of("nfs", source, request.stagingPath()).withOptions(options));
    return Staged.mounted();
  }

  private void heard(String step, Request request) {
    request
        .secret()
        .ifPresent(secret -> server.keysSeen.add(step + " " + secret.get("key").reveal()));
    server.beforeEachCall.accept(step);
  }
}
