package io.davit.lab.gluster;

import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.lab.support.Archive;
import io.davit.standin.heketi.HeketiStandIn;
import io.davit.testkit.FakeNode;
import io.davit.testkit.PluginContract;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

/** The built jar, with real volumes and real mounts. */
class HeketiContractTest extends PluginContract {
  private static HeketiStandIn heketi;

  @BeforeAll
  static void startHeketi() {
    heketi = HeketiStandIn.builder().realGluster().start();
  }

  @AfterAll
  static void stopHeketi() {
    heketi.close();
  }

  @Override
  protected void configure(DavitBuilder builder) {
    builder.plugins(Archive.PLUGINS);
  }

  @Override
  protected boolean canCopy() {
    return false;
  }

  @Override
  protected VolumeSpec.Builder spec(String name) {
    return VolumeSpec.builder(name, "glusterfs")
        .parameter("resturl", heketi.url())
        .parameter("restuserkey", HeketiStandIn.KEY)
        .parameter("volumetype", "none");
  }

  @Override
  protected Optional<FakeNode> fakeNode() {
    return Optional.empty();
  }

  @Override
  protected Set<String> backEndVolumes() {
    return Gluster.volumes();
  }
}
