package io.davit.plugins.iscsi;

import io.davit.api.VolumeMode;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.standin.iscsi.IscsiStandIn;
import io.davit.testkit.FakeNode;
import io.davit.testkit.PluginContract;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Nested;

class IscsiContractTest {
  abstract static class OnStandIn extends PluginContract {
    final IscsiStandIn san = new IscsiStandIn();

    @Override
    protected void configure(DavitBuilder builder) {
      builder.plugin(IscsiPlugin.class);
    }

    @Override
    protected Optional<FakeNode> fakeNode() {
      return Optional.of(san.addNode("one").fake());
    }

    @Override
    protected Set<String> backEndVolumes() {
      return san.leftovers();
    }
  }

  @Nested
  class FilesOnLio extends OnStandIn {
    @Override
    protected VolumeSpec.Builder spec(String name) {
      return VolumeSpec.builder(name, "kubernetes.io/iscsi")
          .size("64Mi")
          .parameters(san.parameters("lio"));
    }
  }

  @Nested
  class RawMultipathOnTgtWithNoReflinks extends OnStandIn {
    RawMultipathOnTgtWithNoReflinks() {
      san.host().copies().setReflinks(false);
    }

    @Override
    protected VolumeSpec.Builder spec(String name) {
      return VolumeSpec.builder(name, "iscsi")
          .size("64Mi")
          .volumeMode(VolumeMode.BLOCK)
          .parameters(san.parameters("tgt"))
          .parameter("portals", IscsiStandIn.PORTAL + "," + IscsiStandIn.SECOND_PORTAL);
    }
  }
}
