package io.davit.testkit;

import io.davit.api.Mounter;
import io.davit.api.PluginInfo;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StoragePlugin;
import io.davit.api.Volume;
import io.davit.api.host.MountCall;
import io.davit.api.host.Mounts;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import jakarta.inject.Inject;

/** The contract also fits a plugin for volumes that someone else has made. */
class MountOnlyContractTest extends PluginContract {
  static final class Nfs implements StoragePlugin, Mounter {
    private final Mounts mounts;

    @Inject
    Nfs(Mounts mounts) {
      this.mounts = mounts;
    }

    @Override
    public PluginInfo info() {
      return PluginInfo.builder("nfs").programs("mount.nfs").build();
    }

    @Override
    public Staged stage(StageRequest request) {
      mounts.mount(MountCall.of("nfs", request.volume().handle(), request.stagingPath()));
      return Staged.mounted();
    }
  }

  @Override
  protected void configure(DavitBuilder builder) {
    builder.plugin(Nfs.class);
  }

  @Override
  protected VolumeSpec.Builder spec(String name) {
    return VolumeSpec.builder(name, "nfs");
  }

  @Override
  protected Volume newVolume(String word) {
    return Volume.builder("nfs").handle("server:/" + word).build();
  }
}
