package io.davit.lab.iscsi;

import io.davit.api.Parameter;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.StoragePlugin;
import io.davit.api.VolumeRequest;
import io.davit.lab.support.Shell;

/** A vendor's plugin with no iSCSI code: it hands out a LUN that its array already exports. */
public final class ArrayPlugin implements StoragePlugin, Provisioner {
  static final String LEASE = "/run/array-lease";

  private static final Parameter<String> IQN =
      Parameter.text("iqn").required().withHelp("The array's target.");

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("array").parameters(IQN).build();
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    Shell.bash("touch " + LEASE);
    return ProvisionResult.builder("v7/Shelf 2/" + request.name(), request.sizeBytes())
        .mountedBy("iscsi")
        .attribute("targetPortal", Target.TGT.portal)
        .attribute("iqn", request.parameters().get(IQN))
        .attribute("lun", "1")
        .attribute("pool", "the array's own")
        .build();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    Shell.bash("rm -f " + LEASE);
  }

  @Override
  public void delete(VolumeRequest request) {
    Shell.bash("rm -f " + LEASE);
  }
}
