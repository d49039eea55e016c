package io.davit.plugins.glusterfs;

import io.davit.api.SecretData;
import io.davit.api.host.Commands;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.standin.gluster.FakeGlusterServers;
import io.davit.testkit.PluginContract;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

class DirectoryContractTest extends PluginContract {
  private final FakeGlusterServers pool = new FakeGlusterServers();

  @Override
  protected void configure(DavitBuilder builder) {
    builder
        .plugin(GlusterfsPlugin.class)
        .secrets(ref -> Optional.of(SecretData.ofText(Map.of("ssh-privatekey", "canary-ssh-key"))))
        .decorate(Commands.class, pool::around);
  }

  @Override
  protected VolumeSpec.Builder spec(String name) {
    return VolumeSpec.builder(name, "glusterfs").parameters(FakeGlusterServers.PARAMETERS);
  }

  @Override
  protected Set<String> backEndVolumes() {
    Set<String> names = new HashSet<>(pool.directories());
    names.addAll(pool.limits.keySet());
    return names;
  }
}
