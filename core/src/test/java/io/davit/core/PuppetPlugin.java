package io.davit.core;

import io.davit.api.AccessMode;
import io.davit.api.AttachRequest;
import io.davit.api.Attacher;
import io.davit.api.FsGroupPolicy;
import io.davit.api.GroupIdRange;
import io.davit.api.InTreeSource;
import io.davit.api.Mounter;
import io.davit.api.ObjectRef;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.SecretUse;
import io.davit.api.SourceReader;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StoragePlugin;
import io.davit.api.UnstageRequest;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.api.VolumeRequest;
import io.davit.api.host.MountCall;
import io.davit.api.host.Mounts;
import io.davit.api.host.Secrets;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;

/** A plugin whose every step a test can replace. It is given its script through Guice. */
public final class PuppetPlugin
    implements StoragePlugin, Provisioner, Attacher, Mounter, SourceReader {
  public static final Parameter<ObjectRef> KEY = Parameter.secret("key");

  /** What the plugin does, and what it has been asked. */
  public static final class Script {
    public final List<String> log = new CopyOnWriteArrayList<>();
    public volatile Function<ProvisionRequest, ProvisionResult> provision =
        request -> ProvisionResult.builder("v1:" + request.name(), request.sizeBytes()).build();
    public volatile Consumer<ProvisionRequest> abandon = request -> {};
    public volatile BiFunction<StageRequest, Mounts, Staged> stage =
        (request, mounts) -> {
          mounts.mount(
              MountCall.of("nfs", "server:/" + request.volume().name(), request.stagingPath())
                  .withOptions(request.mountOptions()));
          return Staged.mounted();
        };
    public volatile Runnable unstage = () -> {};
    public volatile Optional<Boolean> nameTaken = Optional.empty();
    public volatile GroupIdRange groupIds;
    public volatile Secrets secrets;

    public DavitBuilder install(DavitBuilder builder) {
      return GuiceModules.install(
          builder.plugin(PuppetPlugin.class), binder -> binder.bind(Script.class).toInstance(this));
    }
  }

  private final Script script;
  private final Mounts mounts;

  @Inject
  PuppetPlugin(Script script, Mounts mounts, Secrets secrets) {
    this.script = script;
    this.mounts = mounts;
    script.secrets = secrets;
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("scripted")
        .aliases("example.com/scripted")
        .accessModes(AccessMode.READ_WRITE_ONCE, AccessMode.READ_ONLY_MANY)
        .volumeModes(VolumeMode.FILESYSTEM, VolumeMode.BLOCK)
        .fsGroupPolicy(FsGroupPolicy.OWNERSHIP)
        .parameters(KEY, Parameter.text("server"))
        .build();
  }

  @Override
  public Optional<GroupIdRange> groupIds(Parameters parameters) {
    return Optional.ofNullable(script.groupIds);
  }

  @Override
  public boolean isNameTaken(ProvisionRequest request) {
    return script.nameTaken.orElseGet(() -> Provisioner.super.isNameTaken(request));
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    return script.provision.apply(request);
  }

  @Override
  public void abandon(ProvisionRequest request) {
    script.abandon.accept(request);
  }

  @Override
  public void delete(VolumeRequest request) {
    script.log.add("delete");
  }

  @Override
  public String nodeIdentity() {
    return "iqn.test";
  }

  @Override
  public Map<String, String> attach(AttachRequest request) {
    script.log.add(
        "attach " + request.nodeIdentity().orElseThrow() + (request.readOnly() ? " ro" : ""));
    return Map.of("lun", "7");
  }

  @Override
  public void detach(AttachRequest request) {
    script.log.add("detach");
  }

  @Override
  public Staged stage(StageRequest request) {
    script.log.add("stage " + request.attachment());
    return script.stage.apply(request, mounts);
  }

  @Override
  public void unstage(UnstageRequest request) {
    script.log.add(
        "unstage "
            + request.volume().map(Volume::name).orElse("?")
            + request.device().map(device -> " " + device).orElse(""));
    script.unstage.run();
  }

  @Override
  public String field() {
    return "scripted";
  }

  @Override
  public void read(InTreeSource source, Volume.Builder volume) {
    volume.handle(
        "v1:"
            + source.requiredText("path")
            + source.number("lun").orElse(0)
            + source.texts("portals"));
    source.reference("secretRef").ifPresent(ref -> volume.secretRef(SecretUse.MOUNT, ref));
  }
}
