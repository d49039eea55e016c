package io.davit.plugins.glusterfs;

import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.standin.heketi.HeketiStandIn;
import io.davit.testkit.PluginContract;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

class HeketiContractTest extends PluginContract {
  private static HeketiStandIn heketi;

  @BeforeAll
  static void startHeketi() {
    heketi = HeketiStandIn.builder().start();
  }

  @AfterAll
  static void stopHeketi() {
    heketi.close();
  }

  @Override
  protected void configure(DavitBuilder builder) {
    builder.plugin(GlusterfsPlugin.class);
  }

  @Override
  protected boolean canCopy() {
    return false;
  }

  @Override
  protected VolumeSpec.Builder spec(String name) {
    return VolumeSpec.builder(name, "glusterfs")
        .parameter("resturl", heketi.url())
        .parameter("restuserkey", HeketiStandIn.KEY);
  }

  @Override
  protected Set<String> backEndVolumes() {
    return heketi.volumes().stream().map(volume -> volume.id()).collect(Collectors.toSet());
  }
}
