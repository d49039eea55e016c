package io.davit.core.internal.local;

import io.davit.api.VolumeMode;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.testkit.FakeNode;
import io.davit.testkit.PluginContract;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;

class LocalContractTest {
  abstract static class Local extends PluginContract {
    @Override
    protected void configure(DavitBuilder builder) {}

    @Override
    protected VolumeSpec.Builder spec(String name) {
      return VolumeSpec.builder(name, "local").size("16Mi");
    }
  }

  @Nested
  class LinkedDirectory extends Local {
    @Override
    protected void configure(DavitBuilder builder) {
      builder.privileged(false);
    }

    @Override
    protected Optional<FakeNode> fakeNode() {
      return Optional.empty();
    }
  }

  @Nested
  class BoundDirectory extends Local {}

  @Nested
  class OnAPath extends LinkedDirectory {
    @BeforeEach
    void markPool() throws IOException {
      Files.createFile(Files.createDirectory(scratch("disk")).resolve(".davit-pool"));
    }

    @Override
    protected VolumeSpec.Builder spec(String name) {
      return super.spec(name).parameter("path", scratch("disk").toString());
    }
  }

  @Nested
  class Image extends Local {
    @Override
    protected VolumeSpec.Builder spec(String name) {
      return super.spec(name).parameter("fsType", "ext4");
    }
  }

  @Nested
  class RawImage extends Local {
    @Override
    protected VolumeSpec.Builder spec(String name) {
      return super.spec(name).volumeMode(VolumeMode.BLOCK);
    }
  }
}
