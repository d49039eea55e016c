package io.davit.lab.gluster;

import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.testkit.FakeNode;
import io.davit.testkit.PluginContract;
import java.util.Optional;
import java.util.Set;

/** The built jar without Heketi, with real SSH, quotas and mounts. */
class DirectoryContractTest extends PluginContract {
  @Override
  protected void configure(DavitBuilder builder) {
    SharedVolume.configure(builder);
  }

  @Override
  protected VolumeSpec.Builder spec(String name) {
    return SharedVolume.spec(name);
  }

  @Override
  protected Optional<FakeNode> fakeNode() {
    return Optional.empty();
  }

  @Override
  protected Set<String> backEndVolumes() {
    return SharedVolume.directories();
  }
}
