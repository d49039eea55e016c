package io.davit.lab.devices;

import io.davit.api.VolumeMode;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.testkit.FakeNode;
import io.davit.testkit.PluginContract;
import java.util.Optional;
import org.junit.jupiter.api.Nested;

class LocalContractTest {
  abstract static class OnRealMounts extends PluginContract {
    @Override
    protected void configure(DavitBuilder builder) {}

    @Override
    protected Optional<FakeNode> fakeNode() {
      return Optional.empty();
    }

    @Override
    protected VolumeSpec.Builder spec(String name) {
      return VolumeSpec.builder(name, "local").size("16Mi");
    }
  }

  @Nested
  class Directory extends OnRealMounts {}

  @Nested
  class Ext4 extends OnRealMounts {
    @Override
    protected VolumeSpec.Builder spec(String name) {
      return super.spec(name).fsType("ext4");
    }
  }

  @Nested
  class Xfs extends OnRealMounts {
    @Override
    protected VolumeSpec.Builder spec(String name) {
      return super.spec(name).parameter("fsType", "xfs");
    }
  }

  @Nested
  class Raw extends OnRealMounts {
    @Override
    protected VolumeSpec.Builder spec(String name) {
      return super.spec(name).volumeMode(VolumeMode.BLOCK);
    }
  }
}
