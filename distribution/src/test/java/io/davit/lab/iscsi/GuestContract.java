package io.davit.lab.iscsi;

import io.davit.api.VolumeMode;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.testkit.FakeNode;
import io.davit.testkit.PluginContract;
import java.util.Optional;

/** The contract on the guest's own mounts. {@link ContractTest} runs it there. */
abstract class GuestContract extends PluginContract {
  @Override
  protected void configure(DavitBuilder builder) {
    GuestDavit.equip(builder);
  }

  @Override
  protected Optional<FakeNode> fakeNode() {
    return Optional.empty();
  }

  static class FilesOnLio extends GuestContract {
    @Override
    protected VolumeSpec.Builder spec(String name) {
      return VolumeSpec.builder(name, "kubernetes.io/iscsi")
          .size("8Mi")
          .parameters(Target.LIO.parameters());
    }
  }

  static class RawOnTgt extends GuestContract {
    @Override
    protected VolumeSpec.Builder spec(String name) {
      return VolumeSpec.builder(name, "iscsi")
          .size("8Mi")
          .volumeMode(VolumeMode.BLOCK)
          .parameters(Target.TGT.parameters());
    }
  }
}
