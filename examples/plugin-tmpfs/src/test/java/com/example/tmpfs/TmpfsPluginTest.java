package com.example.tmpfs;

import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.testkit.PluginContract;
import java.util.Set;

class TmpfsPluginTest extends PluginContract {
  @Override
  protected void configure(DavitBuilder builder) {
    builder.plugin(TmpfsPlugin.class);
  }

  @Override
  protected VolumeSpec.Builder spec(String name) {
    return VolumeSpec.builder(name, "tmpfs").size("16Mi");
  }

  @Override
  protected Set<String> backEndVolumes() {
    String[] files = davit().home().resolve("plugins/tmpfs").toFile().list();
    return files == null ? Set.of() : Set.of(files);
  }
}
