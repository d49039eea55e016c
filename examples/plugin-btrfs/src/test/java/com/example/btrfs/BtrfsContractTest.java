package com.example.btrfs;

import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.testkit.FakeNode;
import io.davit.testkit.PluginContract;
import java.io.File;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** The contract with real mounts. It needs root, and {@code -Dbtrfs.root=DIRECTORY}. */
@EnabledIfSystemProperty(named = "btrfs.root", matches = ".+")
class BtrfsContractTest extends PluginContract {
  private final String root = System.getProperty("btrfs.root");

  @Override
  protected void configure(DavitBuilder builder) {
    builder.plugin(BtrfsPlugin.class);
  }

  @Override
  protected VolumeSpec.Builder spec(String name) {
    return VolumeSpec.builder(name, "btrfs").size("16Mi").parameter("root", root);
  }

  @Override
  protected Optional<FakeNode> fakeNode() {
    return Optional.empty();
  }

  @Override
  protected Set<String> backEndVolumes() {
    return Set.of(new File(root).list());
  }
}
